//! Device memory. Small blocks are cut from shared chunks, a large one has an allocation to itself,
//! and allocations that fall idle are kept for the next directive.

use std::collections::{BTreeMap, BTreeSet};

use crate::bytes::Bytes;
use crate::device::Device;
use crate::tuning::{CHUNK, HOLES, POOL};

/// Every lease starts and ends at a multiple of this, as every device's allocations do.
pub const GRAIN: usize = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AllocationId(pub u32);

/// Device memory that is in use. Leases can be split, and neighbours joined, before they go back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lease {
    pub allocation: AllocationId,
    pub bytes: Bytes,
}

#[derive(Clone, Copy, Debug)]
struct Allocation {
    bytes: Bytes,
    is_chunk: bool,
}

#[derive(Debug, Default)]
pub struct Storage {
    /// If not, an allocation is no larger than its first use needs, and is freed once it is idle.
    pub is_pooled: bool,
    /// By id.
    allocations: Vec<Option<Allocation>>,
    unused_ids: Vec<AllocationId>,
    /// The allocations with no lease, oldest first, and their total size.
    idle: Vec<AllocationId>,
    idle_bytes: usize,
    /// The free parts of chunks in use, by their address, and by their length and address.
    holes: BTreeMap<usize, Lease>,
    holes_by_len: BTreeSet<(usize, usize)>,
    hole_bytes: usize,
    /// The last part of a chunk to come back. It is not yet a hole, since a directive in a loop
    /// wants just that again.
    latest: Option<Lease>,
    /// The size of the chunks in use.
    chunk_bytes: usize,
    /// Allocations that the caller must free. A driver may wait for running kernels to do that, so
    /// it is done outside the lock.
    pub evicted: Vec<usize>,
}

impl Storage {
    /// Leases a hole, if one is large enough.
    pub fn lease_hole(&mut self, len: usize, align: usize) -> Option<Lease> {
        self.settle();
        let smallest = |least: usize| self.holes_by_len.range((least, 0)..).next().copied();
        let (_, address) = smallest(len)
            .filter(|&(size, address)| address.next_multiple_of(align) + len <= address + size)
            .or_else(|| smallest(with_slack(len, align)))?;
        let hole = self.remove_hole(address);
        Some(self.cut(hole, len, align))
    }

    /// Leases a hole, or else the start of an idle or a new chunk.
    pub fn lease(&mut self, len: usize, align: usize, device: &impl Device) -> Option<Lease> {
        let is_same =
            |old: &mut Lease| old.bytes.len() == len && old.bytes.begin.is_multiple_of(align);
        self.latest.take_if(is_same).or_else(|| self.lease_hole(len, align)).or_else(|| {
            let least = with_slack(len, align);
            let size = if self.is_pooled { CHUNK.max(least) } else { least };
            let allocation = (self.take_idle(|idle| idle.is_chunk && idle.bytes.len() >= least))
                .or_else(|| self.allocate(size, true, device))
                .or_else(|| (least < size).then(|| self.allocate(least, true, device))?)?;
            let bytes = self.allocation(allocation).bytes;
            self.chunk_bytes += bytes.len();
            Some(self.cut(Lease { allocation, bytes }, len, align))
        })
    }

    /// Leases the start of some free memory, and makes holes of the rest.
    fn cut(&mut self, free: Lease, len: usize, align: usize) -> Lease {
        let bytes = Bytes::at(free.bytes.begin.next_multiple_of(align), len);
        self.add_hole(Lease { bytes: Bytes { end: bytes.begin, ..free.bytes }, ..free });
        self.add_hole(Lease { bytes: Bytes { begin: bytes.end, ..free.bytes }, ..free });
        Lease { bytes, ..free }
    }

    /// Leases an allocation of its own: an idle one that is at most a quarter larger, or a new one.
    pub fn lease_alone(&mut self, len: usize, align: usize, device: &impl Device) -> Option<Lease> {
        let least = with_slack(len, align);
        let idle = self.take_idle(|Allocation { bytes, is_chunk }| {
            !is_chunk && (least..=least + least / 4).contains(&bytes.len())
        });
        let allocation = idle.or_else(|| self.allocate(least, false, device))?;
        let begin = self.allocation(allocation).bytes.begin.next_multiple_of(align);
        Some(Lease { allocation, bytes: Bytes::at(begin, len) })
    }

    /// Whether survivors have left so many holes that another chunk would be a waste.
    pub fn is_fragmented(&self) -> bool {
        self.hole_bytes > HOLES + (self.chunk_bytes - self.hole_bytes) / 2
    }

    pub fn give_back(&mut self, lease: Lease) {
        self.settle();
        if self.is_pooled && self.allocation(lease.allocation).is_chunk {
            self.latest = Some(lease);
        } else {
            self.free(lease);
        }
    }

    fn settle(&mut self) {
        if let Some(latest) = self.latest.take() {
            self.free(latest);
        }
    }

    fn free(&mut self, mut lease: Lease) {
        let Allocation { bytes: whole, is_chunk } = self.allocation(lease.allocation);
        if is_chunk {
            let below = self.holes.range(..lease.bytes.begin).next_back().map(|(_, hole)| *hole);
            let below = below.filter(|hole| hole.bytes.end == lease.bytes.begin);
            for hole in below.into_iter().chain(self.holes.get(&lease.bytes.end).copied()) {
                if hole.allocation == lease.allocation {
                    lease.bytes = lease.bytes.hull(self.remove_hole(hole.bytes.begin).bytes);
                }
            }
            if lease.bytes != whole {
                return self.add_hole(lease);
            }
            self.chunk_bytes -= whole.len();
        }
        self.rest(lease.allocation);
        if whole.len() > POOL {
            self.evict(lease.allocation);
        }
        self.shrink_pool(if self.is_pooled { POOL } else { 0 });
    }

    /// Evicts the oldest idle allocations until at most `limit` bytes are left.
    pub fn shrink_pool(&mut self, limit: usize) {
        self.settle();
        while self.idle_bytes > limit {
            self.evict(self.idle[0]);
        }
    }

    /// Every allocation's address, leased or not.
    pub fn into_allocations(self) -> impl Iterator<Item = usize> {
        self.allocations.into_iter().flatten().map(|each| each.bytes.begin).chain(self.evicted)
    }

    fn allocation(&self, id: AllocationId) -> Allocation {
        self.allocations[id.0 as usize].expect("an id outlives its allocation")
    }

    /// If the device has no room, empties the pool and tries again.
    fn allocate(
        &mut self,
        len: usize,
        is_chunk: bool,
        device: &impl Device,
    ) -> Option<AllocationId> {
        let address = device.allocate(len).or_else(|| {
            self.shrink_pool(0);
            self.evicted.drain(..).for_each(|address| device.free(address));
            device.allocate(len)
        })?;
        let id = self.unused_ids.pop().unwrap_or_else(|| {
            self.allocations.push(None);
            AllocationId(self.allocations.len() as u32 - 1)
        });
        self.allocations[id.0 as usize] =
            Some(Allocation { bytes: Bytes::at(address, len), is_chunk });
        Some(id)
    }

    fn rest(&mut self, id: AllocationId) {
        self.idle.push(id);
        self.idle_bytes += self.allocation(id).bytes.len();
    }

    /// The latest to fall idle of those that fit.
    fn take_idle(&mut self, fits: impl Fn(Allocation) -> bool) -> Option<AllocationId> {
        let id = self.idle.iter().copied().rfind(|&id| fits(self.allocation(id)));
        id.inspect(|&id| self.wake(id))
    }

    fn wake(&mut self, id: AllocationId) {
        let position = self.idle.iter().rposition(|&each| each == id);
        self.idle.remove(position.expect("an allocation with no lease is idle"));
        self.idle_bytes -= self.allocation(id).bytes.len();
    }

    fn evict(&mut self, id: AllocationId) {
        self.wake(id);
        self.evicted.push(self.allocation(id).bytes.begin);
        self.allocations[id.0 as usize] = None;
        self.unused_ids.push(id);
    }

    fn add_hole(&mut self, hole: Lease) {
        if !hole.bytes.is_empty() {
            self.holes.insert(hole.bytes.begin, hole);
            self.holes_by_len.insert((hole.bytes.len(), hole.bytes.begin));
            self.hole_bytes += hole.bytes.len();
        }
    }

    fn remove_hole(&mut self, address: usize) -> Lease {
        let hole = self.holes.remove(&address).expect("both indices have the same holes");
        self.holes_by_len.remove(&(hole.bytes.len(), address));
        self.hole_bytes -= hole.bytes.len();
        hole
    }
}

/// How long a hole must be to hold `len` aligned bytes wherever it starts.
fn with_slack(len: usize, align: usize) -> usize {
    len + align - GRAIN
}
