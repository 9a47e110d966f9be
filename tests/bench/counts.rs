//! What one step of each workload asks of the runtime, which does not depend on the machine.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use omp_map_tests::{Program, Result, StandIns, root, run, stem};

use crate::compilers::Compiler;
use crate::speed::build_with_clang;
use crate::table;

struct Counts {
    entries: u64,
    copies: usize,
    /// What the program took from the heap for its first list, per entry.
    heap_per_entry: u64,
}

pub fn report(workloads: &[PathBuf]) -> Result {
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC"]).arg(root().join("tests/bench/count_entries.c"));
    let counter = Program::build_with(&mut cc)?;

    // A workload takes its driver from its own folder.
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("workload.h"), include_str!("one_step.h"))?;
    let copy = folder.path().join("workload.c");

    let (drivers, gpu) = (StandIns::build()?, "gfx90a".parse()?);
    let columns = [
        "workload",
        "entries, Clang",
        "entries",
        "copies, Clang",
        "copies",
        "GPU driver copies, in + out",
        "heap bytes per entry",
    ];
    table::start("Work per step", &columns);
    for source in workloads {
        fs::copy(root().join(source), &copy)?;
        let count = |compiler| count(compiler, &copy, &counter);
        let ours = count(Compiler::Llvm)?;
        let [entries, copies] = if build_with_clang(source).is_some() {
            let clang = count(Compiler::Clang)?;
            [clang.entries.to_string(), clang.copies.to_string()]
        } else {
            ["wrong", "wrong"].map(String::from)
        };
        let step = drivers.counts_per_step(source, gpu)?;
        let driver = format!("{} + {}", step["copies_in"], step["copies_out"]);
        let heap = ours.heap_per_entry;
        table::row(&[
            &stem(source),
            &entries,
            &ours.entries,
            &copies,
            &ours.copies,
            &driver,
            &heap,
        ]);
    }
    Ok(())
}

fn count(compiler: Compiler, source: &Path, counter: &Program) -> Result<Counts> {
    let program = compiler.build(source)?;
    let outcome = run(program.command().env("LD_PRELOAD", counter.path()))?.success()?;
    let numbers: Vec<u64> = outcome.stdout.split_whitespace().flat_map(str::parse).collect();
    outcome.require(numbers.len() == 2, "two numbers from count_entries.c")?;
    let copies = outcome.stderr.matches("Copying data from").count();
    Ok(Counts { entries: numbers[0], copies, heap_per_entry: numbers[1] })
}
