//! Lowers OpenMP `map` clauses to calls of LLVM's offload runtime, libomptarget.

pub mod abi;
pub mod backend;
pub mod clause;
pub mod device;
pub mod emit;
mod error;
pub mod exec;
mod flags;
pub mod layout;
pub mod limits;
pub mod plan;

pub use abi::RuntimeVersion;
pub use error::{Error, ErrorCode, Errors, Result, Span};
pub use flags::OffloadMappingFlags;
