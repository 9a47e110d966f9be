//! What is recorded of a directive.

use std::sync::Arc;

use super::text::{Item, Place};
use crate::abi::MapType;
use crate::bytes::{Bytes, Rows};
use crate::device::Direction;
use crate::environment::Block;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Enter,
    Exit,
    Update,
    Launch,
}

/// One call of an entry point.
#[derive(Clone, Debug)]
pub struct Call {
    pub action: Action,
    pub device: usize,
    pub place: Option<Place>,
    /// An address that tells its directive from most others that have no place.
    pub mark: usize,
}

/// Each block is as the event left it.
pub enum Event {
    Made {
        block: Block,
        item: Arc<Item>,
    },
    /// An item has reached a block that was there.
    Counted {
        block: Block,
        bytes: Bytes,
        ty: MapType,
        change: Change,
        item: Arc<Item>,
    },
    /// An item has no storage on the device, and gets none.
    Absent {
        item: Arc<Item>,
    },
    Freed {
        block: Block,
        item: Arc<Item>,
    },
    Copied(Parcel),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Change {
    Incremented,
    Decremented,
}

/// All that a directive copies of one item, in one direction.
#[derive(Clone)]
pub struct Parcel {
    pub direction: Direction,
    pub content: Content,
    pub item: Arc<Item>,
    /// There is at least one. They ascend on the device.
    pub parts: Vec<Part>,
    /// The host addresses of the attached pointers in the parts, ascending.
    pub pointers: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Content {
    Mapped,
    Private,
    /// Pointers that are being attached, and that no item copies.
    Pointers,
}

/// Rows of one block.
#[derive(Clone, Copy)]
pub struct Part {
    pub host: Rows,
    /// The device's address of the first byte.
    pub device: usize,
    /// What lies between parts with the same number can be read.
    pub allocation: usize,
}

impl Part {
    pub fn len(&self) -> usize {
        self.host.first.len() * self.host.count
    }
}

impl Parcel {
    /// The lowest host address.
    pub fn begin(&self) -> usize {
        self.parts.iter().map(|part| part.host.first.begin).min().unwrap_or(0)
    }

    pub fn len(&self) -> usize {
        self.parts.iter().map(Part::len).sum()
    }
}
