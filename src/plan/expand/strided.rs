//! Places that need not be contiguous.

use super::{Range, Scope, Subject};
use crate::OffloadMappingFlags as Flags;
use crate::error::Result;
use crate::plan::planning::Planning;
use crate::plan::resolve::Located;
use crate::plan::{Axis, Entry, Quantity, Size};

impl Planning<'_> {
    pub(super) fn add_update(
        &mut self,
        scope: &mut Scope,
        located: Located,
        subject: Subject<'_>,
    ) -> Result<()> {
        let size = self.element_size(&located)?;
        if matches!(located.dimensions[..], [] | [_])
            && located.dimensions.iter().all(|only| only.stride == size)
        {
            scope.ranges.push(self.range(&located, subject)?);
        } else {
            let range = self.range_of(&located, Size::bytes(0), subject)?;
            let entry = self.pieces_of(&range, &located, size, subject.request.update_flags());
            scope.steps.extend(self.append_one(entry));
        }
        Ok(())
    }

    /// The entry that copies a place's elements, which are `size` bytes long, and not their gaps.
    pub(super) fn pieces_of(
        &mut self,
        range: &Range,
        located: &Located,
        size: Quantity,
        flags: Flags,
    ) -> Entry {
        let (mut len, mut axes) = (size, located.dimensions.to_vec());
        if let Some(last) = axes.pop_if(|last| last.stride == size) {
            len = self.terms.checked_mul(last.count, size);
        }
        let begin = self.address(located);
        self.strided(range, begin, len, axes, flags)
    }

    pub(super) fn strided(
        &self,
        range: &Range,
        begin: Quantity,
        len: Quantity,
        axes: Vec<Axis>,
        flags: Flags,
    ) -> Entry {
        let entry =
            Entry::new(begin, begin, Size::bytes(len), flags | Flags::NON_CONTIG, [range.source]);
        Entry { axes, guard: range.block.guard, ..entry }
    }
}
