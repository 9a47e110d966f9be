//! The planner: from layouts and clauses to the entries that the runtime needs.

mod data;
mod term;

pub use data::{Entry, Footprint, Handling, Plan, Size, Step, Strided, Walk};
pub use term::{Local, Quantity, Term, TermId};

pub(crate) use data::{CapturePlan, Grid, Passing, Sources};
pub(crate) use term::Terms;

use crate::abi::RuntimeVersion;
use crate::clause::{Directive, Mapper, Mappers};
use crate::error::{Errors, Result, error};
use crate::layout::Types;

/// Plans directives for one table of types and one runtime.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Planner<'a> {
    types: &'a Types,
    mappers: Option<&'a Mappers>,
    runtime: RuntimeVersion,
    unified_memory: bool,
    device_alignment: u64,
}

impl<'a> Planner<'a> {
    /// A planner for the newest runtime, with no mappers.
    pub fn new(types: &'a Types) -> Self {
        Self {
            types,
            mappers: None,
            runtime: RuntimeVersion::default(),
            unified_memory: false,
            device_alignment: 16,
        }
    }

    /// The mappers that are visible.
    pub fn mappers(self, mappers: &'a Mappers) -> Self {
        Self { mappers: Some(mappers), ..self }
    }

    /// The runtime that the code will run on.
    pub fn runtime(self, runtime: RuntimeVersion) -> Self {
        Self { runtime, ..self }
    }

    /// Whether the program `requires unified_shared_memory`.
    pub fn unified_memory(self, unified_memory: bool) -> Self {
        Self { unified_memory, ..self }
    }

    /// The alignment of what the devices allocate. The default is the host plugin's 16; GPUs give
    /// 256. Mapping a type that needs more is an error.
    pub fn device_alignment(self, device_alignment: u64) -> Self {
        Self { device_alignment, ..self }
    }

    /// Checks a directive and plans it.
    pub fn plan(&self, _directive: &Directive) -> Result<Plan, Errors> {
        Err(error!(InvalidClause, "the planner is not there yet").into())
    }

    /// Checks a mapper's declaration, which planning does only for those that are used.
    pub fn check_mapper(&self, _mapper: &Mapper) -> Result<(), Errors> {
        Ok(())
    }
}

impl Directive {
    /// Plans the directive with a default [`Planner`].
    pub fn plan(&self, types: &Types) -> Result<Plan, Errors> {
        Planner::new(types).plan(self)
    }
}

impl Plan {
    pub(crate) fn describe_items(&self, _: &[u32], _: usize) -> String {
        String::new()
    }
}
impl std::fmt::Display for Plan {
    fn fmt(&self, _: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        Ok(())
    }
}
