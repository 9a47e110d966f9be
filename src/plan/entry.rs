//! One row of the list that the runtime is given.

use smallvec::SmallVec;

use super::Quantity;
use crate::OffloadMappingFlags as Flags;

/// Indices into a plan's list items.
pub(crate) type Sources = SmallVec<[u32; 4]>;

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
    pub(crate) sources: Sources,
    /// The capture whose kernel parameter or device address the entry gives.
    pub(crate) carries: Option<usize>,
    pub(crate) pointee: Option<Pointee>,
    /// Whether it holds only pointers on the way to what is listed.
    pub(crate) is_supporting: bool,
}

/// One direction in which the pieces of a strided entry repeat.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axis {
    /// How many pieces.
    pub count: Quantity,
    /// The bytes from one to the next.
    pub stride: Quantity,
}

/// What the pointer of an ATTACH entry leads to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pointee {
    /// How much of it the list maps.
    pub size: Size,
    /// The walk that maps it, if one does.
    pub walk: Option<u32>,
}

impl Entry {
    pub(crate) fn new(
        base: Quantity,
        begin: Quantity,
        size: Size,
        flags: Flags,
        sources: impl IntoIterator<Item = u32>,
    ) -> Self {
        let mut sources = Sources::from_iter(sources);
        sources.sort_unstable();
        sources.dedup();
        Self {
            base,
            begin,
            size,
            flags,
            axes: Vec::new(),
            guard: None,
            may_be_empty: false,
            sources,
            carries: None,
            pointee: None,
            is_supporting: false,
        }
    }
}

/// `count * unit` bytes. The runtime stops the program if that is negative or overflows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Size {
    /// How many units.
    pub count: Quantity,
    /// The bytes in each; at most [`MAX_UNIT`](Self::MAX_UNIT).
    pub unit: i64,
}

impl Size {
    /// Small enough that a count below 2<sup>48</sup> cannot overflow.
    pub const MAX_UNIT: i64 = 1 << 15;

    pub(crate) fn bytes(count: impl Into<Quantity>) -> Self {
        Self { count: count.into(), unit: 1 }
    }

    /// The number of bytes, if it is known.
    pub fn as_constant(self) -> Option<i64> {
        self.count.as_constant()?.checked_mul(self.unit)
    }
}
