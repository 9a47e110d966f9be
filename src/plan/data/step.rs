//! How the list is built from a plan's entries.

use std::ops::Range;

use super::items::ItemId;
use super::quantity::{Local, Quantity, Size};

/// One step in building the list.
#[derive(Clone, Debug)]
pub enum Step {
    /// Adds these [entries](super::Plan::entries).
    Append(Range<usize>),
    /// Runs `body` for each `index` from 0 to `count`, exclusive.
    Loop {
        /// The counter.
        index: Local,
        /// How often; never, if negative.
        count: Quantity,
        /// The steps to repeat.
        body: Vec<Step>,
    },
    /// Queues a [walk](super::Plan::walks) over an array, unless the same one was queued before.
    Visit {
        /// Which walk.
        walk: WalkId,
        /// The first element; nothing is queued if it is null.
        address: Quantity,
        /// How many elements.
        count: Quantity,
    },
    /// Runs the queued walks, and those that they queue, until none is left.
    Walks,
    /// Tells the runtime what the standard arrays cannot.
    Place(Placement),
    /// Computes a value here, so that the loops which follow need not.
    Compute(Quantity),
    /// Counts some bytes among the sections that [`Term::Lowest`](super::Term::Lowest) chooses from.
    Section {
        /// The base of those sections.
        base: Quantity,
        /// The first byte.
        begin: Quantity,
        /// How many bytes. An empty section is passed over.
        size: Size,
    },
}

/// Where the storage that a directive makes must lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// What is new of this struct shares one block, as `s.a` and `p->b` do where `p` is `&s`.
    Extent {
        /// The struct's first byte.
        begin: Quantity,
        /// The address after its last.
        end: Quantity,
    },
    /// What is new and has this base shares one block, since a kernel reaches it all from there:
    /// `a[0:8]` and `a[n - 8:8]`.
    Span(Quantity),
    /// What is new and has this base shares a block where it touches: `a[i]` under an iterator.
    Adjoin(Quantity),
    /// A new block among these bytes keeps a place for the rest. After `s.len` and `s.v[0:n]` have
    /// entered, a kernel that lists the same needs `s.v` beside `s.len`.
    Room {
        /// The first byte.
        begin: Quantity,
        /// The address after the last.
        end: Quantity,
    },
    /// The storage here keeps more than the usual 16 bytes of its alignment.
    Align {
        /// Any of its bytes.
        address: Quantity,
        /// A power of two.
        align: u64,
    },
}

/// One of a plan's [walks](super::Plan::walks).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WalkId(pub(in crate::plan) usize);

impl WalkId {
    /// Its position among them.
    pub fn index(self) -> usize {
        self.0
    }
}

/// The steps for one array of a recursive type. Walks run from a queue, not the machine's stack.
#[derive(Clone, Debug)]
pub struct Walk {
    /// The first element.
    pub address: Local,
    /// How many elements.
    pub count: Local,
    /// The steps for that array.
    pub body: Vec<Step>,
    pub(crate) item: ItemId,
}
