//! Copying back the same bytes of many elements through one buffer.

use super::elements::Elements;
use super::{Range, Role, Scope};
use crate::OffloadMappingFlags as Flags;
use crate::abi::structs::POINTER_BYTES;
use crate::plan::lower::Run;
use crate::plan::planning::Planning;
use crate::plan::{Entry, Handling, Quantity, Size, Step};

/// A pointer in each element whose pointee the loop maps.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Followed {
    offset: i64,
    pointee: Quantity,
    /// The offset of the first element that is listed, and how many there are.
    start: Quantity,
    count: Quantity,
}

/// The pointers within these bytes of an element that `body` follows, by ascending offset.
fn followed_in(body: &Scope, elements: &Elements, start: i64, end: i64) -> Vec<Followed> {
    let follow = |range: &Range| {
        let pointer = range.block.holder.as_ref()?;
        let offset = pointer.offset.as_constant()?;
        let is_inside = pointer.block.base == elements.current
            && (start..=end - POINTER_BYTES).contains(&offset);
        (is_inside && range.role != Role::Supporting).then_some(Followed {
            offset,
            pointee: range.block.base,
            start: range.start,
            count: range.size.count,
        })
    };
    let mut followed: Vec<_> = body.ranges.iter().filter_map(follow).collect();
    followed.sort_unstable();
    followed.dedup_by_key(|pointer| pointer.offset);
    followed
}

impl Planning<'_> {
    /// Copies one run of every element back. Pointers must go through the runtime, which knows
    /// whether they are attached, except where this list attaches them, or releases their pointees.
    pub(super) fn gather(
        &mut self,
        scope: &mut Scope,
        body: &mut Scope,
        elements: &Elements,
        run: &Run,
        flags: Flags,
    ) {
        let (start, end) = (run.start.constant, run.start.constant + run.len);
        let followed = followed_in(body, elements, start, end);

        let offsets = || followed.iter().map(|pointer| pointer.offset);
        let starts = [start].into_iter().chain(offsets().map(|offset| offset + POINTER_BYTES));
        for (from, to) in starts.zip(offsets().chain([end])).filter(|(from, to)| from < to) {
            let len = to - from;
            if self.types.holds_pointer_in(elements.ty, from as u64..to as u64) {
                let piece = self.element_piece(elements, from.into(), Size::bytes(len), flags);
                body.steps.extend(self.append_one(piece));
            } else {
                let (begin, span) = (elements.first.plus(from), self.span_of(elements, len));
                let pattern = [elements.size.into(), len.into()];
                let entry = self.gathering_entry(&elements.whole, begin, span, pattern, flags);
                scope.steps.extend(self.append_one(entry));
            }
        }
        for Followed { offset, pointee, start, count } in followed {
            let first = self.terms.add(pointee, start);
            let piece =
                self.element_piece(elements, offset.into(), Size::bytes(POINTER_BYTES), flags);
            let mut is_attached = self.terms.guarded(Some(pointee), count);
            if !self.enters() {
                let is_present = self.terms.is_present(first);
                is_attached = self.terms.guarded(Some(is_attached), is_present);
            }
            let otherwise = self.append_one(piece);
            body.steps.push(Step::If { condition: is_attached, then: Vec::new(), otherwise });
        }
    }

    /// The entry that copies back `len` of every `stride` bytes of a span.
    pub(super) fn gathering_entry(
        &mut self,
        range: &Range,
        begin: Quantity,
        span: Quantity,
        [stride, len]: [Quantity; 2],
        flags: Flags,
    ) -> Entry {
        let upper_half = self.terms.mul(stride, (1_i64 << 32).into());
        Entry {
            base: self.terms.add(upper_half, len),
            handling: Handling::GATHER,
            ..self.piece(range, begin, Size::bytes(span), flags | Flags::LITERAL)
        }
    }
}
