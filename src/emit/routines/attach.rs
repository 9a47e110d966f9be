//! Pointer attachment, where the runtime's ATTACH entries are not enough.

use crate::OffloadMappingFlags as Flags;
use crate::abi::functions;
use crate::emit::Builder;
use crate::emit::list::{Column, List};
use crate::emit::word::Code;

/// Before anything is mapped, forces each attachment whose pointer or pointee is about to be new.
///
/// The runtime keeps new ranges by their first address, so a member that starts where its parent
/// does makes it forget the rest of the parent. It also searches them all for each attachment.
pub(super) fn decide_attachments<B: Builder>(list: &List<'_, B>) {
    list.each_with(Flags::ATTACH, |arrays, position, ty| {
        let is_absent = |column| list.is_absent(arrays.get(column, position));
        let is_new = || is_absent(Column::Begin).equals(0).then_or(|| is_absent(Column::Base), 1);
        ty.lacks(Flags::ALWAYS).and_then(is_new).then(|| arrays.add_flags(position, Flags::ALWAYS));
    });
}

/// Does the forced attachments for a runtime that has no ATTACH entries. PTR_AND_OBJ would
/// allocate an absent pointer, null a pointer to an absent pointee, and count the pointee.
pub(super) fn attach<B: Builder>(list: &List<'_, B>) {
    let builder = list.builder();
    list.each_with(Flags::ATTACH, |arrays, position, ty| {
        let [pointer, pointee, _, _, name] = arrays.entry(position);
        ty.has(Flags::ALWAYS)
            .and_then(|| (list.is_absent(pointer) | list.is_absent(pointee)).equals(0))
            .then(|| {
                let entry = [
                    pointer,
                    pointee,
                    builder.number(0),
                    builder.number(Flags::PTR_AND_OBJ | Flags::MEMBER_OF),
                    name,
                ];
                list.pass_one(functions::DATA_BEGIN, entry);
                list.pass_one(functions::DATA_END, entry);
            });
    });
}
