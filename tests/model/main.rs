//! Property tests: random programs run on the real runtime, and after every step its tables, host
//! bytes, device bytes and device addresses must be those of a model of OpenMP.
//!
//! `MODEL_SEQUENCES` sets how many sequences each test runs, and `MODEL_SEED` the seed of the first.

mod compare;
mod features;
mod machine;
mod program;
mod run;
mod search;
mod spec;

use std::env;
use std::process::{Command, ExitCode};
use std::time::Duration;

use libtest_mimic::{Arguments, Trial};
use omp_map::RuntimeVersion::{self, V19, V22};
use omp_map_tests::{Failure, Result, run_within};

use crate::machine::EngineKind::{self, Cranelift, Executor, Llvm};
use crate::machine::Machine;

/// Each test's runtime and engine, whether memory is unified, and how many sequences it runs by default.
const TESTS: [(RuntimeVersion, EngineKind, bool, u64); 7] = [
    (V22, Executor, false, 800),
    (V22, Cranelift, false, 200),
    (V22, Llvm, false, 150),
    (V19, Executor, false, 400),
    (V19, Cranelift, false, 75),
    (V19, Llvm, false, 50),
    (V22, Executor, true, 300),
];

/// A process can load only one runtime, so each test starts this program again with its position
/// in this variable.
const WORKER: &str = "MODEL_WORKER";

/// So many sequences must have every feature between them.
const ENOUGH: u64 = 400;

fn setting(name: &str) -> Option<u64> {
    let text = env::var(name).ok()?;
    Some(text.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

fn work(position: u64) -> Result {
    let (version, engine, is_unified, count) = TESTS[position as usize];
    let first = setting("MODEL_SEED").unwrap_or(position * 1_000_000);
    let count = setting("MODEL_SEQUENCES").unwrap_or(count);
    let seen = search::search(&Machine::new(version, is_unified)?, engine, first..first + count)?;
    // Steps that do not conform are left out, so a mistake in the model could leave out everything.
    let mut missing = features::ALL.iter().filter(|(name, _)| !seen.contains_key(*name));
    match missing.next().filter(|_| count >= ENOUGH) {
        Some((name, _)) => Err(Failure::new(format!("no sequence has {name}: {seen:#?}"))),
        None => Ok(()),
    }
}

fn start_worker(position: usize) -> Result {
    let mut worker = Command::new(env::current_exe()?);
    // Fresh device storage must be junk, never an attached pointer that an earlier block left.
    worker.env("LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD", "0");
    worker.env("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0:glibc.malloc.perturb=165");
    // Each sequence has a time limit of its own.
    run_within(worker.env(WORKER, position.to_string()), Duration::from_secs(86_400))?
        .success()
        .map(drop)
}

fn main() -> Result<ExitCode> {
    if let Some(position) = setting(WORKER) {
        return work(position).map(|()| ExitCode::SUCCESS);
    }
    let trials = TESTS.iter().enumerate().map(|(position, &(version, engine, is_unified, _))| {
        let name = if is_unified { "unified".into() } else { format!("{engine:?}") };
        let name = format!("{name}::{version}").to_lowercase();
        Trial::test(name, move || Ok(start_worker(position)?))
    });
    Ok(libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code())
}
