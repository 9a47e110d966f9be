//! The entries that carry variables to a kernel.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::lower::Unit;
use super::planning::Planning;
use super::sharing::Wanted;
use super::{CapturePlan, Entry, Handling, Passing, Size, aim_of};
use crate::OffloadMappingFlags as Flags;
use crate::clause::DirectiveKind;

impl Planning<'_> {
    /// Gives each variable's capture, and the entries that must end the list to carry them. A
    /// variable whose storage has a unit needs none, since that unit's head serves.
    pub fn pass_variables(
        &mut self,
        units: &mut [Unit],
        wanted: Vec<Wanted>,
    ) -> (Vec<CapturePlan>, Vec<Entry>) {
        let (mut first_unit, mut split) = (FxHashMap::default(), FxHashSet::default());
        for (at, unit) in units.iter().enumerate().filter(|(_, unit)| unit.maps) {
            if *first_unit.entry(unit.head.base).or_insert(at) != at {
                split.insert(unit.head.base);
            }
        }

        let (mut captures, mut arguments) = (Vec::with_capacity(wanted.len()), Vec::new());
        let mut aimed = FxHashMap::default();
        for Wanted { variable, mut passing, host, translated, source } in wanted {
            let (carries, aim) = (Some(captures.len()), aim_of(variable));
            let mut argument = |size, flags, handling: Handling| {
                arguments.push(Entry {
                    carries,
                    handling,
                    aim: if handling.contains(Handling::AIM) { aim } else { 0 },
                    ..Entry::new(host, host, size, flags | Flags::TARGET_PARAM, [source])
                });
            };
            let is_split = split.contains(&host) || self.joins.iterated.contains_key(&host);
            let (empty, plain) = (Size::bytes(0), Handling::empty());
            match (&mut passing, first_unit.get(&host).map(|&at| &mut units[at].head)) {
                (Passing::Translated { inside, .. }, _) if translated && is_split => {
                    aimed.insert(host, aim);
                    *inside = None;
                }
                (Passing::Translated { inside, .. }, Some(head)) if translated => {
                    *inside = Some(head.begin)
                }
                (Passing::Translated { .. }, _) => {}
                (passing, _) if passing.needs_no_parameter() => {}
                (&mut Passing::Private { size, initialised: true, .. }, _) => {
                    argument(size, Flags::PRIVATE | Flags::TO, plain)
                }
                (&mut Passing::Private { size, .. }, _) => argument(size, Flags::PRIVATE, plain),
                _ if !translated => argument(empty, Flags::LITERAL, plain),
                _ if is_split => {
                    aimed.insert(host, aim);
                    argument(
                        empty,
                        Flags::MEMBER_OF | Flags::IMPLICIT,
                        Handling::LOOK_UP | Handling::AIM,
                    );
                }
                (_, None) => argument(empty, Flags::MEMBER_OF | Flags::IMPLICIT, Handling::LOOK_UP),
                (_, Some(head)) => {
                    (head.flags, head.carries) = (head.flags | Flags::TARGET_PARAM, carries)
                }
            }
            captures.push(CapturePlan { variable, passing, host, parameter: None });
        }

        let joined = if self.kind() == DirectiveKind::Target {
            Handling::JOIN_ABSENT
        } else {
            Handling::empty()
        };
        let in_loops =
            self.entries.iter_mut().filter(|entry| !entry.flags.intersects(Flags::UNCOUNTED));
        for head in units.iter_mut().map(|unit| &mut unit.head).chain(in_loops) {
            if let Some(&aim) = aimed.get(&head.base) {
                head.aim = aim;
                head.handling |= Handling::AIM | joined;
            }
        }
        // The runtime packs small private copies together, and aligns them right only in this order.
        arguments.sort_by_key(|entry| {
            match entry.carries.map(|capture| captures[capture].passing) {
                Some(Passing::Private { align, .. }) => Reverse(align),
                _ => Reverse(0),
            }
        });
        (captures, arguments)
    }
}

/// A kernel's parameters are in the order of their entries.
pub(super) fn number_parameters(captures: &mut [CapturePlan], entries: &[Entry]) {
    for (number, capture) in entries.iter().filter_map(|entry| entry.carries).enumerate() {
        captures[capture].parameter = Some(number);
    }
}
