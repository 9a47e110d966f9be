//! Lowers OpenMP `map` clauses to calls of LLVM's offload runtime, libomptarget.

pub mod clause;
mod error;
mod flags;
pub mod layout;
pub mod limits;

pub use error::{Error, ErrorCode, Errors, Result, Span};
pub use flags::OffloadMappingFlags;
