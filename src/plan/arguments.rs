//! The entries that carry variables to a kernel.

use rustc_hash::FxHashMap;

use super::lower::Unit;
use super::planning::Planning;
use super::sharing::Wanted;
use super::{CapturePlan, Entry, Handling, Passing, Size};
use crate::OffloadMappingFlags as Flags;

impl Planning<'_> {
    /// Gives each variable's capture, and the entries that start the list, each with the capture that
    /// it carries. A variable whose storage has a unit needs none, since that unit's head serves.
    pub fn pass_variables(
        &self,
        units: &mut [Unit],
        wanted: Vec<Wanted>,
    ) -> (Vec<CapturePlan>, Vec<(usize, Entry)>) {
        let mut first_unit = FxHashMap::default();
        for (at, unit) in units.iter().enumerate().filter(|(_, unit)| unit.maps) {
            first_unit.entry(unit.head.base).or_insert((at, 0)).1 += 1;
        }

        let (mut captures, mut arguments) = (Vec::with_capacity(wanted.len()), Vec::new());
        for Wanted { variable, mut passing, host, translated, source } in wanted {
            let (unit, mut parameter) = (first_unit.get(&host).copied(), None);
            let mut argument = |size, flags: Flags| {
                let mut entry = Entry::new(host, host, size, flags | Flags::TARGET_PARAM, [source]);
                entry.handling.set(Handling::LOOK_UP, flags.contains(Flags::IMPLICIT));
                arguments.push((captures.len(), entry));
            };
            match (&mut passing, unit) {
                (Passing::Translated { inside, .. }, Some((at, _))) if *inside == host => {
                    *inside = units[at].head.begin
                }
                (Passing::Translated { .. }, _) => {}
                (passing, _) if passing.needs_no_parameter() => {}
                (&mut Passing::Private { size, initialised, .. }, _) => argument(
                    size,
                    if initialised { Flags::PRIVATE | Flags::TO } else { Flags::PRIVATE },
                ),
                _ if !translated => argument(Size::bytes(0), Flags::LITERAL),
                (_, None) => argument(Size::bytes(0), Flags::MEMBER_OF | Flags::IMPLICIT),
                (_, Some((at, count))) => {
                    units[at].head.flags |= Flags::TARGET_PARAM;
                    first_unit.insert(host, (at, if count > 1 { usize::MAX } else { 1 }));
                    parameter = Some(0);
                }
            }
            captures.push(CapturePlan { variable, passing, host, parameter });
        }
        for unit in
            units.iter_mut().filter(|unit| unit.maps && first_unit[&unit.head.base].1 == usize::MAX)
        {
            unit.head.handling |= Handling::JOIN_ABSENT;
        }
        // The runtime packs small private copies together, and aligns them right only in this order.
        arguments.sort_by_key(|&(capture, _)| match captures[capture].passing {
            Passing::Private { align, .. } => std::cmp::Reverse(align),
            _ => std::cmp::Reverse(0),
        });
        (captures, arguments)
    }
}
