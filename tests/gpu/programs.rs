//! Every case and workload, as one fat binary that runs through both plugins.

use std::path::Path;

use omp_map_tests::{BACKENDS, Program, Result, StandIns, c_files, runtime_19, stem};

use crate::{Trials, archs};

const HASH_MAP: &str = "examples/hash_map.c";

pub fn add(trials: &mut Trials) {
    let folders = ["tests/cases", "tests/workloads", "tests/gpu/cases"];
    for source in folders.into_iter().flat_map(c_files).chain([HASH_MAP.into()]) {
        trials
            .add(source.with_extension("").to_string_lossy().replace('/', "::"), move |drivers| {
                runs(drivers, &source, stem(&source).bytes().map(usize::from).sum())
            });
    }
    trials.add("atomics_at_both_levels", |drivers| {
        let source = Path::new("tests/gpu/cases/shared_results.c");
        [0, 2].into_iter().try_for_each(|turn| runs(drivers, source, turn))
    });
    trials.add("hash_map_on_the_host_plugin", |_| {
        BACKENDS.into_iter().try_for_each(|backend| {
            Program::build(HASH_MAP, ["--backend", backend])?.run().map(drop)
        })
    });
    trials.add("hash_map_on_runtime_19", |drivers| {
        let (gpus, folder) = (archs(["gfx90a"]), runtime_19());
        let options = ["--runtime", "19", "-L", &folder.to_string_lossy()];
        let program = drivers.build_program(Path::new(HASH_MAP), &gpus, &options)?;
        drivers.run(&mut program.command(), gpus[0]).map(drop)
    });
    trials.add("copies::wide_struct", |drivers| copies(drivers, "wide_struct", [2, 1]));
    trials.add("copies::flat_resident", |drivers| copies(drivers, "flat_resident", [0, 0]));
}

/// Each program is assembled for all four processors. To save time the programs take turns among
/// the host's back ends, the optimisation levels, and the processors that are present.
fn runs(drivers: &StandIns, source: &Path, turn: usize) -> Result {
    let options = ["--backend", BACKENDS[turn % 2], ["-O0", "-O2"][turn / 2 % 2]];
    let mut all = archs(["sm_80", "gfx90a", "sm_90", "gfx942"]);
    all.rotate_left(turn / 4 % 2 * 2);
    let program = drivers.build_program(source, &all, &options)?;
    for &arch in &all[2..] {
        let (outcome, _) = drivers.run(&mut program.command(), arch)?;
        let is_time = source.starts_with("tests/workloads")
            && outcome.stdout.trim_end().parse::<u64>().is_ok();
        outcome.require(
            (is_time || outcome.stdout == "ok\n") && outcome.stderr.is_empty(),
            &format!("only `ok` or a time with {options:?}"),
        )?;
    }
    Ok(())
}

fn copies(drivers: &StandIns, workload: &str, [most_in, most_out]: [i64; 2]) -> Result {
    let source = Path::new("tests/workloads").join(workload).with_extension("c");
    archs(["sm_90", "gfx90a"]).into_iter().try_for_each(|arch| {
        let step = drivers.counts_per_step(&source, arch)?;
        let is_frugal = step["copies_in"] <= most_in && step["copies_out"] <= most_out;
        let is_warm = step["allocations"] + step["pinned_allocations"] + step["peak_bytes"] == 0;
        assert!(
            is_frugal && is_warm && step["launches"] == 1 && step["waits"] == 1,
            "{arch}: {step:?}"
        );
        Ok(())
    })
}
