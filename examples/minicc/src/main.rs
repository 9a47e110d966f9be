//! The `minicc` command.

use std::process::ExitCode;

use clap::Parser;

/// It serves LLVM too. With the C library's, a fifth of a compilation goes into allocating.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    minicc::run(&minicc::Options::parse())
}
