//! The `present` modifier, and questions about presence.

use crate::OffloadMappingFlags as Flags;
use crate::abi::structs::ident;
use crate::emit::list::{Column, List};
use crate::emit::names::FULL_LOCATION;
use crate::emit::word::{Code, Word};
use crate::emit::{Builder, Routine};

/// The runtime stops on an absent `present` item without saying which, so this says it first.
pub(super) fn check_present<B: Builder>(list: &List<'_, B>) {
    list.each_with(Flags::PRESENT, |arrays, position, _| {
        let [_, begin, size, _, name] = arrays.entry(position);
        size.then(|| report_if_absent(list, begin, name));
    });
}

pub(super) fn report_if_absent<'b, B: Builder>(
    list: &List<'b, B>,
    address: Word<'b, B>,
    name: Word<'b, B>,
) {
    let builder = list.builder();
    list.is_absent(address).then(|| {
        builder.run(Routine::Report, &[name, builder.c_string("is not present on the device")]);
        list.frame.set(ident::SOURCE, list.name(builder.number(FULL_LOCATION)));
    });
}

pub(super) fn any_present<'b, B: Builder>(
    list: &List<'b, B>,
    first: Word<'b, B>,
    count: Word<'b, B>,
    stride: Word<'b, B>,
) -> Word<'b, B> {
    let is_absent = |index: Word<'b, B>| list.is_absent(first + index * stride);
    list.builder().number(0).skip_while(count, is_absent).less_than(count)
}

/// `present` does not apply at the end of a data region.
pub(super) fn forget_present<B: Builder>(list: &List<'_, B>) {
    list.each_with(Flags::PRESENT, |arrays, position, ty| {
        arrays.set(Column::Type, position, ty - Flags::PRESENT)
    });
}
