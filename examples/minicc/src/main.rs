//! The `minicc` command.

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    minicc::run(&minicc::Options::parse())
}
