//! How the time per element of a deep copy changes with the number of elements, and the host
//! memory that it takes.

use std::time::Duration;

use omp_map_tests::{Program, Result, c_files, run_within, stem};

use crate::compilers::{Compiler, numbers};
use crate::table;

/// What shapes/growth.h times, in its order.
const OPERATIONS: [&str; 6] =
    ["enter", "update to", "update from", "launch, present", "exit", "launch"];

/// A run that takes this long is far from linear, and is not waited for.
const LIMIT: Duration = Duration::from_secs(300);

struct Costs {
    /// Nanoseconds per element for each operation.
    times: [f64; OPERATIONS.len()],
    /// What the first `enter` adds to the process per element, beside the device's copy: once it is
    /// done, and at most.
    bytes: [f64; 2],
}

pub fn report(only: &str) -> Result {
    let columns = ["data", "operation", "10,000 elements", "a million", "growth"];
    table::start("Time per element", &columns);
    let mut memory = Vec::new();
    for source in c_files("tests/bench/shapes").iter().filter(|s| stem(s).contains(only)) {
        let program = Compiler::Llvm.build(source)?;
        let small = measure(&program, 10_000, 9)?.times;
        let large = measure(&program, 1_000_000, 2);
        for (index, (operation, small)) in OPERATIONS.iter().zip(small).enumerate() {
            let [time, growth] = match &large {
                Ok(Costs { times: large, .. }) => {
                    [table::time(large[index]), format!("{:.1}×", large[index] / small)]
                }
                Err(_) => ["failed".to_owned(), String::new()],
            };
            table::row(&[&stem(source), operation, &table::time(small), &time, &growth]);
        }
        match large {
            Ok(large) => memory.push((stem(source), large.bytes)),
            Err(failure) => eprintln!("{failure}"),
        }
    }

    table::start("Host bytes per block, at a million elements", &["data", "held", "peak"]);
    for (shape, [held, peak]) in memory {
        table::row(&[&shape, &held.round(), &peak.round()]);
    }
    Ok(())
}

/// The times are the best of `rounds`.
fn measure(program: &Program, elements: usize, rounds: usize) -> Result<Costs> {
    let arguments = [elements, rounds].map(|number| number.to_string());
    let outcome = run_within(program.command().args(arguments), LIMIT)?.success()?;
    let [times @ .., held, peak] = numbers::<{ OPERATIONS.len() + 2 }>(&outcome)?;
    Ok(Costs { times, bytes: [held, peak] })
}
