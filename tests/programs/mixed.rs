//! Programs of two halves. Clang builds a file with `CALLER` defined, and minicc without.
//! Either compiler links them.

use std::path::Path;
use std::process::Command;

use libtest_mimic::Trial;
use omp_map::{RuntimeVersion, link};
use omp_map_tests::{BACKENDS, Program, Result, c_files, minicc, root, run, stem};

use crate::trial;

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for source in c_files("tests/mixed") {
        for backend in BACKENDS {
            let (name, source) = (format!("mixed::{}::{backend}", stem(&source)), source.clone());
            trials.push(trial(name, move || succeeds(&source, backend)));
        }
    }
    trials
}

/// Clang, offloading to the host plugin.
pub fn clang() -> Command {
    let mut clang = Command::new("clang-22");
    clang.current_dir(root()).args(["-fopenmp", "-fopenmp-targets=x86_64-pc-linux-gnu"]);
    clang
}

fn succeeds(source: &Path, backend: &str) -> Result {
    let folder = tempfile::tempdir()?;
    let [caller, ours] = ["caller.o", "ours.o"].map(|name| folder.path().join(name));
    run(clang().args(["-DCALLER", "-c", "-o"]).arg(&caller).arg(source))?.success()?;
    for level in ["-O0", "-O2"] {
        run(minicc().args(["--backend", backend, level, "-c", "-o"]).args([&ours, source]))?
            .success()?;
        Program::build_with(minicc().args([&caller, &ours]))?.run()?;
    }
    let runtimes = link::arguments(RuntimeVersion::V22, &[])?;
    Program::build_with(clang().args([&caller, &ours]).args(runtimes))?.run().map(drop)
}
