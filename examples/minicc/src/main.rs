//! The example compiler.

fn main() {}
