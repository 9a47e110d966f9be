//! Random programs: their types, their memory, and the directives that they run.

pub mod clang;
mod descriptors;
mod items;
mod lower;
mod marks;
mod memory;
mod steps;
mod syntax;
mod types;
mod world;

pub use lower::{Lowered, lower};
pub use memory::{ARENA, Memory, Role, Slot};
pub use steps::{Company, Draw, Sequence, Step, sequences};
pub use syntax::{Access, Bound, Construct, Item, Listed, Lowering, Target, Use};
pub use types::{element_of, length_field};
pub use world::{Global, Variable, World};
