//! Mapping a view, whose elements lie at any byte strides.

use super::expander::{Expander, Subject};
use super::range::Range;
use super::scope::{Action, Scope};
use crate::clause::BinaryOp::{And, Less, Or};
use crate::error::Result;
use crate::plan::data::{Axis, Motion, Quantity, Size};
use crate::plan::resolve::Located;

impl Expander<'_> {
    /// Maps everything from a view's lowest to its highest byte. Fresh storage can take the gaps
    /// too, but the host's must not be overwritten.
    pub(super) fn add_view(
        &mut self,
        scope: &mut Scope,
        view: &Located,
        subject: Subject<'_>,
    ) -> Result<()> {
        let (element, motion) = (self.resolver.element_size(view)?, subject.request.motion);
        let (start, size) = self.hull_of_view(view, element);
        let plain_in = if motion.moves_in() { Motion::TO } else { Motion::empty() };
        let request = subject.request.with_motion(plain_in);
        let range = Range { start, ..self.range_of(view, size, Subject { request, ..subject })? };
        for own in motion - Motion::TO {
            scope.actions.push(Action::Copy(self.rows_of(&range, view, element, own)));
        }
        scope.ranges.push(range);
        Ok(())
    }

    /// The lowest offset and the span of a view; -1 bytes if a count is negative or it overflows.
    fn hull_of_view(&mut self, view: &Located, element: Quantity) -> (Quantity, Size) {
        let terms = &mut self.resolver.terms;
        let (mut start, mut span) = (view.offset, element);
        let mut any = Quantity::from(1);
        // The bitwise or of everything that must not be negative.
        let mut signs = element;
        for &Axis { count, stride } in &view.dimensions {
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
}
