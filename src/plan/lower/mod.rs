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
                if head.handling.contains(Handling::JOIN_ADJACENT)
                    && self.kind() == DirectiveKind::Target
                {
                    head.handling |= Handling::JOIN_ABSENT;
                }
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
        let Scope { ranges, steps, last, .. } = scope;
        self.note_footprints(&ranges);
        if self.kind() == DirectiveKind::Update {
            return (
                self.lower_update(ranges).into_iter().chain(steps).chain(last).collect(),
                Vec::new(),
            );
        }
        let mut units = self.units(ranges);
        units.retain(|unit| unit.maps || self.enters());
        let (captures, arguments) = self.pass_variables(&mut units, wanted);
        let deletions = if self.kind() == DirectiveKind::ExitData {
            self.order_for_exit(&mut units)
        } else {
            Vec::new()
        };

        let mut entries = Vec::with_capacity(arguments.len() + 2 * units.len());
        let mut parameters = Vec::new();
        for (capture, entry) in arguments {
            parameters.push(capture);
            entries.push(entry);
        }
        let mut late = Vec::new();
        for mut unit in units {
            entries.extend(unit.attachment());
            let Unit { head, mut members, misaligned, maps: true, .. } = unit else { continue };
            // The runtime pads a block for the member that comes right after it and names it.
            if misaligned && members.is_empty() {
                let begin = head.begin.plus(1);
                members.push(Entry {
                    begin,
                    size: Size::bytes(0),
                    flags: Flags::MEMBER_OF,
                    handling: Handling::empty(),
                    ..head.clone()
                });
            }
            // Past the field's range the plan is refused for its size.
            let parent = Flags::member_of(entries.len()).unwrap_or(Flags::MEMBER_OF);
            entries.push(head);
            let members = members
                .into_iter()
                .map(|member| Entry { flags: member.flags.with_member_of(parent), ..member });
            if self.enters() { &mut entries } else { &mut late }.extend(members);
        }
        entries.extend(late);
        let captures = number_parameters(captures, &parameters, &entries);
        let first = self.append(entries);
        (
            first.into_iter().chain(steps).chain(self.append(deletions)).chain(last).collect(),
            captures,
        )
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
        let member = |head: &Entry, kept| Entry {
            flags: (head.flags & kept) | Flags::MEMBER_OF,
            handling: Handling::empty(),
            ..head.clone()
        };
        let deleting = units
            .iter()
            .filter(|unit| several && copies_back && unit.head.flags.contains(Flags::DELETE));
        let deletions = deleting.map(|unit| member(&unit.head, Flags::DELETE)).collect();
        for Unit { head, members, .. } in
            units.iter_mut().rev().skip(1).filter(|unit| unit.head.flags.contains(Flags::FROM))
        {
            members.push(member(head, Flags::FROM | Flags::ALWAYS | Flags::DELETE));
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
        let mut outer = None;
        for ((space, low, std::cmp::Reverse(high)), at) in known {
            match outer {
                Some((outer_space, end, outer_at))
                    if outer_space == space && low < end && high <= end =>
                {
                    let inner = std::mem::take(&mut groups[at]);
                    groups[outer_at as usize].extend(inner);
                }
                Some((outer_space, end, outer_at))
                    if outer_space == space && low < end && self.enters() =>
                {
                    let [first, second] = [outer_at, at]
                        .map(|at: usize| self.items[groups[at][0].source as usize].clone());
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

/// Kernel parameters are numbered by the order of their entries. `first` are the captures of the
/// entries that start the list, and the rest are found by their base.
fn number_parameters(
    mut captures: Vec<CapturePlan>,
    first: &[usize],
    entries: &[Entry],
) -> Vec<CapturePlan> {
    let parameters = entries.iter().filter(|entry| entry.flags.contains(Flags::TARGET_PARAM));
    let by_base: FxHashMap<_, _> = parameters
        .enumerate()
        .skip(first.len())
        .map(|(number, entry)| (entry.base, number))
        .collect();
    for capture in &mut captures {
        capture.parameter = capture.parameter.and_then(|_| by_base.get(&capture.host).copied());
    }
    for (number, &capture) in first.iter().enumerate() {
        captures[capture].parameter = Some(number);
    }
    captures
}
