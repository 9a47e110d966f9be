//! The compilers that are compared.

use std::path::Path;
use std::process::Command;

use omp_map_tests::{Program, Result, profile_folder, root};

#[derive(Clone, Copy, PartialEq)]
pub enum Compiler {
    Clang,
    Llvm,
    Cranelift,
}

impl Compiler {
    pub const ALL: [Self; 3] = [Self::Clang, Self::Llvm, Self::Cranelift];

    /// A command that compiles for the host plugin, on one thread.
    pub fn command(self) -> Command {
        let minicc = profile_folder().with_file_name("release").join("minicc");
        let (program, options): (&Path, &[&str]) = match self {
            Self::Clang => {
                ("clang-22".as_ref(), &["-fopenmp", "-fopenmp-targets=x86_64-pc-linux-gnu"])
            }
            Self::Llvm => (&minicc, &["-j", "1", "--backend", "llvm"]),
            Self::Cranelift => (&minicc, &["-j", "1", "--backend", "cranelift"]),
        };
        let mut command = Command::new(program);
        command.current_dir(root()).args(options);
        command
    }

    /// Builds an optimised program.
    pub fn build(self, source: &Path) -> Result<Program> {
        let mut command = self.command();
        if self == Self::Clang {
            // Its default, 5.1, has no iterators on map clauses.
            command.arg("-fopenmp-version=52");
        }
        Program::build_with(command.arg("-O2").arg(source))
    }
}
