//! Whether units could turn out to be parts of one struct, as `s.a` and `p->b` are if `p` is `&s`.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::layout::{Kind, TypeId, Types};
use crate::plan::data::{Quantity, Size, Terms};
use crate::plan::expand::{Piece, Range, Run};

/// A unit that maps only some of a struct.
#[derive(Clone, Copy)]
pub(super) struct Part {
    ty: TypeId,
    /// The struct's address, and that after it.
    pub begin: Quantity,
    pub end: Quantity,
    /// Where the unit starts in the struct, if that is known now, and its size.
    hull: (Option<i64>, Size),
    /// Whether it has some bytes that are the same whatever the bounds turn out to be.
    is_anchored: bool,
    /// The member array of which it is a section, if it is nothing else. Such sections stay apart.
    array: Option<Quantity>,
    /// Whether a pointer or a run-time subscript leads to the struct, which could so be any.
    is_anywhere: bool,
}

impl Part {
    /// Whether each round of a loop may take another piece of the same struct, as `s.a[i].x` does.
    pub fn may_move(&self) -> bool {
        !self.is_anchored && self.array.is_none()
    }

    /// What `combined` is of the struct around its ranges, unless it is all of it or nothing.
    pub fn of(
        types: &Types,
        terms: &mut Terms,
        combined: &Piece,
        ranges: &[Range],
    ) -> Option<Part> {
        let range = &ranges[0];
        let owner = range.owner?;
        let size = types.size_of(owner.ty).ok()? as i64;
        if combined.size.as_constant().is_some_and(|own| own == size || own == 0) {
            return None;
        }
        let start = terms.add(range.object.base, owner.offset);
        let is_variable = range.object.variable.is_some() && range.object.depth == 0;
        let is_section =
            |each: &Range| each.member_array == range.member_array && !each.inside_element;
        let is_known = |run: Run| run.start.beyond(owner.offset).is_some();
        Some(Part {
            ty: owner.ty,
            begin: start,
            end: start.plus(size),
            hull: (combined.begin.beyond(start), combined.size),
            is_anchored: combined.begin.beyond(start).is_some()
                || ranges.iter().filter_map(Run::of).any(is_known),
            array: range
                .member_array
                .map(|array| array.offset)
                .filter(|_| ranges.iter().all(is_section)),
            is_anywhere: !is_variable || owner.offset.term.is_some(),
        })
    }
}

/// How the parts that have one type differ from the first of them.
struct OfType<'a> {
    first: &'a Part,
    other_place: bool,
    other_hull: bool,
    anywhere: bool,
}

/// Whether two of these could be different parts of one struct.
pub(super) fn may_meet(types: &Types, parts: &[Part]) -> bool {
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
    let mut by_type = FxHashMap::default();
    for part in parts {
        let first = OfType { first: part, other_place: false, other_hull: false, anywhere: false };
        let all = by_type.entry(part.ty).or_insert(first);
        all.other_place |= part.end != all.first.end;
        all.other_hull |= part.hull != all.first.hull;
        all.anywhere |= part.is_anywhere;
    }
    let is_anywhere = |ty| by_type.get(&ty).is_some_and(|all| all.anywhere);
    by_type.values().any(|all| all.other_place && all.other_hull && all.anywhere)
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
