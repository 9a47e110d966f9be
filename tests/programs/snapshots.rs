//! What minicc prints, compared with the files under `snapshots/`.

use std::path::{Path, PathBuf};

use libtest_mimic::Trial;
use omp_map_tests::{Result, assert_snapshot, c_files, minicc, run, stem};

use crate::trial;

/// A folder of `snapshots/`, the folders of its inputs, and the options that print its text.
const KINDS: [(&str, &[&str], &[&str]); 5] = [
    ("plans", &["tests/cases", "tests/workloads"], &["--emit", "plan"]),
    ("plans-19", &["tests/lowering"], &["--emit", "plan", "--runtime", "19", "--stock-runtime"]),
    ("llvm-ir", &["tests/lowering"], &["--emit", "llvm-ir"]),
    ("clif", &["tests/lowering"], &["--emit", "clif", "--backend", "cranelift"]),
    ("diagnostics", &["tests/invalid"], &["--emit", "plan"]),
];

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for (kind, folders, options) in KINDS {
        for source in folders.iter().flat_map(|folder| c_files(folder)) {
            let name = format!("snapshots::{kind}::{}", name(&source));
            trials.push(trial(name, move || matches(kind, source, options)));
        }
    }
    trials
}

/// Workloads get a suffix, since a case may have the same name.
fn name(source: &Path) -> String {
    stem(source) + if source.starts_with("tests/workloads") { "-workload" } else { "" }
}

fn matches(kind: &str, source: PathBuf, options: &[&str]) -> Result {
    let outcome = run(minicc().args(options).arg(&source))?;
    let text = if source.starts_with("tests/invalid") {
        outcome.stderr
    } else {
        outcome.success()?.stdout
    };
    assert_snapshot(kind, &name(&source), Some(&source), &text);
    Ok(())
}
