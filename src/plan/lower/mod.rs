//! From byte ranges to entries. Ranges that must share a block on the device form a *unit*: one
//! entry that takes the reference, and as few members as will make the copies.

mod copies;
mod footprint;
mod group;
mod runs;
mod unit;
mod update;

pub(super) use runs::{Gaps, Run};
pub(super) use unit::Unit;

use self::group::group;
use super::expand::{Range, Scope};
use super::planning::Planning;
use super::sharing::Wanted;
use super::{CapturePlan, Entry, Handling, Step};
use crate::OffloadMappingFlags as Flags;
use crate::clause::{DirectiveKind, MapType};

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
            let first = self.lower_update(ranges);
            return (first.into_iter().chain(steps).chain(last).collect(), Vec::new());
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
                let list = if stays { &mut entries } else { &mut late };
                list.push(Entry { flags: member.flags.with_member_of(parent), ..member });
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
        let copies_back =
            self.directive.items.iter().any(|each| each.clause.map_type != Some(MapType::Delete));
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
}
