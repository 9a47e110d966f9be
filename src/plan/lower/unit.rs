//! The entries for ranges that share one block on the device.

use smallvec::SmallVec;

use super::attach::walk_of;
use super::copies::Transfer;
use crate::OffloadMappingFlags as Flags;
use crate::clause::{BinaryOp, DirectiveKind};
use crate::plan::expand::{Range, Role};
use crate::plan::planning::Planning;
use crate::plan::{Entry, Quantity, Size, Sources};

pub(in crate::plan) struct Unit {
    /// Covers all the ranges, and takes the reference.
    pub head: Entry,
    /// The copies that the head cannot make. They name no parent yet.
    pub members: Vec<Entry>,
    /// Whether the head and members are needed, and not only the attachment.
    pub maps: bool,
    /// The entry that attaches the pointer to these bytes.
    pub attachment: Option<Entry>,
}

impl Planning<'_> {
    pub(super) fn unit(&mut self, all: &[Range]) -> Unit {
        // What a walk maps is no part of an entry, which may have less of it.
        let is_queued = walk_of(all).is_some();
        let is_filled =
            |range: &&Range| !range.is_empty() && (is_queued || range.role.walk().is_none());
        let filled: SmallVec<[&Range; 8]> = all.iter().filter(is_filled).collect();
        let ranges = if filled.is_empty() { &[&all[0]][..] } else { &filled };
        let (start, size) = self.hull(ranges);
        let (head, members) = self.head_and_members(all, ranges, start, size);

        // Nothing can see the count that a mere look-up would hold during a launch.
        let is_look_up = self.kind() == DirectiveKind::Target
            && filled.is_empty()
            && start == 0.into()
            && !head.flags.contains(Flags::PRESENT);
        let maps = !is_look_up && !is_queued;
        Unit { attachment: self.attachment(&head, all), head, members, maps }
    }

    /// The entries for `all` of a unit's ranges, of which `ranges` make up its hull.
    fn head_and_members(
        &mut self,
        all: &[Range],
        ranges: &[&Range],
        start: Quantity,
        size: Size,
    ) -> (Entry, Vec<Entry>) {
        // What is asked of a mapper's empty pointee must not reach the other ranges.
        let is_heeded = |range: &&Range| !range.is_empty() || !range.request.may_be_empty;
        let mut flags: Flags =
            all.iter().filter(is_heeded).map(|range| range.request.flags).collect();
        // The ranges that span the hull, or failing those all, say whether it may be partly present.
        let spans = |range: &Range| (range.start, range.size) == (start, size);
        let is_spanned = ranges.iter().any(|range| spans(range));
        let mut deciding = ranges.iter().filter(|range| !is_spanned || spans(range));
        flags.set(
            Flags::IMPLICIT,
            deciding.all(|range| range.request.flags.contains(Flags::IMPLICIT)),
        );
        let listed = all.iter().filter(|range| range.role != Role::Supporting);
        let mut sources: Sources = listed.map(|range| range.source).collect();
        let is_supporting = sources.is_empty();
        if is_supporting {
            sources.push(all[0].source);
        }

        let mut copies = self.copies(ranges, (start, size));
        let head_can_make = |copy: &Transfer| (copy.start, copy.size) == (start, size);
        if let Some(at) = copies.iter().position(head_can_make) {
            flags |= copies.remove(at).flags;
        }

        let block = &all[0].block;
        let mut entry = |Transfer { start, size, flags, sources }| {
            let begin = self.terms.add(block.base, start);
            Entry { guard: block.guard, ..Entry::new(block.base, begin, size, flags, sources) }
        };
        let shared = (flags & Flags::OF_MEMBERS) | Flags::MEMBER_OF;
        let member = |copy: Transfer| entry(Transfer { flags: copy.flags | shared, ..copy });
        let members = copies.into_iter().map(member).collect();
        let may_be_empty = all.iter().any(|range| range.request.may_be_empty);
        (
            Entry {
                may_be_empty,
                is_supporting,
                ..entry(Transfer { start, size, flags, sources })
            },
            members,
        )
    }

    /// From the lowest to the highest byte. A range that turns out empty takes no part.
    fn hull(&mut self, ranges: &[&Range]) -> (Quantity, Size) {
        let first = ranges[0];
        if ranges.iter().all(|range| (range.start, range.size) == (first.start, first.size)) {
            return (first.start, first.size);
        }
        // The hull of the ranges that can be compared now, and the bounds of the others.
        let mut known = None::<(Quantity, Quantity)>;
        let mut bounds = Vec::new();
        for range in ranges {
            match (range.end(), known) {
                (Some(end), None) => known = Some((range.start, end)),
                (Some(end), Some((low, high))) if end.term == low.term => {
                    known = Some((low.min(range.start), high.max(end)))
                }
                _ => {
                    let bytes = self.terms.bytes(range.size);
                    let end = self.terms.add(range.start, bytes);
                    let filled = self.terms.binary(BinaryOp::Less, 0.into(), bytes);
                    bounds.push((
                        self.terms.select(filled, range.start, i64::MAX.into()),
                        self.terms.select(filled, end, i64::MIN.into()),
                    ));
                }
            }
        }
        bounds.extend(known);
        let (low, high) =
            self.terms.in_pairs(bounds, |terms, (low, high), (other_low, other_high)| {
                (terms.order(low, other_low).0, terms.order(high, other_high).1)
            });
        let any =
            if known.is_some() { 1.into() } else { self.terms.binary(BinaryOp::Less, low, high) };
        let len = self.terms.sub(high, low);
        (self.terms.select(any, low, first.start), Size::bytes(self.terms.guarded(Some(any), len)))
    }
}
