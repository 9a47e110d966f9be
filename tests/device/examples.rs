//! The two programs of `examples/` that use the library with no parser.

use std::process::Command;

use omp_map_tests::{Result, profile_folder, run};

#[test]
fn both_examples_run_their_kernels() -> Result {
    for (name, last_line) in [("llvm", "[2, 4, 6]\n"), ("cranelift", "total: 42 }\n")] {
        let mut example = Command::new(profile_folder().join("examples").join(name));
        let outcome = run(example.env("LIBOMPTARGET_INFO", "16"))?.success()?;
        outcome.require(outcome.stdout.ends_with(last_line), last_line)?;
        outcome.require(outcome.stderr.contains("Launching kernel omp_"), "a launch")?;
    }
    Ok(())
}
