//! Entries that do not overlap, and turn out at run time to belong in one block.
//!
//! Two such entries are *tied*. The search for aliases then puts them, and whatever lies between
//! them, under one cover.

use super::sort::{by_address, sorted_by};
use crate::OffloadMappingFlags as Flags;
use crate::emit::Builder;
use crate::emit::list::{Arrays, Column, List, TIES};
use crate::emit::word::{Code, Word};
use crate::layout::Scalar::U32;
use crate::plan::Handling;

/// Which entries a directive ties: those that are both absent, or both in one block already.
pub(in crate::emit) const WHEN_ABSENT: i64 = 1;
pub(in crate::emit) const WHEN_PRESENT: i64 = 2;

/// Ties the members of one struct that different paths, or rounds of a loop, have listed.
pub(super) fn join_siblings<'b, B: Builder>(list: &List<'b, B>, when: Word<'b, B>) {
    let (arrays, zero) = (list.arrays(), list.builder().number(0));
    let (order, count) = marked(list, &arrays, Handling::JOIN_SIBLINGS);
    list.builder().repeat_while(
        [zero; 4],
        |[rank, ..]| rank.less_than(count),
        |[rank, previous, end, outer_end]| {
            let position = order.element(U32, rank);
            let [_, begin, size, ..] = arrays.entry(position);
            // A flexible array member lies past the end of its struct.
            let struct_end = arrays.get(Column::Base, position + 1);
            let is_sibling = begin.less_than(outer_end) | struct_end.equals(outer_end);
            is_sibling.then(|| tie(list, &arrays, [previous, position], end, when));
            [rank + 1, position, end.max(begin + size), outer_end.max(struct_end)]
        },
    );
}

/// Ties the absent pieces of one array that touch, and all of those that a kernel reaches from one base.
pub(super) fn join_pieces<B: Builder>(list: &List<'_, B>) {
    let (arrays, zero) = (list.arrays(), list.builder().number(0));
    let (order, count) = marked(list, &arrays, Handling::JOIN_ADJACENT | Handling::JOIN_ABSENT);
    let order = sorted_by(list, &arrays, order, count, Column::Base);
    list.builder().repeat_while(
        [zero; 3],
        |[rank, ..]| rank.less_than(count),
        |[rank, previous, end]| {
            let position = order.element(U32, rank);
            let [base, begin, size, ty, _] = arrays.entry(position);
            let same_array = rank.differs_from(0) & base.equals(arrays.get(Column::Base, previous));
            (same_array & (begin.equals(end) | ty.has(Handling::JOIN_ABSENT)))
                .then(|| tie(list, &arrays, [previous, position], end, zero + WHEN_ABSENT));
            [rank + 1, position, same_array.select(end, 0).max(begin + size)]
        },
    );
}

/// The entries that have any of `handling`, count and are not empty, by address, and how many they are.
fn marked<'b, B: Builder>(
    list: &List<'b, B>,
    arrays: &Arrays<'b, B>,
    handling: Handling,
) -> (Word<'b, B>, Word<'b, B>) {
    by_address(list, arrays, |position, ty| {
        let is_filled = arrays.get(Column::Size, position).differs_from(0);
        ty.has(handling) & ty.lacks(Flags::UNCOUNTED) & is_filled
    })
}

/// Ties an entry to an earlier one, unless it starts before `end` and so overlaps one anyway.
fn tie<'b, B: Builder>(
    list: &List<'b, B>,
    arrays: &Arrays<'b, B>,
    [earlier, later]: [Word<'b, B>; 2],
    end: Word<'b, B>,
    when: Word<'b, B>,
) {
    let (last, begin) = (end - 1, arrays.get(Column::Begin, later));
    let is_wanted = last.less_than(begin).and_then(|| {
        let (before, after) = (list.device_address(last), list.device_address(begin));
        let in_step = before.differs_from(0) & (after - before).equals(begin - last);
        when & (before | after).select(in_step.select(WHEN_PRESENT, 0), WHEN_ABSENT)
    });
    is_wanted.then(|| {
        for (position, change) in [(earlier, 1), (later, -1)] {
            let ty = arrays.address(Column::Type, position);
            ty.set(TIES, ty.get(TIES) + change);
        }
    });
}
