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
    /// What emitted code does with the entry besides passing it on.
    pub handling: Handling,
    /// A pointer on the way to the storage. While it is null the entry does nothing.
    pub guard: Option<Quantity>,
    pub(crate) sources: Sources,
    /// The capture for which the entry is a kernel parameter.
    pub(crate) carries: Option<usize>,
    pub(crate) pointee: Option<Pointee>,
    /// With [`Handling::AIM`]: tells its variable from another whose base has the same value.
    pub(crate) aim: u8,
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
            handling: Handling::empty(),
            guard: None,
            sources,
            carries: None,
            pointee: None,
            aim: 0,
        }
    }

    /// A member over the same bytes, which keeps these of the flags.
    pub(super) fn member(&self, kept: Flags) -> Self {
        let flags = (self.flags & (kept | Flags::OF_MEMBERS)) | Flags::MEMBER_OF;
        Self { flags, handling: Handling::empty(), carries: None, aim: 0, ..self.clone() }
    }

    /// Whether no code of ours must run after the runtime has dealt with the entry.
    pub(super) fn can_be_deferred(&self) -> bool {
        !self.handling.contains(Handling::GATHER)
            && !self.flags.contains(Flags::ATTACH | Flags::LITERAL)
    }
}

/// `count * unit` bytes. Emitted code stops the program if that is negative or overflows.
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

bitflags::bitflags! {
    /// Work that emitted code does for an entry, where the runtime alone would be wrong or slow.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Handling: u16 {
        /// Copy these bytes in with an update first. The runtime skips an `always` copy that
        /// covers an attached pointer, and an update does not.
        const REFRESH = 1;
        /// Share a block with an adjacent, absent such entry of the same base, as `a[i]` under an iterator.
        const JOIN_ADJACENT = 2;
        /// Share a block with any absent such entry of the same base, since the kernel gets one base.
        const JOIN_ABSENT = 4;
        /// Allocate in a call of its own. The runtime pads only for a member that names its parent
        /// by position, which an entry in a loop cannot.
        const PAD = 8;
        /// A mapper's pointee: when its size is 0 it takes no reference, and need not be present.
        const MAY_BE_EMPTY = 16;
        /// Copy back the same bytes of many elements through one buffer. The base holds the
        /// elements' stride in its upper half, and the length of each piece in its lower.
        const GATHER = 32;
        /// Holds pointers, so that one look-up tells whether they are all present.
        const HOLDER = 64;
        /// On ATTACH: the next entry maps the pointee, and may make the attachment itself, as
        /// PTR_AND_OBJ, if it is due and the pointee is not empty. The runtime then has one entry less.
        const FUSIBLE = 128;
        /// A pointer for the kernel. If it already leads to the device, pass that as a literal.
        const LOOK_UP = 256;
        /// Share a block with any other such entry of the same struct. The base of the next entry
        /// is the address after that struct.
        const JOIN_SIBLINGS = 512;
        /// One of several sections by which their base may be translated. With
        /// [`LOOK_UP`](Self::LOOK_UP): translate by the first of those that is not empty.
        const AIM = 1024;
        /// Update these bytes, which hold no pointer, without the runtime's table. It would rewrite
        /// every attached pointer of their block, with values that may be stale.
        const DIRECT = 2048;
    }
}
