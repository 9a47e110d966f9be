//! Programs of two halves. Clang builds a file with `CALLER` defined, and minicc without.

use std::path::Path;
use std::process::Command;

use libtest_mimic::Trial;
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

fn succeeds(source: &Path, backend: &str) -> Result {
    let folder = tempfile::tempdir()?;
    let caller = folder.path().join("caller.o");
    let mut clang = Command::new("clang-22");
    clang.current_dir(root()).args(["-fopenmp", "-DCALLER", "-c", "-o"]).arg(&caller).arg(source);
    run(&mut clang)?.success()?;
    ["-O0", "-O2"].into_iter().try_for_each(|level| {
        let mut minicc = minicc();
        minicc.args(["--backend", backend, level]).arg(source).arg(&caller);
        Program::build_with(&mut minicc)?.run().map(drop)
    })
}
