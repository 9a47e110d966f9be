//! The planner: from layouts and clauses to the entries that the runtime needs.
//!
//! It works in three stages. `resolve` turns each access path into a block of storage and an
//! offset. `expand` turns list items into byte ranges, inlining mappers and making loops of
//! iterators and arrays. `lower` merges the ranges of each block into as few entries as it may.

mod arguments;
mod capture;
mod check;
mod data;
mod entry;
mod expand;
mod lower;
mod picture;
mod planning;
mod print;
mod resolve;
mod sharing;
mod step;
mod stock;
mod tables;
mod term;

pub use data::{Footprint, Plan};
pub use entry::{Axis, Entry, Size};
pub use picture::Picture;
pub use step::{Placement, Step, Walk};
pub use term::{Local, Quantity, Term, TermId};

pub(crate) use capture::{CapturePlan, Passing};
pub(crate) use data::Grid;
pub(crate) use entry::{Pointee, Sources};
pub(crate) use tables::{List, Tables, failure_text};
pub(crate) use term::Terms;

use self::planning::Planning;
use crate::abi::TargetRuntime;
use crate::clause::{Directive, Mapper, Mappers};
use crate::error::{Errors, Result};
use crate::layout::Types;

/// Plans directives for one table of types and one runtime.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Planner<'a> {
    types: &'a Types,
    mappers: Option<&'a Mappers>,
    runtime: TargetRuntime,
    unified_memory: bool,
}

impl<'a> Planner<'a> {
    /// A planner for the newest runtime, with no mappers.
    pub fn new(types: &'a Types) -> Self {
        Self { types, mappers: None, runtime: TargetRuntime::default(), unified_memory: false }
    }

    /// The mappers that are visible.
    pub fn mappers(self, mappers: &'a Mappers) -> Self {
        Self { mappers: Some(mappers), ..self }
    }

    /// The runtime that the code will run on.
    pub fn runtime(self, runtime: impl Into<TargetRuntime>) -> Self {
        Self { runtime: runtime.into(), ..self }
    }

    /// Whether the program `requires unified_shared_memory`.
    pub fn unified_memory(self, unified_memory: bool) -> Self {
        Self { unified_memory, ..self }
    }

    /// Checks a directive and plans it.
    pub fn plan(&self, directive: &Directive) -> Result<Plan, Errors> {
        Planning::new(*self, directive).run()
    }

    /// Checks a mapper's declaration, which planning does only for those that are used. Declare it
    /// first, if it may refer to itself.
    pub fn check_mapper(&self, mapper: &Mapper) -> Result<(), Errors> {
        Planning::new(*self, &Directive::data()).check_mapper(mapper)
    }
}

impl Directive {
    /// Plans the directive with a default [`Planner`].
    pub fn plan(&self, types: &Types) -> Result<Plan, Errors> {
        Planner::new(types).plan(self)
    }
}
