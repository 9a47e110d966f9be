//! Two threads with separate data against one. The machine needs two idle cores.

use omp_map_tests::{Result, run};

use crate::compilers::{Compiler, numbers};
use crate::statistics::{Spread, median};
use crate::table;

pub fn report(rounds: usize) -> Result {
    let columns = ["copy in, launch, copy back", "one thread", "two threads", "two against one"];
    table::start("Steps per millisecond", &columns);
    for (name, compiler, way) in [
        ("omp-map, `map`", Compiler::Llvm, "directives"),
        ("Clang 22, `map`", Compiler::Clang, "directives"),
        ("Clang 22, `omp_target_memcpy`", Compiler::Clang, "routines"),
    ] {
        let program = compiler.build("tests/bench/throughput.c".as_ref())?;
        let mut rates = [Vec::new(), Vec::new()];
        for _ in 0..rounds {
            for (threads, rates) in ["1", "2"].into_iter().zip(&mut rates) {
                let outcome = run(program.command().args([way, threads]))?.success()?;
                rates.extend(numbers::<1>(&outcome)?);
            }
        }
        let [one, two] = rates.each_ref().map(|rates| format!("{:.0}", median(rates) / 1e3));
        table::row(&[&name, &one, &two, &Spread::of_ratios(&rates[1], &rates[0])]);
    }
    Ok(())
}
