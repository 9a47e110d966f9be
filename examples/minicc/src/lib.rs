//! A small C compiler with OpenMP offloading: the example front end of `omp-map`.
//!
//! `cc` preprocesses, [`syntax`] parses, `sema` checks the tree and lowers it to the `ir`, one of
//! the generators in `codegen` compiles that, and `cc` links. The library is called from
//! `sema/omp`, which plans each directive, and from each generator's `offload.rs`.

mod codegen;
mod devices;
mod diagnostic;
mod driver;
mod ir;
mod options;
mod sema;
pub mod syntax;
mod toolchain;

use target_lexicon::{Architecture, BinaryFormat, Environment, OperatingSystem, Triple, Vendor};

pub use diagnostic::{Diagnostic, Diagnostics, Origin};
pub use driver::run;
pub use options::Options;

/// The only host that minicc knows the calling convention of.
const HOST: Triple = Triple {
    architecture: Architecture::X86_64,
    vendor: Vendor::Pc,
    operating_system: OperatingSystem::Linux,
    environment: Environment::Gnu,
    binary_format: BinaryFormat::Elf,
};
