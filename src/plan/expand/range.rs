//! The bytes that list items come to.

use super::request::{Marks, Request};
use crate::plan::data::{Axis, ItemId, ItemIds, Motion, Quantity, Size, WalkId};
use crate::plan::resolve::{MemberArray, Object, Owner};

/// Bytes of one object that a list item asks for. They may still be merged with others.
#[derive(Clone, Debug)]
pub(in crate::plan) struct Range {
    pub object: Object,
    /// From the object's base.
    pub start: Quantity,
    pub size: Size,
    pub request: Request,
    /// The alignment that the first byte needs.
    pub align: u64,
    pub owner: Option<Owner>,
    pub member_array: Option<MemberArray>,
    /// Whether it is a member of one of that array's elements, as `s.a[i].x` is.
    pub inside_element: bool,
    pub holds_pointer: bool,
    /// Of an array with a mapper: how many bytes come before the first that the mapper lists.
    pub unlisted_prefix: i64,
    pub item: ItemId,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::plan) enum Role {
    Listed,
    /// Nothing lists it, but it leads to what is listed, as `s.p` does in `target map(s.p[0:n])`.
    Supporting,
    /// This walk maps it; here it is only attached.
    Deferred(WalkId),
}

impl Role {
    pub fn walk(self) -> Option<WalkId> {
        if let Self::Deferred(walk) = self { Some(walk) } else { None }
    }
}

/// Bytes that will be one entry.
#[derive(Clone, Debug)]
pub(in crate::plan) struct Piece {
    pub base: Quantity,
    pub begin: Quantity,
    pub size: Size,
    /// How the bytes repeat, slowest first.
    pub axes: Vec<Axis>,
    /// This and the next are as in [`Entry`](crate::plan::Entry).
    pub guard: Option<Quantity>,
    pub may_be_empty: bool,
    pub motion: Motion,
    pub marks: Marks,
    pub items: ItemIds,
}

impl Range {
    /// The end, if the size is known.
    pub fn end(&self) -> Option<Quantity> {
        self.size.as_constant().map(|size| self.start.plus(size))
    }

    pub fn is_empty(&self) -> bool {
        self.size.as_constant() == Some(0)
    }

    /// The bytes at the address `begin`, in the same object and for the same item.
    pub fn piece(&self, begin: Quantity, size: Size, motion: Motion) -> Piece {
        Piece {
            base: self.object.base,
            begin,
            size,
            axes: Vec::new(),
            guard: self.object.guard,
            may_be_empty: false,
            motion,
            marks: self.request.marks,
            items: ItemIds::from_slice(&[self.item]),
        }
    }

    /// The same for rows of `len` bytes.
    pub fn rows(&self, begin: Quantity, len: Quantity, axes: Vec<Axis>, motion: Motion) -> Piece {
        Piece { base: begin, axes, ..self.piece(begin, Size::bytes(len), motion) }
    }
}
