//! Hands the finished list to the runtime.

use crate::OffloadMappingFlags as Flags;
use crate::abi::functions::{self, Function};
use crate::abi::structs::{ident, kernel_args};
use crate::emit::list::{Arrays, Column, List, frame};
use crate::emit::names::FULL_LOCATION;
use crate::emit::table::header;
use crate::emit::word::{Code, Word};
use crate::emit::{Builder, Routine};
use crate::plan::Handling;

/// Covers are taken and dropped synchronously, so a list that has them must be waited for.
fn nowait<'b, B: Builder>(list: &List<'b, B>) -> Word<'b, B> {
    list.0.get(frame::SHAPE).get(header::NOWAIT) & list.0.get(frame::COVERED).equals(0)
}

pub(super) fn pass_all<B: Builder>(list: &List<'_, B>, waiting: Function, not_waiting: Function) {
    let (len, arrays) = (list.len(), list.arrays());
    len.then(|| {
        nowait(list)
            .then_else(|| list.pass(not_waiting, len, &arrays), || list.pass(waiting, len, &arrays))
    });
}

fn covers<B: Builder>(list: &List<'_, B>, entering: bool) {
    let builder = list.builder();
    list.0
        .get(frame::COVERED)
        .then(|| _ = builder.run(Routine::Covers, &[list.0, builder.number(i64::from(entering))]));
}

/// The work on a finished list that is so common that a call at each directive would cost more
/// than these routines do in each module.
pub(in crate::emit) const PREPARATIONS: [Routine; 3] =
    [Routine::LookUp, Routine::FindAliases, Routine::DecideAttachments];

fn prepare<B: Builder>(list: &List<'_, B>) {
    let wanted = list.0.get(frame::SHAPE).get(header::PREPARATIONS);
    for (bit, routine) in PREPARATIONS.into_iter().enumerate() {
        wanted.has(1_i64 << bit).then(|| _ = list.builder().run(routine, &[list.0]));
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

/// Entries that loops add may lie in one block, whose count only the first of them would see at 1.
/// So before any is released, `delete` resets the counts and each copy back is made.
pub(super) fn copy_back_first<B: Builder>(list: &List<'_, B>) {
    for flag in [Flags::DELETE, Flags::FROM] {
        list.each_with(flag, |arrays, position, ty| {
            let [base, begin, size, _, name] = arrays.entry(position);
            let now = if flag == Flags::FROM { ty } else { list.builder().number(flag) };
            ty.lacks(Flags::LITERAL).then(|| {
                list.pass_one(
                    functions::DATA_END,
                    [base, begin, size, now | Flags::MEMBER_OF, name],
                );
                arrays.set(Column::Type, position, ty - flag);
            });
        });
    }
}

/// Enters the list, runs the kernel and exits the list. Non-zero means that the kernel did not run.
pub(super) fn launch<'b, B: Builder>(
    list: &List<'b, B>,
    kernel: Word<'b, B>,
    teams: Word<'b, B>,
    threads: Word<'b, B>,
    trips: Word<'b, B>,
) -> Word<'b, B> {
    prepare(list);
    let status = run_kernel(list, kernel, [teams, threads, trips]);
    covers(list, false);
    status
}

/// Runs the kernel of a list that has been entered and will be exited separately. For the length
/// of the call, each type's low bits are put aside, and only what makes a parameter is left.
pub(super) fn launch_entered<'b, B: Builder>(
    list: &List<'b, B>,
    kernel: Word<'b, B>,
    teams: Word<'b, B>,
    threads: Word<'b, B>,
    trips: Word<'b, B>,
) -> Word<'b, B> {
    const LOW: i64 = 0xFFFF;
    let arrays = list.arrays();
    let rewrite = |change: &dyn Fn(Word<'b, B>) -> Word<'b, B>| {
        list.len().times(|position| {
            arrays.set(Column::Type, position, change(arrays.get(Column::Type, position)))
        });
    };
    rewrite(&|ty| {
        let mapped =
            ty & (Flags::TARGET_PARAM | Flags::LITERAL | Flags::IMPLICIT | Flags::OMPX_HOLD);
        let parameter = ty.has(Flags::PRIVATE).select(ty & LOW, mapped);
        (ty & !LOW)
            | ((ty & LOW) << 16)
            | ty.has(Flags::TARGET_PARAM).select(parameter, Flags::LITERAL)
    });
    let status = run_kernel(list, kernel, [teams, threads, trips]);
    rewrite(&|ty| (ty & !(LOW << 16 | LOW)) | ((ty >> 16) & LOW));
    status
}

fn run_kernel<'b, B: Builder>(
    list: &List<'b, B>,
    kernel: Word<'b, B>,
    [teams, threads, trips]: [Word<'b, B>; 3],
) -> Word<'b, B> {
    let args = list.builder().slot(kernel_args::SIZE);
    args.set(kernel_args::VERSION, kernel_args::CURRENT_VERSION);
    args.set(kernel_args::COUNT, list.len());
    kernel_args::ARRAYS
        .into_iter()
        .zip(list.arrays().0)
        .for_each(|(slot, array)| args.set(slot, array));
    args.set(kernel_args::TRIP_COUNT, trips);
    args.set(kernel_args::FLAGS, nowait(list));
    args.set(kernel_args::TEAMS, teams);
    args.set(kernel_args::THREADS, threads);
    kernel_args::UNUSED.into_iter().for_each(|slot| args.set(slot, 0));
    list.builder()
        .invoke(functions::TARGET_KERNEL, &[list.0, list.device(), teams, threads, kernel, args])
}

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
        list.0.set(ident::SOURCE, list.name(builder.number(FULL_LOCATION)));
    });
}

/// Aims each of the kernel's pointers at the storage that the list maps for it. One that leads to
/// present data is translated here, for a fraction of an entry's cost.
pub(super) fn look_up<'b, B: Builder>(list: &List<'b, B>) {
    list.each_with(Handling::LOOK_UP, |arrays, position, ty| {
        let pointer = arrays.get(Column::Base, position);
        let misses = |[other]: [Word<'b, B>; 1]| {
            // Another path may have the same base, and lead to another block.
            let other_ty = arrays.get(Column::Type, other);
            let maps = other_ty.lacks(Flags::UNCOUNTED)
                & other_ty.has(Handling::JOIN_ABSENT)
                & arrays.get(Column::Size, other).differs_from(0);
            other.less_than(position)
                & (maps & arrays.get(Column::Base, other).equals(pointer)).equals(0)
        };
        let start = ty.has(Handling::AIM).select(0, position);
        let [found] = list.builder().repeat_while([start], misses, |[other]| [other + 1]);
        arrays.set(Column::Begin, position, arrays.get(Column::Begin, found));
        let translated = (found.equals(position) & pointer.differs_from(0))
            .and_then(|| list.device_address(pointer));
        translated.then(|| {
            arrays.set(Column::Base, position, translated);
            arrays.set(Column::Type, position, Flags::TARGET_PARAM | Flags::LITERAL);
        });
    });
}

/// `present` does not apply at the end of a data region.
pub(super) fn forget_present<B: Builder>(list: &List<'_, B>) {
    list.each_with(Flags::PRESENT, |arrays, position, ty| {
        arrays.set(Column::Type, position, ty - Flags::PRESENT)
    });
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
