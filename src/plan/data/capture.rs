//! How a region gets at its variables.

use super::quantity::{Quantity, Size};
use crate::clause::OperandId;
use crate::layout::Scalar;

/// One variable of a region.
#[derive(Clone, Debug)]
pub(crate) struct CapturePlan {
    pub variable: OperandId,
    pub passing: Passing,
    /// The variable's value or address on the host.
    pub host: Quantity,
    /// The kernel parameter that carries it, or which of a data region's device addresses it is.
    pub parameter: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Passing {
    Value(Scalar),
    Address,
    /// The address of storage that belongs to the region.
    Private {
        size: Size,
        align: u64,
        initialised: bool,
    },
    /// On `target data`: `host`, as the runtime translates it.
    Translated {
        is_value: bool,
    },
}

impl Passing {
    /// Private storage up to this size lives on the stack.
    const STACK_LIMIT: i64 = 4096;

    /// Whether the kernel makes the storage itself.
    pub fn needs_no_parameter(&self) -> bool {
        let &Self::Private { size, align, initialised: false } = self else { return false };
        Self::stack_bytes(size, align).is_some()
    }

    /// The size of private storage, if it lives on the stack.
    pub fn stack_bytes(size: Size, align: u64) -> Option<u32> {
        let size = size.as_constant()?;
        (size.max(align as i64) <= Self::STACK_LIMIT).then_some(size as u32)
    }
}
