//! Ranges of addresses.

use std::fmt;

/// The size of a pointer that is attached.
pub const POINTER: usize = size_of::<usize>();

/// The addresses from `begin` up to `end`, on the host or on a device.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bytes {
    pub begin: usize,
    pub end: usize,
}

impl Bytes {
    pub fn at(begin: usize, len: usize) -> Self {
        Self { begin, end: begin.saturating_add(len) }
    }

    pub fn len(self) -> usize {
        self.end - self.begin
    }

    pub fn is_empty(self) -> bool {
        self.begin >= self.end
    }

    pub fn contains(self, inner: Self) -> bool {
        self.begin <= inner.begin && inner.end <= self.end
    }

    /// The bytes that both have. It is empty if there are none.
    pub fn within(self, other: Self) -> Self {
        let begin = self.begin.max(other.begin);
        Self { begin, end: self.end.min(other.end).max(begin) }
    }

    /// Both, and what lies between.
    pub fn hull(self, other: Self) -> Self {
        Self { begin: self.begin.min(other.begin), end: self.end.max(other.end) }
    }
}

impl fmt::Debug for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}..{:#x}", self.begin, self.end)
    }
}

/// Sorts the ranges, and makes one of those that overlap.
pub fn merge_overlapping(ranges: &mut Vec<Bytes>) {
    ranges.sort();
    ranges.dedup_by(|later, kept| {
        let overlaps = later.begin < kept.end;
        if overlaps {
            kept.end = kept.end.max(later.end);
        }
        overlaps
    });
}

/// The one among sorted, disjoint `ranges` that is the first to overlap `bytes`.
pub fn first_overlap(ranges: &[Bytes], bytes: Bytes) -> Option<Bytes> {
    let next = ranges.get(ranges.partition_point(|range| range.end <= bytes.begin))?;
    (next.begin < bytes.end).then_some(*next)
}

/// `count` rows of equal length, each `stride` bytes after the one before. They do not overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rows {
    pub first: Bytes,
    pub count: usize,
    pub stride: usize,
}

impl Rows {
    pub fn one(bytes: Bytes) -> Self {
        Self { first: bytes, count: 1, stride: bytes.len() }
    }

    /// From the first row to the last.
    pub fn span(self) -> Bytes {
        Bytes { end: self.first.end + (self.count - 1) * self.stride, ..self.first }
    }

    pub fn row(self, index: usize) -> Bytes {
        Bytes::at(self.first.begin + index * self.stride, self.first.len())
    }

    pub fn iter(self) -> impl Iterator<Item = Bytes> {
        (0..self.count).map(move |index| self.row(index))
    }

    /// The same rows, up to `most` at a time.
    pub fn chunks(self, most: usize) -> impl Iterator<Item = Self> {
        let starts = (0..self.count).step_by(most);
        starts.map(move |at| Self { first: self.row(at), count: most.min(self.count - at), ..self })
    }

    /// The numbers of the rows that overlap `bytes`.
    pub fn overlapping(self, bytes: Bytes) -> std::ops::Range<usize> {
        let ended = (bytes.begin + 1).saturating_sub(self.first.end).div_ceil(self.stride);
        let begun = bytes.end.saturating_sub(self.first.begin).div_ceil(self.stride);
        ended..begun.min(self.count)
    }
}
