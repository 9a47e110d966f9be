//! Where the storage of units must lie, beyond what their entries can say.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Unit;
use super::runs::SMALL_GAP;
use super::siblings::{Part, may_meet};
use crate::abi::structs::{DEFAULT_ALIGN, POINTER_BYTES};
use crate::clause::DirectiveKind;
use crate::plan::expand::Range;
use crate::plan::planning::Planning;
use crate::plan::step::retain;
use crate::plan::{Entry, Placement, Quantity, Step, Walk};

/// What is known of placement across the scopes of a directive.
#[derive(Default)]
pub(in crate::plan) struct Placements {
    /// The bases from which iterators take pieces, and whether pieces that touch share a block.
    pub iterated: FxHashMap<Quantity, bool>,
    /// The bases that a region's variables are translated from by their lowest sections.
    pub by_lowest: FxHashSet<Quantity>,
    parts: SmallVec<[Part; 4]>,
    /// Whether a loop takes several parts of one struct.
    has_moving_part: bool,
}

impl Planning<'_> {
    /// The steps that place these units, each of which was made of one of `groups`.
    pub(super) fn place(
        &mut self,
        units: &[Unit],
        groups: &[Vec<Range>],
        is_repeated: bool,
    ) -> Vec<Step> {
        let (mut steps, mut counts) = (Vec::new(), FxHashMap::<_, usize>::default());
        if !self.enters() {
            return steps;
        }
        let pointers = self.followed_pointers(groups);
        let mapped = units.iter().zip(groups).filter(|(unit, _)| unit.maps);
        for (Unit { head, .. }, ranges) in mapped {
            let (base, count) = (head.base, counts.entry(head.base).or_default());
            *count += 1;
            let adjoins = self.placements.iterated.get(&base).copied();
            let is_spanned =
                *count == if adjoins.is_some() { 1 } else { 2 } && self.kernel_reaches(&ranges[0]);
            let part = self.part(head, ranges);
            let placements = [
                is_spanned.then_some(Placement::Span(base)),
                (*count == 1 && adjoins == Some(true)).then_some(Placement::Adjoin(base)),
                part.map(|part| self.extent(head, &part, &ranges[0])),
                part.and_then(|part| self.room(head, &part, &ranges[0], &pointers)),
                self.alignment(head, ranges),
            ];
            steps.extend(placements.into_iter().flatten().map(Step::Place));
            if is_repeated && adjoins.is_some() {
                steps.push(Step::Section { base, begin: head.begin, size: head.size });
            }
            self.placements.has_moving_part |=
                is_repeated && !is_spanned && part.is_some_and(|part| part.may_move());
            self.placements.parts.extend(part);
        }
        steps
    }

    /// A loop is lowered before it is known what else the directive has, so it says all that might
    /// matter.
    pub fn drop_needless_placements(&self, steps: &mut Vec<Step>, walks: &mut [Walk]) {
        let Placements { parts, has_moving_part, by_lowest, .. } = &self.placements;
        let has_siblings = *has_moving_part || may_meet(self.types, parts);
        let is_needed = |step: &Step| match step {
            Step::Place(Placement::Extent { .. }) => has_siblings,
            Step::Section { base, .. } => by_lowest.contains(base),
            _ => true,
        };
        walks
            .iter_mut()
            .map(|walk| &mut walk.body)
            .chain([steps])
            .for_each(|steps| retain(steps, &is_needed));
    }

    pub fn kernel_reaches(&self, range: &Range) -> bool {
        self.kind() == DirectiveKind::Target
            && range.block.variable.is_none_or(|index| self.directive.operands[index].used)
    }

    fn extent(&mut self, head: &Entry, part: &Part, range: &Range) -> Placement {
        let mut end = part.end;
        // A flexible array member lies past the end of its struct.
        if range.member_array.is_some_and(|(_, size)| size.is_none_or(|size| size == 0)) {
            let bytes = self.terms.bytes(head.size);
            let last = self.terms.add(head.begin, bytes);
            end = self.terms.order(end, last).1;
        }
        Placement::Extent { begin: part.begin, end }
    }

    /// For each struct, by its address, the offsets between which lie the pointers that are followed.
    fn followed_pointers(&mut self, groups: &[Vec<Range>]) -> FxHashMap<Quantity, (i64, i64)> {
        let mut found = FxHashMap::default();
        let nearest = groups.iter().filter_map(|ranges| ranges[0].block.holder.as_deref());
        for pointer in nearest.flat_map(|pointer| [pointer].into_iter().chain(pointer.holders())) {
            let Some(owner) = pointer.owner.filter(|_| self.kind() != DirectiveKind::Target) else {
                continue;
            };
            if let Some(offset) = pointer.offset.beyond(owner.offset) {
                let begin = self.terms.add(pointer.block.base, owner.offset);
                let (low, high) = found.entry(begin).or_insert((offset, offset));
                (*low, *high) = (offset.min(*low), (offset + POINTER_BYTES).max(*high));
            }
        }
        found
    }

    /// A later kernel may need the pointers of a struct that enters in part. A small struct keeps a
    /// place for all of them, and a large one for those that this directive follows.
    fn room(
        &mut self,
        head: &Entry,
        part: &Part,
        range: &Range,
        followed: &FxHashMap<Quantity, (i64, i64)>,
    ) -> Option<Placement> {
        let (ty, size) = (range.owner?.ty, part.end.beyond(part.begin)?);
        if self.kind() == DirectiveKind::Target || self.config.unified_memory {
            return None;
        }
        let (low, high) = if size <= SMALL_GAP { (0, size) } else { *followed.get(&part.begin)? };
        let own = head.begin.beyond(part.begin).zip(head.size.as_constant());
        let (start, end) = own.map_or((high, high), |(start, len)| (start, start + len));
        let holds_pointer = |from: i64, to: i64| {
            from < to && self.types.holds_pointer_in(ty, from as u64..to as u64)
        };
        if !holds_pointer(low, start) && !holds_pointer(end, high) {
            return None;
        }
        let (low, high) = match own {
            Some(_) => (low.min(start), high.max(end)),
            None => (0, size),
        };
        Some(Placement::Room { begin: part.begin.plus(low), end: part.begin.plus(high) })
    }

    /// A kernel may count on the alignment of the variable and the struct around what is listed.
    fn alignment(&self, head: &Entry, ranges: &[Range]) -> Option<Placement> {
        let of_owner = |range: &Range| Some(self.types.get(range.owner?.ty).ok()?.align());
        let each =
            |range: &Range| range.align.max(range.block.align).max(of_owner(range).unwrap_or(1));
        let align = ranges.iter().filter(|range| !range.block.resident).map(each).max()?;
        (align > DEFAULT_ALIGN).then_some(Placement::Align { address: head.begin, align })
    }
}
