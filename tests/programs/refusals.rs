//! Programs that minicc must refuse, at the lines marked `/* error */` and nowhere else.

use std::collections::BTreeSet;
use std::path::Path;

use libtest_mimic::Trial;
use omp_map_tests::{BACKENDS, Result, c_files, minicc, run, stem};

use crate::marks::marks;
use crate::trial;

pub fn trials() -> Vec<Trial> {
    c_files("tests/invalid")
        .into_iter()
        .map(|source| trial(format!("invalid::{}", stem(&source)), move || is_refused(&source)))
        .collect()
}

fn is_refused(source: &Path) -> Result {
    let marked: BTreeSet<_> = marks(source, "error").iter().map(|mark| mark.line).collect();
    let folder = tempfile::tempdir()?;
    let output = folder.path().join("program");
    for backend in BACKENDS {
        let outcome = run(minicc().args(["--backend", backend, "-o"]).arg(&output).arg(source))?;
        outcome.require(outcome.status.code() == Some(1), "exit status 1")?;
        outcome.require(!output.exists(), "no output file")?;
        let is_exact = !marked.is_empty() && reported_lines(source, &outcome.stderr) == marked;
        outcome.require(is_exact, &format!("errors at exactly the lines {marked:?}"))?;
    }
    Ok(())
}

/// The LINE of each `--> FILE:LINE:COLUMN`.
fn reported_lines(source: &Path, diagnostics: &str) -> BTreeSet<usize> {
    let arrow = format!("--> {}:", source.display());
    let line = |text: &str| {
        let (line, column) = text.split_once(&arrow)?.1.split_once(':')?;
        column.parse::<usize>().and(line.parse()).ok()
    };
    diagnostics.lines().filter_map(line).collect()
}
