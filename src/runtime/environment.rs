//! What is present on one device: blocks with their counts, and attached pointers.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use crate::abi::fortran;
use crate::bytes::{Bytes, POINTER};
use crate::sorted::{Placed, Sorted};
use crate::storage::{AllocationId, GRAIN, Lease};

/// The count of a block that no directive removes.
pub const PERMANENT: u32 = u32::MAX;

/// Host bytes that have a copy on the device.
#[derive(Clone, Debug, Default)]
pub struct Block {
    pub bytes: Bytes,
    /// A pointer from here up to the block is translated by it: `p`, after `map(p[10:5])`.
    pub base: usize,
    /// The device's address of the first byte.
    pub device: usize,
    pub count: Cell<u32>,
    /// The count of `ompx_hold`.
    pub holds: Cell<u32>,
    pub backing: Backing,
}

/// Where a block's device memory comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Backing {
    /// An image or the program provides it.
    #[default]
    Foreign,
    /// A lease, which starts `padding` bytes before the block.
    Own { allocation: AllocationId, padding: u16 },
    /// A [`Room`].
    Room { allocation: AllocationId },
}

impl Block {
    /// Whether the running directive has made the block, or is about to remove it.
    pub fn is_uncounted(&self) -> bool {
        self.count.get() == 0 && self.holds.get() == 0
    }

    pub fn is_foreign(&self) -> bool {
        self.backing == Backing::Foreign
    }

    /// The device's address for a host address, which need not be inside the block.
    pub fn translate(&self, address: usize) -> usize {
        self.device.wrapping_add(address.wrapping_sub(self.bytes.begin))
    }

    /// Whether this block, the first to end after the start of `bytes`, is what they refer to.
    pub fn matches(&self, bytes: Bytes) -> bool {
        if bytes.is_empty() { self.base <= bytes.begin } else { self.bytes.begin < bytes.end }
    }
}

impl Placed for Block {
    fn bytes(&self) -> Bytes {
        self.bytes
    }
}

/// A pointer in a block, with the value that it has on the device. Copies leave it alone on both
/// sides for as long as the block is present.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Attached {
    pub pointer: usize,
    pub value: Cell<usize>,
}

impl Placed for Attached {
    fn bytes(&self) -> Bytes {
        Bytes::at(self.pointer, POINTER)
    }
}

/// Device memory for more of a struct than is present, which the blocks in it share. After
/// `enter data map(s.len, s.v[0:n])`, a kernel can so get `s.v` at its distance from `s.len`.
#[derive(Clone, Copy, Debug)]
pub struct Room {
    pub bytes: Bytes,
    pub lease: Lease,
    pub blocks: usize,
}

#[derive(Debug, Default)]
pub struct Environment {
    pub blocks: Sorted<Block>,
    pub attached: Sorted<Attached>,
    pub rooms: Rooms,
    /// Whether the device can use the host's memory, so that only `close` makes a block.
    pub shares_memory: bool,
    /// And not even that. The program has not asked for shared memory, and knows of only one copy.
    pub ignores_close: bool,
    pub sent_descriptors: SentDescriptors,
}

/// By the start of their leases.
#[derive(Debug, Default)]
pub struct Rooms(BTreeMap<usize, Room>);

impl Rooms {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, room: Room) {
        self.0.insert(room.lease.bytes.begin, room);
    }

    fn of(&mut self, block: &Block) -> &mut Room {
        self.0.range_mut(..=block.device).next_back().expect("a block is inside its room").1
    }

    pub fn enter(&mut self, block: &Block) {
        self.of(block).blocks += 1;
    }

    /// The host bytes for which the block's device memory has a place.
    pub fn reach(&self, block: &Block) -> Bytes {
        let Backing::Room { .. } = block.backing else { return block.bytes };
        self.0.range(..=block.device).next_back().map_or(block.bytes, |(_, room)| room.bytes)
    }

    /// The device memory that becomes free when this block goes.
    #[inline]
    pub fn vacate(&mut self, block: &Block) -> Option<Lease> {
        match block.backing {
            Backing::Foreign => None,
            Backing::Own { allocation, padding } => {
                let end = (block.device + block.bytes.len()).next_multiple_of(GRAIN);
                let bytes = Bytes { begin: block.device - usize::from(padding), end };
                Some(Lease { allocation, bytes })
            }
            Backing::Room { .. } => self.leave(block),
        }
    }

    fn leave(&mut self, block: &Block) -> Option<Lease> {
        let room = self.of(block);
        room.blocks -= 1;
        let lease = Some(room.lease).filter(|_| room.blocks == 0)?;
        self.0.remove(&lease.bytes.begin);
        Some(lease)
    }
}

/// What the device has in Fortran descriptors after their pointers, by the address of those words.
#[derive(Debug, Default)]
pub struct SentDescriptors(RefCell<BTreeMap<usize, Vec<usize>>>);

impl SentDescriptors {
    /// Forgets those that overlap any of these ranges.
    pub fn forget(&self, ranges: impl IntoIterator<Item = Bytes>) {
        let mut sent = self.0.borrow_mut();
        if sent.is_empty() {
            return;
        }
        for bytes in ranges {
            let near = bytes.begin.saturating_sub(fortran::MAX_DESCRIPTOR)..bytes.end;
            sent.extract_if(near, |begin, words| begin + words.len() * POINTER > bytes.begin)
                .for_each(drop);
        }
    }

    /// Whether the device has just these words. From now on it is taken to have them.
    pub fn replace(&self, bytes: Bytes, read_word: impl Fn(usize) -> usize) -> bool {
        let words = || (bytes.begin..bytes.end).step_by(POINTER).map(&read_word);
        if self.0.borrow().get(&bytes.begin).is_some_and(|sent| words().eq(sent.iter().copied())) {
            return true;
        }
        self.forget([bytes]);
        self.0.borrow_mut().insert(bytes.begin, words().collect());
        false
    }
}

impl Environment {
    /// The block that `bytes` refer to: the first that overlaps them, or if they are empty, the one
    /// whose extended range holds their address.
    pub fn find(&self, bytes: Bytes) -> Option<&Block> {
        self.blocks.iter().advance(bytes.begin).filter(|block| block.matches(bytes))
    }

    /// A neighbour of absent `bytes` whose room holds them. Of two, it is that in the inner struct.
    pub fn neighbour_with_room(&self, bytes: Bytes) -> Option<&Block> {
        let neighbours = [self.blocks.before(bytes.begin), self.blocks.iter().advance(bytes.begin)];
        let roomy =
            neighbours.into_iter().flatten().filter(|b| self.rooms.reach(b).contains(bytes));
        roomy.min_by_key(|block| self.rooms.reach(block).len())
    }

    /// Removes the blocks in these ascending ranges, and forgets their pointers.
    pub fn remove(&mut self, ranges: &[Bytes]) {
        self.blocks.remove(ranges);
        self.attached.remove(ranges);
        self.sent_descriptors.forget(ranges.iter().copied());
    }

    /// Makes `bytes` present for good, in memory that is not ours. It fails if any are present,
    /// unless they were associated in just this way.
    pub fn associate(&mut self, bytes: Bytes, device: usize) -> bool {
        if let Some(block) = self.blocks.overlapping(bytes).next() {
            return (block.bytes, block.device, block.count.get()) == (bytes, device, PERMANENT);
        }
        let block =
            Block { bytes, base: bytes.begin, device, count: PERMANENT.into(), ..Block::default() };
        self.blocks.insert(&[block], Block::clone);
        true
    }

    /// Undoes [`associate`](Self::associate), unless `ompx_hold` keeps the block.
    pub fn disassociate(&mut self, address: usize) -> bool {
        let block = self.find(Bytes::at(address, 1)).filter(|block| {
            block.bytes.begin == address && block.is_foreign() && block.holds.get() == 0
        });
        block.map(|block| block.bytes).inspect(|&bytes| self.remove(&[bytes])).is_some()
    }
}
