//! Mapping a view, whose elements lie at any byte strides.

use super::{Motion, Range, Scope, Subject};
use crate::OffloadMappingFlags as Flags;
use crate::clause::BinaryOp::{And, Equal, Less, LessOrEqual, Or};
use crate::error::Result;
use crate::plan::planning::Planning;
use crate::plan::resolve::{Dimension, Located};
use crate::plan::{Quantity, Size, Step};

/// Pieces further apart than this are copied one by one, which bounds the bytes moved in vain.
const MAX_GATHERED_STRIDE: i64 = 1024;

impl Planning<'_> {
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
        let request = subject.request.with_motion(plain_in);
        let range = Range { start, ..self.range_of(view, size, Subject { request, ..subject })? };
        if motion.contains(Motion::ALWAYS_TO) {
            let step = self.update_pieces(&range, view, element, Flags::TO);
            scope.last.push(step);
        }
        if motion.moves_out() {
            let flags = (motion - Motion::TO - Motion::ALWAYS_TO).flags();
            let lowest = self.terms.add(view.block.base, start);
            let then = self.append_one(self.piece(&range, lowest, size, flags));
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
            begin = self.terms.advance(begin, index, dimension.stride);
        }

        let index = self.terms.local("i");
        let at = self.terms.advance(begin, index, row.stride);
        let body = self.append_one(self.piece(range, at, Size::bytes(len), flags));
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
            let reach = terms.mul(row.count.plus(-1), row.stride);
            let span = terms.add(reach, len);
            let gathered = self.gathering_entry(range, begin, span, [row.stride, len], flags);
            steps = vec![Step::If { condition, then: self.append_one(gathered), otherwise: steps }];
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
            let (descends, distance) = terms.sign_and_size(*stride);
            let reach = terms.mul(count.plus(-1), *stride);
            let back = terms.guarded(Some(descends), reach);
            let is_single = terms.binary(Equal, *count, 1.into());
            *begin = terms.add(*begin, back);
            *stride = terms.select(is_single, i64::MAX.into(), distance);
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
        let (mut start, mut span) = (view.offset, element);
        let mut any = Quantity::from(1);
        // The bitwise or of everything that must not be negative.
        let mut signs = element;
        for &Dimension { count, stride } in &view.dimensions {
            let (descends, distance) = terms.sign_and_size(stride);
            let filled = terms.binary(Less, 0.into(), count);
            let steps = terms.guarded(Some(filled), count.plus(-1));
            let reach = terms.checked_mul(steps, distance);
            let back = terms.guarded(Some(descends), reach);
            start = terms.sub(start, back);
            span = terms.add(span, reach);
            any = terms.binary(And, any, filled);
            for part in [count, reach, span] {
                signs = terms.binary(Or, signs, part);
            }
        }
        let invalid = terms.binary(Less, signs, 0.into());
        let span = terms.guarded(Some(any), span);
        let start = terms.select(any, start, view.offset);
        (start, Size::bytes(terms.select(invalid, (-1).into(), span)))
    }

    /// Whether a view's elements leave no gaps, in C's order or in Fortran's.
    fn is_dense(&mut self, view: &Located, element: Quantity) -> Quantity {
        let forwards = self.is_dense_along(view.dimensions.iter(), element);
        let backwards = self.is_dense_along(view.dimensions.iter().rev(), element);
        self.terms.binary(Or, forwards, backwards)
    }

    /// Whether each dimension steps, up or down, over just what those before it hold.
    fn is_dense_along<'d>(
        &mut self,
        dimensions: impl Iterator<Item = &'d Dimension>,
        element: Quantity,
    ) -> Quantity {
        let terms = &mut self.terms;
        let (mut run, mut dense) = (element, Quantity::from(1));
        for &Dimension { count, stride } in dimensions {
            let back = terms.sub(0.into(), run);
            let tests = [
                terms.binary(Equal, stride, run),
                terms.binary(Equal, stride, back),
                terms.binary(LessOrEqual, count, 1.into()),
            ];
            let fine = tests.into_iter().fold(0.into(), |any, test| terms.binary(Or, any, test));
            dense = terms.binary(And, dense, fine);
            run = terms.mul(run, count);
        }
        dense
    }
}
