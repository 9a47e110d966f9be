//! The host bytes whose copies are under way.
//!
//! A directive changes the environment under a lock, and makes its copies outside it. Until they
//! are done it has a claim on their bytes, and a directive that touches those waits before it
//! starts. So each is atomic to the others, and those with separate data do not wait.

use crate::abi::MapType;
use crate::bytes::{Bytes, POINTER, first_overlap};
use crate::environment::Environment;
use crate::request::{Argument, Requests};

/// Tells the threads apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Thread(pub usize);

#[derive(Debug, Default)]
pub struct Claims {
    /// Each thread's ranges, sorted and disjoint.
    held: Vec<(Thread, Vec<Bytes>)>,
}

impl Claims {
    pub fn add(&mut self, thread: Thread, ranges: Vec<Bytes>) {
        self.held.push((thread, ranges));
    }

    /// Ends the thread's latest claim.
    pub fn take(&mut self, thread: Thread) -> Vec<Bytes> {
        let position = self.held.iter().rposition(|(holder, _)| *holder == thread);
        self.held.remove(position.expect("the thread has a claim")).1
    }

    fn of_others(&self, thread: Thread) -> impl Iterator<Item = &[Bytes]> {
        self.held.iter().filter(move |(holder, _)| *holder != thread).map(|(_, ranges)| &ranges[..])
    }

    pub fn cover(&self, thread: Thread, bytes: Bytes) -> bool {
        self.of_others(thread).any(|ranges| first_overlap(ranges, bytes).is_some())
    }

    /// Whether the requests must wait. An exit also waits for the rest of what it may free.
    pub fn block(
        &self,
        thread: Thread,
        requests: &Requests,
        environment: &Environment,
        is_exit: bool,
    ) -> bool {
        self.of_others(thread).any(|ranges| {
            // Ranges mostly ascend, so the gap that one lies in tends to hold the next.
            let mut gap = Bytes::default();
            let mut is_claimed = |mut bytes: Bytes| {
                if bytes.is_empty() {
                    let next = environment.find(bytes).map_or(0, |block| block.bytes.begin);
                    bytes.end = bytes.begin.max(next).saturating_add(1);
                }
                if !gap.contains(bytes) {
                    let next = ranges.partition_point(|range| range.end <= bytes.begin);
                    gap.begin = ranges[..next].last().map_or(0, |range| range.end);
                    gap.end = ranges.get(next).map_or(usize::MAX, |range| range.begin);
                }
                !gap.contains(bytes)
            };
            let mut blocks = environment.blocks.iter();
            let maps = requests.maps.iter().map(|map| {
                if !is_exit {
                    return map.bytes;
                }
                let first =
                    blocks.advance(map.bytes.begin).filter(|block| block.matches(map.bytes));
                let end = first.map_or(0, |block| block.bytes.end).max(map.bytes.end);
                (blocks.overlapping(Bytes { end, ..map.bytes }))
                    .filter(|block| block.count.get() <= 1 || map.ty.has(MapType::DELETE))
                    .fold(map.bytes, |all, block| all.hull(environment.rooms.reach(block)))
            });
            let strided = requests.strided.iter().map(|strided| strided.rows.span());
            let attaches = || requests.attaches.iter().chain(&requests.private_attaches);
            let pointers = attaches().map(|attach| Bytes::at(attach.pointer, POINTER));
            let pointees = attaches().map(|attach| attach.pointee);
            let arguments = requests.arguments.iter().filter_map(|argument| match argument {
                Argument::Translated { inside, .. } => Some(*inside),
                _ => None,
            });
            let on_entry = pointers
                .chain(requests.descriptors.iter().copied())
                .chain(pointees)
                .chain(arguments)
                .take_while(|_| !is_exit);
            maps.chain(strided).chain(on_entry).any(&mut is_claimed)
        })
    }
}
