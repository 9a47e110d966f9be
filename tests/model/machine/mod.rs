//! The real thing: libomptarget's host plugin, and the three ways to run a plan on it.

mod devices;
mod engines;
mod region;

pub use devices::{DEVICES, Machine, memory_at};
pub use engines::{Engine, EngineKind};
