//! Lists that emitted code builds while it runs, with what the standard arrays cannot say.
//!
//! A list takes entries through `__tgt_push_mapper_component`. It joins a directive as the base of
//! an entry whose mapper is [`__omp_map_list_mapper`].

use std::collections::HashSet;
use std::ffi::c_void;
use std::hash::{BuildHasherDefault, Hash, Hasher};
use std::ptr::NonNull;

use super::decode::{Decoder, Phase};
use super::stop;
use crate::abi::list::{VERSION, Visit};
use crate::bytes::Bytes;
use crate::fault::{Name, Problem};
use crate::request::{Alignment, MAX_LEN, SharedBase};

/// The arrays of recursive types that a list has met. Each is let in once, so that cycles end.
#[derive(Default)]
pub struct Visits {
    seen: HashSet<Seen, BuildHasherDefault<Prehashed>>,
    queue: Vec<Visit>,
    next: usize,
}

impl Visits {
    pub fn clear(&mut self) {
        if !self.queue.is_empty() {
            self.seen.clear();
            self.queue.clear();
            self.next = 0;
        }
    }
}

#[derive(PartialEq, Eq)]
struct Seen(Visit);

/// Neighbours in one page get neighbouring buckets, which keeps a long list in the cache.
impl Hash for Seen {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let Visit { walk, address, count } = self.0;
        let mix = |word: usize| (word as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let bucket =
            (address as u64 >> 3) + (mix((address >> 12) ^ walk << 40 ^ count << 24) >> 32);
        // The table tells the items of neighbouring buckets apart by the top bits.
        hasher.write_u64(bucket ^ (mix(address) & 0xFF << 56));
    }
}

#[derive(Default)]
struct Prehashed(u64);

impl Hasher for Prehashed {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |hash, &byte| hash.rotate_left(8) ^ u64::from(byte));
    }

    fn write_u64(&mut self, hash: u64) {
        self.0 = hash;
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

pub fn check_version(version: i32) {
    if version != VERSION {
        stop::with(format_args!(
            "this code was compiled for version {version} of omp-map's runtime, and version \
             {VERSION} is loaded; build all of the program with one release of omp-map"
        ));
    }
}

#[unsafe(no_mangle)]
extern "C" fn __omp_map_list_open(version: i32) -> Box<Decoder> {
    check_version(version);
    Decoder::open(Phase::Enter)
}

#[unsafe(no_mangle)]
extern "C" fn __omp_map_list_close(list: Box<Decoder>) {
    list.close();
}

/// Lends the list at `base` to a directive, which can have only one.
#[unsafe(no_mangle)]
unsafe extern "C" fn __omp_map_list_mapper(handle: *mut c_void, base: NonNull<Decoder>) {
    // SAFETY: both are decoders that nothing else is using, and the list outlasts the directive.
    unsafe { (*handle.cast::<Decoder>()).borrow(base) }
}

/// What is new between these addresses shares one block.
#[unsafe(no_mangle)]
extern "C" fn __omp_map_list_extent(list: &mut Decoder, begin: usize, end: usize) {
    list.directive.requests.extents.extend((begin < end).then_some(Bytes { begin, end }));
}

/// What is new and has this base shares one block.
#[unsafe(no_mangle)]
extern "C" fn __omp_map_list_span(list: &mut Decoder, base: usize) {
    add_base(list, SharedBase { base, spans_gaps: true });
}

/// What is new and has this base shares a block where it touches.
#[unsafe(no_mangle)]
extern "C" fn __omp_map_list_adjoin(list: &mut Decoder, base: usize) {
    add_base(list, SharedBase { base, spans_gaps: false });
}

/// A loop gives the same base in every round.
fn add_base(list: &mut Decoder, base: SharedBase) {
    let bases = &mut list.directive.requests.shared_bases;
    if bases.last() != Some(&base) {
        bases.push(base);
    }
}

/// A new block between these addresses reserves all of them.
#[unsafe(no_mangle)]
extern "C" fn __omp_map_list_room(list: &mut Decoder, begin: usize, end: usize) {
    list.directive.requests.rooms.extend((begin < end).then_some(Bytes { begin, end }));
}

/// The storage at this address is aligned on the device as it is on the host, up to `align`.
#[unsafe(no_mangle)]
extern "C" fn __omp_map_list_align(list: &mut Decoder, address: usize, align: usize) {
    list.directive
        .requests
        .alignments
        .push(Alignment { address, align: align.next_power_of_two() });
}

/// Queues a walk over `count` elements, unless they are at null or it was queued before.
#[unsafe(no_mangle)]
extern "C" fn __omp_map_list_visit(
    list: &mut Decoder,
    walk: usize,
    address: usize,
    count: usize,
    name: usize,
) {
    if address == 0 {
        return;
    }
    if count >= MAX_LEN {
        stop::on_fault(Problem::BadLength.of(Name(name)));
    }
    let visit = Visit { walk, address, count };
    if list.visits.seen.insert(Seen(visit)) {
        list.visits.queue.push(visit);
    }
}

/// The next walk in the queue, or null. It lasts until the next call on the list.
#[unsafe(no_mangle)]
extern "C" fn __omp_map_list_next(list: &mut Decoder) -> Option<&Visit> {
    let visits = &mut list.visits;
    let visit = visits.queue.get(visits.next)?;
    visits.next += 1;
    Some(visit)
}
