//! Groups pieces into the ranges of device memory that one transfer each can move.

use std::ops::Range;

use super::WINDOW_SPAN;
use crate::abi::copy_rows::Record;
use crate::bytes::{Bytes, Rows, first_overlap};
use crate::device::Direction;
use crate::request::sort_by_address;
use crate::schedule::Copies;
use crate::tuning::{GAP, LARGE, SHORT_RUN};

#[derive(Clone, Debug)]
pub struct Run {
    /// Several only for a single piece, whose gaps cannot be crossed.
    pub rows: Rows,
    pub pieces: Range<usize>,
    /// How many bytes would move if a kernel scattered it: those that are wanted, and records.
    wanted: usize,
    is_large: bool,
}

impl Run {
    /// Whether it is one piece that is too long to stage.
    pub fn is_large(&self) -> bool {
        self.is_large
    }

    /// If a kernel would move it better, what it costs without one, in transfers.
    pub fn cost_if_sparse(&self) -> Option<usize> {
        let len = self.rows.first.len();
        let wasted = len.saturating_sub(3 * self.wanted);
        let is_sparse = self.rows.count > 1 || len < SHORT_RUN || wasted > 0;
        is_sparse.then_some(self.rows.count + wasted / (2 * GAP))
    }
}

pub fn sort(copies: &mut Copies) {
    sort_by_address(&mut copies.pieces, |piece| piece.rows.first.begin);
}

/// A copy back may read any gap inside an allocation. A copy in may write only those that hold
/// nothing yet.
pub fn find(direction: Direction, copies: &Copies, runs: &mut Vec<Run>) {
    runs.clear();
    let (mut fresh, mut allocation) = (Bytes::default(), 0);
    // The end of what earlier runs write. A gap below it may hold one of their rows.
    let mut written_until = 0;
    for (number, piece) in copies.pieces.iter().enumerate() {
        let span = piece.rows.span();
        let wanted = piece.rows.first.len() * piece.rows.count + size_of::<Record>();
        if direction == Direction::In && !fresh.contains(span) {
            fresh = first_overlap(&copies.fresh, span).unwrap_or_default();
        }
        let can_cross = |gap: Bytes, written_until: usize| match direction {
            Direction::In => fresh.contains(gap) && gap.begin >= written_until,
            Direction::Back => true,
        };
        let is_large = span.len() > LARGE;
        let is_solid = |written_until| {
            let is_close = piece.rows.stride - piece.rows.first.len() <= GAP;
            piece.rows.count == 1 || (is_close && can_cross(span, written_until))
        };

        if let Some(run) = runs.last_mut() {
            let gap = Bytes { begin: run.rows.first.end, end: span.begin };
            let joined = run.rows.first.hull(span);
            if (gap.is_empty() || (gap.len() <= GAP && can_cross(gap, written_until)))
                && (run.rows.count == 1 && !run.is_large && joined.len() <= WINDOW_SPAN)
                && (piece.allocation == allocation && !is_large && is_solid(written_until))
            {
                (run.rows, run.pieces.end) = (Rows::one(joined), number + 1);
                run.wanted += wanted;
                continue;
            }
            written_until = written_until.max(run.rows.span().end);
        }
        let rows = if is_solid(written_until) { Rows::one(span) } else { piece.rows };
        runs.push(Run { rows, pieces: number..number + 1, wanted, is_large });
        allocation = piece.allocation;
    }
}
