//! Pointer attachment. OpenMP attaches a pointer when it or its pointee is newly mapped.
//!
//! The runtime can decide that itself, but it searches all new ranges for each pointer, and loses
//! a range to any member that starts at the same address. Asking beforehand is exact and linear,
//! and a look-up costs far less than the entry that it often saves.

use crate::OffloadMappingFlags as Flags;
use crate::abi::functions;
use crate::clause::BinaryOp;
use crate::emit::Builder;
use crate::emit::list::{Arrays, Column, List, frame};
use crate::emit::word::{Code, Word};
use crate::plan::Handling;

/// A list up to this length is searched for the entry that maps a pointer.
const SHORT_LIST: i64 = 32;

fn lies_in<'b, B: Builder>(
    address: Word<'b, B>,
    begin: Word<'b, B>,
    size: Word<'b, B>,
) -> Word<'b, B> {
    (address - begin).binary(BinaryOp::Below, size)
}

/// Before anything is mapped, forces, fuses or drops each ATTACH entry.
pub(super) fn decide_attachments<'b, B: Builder>(list: &List<'b, B>) {
    let (builder, arrays, len) = (list.builder(), list.arrays(), list.len());
    // The state is the latest holder, and whether it is absent.
    builder.repeat_while(
        [builder.number(0); 4],
        |[position, ..]| position.less_than(len),
        |[position, low, size, absent]| {
            let ty = arrays.get(Column::Type, position);
            ty.has(Flags::ATTACH).then(|| {
                let pointer = arrays.get(Column::Base, position);
                let known = lies_in(pointer, low, size);
                known.equals(0).then_or(|| list.is_absent(pointer), absent).then_else(
                    || attach_new_pointer(list, &arrays, position, known),
                    || attach_present_pointer(list, &arrays, position),
                );
            });
            // An implicit entry may be partly present.
            let [low, size, absent] = (ty.has(Handling::HOLDER) & ty.lacks(Flags::IMPLICIT))
                .branch(|is_holder| {
                    if !is_holder {
                        return [low, size, absent];
                    }
                    let begin = arrays.get(Column::Begin, position);
                    [begin, arrays.get(Column::Size, position), list.is_absent(begin)]
                });
            [position + 1, low, size, absent]
        },
    );
}

/// The size of the pointee, or 0 if this list does not say.
fn pointee_size<'b, B: Builder>(
    arrays: &Arrays<'b, B>,
    position: Word<'b, B>,
    kind: Handling,
) -> Word<'b, B> {
    arrays.get(Column::Type, position).has(kind).and_then(|| arrays.get(Column::Size, position + 1))
}

/// The pointer is absent. If it `is_held`, an earlier entry is about to map it.
fn attach_new_pointer<'b, B: Builder>(
    list: &List<'b, B>,
    arrays: &Arrays<'b, B>,
    position: Word<'b, B>,
    is_held: Word<'b, B>,
) {
    let (builder, pointer, ty) =
        (list.builder(), arrays.get(Column::Base, position), arrays.get(Column::Type, position));
    // PTR_AND_OBJ always counts, so it cannot be under a cover.
    let fuses = (is_held & list.0.get(frame::COVERED).equals(0))
        .and_then(|| pointee_size(arrays, position, Handling::FUSIBLE));
    let fuse = || {
        arrays.set(Column::Type, position, Flags::LITERAL);
        arrays.set(Column::Base, position + 1, pointer);
        arrays.add_flags(position + 1, Flags::PTR_AND_OBJ | Flags::MEMBER_OF);
    };
    fuses.then_else(fuse, || {
        let state = [builder.number(0), is_held | builder.number(SHORT_LIST).less_than(list.len())];
        let [_, may_be_mapped] = builder.repeat_while(
            state,
            |[other, found]| other.less_than(list.len()) & found.equals(0),
            |[other, _]| {
                let maps = arrays.get(Column::Type, other).lacks(Flags::ATTACH);
                [
                    other + 1,
                    maps & lies_in(
                        pointer,
                        arrays.get(Column::Begin, other),
                        arrays.get(Column::Size, other),
                    ),
                ]
            },
        );
        arrays.set(
            Column::Type,
            position,
            may_be_mapped.select(ty | Flags::ALWAYS, Flags::LITERAL),
        );
    });
}

/// The runtime replaces its record of an attached pointer only if the device's value changes, and
/// restores the host's value from that record on each copy back. A new pointee often gets the old
/// one's device address, so the pointer is first attached by way of itself.
fn attach_present_pointer<'b, B: Builder>(
    list: &List<'b, B>,
    arrays: &Arrays<'b, B>,
    position: Word<'b, B>,
) {
    let [pointer, pointee, _, ty, name] = arrays.entry(position);
    let is_new = list.is_absent(pointee);
    is_new
        .and_then(|| pointee_size(arrays, position, Handling::POINTEE_NEXT))
        .then(|| attach_now(list, ty, pointer, pointer, name));
    arrays.set(
        Column::Type,
        position,
        (is_new | ty.has(Flags::ALWAYS)).select(ty | Flags::ALWAYS, Flags::LITERAL),
    );
}

/// Does the remaining attachments for a runtime that has no ATTACH entries.
pub(super) fn attach<B: Builder>(list: &List<'_, B>) {
    list.each_with(Flags::ATTACH, |arrays, position, ty| {
        let [pointer, pointee, _, _, name] = arrays.entry(position);
        (list.is_absent(pointer) | list.is_absent(pointee))
            .equals(0)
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
