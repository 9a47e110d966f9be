//! What compiling directives costs, in time, memory and output.

mod inputs;
mod output;

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use omp_map_tests::{Failure, Result, run};
use wait4::Wait4;

use crate::compilers::Compiler;
use crate::statistics::{Spread, median};
use crate::table;

/// What each round took: nanoseconds of processor time and of elapsed time, and peak bytes of memory.
#[derive(Default)]
struct Costs {
    times: Vec<f64>,
    elapsed: Vec<f64>,
    peaks: Vec<f64>,
}

pub fn against_clang(rounds: usize) -> Result {
    let folder = tempfile::tempdir()?;
    let source = folder.path().join("functions.c");

    let columns =
        ["directives", "Clang 22", "LLVM", "Cranelift", "faster, LLVM", "faster, Cranelift"];
    table::start("Time to compile at -O0, device code included", &columns);
    for (count, rounds) in [(1_000, rounds), (10_000, rounds.div_ceil(3))] {
        fs::write(&source, inputs::functions(count))?;
        let costs = measure(Compiler::TIMED.map(|compiler| compile(compiler, &source)), rounds)?;
        let [clang, llvm, cranelift] = costs.each_ref().map(|c| table::time(median(&c.times)));
        let ratio = |ours: usize| Spread::of_ratios(&costs[0].times, &costs[ours].times);
        table::row(&[&count, &clang, &llvm, &cranelift, &ratio(1), &ratio(2)]);
    }

    const COUNT: usize = 1_000;
    fs::write(&source, inputs::functions(COUNT))?;
    let mut objects = Vec::new();
    for compiler in Compiler::TIMED {
        run(&mut compile(compiler, &source))?.success()?;
        objects.push(fs::read(source.with_extension("o"))?);
    }
    let instructions = |compiler: Compiler, options: &[&str]| -> Result<usize> {
        let ir = run(compiler.command().arg("-O0").args(options).arg(&source))?.success()?;
        Ok(output::instructions(&ir.stdout) / COUNT)
    };
    let clang = instructions(Compiler::Clang, &["--offload-host-only", "-S", "-emit-llvm", "-o-"])?;
    let ours = instructions(Compiler::Llvm, &["--emit", "llvm-ir"])?;
    let host = |index: usize| output::host_bytes(&objects[index]).map(|bytes| bytes / COUNT);
    let file = |index: usize| objects[index].len() / COUNT;

    table::start("Output per directive at -O0", &["measure", "Clang 22", "LLVM", "Cranelift"]);
    table::row(&[&"host IR instructions", &clang, &ours, &""]);
    table::row(&[&"bytes of host code and data", &host(0)?, &host(1)?, &host(2)?]);
    table::row(&[&"bytes of object file, device image included", &file(0), &file(1), &file(2)]);
    Ok(())
}

pub fn scaling(rounds: usize) -> Result {
    let folder = tempfile::tempdir()?;
    let columns = ["input", "back end", "1,000", "10,000", "time", "peak memory"];
    table::start("Compiling ten times as much", &columns);
    for (input, generate) in [
        ("directives in a module", inputs::functions as fn(usize) -> String),
        ("members in a directive", inputs::members),
    ] {
        let [small, large] = ["small.c", "large.c"].map(|name| folder.path().join(name));
        fs::write(&small, generate(1_000))?;
        fs::write(&large, generate(10_000))?;
        for (backend, compiler) in [("LLVM", Compiler::Llvm), ("Cranelift", Compiler::Cranelift)] {
            let [small, large] = measure([&small, &large].map(|s| compile(compiler, s)), rounds)?;
            let [before, after] = [&small, &large].map(|c| table::time(median(&c.times)));
            let time = Spread::of_ratios(&large.times, &small.times);
            let memory = format!("{:.1}×", median(&large.peaks) / median(&small.peaks));
            table::row(&[&input, &backend, &before, &after, &time, &memory]);
        }
    }
    Ok(())
}

/// Elapsed time, so the machine must be otherwise idle.
pub fn threads(rounds: usize) -> Result {
    let folder = tempfile::tempdir()?;
    let source = folder.path().join("functions.c");
    table::start("Compiling with Cranelift", &["directives", "level", "-j 1", "-j 2", "faster"]);
    for (count, level) in [(10, "-O0"), (5_000, "-O0"), (5_000, "-O2")] {
        fs::write(&source, inputs::functions(count))?;
        let commands = ["1", "2"].map(|threads| {
            let mut command = Command::new(Compiler::Cranelift.command().get_program());
            command.args(["--backend", "cranelift", level, "-j", threads, "-c", "-o"]);
            command.arg(source.with_extension("o")).arg(&source);
            command
        });
        let [one, two] = measure(commands, rounds)?.map(|costs| costs.elapsed);
        let [before, after] = [&one, &two].map(|times| table::time(median(times)));
        table::row(&[&count, &level, &before, &after, &Spread::of_ratios(&one, &two)]);
    }
    Ok(())
}

fn compile(compiler: Compiler, source: &Path) -> Command {
    let mut command = compiler.command();
    command.args(["-O0", "-c", "-o"]).arg(source.with_extension("o")).arg(source);
    command
}

/// Runs the commands in turn. A command's costs include those of the tools that it starts.
fn measure<const N: usize>(mut commands: [Command; N], rounds: usize) -> Result<[Costs; N]> {
    let mut costs = [(); N].map(|()| Costs::default());
    for _ in 0..rounds {
        for (command, costs) in commands.iter_mut().zip(&mut costs) {
            let start = Instant::now();
            let ended = command.spawn()?.wait4()?;
            costs.elapsed.push(start.elapsed().as_nanos() as f64);
            if !ended.status.success() {
                return Err(Failure::new(format!("{command:?}: {}", ended.status)));
            }
            costs.times.push((ended.rusage.utime + ended.rusage.stime).as_nanos() as f64);
            costs.peaks.push(ended.rusage.maxrss as f64);
        }
    }
    Ok(costs)
}
