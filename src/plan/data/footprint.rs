//! What a picture of a plan is drawn from.

use std::ops::Range;

use super::items::ItemId;
use super::motion::Motion;
use crate::layout::TypeId;

/// What a directive does with the bytes of one struct, or of each element of an array of them.
#[derive(Clone, Debug)]
pub(crate) struct Footprint {
    /// The list item that the struct was reached by.
    pub item: ItemId,
    pub ty: TypeId,
    /// In any order. They may overlap.
    pub listed: Vec<Listed>,
    pub pointers: Vec<FollowedPointer>,
}

/// Bytes of the struct that get storage.
#[derive(Clone, Debug)]
pub(crate) struct Listed {
    pub bytes: Range<u64>,
    pub motion: Motion,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FollowedPointer {
    pub offset: u64,
    pub pointee: ItemId,
}
