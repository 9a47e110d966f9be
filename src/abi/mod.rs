//! What libomptarget expects of its callers, as data: functions, structs and version differences.

#[path = "../runtime/abi/copy_rows.rs"]
pub mod copy_rows;
pub(crate) mod functions;
pub(crate) mod registration;
pub(crate) mod structs;
mod version;

pub use functions::Signature;
pub use version::RuntimeVersion;
