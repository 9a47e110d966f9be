//! The entries for ranges that share one block on the device.

use smallvec::SmallVec;

use super::runs::{Gaps, SMALL_GAP};
use crate::OffloadMappingFlags as Flags;
use crate::clause::{BinaryOp, DirectiveKind};
use crate::error::error;
use crate::plan::expand::{Motion, Range, Role};
use crate::plan::planning::Planning;
use crate::plan::{Entry, Handling, Quantity, Size, Sources};

/// The most that the runtime will pad a block for.
const PADDED_ALIGN: u64 = 16;

pub(in crate::plan) struct Unit {
    /// Covers all the ranges, and takes the reference.
    pub head: Entry,
    /// The copies that the head cannot make. They name no parent yet.
    pub members: Vec<Entry>,
    /// Whether a block that starts at the head's first byte would misalign something in it.
    pub misaligned: bool,
    /// Whether the head and members are needed, and not only the attachment.
    pub maps: bool,
    attachment: Option<Entry>,
}

impl Unit {
    /// The entry that attaches the pointer to these bytes. It goes right before the head.
    pub fn attachment(&mut self) -> Option<Entry> {
        let mut entry = self.attachment.take()?;
        if !self.maps {
            entry.handling = Handling::empty();
        }
        // The runtime does not pad for PTR_AND_OBJ, and a parameter keeps its base.
        if self.misaligned || self.head.carries.is_some() {
            entry.handling -= Handling::FUSIBLE;
        }
        Some(entry)
    }
}

struct Copy {
    start: Quantity,
    size: Size,
    flags: Flags,
    handling: Handling,
    sources: Sources,
}

impl Planning<'_> {
    pub(super) fn unit(&mut self, all: &[Range]) -> Unit {
        let filled: SmallVec<[&Range; 8]> = all.iter().filter(|range| !range.is_empty()).collect();
        let ranges = if filled.is_empty() { &[&all[0]][..] } else { &filled };
        let (block, (start, size)) = (&all[0].block, self.hull(ranges));

        let flags: Flags = all.iter().map(|range| range.request.flags - Flags::IMPLICIT).collect();
        let implicit = ranges.iter().all(|range| range.request.flags.contains(Flags::IMPLICIT));
        let mut flags = flags | if implicit { Flags::IMPLICIT } else { Flags::empty() };
        let mut copies = self.copies(ranges, start, size);
        if let Some(at) = copies
            .iter()
            .position(|copy| (copy.start, copy.size) == (start, size) && copy.handling.is_empty())
        {
            flags |= copies.remove(at).flags;
        }

        let listed = all.iter().filter(|range| range.role != Role::Supporting);
        let sources = if listed.clone().next().is_some() {
            listed.map(|range| range.source).collect()
        } else {
            Sources::from_slice(&[all[0].source])
        };
        let mut entry = |start, size, flags, handling, sources: Sources| {
            let begin = self.terms.add(block.base, start);
            Entry {
                handling,
                guard: block.guard,
                ..Entry::new(block.base, begin, size, flags, sources)
            }
        };
        let shared = (flags & Flags::OF_MEMBERS) | Flags::MEMBER_OF;
        let mut members = copies
            .into_iter()
            .map(|copy| {
                entry(copy.start, copy.size, copy.flags | shared, copy.handling, copy.sources)
            })
            .collect();
        let mut head = entry(
            start,
            size,
            flags,
            all.iter().map(|range| range.request.handling).collect(),
            sources,
        );
        head.handling
            .set(Handling::HOLDER, self.enters() && ranges.iter().any(|range| range.holds_pointer));

        self.join_pieces_of(&mut head, &mut members, &all[0]);

        let attachment = block.holder.as_ref().filter(|_| self.enters()).map(|pointer| {
            let mut flags = Flags::ATTACH;
            flags.set(Flags::ALWAYS, all.iter().any(|range| range.request.attach_always));
            flags.set(Flags::LITERAL, !self.config.runtime.has_attach_entries());
            let mut handling = Handling::POINTEE_NEXT;
            // PTR_AND_OBJ cannot attach a pointer that stays on the host.
            handling.set(Handling::FUSIBLE, !self.config.unified_memory);
            Entry {
                guard: head.guard,
                handling,
                ..Entry::new(
                    self.address(pointer),
                    head.begin,
                    Size::bytes(8),
                    flags,
                    head.sources.clone(),
                )
            }
        });
        // Nothing can see the count that a mere look-up would hold during a launch.
        let is_look_up = self.kind() == DirectiveKind::Target
            && filled.is_empty()
            && start == 0.into()
            && !flags.contains(Flags::PRESENT);
        let maps = !is_look_up && all.iter().any(|range| range.role != Role::Deferred);
        Unit {
            head,
            members,
            misaligned: self.enters() && !filled.is_empty() && self.is_misaligned(ranges, start),
            maps,
            attachment,
        }
    }

    /// Lets the pieces that iterators take from a block find, at run time, what they belong with.
    fn join_pieces_of(&mut self, head: &mut Entry, members: &mut Vec<Entry>, range: &Range) {
        let is_iterated = self.iterated_blocks.contains(&range.block.base);
        if !is_iterated && !head.handling.contains(Handling::JOIN_SIBLINGS) {
            return;
        }
        head.handling -= Handling::JOIN_SIBLINGS;
        if is_iterated && self.kind() == DirectiveKind::Target {
            head.handling |= Handling::JOIN_ABSENT;
        } else if let Some(owner) = range.owner.filter(|owner| {
            self.types.size_of(owner.ty).ok() != head.size.as_constant().map(|size| size as u64)
        }) {
            let base = self.terms.add(head.base, owner.offset);
            members.insert(
                0,
                Entry {
                    base,
                    size: Size::bytes(0),
                    flags: Flags::MEMBER_OF | Flags::LITERAL,
                    ..head.member(Flags::empty())
                },
            );
            head.handling |= Handling::JOIN_SIBLINGS;
        }
    }

    /// From the lowest to the highest byte. A range that turns out empty takes no part.
    fn hull(&mut self, ranges: &[&Range]) -> (Quantity, Size) {
        let first = ranges[0];
        if ranges.iter().all(|range| (range.start, range.size) == (first.start, first.size)) {
            return (first.start, first.size);
        }
        let (mut known, mut bounds) = (None::<(Quantity, Quantity)>, Vec::new());
        for range in ranges {
            match (range.end(), known) {
                (Some(end), None) => known = Some((range.start, end)),
                (Some(end), Some((low, high))) if end.term == low.term => {
                    known = Some((low.min(range.start), high.max(end)))
                }
                _ => {
                    let bytes = self.terms.bytes(range.size);
                    let (end, filled) = (
                        self.terms.add(range.start, bytes),
                        self.terms.binary(BinaryOp::Less, 0.into(), bytes),
                    );
                    bounds.push((
                        self.terms.select(filled, range.start, i64::MAX.into()),
                        self.terms.select(filled, end, i64::MIN.into()),
                    ));
                }
            }
        }
        bounds.extend(known);
        // In pairs, so that the terms stay shallow however many ranges there are.
        while bounds.len() > 1 {
            let terms = &mut self.terms;
            let widest = |pair: &[(Quantity, Quantity)]| {
                (
                    terms.order(pair[0].0, pair[pair.len() - 1].0).0,
                    terms.order(pair[0].1, pair[pair.len() - 1].1).1,
                )
            };
            bounds = bounds.chunks(2).map(widest).collect();
        }
        let (low, high) = bounds[0];
        let any =
            if known.is_some() { 1.into() } else { self.terms.binary(BinaryOp::Less, low, high) };
        let len = self.terms.sub(high, low);
        (self.terms.select(any, low, first.start), Size::bytes(self.terms.guarded(Some(any), len)))
    }

    /// The fewest copies that move what the ranges ask for, given their hull.
    fn copies(&self, ranges: &[&Range], start: Quantity, size: Size) -> Vec<Copy> {
        let mut copies = Vec::<Copy>::new();
        let whole = size.as_constant().map(|len| (start, len));
        // An attached pointer makes the runtime skip an `always` copy, so those bytes are
        // refreshed where they are present, and copied as usual where they are not.
        let refreshed =
            |range: &Range| range.request.motion.contains(Motion::ALWAYS_TO) && range.holds_pointer;
        let plain_in =
            |range: &Range| range.request.motion.contains(Motion::TO) || refreshed(range);
        let mut add = |wanted: &dyn Fn(&Range) -> bool, flags, handling, gaps| {
            let chosen = || ranges.iter().copied().filter(|range| wanted(range));
            if chosen().next().is_none() {
                return;
            }
            if gaps == Gaps::Small && whole.is_none() && self.can_copy_hull_in(ranges, wanted) {
                return copies.push(Copy { start, size, flags, handling, sources: Sources::new() });
            }
            let runs = self
                .merge_runs(chosen(), whole, gaps)
                .into_iter()
                .map(|run| (run.start, Size::bytes(run.len), run.sources));
            let varying = chosen()
                .filter(|range| range.end().is_none())
                .map(|range| (range.start, range.size, Sources::from_slice(&[range.source])));
            copies.extend(runs.chain(varying).map(|(start, size, sources)| Copy {
                start,
                size,
                flags,
                handling,
                sources,
            }));
        };
        let has = |motion| move |range: &Range| range.request.motion.contains(motion);
        let none = Handling::empty();
        add(&plain_in, Flags::TO, none, Gaps::Small);
        add(&has(Motion::FROM), Flags::FROM, none, Gaps::Padding);
        add(
            &|range| has(Motion::ALWAYS_TO)(range) && !refreshed(range),
            Flags::TO | Flags::ALWAYS,
            none,
            Gaps::Padding,
        );
        add(&has(Motion::ALWAYS_FROM), Flags::FROM | Flags::ALWAYS, none, Gaps::Padding);
        add(&refreshed, Flags::LITERAL, Handling::REFRESH, Gaps::Padding);
        // A length that no entry carries would go unchecked.
        let unchecked = |range: &Range| {
            range.end().is_none()
                && (range.start, range.size) != (start, size)
                && !range.request.motion.moves_out()
        };
        add(&unchecked, Flags::LITERAL, none, Gaps::Padding);

        let key = |copy: &Copy| {
            (
                copy.start,
                copy.size.count,
                copy.size.unit,
                (copy.flags & (Flags::ALWAYS | Flags::LITERAL)).bits(),
                copy.handling.bits(),
            )
        };
        copies.sort_by_key(key);
        copies.dedup_by(|later, kept| {
            let same = key(later) == key(kept);
            if same {
                kept.flags |= later.flags;
                kept.sources.append(&mut later.sources);
            }
            same
        });
        copies
    }

    /// Whether a hull of run-time size holds little besides what is to be copied in.
    fn can_copy_hull_in(&self, ranges: &[&Range], wanted: &dyn Fn(&Range) -> bool) -> bool {
        let is_small = |range: &Range| {
            range.owner.is_some_and(|owner| {
                self.types.size_of(owner.ty).is_ok_and(|size| size as i64 <= SMALL_GAP)
            })
        };
        ranges.iter().all(|range| is_small(range) && (wanted(range) || range.end().is_some()))
    }

    fn is_misaligned(&mut self, ranges: &[&Range], start: Quantity) -> bool {
        let mut any = false;
        for range in ranges {
            let misaligned = range.align > 1
                && range
                    .start
                    .beyond(start)
                    .is_none_or(|distance| distance % range.align as i64 != 0);
            let available = if misaligned { PADDED_ALIGN } else { self.config.device_alignment };
            if range.align > available && !self.config.unified_memory && !range.block.resident {
                let item = self.items[range.source as usize].clone();
                let error = error!(
                    OverAligned,
                    "`{item}` needs an alignment of {} bytes, and the device gives {available}",
                    range.align
                );
                self.note::<()>(
                    Err(error.with_help(
                        "lower the alignment, or place the data yourself with `omp_target_alloc`",
                    )),
                    Some(&item),
                );
            }
            any |= misaligned && ranges.len() > 1;
        }
        any
    }
}
