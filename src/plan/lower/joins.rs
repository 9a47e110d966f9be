//! Marks the units that only the running program can tell belong in one block.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Run, Unit};
use crate::OffloadMappingFlags as Flags;
use crate::layout::{Kind, TypeId, Types};
use crate::plan::expand::Range;
use crate::plan::planning::Planning;
use crate::plan::{Entry, Handling, Quantity, Size};

/// A unit that maps only some of a struct.
#[derive(Clone, Copy)]
pub(super) struct Part {
    ty: TypeId,
    /// The address after the struct.
    end: Quantity,
    /// Where the unit starts in the struct, if that is known now, and its size.
    hull: (Option<i64>, Size),
    /// Whether it has some bytes that are the same whatever the bounds turn out to be.
    is_anchored: bool,
    /// The member array of which it is a section, if it is nothing else. Such sections stay apart.
    array: Option<Quantity>,
    /// Whether a pointer or a run-time subscript leads to the struct, which could so be any.
    is_anywhere: bool,
}

#[derive(Default)]
pub(in crate::plan) struct Joins {
    /// The bases of the blocks from which iterators take pieces, and how those are joined.
    pub iterated: FxHashMap<Quantity, Handling>,
    parts: SmallVec<[Part; 4]>,
    /// Whether the parts of structs are joined. It is settled when the last scope is lowered.
    pub of_siblings: bool,
}

impl Planning<'_> {
    /// What `head` is of the struct around its ranges, unless it is all of it or nothing.
    pub(super) fn part(&mut self, head: &Entry, ranges: &[Range]) -> Option<Part> {
        let range = &ranges[0];
        let owner = range.owner?;
        let size = self.types.size_of(owner.ty).ok()? as i64;
        if head.size.as_constant().is_some_and(|own| own == size || own == 0) {
            return None;
        }
        let start = self.terms.add(range.block.base, owner.offset);
        let is_variable = range.block.variable.is_some() && range.block.depth == 0;
        let is_section =
            |each: &Range| each.member_array == range.member_array && !each.inside_element;
        let is_known = |run: Run| run.start.beyond(owner.offset).is_some();
        Some(Part {
            ty: owner.ty,
            end: start.plus(size),
            hull: (head.begin.beyond(start), head.size),
            is_anchored: head.begin.beyond(start).is_some()
                || ranges.iter().filter_map(Run::of).any(is_known),
            array: range
                .member_array
                .map(|(start, _)| start)
                .filter(|_| ranges.iter().all(is_section)),
            is_anywhere: !is_variable || owner.offset.term.is_some(),
        })
    }

    /// A repeated scope cannot know of the units that follow, so it marks every part of a struct.
    pub(super) fn mark_joins(&mut self, units: &mut [Unit], is_repeated: bool) {
        for Unit { head, part, .. } in units.iter_mut().filter(|unit| unit.maps) {
            head.handling |= self.joins.iterated.get(&head.base).copied().unwrap_or_default();
            // Each round may take another piece of the same struct.
            let moves =
                is_repeated && part.is_some_and(|part| !part.is_anchored && part.array.is_none());
            self.joins.of_siblings |= moves && !head.handling.contains(Handling::JOIN_ABSENT);
            self.joins.parts.extend(*part);
        }
        if !is_repeated {
            self.joins.of_siblings |= may_meet(self.types, &self.joins.parts);
            if !self.joins.of_siblings {
                return;
            }
        }
        for Unit { head, members, part, .. } in units {
            let Some(Part { end, .. }) = *part else { continue };
            let flags = Flags::MEMBER_OF | Flags::LITERAL;
            let size = Size::bytes(0);
            members.insert(0, Entry { base: end, size, flags, ..head.member(Flags::empty()) });
            head.handling |= Handling::JOIN_SIBLINGS;
        }
    }
}

/// The entries without what [`Planning::mark_joins`] added to join the parts of structs.
pub(in crate::plan) fn without_sibling_marks(entries: &[Entry]) -> impl Iterator<Item = Entry> {
    let mut rest = entries.iter();
    std::iter::from_fn(move || {
        let entry = rest.next()?;
        if entry.handling.contains(Handling::JOIN_SIBLINGS) {
            rest.next();
        }
        Some(Entry { handling: entry.handling - Handling::JOIN_SIBLINGS, ..entry.clone() })
    })
}

/// Whether two of these could be different parts of one struct.
fn may_meet(types: &Types, parts: &[Part]) -> bool {
    if parts.len() < 2 {
        return false;
    }
    let mut arrays = FxHashMap::default();
    // One scope makes one unit of a struct, or else of each section of one member array.
    let is_in_another_scope = |part: &Part| {
        arrays
            .insert(part.end, part.array)
            .is_some_and(|other| other.is_none() || other != part.array)
    };
    if parts.iter().any(is_in_another_scope) {
        return true;
    }
    // For each type its first part, and whether any differs in place, differs in hull, or is anywhere.
    let mut by_type = FxHashMap::default();
    for part in parts {
        let (first, found) = by_type.entry(part.ty).or_insert((part, [false; 3]));
        let own = [part.end != first.end, part.hull != first.hull, part.is_anywhere];
        found.iter_mut().zip(own).for_each(|(any, own)| *any |= own);
    }
    let is_anywhere = |ty| by_type.get(&ty).is_some_and(|(_, [.., anywhere])| *anywhere);
    by_type.values().any(|(_, found)| *found == [true; 3])
        || (by_type.len() > 1
            && parts.iter().any(|part| part.is_anywhere)
            && any_inside(types, by_type.keys().copied().collect(), is_anywhere))
}

/// Whether a value of one of these types has a member or element, at any depth, that is `wanted`.
fn any_inside(types: &Types, mut outer: Vec<TypeId>, wanted: impl Fn(TypeId) -> bool) -> bool {
    let mut inside = FxHashSet::default();
    while let Some(ty) = outer.pop() {
        let mut add = |ty| outer.extend(inside.insert(ty).then_some(ty));
        match types.get(ty).map(|ty| ty.kind()) {
            Ok(&Kind::Array { element, .. }) => add(element),
            Ok(Kind::Record(record)) => record.fields().iter().for_each(|field| add(field.ty)),
            _ => {}
        }
    }
    inside.into_iter().any(wanted)
}
