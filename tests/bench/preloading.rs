//! The same binary of Clang's or Flang's, on libomptarget alone and with the runtime preloaded.

use std::path::PathBuf;
use std::process::Command;

use omp_map_tests::{Program, Result, StandIns, flang, preload, root, run, stem};

use crate::compilers::{Compiler, numbers};
use crate::counts::{clang_for_stand_in, third_step};
use crate::speed::build_if_right;
use crate::statistics::{Spread, median};
use crate::{prices, table};

/// Flang has no device runtime for a GPU here, so this gets no modelled time.
const FORTRAN: &str = "allocatable_components";

pub fn report(workloads: &[PathBuf], only: &str, rounds: usize) -> Result {
    let columns =
        ["workload", "alone", "preloaded", "faster", "modelled H200, alone", "preloaded", "faster"];
    table::start("Time per step of Clang's and Flang's binaries", &columns);
    let drivers = StandIns::build()?;
    for source in workloads {
        let Some(program) = build_if_right(Compiler::Clang, source) else { continue };
        let (times, on_gpu) = (measure(&program, rounds)?, clang_for_stand_in(&drivers, source)?);
        let [alone, preloaded] = [false, true].map(|is_preloaded| -> Result<f64> {
            let counts = third_step(&drivers, || command(&on_gpu, is_preloaded))?;
            Ok(prices::of(&counts) + median(&times[usize::from(is_preloaded)]))
        });
        let (alone, preloaded) = (alone?, preloaded?);
        let faster = format!("{:.1}×", alone / preloaded);
        row(&stem(source), &times, [table::time(alone), table::time(preloaded), faster]);
    }
    if FORTRAN.contains(only) {
        let (folder, source) = (tempfile::tempdir()?, format!("tests/workloads/{FORTRAN}.f90"));
        let program =
            Program::build_with(flang(folder.path())?.arg("-O2").arg(root().join(source)))?;
        row(&format!("{FORTRAN} (Flang)"), &measure(&program, rounds)?, Default::default());
    }
    Ok(())
}

fn row(workload: &str, [alone, preloaded]: &[Vec<f64>; 2], [a, b, c]: [String; 3]) {
    let faster = Spread::of_ratios(alone, preloaded);
    let [alone, preloaded] = [alone, preloaded].map(|times| table::time(median(times)));
    table::row(&[&workload, &alone, &preloaded, &faster, &a, &b, &c]);
}

fn command(program: &Program, is_preloaded: bool) -> Result<Command> {
    let mut command = program.command();
    if is_preloaded {
        preload(&mut command)?;
    }
    Ok(command)
}

/// The times alone and preloaded, taken in turn.
fn measure(program: &Program, rounds: usize) -> Result<[Vec<f64>; 2]> {
    let mut times = [const { Vec::new() }; 2];
    for _ in 0..rounds {
        for (is_preloaded, times) in [false, true].into_iter().zip(&mut times) {
            let [time] = numbers(&run(&mut command(program, is_preloaded)?)?.success()?)?;
            times.push(time);
        }
    }
    Ok(times)
}
