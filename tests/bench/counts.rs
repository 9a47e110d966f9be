//! What one step of each workload asks of the stand-in CUDA driver, and what a GPU would charge.

use std::path::{Path, PathBuf};
use std::process::Command;

use omp_map_tests::{Counts, Program, Result, StandIns, run, stem, with_driver};

use crate::compilers::{Compiler, clang_for_gpu};
use crate::speed::{build_if_right, is_headline, print_mean, time_per_step};
use crate::{prices, table};

const GPU: &str = "sm_90";

const ONE_STEP_PER_ARGUMENT: &str = "
int main(int steps, char **arguments) {
  setup();
  for (int i = 0; i < steps; i++) step();
  return !check(steps);
}
";

/// One compiler's program for a workload.
struct Step {
    counts: Counts,
    /// In nanoseconds.
    modelled: f64,
}

pub fn report(workloads: &[PathBuf]) -> Result {
    let drivers = StandIns::build()?;
    let columns = [
        "workload",
        "allocations",
        "copies in",
        "copies back",
        "of those, pageable",
        "launches",
        "waits",
        "bytes",
    ];
    table::start("Calls of the CUDA driver per step: Clang 22 → omp-map", &columns);
    let mut steps = Vec::new();
    for source in workloads {
        let [clang, ours] = [Compiler::Clang, Compiler::Llvm].map(|c| step(&drivers, c, source));
        let (clang, ours) = (clang?, ours?.expect("only Clang's program may fail"));
        let cell = |names: &[&str]| {
            let sum = |step: &Step| names.iter().map(|&name| step.counts[name]).sum::<i64>();
            let clang = clang.as_ref().map_or("fails".into(), |step| sum(step).to_string());
            format!("{clang} → {}", sum(&ours))
        };
        table::row(&[
            &stem(source),
            &cell(&["allocations", "pinned_allocations"]),
            &cell(&["copies_in"]),
            &cell(&["copies_out"]),
            &cell(&["pageable_copies_out"]),
            &cell(&["launches"]),
            &cell(&["waits"]),
            &cell(&["bytes_in", "bytes_out"]),
        ]);
        steps.push((source, clang, ours));
    }

    let columns = ["workload", "Clang 22", "omp-map", "faster", "Clang 22, model ÷ measured"];
    table::start("Modelled time per step on an H200", &columns);
    let mut headline = Vec::new();
    for (source, clang, Step { modelled: ours, .. }) in steps {
        let workload = stem(source);
        let Some(Step { modelled: clang, .. }) = clang else {
            table::row(&[&workload, &"fails", &table::time(ours), &"", &""]);
            continue;
        };
        let error = prices::measured_with_clang(&workload).map(|real| clang / real);
        table::row(&[
            &workload,
            &table::time(clang),
            &table::time(ours),
            &format!("{:.1}×", clang / ours),
            &error.map_or(String::new(), |error| format!("{error:.2}")),
        ]);
        headline.extend(is_headline(source).then_some(clang / ours));
    }
    print_mean("modelled, of the main workloads", &headline);
    Ok(())
}

/// Clang has none where its program fails.
fn step(drivers: &StandIns, compiler: Compiler, workload: &Path) -> Result<Option<Step>> {
    let on_host_plugin = match compiler {
        Compiler::Clang => build_if_right(compiler, workload),
        _ => Some(compiler.build(workload)?),
    };
    let Some(on_host_plugin) = on_host_plugin else { return Ok(None) };

    let program = if compiler == Compiler::Clang {
        clang_for_stand_in(drivers, workload)?
    } else {
        let (_folder, source) = with_driver(workload, ONE_STEP_PER_ARGUMENT)?;
        drivers.build_program(&source, &[GPU.parse()?], &["-O2"])?
    };
    let counts = third_step(drivers, || Ok(program.command()))?;

    // The host's own work comes on top, and is most of a deep copy.
    let modelled = prices::of(&counts) + time_per_step(&on_host_plugin)?;
    Ok(Some(Step { counts, modelled }))
}

/// Clang's program for a workload, which takes a step and one more for each argument.
pub fn clang_for_stand_in(drivers: &StandIns, workload: &Path) -> Result<Program> {
    let (_folder, source) = with_driver(workload, ONE_STEP_PER_ARGUMENT)?;
    let program = Program::build_with(clang_for_gpu(GPU)?.arg(&source))?;
    let to_ir = ["--offload-device-only", "-S", "-emit-llvm", "-o-"];
    let ir = run(clang_for_gpu(GPU)?.args(to_ir).arg(&source))?.success()?.stdout;
    drivers.add_twin(&program.path(), GPU.parse()?, &ir)?;
    Ok(program)
}

/// What such a program asks of the driver in its third step, when the pools are warm.
pub fn third_step(drivers: &StandIns, command: impl Fn() -> Result<Command>) -> Result<Counts> {
    let (_, before) = drivers.run_pooled(command()?.arg("second"), GPU.parse()?)?;
    let (_, mut counts) = drivers.run_pooled(command()?.args(["second", "third"]), GPU.parse()?)?;
    counts.iter_mut().for_each(|(name, count)| *count -= before[name]);
    Ok(counts)
}
