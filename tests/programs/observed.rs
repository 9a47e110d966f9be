//! What `OMP_MAP_PROFILE` and `LIBOMPTARGET_INFO` print.

use std::fs;
use std::path::Path;
use std::process::Command;

use libtest_mimic::Trial;
use omp_map_tests::{BACKENDS, Outcome, Program, Result, c_files, root, run, stem};

use crate::marks::marks;
use crate::trial;

const MISTAKES: &str = "tests/profile/mistakes.c";
const COMPILERS: [&str; 3] = [BACKENDS[0], BACKENDS[1], "clang"];

pub fn trials() -> Vec<Trial> {
    let mut trials = vec![
        trial("profile::without_names".into(), without_names),
        trial("profile::libraries".into(), libraries),
        trial("profile::other_values".into(), other_values),
    ];
    for compiler in COMPILERS {
        for source in c_files("tests/profile") {
            let name = format!("profile::{}::{compiler}", stem(&source));
            trials.push(trial(name, move || finds_what_is_marked(&source, compiler)));
        }
        trials.push(trial(format!("profile::table::{compiler}"), move || table(compiler)));
        trials.push(trial(format!("profile::odd_file::{compiler}"), move || odd_file(compiler)));
        trials.push(trial(format!("profile::info::{compiler}"), move || info(compiler)));
    }
    trials
}

fn clang(source: impl AsRef<Path>, options: &[&str]) -> Result<Program> {
    let mut clang = Command::new("clang-22");
    clang.current_dir(root()).args(["-w", "-fopenmp", "-fopenmp-targets=x86_64-pc-linux-gnu"]);
    Program::build_with(clang.arg("-frtlib-add-rpath").args(options).arg(source.as_ref()))
}

fn build(source: impl AsRef<Path>, compiler: &str) -> Result<Program> {
    match compiler {
        "clang" => clang(source, &["-g"]),
        backend => Program::build(source, ["--backend", backend]),
    }
}

fn preloaded(program: &Program) -> Result<Command> {
    let mut command = program.command();
    command.env("LD_PRELOAD", omp_map::link::install_runtime()?);
    Ok(command)
}

fn profile(program: &Program) -> Result<Outcome> {
    run(preloaded(program)?.env("OMP_MAP_PROFILE", "1"))?.success()
}

/// Each finding, after its heading.
fn findings(outcome: &Outcome) -> Vec<String> {
    let mut findings = Vec::new();
    for section in outcome.stderr.split("\n\n").skip(1) {
        let (own, heading): (Vec<_>, Vec<_>) = section.lines().partition(|it| it.starts_with("  "));
        findings.extend(own.iter().map(|line| format!("{}{line}", heading[0])));
    }
    findings
}

/// One of the lines has all the parts of `A | B`.
fn require_line(outcome: &Outcome, lines: &[impl AsRef<str>], parts: &str) -> Result {
    let matches = |line: &str| parts.split(" | ").all(|part| line.contains(part));
    outcome.require(lines.iter().any(|line| matches(line.as_ref())), &format!("`{parts}`"))
}

fn require_findings(outcome: &Outcome, expected: &[impl AsRef<str>]) -> Result {
    let found = findings(outcome);
    expected.iter().try_for_each(|parts| require_line(outcome, &found, parts.as_ref()))?;
    outcome.require(found.len() == expected.len(), "no other finding")?;
    outcome.require(outcome.stderr.contains("No findings.") == found.is_empty(), "a verdict")?;
    outcome.require(outcome.stderr.matches("omp-map profile").count() == 1, "one report")
}

/// There is a finding for each line that is marked `/* finds: A | B */`, and no other.
fn finds_what_is_marked(source: &Path, compiler: &str) -> Result {
    let marks = marks(source, "finds").into_iter();
    let expected: Vec<_> =
        marks.map(|mark| format!("{}.c:{}: | {}", stem(source), mark.line, mark.text)).collect();
    require_findings(&profile(&build(source, compiler)?)?, &expected)
}

/// The table's rows, each with its time apart.
fn rows(outcome: &Outcome) -> Vec<(f64, String)> {
    let row = |line: &str| {
        let words: Vec<_> = line.split_whitespace().collect();
        Some((words.first()?.parse().ok()?, words[1..].join(" ")))
    };
    outcome.stderr.lines().skip(2).map_while(row).collect()
}

fn table(compiler: &str) -> Result {
    let outcome = profile(&build(MISTAKES, compiler)?)?;
    let (times, rows): (Vec<_>, Vec<_>) = rows(&outcome).into_iter().unzip();
    outcome.require(times.len() == 3 && times.is_sorted_by(|a, b| a >= b), "3 rows in order")?;
    require_line(&outcome, &rows, "20 15.3 MiB 20 0 B 0 target  | mistakes.c:16")?;
    require_line(&outcome, &rows, "1 1.5 MiB 2 1.5 MiB 2 target data  | mistakes.c:14")?;
    require_line(&outcome, &rows, "1 0 B 0 0 B 0 enter data  | mistakes.c:13")
}

fn without_names() -> Result {
    let outcome = profile(&clang(MISTAKES, &[])?)?;
    let expected = [
        "Copied in again | directive 3: an item of 800000 bytes, 19 of 20",
        "Copied back | directive 2: an item of 800000 bytes",
        "Still mapped | directive 1: an item of 800000 bytes",
    ];
    require_findings(&outcome, &expected)?;
    outcome.require(rows(&outcome).len() == 3, "a row for each directive")?;
    outcome.require(outcome.stderr.contains("Compile with -g"), "the way to get names")
}

fn odd_file(compiler: &str) -> Result {
    let folder = tempfile::tempdir()?;
    let source = folder.path().join("größe %s\u{1b}[2J\t网.c");
    fs::copy(root().join(MISTAKES), &source)?;
    let outcome = profile(&build(&source, compiler)?)?;
    require_line(&outcome, &findings(&outcome), r"größe %s\u{1b}[2J\t网.c:13: 'scratch")
}

/// A library's names outlast it, its destructor counts, and a forked child reports nothing.
fn libraries() -> Result {
    let library = clang("tests/profile/special/plugin.c", &["-g", "-shared", "-fPIC"])?;
    let loader = clang("tests/profile/special/loader.c", &["-g"])?;
    [&[][..], &["unload"]].into_iter().try_for_each(|arguments| {
        let mut command = preloaded(&loader)?;
        command.env("OMP_MAP_PROFILE", "1").arg(library.path()).args(arguments);
        require_findings(&run(&mut command)?.success()?, &["Still mapped | plugin.c:5: 'left'"])
    })
}

fn other_values() -> Result {
    let program = build(MISTAKES, BACKENDS[0])?;
    let warning = "omp-map: warning: OMP_MAP_PROFILE must be 0 or 1, not \"yes\"\n";
    [("0", ""), ("yes", warning)].into_iter().try_for_each(|(value, expected)| {
        let outcome = run(preloaded(&program)?.env("OMP_MAP_PROFILE", value))?.success()?;
        outcome.require(outcome.stderr == expected, &format!("`{expected}`"))
    })
}

/// What each bit prints, before the program sets the bits itself.
const INFO: [(u32, usize, &[&str]); 7] = [
    (
        0x01,
        9,
        &[
            "Entering OpenMP data region | at info.c:6:",
            "Entering OpenMP kernel at info.c:8:",
            "info: from(b[0:32])[128]",
            "info: firstprivate(value)[",
            "Exiting OpenMP data region",
        ],
    ),
    (
        0x02,
        4,
        &[
            "Mapping exists with | Size=32, DynRefCount=2 (incremented), HoldRefCount=0, Name=a[0:8]",
            "Size=32, DynRefCount=1 (decremented), ",
            "Size=256, DynRefCount=0 (decremented, delayed deletion), ",
        ],
    ),
    (0x04, 7, &["mappings after block at info.c:8:", " 256  | a[0:64] at info.c:", "table empty"]),
    (
        0x08,
        4,
        &[
            "Creating new map entry with HstPtrBase=0x | Size=256, DynRefCount=1, | Name=a[0:64]",
            "Removing map entry with HstPtrBegin=0x | Size=128, Name=b[0:32]",
        ],
    ),
    (0x10, 1, &["Launching kernel"]),
    (
        0x20,
        2,
        &[
            "Copying data from host to device, HstPtr=0x | Size=256, Name=a[0:64]",
            "Copying data from device to host, TgtPtr=0x | Size=128, Name=b[0:32]",
        ],
    ),
    (0x40, 1, &["variable nowhere[0:none] does not have a valid device counterpart"]),
];

fn info(compiler: &str) -> Result {
    let program = build("tests/profile/special/info.c", compiler)?;
    for (bit, most, expected) in INFO {
        let outcome = run(preloaded(&program)?.env("LIBOMPTARGET_INFO", bit.to_string()))?;
        let mut lines: Vec<_> = outcome.stderr.lines().collect();
        let last = lines.split_off(lines.len().saturating_sub(1));
        require_line(&outcome, &last, "from host to device | Size=12, Name=late[0:3]")?;
        expected.iter().try_for_each(|parts| require_line(&outcome, &lines, parts))?;
        // Clang passes an entry more, to attach the pointer.
        let count = lines.iter().filter(|line| !line.contains("attach(")).count();
        outcome.require(outcome.status.success() && count <= most, "no other line")?;
    }
    let failed = run(preloaded(&program)?.env("LIBOMPTARGET_INFO", "4").arg("fail"))?;
    let last: Vec<_> = failed.stderr.lines().rev().take(5).collect();
    ["after block at info.c:11:", "a[0:64] at", "is not present"]
        .into_iter()
        .try_for_each(|parts| require_line(&failed, &last, parts))
}
