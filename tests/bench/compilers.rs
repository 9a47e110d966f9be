//! The compilers that are compared.

use std::path::Path;
use std::process::Command;

use omp_map_tests::{Failure, Outcome, Program, Result, profile_folder, root, tool};

/// Its default, 5.1, has no iterators on map clauses.
const CLANG_OPENMP: &str = "-fopenmp-version=52";

#[derive(Clone, Copy, PartialEq)]
pub enum Compiler {
    Clang,
    Llvm,
    Cranelift,
    /// The LLVM back end, for libomptarget alone.
    Stock,
}

impl Compiler {
    /// Those whose compile times are compared.
    pub const TIMED: [Self; 3] = [Self::Clang, Self::Llvm, Self::Cranelift];

    /// A command that compiles for the host plugin, on one thread.
    pub fn command(self) -> Command {
        let minicc = profile_folder().with_file_name("release").join("minicc");
        let (program, options): (&Path, &[&str]) = match self {
            Self::Clang => {
                ("clang-22".as_ref(), &["-fopenmp", "-fopenmp-targets=x86_64-pc-linux-gnu"])
            }
            Self::Llvm => (&minicc, &["-j", "1", "--backend", "llvm"]),
            Self::Cranelift => (&minicc, &["-j", "1", "--backend", "cranelift"]),
            Self::Stock => (&minicc, &["-j", "1", "--backend", "llvm", "--stock-runtime"]),
        };
        let mut command = Command::new(program);
        command.current_dir(root()).args(options);
        command
    }

    /// Builds an optimised program.
    pub fn build(self, source: &Path) -> Result<Program> {
        let mut command = self.command();
        if self == Self::Clang {
            command.arg(CLANG_OPENMP);
        }
        Program::build_with(command.arg("-O2").arg(source))
    }
}

/// A command that compiles with Clang for an NVIDIA GPU, with no CUDA installation but ptxas's.
pub fn clang_for_gpu(arch: &str) -> Result<Command> {
    let ptxas = tool("ptxas").canonicalize()?;
    let cuda = ptxas.ancestors().nth(2).expect("ptxas is in a folder `bin`");
    let mut command = Command::new("clang-22");
    command
        .current_dir(root())
        .args(["-O2", "-fopenmp", CLANG_OPENMP, &format!("--offload-arch={arch}")])
        .args(["-nogpulib", "-nogpuinc", "--no-cuda-version-check", "--cuda-feature=+ptx80"])
        .arg(format!("--cuda-path={}", cuda.display()))
        .args(["-include", "tests/bench/device_runtime.h"]);
    Ok(command)
}

/// The figures that a program printed.
pub fn numbers<const N: usize>(outcome: &Outcome) -> Result<[f64; N]> {
    let numbers: Vec<f64> = outcome.stdout.split_whitespace().flat_map(str::parse).collect();
    numbers.try_into().map_err(|_| Failure::new(format!("expected {N} numbers: {outcome:?}")))
}
