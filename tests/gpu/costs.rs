//! What a directive asks of the CUDA driver, since that is what a GPU charges for.

use std::fs;
use std::path::Path;
use std::process::Command;

use omp_map_tests::{
    Program, Result, StandIns, c_files, device_ir, minicc, root, run, stem, with_driver,
};

use crate::{Trials, archs};

/// The most allocations, copies in, copies back and waits of a warm directive on under 1 MiB.
const BUDGET: [u64; 4] = [0, 1, 1, 1];

/// The workloads that go over it, with exactly what their dearest directives take.
const OVER_BUDGET: [(&str, [u64; 4]); 1] = [
    // A new row and the pointer to it lie far apart, and two copies cost less than a kernel.
    ("rows_by_hand", [0, 2, 1, 1]),
];

/// What `count_directives.c` stands in front of.
const ENTRY_POINTS: [&str; 4] = [
    "__tgt_target_kernel",
    "__tgt_target_data_begin_mapper",
    "__tgt_target_data_end_mapper",
    "__tgt_target_data_update_mapper",
];

const COUNT_THE_THIRD_STEP: &str = "
extern int is_counting;
int main(void) {
  setup(), step(), step();
  is_counting = 1, step(), is_counting = 0;
  return !check(3);
}
";

pub fn add(trials: &mut Trials) {
    for source in c_files("tests/workloads") {
        trials.add(format!("costs::{}", stem(&source)), move |drivers| budget(drivers, &source));
    }
    trials.add("costs::waits_spin_unless_told", waits);
}

fn budget(drivers: &StandIns, workload: &Path) -> Result {
    let [arch] = archs(["sm_90"]);
    let (folder, source) = with_driver(workload, COUNT_THE_THIRD_STEP)?;
    let [object, counter, empty] =
        ["workload.o", "counter.o", "empty.c"].map(|name| folder.path().join(name));
    let options = ["--offload-arch", arch.name()];
    run(minicc().args(options).args(["-c", "-o"]).args([&object, &source]))?.success()?;
    let renamings = ENTRY_POINTS.map(|name| format!("--redefine-sym={name}=counted{name}"));
    run(Command::new("objcopy").args(renamings).arg(&object))?.success()?;
    let mut cc = Command::new("cc");
    cc.args(["-c", "-fPIC", "-o"]).arg(&counter).arg(root().join("tests/gpu/count_directives.c"));
    run(&mut cc)?.success()?;
    fs::write(&empty, "")?;
    let program = Program::build_with(minicc().args(options).args([empty, object, counter]))?;
    drivers.add_twin(&program.path(), arch, &device_ir(&source, arch, &[])?)?;

    let (outcome, _) = drivers.run_pooled(&mut program.command(), arch)?;
    let numbers: Vec<u64> = outcome.stdout.split_whitespace().flat_map(str::parse).collect();
    let (directives, _) = numbers.as_chunks::<4>();
    let most: [u64; 4] =
        std::array::from_fn(|count| directives.iter().map(|each| each[count]).max().unwrap_or(0));
    match OVER_BUDGET.iter().find(|(name, _)| *name == stem(workload)) {
        Some((_, known)) => outcome.require(most == *known, &format!("{known:?}, not {most:?}")),
        None => outcome.require(
            most[3] > 0 && most.iter().zip(BUDGET).all(|(&count, limit)| count <= limit),
            &format!("a wait, and at most {BUDGET:?}, not {most:?}"),
        ),
    }
}

fn waits(drivers: &StandIns) -> Result {
    // CUDA's flags for how a context waits.
    const SPIN_IF_CORES_ARE_FREE: &str = "0";
    const YIELD: &str = "2";
    const SLEEP: &str = "4";

    let [arch] = archs(["sm_90"]);
    let program = drivers.build_program(Path::new("tests/gpu/context_flags.c"), &[arch], &[])?;
    for (variable, own_flags, expected) in [
        (None, None, SPIN_IF_CORES_ARE_FREE),
        (Some("sleep"), None, SLEEP),
        (None, Some(YIELD), YIELD),
        (None, Some(SLEEP), SLEEP),
    ] {
        let mut command = program.command();
        command.envs(variable.map(|value| ("OMP_MAP_WAIT", value))).args(own_flags);
        let (outcome, counts) = drivers.run_pooled(&mut command, arch)?;
        let sleeping = if expected == SLEEP { counts["waits"] } else { 0 };
        outcome.require(
            outcome.stdout.trim_end() == expected && counts["sleeping_waits"] == sleeping,
            &format!("the flags {expected} and {sleeping} sleeping waits: {counts:?}"),
        )?;
    }
    Ok(())
}
