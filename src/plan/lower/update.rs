//! The entries of `target update`.

use rustc_hash::FxHashSet;

use super::{Gaps, group};
use crate::OffloadMappingFlags as Flags;
use crate::error::error;
use crate::plan::expand::Range;
use crate::plan::planning::Planning;
use crate::plan::{Entry, Quantity, Size, Sources, Step, Term};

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
                let (first, runs) = (&alike[0], self.merge_runs(alike.iter(), None, Gaps::Padding));
                let mut separate = Vec::new();
                for range in alike {
                    let entry = self.update_entry(range, range.start, range.size, [range.source]);
                    if range.end().is_some() && !range.is_empty() {
                        &mut separate
                    } else {
                        &mut certain
                    }
                    .push(entry);
                }
                let merged: Vec<_> = runs
                    .iter()
                    .map(|run| {
                        self.update_entry(
                            first,
                            run.start,
                            Size::bytes(run.len),
                            run.sources.clone(),
                        )
                    })
                    .collect();

                // The check costs about one entry, unless each entry also rewrites attached pointers.
                let worth = if alike.iter().any(|range| range.holds_pointer) { 1 } else { 2 };
                if first.request.flags.contains(Flags::PRESENT) {
                    certain.extend(merged);
                } else if separate.len() < merged.len() + worth
                    || runs.iter().any(|run| run.start.term != runs[0].start.term)
                {
                    certain.extend(separate);
                } else {
                    let end = self.terms.add(first.block.base, runs[runs.len() - 1].end());
                    let whole = self.terms.intern(Term::InOneBlock(merged[0].begin, end));
                    let [then, otherwise] =
                        [merged, separate].map(|entries| Vec::from_iter(self.append(entries)));
                    checked.push(Step::If {
                        condition: self.terms.guarded(first.block.guard, whole),
                        then,
                        otherwise,
                    });
                }
            }
        }
        self.append(certain).into_iter().chain(checked).collect()
    }

    fn refuse_both_ways(&mut self, ranges: &[Range]) {
        let (inward, outward): (Vec<_>, Vec<_>) =
            ranges.iter().partition(|range| range.request.motion.moves_in());
        let inward: FxHashSet<_> = inward.iter().map(|range| (range.start, range.size)).collect();
        for range in outward.iter().filter(|range| inward.contains(&(range.start, range.size))) {
            let item = self.items[range.source as usize].clone();
            let error = error!(ConflictingClauses, "`{item}` is updated in both directions");
            self.note::<()>(Err(error.with_help("keep it in either `to` or `from`")), Some(&item));
        }
    }

    pub fn update_entry(
        &mut self,
        like: &Range,
        start: Quantity,
        size: Size,
        sources: impl IntoIterator<Item = u32>,
    ) -> Entry {
        let flags = like.request.motion.flags() | (like.request.flags & Flags::PRESENT);
        let entry = Entry::new(
            like.block.base,
            self.terms.add(like.block.base, start),
            size,
            flags,
            Sources::from_iter(sources),
        );
        Entry {
            guard: like.block.guard,
            handling: like.request.handling & crate::plan::Handling::MAY_BE_EMPTY,
            ..entry
        }
    }
}
