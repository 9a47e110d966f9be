//! How the list is built from a plan's entries.

use std::ops::Range;

use super::{Entry, Local, Quantity};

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
    /// Runs one of two sequences.
    If {
        /// Chooses `then` when it is non-zero.
        condition: Quantity,
        /// The steps for a non-zero condition.
        then: Vec<Step>,
        /// The steps for zero.
        otherwise: Vec<Step>,
    },
    /// Queues a [walk](super::Plan::walks) over an array, unless the same one was queued before.
    Visit {
        /// Which walk.
        walk: usize,
        /// The first element; nothing is queued if it is null.
        address: Quantity,
        /// How many elements.
        count: Quantity,
    },
    /// Runs the queued walks, and those that they queue, until none is left.
    Walks,
    /// Updates evenly spaced pieces at once, in a call of their own.
    Strided(Box<Strided>),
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
    pub(crate) item: u32,
    /// The offset of the first byte that gets storage, which a pointer is attached by.
    pub(super) first_byte: i64,
}

/// An update of pieces of equal length.
#[derive(Clone, Debug)]
pub struct Strided {
    /// The first piece.
    pub first: Entry,
    /// The count and byte stride of each dimension, slowest first.
    pub axes: Vec<(Quantity, Quantity)>,
    /// Whether all pieces but the last bypass the runtime's table, which would rewrite every
    /// attached pointer of the array once for each piece. There is then one axis, in one block.
    pub direct: bool,
}

/// Inner steps are lowered first; this puts their entries after those of the steps before them.
/// `copy` moves the entries of one step.
pub(super) fn in_list_order(
    entries: Vec<Entry>,
    steps: &mut [Step],
    walks: &mut [Walk],
    copy: impl Fn(&[Entry], &mut Vec<Entry>),
) -> Vec<Entry> {
    fn renumber(steps: &mut [Step], walks: &mut [Walk], moved: &mut impl FnMut(&mut Range<usize>)) {
        for step in steps {
            match step {
                Step::Append(rows) => moved(rows),
                Step::Loop { body, .. } => renumber(body, walks, moved),
                Step::If { then, otherwise, .. } => {
                    [then, otherwise].into_iter().for_each(|arm| renumber(arm, walks, moved))
                }
                Step::Walks => {
                    walks.iter_mut().for_each(|walk| renumber(&mut walk.body, &mut [], moved))
                }
                Step::Visit { .. } | Step::Strided(_) => {}
            }
        }
    }
    if matches!(steps, [Step::Append(all)] if all.len() == entries.len()) {
        return entries;
    }
    let mut ordered = Vec::with_capacity(entries.len());
    renumber(steps, walks, &mut |rows| {
        let start = ordered.len();
        copy(&entries[rows.clone()], &mut ordered);
        *rows = start..ordered.len();
    });
    ordered
}
