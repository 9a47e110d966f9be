//! The order of the list. Where two items turn out to overlap, only the first allocates and copies,
//! so a program that works with Clang may depend on Clang's order.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::OffloadMappingFlags as Flags;
use crate::clause::{DirectiveKind, PlaceKind};
use crate::plan::planning::Planning;
use crate::plan::{CapturePlan, Entry, Passing, Step};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// By the line and column where a region first uses the variable, then by its first item.
    Listed((u32, u32), usize),
    Walks,
    /// Clang maps no such pointers, so they must not split what it does map.
    Supporting,
    /// It counts its pointee again, after which no member would copy.
    LinkPointer,
    /// libomptarget packs private copies, and pads rightly only by falling alignment.
    Argument(Reverse<u64>),
}

impl Planning<'_> {
    /// Sorts the directive's own steps, each of which appends at most one entry outside a loop.
    pub(super) fn order_as_clang(&self, steps: &mut Vec<Step>, captures: &[CapturePlan]) {
        let of_items = self.rank_items();
        let of_entry = |entry: &Entry| match entry.carries.map(|at| captures[at].passing) {
            Some(Passing::Private { align, .. }) => Some(Rank::Argument(Reverse(align))),
            Some(_) if entry.size.as_constant() == Some(0) => Some(Rank::Argument(Reverse(0))),
            _ if entry.flags.contains(Flags::PTR_AND_OBJ) => Some(Rank::LinkPointer),
            _ if entry.is_supporting => Some(Rank::Supporting),
            _ => entry.sources.first().map(|&item| of_items[item as usize]),
        };
        let mut latest = Rank::Listed((0, 0), 0);
        let mut ranked = Vec::with_capacity(steps.len());
        for step in steps.drain(..) {
            let own = match (&step, self.first_entry(&step)) {
                (Step::Walks, _) => Some(Rank::Walks),
                // A unit's members stay with its head.
                (Step::Append(_), Some(entry)) if entry.flags.parent().is_some() => None,
                (Step::Loop { .. }, Some(entry)) => of_entry(entry).map(|own| own.min(Rank::Walks)),
                (_, Some(entry)) => of_entry(entry),
                (_, None) => {
                    ranked.push((Rank::Listed((0, 0), 0), step));
                    continue;
                }
            };
            latest = own.unwrap_or(latest);
            ranked.push((latest, step));
        }
        if self.kind() != DirectiveKind::Update {
            ranked.sort_by_key(|&(rank, _)| rank);
        }
        steps.extend(ranked.into_iter().map(|(_, step)| step));
    }

    /// A mapper's items are numbered right after the item that it is applied to, and share its rank.
    fn rank_items(&self) -> Vec<Rank> {
        const UNUSED: (u32, u32) = (u32::MAX, 0);
        let (mut first_items, mut latest) = (FxHashMap::default(), Rank::Listed(UNUSED, 0));
        let ranks = self.items.iter().enumerate().map(|(number, item)| {
            match *item.place.root() {
                PlaceKind::Variable(id, _) => {
                    let declaration = &self.directive.operands[id.index];
                    let is_captured = self.kind() == DirectiveKind::Target && declaration.used;
                    let used_at = declaration.used_at.as_ref().filter(|_| is_captured);
                    let position = used_at.map_or(UNUSED, |span| (span.line, span.column));
                    latest = Rank::Listed(position, *first_items.entry(id.index).or_insert(number));
                }
                PlaceKind::At { .. } => latest = Rank::Listed(UNUSED, number),
                _ => {}
            }
            latest
        });
        ranks.collect()
    }

    fn first_entry(&self, step: &Step) -> Option<&Entry> {
        match step {
            Step::Append(rows) => self.entries.get(rows.start),
            Step::Loop { body, .. } => body.iter().find_map(|step| self.first_entry(step)),
            _ => None,
        }
    }
}
