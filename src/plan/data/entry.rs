//! One row of the list that the runtime is given.

use super::items::ItemIds;
use super::quantity::{Axis, Quantity, Size};
use crate::OffloadMappingFlags as Flags;
use crate::abi::TargetRuntime;

/// One row of the runtime's argument arrays.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The address that subscripts and members count from, a pointer's address, or a value.
    pub base: Quantity,
    /// The first byte.
    pub begin: Quantity,
    /// How many bytes.
    pub size: Size,
    /// The map type.
    pub flags: Flags,
    /// With NON_CONTIG, how the bytes repeat, slowest first.
    pub axes: Vec<Axis>,
    /// A pointer on the way to the storage. While it is null the entry does nothing.
    pub guard: Option<Quantity>,
    /// Whether the entry does nothing while its size is 0, as for a mapper's pointee. Otherwise it
    /// counts on the block that it points into, as `p[0:0]` does.
    pub may_be_empty: bool,
    pub(crate) items: ItemIds,
    /// The capture whose kernel parameter or device address the entry gives.
    pub(crate) carries: Option<usize>,
    /// Whether it holds only pointers on the way to what is listed.
    pub(crate) is_supporting: bool,
}

impl Entry {
    /// The guard, unless our runtime would see for itself that the entry has nothing to do: it
    /// skips a null base, and attaches nothing to a null pointee.
    pub(crate) fn guard_to_test(&self, runtime: TargetRuntime) -> Option<Quantity> {
        let is_evident = |guard| {
            self.flags.contains(Flags::ATTACH)
                || (guard == self.base && !self.flags.contains(Flags::NON_CONTIG))
        };
        self.guard.filter(|&guard| {
            runtime.is_stock
                || !is_evident(guard)
                || (self.may_be_empty && self.flags.contains(Flags::PRESENT))
        })
    }

    /// Whether emitted code must test the size too.
    pub(crate) fn has_size_to_test(&self) -> bool {
        self.may_be_empty && self.size.as_constant().is_none_or(|size| size == 0)
    }

    /// The value in the array of sizes, if it is known. For a strided entry it is the number of
    /// dimensions, the last of which holds the length of a row.
    pub(crate) fn constant_size(&self) -> Option<i64> {
        if self.flags.contains(Flags::NON_CONTIG) {
            Some(self.axes.len() as i64 + 1)
        } else {
            self.size.as_constant()
        }
    }
}
