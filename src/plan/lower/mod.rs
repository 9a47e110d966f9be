//! From byte ranges to entries. Ranges that must share a block on the device form a *unit*: one
//! entry that takes the reference, and as few members as will make the copies.

mod attach;
mod copies;
mod footprint;
mod group;
mod placement;
mod runs;
mod siblings;
mod unit;
mod update;

pub(super) use placement::Placements;
pub(super) use runs::{Gaps, Run};
pub(super) use unit::Unit;

use self::group::group;
use super::expand::{Range, Scope};
use super::planning::Planning;
use super::sharing::Wanted;
use super::{CapturePlan, Entry, Step};
use crate::OffloadMappingFlags as Flags;
use crate::clause::DirectiveKind;

impl Planning<'_> {
    /// Lowers a scope that may run many times, so that its entries have no fixed positions.
    pub fn lower_repeated(&mut self, scope: Scope) -> Vec<Step> {
        let Scope { ranges, steps, .. } = scope;
        let (entries, placements) = if self.kind() == DirectiveKind::Update {
            (self.lower_update(ranges), Vec::new())
        } else {
            let (units, placements) = self.units(ranges, true);
            (self.entries_of(units, |_| Flags::MEMBER_OF), placements)
        };
        self.append(entries).into_iter().chain(placements).chain(steps).collect()
    }

    /// Lowers the directive's own scope, whose entries start the list.
    pub fn lower_directive(
        &mut self,
        scope: Scope,
        wanted: Vec<Wanted>,
    ) -> (Vec<Step>, Vec<CapturePlan>) {
        let Scope { ranges, mut steps, .. } = scope;
        steps.extend(self.recursion.has_walks().then_some(Step::Walks));
        if self.kind() == DirectiveKind::Update {
            let entries = self.lower_update(ranges);
            return (self.append(entries).into_iter().chain(steps).collect(), Vec::new());
        }
        let (mut units, mut placements) = self.units(ranges, false);
        let (captures, mut arguments) = self.pass_variables(&mut units, wanted, &mut placements);
        // Past the field's range the plan is refused for its size.
        let mut entries =
            self.entries_of(units, |head| Flags::member_of(head).unwrap_or(Flags::MEMBER_OF));
        if steps.is_empty() && placements.is_empty() {
            entries.append(&mut arguments);
        }
        let first = self.append(entries);
        (
            first
                .into_iter()
                .chain(placements)
                .chain(steps)
                .chain(self.append(arguments))
                .collect(),
            captures,
        )
    }

    /// The units of a scope, and the steps that say where their storage must lie.
    fn units(&mut self, ranges: Vec<Range>, is_repeated: bool) -> (Vec<Unit>, Vec<Step>) {
        let mut groups = group(ranges);
        self.absorb_contained(&mut groups);
        if self.is_stock() {
            self.join_groups(&mut groups);
        }
        groups.retain(|ranges| !ranges.is_empty());
        let mut units: Vec<_> = groups.iter().map(|ranges| self.unit(ranges)).collect();
        if self.is_stock() {
            self.adapt_units(&mut units, &groups);
        }
        let placements = self.place(&units, &groups, is_repeated);
        (units, placements)
    }

    /// Each head, its members and its attachment. `parent` gives the field that names a position.
    fn entries_of(&self, units: Vec<Unit>, parent: impl Fn(usize) -> Flags) -> Vec<Entry> {
        let mut entries = Vec::with_capacity(2 * units.len());
        for Unit { head, members, maps, attachment } in units {
            if maps {
                let parent = parent(entries.len());
                entries.push(head);
                let adopt =
                    |member: Entry| Entry { flags: member.flags.with_member_of(parent), ..member };
                entries.extend(members.into_iter().map(adopt));
            }
            entries.extend(attachment);
        }
        entries
    }
}
