//! A table of disjoint ranges that is read and changed in batches of ascending addresses.
//!
//! A B-tree would search from its root for each element of a deep copy. Here a [`Cursor`] steps to the
//! next one, and a batch goes in or out by whole pages.

use crate::bytes::Bytes;

const PAGE_ITEMS: usize = 128;
/// Emptied pages that are kept, so that a deep copy in a loop does not return them to the system.
const SPARE_PAGES: usize = 256;

pub trait Placed: Clone + Default {
    fn bytes(&self) -> Bytes;
}

#[derive(Debug)]
struct Page<T> {
    /// That of the last item.
    end: usize,
    items: Vec<T>,
}

#[derive(Debug, Default)]
pub struct Sorted<T> {
    /// None is empty.
    pages: Vec<Page<T>>,
    spare: Vec<Vec<T>>,
}

/// Reads a table at ascending addresses. As an iterator, it gives the items from its position on.
#[derive(Debug)]
pub struct Cursor<'a, T> {
    /// The rest of the current page.
    items: &'a [T],
    later_pages: &'a [Page<T>],
}

impl<T> Clone for Cursor<'_, T> {
    fn clone(&self) -> Self {
        Self { ..*self }
    }
}

impl<'a, T: Placed> Cursor<'a, T> {
    /// Moves on to the first item that ends after `address`.
    #[inline(always)]
    pub fn advance(&mut self, address: usize) -> Option<&'a T> {
        match self.items {
            [this, ..] if this.bytes().end > address => Some(this),
            [_, next, ..] if next.bytes().end > address => {
                self.items = &self.items[1..];
                Some(next)
            }
            [] if self.later_pages.is_empty() => None,
            _ => self.search(address),
        }
    }

    #[inline(never)]
    fn search(&mut self, address: usize) -> Option<&'a T> {
        if self.items.last().is_none_or(|last| last.bytes().end <= address) {
            self.later_pages =
                &self.later_pages[self.later_pages.partition_point(|page| page.end <= address)..];
            self.items = self.later_pages.split_off_first().map_or(&[], |page| &page.items);
        }
        self.items = &self.items[self.items.partition_point(|item| item.bytes().end <= address)..];
        self.items.first()
    }

    /// Moves on to `bytes`, and gives the items that overlap them.
    #[inline(always)]
    pub fn overlapping(&mut self, bytes: Bytes) -> impl Iterator<Item = &'a T> + use<'a, T> {
        self.advance(bytes.begin);
        self.clone().take_while(move |item| item.bytes().begin < bytes.end)
    }
}

impl<'a, T> Iterator for Cursor<'a, T> {
    type Item = &'a T;

    #[inline(always)]
    fn next(&mut self) -> Option<&'a T> {
        if self.items.is_empty() {
            self.items = &self.later_pages.split_off_first()?.items;
        }
        self.items.split_off_first()
    }
}

impl<T: Placed> Sorted<T> {
    pub fn overlapping(&self, bytes: Bytes) -> impl Iterator<Item = &T> {
        self.iter().overlapping(bytes)
    }

    /// The last item that ends at or before `address`.
    pub fn before(&self, address: usize) -> Option<&T> {
        let (earlier, later) =
            self.pages.split_at(self.pages.partition_point(|page| page.end <= address));
        let items = later.first().map_or(&[][..], |page| &page.items);
        let items = &items[..items.partition_point(|item| item.bytes().end <= address)];
        items.last().or_else(|| earlier.last()?.items.last())
    }

    /// A cursor at the start.
    pub fn iter(&self) -> Cursor<'_, T> {
        let mut later_pages = &self.pages[..];
        Cursor { items: later_pages.split_off_first().map_or(&[], |page| &page.items), later_pages }
    }

    /// Adds items that ascend, and overlap none that are here.
    pub fn insert<S>(&mut self, mut sources: &[S], item: impl Fn(&S) -> T) {
        let mut split_off = Vec::new();
        while let Some(first) = sources.first() {
            if self.pages.is_empty() {
                self.pages.push(Page { end: 0, items: self.spare.pop().unwrap_or_default() });
            }
            let last_page = self.pages.len() - 1;
            let number =
                self.pages[..last_page].partition_point(|p| p.end <= item(first).bytes().begin);
            let page = &mut self.pages[number];
            let limit = if number == last_page { usize::MAX } else { page.end };
            let own;
            (own, sources) =
                sources.split_at(sources.partition_point(|each| item(each).bytes().begin < limit));

            let total = page.items.len() + own.len();
            if total <= PAGE_ITEMS {
                merge(&mut page.items, own.iter().map(&item), |item| item.bytes().begin);
            } else {
                let mut fresh = || self.spare.pop().unwrap_or_default();
                let old = std::mem::take(&mut page.items);
                let mut all = merged(&old, own, &item);
                let per_page = total.div_ceil(total.div_ceil(PAGE_ITEMS));
                let mut filled = (0..total).step_by(per_page).map(|done| {
                    let (mut items, len) = (fresh(), per_page.min(total - done));
                    items.reserve_exact(len);
                    items.extend(all.by_ref().take(len));
                    Page { end: items[len - 1].bytes().end, items }
                });
                *page = filled.next().expect("there are more items than one page holds");
                split_off.extend(filled);
            }
            page.end = page.items.last().map_or(0, |last| last.bytes().end);
        }
        merge(&mut self.pages, split_off.into_iter(), |page| page.end);
    }

    /// Removes the items that overlap these ascending ranges.
    pub fn remove(&mut self, ranges: &[Bytes]) {
        let mut any_emptied = false;
        for range in ranges {
            let first = self.pages.partition_point(|page| page.end <= range.begin);
            for page in &mut self.pages[first..] {
                let is_last = page.end >= range.end;
                let from = page.items.partition_point(|item| item.bytes().end <= range.begin);
                let to = page.items.partition_point(|item| item.bytes().begin < range.end);
                page.items.drain(from..to);
                // An empty page keeps its end, and so its place in the order, until it goes.
                match page.items.last() {
                    Some(last) => page.end = last.bytes().end,
                    None => any_emptied = true,
                }
                if (1..page.items.capacity() / 16).contains(&page.items.len()) {
                    page.items.shrink_to(page.items.len() * 4);
                }
                if is_last {
                    break;
                }
            }
        }
        if any_emptied {
            for page in self.pages.extract_if(.., |page| page.items.is_empty()) {
                if self.spare.len() < SPARE_PAGES {
                    self.spare.push(page.items);
                }
            }
        }
    }
}

/// Merges ascending items into ascending ones, from the back.
fn merge<T>(into: &mut Vec<T>, items: impl Iterator<Item = T>, key: impl Fn(&T) -> usize) {
    let old = into.len();
    into.extend(items);
    let (olds, news) = into.split_at(old);
    let (Some(first), Some(last)) = (news.first(), news.last()) else { return };
    let (start, count) = (olds.partition_point(|each| key(each) <= key(first)), news.len());
    match olds.get(start).map(|next| key(next) > key(last)) {
        None => {}
        Some(true) => into[start..].rotate_right(count),
        Some(false) => into[start..].sort_by_key(key),
    }
}

/// The items of both, ascending.
fn merged<'a, T: Placed, S>(
    mut old: &'a [T],
    mut new: &'a [S],
    item: &'a impl Fn(&S) -> T,
) -> impl Iterator<Item = T> {
    std::iter::from_fn(move || match (old.first(), new.first().map(item)) {
        (Some(first), Some(next)) if first.bytes().begin < next.bytes().begin => {
            old.split_off_first().cloned()
        }
        (_, Some(next)) => new.split_off_first().map(|_| next),
        (_, None) => old.split_off_first().cloned(),
    })
}
