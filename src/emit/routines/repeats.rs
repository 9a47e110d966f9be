//! Copies that a larger entry makes anyway, as when the nodes of a list lie in one mapped array.
//! After each of them the runtime would walk all the attached pointers of that array.

use super::sort::by_address;
use crate::OffloadMappingFlags as Flags;
use crate::emit::Builder;
use crate::emit::list::{Arrays, Column, List};
use crate::emit::word::{Code, Word};
use crate::layout::Scalar::U32;

/// The directions in which `outer` copies all that `inner` does, which starts no earlier.
pub(super) fn repeated<'b, B: Builder>(
    arrays: &Arrays<'b, B>,
    outer: Word<'b, B>,
    inner: Word<'b, B>,
) -> Word<'b, B> {
    let [outer_type, inner_type] = [outer, inner].map(|each| arrays.get(Column::Type, each));
    let is_inside = outer.differs_from(inner) & arrays.contains(outer, inner);
    let is_as_eager = (inner_type - (inner_type & outer_type)).lacks(Flags::ALWAYS);
    (is_inside & is_as_eager).select(outer_type & inner_type & (Flags::TO | Flags::FROM), 0)
}

/// Drops such entries from an update.
pub(super) fn drop_repeats<B: Builder>(list: &List<'_, B>) {
    let (builder, arrays) = (list.builder(), list.arrays());
    let (order, count) = by_address(list, &arrays, |_, ty| ty.lacks(Flags::LITERAL));
    builder.repeat_while(
        [builder.number(0); 2],
        |[rank, _]| rank.less_than(count),
        |[rank, widest]| {
            let position = order.element(U32, rank);
            let widest = rank.select(widest, position);
            // An update of bytes that are not all in one block does nothing.
            repeated(&arrays, widest, position)
                .and_then(|| {
                    list.in_one_block(arrays.get(Column::Begin, widest), arrays.end(widest))
                })
                .then(|| arrays.set(Column::Type, position, Flags::LITERAL));
            [rank + 1, arrays.contains(widest, position).select(widest, position)]
        },
    );
}
