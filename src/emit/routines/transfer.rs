//! Hands the finished list to the runtime.

use crate::OffloadMappingFlags as Flags;
use crate::abi::functions::{self, Function};
use crate::abi::structs::Slot;
use crate::emit::list::{AIM_BITS, Arrays, Column, List, frame};
use crate::emit::table::header;
use crate::emit::word::{Code, Word};
use crate::emit::{Builder, Routine};
use crate::layout::Scalar::Pointer;
use crate::plan::Handling;

/// Covers are taken and dropped synchronously, so a list that has them must be waited for.
pub(super) fn nowait<'b, B: Builder>(list: &List<'b, B>) -> Word<'b, B> {
    list.frame.get(frame::SHAPE).get(header::NOWAIT) & list.frame.get(frame::COVERED).equals(0)
}

pub(super) fn pass_all<B: Builder>(list: &List<'_, B>, waiting: Function, not_waiting: Function) {
    let (len, arrays) = (list.len(), list.arrays());
    len.then(|| {
        nowait(list)
            .then_else(|| list.pass(not_waiting, len, &arrays), || list.pass(waiting, len, &arrays))
    });
}

pub(super) fn covers<B: Builder>(list: &List<'_, B>, entering: bool) {
    let builder = list.builder();
    list.frame.get(frame::COVERED).then(|| {
        _ = builder.run(Routine::Covers, &[list.frame, builder.number(i64::from(entering))])
    });
}

/// The work on a finished list that is so common that a call at each directive would cost more
/// than these routines do in each module.
pub(in crate::emit) const PREPARATIONS: [Routine; 3] =
    [Routine::LookUp, Routine::FindAliases, Routine::DecideAttachments];

pub(super) fn prepare<B: Builder>(list: &List<'_, B>) {
    let wanted = list.frame.get(frame::SHAPE).get(header::PREPARATIONS);
    for (bit, routine) in PREPARATIONS.into_iter().enumerate() {
        wanted.has(1_i64 << bit).then(|| _ = list.builder().run(routine, &[list.frame]));
    }
    covers(list, true);
}

pub(super) fn enter<B: Builder>(list: &List<'_, B>) {
    prepare(list);
    pass_all(list, functions::DATA_BEGIN, functions::DATA_BEGIN_NOWAIT);
}

pub(super) fn exit<B: Builder>(list: &List<'_, B>) {
    pass_all(list, functions::DATA_END, functions::DATA_END_NOWAIT);
    covers(list, false);
}

/// The lowest byte of the pieces that the list takes from the array at `base`; else `base` itself.
pub(super) fn lowest_listed<'b, B: Builder>(
    list: &List<'b, B>,
    base: Word<'b, B>,
    aim: Word<'b, B>,
) -> Word<'b, B> {
    let (arrays, len) = (list.arrays(), list.len());
    let [_, lowest] = list.builder().repeat_while(
        [list.builder().number(0); 2],
        |[position, _]| position.less_than(len),
        |[position, lowest]| {
            let [own_base, begin, size, ty, _] = arrays.entry(position);
            let own_base =
                ty.has(Flags::PTR_AND_OBJ).then_or(|| own_base.get(Slot(Pointer, 0)), own_base);
            let maps = ty.has(Handling::AIM) & (ty & AIM_BITS).equals(aim) & size.differs_from(0);
            let is_lower = lowest.equals(0) | begin.less_than(lowest);
            [position + 1, (maps & own_base.equals(base) & is_lower).select(begin, lowest)]
        },
    );
    lowest.select(lowest, base)
}

/// The device's counterpart of `base`, by the block that `inside` leads to; else `base` itself.
pub(super) fn translate<'b, B: Builder>(
    list: &List<'b, B>,
    base: Word<'b, B>,
    inside: Word<'b, B>,
) -> Word<'b, B> {
    let (builder, zero) = (list.builder(), list.builder().number(0));
    let arrays = Arrays::of(
        builder,
        [[base, inside, zero, builder.number(Flags::RETURN_PARAM | Flags::MEMBER_OF), zero]],
    );
    list.pass(functions::DATA_BEGIN, 1, &arrays);
    // On a miss, version 19 translates from null.
    let translated = arrays.get(Column::Base, zero);
    translated.equals(base - inside).select(base, translated)
}
