//! Storage that turns out at run time to be named twice.
//!
//! The runtime counts a block once for each entry, and lets only one of them copy. So entries that
//! overlap all become members, which do not count and copy exactly when the count is 1. One
//! *cover* entry over all of them takes the reference, in a call before the list's own on the way
//! in, and after it on the way out. If the first of them contains the rest, it stays as their cover.

use super::repeats::repeated;
use super::sort::by_address;
use crate::OffloadMappingFlags as Flags;
use crate::abi::functions;
use crate::abi::structs::PADDED_ALIGN;
use crate::emit::Builder;
use crate::emit::list::{Arrays, CONTINUES, Column, List, TIES, frame};
use crate::emit::word::{Code, Word};
use crate::layout::Scalar::U32;
use crate::plan::Handling;

/// Sorts the entries that count by address, and marks those that need a cover.
pub(super) fn find_aliases<'b, B: Builder>(list: &List<'b, B>) {
    let (builder, arrays, len) = (list.builder(), list.arrays(), list.len());
    let (order, count) = by_address(list, &arrays, |_, ty| ty.lacks(Flags::UNCOUNTED));
    list.frame.set(frame::ORDER, order);
    list.frame.set(frame::COUNTED, count);

    // `leader` starts the run of joined entries, and `open` ties have yet to reach their ends.
    builder.repeat_while(
        [builder.number(0); 5],
        |[rank, ..]| rank.less_than(count),
        |[rank, leader, end, open, after_look_up]| {
            let position = order.element(U32, rank);
            let [_, begin, size, ty, _] = arrays.entry(position);
            let joined = begin.less_than(end) | open.differs_from(0);
            let leader = joined.select(leader, position);
            // An empty parameter can match the block that follows it, and must not count there.
            let is_look_up = size.equals(0) & ty.has(Flags::TARGET_PARAM);
            (joined | ty.has(Handling::PAD) | is_look_up | after_look_up).then(|| {
                list.frame.set(frame::COVERED, 1);
                let stays = can_cover(&arrays, leader, position, len);
                arrays.set(Column::Type, position, ty - repeated(&arrays, leader, position));
                arrays.add_flags(position, joined.select(CONTINUES, 0) | Flags::MEMBER_OF);
                arrays.add_flags(leader, stays.select(0, Flags::MEMBER_OF));
            });
            let ties = arrays.address(Column::Type, position).get(TIES);
            // An empty entry counts too, on whichever block it points into.
            [rank + 1, leader, end.max(begin + size.select(size, 1)), open + ties, is_look_up]
        },
    );
}

/// Whether an entry can serve as the cover of another, which saves two calls of the runtime.
fn can_cover<'b, B: Builder>(
    arrays: &Arrays<'b, B>,
    outer: Word<'b, B>,
    inner: Word<'b, B>,
    len: Word<'b, B>,
) -> Word<'b, B> {
    let (outer_type, inner_type) =
        (arrays.get(Column::Type, outer), arrays.get(Column::Type, inner));
    let is_plain = (outer_type | inner_type)
        .lacks(Flags::OMPX_HOLD | Flags::CLOSE | Flags::PRESENT)
        & inner_type.lacks(Handling::PAD);
    // The outer entry's block may be unpadded, and so keep only the alignment of its first byte.
    let begin = |position| arrays.get(Column::Begin, position);
    let is_same = begin(outer).equals(begin(inner)) & arrays.end(outer).equals(arrays.end(inner));
    let next = (inner + 1).min(len - 1);
    let is_unpadded = arrays.get(Column::Type, next).lacks(Flags::MEMBER_OF);
    let keeps_alignment = (is_same & is_unpadded) | begin(outer).lacks(PADDED_ALIGN - 1);
    outer.less_than(inner) & arrays.contains(outer, inner) & is_plain & keeps_alignment
}

/// Takes or drops the reference of each cover.
pub(super) fn covers<'b, B: Builder>(list: &List<'b, B>, entering: Word<'b, B>) {
    let (builder, arrays) = (list.builder(), list.arrays());
    let (order, count) = (list.frame.get(frame::ORDER), list.frame.get(frame::COUNTED));
    let zero = builder.number(0);
    builder.repeat_while(
        [zero],
        |[rank]| rank.less_than(count),
        |[rank]| {
            let [base, begin, size, ty, name] = arrays.entry(order.element(U32, rank));
            let continues = |[rank, ..]: [Word<'b, B>; 5]| {
                rank.less_than(count)
                    .and_then(|| arrays.get(Column::Type, order.element(U32, rank)).has(CONTINUES))
            };
            let [next, base, end, any, all] = builder.repeat_while(
                [rank + 1, base, begin + size, ty, ty],
                continues,
                |[rank, base, end, any, all]| {
                    let [other_base, begin, size, ty, _] = arrays.entry(order.element(U32, rank));
                    [rank + 1, base.min(other_base), end.max(begin + size), any | ty, all & ty]
                },
            );
            // The runtime pads only as far as the base is aligned.
            let base = base & -PADDED_ALIGN;
            let cover = |flags| [base, begin, end - begin, flags, name];
            let take = || {
                let shared = any & (Flags::OMPX_HOLD | Flags::CLOSE | Flags::IMPLICIT);
                let flags = shared | (any & Flags::PRESENT);
                // The empty member makes the runtime pad the block as the host's bytes are aligned.
                // Its address is absent if the cover is an implicit variable that is present in part.
                let member = builder.number(1_i64 << Flags::member_offset()) | shared;
                list.pass(
                    functions::DATA_BEGIN,
                    2,
                    &Arrays::of(builder, [cover(flags), [base, begin, zero, member, name]]),
                );
                (any - all).has(Flags::OMPX_HOLD).then(|| hold_all(list, begin, end));
            };
            let drop = || {
                list.pass_one(
                    functions::DATA_END,
                    cover((any & Flags::OMPX_HOLD) | Flags::IMPLICIT),
                )
            };
            let is_look_up = end.equals(begin) & any.has(Flags::TARGET_PARAM);
            (ty.has(Flags::MEMBER_OF) & is_look_up.equals(0))
                .then(|| entering.then_else(take, drop));
            [next]
        },
    );
}

/// A member copies back only if it looks at the same count as its cover.
fn hold_all<'b, B: Builder>(list: &List<'b, B>, begin: Word<'b, B>, end: Word<'b, B>) {
    list.each_with(Flags::MEMBER_OF, |arrays, position, ty| {
        let address = arrays.get(Column::Begin, position);
        let inside = address.less_than(begin).equals(0) & address.less_than(end);
        arrays.set(Column::Type, position, inside.select(ty | Flags::OMPX_HOLD, ty));
    });
}
