//! Pointer attachment, where the runtime's ATTACH entries are not enough.

use crate::OffloadMappingFlags as Flags;
use crate::abi::functions;
use crate::clause::BinaryOp;
use crate::emit::Builder;
use crate::emit::list::{Column, List};
use crate::emit::word::{Code, Word};
use crate::plan::Handling;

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

/// The runtime replaces its record of an attached pointer only if the device's value changes. So
/// a present pointer that is about to get a new pointee is first attached by way of itself.
///
/// These entries arrive with their pointee's size, and leave with their own.
pub(super) fn forget_attachments<'b, B: Builder>(list: &List<'b, B>) {
    let (builder, arrays, len) = (list.builder(), list.arrays(), list.len());
    let zero = builder.number(0);
    // `low..high` is the latest holder that was found absent.
    builder.repeat_while(
        [zero; 3],
        |[position, ..]| position.less_than(len),
        |[position, low, high]| {
            let [pointer, begin, size, ty, name] = arrays.entry(position);
            ty.has(Handling::REATTACH).then(|| {
                arrays.set(Column::Size, position, 8);
                let unknown = size.differs_from(0)
                    & (pointer - low).binary(BinaryOp::Below, high - low).equals(0);
                let is_stale =
                    || list.is_absent(pointer).equals(0).and_then(|| list.is_absent(begin));
                unknown.and_then(is_stale).then(|| attach_now(list, ty, pointer, pointer, name));
            });
            let absent = ty
                .has(Handling::HOLDER)
                .and_then(|| list.is_absent(begin) & ty.lacks(Flags::IMPLICIT));
            [position + 1, absent.select(begin, low), absent.select(begin + size, high)]
        },
    );
}

/// Does the forced attachments for a runtime that has no ATTACH entries.
pub(super) fn attach<B: Builder>(list: &List<'_, B>) {
    list.each_with(Flags::ATTACH, |arrays, position, ty| {
        let [pointer, pointee, _, _, name] = arrays.entry(position);
        let both_present = || (list.is_absent(pointer) | list.is_absent(pointee)).equals(0);
        ty.has(Flags::ALWAYS)
            .and_then(both_present)
            .then(|| attach_now(list, ty, pointer, pointee, name));
    });
}

/// Attaches a present pointer to a present pointee. LITERAL hides ATTACH from a runtime that does
/// not know it; PTR_AND_OBJ serves there, but counts the pointee, which an exit takes back.
fn attach_now<'b, B: Builder>(
    list: &List<'b, B>,
    ty: Word<'b, B>,
    pointer: Word<'b, B>,
    pointee: Word<'b, B>,
    name: Word<'b, B>,
) {
    let is_old = ty.has(Flags::LITERAL);
    let flags = is_old.select(Flags::PTR_AND_OBJ | Flags::MEMBER_OF, Flags::ATTACH | Flags::ALWAYS);
    let entry = [pointer, pointee, is_old.select(0, 8), flags, name];
    list.pass_one(functions::DATA_BEGIN, entry);
    is_old.then(|| list.pass_one(functions::DATA_END, entry));
}
