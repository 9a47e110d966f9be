//! One device's data environment.

use std::collections::BTreeSet;
use std::ops::Range;

use super::ranges::{contains, overlap};

/// Bytes by their host address. `None` is a value that OpenMP leaves unspecified.
#[derive(Clone, Debug, Default)]
pub struct Bytes {
    pub start: u64,
    pub values: Vec<Option<u8>>,
}

impl Bytes {
    pub fn get(&self, address: u64) -> Option<u8> {
        self.values[(address - self.start) as usize]
    }

    fn set(&mut self, address: u64, value: Option<u8>) {
        self.values[(address - self.start) as usize] = value;
    }

    /// The little-endian number in these bytes.
    pub fn integer(&self, range: Range<u64>) -> Option<u64> {
        range.rev().try_fold(0, |high, address| Some(high << 8 | u64::from(self.get(address)?)))
    }
}

/// The count of a block that no directive can remove.
pub const INFINITE: u64 = u64::MAX;

/// Host storage that has corresponding storage on the device.
#[derive(Clone, Debug, Default)]
pub struct Block {
    pub range: Range<u64>,
    /// The device address of its first byte.
    pub device: u64,
    /// The ordinary reference count, then that of `ompx_hold`.
    pub counts: [u64; 2],
    pub bytes: Bytes,
    /// The addresses of its attached pointers.
    pub attached: BTreeSet<u64>,
    /// How far below it its extended address range may start, and must. Its items can differ.
    pub extensions: [u64; 2],
    /// The host bytes, its own among them, that it and its neighbours have a place for.
    pub room: Option<Range<u64>>,
    /// Tells it from earlier blocks of the same storage.
    pub serial: usize,
}

impl Block {
    pub fn translate(&self, address: u64) -> u64 {
        self.device.wrapping_add(address).wrapping_sub(self.range.start)
    }

    pub fn on_device(&self) -> Range<u64> {
        self.device..self.translate(self.range.end)
    }

    pub fn is_attached(&self, address: u64) -> bool {
        self.attached.range(address - 7..=address).next().is_some()
    }

    /// The bytes of `range` that a copy assigns. It leaves attached pointers alone.
    fn copied(&self, range: &Range<u64>) -> Vec<u64> {
        let is_copied = |address: &u64| self.range.contains(address) && !self.is_attached(*address);
        range.clone().filter(is_copied).collect()
    }

    pub fn copy_in(&mut self, range: &Range<u64>, host: &Bytes) {
        self.copied(range).into_iter().for_each(|at| self.bytes.set(at, host.get(at)));
    }

    pub(super) fn copy_back(&self, range: &Range<u64>, host: &mut Bytes) {
        self.copied(range).into_iter().for_each(|at| host.set(at, self.bytes.get(at)));
    }

    pub(super) fn attach(&mut self, pointer: u64, value: u64) {
        (pointer..).zip(value.to_le_bytes()).for_each(|(at, byte)| self.bytes.set(at, Some(byte)));
        self.attached.insert(pointer);
    }
}

/// The values that a pointer may be translated to.
#[derive(Debug, Default)]
pub struct Translations {
    pub allowed: Vec<u64>,
    /// If not, it may also keep its value.
    pub is_required: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Environment {
    /// By ascending address.
    pub blocks: Vec<Block>,
    /// That of the next block.
    pub serial: usize,
    /// Whether the program requires unified shared memory, so that only `close` makes a block.
    pub is_unified: bool,
    /// Set whenever a directive has more than one right outcome.
    pub had_choice: bool,
}

impl Environment {
    pub fn block_at(&self, address: u64) -> Option<&Block> {
        self.blocks.iter().find(|block| block.range.contains(&address))
    }

    pub fn overlapping(&self, range: &Range<u64>) -> impl Iterator<Item = &Block> + use<'_> {
        let range = range.clone();
        self.blocks.iter().filter(move |block| overlap(&block.range, &range))
    }

    /// Whether some of these bytes are in a block and others are not in the same one.
    pub fn splits(&self, range: &Range<u64>) -> bool {
        self.overlapping(range).any(|block| !contains(&block.range, range))
    }

    pub(super) fn absent_parts(&self, range: &Range<u64>) -> Vec<Range<u64>> {
        let blocks = || self.overlapping(range).map(|block| &block.range);
        let starts = [range.start].into_iter().chain(blocks().map(|own| own.end));
        let ends = blocks().map(|own| own.start).chain([range.end]);
        starts.zip(ends).map(|(start, end)| start..end).filter(|part| !part.is_empty()).collect()
    }

    /// A block whose room holds these bytes, and no block that was placed elsewhere.
    pub fn neighbour_with_room(&self, range: &Range<u64>) -> Option<&Block> {
        let holds = |room: &Range<u64>| {
            contains(room, range) && self.overlapping(room).all(|b| b.room.as_ref() == Some(room))
        };
        self.blocks.iter().find(|block| block.room.as_ref().is_some_and(holds))
    }

    /// Whether these bytes can lie on the device as they do on the host.
    pub(super) fn can_hold(&self, range: &Range<u64>) -> bool {
        !self.splits(range) || self.neighbour_with_room(range).is_some()
    }

    /// The block that a zero-length section at `address` can match, and whether it must.
    pub(super) fn matching(&self, address: u64) -> Option<(&Block, bool)> {
        let block = self.blocks.iter().find(|block| address < block.range.end && address != 0)?;
        let [may, must] = block.extensions.map(|below| address + below >= block.range.start);
        may.then_some((block, must))
    }

    /// What `pointer` becomes on the device, given the storage that is listed behind it.
    pub fn translations(&self, pointer: u64, starts: impl Iterator<Item = u64>) -> Translations {
        let mut result = Translations::default();
        for (block, is_required) in starts.filter_map(|start| self.matching(start)) {
            result.allowed.push(block.translate(pointer));
            result.is_required |= is_required;
        }
        result
    }

    /// Adds a `declare target` variable, whose copy is at `device`.
    pub fn add_resident(&mut self, range: Range<u64>, device: u64) {
        self.add(Block { range, device, counts: [INFINITE, 0], ..Block::default() });
    }

    pub(super) fn add(&mut self, block: Block) {
        let values = block.range.clone().map(|_| None).collect();
        let bytes = Bytes { start: block.range.start, values };
        self.blocks.push(Block { bytes, serial: self.serial, ..block });
        self.serial += 1;
        self.blocks.sort_by_key(|block| block.range.start);
    }
}
