//! The entries that carry variables to a kernel, and device addresses to a data region.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::lower::Unit;
use super::planning::Planning;
use super::sharing::Wanted;
use super::{CapturePlan, Entry, Passing, Placement, Quantity, Size, Step, Term};
use crate::OffloadMappingFlags as Flags;
use crate::abi::structs::DEFAULT_ALIGN;

impl Planning<'_> {
    /// Gives each variable's capture, and the entries that must end the list to carry them. A
    /// kernel's variable whose storage is one unit needs none, since that unit's head serves.
    pub fn pass_variables(
        &mut self,
        units: &mut [Unit],
        wanted: Vec<Wanted>,
        steps: &mut Vec<Step>,
    ) -> (Vec<CapturePlan>, Vec<Entry>) {
        let mut by_base = FxHashMap::<_, SmallVec<[usize; 2]>>::default();
        for (at, unit) in units.iter().enumerate().filter(|(_, unit)| unit.maps) {
            by_base.entry(unit.head.base).or_default().push(at);
        }

        let (mut captures, mut arguments) = (Vec::with_capacity(wanted.len()), Vec::new());
        for Wanted { variable, passing, host, translated, inside, source } in wanted {
            let carries = Some(captures.len());
            captures.push(CapturePlan { variable, passing, host, parameter: None });
            let own = by_base.get(&host).filter(|_| translated).map_or(&[][..], |own| own);
            let is_split =
                own.len() > 1 || (translated && self.placements.iterated.contains_key(&host));
            let begin = match own {
                _ if is_split => self.lowest_of(host, own.iter().map(|&at| &units[at].head), steps),
                &[only] => units[only].head.begin,
                _ => inside,
            };
            let (size, flags) = match (passing, own) {
                _ if passing.needs_no_parameter() => continue,
                (Passing::Translated { .. }, _) => {
                    (Size::bytes(0), Flags::MEMBER_OF | Flags::RETURN_PARAM)
                }
                (Passing::Private { size, align, initialised }, _) => {
                    let placement = Placement::Align { address: host, align };
                    steps.extend((align > DEFAULT_ALIGN).then_some(Step::Place(placement)));
                    let copy = if initialised { Flags::TO } else { Flags::empty() };
                    (size, Flags::TARGET_PARAM | Flags::PRIVATE | copy)
                }
                _ if !translated => (Size::bytes(0), Flags::TARGET_PARAM | Flags::LITERAL),
                (_, &[only]) if !is_split => {
                    let head = &mut units[only].head;
                    (head.flags, head.carries) = (head.flags | Flags::TARGET_PARAM, carries);
                    continue;
                }
                // As a member it only looks the pointer up, and takes no count.
                _ => (Size::bytes(0), Flags::MEMBER_OF | Flags::TARGET_PARAM | Flags::IMPLICIT),
            };
            let begin = if flags.contains(Flags::MEMBER_OF) { begin } else { host };
            arguments.push(Entry { carries, ..Entry::new(host, begin, size, flags, [source]) });
        }
        (captures, arguments)
    }

    /// Of several sections, any may be empty, so only the running program knows which comes first.
    fn lowest_of<'e>(
        &mut self,
        base: Quantity,
        heads: impl Iterator<Item = &'e Entry>,
        steps: &mut Vec<Step>,
    ) -> Quantity {
        steps.extend(heads.map(|head| Step::Section { base, begin: head.begin, size: head.size }));
        self.placements.by_lowest.insert(base);
        self.terms.intern(Term::Lowest(base))
    }
}

/// A kernel's parameters, and a region's device addresses, are in the order of their entries.
pub(super) fn number_parameters(captures: &mut [CapturePlan], entries: &[Entry]) {
    for (number, capture) in entries.iter().filter_map(|entry| entry.carries).enumerate() {
        captures[capture].parameter = Some(number);
    }
}
