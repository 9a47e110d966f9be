//! Sorting at run time. C's `qsort` would need a callback, and has no room for its context.

use crate::emit::Builder;
use crate::emit::word::{Code, Word};
use crate::layout::Scalar::U32;

/// A natural merge sort of `count` positions, which ends up in one of the two buffers. Allocators
/// mostly hand out ascending addresses, so there are few runs and this is near linear.
pub(super) fn sort<'b, B: Builder>(
    from: Word<'b, B>,
    to: Word<'b, B>,
    count: Word<'b, B>,
    key: impl Fn(Word<'b, B>) -> Word<'b, B>,
) -> Word<'b, B> {
    let builder = count.builder;
    let key_at = |buffer: Word<'b, B>, index| key(buffer.element(U32, index));
    let run_end = |buffer, start: Word<'b, B>| {
        let ascends = |[index]: [Word<'b, B>; 1]| {
            index
                .less_than(count)
                .and_then(|| key_at(buffer, index).less_than(key_at(buffer, index - 1)).equals(0))
        };
        builder.repeat_while([start + 1], ascends, |[index]| [index + 1])[0].min(count)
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
