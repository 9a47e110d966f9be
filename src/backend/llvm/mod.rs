//! The LLVM back end, through inkwell.

mod builder;

pub use builder::Llvm;
