//! How much device memory a program takes, and what happens when there is too little.

use std::path::Path;

use omp_map::device::Arch;
use omp_map_tests::{Program, Result, StandIns, run};

use crate::{Trials, archs};

const MIB: i64 = 1 << 20;

type Check = fn(&StandIns, &Program, Arch) -> Result;

pub fn add(trials: &mut Trials) {
    let checks: [(_, _, Check); 4] = [
        ("a_full_device_gets_the_pool_back", "one_after_another", gets_the_pool_back),
        ("a_full_device_stops_the_program", "one_after_another", stops),
        ("nothing_between_two_sections_is_allocated", "two_ends", allocates_little),
        ("a_threshold_of_zero_turns_the_pool_off", "ten_launches", pools_unless_told),
    ];
    for (name, source, check) in checks {
        trials.add(format!("memory::{name}"), move |drivers| {
            let (source, gpus) =
                (format!("tests/gpu/memory/{source}.c"), archs(["sm_90", "gfx90a"]));
            let program = drivers.build_program(Path::new(&source), &gpus, &[])?;
            gpus.into_iter().try_for_each(|arch| check(drivers, &program, arch))
        });
    }
}

fn gets_the_pool_back(drivers: &StandIns, program: &Program, arch: Arch) -> Result {
    let capacity = 12 * MIB;
    let (outcome, roomy) = drivers.run_pooled(&mut program.command(), arch)?;
    outcome.require(roomy["peak_bytes"] > capacity, "the first array's storage in the pool")?;
    drivers.run_pooled(program.command().env("STANDIN_MEMORY", capacity.to_string()), arch)?;
    Ok(())
}

fn stops(drivers: &StandIns, program: &Program, arch: Arch) -> Result {
    let mut command = program.command();
    command.env("STANDIN_MEMORY", (8 * MIB).to_string());
    let outcome = run(drivers.install(&mut command, &[arch]))?;
    outcome.require(!outcome.status.success(), "a failure")?;
    ["one_after_another.c:7:", "second", "the device is out of memory"]
        .into_iter()
        .try_for_each(|part| outcome.require(outcome.stderr.contains(part), part))
}

fn allocates_little(drivers: &StandIns, program: &Program, arch: Arch) -> Result {
    let (outcome, counts) = drivers.run(&mut program.command(), arch)?;
    outcome.require(counts["peak_bytes"] <= 1024, &format!("a small peak: {counts:?}"))
}

fn pools_unless_told(drivers: &StandIns, program: &Program, arch: Arch) -> Result {
    let (outcome, pooled) = drivers.run_pooled(&mut program.command(), arch)?;
    // Starting a device allocates one byte, to learn whether it shares the host's memory.
    outcome.require(pooled["allocations"] <= 2, &format!("one chunk: {pooled:?}"))?;
    let (outcome, plain) = drivers.run(&mut program.command(), arch)?;
    let is_off = plain["allocations"] >= 10 && plain["peak_bytes"] < 1024;
    outcome.require(is_off, &format!("a small allocation for each launch: {plain:?}"))
}
