//! The entries of `target update`.

use rustc_hash::FxHashSet;

use super::{Gaps, Run, group};
use crate::OffloadMappingFlags as Flags;
use crate::error::error;
use crate::plan::expand::Range;
use crate::plan::planning::Planning;
use crate::plan::resolve::Block;
use crate::plan::{Entry, Handling, Quantity, Size, Step, Term};

impl Planning<'_> {
    /// An update of bytes that are only partly present does nothing. So members are merged only
    /// under `present`, or where the running program has found them in one block.
    pub(super) fn lower_update(&mut self, mut ranges: Vec<Range>) -> Vec<Step> {
        ranges.retain(|range| {
            !range.request.motion.is_empty()
                && (!range.is_empty() || range.request.flags.contains(Flags::PRESENT))
        });
        let (mut certain, mut checked) = (Vec::new(), Vec::new());
        for mut ranges in group(ranges) {
            self.refuse_both_ways(&ranges);
            let class = |range: &Range| (range.request.motion.bits(), range.request.flags.bits());
            ranges.sort_by_key(|range| (class(range), range.start, range.size.count));
            ranges.dedup_by_key(|range| (class(range), range.start, range.size));
            for alike in ranges.chunk_by(|a, b| class(a) == class(b)) {
                checked.extend(self.update_alike(alike, &mut certain));
            }
        }
        self.append(certain).into_iter().chain(checked).collect()
    }

    /// Updates ranges of one struct that go the same way, by entries that it adds to `certain`, and
    /// perhaps by a step that chooses between merged and separate ones.
    fn update_alike(&mut self, alike: &[Range], certain: &mut Vec<Entry>) -> Option<Step> {
        let first = &alike[0];
        let mut separate = Vec::new();
        for range in alike {
            let mut entry = self.update_entry(range, range.start, range.size, [range.source]);
            entry.handling.set(Handling::DIRECT, self.is_direct(range));
            if range.end().is_some() && !range.is_empty() {
                separate.push(entry);
            } else {
                certain.push(entry);
            }
        }
        let runs = self.merge_runs(alike.iter(), None, Gaps::Padding);
        let are_direct = alike.iter().all(|range| self.is_direct(range));
        let entry = |run: &Run| {
            let mut entry =
                self.update_entry(first, run.start, Size::bytes(run.len), run.sources.clone());
            entry.handling.set(Handling::DIRECT, are_direct);
            entry
        };
        let merged: Vec<_> = runs.iter().map(entry).collect();
        if first.request.flags.contains(Flags::PRESENT) {
            certain.extend(merged);
            return None;
        }

        // The check costs about one entry, unless each entry also rewrites attached pointers.
        let worth = if alike.iter().any(|range| range.holds_pointer) { 1 } else { 2 };
        if separate.len() < merged.len() + worth
            || runs.iter().any(|run| run.start.term != runs[0].start.term)
        {
            certain.extend(separate);
            return None;
        }
        let end = self.terms.add(first.block.base, runs[runs.len() - 1].end());
        let whole = self.terms.intern(Term::InOneBlock(merged[0].begin, end));
        let [then, otherwise] =
            [merged, separate].map(|entries| Vec::from_iter(self.append(entries)));
        Some(Step::If { condition: self.terms.guarded(first.block.guard, whole), then, otherwise })
    }

    /// Whether the range lies beside pointers that the runtime would rewrite: on the host, or once
    /// for each round of an iterator.
    fn is_direct(&self, range: &Range) -> bool {
        let owner = range.owner.and_then(|owner| self.types.get(owner.ty).ok());
        !range.holds_pointer
            && owner.is_some_and(|owner| owner.holds_pointer())
            && (range.request.motion.moves_out()
                || self.joins.iterated.contains_key(&range.block.base))
    }

    fn refuse_both_ways(&mut self, ranges: &[Range]) {
        let (inward, outward): (Vec<_>, Vec<_>) =
            ranges.iter().partition(|range| range.request.motion.moves_in());
        let inward: FxHashSet<_> = inward.iter().map(|range| (range.start, range.size)).collect();
        for range in outward.iter().filter(|range| inward.contains(&(range.start, range.size))) {
            let item = self.items[range.source as usize].clone();
            let error = error!(ConflictingClauses, "`{item}` is updated in both directions");
            self.report(error.with_help("keep it in either `to` or `from`"), Some(&item));
        }
    }

    pub fn update_entry(
        &mut self,
        like: &Range,
        start: Quantity,
        size: Size,
        sources: impl IntoIterator<Item = u32>,
    ) -> Entry {
        let Block { base, guard, .. } = like.block;
        let begin = self.terms.add(base, start);
        let handling = like.request.handling & Handling::MAY_BE_EMPTY;
        Entry {
            guard,
            handling,
            ..Entry::new(base, begin, size, like.request.update_flags(), sources)
        }
    }
}
