//! An array that has a mapper, and the bytes that the mapper lists of each element.

use super::{Motion, Range};
use crate::OffloadMappingFlags as Flags;
use crate::clause::BinaryOp;
use crate::plan::lower::{Gaps, Run};
use crate::plan::planning::Planning;
use crate::plan::resolve::Dimension;
use crate::plan::{Entry, Quantity, Size};

pub(in crate::plan) struct Elements {
    pub whole: Range,
    /// The size of one element.
    pub size: i64,
    /// The address of the first element.
    pub first: Quantity,
    pub along: Dimension,
    /// The address of the loop's element.
    pub current: Quantity,
    /// The ranges that are the same in every element.
    pub own: Vec<Range>,
}

impl Elements {
    pub fn is_covered_by(&self, runs: &[Run]) -> bool {
        matches!(runs, [only] if only.len == self.size)
    }
}

impl Planning<'_> {
    /// The merged runs of each element that have `motion`.
    pub(super) fn runs_of(&self, elements: &Elements, motion: Motion, gaps: Gaps) -> Vec<Run> {
        let moving = elements.own.iter().filter(|range| range.request.motion.intersects(motion));
        self.merge_runs(moving, Some((0.into(), elements.size)), gaps).into_vec()
    }

    /// A member entry for some bytes of the loop's element.
    pub(super) fn element_piece(
        &mut self,
        elements: &Elements,
        start: Quantity,
        size: Size,
        flags: Flags,
    ) -> Entry {
        let begin = self.terms.add(elements.current, start);
        self.piece(&elements.whole, begin, size, flags)
    }

    /// The bytes from the start of the first element's piece to the end of the last one's.
    pub(super) fn span_of(&mut self, elements: &Elements, len: i64) -> Quantity {
        let Dimension { count, stride } = elements.along;
        let to_last = self.terms.mul(count.plus(-1), stride);
        let any = self.terms.binary(BinaryOp::Less, 0.into(), count);
        self.terms.guarded(Some(any), to_last.plus(len))
    }
}
