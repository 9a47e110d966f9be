//! Updates of places that need not be contiguous.

use super::{Range, Scope, Subject};
use crate::OffloadMappingFlags as Flags;
use crate::clause::BinaryOp::Equal;
use crate::error::Result;
use crate::plan::planning::Planning;
use crate::plan::resolve::{Dimension, Located};
use crate::plan::{Entry, Quantity, Size, Step, Strided};

impl Planning<'_> {
    pub(super) fn add_update(
        &mut self,
        scope: &mut Scope,
        located: Located,
        subject: Subject<'_>,
    ) -> Result<()> {
        let size = self.element_size(&located)?;
        if matches!(located.dimensions[..], [] | [_])
            && located.dimensions.iter().all(|only| only.stride == size)
        {
            scope.ranges.push(self.range(&located, subject)?);
        } else {
            let range = self.range_of(&located, Size::bytes(0), subject)?;
            let step = self.update_pieces(&range, &located, size, subject.request.update_flags());
            scope.last.push(step);
        }
        Ok(())
    }

    /// Updates a place in pieces as long as they can be, at run time if need be.
    pub(super) fn update_pieces(
        &mut self,
        range: &Range,
        located: &Located,
        size: Quantity,
        flags: Flags,
    ) -> Step {
        let (len, dimensions) = self.join_pieces(located, size);
        let begin = self.address(located);
        self.strided(range, begin, len, &dimensions, flags, false)
    }

    /// The length of a piece, and the dimensions that are left, once each dimension whose elements
    /// follow one another has become part of the piece. A view's order is known only at run time.
    pub(super) fn join_pieces(
        &mut self,
        located: &Located,
        size: Quantity,
    ) -> (Quantity, Vec<Dimension>) {
        let terms = &mut self.terms;
        let (mut len, mut dimensions) = (size, located.dimensions.to_vec());
        let rank = dimensions.len();
        let other_order = 1..if located.view.is_some() { rank } else { 0 };
        for index in (0..rank).rev().chain(other_order) {
            let Dimension { count, stride } = &mut dimensions[index];
            let follows = terms.binary(Equal, *stride, len);
            let joined = terms.checked_mul(*count, len);
            len = terms.select(follows, joined, len);
            *count = terms.select(follows, 1.into(), *count);
        }
        dimensions.retain(|dimension| dimension.count != 1.into());
        (len, dimensions)
    }

    pub(super) fn strided(
        &self,
        range: &Range,
        begin: Quantity,
        len: Quantity,
        along: &[Dimension],
        flags: Flags,
        direct: bool,
    ) -> Step {
        let first = Entry {
            guard: range.block.guard,
            ..Entry::new(begin, begin, Size::bytes(len), flags, [range.source])
        };
        Step::Strided(Box::new(Strided {
            first,
            axes: along.iter().map(|each| (each.count, each.stride)).collect(),
            direct,
        }))
    }
}
