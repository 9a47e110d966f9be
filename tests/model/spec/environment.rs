//! One device's data environment, and what each directive does to it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use omp_map::clause::{DirectiveKind, Modifiers};

use super::Mapping;
use super::mapping::{contains, overlap};
use super::pieces::Piece;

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
    /// Those of them that the host has changed since, which it may once their pointees are gone.
    pub changed: BTreeSet<u64>,
    /// Where its extended address range starts, if its items agree.
    pub base: Option<u64>,
    /// Tells it from earlier blocks of the same storage.
    pub serial: usize,
}

impl Block {
    pub fn translate(&self, address: u64) -> u64 {
        self.device.wrapping_add(address).wrapping_sub(self.range.start)
    }

    pub fn is_attached(&self, address: u64) -> bool {
        self.attached.range(address - 7..=address).next().is_some()
    }

    /// The bytes of `piece` that a copy assigns. It leaves attached pointers alone.
    fn copied(&self, piece: &Piece) -> Vec<u64> {
        let is_copied = |address: &u64| self.range.contains(address) && !self.is_attached(*address);
        piece.bytes.clone().filter(is_copied).collect()
    }
}

/// What the start of a region added to the count of each block, by serial number.
#[derive(Debug, Default)]
pub struct Taken(BTreeMap<usize, u64>);

/// The values that a pointer may be translated to.
#[derive(Debug, Default)]
pub struct Translations {
    pub allowed: Vec<u64>,
    /// If not, it may also keep its value.
    pub is_required: bool,
}

#[derive(Debug, Default)]
pub struct Environment {
    /// By ascending address.
    pub blocks: Vec<Block>,
    /// That of the next block.
    pub serial: usize,
    /// Whether the program requires unified shared memory, so that only `close` makes a block.
    pub is_unified: bool,
}

/// The runtime's choice if it is one of those allowed, or else the first of them.
fn choose(allowed: &[u64], seen: Option<u64>) -> u64 {
    seen.filter(|seen| allowed.contains(seen)).unwrap_or(allowed[0])
}

fn seen_as<'s>(seen: &'s [Block], range: &Range<u64>) -> Option<&'s Block> {
    seen.iter().find(|block| block.range == *range)
}

impl Mapping {
    fn inside(&self, block: &Block) -> impl Iterator<Item = &Piece> + use<'_> {
        let range = block.range.clone();
        self.pieces.iter().filter(move |piece| overlap(&range, &piece.bytes))
    }

    /// The changed pointers to which a copy back from `block` may give their old values.
    pub(super) fn restored(&self, block: &Block) -> BTreeSet<u64> {
        let copies_back = self.inside(block).any(|piece| piece.effect.from);
        if copies_back { block.changed.clone() } else { BTreeSet::new() }
    }

    /// The directive's own zero-length sections that lie in `block`.
    fn empty_inside(&self, block: &Block) -> impl Iterator<Item = &Piece> {
        let is_own = |piece: &&Piece| piece.bytes.is_empty() && !piece.is_from_mapper;
        self.pieces.iter().filter(is_own).filter(|piece| block.range.contains(&piece.bytes.start))
    }

    /// The amounts by which the directive may change the count of a block that is present.
    fn changes(&self, block: &Block) -> Vec<u64> {
        let items = self.storage.iter().filter(|range| overlap(range, &block.range)).count();
        // OpenMP does not say whether a zero-length section counts.
        let most = items + self.empty_inside(block).count();
        (u64::from(items > 0)..=most as u64).collect()
    }

    /// Which of a block's counts the directive changes.
    fn count(&self) -> usize {
        let holds = |piece: &Piece| piece.effect.has(Modifiers::OMPX_HOLD);
        usize::from(self.kind == DirectiveKind::Data && self.pieces.iter().any(holds))
    }
}

impl Environment {
    pub fn block_at(&self, address: u64) -> Option<&Block> {
        self.blocks.iter().find(|block| block.range.contains(&address))
    }

    /// Whether the pointer at `address`, whose host value is `value`, is attached to live storage.
    pub fn is_in_use(&self, address: u64, value: u64) -> bool {
        let holder = self.block_at(address).filter(|block| block.is_attached(address));
        holder.is_some_and(|holder| {
            let own = holder.bytes.integer(address..address + 8);
            self.is_unified || self.blocks.iter().any(|block| own == Some(block.translate(value)))
        })
    }

    /// Notes that the host has changed the pointer at `address`.
    pub fn change(&mut self, address: u64) {
        for holder in self.blocks.iter_mut().filter(|block| block.attached.contains(&address)) {
            holder.changed.insert(address);
        }
    }

    /// Whether some of these bytes are in a block and others are not in the same one.
    pub fn splits(&self, range: &Range<u64>) -> bool {
        self.blocks.iter().any(|b| overlap(&b.range, range) && !contains(&b.range, range))
    }

    /// The block that a zero-length section at `address` can match, and whether it must.
    fn matching(&self, address: u64) -> Option<(&Block, bool)> {
        let block = self.blocks.iter().find(|block| address < block.range.end && address != 0)?;
        Some((block, address >= block.base.unwrap_or(block.range.start)))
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

    /// The start of `target` or `target data`, or `target enter data`.
    /// `seen` is the runtime's table afterwards.
    pub fn enter(&mut self, mapping: &Mapping, host: &Bytes, seen: &[Block]) -> Taken {
        let first_new = self.serial;
        for range in &mapping.storage {
            if self.needs_block(mapping, range, seen) && self.block_at(range.start).is_none() {
                let is_allowed = |own: &&Range<u64>| {
                    contains(own, range)
                        && mapping.reach.iter().any(|most| contains(most, own))
                        && mapping
                            .storage
                            .iter()
                            .all(|other| contains(own, other) || !overlap(own, other))
                };
                let chosen = seen.iter().map(|block| &block.range).find(is_allowed);
                self.create(mapping, chosen.unwrap_or(range).clone(), seen);
            }
        }
        let (mut taken, count) = (Taken::default(), mapping.count());
        for index in 0..self.blocks.len() {
            let is_new = self.blocks[index].serial >= first_new;
            let changes = if is_new { vec![1] } else { mapping.changes(&self.blocks[index]) };
            let block = &mut self.blocks[index];
            let now = seen_as(seen, &block.range).map(|now| now.counts[count]);
            let change = choose(&changes, now.map(|now| now.wrapping_sub(block.counts[count])));
            block.counts[count] = block.counts[count].saturating_add(change);
            taken.0.insert(block.serial, change);

            for piece in mapping.inside(block).filter(|piece| piece.effect.to) {
                if is_new || piece.effect.has(Modifiers::ALWAYS) {
                    block.copied(piece).iter().for_each(|&at| block.bytes.set(at, host.get(at)));
                }
            }
        }
        let pointers: BTreeSet<_> = mapping.pieces.iter().flat_map(|p| p.origin.pointer).collect();
        pointers.into_iter().for_each(|pointer| self.attach(mapping, pointer, first_new, seen));
        taken
    }

    /// Under unified memory, what is `close` needs one, and what is listed with it may have one.
    fn needs_block(&self, mapping: &Mapping, range: &Range<u64>, seen: &[Block]) -> bool {
        let has_one = seen.iter().any(|block| contains(&block.range, range));
        let mut close = mapping.pieces.iter().filter(|piece| piece.effect.has(Modifiers::CLOSE));
        !self.is_unified || close.any(|piece| has_one || overlap(range, &piece.bytes))
    }

    /// Adds a `declare target` variable, whose copy is at `device`.
    pub fn add_resident(&mut self, range: Range<u64>, device: u64) {
        self.add(Block { range, device, counts: [INFINITE, 0], ..Block::default() });
    }

    fn add(&mut self, block: Block) {
        let values = block.range.clone().map(|_| None).collect();
        let bytes = Bytes { start: block.range.start, values };
        self.blocks.push(Block { bytes, serial: self.serial, ..block });
        self.serial += 1;
        self.blocks.sort_by_key(|block| block.range.start);
    }

    fn create(&mut self, mapping: &Mapping, range: Range<u64>, seen: &[Block]) {
        let mut block = Block {
            device: seen_as(seen, &range).map_or(0, |block| block.device),
            range,
            ..Block::default()
        };
        let highest_base = mapping.inside(&block).map(|piece| piece.origin.base).max();
        let is_certain = !mapping.is_built_at_run_time && !self.is_unified;
        block.base = highest_base.filter(|&base| base < block.range.start && is_certain);
        self.add(block);
    }

    fn attach(&mut self, mapping: &Mapping, pointer: u64, first_new: usize, seen: &[Block]) {
        let Some(holder) = self.blocks.iter().position(|b| b.range.contains(&pointer)) else {
            return;
        };
        let pointees = || mapping.pieces.iter().filter(|p| p.origin.pointer == Some(pointer));
        let value = pointees().next().unwrap().origin.base;
        let starts = || pointees().map(|piece| piece.bytes.start);
        let is_due = |piece: &&Piece| {
            let pointee = self.matching(piece.bytes.start).map(|(block, _)| block.serial);
            let is_either_new = pointee.max(Some(self.blocks[holder].serial)) >= Some(first_new);
            let is_linked = piece.origin.depth == 0;
            is_either_new || is_linked || piece.effect.has(Modifiers::ATTACH_ALWAYS)
        };
        let mut translations =
            self.translations(value, pointees().filter(is_due).map(|piece| piece.bytes.start));
        let is_empty = pointees().any(|piece| piece.bytes.is_empty());
        if is_empty || self.is_unified || !translations.allowed.is_empty() {
            translations.allowed = self.translations(value, starts()).allowed;
        }
        if self.is_unified {
            translations.allowed.push(value);
        }
        // A pointer that no item lists is present only by chance, and runtime 19 attaches to no
        // extended address range.
        let is_listed = mapping.pieces.iter().any(|piece| piece.bytes.contains(&pointer));
        translations.is_required = (is_listed || self.blocks[holder].serial < first_new)
            && pointees().filter(is_due).any(|piece| self.block_at(piece.bytes.start).is_some());

        let holder = &mut self.blocks[holder];
        let now =
            seen_as(seen, &holder.range).and_then(|now| now.bytes.integer(pointer..pointer + 8));
        if translations.is_required || now.is_some_and(|now| translations.allowed.contains(&now)) {
            let bytes = choose(&translations.allowed, now).to_le_bytes();
            (pointer..).zip(bytes).for_each(|(at, byte)| holder.bytes.set(at, Some(byte)));
            holder.attached.insert(pointer);
            holder.changed.remove(&pointer);
        }
    }

    /// `target exit data`, or the end of a region whose start gave `taken`.
    pub fn exit(&mut self, mapping: &Mapping, taken: &Taken, host: &mut Bytes, seen: &[Block]) {
        let count = mapping.count();
        let outcomes = |block: &Block| {
            if block.counts[count] == INFINITE {
                return vec![INFINITE];
            }
            let own = taken.0.get(&block.serial).map(|&change| vec![change]);
            let changes = own.unwrap_or_else(|| mapping.changes(block));
            let mut left: Vec<_> =
                changes.iter().map(|&by| block.counts[count].saturating_sub(by)).collect();
            if mapping.inside(block).any(|piece| piece.effect.delete) {
                left.clear();
            }
            // `delete` on one member of a struct, empty or not, may take its siblings.
            let is_sibling =
                |piece: &&Piece| piece.structure.iter().any(|own| overlap(own, &block.range));
            let siblings = mapping.pieces.iter().filter(is_sibling);
            let mut all = mapping.inside(block).chain(mapping.empty_inside(block)).chain(siblings);
            left.extend(all.any(|piece| piece.effect.delete).then_some(0));
            left
        };
        let outcomes: Vec<_> = self.blocks.iter().map(outcomes).collect();
        // The liberty.
        let as_if_attached: Vec<_> = (mapping.pieces.iter())
            .filter(|piece| mapping.is_built_at_run_time && piece.is_from_mapper)
            .filter(|piece| {
                mapping.kind != DirectiveKind::ExitData
                    || self.block_at(piece.bytes.start).is_some()
            })
            .filter(|piece| !piece.bytes.is_empty())
            .flat_map(|piece| piece.origin.pointer)
            .collect();

        for (block, allowed) in self.blocks.iter_mut().zip(outcomes) {
            let now = seen_as(seen, &block.range).map_or(0, |now| now.counts[count]);
            block.counts[count] = choose(&allowed, Some(now));

            let is_due = |piece: &&Piece| {
                piece.effect.from && (block.counts == [0, 0] || piece.effect.has(Modifiers::ALWAYS))
            };
            for piece in mapping.inside(block).filter(is_due) {
                block.copied(piece).into_iter().for_each(|at| host.set(at, block.bytes.get(at)));
            }
            let unattached = (as_if_attached.iter().copied())
                .filter(|&at| block.range.contains(&at) && !block.is_attached(at));
            unattached
                .chain(mapping.restored(block))
                .flat_map(|at| at..at + 8)
                .for_each(|at| host.set(at, None));
        }
        self.blocks.retain(|block| block.counts != [0, 0]);
    }

    pub fn update(&mut self, mapping: &Mapping, host: &mut Bytes) {
        for block in &mut self.blocks {
            for piece in mapping.inside(block) {
                for address in block.copied(piece) {
                    if piece.effect.to {
                        block.bytes.set(address, host.get(address));
                    } else if piece.effect.from {
                        host.set(address, block.bytes.get(address));
                    }
                }
            }
        }
    }
}
