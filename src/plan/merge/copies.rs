//! The fewest copies that move what the ranges of one unit ask for.

use super::merger::Merger;
use crate::plan::data::{ItemIds, Motion, Quantity, Size};
use crate::plan::expand::{Gaps, Range, SMALL_GAP, merge_runs};

pub(super) struct Transfer {
    pub start: Quantity,
    pub size: Size,
    pub motion: Motion,
    pub items: ItemIds,
}

/// What a transfer can be for. One with no motion is there so that a length gets checked.
const PURPOSES: [Motion; 5] =
    [Motion::TO, Motion::FROM, Motion::ALWAYS_TO, Motion::ALWAYS_FROM, Motion::empty()];

fn wants(range: &Range, purpose: Motion, hull: (Quantity, Size)) -> bool {
    let motion = range.request.motion;
    if purpose.is_empty() {
        range.end().is_none() && (range.start, range.size) != hull && !motion.moves_out()
    } else {
        motion.contains(purpose)
    }
}

impl Merger<'_> {
    /// The transfers for these ranges, given the start and size of their hull.
    pub(super) fn copies(&self, ranges: &[&Range], hull: (Quantity, Size)) -> Vec<Transfer> {
        let (start, size) = hull;
        let whole = size.as_constant().map(|len| (start, len));
        let mut copies = Vec::new();
        for motion in PURPOSES {
            let gaps = if motion == Motion::TO { Gaps::Small } else { Gaps::Padding };
            let is_wanted = |range: &Range| wants(range, motion, hull);
            let chosen = || ranges.iter().copied().filter(|range| is_wanted(range));
            if chosen().next().is_none() {
                continue;
            }
            if gaps == Gaps::Small && whole.is_none() && self.can_copy_hull_in(ranges, is_wanted) {
                copies.push(Transfer { start, size, motion, items: ItemIds::new() });
                continue;
            }
            for run in merge_runs(self.input.types, chosen(), whole, gaps) {
                copies.push(Transfer {
                    start: run.start,
                    size: Size::bytes(run.len),
                    motion,
                    items: run.items,
                });
            }
            for range in chosen().filter(|range| range.end().is_none()) {
                let items = ItemIds::from_slice(&[range.item]);
                copies.push(Transfer { start: range.start, size: range.size, motion, items });
            }
        }
        merge_directions(&mut copies);
        copies
    }

    /// Whether a hull of run-time size holds little besides what is to be copied in.
    fn can_copy_hull_in(&self, ranges: &[&Range], wanted: impl Fn(&Range) -> bool) -> bool {
        let is_small = |range: &Range| {
            range.owner.is_some_and(|owner| {
                self.input.types.size_of(owner.ty).is_ok_and(|size| size as i64 <= SMALL_GAP)
            })
        };
        ranges.iter().all(|range| is_small(range) && (wanted(range) || range.end().is_some()))
    }
}

/// Makes one transfer of those that move the same bytes in and out.
fn merge_directions(copies: &mut Vec<Transfer>) {
    let key =
        |copy: &Transfer| (copy.start, copy.size.count, copy.size.unit, copy.motion.is_always());
    copies.sort_unstable_by_key(key);
    copies.dedup_by(|later, kept| {
        let same = key(later) == key(kept);
        if same {
            kept.motion |= later.motion;
            kept.items.append(&mut later.items);
        }
        same
    });
}
