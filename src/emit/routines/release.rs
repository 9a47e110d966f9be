//! Leaving a block that several entries of one list count on.
//!
//! Only the entry that drops the last reference would copy back. So each block is *pinned* through
//! the count that the list does not use, `ompx_hold`'s or the ordinary one. Once the list has
//! exited, a block is about to go exactly if the pin is all that it has, and every copy is made then.

use crate::OffloadMappingFlags as Flags;
use crate::abi::functions;
use crate::emit::list::{Arrays, CONTINUES, Column, List, PINS, allocated, frame};
use crate::emit::word::{Code, Word};
use crate::emit::{Builder, Routine};
use crate::layout::Scalar::{I64, U32};

pub(super) fn exit_shared<B: Builder>(list: &List<'_, B>) {
    let arrays = list.arrays();
    find_shared(list, &arrays).then_else(
        || exit_pinned(list, &arrays),
        || _ = list.builder().run(Routine::Exit, &[list.frame]),
    );
}

/// Marks the first entry of each block, and says whether the order of the exit could lose a copy.
fn find_shared<'b, B: Builder>(list: &List<'b, B>, arrays: &Arrays<'b, B>) -> Word<'b, B> {
    let (order, count) = (list.frame.get(frame::ORDER), list.frame.get(frame::COUNTED));
    let [_, _, any_shared, types] = list.builder().repeat_while(
        [list.builder().number(0); 4],
        |[rank, ..]| rank.less_than(count),
        |[rank, end, any_shared, types]| {
            let position = order.element(U32, rank);
            let [_, begin, size, ty, _] = arrays.entry(position);
            // Most blocks end with their entry, which one look-up tells.
            let shares = (ty.lacks(CONTINUES) & rank.differs_from(0))
                .and_then(|| list.is_absent(end).equals(0))
                .and_then(|| list.in_one_block(end - 1, begin + 1));
            arrays.add_flags(position, (shares | ty.has(CONTINUES)).select(0, PINS));
            [rank + 1, end.max(begin + size.select(size, 1)), any_shared | shares, types | ty]
        },
    );
    // A member that comes after a `delete` would see the count before it is reset.
    any_shared | types.has(Flags::DELETE)
}

/// An entry that starts at an absent byte could allocate, so it hands its pin on to the next.
fn pin_only_present<'b, B: Builder>(list: &List<'b, B>, arrays: &Arrays<'b, B>) {
    let (order, count) = (list.frame.get(frame::ORDER), list.frame.get(frame::COUNTED));
    list.builder().repeat_while(
        [list.builder().number(0); 2],
        |[rank, _]| rank.less_than(count),
        |[rank, handed_on]| {
            let position = order.element(U32, rank);
            let [_, begin, _, ty, _] = arrays.entry(position);
            let pin = (ty & PINS) | handed_on;
            let handed_on = pin.and_then(|| list.is_absent(begin).select(PINS, 0));
            arrays.set(Column::Type, position, (ty | pin) - handed_on);
            [rank + 1, handed_on]
        },
    );
}

fn exit_pinned<'b, B: Builder>(list: &List<'b, B>, arrays: &Arrays<'b, B>) {
    let (builder, len) = (list.builder(), list.len());
    let name = arrays.get(Column::Name, builder.number(0));
    let types = allocated(builder.invoke(functions::MALLOC, &[len * 8]), name);
    let mut retyped = Arrays(arrays.0);
    retyped.0[Column::Type as usize] = types;
    let pass_as = |function, retype: &dyn Fn(Word<'b, B>) -> Word<'b, B>| {
        len.times(|position| {
            types.set_element(I64, position, retype(arrays.get(Column::Type, position)))
        });
        list.pass(function, len, &retyped);
    };
    let other_count = |ty: Word<'b, B>| ty.has(Flags::OMPX_HOLD).select(0, Flags::OMPX_HOLD);
    let pin =
        |ty: Word<'b, B>| ty.has(PINS).select(other_count(ty) | Flags::IMPLICIT, Flags::LITERAL);
    let copy = |ty: Word<'b, B>, count: Word<'b, B>| {
        let waits = ty.has(Flags::FROM) & ty.lacks(Flags::ALWAYS | Flags::LITERAL);
        waits.select(count | (Flags::FROM | Flags::MEMBER_OF), Flags::LITERAL)
    };

    pin_only_present(list, arrays);
    pass_as(functions::DATA_BEGIN, &pin);
    // A block that was taken for part of its neighbour has no pin. This serves it at a count of 1.
    pass_as(functions::DATA_END, &|ty| copy(ty, ty & Flags::OMPX_HOLD));
    list.pass(functions::DATA_END, len, arrays);
    super::transfer::covers(list, false);
    pass_as(functions::DATA_END, &|ty| copy(ty, other_count(ty)));
    pass_as(functions::DATA_END, &pin);
    builder.invoke(functions::FREE, &[types]);
}
