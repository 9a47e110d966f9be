//! The time per step of each workload, built by Clang and by both back ends.

use std::path::{Path, PathBuf};

use omp_map_tests::{Program, Result, stem};

use crate::compilers::{Compiler, numbers};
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
    /// With `--stock-runtime`, if that takes the workload and gets it right.
    stock: Option<Spread>,
}

pub fn report(workloads: &[PathBuf], rounds: usize) -> Result<Vec<Speedup>> {
    let (headline, further): (Vec<_>, Vec<_>) =
        workloads.iter().partition(|source| is_headline(source));

    let mut speedups = compare("Time per step: the main workloads", &headline, rounds)?;
    let slower = |speedup: &Speedup| speedup.ratios[0].median.min(speedup.ratios[1].median);
    print_mean("with the slower back end of each", &Vec::from_iter(speedups.iter().map(slower)));
    let stock = speedups.iter().filter_map(|speedup| Some(speedup.stock?.median));
    print_mean("with `--stock-runtime`", &Vec::from_iter(stock));
    speedups.extend(compare("Time per step: other shapes", &further, rounds)?);
    Ok(speedups)
}

pub fn is_headline(source: &Path) -> bool {
    HEADLINE.contains(&stem(source).as_str())
}

/// Prints nothing unless there is a ratio for each headline workload.
pub fn print_mean(which: &str, ratios: &[f64]) {
    if ratios.len() == HEADLINE.len() {
        println!("\nGeometric mean, {which}: **{:.2}×**.", geometric_mean(ratios));
    }
}

fn compare(title: &str, workloads: &[&PathBuf], rounds: usize) -> Result<Vec<Speedup>> {
    let columns = [
        "workload",
        "Clang 22",
        "LLVM",
        "Cranelift",
        "stock runtime",
        "faster, LLVM",
        "faster, Cranelift",
        "faster, stock runtime",
    ];
    table::start(title, &columns);
    let mut speedups = Vec::new();
    for source in workloads {
        let (workload, times) = (stem(source), measure(source, rounds)?);
        let time = |index: usize| match &times[index][..] {
            [] => "fails".to_owned(),
            samples => table::time(median(samples)),
        };
        let ratios = [1, 2, 3].map(|index| {
            let (clang, ours) = (&times[0], &times[index]);
            (!clang.is_empty() && !ours.is_empty()).then(|| Spread::of_ratios(clang, ours))
        });
        let [llvm, cranelift, stock] = ratios.map(|r| r.map_or(String::new(), |r| r.to_string()));
        table::row(&[&workload, &time(0), &time(1), &time(2), &time(3), &llvm, &cranelift, &stock]);
        if let [Some(llvm), Some(cranelift), stock] = ratios {
            speedups.push(Speedup { workload, ratios: [llvm, cranelift], stock });
        }
    }
    Ok(speedups)
}

/// Each compiler's times, taken in turn. A program for the stock runtime has none if it fails.
fn measure(source: &Path, rounds: usize) -> Result<[Vec<f64>; 4]> {
    let programs = [
        build_if_right(Compiler::Clang, source),
        Some(Compiler::Llvm.build(source)?),
        Some(Compiler::Cranelift.build(source)?),
        build_if_right(Compiler::Stock, source),
    ];
    let mut times = [const { Vec::new() }; 4];
    for _ in 0..rounds {
        for (program, times) in programs.iter().zip(&mut times) {
            if let Some(program) = program {
                times.push(time_per_step(program)?);
            }
        }
    }
    Ok(times)
}

/// In nanoseconds.
pub fn time_per_step(workload: &Program) -> Result<f64> {
    numbers(&workload.run()?).map(|[time]| time)
}

/// The program for a workload, if it builds and gives the right result.
pub fn build_if_right(compiler: Compiler, source: &Path) -> Option<Program> {
    compiler.build(source).ok().filter(|program| program.run().is_ok())
}
