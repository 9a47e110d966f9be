//! The time per step of each workload, built by Clang and by both back ends.

use std::path::{Path, PathBuf};

use omp_map_tests::{Program, Result, stem};

use crate::compilers::Compiler;
use crate::statistics::{Spread, geometric_mean, median};
use crate::table;

/// The workloads of the headline figure. They were fixed before the library was written.
const HEADLINE: [&str; 8] = [
    "flat_resident",
    "pointer_members",
    "nested_members",
    "wide_struct",
    "container_views",
    "mapper_update",
    "mapper_tree",
    "mapper_rows",
];

/// How many times faster than Clang's program ours are, with LLVM and with Cranelift.
pub struct Speedup {
    pub workload: String,
    pub ratios: [Spread; 2],
}

pub fn report(workloads: &[PathBuf], rounds: usize) -> Result<Vec<Speedup>> {
    let (headline, further): (Vec<_>, Vec<_>) =
        workloads.iter().partition(|source| HEADLINE.contains(&stem(source).as_str()));

    let mut speedups = compare("Time per step: the main workloads", &headline, rounds)?;
    if speedups.len() == HEADLINE.len() {
        let slower = |speedup: &Speedup| speedup.ratios[0].median.min(speedup.ratios[1].median);
        let mean = geometric_mean(&speedups.iter().map(slower).collect::<Vec<_>>());
        println!("\nGeometric mean, with the slower back end of each: **{mean:.2}×**.");
    }
    speedups.extend(compare("Time per step: other shapes", &further, rounds)?);
    Ok(speedups)
}

fn compare(title: &str, workloads: &[&PathBuf], rounds: usize) -> Result<Vec<Speedup>> {
    let columns =
        ["workload", "Clang 22", "LLVM", "Cranelift", "faster, LLVM", "faster, Cranelift"];
    table::start(title, &columns);
    let mut speedups = Vec::new();
    for source in workloads {
        let workload = stem(source);
        let [clang, llvm, cranelift] = measure(source, rounds)?;
        let [llvm_time, cranelift_time] = [&llvm, &cranelift].map(|t| table::time(median(t)));
        if clang.is_empty() {
            table::row(&[&workload, &"wrong", &llvm_time, &cranelift_time, &"", &""]);
            continue;
        }
        let ratios = [&llvm, &cranelift].map(|ours| Spread::of_ratios(&clang, ours));
        let clang_time = table::time(median(&clang));
        table::row(&[&workload, &clang_time, &llvm_time, &cranelift_time, &ratios[0], &ratios[1]]);
        speedups.push(Speedup { workload, ratios });
    }
    Ok(speedups)
}

/// Each compiler's times, taken in turn. Clang has none where its program fails.
fn measure(source: &Path, rounds: usize) -> Result<[Vec<f64>; 3]> {
    let programs = [
        build_with_clang(source),
        Some(Compiler::Llvm.build(source)?),
        Some(Compiler::Cranelift.build(source)?),
    ];
    let mut times = [const { Vec::new() }; 3];
    for _ in 0..rounds {
        for (program, times) in programs.iter().zip(&mut times) {
            if let Some(program) = program {
                times.push(program.run()?.stdout.trim().parse()?);
            }
        }
    }
    Ok(times)
}

/// Clang's program for a workload, if it gives the right result.
pub fn build_with_clang(source: &Path) -> Option<Program> {
    Compiler::Clang.build(source).ok().filter(|program| program.run().is_ok())
}
