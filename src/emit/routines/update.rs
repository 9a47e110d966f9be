//! `target update`, and the copies that `always` asks for.

use super::present::report_if_absent;
use super::transfer::pass_all;
use crate::OffloadMappingFlags as Flags;
use crate::abi::functions;
use crate::abi::structs::dimension;
use crate::emit::Builder;
use crate::emit::list::{Column, List, check_lengths, stop_if};
use crate::emit::word::{Code, Word};
use crate::plan::Handling;

pub(super) fn update<B: Builder>(list: &List<'_, B>) {
    pass_all(list, functions::DATA_UPDATE, functions::DATA_UPDATE_NOWAIT);
}

/// Makes the updates that need not go through the runtime's table, and leaves it those that miss.
pub(super) fn bypass_table<B: Builder>(list: &List<'_, B>) {
    list.each_with(Handling::DIRECT, |arrays, position, ty| {
        let [_, begin, size, _, name] = arrays.entry(position);
        list.in_one_block(begin, begin + size).then(|| {
            let copy = list.device_address(begin);
            copy.differs_from(begin)
                .then(|| copy_bytes(list, ty.has(Flags::TO), begin, copy, size, name));
            arrays.set(Column::Type, position, Flags::LITERAL);
        });
    });
}

/// Updates what is already present. What is not, the list's plain TO will copy.
pub(super) fn refresh<B: Builder>(list: &List<'_, B>) {
    list.each_with(Handling::REFRESH, |arrays, position, _| {
        let [base, begin, size, _, name] = arrays.entry(position);
        size.then(|| {
            list.pass_one(
                functions::DATA_UPDATE,
                [base, begin, size, list.builder().number(Flags::TO), name],
            )
        });
    });
}

/// Whether the first and the last byte are present, and as far apart as on the host.
pub(super) fn in_one_block<'b, B: Builder>(
    list: &List<'b, B>,
    begin: Word<'b, B>,
    end: Word<'b, B>,
) -> Word<'b, B> {
    (begin.differs_from(0) & begin.less_than(end)).and_then(|| {
        let first = list.device_address(begin);
        first.and_then(|| (list.device_address(end - 1) - first).equals(end - 1 - begin))
    })
}

/// Updates the pieces that `rank` dimensions describe. The last gives the length of a piece.
pub(super) fn update_strided<'b, B: Builder>(
    list: &List<'b, B>,
    begin: Word<'b, B>,
    dimensions: Word<'b, B>,
    rank: Word<'b, B>,
    flags: Word<'b, B>,
    item: Word<'b, B>,
) {
    let (builder, name) = (list.builder(), list.name(item));
    let at = |index: Word<'b, B>| dimensions + index * i64::from(dimension::SIZE);
    let length = at(rank - 1).get(dimension::STRIDE);
    check_lengths(length, name);
    let state = [builder.number(0), length.differs_from(0)];
    let [_, any] = builder.repeat_while(
        state,
        |[index, _]| index.less_than(rank),
        |[index, any]| {
            // The runtime counts each dimension in 32 bits.
            let count = at(index).get(dimension::COUNT);
            check_lengths(count.less_than(1 << 32).select(count, -1), name);
            [index + 1, any & count.differs_from(0)]
        },
    );
    any.then(|| {
        flags.has(Flags::PRESENT).then(|| report_if_absent(list, begin, name));
        list.pass_one(
            functions::DATA_UPDATE,
            [begin, dimensions, rank, flags | Flags::NON_CONTIG, name],
        );
    });
}

/// The same for pieces along one axis of one block, with only the last going through the runtime's
/// table. That one rewrites all the block's attached pointers, which the others may have copied over.
pub(super) fn update_direct<'b, B: Builder>(
    list: &List<'b, B>,
    begin: Word<'b, B>,
    dimensions: Word<'b, B>,
    flags: Word<'b, B>,
    item: Word<'b, B>,
) {
    let name = list.name(item);
    let (last, stride) = (dimensions.get(dimension::COUNT) - 1, dimensions.get(dimension::STRIDE));
    let length = (dimensions + i64::from(dimension::SIZE)).get(dimension::STRIDE);
    let (copy, inward) = (list.device_address(begin), flags.has(Flags::TO));
    copy.differs_from(begin).select(last, 0).times(|index| {
        let offset = index * stride;
        copy_bytes(list, inward, begin + offset, copy + offset, length, name);
    });
    list.pass_one(functions::DATA_UPDATE, [begin, begin + last * stride, length, flags, name]);
}

/// Copies between a host and a device address, without the runtime's table.
pub(super) fn copy_bytes<'b, B: Builder>(
    list: &List<'b, B>,
    inward: Word<'b, B>,
    host: Word<'b, B>,
    copy: Word<'b, B>,
    length: Word<'b, B>,
    name: Word<'b, B>,
) {
    let (builder, zero) = (list.builder(), list.builder().number(0));
    let ends = |near, far| [inward.select(far, near), inward.select(near, far)];
    let [to, from] = ends(host, copy);
    let [to_device, from_device] =
        ends(builder.invoke(functions::INITIAL_DEVICE, &[]), list.device());
    let failed = builder
        .invoke(functions::TARGET_MEMCPY, &[to, from, length, zero, zero, to_device, from_device]);
    stop_if(failed, name, "could not be copied");
}
