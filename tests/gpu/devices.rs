//! Which device a fat binary runs on, and `--device`.

use std::path::Path;

use omp_map_tests::{Result, StandIns, device_ir, minicc, run};

use crate::{Trials, archs};

const SOURCE: &str = "tests/gpu/default_device.c";
const NVIDIA: &str = "CUDA-a";
const AMD: &str = "AMDGPU-GPU-000000000000000";

pub fn add(trials: &mut Trials) {
    trials.add("devices::a_fat_binary_prefers_a_gpu", fat_binary);
    trials.add("devices::a_specification_picks_the_default", specification);
}

fn fat_binary(drivers: &StandIns) -> Result {
    let program =
        drivers.build_program(Path::new(SOURCE), &archs(["host", "gfx90a", "sm_80"]), &[])?;
    let table: [(&[_], _); 5] = [
        (&archs(["sm_80", "gfx90a"]), format!("0 of 12: {NVIDIA}0")),
        (&archs(["sm_86"]), format!("0 of 8: {NVIDIA}0")),
        (&archs(["sm_90", "gfx90a"]), format!("0 of 8: {AMD}0")),
        (&archs(["gfx942"]), "0 of 4: ".into()),
        (&[], "0 of 4: ".into()),
    ];
    for (present, expected) in table {
        let outcome = run(drivers.install(&mut program.command(), present))?.success()?;
        outcome.require(outcome.stdout.starts_with(&expected), &expected)?;
    }

    let gpu_only = drivers.build_program(Path::new(SOURCE), &archs(["sm_80"]), &[])?;
    let outcome =
        run(drivers.install(&mut gpu_only.command(), &[]).env_remove("OMP_TARGET_OFFLOAD"))?
            .success()?;
    outcome.require(outcome.stdout == "the host\n", "the host's version")
}

fn specification(drivers: &StandIns) -> Result {
    let (folder, present) = (tempfile::tempdir()?, archs(["sm_90", "gfx90a"]));
    let program = folder.path().join("program");
    for arch in present {
        drivers.add_twin(&program, arch, &device_ir(Path::new(SOURCE), arch, &[])?)?;
    }
    let choose = |specification: &str| {
        let mut minicc = minicc();
        minicc.args([
            "--offload-arch=host",
            "--offload-arch=gfx90a",
            "--offload-arch=sm_90",
            SOURCE,
        ]);
        run(drivers.install(
            minicc.args(["--run", "--device", specification, "-o"]).arg(&program),
            &present,
        ))
    };
    for (specification, expected) in [
        ("vendor(amd)[1]", format!("5 of 12: {AMD}1")),
        (&format!("uid({NVIDIA}2)"), format!("2 of 12: {NVIDIA}2")),
        ("11, !kind(gpu)", "8 of 12: ".into()),
    ] {
        let outcome = choose(specification)?.success()?;
        outcome.require(outcome.stdout.starts_with(&expected), &expected)?;
    }
    for (specification, message) in [("arch(sm_80)", "gfx90a"), ("kind(gpu) & 1", ":1:11")] {
        let outcome = choose(specification)?;
        outcome.require(
            outcome.status.code() == Some(1)
                && outcome.stdout.is_empty()
                && outcome.stderr.contains(message),
            message,
        )?;
    }
    Ok(())
}
