//! The real thing: the runtime on libomptarget's host plugin, and the ways to run a directive on it.

mod devices;
mod engines;
mod images;
mod region;
mod stalls;

pub use devices::{DEVICES, Machine, Setup, Tables, memory_at};
pub use engines::{Engine, EngineKind, Job};
pub use images::ROW_COPIES;
pub use region::Captured;
pub use stalls::Stalls;
