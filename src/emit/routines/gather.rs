//! Copies back some members of each element of an array, in time linear in their number.
//!
//! An entry for each piece would cost a transfer each, and the runtime walks all the array's
//! attached pointers after every one. So the whole span comes back into a buffer before the exit,
//! and its pieces are put in place afterwards, if that exit dropped the last reference.

use super::update::copy_bytes;
use crate::OffloadMappingFlags as Flags;
use crate::abi::functions;
use crate::abi::structs::Slot;
use crate::emit::Builder;
use crate::emit::list::{Column, List, allocated};
use crate::emit::word::Code;
use crate::layout::Scalar::{U32, U64};
use crate::plan::Handling;

/// A buffer takes the place of its entry's base, and starts with what that base held.
const PATTERN: Slot = Slot(U64, 0);
const LENGTH: Slot = Slot(U32, 0);
const STRIDE: Slot = Slot(U32, 4);
const DATA: i64 = 8;

/// Fetches each span, before the exit.
pub(super) fn gather<B: Builder>(list: &List<'_, B>) {
    let builder = list.builder();
    list.each_with(Handling::GATHER, |arrays, position, _| {
        let [pattern, begin, size, _, name] = arrays.entry(position);
        let whole = list.in_one_block(begin, begin + size);
        let copy = whole.then_or(|| list.device_address(begin), begin);
        let buffer = copy.differs_from(begin).and_then(|| {
            let buffer = allocated(builder.invoke(functions::MALLOC, &[size + DATA]), name);
            buffer.set(PATTERN, pattern);
            copy_bytes(list, builder.number(0), buffer + DATA, copy, size, name);
            buffer
        });
        arrays.set(Column::Base, position, buffer);
    });
}

/// Puts the pieces in place, after it.
pub(super) fn scatter<B: Builder>(list: &List<'_, B>) {
    let builder = list.builder();
    list.each_with(Handling::GATHER, |arrays, position, ty| {
        let [buffer, begin, size, ..] = arrays.entry(position);
        buffer.and_then(|| ty.has(Flags::ALWAYS) | list.is_absent(begin)).then(|| {
            let (data, length, stride) = (buffer + DATA, buffer.get(LENGTH), buffer.get(STRIDE));
            builder.repeat_while(
                [builder.number(0)],
                |[offset]| offset.less_than(size),
                |[offset]| {
                    builder.invoke(functions::MEMCPY, &[begin + offset, data + offset, length]);
                    [offset + stride]
                },
            );
        });
        builder.invoke(functions::FREE, &[buffer]);
    });
}
