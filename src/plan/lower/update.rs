//! The entries of `target update`.

use rustc_hash::FxHashSet;

use super::{Gaps, group};
use crate::error::error;
use crate::plan::expand::Range;
use crate::plan::planning::Planning;
use crate::plan::resolve::Block;
use crate::plan::{Entry, Quantity, Size, Sources};

impl Planning<'_> {
    /// Members of one struct that go the same way are merged across padding.
    pub(super) fn lower_update(&mut self, mut ranges: Vec<Range>) -> Vec<Entry> {
        ranges.retain(|range| !range.request.motion.is_empty() && !range.is_empty());
        let mut entries = Vec::new();
        for mut ranges in group(ranges) {
            self.refuse_both_ways(&ranges);
            let class = |range: &Range| range.request.update_flags().bits();
            ranges.sort_by_key(|range| (class(range), range.start, range.size.count));
            ranges.dedup_by_key(|range| (class(range), range.start, range.size));
            // The stock runtime would skip a merged entry if one of its members were absent.
            let merges = !self.is_stock();
            for alike in ranges.chunk_by(|a, b| merges && class(a) == class(b)) {
                for run in self.merge_runs(alike.iter(), None, Gaps::Padding) {
                    entries.push(self.update_entry(
                        &alike[0],
                        run.start,
                        Size::bytes(run.len),
                        run.sources,
                    ));
                }
                for range in alike.iter().filter(|range| range.end().is_none()) {
                    entries.push(self.update_entry(
                        range,
                        range.start,
                        range.size,
                        [range.source][..].into(),
                    ));
                }
            }
        }
        entries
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

    fn update_entry(
        &mut self,
        like: &Range,
        start: Quantity,
        size: Size,
        sources: Sources,
    ) -> Entry {
        let (Block { base, guard, .. }, flags) = (&like.block, like.request.update_flags());
        let begin = self.terms.add(*base, start);
        Entry { guard: *guard, ..Entry::new(*base, begin, size, flags, sources) }
    }
}
