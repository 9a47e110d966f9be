//! Pointer attachment. OpenMP attaches a pointer when it or its pointee is newly mapped.
//!
//! The runtime can decide that itself, but it searches all new ranges for each pointer, and loses
//! a range to any member that starts at the same address. Asking beforehand is exact and linear,
//! and a look-up costs far less than the entry that it often saves.

use crate::OffloadMappingFlags as Flags;
use crate::abi::functions;
use crate::abi::structs::POINTER_BYTES;
use crate::clause::BinaryOp;
use crate::emit::Builder;
use crate::emit::list::{Arrays, Column, List, frame};
use crate::emit::word::{Code, Word};
use crate::plan::Handling;

/// Maps a pointee and attaches its pointer, whose count stays as it is.
const POINTEE: Flags = Flags::PTR_AND_OBJ.union(Flags::MEMBER_OF);

/// A list up to this length is searched for the entry that maps a pointer.
const SHORT_LIST: i64 = 32;
/// PTR_AND_OBJ puts each pointer in a hash table of the runtime's, where neighbouring addresses
/// collide. From about this length on, that costs more than the entry saves.
const LONG_LIST: i64 = 1 << 17;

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
                let is_filled = arrays.get(Column::Size, position).differs_from(0);
                arrays.set(Column::Size, position, POINTER_BYTES);
                known.equals(0).then_or(|| list.is_absent(pointer), absent).then_else(
                    || attach_new_pointer(list, &arrays, position, known, is_filled),
                    || attach_present_pointer(list, &arrays, position, is_filled),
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

/// PTR_AND_OBJ always counts, so it cannot be under a cover.
fn can_fuse<'b, B: Builder>(
    list: &List<'b, B>,
    arrays: &Arrays<'b, B>,
    position: Word<'b, B>,
) -> Word<'b, B> {
    list.frame.get(frame::COVERED).equals(0)
        & list.len().less_than(LONG_LIST)
        & arrays.get(Column::Type, position).has(Handling::FUSIBLE)
}

/// Makes the pointee's entry do the attaching, and gives the ATTACH entry another type.
fn fuse<'b, B: Builder>(arrays: &Arrays<'b, B>, position: Word<'b, B>, left_over: Flags) {
    arrays.set(Column::Type, position, left_over);
    arrays.set(Column::Base, position + 1, arrays.get(Column::Base, position));
    arrays.add_flags(position + 1, POINTEE);
}

/// The pointer is absent. If it `is_held`, an earlier entry is about to map it.
fn attach_new_pointer<'b, B: Builder>(
    list: &List<'b, B>,
    arrays: &Arrays<'b, B>,
    position: Word<'b, B>,
    is_held: Word<'b, B>,
    is_filled: Word<'b, B>,
) {
    let force_if_mapped = || {
        let [pointer, _, _, ty, _] = arrays.entry(position);
        let wanted = is_held.equals(0).then_or(|| may_map(list, arrays, pointer), 1);
        arrays.set(Column::Type, position, wanted.select(ty | Flags::ALWAYS, Flags::LITERAL));
    };
    let fuses = is_held & is_filled & can_fuse(list, arrays, position);
    fuses.then_else(|| fuse(arrays, position, Flags::LITERAL), force_if_mapped);
}

/// Whether some entry covers the address. For a long list the answer is yes, unchecked.
fn may_map<'b, B: Builder>(
    list: &List<'b, B>,
    arrays: &Arrays<'b, B>,
    address: Word<'b, B>,
) -> Word<'b, B> {
    let (builder, len) = (list.builder(), list.len());
    let [_, found] = builder.repeat_while(
        [builder.number(0), builder.number(SHORT_LIST).less_than(len)],
        |[position, found]| position.less_than(len) & found.equals(0),
        |[position, _]| {
            let [_, begin, size, ty, _] = arrays.entry(position);
            [position + 1, ty.lacks(Flags::ATTACH) & lies_in(address, begin, size)]
        },
    );
    found
}

/// The runtime replaces its record of an attached pointer only if the device's value changes, and
/// restores the host's value from that record on each copy back. A new pointee often gets the old
/// one's device address, so the pointer is first attached to nothing, which gives it the host's.
fn attach_present_pointer<'b, B: Builder>(
    list: &List<'b, B>,
    arrays: &Arrays<'b, B>,
    position: Word<'b, B>,
    is_filled: Word<'b, B>,
) {
    let [pointer, pointee, _, ty, name] = arrays.entry(position);
    let (is_new, zero) = (list.is_absent(pointee), list.builder().number(0));
    let wanted = is_new | ty.has(Flags::ALWAYS);
    arrays.set(Column::Type, position, wanted.select(ty | Flags::ALWAYS, Flags::LITERAL));

    let detach_in_place = || {
        fuse(arrays, position, POINTEE);
        arrays.set(Column::Begin, position, 0);
        arrays.set(Column::Size, position, 0);
    };
    let detach_now =
        || list.pass_one(functions::DATA_BEGIN, [pointer, zero, zero, zero | POINTEE, name]);
    (is_new & is_filled)
        .then(|| can_fuse(list, arrays, position).then_else(detach_in_place, detach_now));
}

/// Does the remaining attachments for a runtime that has no ATTACH entries. PTR_AND_OBJ would
/// allocate an absent pointer, and it counts the pointee, which an exit takes back.
pub(super) fn attach<B: Builder>(list: &List<'_, B>) {
    let zero = list.builder().number(0);
    list.each_with(Flags::ATTACH, |arrays, position, _| {
        let [pointer, pointee, _, _, name] = arrays.entry(position);
        (list.is_absent(pointer) | list.is_absent(pointee)).equals(0).then(|| {
            for function in [functions::DATA_BEGIN, functions::DATA_END] {
                list.pass_one(function, [pointer, pointee, zero, zero | POINTEE, name]);
            }
        });
    });
}
