//! The entries that attach pointers.

use crate::OffloadMappingFlags as Flags;
use crate::abi::structs::POINTER_BYTES;
use crate::clause::{DirectiveKind, PlaceKind};
use crate::plan::expand::Range;
use crate::plan::planning::Planning;
use crate::plan::{Entry, Pointee, Quantity, Size, Terms, Walk};

/// The walk that maps these ranges, if no entry of their own does.
pub(super) fn walk_of(ranges: &[Range]) -> Option<u32> {
    ranges[0].role.walk().filter(|_| ranges.iter().all(|range| range.role.walk().is_some()))
}

/// The byte that a pointee is looked up by: the first that a mapper lists, unless it is empty.
fn first_mapped(terms: &mut Terms, begin: Quantity, size: Size, unlisted: i64) -> Quantity {
    let skipped = terms.guarded(Some(size.count), unlisted.into());
    terms.add(begin, skipped)
}

impl Planning<'_> {
    /// The entry that attaches the pointer which led to these ranges, if one did.
    pub(super) fn attachment(&mut self, head: &Entry, ranges: &[Range]) -> Option<Entry> {
        let pointer = ranges[0].block.holder.as_ref().filter(|_| self.enters())?;
        let address = self.address(pointer);
        let is_linked = ranges[0].block.depth == 0;
        if is_linked && self.may_be_partly_present(head, ranges) {
            // ATTACH would look only at the first byte, which may lie outside the present part.
            let flags = (head.flags & Flags::OF_MEMBERS) | Flags::MEMBER_OF | Flags::PTR_AND_OBJ;
            return Some(Entry { base: address, flags, ..head.clone() });
        }

        // A `link` variable must be reachable, whatever has made it present.
        let always = is_linked || ranges.iter().any(|range| range.request.attach_always);
        let mut flags = Flags::ATTACH;
        flags.set(Flags::ALWAYS, always);
        let own = ranges.iter().filter(|range| range.role.walk().is_none());
        let unlisted = own.map(|range| range.unlisted_prefix).min().unwrap_or(0);
        let first = first_mapped(&mut self.terms, head.begin, head.size, unlisted);
        let mut entry =
            Entry::new(address, first, Size::bytes(POINTER_BYTES), flags, head.sources.clone());
        entry.guard = head.guard;
        entry.pointee = Some(Pointee { size: head.size, walk: walk_of(ranges) });
        Some(entry)
    }

    /// Whether this is a variable that a region uses implicitly, with an entry outside any loop.
    fn may_be_partly_present(&self, head: &Entry, ranges: &[Range]) -> bool {
        let is_whole = |range: &Range| {
            matches!(self.items[range.source as usize].place.kind(), PlaceKind::Variable(..))
        };
        self.kind() == DirectiveKind::Target
            && head.flags.contains(Flags::IMPLICIT)
            && ranges.iter().any(is_whole)
            && !self.placements.iterated.contains_key(&head.base)
    }

    /// Gives the ATTACH entries what was not known when they were made.
    pub fn finish_attachments(&mut self, walks: &[Walk]) {
        for entry in &mut self.entries {
            if let Some(Pointee { size, walk: Some(walk) }) = entry.pointee {
                let unlisted = walks[walk as usize].first_byte;
                entry.begin = first_mapped(&mut self.terms, entry.begin, size, unlisted);
            }
        }
    }
}
