//! Whole directives, at sizes on both sides of every threshold. [`Program`] checks each byte.

use fastrand::Rng;

use super::fake::Options;
use super::program::{Program, THREAD};
use super::requests::{ALLOC, FROM, TO, TOFROM, map, maps};
use super::{KIB, MIB, any_size, for_seeds};
use crate::abi::MapType;
use crate::bytes::{Bytes, POINTER, Rows};
use crate::device::Failed;
use crate::fault::{Name, Problem};
use crate::request::{Alignment, Argument, Private, Requests};
use crate::tuning::{
    BYTES_PER_STAGING_THREAD, CHUNK, GAP, LARGE, SHORT_RUN, SLAB, STAGING_THREADS, TEAM_ROWS,
    THREAD_BYTES, WINDOW, WINDOWS,
};

fn with_and_without_the_kernel(len: usize, test: impl Fn(&mut Program)) {
    for has_copy_rows in [true, false] {
        let mut program = Program::new(len, Options { has_copy_rows, ..Options::default() }, true);
        test(&mut program);
        program.shut_down();
    }
}

/// The objects of a program, and random directives on them.
struct Draw<'a> {
    rng: &'a mut Rng,
    all: Bytes,
    objects: Vec<Bytes>,
}

impl Draw<'_> {
    fn ty(&mut self) -> MapType {
        let always = if self.rng.u8(..4) == 0 { MapType::ALWAYS } else { ALLOC };
        MapType(self.rng.u64(..4)) | always
    }

    fn object(&mut self) -> Bytes {
        self.objects[self.rng.usize(..self.objects.len())]
    }

    fn part(&mut self, whole: Bytes) -> Bytes {
        let len = any_size(self.rng, whole.len());
        Bytes::at(self.rng.usize(whole.begin..=whole.end - len), len)
    }

    /// Rows in one object or across many, and often others between them.
    fn add_rows(&mut self, mut requests: Requests) -> Requests {
        let whole = if self.rng.bool() { self.object() } else { self.all };
        let first = self.part(whole);
        let stride = first.len() + any_size(self.rng, whole.len());
        for _ in 0..self.rng.u8(1..4) {
            let begin = first.begin + self.rng.usize(..stride);
            let Some(rest) = whole.end.checked_sub(begin + first.len()) else { continue };
            let count = (rest / stride + 1).min(self.rng.usize(1..3 * TEAM_ROWS));
            let rows = Rows { first: Bytes::at(begin, first.len()), count, stride };
            requests = requests.rows(rows, self.ty());
        }
        requests
    }

    /// Only an exit or an update may have items that are present in part.
    fn requests(&mut self, is_entry: bool) -> Requests {
        let (mut requests, share) = (Requests::default(), any_size(self.rng, 100));
        for object in self.objects.clone() {
            if self.rng.usize(..100) >= share {
                continue;
            }
            requests = requests.map(object, if self.rng.bool() { self.ty() } else { ALLOC });
            for _ in 0..self.rng.u8(..4) {
                requests = requests.map(self.part(object), self.ty());
            }
            // Pointers have places of their own, at any alignment, so that no two overlap.
            let step = (object.len() / 9).max(POINTER);
            for pointer in (object.begin..object.end + 1 - POINTER).step_by(step) {
                if is_entry && self.rng.u8(..8) == 0 {
                    requests = requests.attach(pointer, self.object());
                }
            }
        }
        for _ in 0..self.rng.u8(..4) {
            requests = self.add_rows(requests);
        }
        if !is_entry && self.rng.bool() {
            requests = requests.map(self.part(self.all), self.ty());
        }
        self.rng.shuffle(&mut requests.maps);
        requests
    }

    fn launch(&mut self) -> Requests {
        let mut requests = self.requests(true).argument(self.object());
        for number in 0..self.rng.usize(..3) {
            let bytes = self.part(self.all);
            requests.privates.push(Private { bytes, is_initialised: true, name: Name(0) });
            requests.arguments.push(Argument::Private { base: bytes.begin, number });
        }
        requests
    }
}

fn run_random_program(rng: &mut Rng, len: usize, largest: usize, steps: usize) {
    let options = Options {
        has_copy_rows: rng.bool(),
        window_limit: any_size(rng, 2 * WINDOWS),
        staging_threads: rng.usize(1..=8),
        ..Options::default()
    };
    let mut program = Program::new(len, options, rng.u8(..4) > 0);
    let (all, mut objects, mut end) = (program.at(0, len), Vec::new(), 0);
    while end < len {
        let size = any_size(rng, largest).min(len - end);
        objects.push(program.at(end, size));
        end = (end + size).next_multiple_of(1 << rng.u8(..9));
    }
    let mut draw = Draw { rng, all, objects };
    for _ in 0..steps {
        match draw.rng.u8(..4) {
            0 => program.enter(&draw.requests(true)),
            1 => program.exit(&draw.requests(false)),
            2 => program.update(&draw.requests(false)),
            _ => program.launch(&draw.launch(), draw.rng.bool()),
        };
    }
    program.shut_down();
}

#[test]
fn random_programs_with_tiny_blocks() {
    for_seeds(10, |rng| run_random_program(rng, 8 * KIB, 64, 20));
}

#[test]
fn random_programs_with_blocks_around_a_gap() {
    for_seeds(30, |rng| run_random_program(rng, 512 * KIB, 8 * GAP, 20));
}

#[test]
fn random_programs_with_large_blocks() {
    for_seeds(6, |rng| run_random_program(rng, 12 * MIB, 4 * LARGE, 12));
}

#[test]
fn blocks_at_each_threshold() {
    let mut program = Program::new(2 * WINDOW + 8, Options::default(), true);
    for threshold in [THREAD_BYTES, SHORT_RUN, LARGE, SLAB, CHUNK, WINDOW] {
        for len in [threshold - 1, threshold, threshold + 1] {
            let pair = [program.at(0, len), program.at(len + 3, len)];
            program.launch(&maps(pair, TOFROM), len != threshold);
        }
    }
    program.shut_down();
}

#[test]
fn more_slabs_than_windows() {
    let (len, count) = (SLAB / 2 - KIB, 2 * (WINDOWS + 3));
    with_and_without_the_kernel(len * count, |program| {
        let blocks: Vec<_> = program.rows(0, len, count, len).iter().collect();
        program.launch(&maps(blocks.clone(), TOFROM), true);
        assert_eq!(program.context.device.windows(), WINDOWS);
        program.enter(&maps(blocks.clone(), TO));
        let heads = blocks.iter().map(|block| Bytes::at(block.begin, 100));
        program.launch(&maps(heads, TOFROM | MapType::ALWAYS), true);
    });
}

#[test]
fn a_deep_copy_in_shuffled_order() {
    let count = 10_000;
    with_and_without_the_kernel(count * 216, |program| {
        let headers = program.at(0, count * 16);
        let mut rows: Vec<_> = program.rows(headers.len(), 180, count, 200).iter().collect();
        Rng::with_seed(0).shuffle(&mut rows);
        let mut requests = maps(rows.clone(), TOFROM).map(headers, TOFROM);
        for (number, &row) in rows.iter().enumerate() {
            requests = requests.attach(headers.begin + number * 16, row);
        }
        program.enter(&requests);
        program.update(&maps(rows.into_iter().step_by(2), TOFROM).map(headers, TOFROM));
        program.exit(&requests);
    });
}

#[test]
fn pointers_where_a_large_block_is_cut() {
    let mut program = Program::new(6 * LARGE + 8, Options::default(), true);
    let (holder, pointee) = (program.at(0, 6 * LARGE), program.at(6 * LARGE, 8));
    let pointers = [0, LARGE - 3, 2 * LARGE - POINTER, 2 * LARGE, 6 * LARGE - POINTER];
    let requests = (pointers.iter())
        .fold(maps([holder, pointee], TOFROM), |all, at| all.attach(holder.begin + at, pointee));
    program.enter(&requests);
    program.update(&map(program.at(5, 6 * LARGE - 7), TO));
    program.update(&map(program.at(5, 6 * LARGE - 7), FROM));
    program.exit(&requests);
}

#[test]
fn interleaved_rows_in_fresh_and_in_resident_memory() {
    // The widest gaps cannot be crossed, and the most rows need several kernels.
    for (len, stride, count) in
        [(3, 16, 3), (8, 24, 4 * TEAM_ROWS), (THREAD_BYTES + 1, 600, 9000), (100, 2 * GAP, 70)]
    {
        with_and_without_the_kernel(stride * (count + 1), |program| {
            let whole = program.at(0, stride * (count + 1));
            let columns = [
                program.rows(0, len, count, stride),
                program.rows(len + 1, len, count, stride),
                program.rows(stride - 1, 1, count / 2, 2 * stride),
            ];
            let with =
                |requests, ty| columns.iter().fold(requests, |r: Requests, &c| r.rows(c, ty));
            program.launch(&with(map(whole, ALLOC), TOFROM), true);
            program.enter(&with(map(whole, ALLOC), TO));
            program.update(&with(Requests::default(), TO));
            program.exit(&with(map(whole, ALLOC), FROM));
        });
    }
}

#[test]
fn rows_over_pointers_and_the_edges_of_blocks() {
    with_and_without_the_kernel(8 * KIB, |program| {
        let blocks = [program.at(10, 2000), program.at(2010, 1001), program.at(5000, 1010)];
        let pointers = [program.at(205, 0), program.at(2098, 0), program.at(5550, 0)];
        let requests = (pointers.iter())
            .fold(maps(blocks, ALLOC), |all, pointer| all.attach(pointer.begin, blocks[0]));
        program.enter(&requests);
        for ty in [TO, FROM] {
            program.update(&Requests::default().rows(program.rows(0, 20, 80, 100), ty));
        }
    });
}

#[test]
fn threads_stage_a_large_copy_if_there_are_enough() {
    let least = *STAGING_THREADS.start();
    let len = least * BYTES_PER_STAGING_THREAD + 12_345;
    for (staging_threads, window_limit, transfers) in
        [(least, least, len.div_ceil(WINDOW)), (least - 1, least, 1), (least, least - 1, 1)]
    {
        let options = Options { staging_threads, window_limit, ..Options::default() };
        let mut program = Program::new(len + 1, options, true);
        let costs = program.launch(&map(program.at(1, len), TOFROM), true);
        assert_eq!((costs.transfers_in, costs.transfers_back), (transfers, transfers));
        program.shut_down();
    }
}

#[test]
fn a_stated_alignment_holds() {
    for len in [8, 2 * LARGE] {
        let program = Program::new(3 * MIB, Options::default(), true);
        // The widest leaves more padding than a block can record.
        for align in [32, 4 * KIB, 256 * KIB] {
            let bytes = Bytes::at(program.at(1, 0).begin.next_multiple_of(align), len);
            let mut requests = maps([program.at(0, 1), bytes], TO).argument(bytes);
            requests.alignments.push(Alignment { address: bytes.begin, align });
            let mut entry = requests.directive();
            program.context.enter(&mut entry, THREAD).unwrap();
            assert!(entry.schedule.arguments[0].is_multiple_of(align));
            program.context.exit(&mut requests.directive(), THREAD).unwrap();
        }
        program.context.empty_pool();
        assert_eq!(program.context.device.allocated(), 0);
    }
}

#[test]
fn blocks_in_a_room_keep_their_distance_and_free_it_last() {
    let mut program = Program::new(KIB, Options::default(), false);
    let (first, second) = (program.at(8, 8), program.at(512, 8));
    program.enter(&map(first, TO).room(program.at(0, KIB)));
    program.enter(&map(second, TO));
    let shift = |bytes| {
        program.context.with_settled(bytes, THREAD, |all| all.find(bytes).unwrap().translate(0))
    };
    assert_eq!(shift(first), shift(second));
    program.exit(&map(first, FROM));
    program.exit(&map(second, FROM));
    assert_eq!(program.context.device.allocated(), 0);
}

#[test]
fn a_full_device_is_used_up_before_the_item_is_named() {
    let options = Options { memory_limit: 100 * KIB, ..Options::default() };
    let mut program = Program::new(MIB, options, true);
    // There is no room for a chunk, nor for the buffer that the kernel scatters from.
    program.enter(&map(program.at(0, 90 * KIB), TO));
    program.update(&Requests::default().rows(program.rows(0, 8, 100, 64), TOFROM));
    let extra = program.at(100 * KIB, 20 * KIB);
    let refused = program.context.enter(&mut map(extra, TO).directive(), THREAD);
    assert_eq!(refused, Err(Problem::OutOfDeviceMemory(extra.len()).of(Name(extra.begin))));
    program.exit(&map(program.at(0, 90 * KIB), FROM));
    program.enter(&map(program.at(0, 99 * KIB), TO));
}

#[test]
fn a_refused_copy_is_a_fault() {
    for len in [8, 2 * LARGE, *STAGING_THREADS.start() * BYTES_PER_STAGING_THREAD] {
        let before_transfer = Box::new(|_| Err(Failed));
        let options = Options { before_transfer, staging_threads: 8, ..Options::default() };
        let program = Program::new(len, options, true);
        let refused = program.context.enter(&mut map(program.at(0, len), TO).directive(), THREAD);
        assert_eq!(refused.unwrap_err().problem, Problem::CopyFailed);
    }
}
