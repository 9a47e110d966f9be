//! Ranges of addresses.

use std::ops::Range;

pub fn overlap(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}

pub fn contains(outer: &Range<u64>, inner: &Range<u64>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

pub fn overlap_in_part(a: &Range<u64>, b: &Range<u64>) -> bool {
    overlap(a, b) && !contains(a, b) && !contains(b, a)
}

/// From the lowest to the highest address.
pub fn hull<'r>(ranges: impl IntoIterator<Item = &'r Range<u64>>) -> Option<Range<u64>> {
    ranges.into_iter().cloned().reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
}

/// Joins the ranges that overlap, and if `adjacent_too`, those that touch.
pub fn joined(mut ranges: Vec<Range<u64>>, adjacent_too: bool) -> Vec<Range<u64>> {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|later, earlier| {
        let joins = later.start < earlier.end + u64::from(adjacent_too);
        earlier.end = earlier.end.max(if joins { later.end } else { 0 });
        joins
    });
    ranges
}
