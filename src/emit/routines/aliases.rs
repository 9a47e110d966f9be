//! Storage that turns out at run time to be named twice.
//!
//! The runtime counts a block once for each entry, and lets only one of them copy. So entries that
//! overlap all become members, which do not count and copy exactly when the count is 1. One
//! *cover* entry over all of them takes the reference, in a call before the list's own on the way
//! in, and after it on the way out. If the first of them contains the rest, it stays as their cover.

use super::sort::sort;
use crate::OffloadMappingFlags as Flags;
use crate::abi::functions;
use crate::abi::structs::PADDED_ALIGN;
use crate::emit::Builder;
use crate::emit::list::{Arrays, CONTINUES, Column, List, frame};
use crate::emit::word::{Code, Word};
use crate::layout::Scalar::U32;
use crate::plan::Handling;

/// Sorts the entries that count by address, and marks those that need a cover.
pub(super) fn find_aliases<'b, B: Builder>(list: &List<'b, B>) {
    let (builder, arrays, len) = (list.builder(), list.arrays(), list.len());
    let (zero, capacity) = (builder.number(0), list.frame.get(frame::CAPACITY));
    let unsorted = list.scratch(&arrays);
    let [_, count] = builder.repeat_while(
        [zero, zero],
        |[position, _]| position.less_than(len),
        |[position, count]| {
            unsorted.set_element(U32, count, position);
            [position + 1, count + arrays.get(Column::Type, position).lacks(Flags::UNCOUNTED)]
        },
    );
    let order = sort(unsorted, unsorted + capacity * 4, count, |position| {
        arrays.get(Column::Begin, position)
    });
    list.frame.set(frame::ORDER, order);

    // `leader` starts the run of joined entries, and `previous` is the one that the next may join.
    builder.repeat_while(
        [zero; 4],
        |[rank, ..]| rank.less_than(count),
        |[rank, leader, previous, end]| {
            let position = order.element(U32, rank);
            let [_, begin, size, ty, _] = arrays.entry(position);
            let may_join = ty
                .has(Handling::JOIN_ADJACENT | Handling::JOIN_ABSENT | Handling::JOIN_SIBLINGS)
                & rank.differs_from(0);
            let joined = begin.less_than(end)
                | may_join.and_then(|| joins(list, &arrays, previous, position, end));
            let leader = joined.select(leader, position);
            (joined | ty.has(Handling::PAD)).then(|| {
                list.frame.set(frame::COVERED, count);
                let stays = can_cover(&arrays, leader, position, len);
                arrays.add_flags(position, joined.select(CONTINUES, 0) | Flags::MEMBER_OF);
                arrays.add_flags(leader, stays.select(0, Flags::MEMBER_OF));
            });
            let previous = (joined & may_join.equals(0)).select(previous, position);
            // An empty entry counts too, on whichever block it points into.
            [rank + 1, leader, previous, end.max(begin + size.select(size, 1))]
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
    let end = |position| arrays.get(Column::Begin, position) + arrays.get(Column::Size, position);
    let (outer_type, inner_type) =
        (arrays.get(Column::Type, outer), arrays.get(Column::Type, inner));
    let is_plain = (outer_type | inner_type)
        .lacks(Flags::OMPX_HOLD | Flags::CLOSE | Flags::PRESENT)
        & inner_type.lacks(Handling::PAD);
    // The outer entry's block may be unpadded, and so keep only the alignment of its first byte.
    let begin = |position| arrays.get(Column::Begin, position);
    let is_same = begin(outer).equals(begin(inner)) & end(outer).equals(end(inner));
    let next = (inner + 1).min(len - 1);
    let is_unpadded = arrays.get(Column::Type, next).lacks(Flags::MEMBER_OF);
    let keeps_alignment = (is_same & is_unpadded) | begin(outer).lacks(PADDED_ALIGN - 1);
    outer.less_than(inner) & end(outer).less_than(end(inner)).equals(0) & is_plain & keeps_alignment
}

/// Whether an entry that does not overlap the one before it still belongs in the same block.
fn joins<'b, B: Builder>(
    list: &List<'b, B>,
    arrays: &Arrays<'b, B>,
    previous: Word<'b, B>,
    position: Word<'b, B>,
    end: Word<'b, B>,
) -> Word<'b, B> {
    let [base, begin, size, ty, _] = arrays.entry(position);
    let same_base = base.equals(arrays.get(Column::Base, previous));
    let owner = |position: Word<'b, B>| arrays.get(Column::Base, position + 1);
    let siblings = (ty & arrays.get(Column::Type, previous))
        .has(Handling::JOIN_SIBLINGS)
        .and_then(|| owner(position).equals(owner(previous)));
    let adjacent = begin.equals(end) & same_base & ty.has(Handling::JOIN_ADJACENT);
    let bridges = ty.has(Handling::JOIN_ABSENT) & same_base;
    let by_presence = || {
        let (before, after) = (list.device_address(end - 1), list.device_address(begin));
        // A launch takes and drops its references together, so present blocks need no cover.
        (before | after).equals(0) | (after.equals(before + 1) & adjacent & bridges.equals(0))
    };
    size.differs_from(0)
        & (siblings.equals(0) & (adjacent | bridges)).then_or(by_presence, siblings)
}

/// Takes or drops the reference of each cover.
pub(super) fn covers<'b, B: Builder>(list: &List<'b, B>, entering: Word<'b, B>) {
    let (builder, arrays) = (list.builder(), list.arrays());
    let (order, count) = (list.frame.get(frame::ORDER), list.frame.get(frame::COVERED));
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
            ty.has(Flags::MEMBER_OF).then(|| entering.then_else(take, drop));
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
