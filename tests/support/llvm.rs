//! Programs that omp-map has not compiled.

use std::path::Path;
use std::process::Command;

use omp_map::link;

use crate::{Result, root, run};

/// Flang, offloading to the host plugin. It runs in `folder`, where it leaves files.
pub fn flang(folder: &Path) -> Result<Command> {
    let start = folder.join("kernel_start.o");
    let mut cc = Command::new("cc");
    cc.args(["-c", "-fPIC", "-o"]).arg(&start).arg(root().join("tests/support/kernel_start.c"));
    run(&mut cc)?.success()?;
    let mut flang = Command::new("flang-22");
    flang.args(["-fopenmp", "-fopenmp-version=51", "-fopenmp-targets=x86_64-pc-linux-gnu"]);
    flang.current_dir(folder).arg("-Xoffload-linker").arg(start);
    Ok(flang)
}

/// Makes `command` run on omp-map's runtime.
pub fn preload(command: &mut Command) -> Result<&mut Command> {
    Ok(command.env("LD_PRELOAD", link::install_runtime()?))
}
