//! How the time per element of a deep copy changes with the number of elements.

use std::time::Duration;

use omp_map_tests::{Program, Result, c_files, run_within, stem};

use crate::compilers::Compiler;
use crate::table;

/// What shapes/growth.h times, in its order.
const OPERATIONS: [&str; 6] =
    ["enter", "update to", "update from", "launch, present", "exit", "launch"];

/// A run that takes this long is far from linear, and is not waited for.
const LIMIT: Duration = Duration::from_secs(300);

pub fn report(only: &str) -> Result {
    let columns = ["data", "operation", "10,000 elements", "a million", "growth"];
    table::start("Time per element", &columns);
    for source in c_files("tests/bench/shapes").iter().filter(|s| stem(s).contains(only)) {
        let program = Compiler::Llvm.build(source)?;
        let small = measure(&program, 10_000, 9)?;
        let large = measure(&program, 1_000_000, 2);
        for (index, (operation, small)) in OPERATIONS.iter().zip(small).enumerate() {
            let [time, growth] = match &large {
                Ok(large) => [table::time(large[index]), format!("{:.1}×", large[index] / small)],
                Err(_) => ["failed".to_owned(), String::new()],
            };
            table::row(&[&stem(source), operation, &table::time(small), &time, &growth]);
        }
        if let Err(failure) = large {
            eprintln!("{failure}");
        }
    }
    Ok(())
}

/// Nanoseconds per element for each operation, the best of `rounds`.
fn measure(program: &Program, elements: usize, rounds: usize) -> Result<Vec<f64>> {
    let arguments = [elements, rounds].map(|number| number.to_string());
    let outcome = run_within(program.command().args(arguments), LIMIT)?.success()?;
    let times: Vec<f64> = outcome.stdout.lines().flat_map(str::parse).collect();
    outcome.require(times.len() == OPERATIONS.len(), "a time for each operation")?;
    Ok(times)
}
