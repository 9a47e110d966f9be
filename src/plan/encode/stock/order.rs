//! The order of the list. Where two items turn out to overlap, only the first allocates and copies,
//! so a program that works with Clang may depend on Clang's order.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::OffloadMappingFlags as Flags;
use crate::clause::{Directive, DirectiveKind, PlaceKind};
use crate::plan::data::{Entry, Items, Passing, Plan, Step, Walk};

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

/// Sorts the directive's own steps, each of which appends at most one entry outside a loop.
pub(super) fn order_as_clang(directive: &Directive, plan: &mut Plan) {
    let Plan { entries, steps, walks, captures, items, .. } = plan;
    let of_items = rank_items(directive, items);
    let of_entry = |entry: &Entry| match entry.carries.map(|at| captures[at].passing) {
        Some(Passing::Private { align, .. }) => Some(Rank::Argument(Reverse(align))),
        Some(_) if entry.size.as_constant() == Some(0) => Some(Rank::Argument(Reverse(0))),
        _ if entry.flags.contains(Flags::PTR_AND_OBJ) => Some(Rank::LinkPointer),
        _ if entry.is_supporting => Some(Rank::Supporting),
        _ => entry.items.first().map(|&item| of_items[item.index()]),
    };
    let mut latest = Rank::Listed((0, 0), 0);
    let mut ranked = Vec::with_capacity(steps.len());
    for step in steps.drain(..) {
        let own = match (&step, first_entry(entries, &step)) {
            (Step::Walks, _) => Some(Rank::Walks),
            // A unit's members stay with its combined entry.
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
    if directive.kind != DirectiveKind::Update {
        ranked.sort_by_key(|&(rank, _)| rank);
    }
    steps.extend(ranked.into_iter().map(|(_, step)| step));
    let mut ordered = Vec::with_capacity(entries.len());
    gather(entries, steps, walks, &mut ordered);
    renumber_parents(&mut ordered);
    *entries = ordered;
}

/// A mapper's items are numbered right after the item that it is applied to, and share its rank.
fn rank_items(directive: &Directive, items: &Items) -> Vec<Rank> {
    const UNUSED: (u32, u32) = (u32::MAX, 0);
    let (mut first_items, mut latest) = (FxHashMap::default(), Rank::Listed(UNUSED, 0));
    let ranks = items.0.iter().enumerate().map(|(number, item)| {
        match *item.place.root() {
            PlaceKind::Variable(id, _) => {
                let declaration = &directive.operands[id.index];
                let is_captured = directive.kind == DirectiveKind::Target && declaration.used;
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

fn first_entry<'e>(entries: &'e [Entry], step: &Step) -> Option<&'e Entry> {
    match step {
        Step::Append(rows) => entries.get(rows.start),
        Step::Loop { body, .. } => body.iter().find_map(|step| first_entry(entries, step)),
        _ => None,
    }
}

/// Copies the steps' entries to `ordered`, and makes one step of neighbours that append.
fn gather(entries: &[Entry], steps: &mut Vec<Step>, walks: &mut [Walk], ordered: &mut Vec<Entry>) {
    for step in steps.iter_mut() {
        match step {
            Step::Append(rows) => {
                let start = ordered.len();
                ordered.extend_from_slice(&entries[rows.clone()]);
                *rows = start..ordered.len();
            }
            Step::Loop { body, .. } => gather(entries, body, &mut [], ordered),
            Step::Walks => {
                walks.iter_mut().for_each(|walk| gather(entries, &mut walk.body, &mut [], ordered))
            }
            _ => {}
        }
    }
    steps.dedup_by(|later, kept| {
        let (Step::Append(later), Step::Append(kept)) = (later, kept) else { return false };
        kept.end = later.end;
        true
    });
}

/// Has each member that names a parent name the entry that it now follows. After a loop, positions
/// are not known, and emitted code fills them in.
fn renumber_parents(entries: &mut [Entry]) {
    let mut parent = Flags::MEMBER_OF;
    for (position, entry) in entries.iter_mut().enumerate() {
        if entry.flags.parent().is_none() {
            parent = Flags::member_of(position).unwrap_or(Flags::MEMBER_OF);
        } else {
            entry.flags = entry.flags.with_member_of(parent);
        }
    }
}
