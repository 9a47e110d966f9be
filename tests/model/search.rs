//! Runs many sequences, and shrinks one that fails.
//!
//! The runtime aborts on a bad list, so sequences run in forked processes: in batches while they
//! pass, and one at a time after a failure.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::io::{Read, Seek};
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use omp_map_tests::{Failure, Result};
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{
    Config, RngSeed, TestCaseError, TestError, TestRunner, contextualize_config,
};

use crate::machine::{Engine, EngineKind, Machine};
use crate::program::{Sequence, sequences};
use crate::run::run;

const BATCH: u64 = 250;

/// Seconds after which a sequence is taken to hang.
const PATIENCE: u32 = 60;

/// Runs `body` in a child process, and gives its standard error. A failure adds how it ended.
fn in_child(body: impl FnOnce()) -> std::result::Result<String, String> {
    let (mut errors, mut status): (File, _) = (tempfile::tempfile().unwrap(), 0);
    // SAFETY: this process has one thread.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::dup2(errors.as_raw_fd(), libc::STDERR_FILENO);
            std::panic::set_hook(Box::new(|panic| {
                eprintln!("{panic}");
                libc::_exit(1)
            }));
            body();
            libc::_exit(0);
        }
        assert_eq!(libc::waitpid(child, &mut status, 0), child);
    }
    let mut text = String::new();
    errors.rewind().and_then(|()| errors.read_to_string(&mut text)).unwrap();
    if status == 0 { Ok(text) } else { Err(format!("{text}{}", ExitStatus::from_raw(status))) }
}

fn runner(seed: u64) -> TestRunner {
    let (rng_seed, max_shrink_iters, max_shrink_time) = (RngSeed::Fixed(seed), 5_000, 20_000);
    let defaults = Config { failure_persistence: None, ..Config::default() };
    TestRunner::new(Config {
        rng_seed,
        ..contextualize_config(Config { max_shrink_iters, max_shrink_time, ..defaults })
    })
}

fn start_timer() {
    // SAFETY: it only sets a timer.
    unsafe { libc::alarm(PATIENCE) };
}

/// Runs the sequence of each seed, and counts the sequences that have each feature.
pub fn search(
    machine: &Machine,
    kind: EngineKind,
    seeds: Range<u64>,
) -> Result<BTreeMap<String, u64>> {
    let (strategy, mut counts) = (sequences(machine.setup.company), BTreeMap::new());
    let tree = |seed| strategy.new_tree(&mut runner(seed)).unwrap();
    for first in seeds.clone().step_by(BATCH as usize) {
        let batch = in_child(|| {
            let engine = Engine::new(kind, machine);
            for seed in first..seeds.end.min(first + BATCH) {
                eprintln!("seed {seed}");
                start_timer();
                let features = run(&engine, &tree(seed).current(), &|_| {});
                eprintln!("{}", Vec::from_iter(features).join(";"));
            }
        });
        let output = batch.map_err(|output| {
            let last = output.lines().rev().find_map(|line| line.strip_prefix("seed "));
            let Some(seed) = last.and_then(|seed| seed.parse().ok()) else {
                return Failure::new(output);
            };
            let alone = |sequence| {
                run_alone(machine, kind, &sequence).map(drop).map_err(TestCaseError::fail)
            };
            Failure::new(match runner(seed).run_one(tree(seed), alone) {
                Err(TestError::Fail(log, _)) => format!("seed {seed} fails. Shrunk:\n\n{log}"),
                _ => {
                    let own = output.rsplit(&format!("seed {seed}")).next().unwrap();
                    format!(
                        "seed {seed} fails, but only by chance or after those from {first}:{own}"
                    )
                }
            })
        })?;
        let lines = output.lines().filter(|line| !line.starts_with("seed "));
        for feature in lines.flat_map(|line| line.split_terminator(';')) {
            *counts.entry(feature.to_owned()).or_default() += 1;
        }
    }
    Ok(counts)
}

/// Gives the program's text, with its plans.
fn run_alone(
    machine: &Machine,
    kind: EngineKind,
    sequence: &Sequence,
) -> std::result::Result<String, String> {
    in_child(|| {
        start_timer();
        let log = |text: fmt::Arguments<'_>| eprintln!("{}", text.to_string().trim_end());
        run(&Engine::new(kind, machine), sequence, &log);
    })
}
