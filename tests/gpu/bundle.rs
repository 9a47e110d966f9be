//! The folder that `make bundle` packs for a machine with an NVIDIA GPU.

use std::fs;
use std::path::Path;
use std::process::Command;

use omp_map_tests::{Result, StandIns, device_ir, minicc, root, run};

use crate::{Trials, archs};

pub fn add(trials: &mut Trials) {
    trials.add("bundle", bundle);
}

fn bundle(drivers: &StandIns) -> Result {
    let programs = [
        ("tests/cases/nested_members.c", "cases/nested_members"),
        ("tests/workloads/wide_struct.c", "workloads/wide_struct"),
        ("tests/hardware/list_gpus.c", "list_gpus"),
    ];
    let (scratch, compiler, [arch]) = (tempfile::tempdir()?, minicc(), archs(["sm_90"]));
    let (packed, moved) = (scratch.path().join("packed"), scratch.path().join("moved here"));
    let mut pack = Command::new("bash");
    pack.arg("tests/hardware/pack");
    pack.current_dir(root())
        .envs(compiler.get_envs().filter_map(|(name, value)| Some((name, value?))));
    pack.env("ARCHS", arch.name())
        .arg(compiler.get_program())
        .arg(&packed)
        .args([programs[0].0, programs[1].0]);
    run(&mut pack)?.success()?;
    fs::rename(packed, &moved)?;
    for (source, program) in programs {
        drivers.add_twin(
            &moved.join(program),
            arch,
            &device_ir(Path::new(source), arch, &["-O2"])?,
        )?;
    }

    let script = || Command::new(moved.join("run"));
    let (outcome, _) = drivers.run(&mut script(), arch)?;
    for part in ["device 0: CUDA-", " ok\n", " ns per step\n", "\n0 failed\n"] {
        outcome.require(outcome.stdout.contains(part), part)?;
    }

    let mut ldd = Command::new("ldd");
    let libraries =
        run(ldd.arg(moved.join(programs[0].1)).env("LD_LIBRARY_PATH", moved.join("lib")))?
            .success()?;
    let mut outside =
        libraries.stdout.lines().filter(|line| line.contains("=>") && !line.contains("moved here"));
    libraries.require(
        outside.all(|line| line.contains("libc.so") || line.contains("libm.so")),
        "only glibc from outside",
    )?;

    fs::remove_file(moved.join(programs[0].1).with_added_extension("nvptx"))?;
    let broken = run(drivers.install(&mut script(), &[arch]))?;
    broken.require(
        !broken.status.success() && broken.stdout.ends_with("\n1 failed\n"),
        "one failure",
    )?;
    let bare = run(drivers.install(&mut script(), &[]))?;
    bare.require(!bare.status.success() && bare.stderr.contains("No NVIDIA GPU"), "a complaint")
}
