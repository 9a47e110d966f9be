//! For the stock runtime, which knows nothing of placement: what shares a block, and the member that
//! it needs to lay one out.

use rustc_hash::FxHashMap;

use super::merged::{Attachment, Unit};
use super::merger::Merger;
use crate::abi::structs::DEFAULT_ALIGN;
use crate::plan::data::{Motion, Size};
use crate::plan::expand::{Piece, Range};

impl Merger<'_> {
    /// Makes one unit of what a kernel reaches from one base, and as Clang does, of all
    /// the members that are listed from one base.
    pub(super) fn merge_by_base(&self, groups: &mut [Vec<Range>]) {
        let is_member = |range: &Range| {
            let is_section = range.member_array.is_some() && !range.inside_element;
            range.owner.filter(|_| !is_section).is_some_and(|owner| {
                let size = self.input.types.size_of(owner.ty).map(|size| Size::bytes(size as i64));
                range.start != owner.offset || size != Ok(range.size)
            })
        };
        let mut firsts = FxHashMap::default();
        for at in 0..groups.len() {
            let Some(range) = groups[at].first() else { continue };
            if self.kernel_reaches(range) || groups[at].iter().any(is_member) {
                let first = *firsts.entry(range.object.base).or_insert(at);
                let ranges = std::mem::take(&mut groups[at]);
                groups[first].extend(ranges);
            }
        }
    }

    /// Where one is needed, ends a unit with a member that covers all of it and copies nothing.
    pub(super) fn adapt_units(&self, units: &mut [Unit], groups: &[Vec<Range>]) {
        let attaches = self.input.runtime.version.has_attach_entries()
            && units.iter().any(|unit| unit.attachment.is_some());
        for (Unit { combined, members, attachment, .. }, ranges) in units.iter_mut().zip(groups) {
            // Clang's mappers attach their pointers every time.
            if let Some(Attachment::ByFirstByte { is_always, .. }) = attachment {
                *is_always |= combined.may_be_empty;
            }
            // A block keeps its offset from an aligned address only if a member follows its entry.
            let owner = ranges[0].owner.and_then(|owner| self.input.types.get(owner.ty).ok());
            let align = owner.map_or(1, |ty| ty.align().min(DEFAULT_ALIGN)) as i64;
            let offset = combined.begin.beyond(combined.base);
            let is_whole = owner.and_then(|ty| ty.size()).map(|size| size as i64)
                == combined.size.as_constant();
            let needs_padding = members.is_empty()
                && !is_whole
                && offset.map_or(align > 1, |offset| offset % align != 0);
            // 22 notes what is new by its first byte, so a member that starts there shortens the
            // note, and the pointers after that member would not be attached.
            let may_start_block = |member: &Piece| {
                member.begin.beyond(combined.begin).is_none_or(|offset| offset == 0)
            };
            let hides_pointers = attaches
                && ranges.iter().any(|range| range.holds_pointer)
                && members.iter().any(may_start_block);
            if self.input.enters() && (needs_padding || hides_pointers) {
                members.push(Piece { motion: Motion::empty(), ..combined.clone() });
            }
        }
    }
}
