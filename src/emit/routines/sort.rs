//! Sorting at run time. C's `qsort` would need a callback, and has no room for its context.

use crate::emit::list::{Arrays, Column, List, frame};
use crate::emit::word::{Code, Word};
use crate::emit::{Builder, Routine};
use crate::layout::Scalar::{Pointer, U32};

/// The positions of the entries that `keep` gives 1 for, by ascending address, and their number.
/// They lie in the list's scratch space.
pub(super) fn by_address<'b, B: Builder>(
    list: &List<'b, B>,
    arrays: &Arrays<'b, B>,
    keep: impl Fn(Word<'b, B>, Word<'b, B>) -> Word<'b, B>,
) -> (Word<'b, B>, Word<'b, B>) {
    let (positions, len) = (list.scratch(arrays), list.len());
    let [_, count] = list.builder().repeat_while(
        [list.builder().number(0); 2],
        |[position, _]| position.less_than(len),
        |[position, count]| {
            positions.set_element(U32, count, position);
            [position + 1, count + keep(position, arrays.get(Column::Type, position))]
        },
    );
    (sorted_by(list, arrays, positions, count, Column::Begin), count)
}

/// Those positions in the order of a column. Equal ones keep their order.
pub(super) fn sorted_by<'b, B: Builder>(
    list: &List<'b, B>,
    arrays: &Arrays<'b, B>,
    positions: Word<'b, B>,
    count: Word<'b, B>,
    column: Column,
) -> Word<'b, B> {
    list.builder().run(Routine::Sort, &[list.frame, positions, count, arrays.0[column as usize]])
}

/// A natural merge sort between the two halves of the scratch space, which ends in either.
/// Allocators mostly hand out ascending addresses, so there are few runs and this is near linear.
pub(super) fn sort<'b, B: Builder>(
    list: &List<'b, B>,
    from: Word<'b, B>,
    count: Word<'b, B>,
    keys: Word<'b, B>,
) -> Word<'b, B> {
    let (builder, lower) = (list.builder(), list.scratch(&list.arrays()));
    let to = from.equals(lower).select(lower + list.frame.get(frame::CAPACITY) * 4, lower);
    let key_at = |buffer: Word<'b, B>, index| keys.element(Pointer, buffer.element(U32, index));
    let run_end = |buffer, start: Word<'b, B>| {
        let ascends = |index| key_at(buffer, index).less_than(key_at(buffer, index - 1)).equals(0);
        (start + 1).skip_while(count, ascends).min(count)
    };
    let merge_pair = |from: Word<'b, B>, to: Word<'b, B>, start: Word<'b, B>| {
        let middle = run_end(from, start);
        let end = run_end(from, middle);
        builder.repeat_while(
            [start, start, middle],
            |[out, ..]| out.less_than(end),
            |[out, left, right]| {
                let both = left.less_than(middle) & right.less_than(end);
                let take_right = both.then_or(
                    || key_at(from, right).less_than(key_at(from, left)),
                    right.less_than(end),
                );
                to.set_element(U32, out, from.element(U32, take_right.select(right, left)));
                [out + 1, left + 1 - take_right, right + take_right]
            },
        )[0]
    };
    let unsorted = |[from, _]: [Word<'b, B>; 2]| run_end(from, builder.number(0)).less_than(count);
    builder.repeat_while([from, to], unsorted, |[from, to]| {
        builder.repeat_while(
            [builder.number(0)],
            |[start]| start.less_than(count),
            |[start]| [merge_pair(from, to, start)],
        );
        [to, from]
    })[0]
}
