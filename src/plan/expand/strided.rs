//! Places that need not be contiguous: sections in an update, and views.

use super::{Motion, Range, Scope, Subject};
use crate::OffloadMappingFlags as Flags;
use crate::clause::BinaryOp::{And, Equal, Less, LessOrEqual, Or};
use crate::error::Result;
use crate::plan::planning::Planning;
use crate::plan::resolve::{Dimension, Located};
use crate::plan::{Entry, Handling, Quantity, Size, Step, Strided};

/// Pieces further apart than this are copied one by one, which bounds the bytes moved in vain.
const MAX_GATHERED_STRIDE: i64 = 1024;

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
            let flags = subject.request.motion.flags() | (subject.request.flags & Flags::PRESENT);
            let step = self.update_pieces(&range, &located, size, flags);
            scope.last.push(step);
        }
        Ok(())
    }

    /// Updates a place in pieces as long as they can be, at run time if need be.
    fn update_pieces(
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
    fn join_pieces(&mut self, located: &Located, size: Quantity) -> (Quantity, Vec<Dimension>) {
        let (terms, mut dimensions, mut len) = (&mut self.terms, located.dimensions.to_vec(), size);
        let rank = dimensions.len();
        let other_order = 1..if located.view.is_some() { rank } else { 0 };
        for index in (0..rank).rev().chain(other_order) {
            let Dimension { count, stride } = &mut dimensions[index];
            let (follows, joined) =
                (terms.binary(Equal, *stride, len), terms.checked_mul(*count, len));
            (len, *count) =
                (terms.select(follows, joined, len), terms.select(follows, 1.into(), *count));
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

    /// Maps everything from a view's lowest to its highest byte. Fresh storage can take the gaps
    /// too, but the host's must not be overwritten.
    pub(super) fn add_view(
        &mut self,
        scope: &mut Scope,
        view: &Located,
        subject: Subject<'_>,
    ) -> Result<()> {
        let (element, motion) = (self.element_size(view)?, subject.request.motion);
        let (start, size) = self.hull_of_view(view, element);
        let plain_in = if motion.moves_in() { Motion::TO } else { Motion::empty() };
        let range = Range {
            start,
            ..self.range_of(
                view,
                size,
                Subject { request: subject.request.with_motion(plain_in), ..subject },
            )?
        };
        if motion.contains(Motion::ALWAYS_TO) {
            let step = self.update_pieces(&range, view, element, Flags::TO);
            scope.last.push(step);
        }
        if motion.moves_out() {
            let flags = (motion - Motion::TO - Motion::ALWAYS_TO).flags();
            let lowest = self.terms.add(view.block.base, start);
            let then = Vec::from_iter(self.append(vec![self.piece(&range, lowest, size, flags)]));
            let otherwise = self.pieces_back(&range, view, element, flags);
            let dense = self.is_dense(view, element);
            let condition =
                view.block.guard.map_or(dense, |guard| self.terms.select(guard, dense, 1.into()));
            scope.steps.push(Step::If { condition, then, otherwise });
        }
        scope.ranges.push(range);
        Ok(())
    }

    /// Copies back the elements of a view that has gaps. Small pieces that lie close together come
    /// back through one buffer for each row, since an entry costs as much as copying kilobytes.
    fn pieces_back(
        &mut self,
        range: &Range,
        view: &Located,
        element: Quantity,
        flags: Flags,
    ) -> Vec<Step> {
        let (len, mut dimensions) = self.join_pieces(view, element);
        let mut begin = self.address(view);
        let row = self.take_closest(&mut dimensions, &mut begin);
        let loops: Vec<_> = dimensions.iter().map(|each| (self.terms.local("i"), each)).collect();
        for &(index, dimension) in &loops {
            let advance = self.terms.mul(index.into(), dimension.stride);
            begin = self.terms.add(begin, advance);
        }

        let index = self.terms.local("i");
        let advance = self.terms.mul(index.into(), row.stride);
        let at = self.terms.add(begin, advance);
        let body =
            Vec::from_iter(self.append(vec![self.piece(range, at, Size::bytes(len), flags)]));
        let mut steps = vec![Step::Loop { index, count: row.count, body }];
        // Only the runtime's own copy restores the host's attached pointers.
        if !range.holds_pointer && row.count != 1.into() {
            let terms = &mut self.terms;
            let tests = [
                terms.binary(Less, 2.into(), row.count),
                terms.binary(Less, 0.into(), len),
                terms.binary(Less, len, row.stride),
                terms.binary(LessOrEqual, row.stride, MAX_GATHERED_STRIDE.into()),
            ];
            let condition =
                tests.into_iter().fold(1.into(), |all, test| terms.binary(And, all, test));
            let (reach, upper) = (
                terms.mul(row.count.plus(-1), row.stride),
                terms.mul(row.stride, (1_i64 << 32).into()),
            );
            let (span, base) = (terms.add(reach, len), terms.add(upper, len));
            let piece = self.piece(range, begin, Size::bytes(span), flags | Flags::LITERAL);
            let gathered = self.append(vec![Entry { base, handling: Handling::GATHER, ..piece }]);
            steps = vec![Step::If { condition, then: Vec::from_iter(gathered), otherwise: steps }];
        }
        for (index, dimension) in loops.into_iter().rev() {
            steps = vec![Step::Loop { index, count: dimension.count, body: steps }];
        }
        steps
    }

    /// Takes out the dimension whose elements lie closest at run time. Every dimension is turned
    /// to ascend, with `begin` moved to the lowest element.
    fn take_closest(&mut self, dimensions: &mut Vec<Dimension>, begin: &mut Quantity) -> Dimension {
        let terms = &mut self.terms;
        for Dimension { count, stride } in dimensions.iter_mut() {
            let (descends, negated) =
                (terms.binary(Less, *stride, 0.into()), terms.sub(0.into(), *stride));
            let reach = terms.mul(count.plus(-1), *stride);
            let back = terms.guarded(Some(descends), reach);
            let distance = terms.select(descends, negated, *stride);
            let is_single = terms.binary(Equal, *count, 1.into());
            (*begin, *stride) =
                (terms.add(*begin, back), terms.select(is_single, i64::MAX.into(), distance));
        }
        let mut closest =
            dimensions.pop().unwrap_or(Dimension { count: 1.into(), stride: 0.into() });
        for other in dimensions {
            let is_closer = terms.binary(Less, other.stride, closest.stride);
            let mut choose = |a: Dimension, b: Dimension| Dimension {
                count: terms.select(is_closer, a.count, b.count),
                stride: terms.select(is_closer, a.stride, b.stride),
            };
            (closest, *other) = (choose(*other, closest), choose(closest, *other));
        }
        closest
    }

    /// The lowest offset and the span of a view; -1 bytes if a count is negative or it overflows.
    fn hull_of_view(&mut self, view: &Located, element: Quantity) -> (Quantity, Size) {
        let terms = &mut self.terms;
        let (mut start, mut span, mut any, mut signs) =
            (view.offset, element, Quantity::from(1), element);
        for &Dimension { count, stride } in &view.dimensions {
            let (descends, negated) =
                (terms.binary(Less, stride, 0.into()), terms.sub(0.into(), stride));
            let (distance, filled) =
                (terms.select(descends, negated, stride), terms.binary(Less, 0.into(), count));
            let steps = terms.guarded(Some(filled), count.plus(-1));
            let reach = terms.checked_mul(steps, distance);
            let back = terms.guarded(Some(descends), reach);
            (start, span, any) =
                (terms.sub(start, back), terms.add(span, reach), terms.binary(And, any, filled));
            for part in [count, reach, span] {
                signs = terms.binary(Or, signs, part);
            }
        }
        let (invalid, span) = (terms.binary(Less, signs, 0.into()), terms.guarded(Some(any), span));
        (
            terms.select(any, start, view.offset),
            Size::bytes(terms.select(invalid, (-1).into(), span)),
        )
    }

    /// Whether a view's elements leave no gaps, in C's order or in Fortran's.
    fn is_dense(&mut self, view: &Located, element: Quantity) -> Quantity {
        let mut chained = |dimensions: &mut dyn Iterator<Item = &Dimension>| {
            let (terms, mut run, mut dense) = (&mut self.terms, element, Quantity::from(1));
            for &Dimension { count, stride } in dimensions {
                let back = terms.sub(0.into(), run);
                let tests = [
                    terms.binary(Equal, stride, run),
                    terms.binary(Equal, stride, back),
                    terms.binary(LessOrEqual, count, 1.into()),
                ];
                let fine =
                    tests.into_iter().fold(0.into(), |any, test| terms.binary(Or, any, test));
                (dense, run) = (terms.binary(And, dense, fine), terms.mul(run, count));
            }
            dense
        };
        let (forwards, backwards) =
            (chained(&mut view.dimensions.iter()), chained(&mut view.dimensions.iter().rev()));
        self.terms.binary(Or, forwards, backwards)
    }
}
