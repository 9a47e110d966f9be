//! Runs a kernel over the finished list.

use super::transfer::{covers, nowait, prepare};
use crate::OffloadMappingFlags as Flags;
use crate::abi::functions;
use crate::abi::structs::kernel_args;
use crate::emit::Builder;
use crate::emit::list::{AIM_BITS, Column, List};
use crate::emit::word::{Code, Word};
use crate::plan::Handling;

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
        (ty & !(LOW << 16 | LOW))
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
    list.builder().invoke(
        functions::TARGET_KERNEL,
        &[list.frame, list.device(), teams, threads, kernel, args],
    )
}

/// Aims each of the kernel's pointers at the storage that the list maps for it. One that leads to
/// present data is translated here, for a fraction of an entry's cost.
pub(super) fn look_up<'b, B: Builder>(list: &List<'b, B>) {
    list.each_with(Handling::LOOK_UP, |arrays, position, ty| {
        let pointer = arrays.get(Column::Base, position);
        let misses = |other| {
            // Another path may have the same base, and lead to another block.
            let other_ty = arrays.get(Column::Type, other);
            let maps = other_ty.lacks(Flags::UNCOUNTED)
                & other_ty.has(Handling::AIM)
                & (other_ty & AIM_BITS).equals(ty & AIM_BITS)
                & arrays.get(Column::Size, other).differs_from(0);
            (maps & arrays.get(Column::Base, other).equals(pointer)).equals(0)
        };
        let found = ty.has(Handling::AIM).select(0, position).skip_while(position, misses);
        arrays.set(Column::Begin, position, arrays.get(Column::Begin, found));
        let translated = (found.equals(position) & pointer.differs_from(0))
            .and_then(|| list.device_address(pointer));
        translated.then(|| {
            arrays.set(Column::Base, position, translated);
            arrays.set(Column::Type, position, Flags::TARGET_PARAM | Flags::LITERAL);
        });
    });
}
