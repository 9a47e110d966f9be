//! The work list for recursive types. A hash table over it lets each array in only once, so that
//! cycles and shared nodes end.

use crate::abi::functions;
use crate::abi::structs::Slot;
use crate::emit::Builder;
use crate::emit::list::{List, allocated, frame, stop_if};
use crate::emit::word::{Code, Word};
use crate::layout::Scalar::{I64, Pointer, U32};

const ADDRESS: Slot = Slot(Pointer, 0);
const COUNT: Slot = Slot(I64, 8);
const WALK: Slot = Slot(U32, 16);
/// The next job in the same bucket. Here and in buckets, jobs count from 1, and 0 is none.
const NEXT: Slot = Slot(U32, 20);
const JOB_BYTES: i64 = 24;
const FIRST_CAPACITY: i64 = 64;
const HEAD: Slot = Slot(U32, 0);

fn job<'b, B: Builder>(list: &List<'b, B>, index: Word<'b, B>) -> Word<'b, B> {
    list.frame.get(frame::JOBS) + index * JOB_BYTES
}

/// Neighbours in one page get neighbouring buckets, which keeps a long list in the cache.
fn bucket<'b, B: Builder>(list: &List<'b, B>, address: Word<'b, B>) -> Word<'b, B> {
    let hash = (address >> 4) + (((address >> 12) * 0x9E37_79B9_7F4A_7C15_u64 as i64) >> 32);
    list.frame.get(frame::BUCKETS) + (hash & (list.frame.get(frame::JOB_CAPACITY) - 1)) * 4
}

fn link<'b, B: Builder>(list: &List<'b, B>, index: Word<'b, B>) {
    let job = job(list, index);
    let bucket = bucket(list, job.get(ADDRESS));
    job.set(NEXT, bucket.get(HEAD));
    bucket.set(HEAD, index + 1);
}

fn double<'b, B: Builder>(list: &List<'b, B>, item: Word<'b, B>) {
    let (builder, this, len) = (list.builder(), list.frame, list.frame.get(frame::JOB_COUNT));
    stop_if(len >> 30, item, "leads to more nodes than the runtime can count");
    let capacity = len.select(len * 2, FIRST_CAPACITY);
    builder.invoke(functions::FREE, &[this.get(frame::BUCKETS)]);
    let jobs = builder.invoke(functions::REALLOC, &[this.get(frame::JOBS), capacity * JOB_BYTES]);
    this.set(frame::JOBS, allocated(jobs, item));
    this.set(
        frame::BUCKETS,
        allocated(builder.invoke(functions::CALLOC, &[capacity, builder.number(4)]), item),
    );
    this.set(frame::JOB_CAPACITY, capacity);
    len.times(|index| link(list, index));
}

pub(super) fn visit<'b, B: Builder>(
    list: &List<'b, B>,
    walk: Word<'b, B>,
    address: Word<'b, B>,
    count: Word<'b, B>,
    item: Word<'b, B>,
) {
    let len = list.frame.get(frame::JOB_COUNT);
    len.equals(list.frame.get(frame::JOB_CAPACITY)).then(|| double(list, list.name(item)));
    let is_another = |job: Word<'b, B>| {
        job.get(ADDRESS).differs_from(address)
            | job.get(COUNT).differs_from(count)
            | job.get(WALK).differs_from(walk)
    };
    let [found] = list.builder().repeat_while(
        [bucket(list, address).get(HEAD)],
        |[number]| number.and_then(|| is_another(job(list, number - 1))),
        |[number]| [job(list, number - 1).get(NEXT)],
    );
    found.equals(0).then(|| {
        let new = job(list, len);
        new.set(ADDRESS, address);
        new.set(COUNT, count);
        new.set(WALK, walk);
        link(list, len);
        list.frame.set(frame::JOB_COUNT, len + 1);
    });
}

/// Runs `body` on the walk, address and count of each job, those that it adds included.
pub(in crate::emit) fn drain<'b, B: Builder>(
    list: &List<'b, B>,
    mut body: impl FnMut([Word<'b, B>; 3]),
) {
    let builder = list.builder();
    builder.repeat_while(
        [builder.number(0)],
        |[index]| index.less_than(list.frame.get(frame::JOB_COUNT)),
        |[index]| {
            let job = job(list, index);
            body([WALK, ADDRESS, COUNT].map(|slot| job.get(slot)));
            [index + 1]
        },
    );
    for memory in [frame::JOBS, frame::BUCKETS] {
        builder.invoke(functions::FREE, &[list.frame.get(memory)]);
    }
}
