//! From byte ranges to entries. Ranges that must share a block on the device form a *unit*: one
//! entry that takes the reference, and as few members as will make the copies.

mod footprint;
mod runs;
mod unit;
mod update;

use rustc_hash::FxHashMap;

pub(super) use runs::{Gaps, Run};
pub(super) use unit::Unit;

use super::expand::{Range, Role, Scope};
use super::planning::Planning;
use super::sharing::Wanted;
use super::{CapturePlan, Entry, Handling, Quantity, Size, Step};
use crate::OffloadMappingFlags as Flags;
use crate::clause::DirectiveKind;
use crate::error::error;

impl Planning<'_> {
    /// Lowers a scope that may run many times, so that its entries have no fixed positions.
    pub fn lower_repeated(&mut self, scope: Scope) -> Vec<Step> {
        let Scope { ranges, steps, last, .. } = scope;
        let first = if self.kind() == DirectiveKind::Update {
            self.lower_update(ranges)
        } else {
            let mut entries = Vec::new();
            for mut unit in self.units(ranges) {
                entries.extend(unit.attachment());
                let Unit { mut head, members, misaligned, maps: true, .. } = unit else { continue };
                head.handling.set(Handling::PAD, misaligned);
                entries.push(head);
                entries.extend(members);
            }
            Vec::from_iter(self.append(entries))
        };
        first.into_iter().chain(steps).chain(last).collect()
    }

    /// Lowers the directive's own scope, whose entries start the list.
    pub fn lower_directive(
        &mut self,
        scope: Scope,
        wanted: Vec<Wanted>,
    ) -> (Vec<Step>, Vec<CapturePlan>) {
        let Scope { ranges, mut steps, last, .. } = scope;
        self.note_footprints(&ranges);
        steps.extend(self.recursion.has_walks().then_some(Step::Walks));
        if self.kind() == DirectiveKind::Update {
            return (
                self.lower_update(ranges).into_iter().chain(steps).chain(last).collect(),
                Vec::new(),
            );
        }
        let mut units = self.units(ranges);
        units.retain(|unit| unit.maps || self.enters());
        // An entry that does not count must come after the one that does, or its block is never freed.
        let (captures, mut closing) = self.pass_variables(&mut units, wanted);
        if self.kind() == DirectiveKind::ExitData {
            closing = self.order_for_exit(&mut units);
        }

        let mut entries = Vec::with_capacity(closing.len() + 2 * units.len());
        let mut late = Vec::new();
        for mut unit in units {
            entries.extend(unit.attachment());
            let Unit { head, mut members, misaligned, maps: true, .. } = unit else { continue };
            // The runtime pads a block for the member that comes right after it and names it.
            if misaligned && members.is_empty() {
                members.push(head.member(Flags::empty()));
            }
            // Past the field's range the plan is refused for its size.
            let parent = Flags::member_of(entries.len()).unwrap_or(Flags::MEMBER_OF);
            entries.push(head);
            for member in members {
                let stays = self.enters() || member.flags.contains(Flags::LITERAL);
                if stays { &mut entries } else { &mut late }
                    .push(Entry { flags: member.flags.with_member_of(parent), ..member });
            }
        }
        entries.extend(late);
        if steps.is_empty() {
            entries.append(&mut closing);
        }
        let first = self.append(entries);
        (first.into_iter().chain(steps).chain(self.append(closing)).chain(last).collect(), captures)
    }

    /// Two units may lie in one block, and the runtime exits from last to first. So every copy back
    /// must come after every entry that counts, and the returned entries, which reset counts, last.
    fn order_for_exit(&self, units: &mut [Unit]) -> Vec<Entry> {
        let copies_back = self
            .directive
            .items
            .iter()
            .any(|each| each.clause.map_type != Some(crate::clause::MapType::Delete));
        let several = units.len() > 1;
        let deleting = units
            .iter()
            .filter(|unit| several && copies_back && unit.head.flags.contains(Flags::DELETE));
        let deletions = deleting.map(|unit| unit.head.member(Flags::DELETE)).collect();
        for Unit { head, members, .. } in
            units.iter_mut().rev().skip(1).filter(|unit| unit.head.flags.contains(Flags::FROM))
        {
            members.push(head.member(Flags::FROM | Flags::ALWAYS));
            head.flags -= Flags::FROM | Flags::ALWAYS;
        }
        deletions
    }

    fn units(&mut self, ranges: Vec<Range>) -> Vec<Unit> {
        let mut groups = group(ranges);
        self.absorb_contained(&mut groups);
        groups.iter().filter(|ranges| !ranges.is_empty()).map(|ranges| self.unit(ranges)).collect()
    }

    /// Joins groups of which one is known to contain the other, and refuses a partial overlap.
    fn absorb_contained(&mut self, groups: &mut [Vec<Range>]) {
        let bounds = |ranges: &[Range]| {
            let (start, mut low, mut high) = (ranges[0].start.run_time_part(), i64::MAX, i64::MIN);
            for range in ranges.iter().filter(|range| range.role != Role::Deferred) {
                (low, high) =
                    (low.min(range.start.beyond(start)?), high.max(range.end()?.beyond(start)?));
            }
            (low <= high).then_some(((ranges[0].block.base, start), low, std::cmp::Reverse(high)))
        };
        let mut known: smallvec::SmallVec<[_; 8]> = groups
            .iter()
            .enumerate()
            .filter_map(|(at, ranges)| Some((bounds(ranges)?, at)))
            .collect();
        known.sort_unstable();
        let mut outer = None::<(_, i64, usize)>;
        for ((space, low, std::cmp::Reverse(high)), at) in known {
            match outer {
                Some((outer_space, end, outer_at))
                    if outer_space == space && low < end && high <= end =>
                {
                    let inner = std::mem::take(&mut groups[at]);
                    groups[outer_at].extend(inner);
                }
                Some((outer_space, end, outer_at))
                    if outer_space == space && low < end && self.enters() =>
                {
                    let [first, second] =
                        [outer_at, at].map(|at| self.items[groups[at][0].source as usize].clone());
                    let error = error!(PartialOverlap, "`{second}` overlaps `{first}` in part");
                    self.note::<()>(
                        Err(error.with_help("map one section that covers both")),
                        Some(&second),
                    );
                }
                _ => outer = Some((space, high, at)),
            }
        }
    }
}

impl Entry {
    /// A member over the same bytes, which keeps these of the flags.
    pub(super) fn member(&self, kept: Flags) -> Self {
        let flags = (self.flags & (kept | Flags::OF_MEMBERS)) | Flags::MEMBER_OF;
        Self { flags, handling: Handling::empty(), carries: None, ..self.clone() }
    }
}

/// What decides whether two ranges of one block belong together.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    Struct(Quantity),
    Exactly(Quantity, Size),
}

/// Members of one struct go together. Sections of one array do not, since each may be present as a
/// block of its own, and that holds for a member array too when nothing else of its struct is listed.
fn group(ranges: Vec<Range>) -> Vec<Vec<Range>> {
    let mut only_array = FxHashMap::default();
    for range in ranges.iter().filter(|range| range.member_array.is_some()) {
        only_array
            .insert((range.block.base, range.owner.map(|owner| owner.offset)), range.member_array);
    }
    if !only_array.is_empty() {
        for range in &ranges {
            let key = (range.block.base, range.owner.map(|owner| owner.offset));
            if only_array
                .get(&key)
                .is_some_and(|&array| array != range.member_array || range.inside_element)
            {
                only_array.remove(&key);
            }
        }
    }
    let (mut groups, mut positions) = (Vec::<Vec<Range>>::new(), FxHashMap::default());
    for range in ranges {
        let key = match range.owner.map(|owner| owner.offset) {
            Some(owner) if !only_array.contains_key(&(range.block.base, Some(owner))) => {
                Key::Struct(owner)
            }
            _ => Key::Exactly(range.start, range.size),
        };
        let at = *positions.entry((range.block.base, key)).or_insert_with(|| {
            groups.push(Vec::new());
            groups.len() - 1
        });
        groups[at].push(range);
    }
    groups
}
