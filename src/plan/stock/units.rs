//! What shares a block, and the member that libomptarget needs to lay one out.

use rustc_hash::FxHashMap;

use crate::OffloadMappingFlags as Flags;
use crate::abi::structs::DEFAULT_ALIGN;
use crate::plan::expand::Range;
use crate::plan::lower::Unit;
use crate::plan::planning::Planning;
use crate::plan::{Entry, Size};

impl Planning<'_> {
    /// Makes one combined entry of what a kernel reaches from one base, and as Clang does, of all
    /// the members that are listed from one base.
    pub fn join_groups(&self, groups: &mut [Vec<Range>]) {
        let is_member = |range: &Range| {
            let is_section = range.member_array.is_some() && !range.inside_element;
            range.owner.filter(|_| !is_section).is_some_and(|owner| {
                let size = self.types.size_of(owner.ty).map(|size| Size::bytes(size as i64));
                range.start != owner.offset || size != Ok(range.size)
            })
        };
        let mut firsts = FxHashMap::default();
        for at in 0..groups.len() {
            let Some(range) = groups[at].first() else { continue };
            if self.kernel_reaches(range) || groups[at].iter().any(is_member) {
                let first = *firsts.entry(range.block.base).or_insert(at);
                let ranges = std::mem::take(&mut groups[at]);
                groups[first].extend(ranges);
            }
        }
    }

    /// Where one is needed, ends a unit with a member that covers all of it and copies nothing.
    pub fn adapt_units(&self, units: &mut [Unit], groups: &[Vec<Range>]) {
        let attaches = self.config.runtime.version.has_attach_entries()
            && units.iter().any(|unit| unit.attachment.is_some());
        for (Unit { head, members, attachment, .. }, ranges) in units.iter_mut().zip(groups) {
            // Clang's mappers attach their pointers every time.
            if let Some(attachment) = attachment.as_mut().filter(|_| head.may_be_empty) {
                attachment.flags |= Flags::ALWAYS;
            }
            // A block keeps its offset from an aligned address only if a member follows its entry.
            let owner = ranges[0].owner.and_then(|owner| self.types.get(owner.ty).ok());
            let align = owner.map_or(1, |ty| ty.align().min(DEFAULT_ALIGN)) as i64;
            let offset = head.begin.beyond(head.base);
            let is_whole =
                owner.and_then(|ty| ty.size()).map(|size| size as i64) == head.size.as_constant();
            let needs_padding = members.is_empty()
                && !is_whole
                && offset.map_or(align > 1, |offset| offset % align != 0);
            // 22 notes what is new by its first byte, so a member that starts there shortens the
            // note, and the pointers after that member would not be attached.
            let may_start_block =
                |member: &Entry| member.begin.beyond(head.begin).is_none_or(|offset| offset == 0);
            let hides_pointers = attaches
                && ranges.iter().any(|range| range.holds_pointer)
                && members.iter().any(may_start_block);
            if self.enters() && (needs_padding || hides_pointers) {
                let flags = (head.flags & Flags::OF_MEMBERS) | Flags::MEMBER_OF;
                members.push(Entry { flags, ..head.clone() });
            }
        }
    }
}

/// Has each member that names a parent name the entry that it now follows. After a loop, positions
/// are not known, and emitted code fills them in.
pub(super) fn renumber_parents(entries: &mut [Entry]) {
    let mut head = 0;
    for (position, entry) in entries.iter_mut().enumerate() {
        if entry.flags.parent().is_none() {
            head = position;
        } else {
            entry.flags =
                entry.flags.with_member_of(Flags::member_of(head).unwrap_or(Flags::MEMBER_OF));
        }
    }
}
