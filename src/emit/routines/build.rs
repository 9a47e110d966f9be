//! Fills the list from the rows of a shape.

use crate::OffloadMappingFlags as Flags;
use crate::abi::functions;
use crate::abi::structs::{INITIAL_DEVICE, Slot, ident};
use crate::emit::list::{
    Arrays, Column, ENTRY_BYTES, List, allocated, check_lengths, frame, stop_if,
};
use crate::emit::names::{BRIEF_LOCATION, FULL_LOCATION};
use crate::emit::table::{header, row};
use crate::emit::word::{Code, Word};
use crate::emit::{Builder, Routine};
use crate::layout::Scalar::I64;
use crate::plan::Handling;

/// Stands for the device of a directive that has no `device` clause.
pub(in crate::emit) const DEFAULT_DEVICE: i64 = i32::MIN as i64;

/// Starts an empty list in the frame, and appends the first rows.
pub(super) fn open<'b, B: Builder>(
    list: &List<'b, B>,
    shape: Word<'b, B>,
    text: Word<'b, B>,
    device: Word<'b, B>,
) {
    let (builder, this) = (list.builder(), list.frame);
    let device = device
        .equals(DEFAULT_DEVICE)
        .then_or(|| builder.invoke(functions::DEFAULT_DEVICE, &[]), device);
    // With no devices the runtime ignores a directive's number, but stops on a query's.
    let device = device.and_then(|| {
        let host = builder.invoke(functions::INITIAL_DEVICE, &[]);
        (device.equals(INITIAL_DEVICE) | host.equals(0)).select(host, device)
    });
    this.set(frame::DEVICE, device);
    this.set(frame::SHAPE, shape);
    this.set(frame::TEXT, text);
    this.set(frame::CAPACITY, shape.get(header::CAPACITY));
    this.set(frame::STORAGE, this + (shape.get(header::WORDS) * 8 + i64::from(frame::WORDS)));
    this.set(Slot(I64, frame::WORDS), 1);
    this.set(ident::FLAGS, ident::KMPC_FLAGS);
    let is_tracing = builder.invoke(functions::GETENV, &[builder.c_string("LIBOMPTARGET_INFO")]);
    this.set(ident::SOURCE, list.name(is_tracing.select(FULL_LOCATION, BRIEF_LOCATION)));
    let queue = [frame::JOBS, frame::JOB_COUNT, frame::JOB_CAPACITY, frame::BUCKETS];
    for slot in [ident::RESERVED, frame::LEN, frame::HEAP, frame::COVERED].into_iter().chain(queue)
    {
        this.set(slot, 0);
    }
    builder
        .run(Routine::Append, &[this, builder.number(header::SIZE), shape.get(header::FIRST_ROWS)]);
}

/// Appends an entry for each of `count` rows, the first of which is `offset` bytes into the shape.
pub(super) fn append<'b, B: Builder>(list: &List<'b, B>, offset: Word<'b, B>, count: Word<'b, B>) {
    let (rows, len) = (list.frame.get(frame::SHAPE) + offset, list.len());
    let needed = len + count;
    list.frame.get(frame::CAPACITY).less_than(needed).then(|| {
        list.builder().run(Routine::Grow, &[list.frame, needed, list.name(rows.get(row::NAME))]);
    });
    list.frame.set(frame::LEN, needed);

    let (arrays, words) = (list.arrays(), list.frame + i64::from(frame::WORDS));
    count.times(|index| {
        let (row, position) = (rows + index * row::SIZE, len + index);
        let word = |slot| words.element(I64, row.get(slot));
        let live = word(row::GUARD_WORD);
        let ty = row.get(row::TYPE);
        let name = list.name(row.get(row::NAME));
        let units = live.select(word(row::SIZE_WORD), 0);
        let size = units * row.get(row::SIZE_FACTOR);
        check_lengths(units | size, name);

        let begin = word(row::BEGIN_WORD) + row.get(row::BEGIN_OFFSET);
        let ty = size.equals(0).then_or(|| type_when_empty(list, ty, begin, live), ty);
        arrays.set(Column::Base, position, word(row::BASE_WORD) + row.get(row::BASE_OFFSET));
        arrays.set(Column::Begin, position, begin);
        arrays.set(Column::Size, position, size);
        arrays.set(Column::Type, position, ty);
        arrays.set(Column::Name, position, name);
    });
}

/// An empty entry would still count, on whichever block it points into or just before, even one
/// that this list makes. That is wanted only of a section that the user points at present data.
fn type_when_empty<'b, B: Builder>(
    list: &List<'b, B>,
    ty: Word<'b, B>,
    begin: Word<'b, B>,
    live: Word<'b, B>,
) -> Word<'b, B> {
    let (is_parameter, is_live) = (ty.has(Flags::TARGET_PARAM), live.differs_from(0));
    let is_listed = ty.lacks(Flags::MEMBER_OF | Flags::ATTACH) & ty.lacks(Handling::MAY_BE_EMPTY);
    let must_fail = is_listed & ty.has(Flags::PRESENT);
    let counts =
        (is_live & is_listed & is_parameter.equals(0)).and_then(|| list.is_absent(begin).equals(0));
    let stays =
        must_fail | counts | (is_live & (is_parameter | ty.has(Flags::LITERAL | Flags::ATTACH)));
    // With a direction, even an empty entry would have the block's attached pointers rewritten.
    let kept = ty - (ty & (Flags::TO | Flags::FROM));
    // The runtime pads a block only if the entry after its own names it as the parent.
    stays.select(kept, (ty & (Flags::TARGET_PARAM | Flags::MEMBER_OF)) | Flags::LITERAL)
}

/// Moves the list to heap storage with room for at least `needed` entries.
pub(super) fn grow<'b, B: Builder>(list: &List<'b, B>, needed: Word<'b, B>, item: Word<'b, B>) {
    let builder = list.builder();
    stop_if(needed >> 31, item, "expands to more entries than the runtime can count");
    let capacity = (list.frame.get(frame::CAPACITY) * 2).max(needed);
    let storage = allocated(builder.invoke(functions::MALLOC, &[capacity * ENTRY_BYTES]), item);
    let used = list.len() * 8;
    for (new, old) in Arrays::within(storage, capacity).0.into_iter().zip(list.arrays().0) {
        builder.invoke(functions::MEMCPY, &[new, old, used]);
    }
    close(list);
    list.frame.set(frame::CAPACITY, capacity);
    list.frame.set(frame::STORAGE, storage);
    list.frame.set(frame::HEAP, storage);
}

pub(super) fn close<B: Builder>(list: &List<'_, B>) {
    list.builder().invoke(functions::FREE, &[list.frame.get(frame::HEAP)]);
}
