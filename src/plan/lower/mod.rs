//! From byte ranges to entries. Ranges that must share a block on the device form a *unit*: one
//! entry that takes the reference, and as few members as will make the copies.

mod attach;
mod copies;
mod footprint;
mod group;
mod joins;
mod runs;
mod unit;
mod update;

pub(super) use joins::{Joins, without_sibling_marks};
pub(super) use runs::{Gaps, Run};
pub(super) use unit::Unit;

use self::group::group;
use super::expand::{Range, Scope};
use super::planning::Planning;
use super::sharing::Wanted;
use super::{CapturePlan, Entry, Handling, Step};
use crate::OffloadMappingFlags as Flags;
use crate::clause::DirectiveKind;

impl Planning<'_> {
    /// Lowers a scope that may run many times, so that its entries have no fixed positions.
    pub fn lower_repeated(&mut self, scope: Scope) -> Vec<Step> {
        let Scope { ranges, steps, last, .. } = scope;
        let first = if self.kind() == DirectiveKind::Update {
            self.lower_update(ranges)
        } else {
            let (mut units, mut entries) = (self.units(ranges), Vec::new());
            self.mark_joins(&mut units, true);
            for mut unit in units {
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
        steps.extend(self.recursion.has_walks().then_some(Step::Walks));
        if self.kind() == DirectiveKind::Update {
            let first = self.lower_update(ranges);
            return (first.into_iter().chain(steps).chain(last).collect(), Vec::new());
        }
        let mut units = self.units(ranges);
        units.retain(|unit| unit.maps || self.enters());
        self.mark_joins(&mut units, false);
        // An entry that does not count must come after the one that does, or its block is never freed.
        let (captures, mut closing) = self.pass_variables(&mut units, wanted);

        let mut entries = Vec::with_capacity(closing.len() + 2 * units.len());
        for mut unit in units {
            match unit.attachment() {
                // It counts, so it must come after every copy.
                Some(entry) if entry.flags.contains(Flags::PTR_AND_OBJ) => closing.push(entry),
                attachment => entries.extend(attachment),
            }
            let Unit { head, mut members, misaligned, maps: true, .. } = unit else { continue };
            // The runtime pads a block for the member that comes right after it and names it.
            if misaligned && members.is_empty() {
                members.push(head.member(Flags::empty()));
            }
            // Past the field's range the plan is refused for its size.
            let parent = Flags::member_of(entries.len()).unwrap_or(Flags::MEMBER_OF);
            entries.push(head);
            let adopt =
                |member: Entry| Entry { flags: member.flags.with_member_of(parent), ..member };
            entries.extend(members.into_iter().map(adopt));
        }
        if steps.is_empty() {
            entries.append(&mut closing);
        }
        let first = self.append(entries);
        (first.into_iter().chain(steps).chain(self.append(closing)).chain(last).collect(), captures)
    }

    fn units(&mut self, ranges: Vec<Range>) -> Vec<Unit> {
        let mut groups = group(ranges);
        self.absorb_contained(&mut groups);
        groups.iter().filter(|ranges| !ranges.is_empty()).map(|ranges| self.unit(ranges)).collect()
    }
}
