//! What each directive does to an [`Environment`] and to the host's bytes.
//!
//! `seen` is the runtime's table afterwards. It decides only between outcomes that are all right.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use omp_map::clause::{DirectiveKind, Modifiers};

use super::mapping::Room;
use super::pieces::Piece;
use super::ranges::{contains, hull, overlap};
use super::{Block, Bytes, Environment, INFINITE, Mapping};

/// What the start of a region added to the count of each block, by serial number.
#[derive(Clone, Debug, Default)]
pub struct Taken(BTreeMap<usize, u64>);

fn seen_as<'s>(seen: &'s [Block], range: &Range<u64>) -> Option<&'s Block> {
    seen.iter().find(|block| block.range == *range)
}

impl Mapping {
    fn inside(&self, block: &Block) -> impl Iterator<Item = &Piece> + use<'_> {
        let range = block.range.clone();
        self.pieces.iter().filter(move |piece| overlap(&range, &piece.bytes))
    }

    /// Which of a block's counts the directive changes.
    fn count(&self) -> usize {
        usize::from(self.pieces.iter().any(|piece| piece.effect.has(Modifiers::OMPX_HOLD)))
    }
}

impl Environment {
    /// The runtime's choice if it is one of those allowed, or else the first of them.
    fn choose(&mut self, allowed: &[u64], seen: Option<u64>) -> u64 {
        self.had_choice |= allowed.iter().any(|&each| each != allowed[0]);
        seen.filter(|seen| allowed.contains(seen)).unwrap_or(allowed[0])
    }

    /// The directive's own zero-length sections that can match `block`.
    fn empty_matches<'m>(&self, mapping: &'m Mapping, block: &Block) -> Vec<&'m Piece> {
        let is_own = |piece: &&Piece| piece.bytes.is_empty() && !piece.is_from_mapper;
        let matches = |piece: &&Piece| {
            self.matching(piece.bytes.start).is_some_and(|(own, _)| own.serial == block.serial)
        };
        mapping.pieces.iter().filter(is_own).filter(matches).collect()
    }

    /// The amounts by which the directive may change the count of a block that is present.
    fn changes(&self, mapping: &Mapping, block: &Block) -> &'static [u64] {
        // A global needs no count for a pointer in it that is only followed.
        let counts =
            |piece: &Piece| block.counts[0] != INFINITE || !mapping.followed.contains(&piece.bytes);
        if mapping.inside(block).any(counts) {
            return &[1];
        }
        if block.counts[0] == INFINITE && mapping.count() == 0 {
            return &[0];
        }
        let is_between = mapping.reach.iter().any(|range| overlap(range, &block.range));
        if is_between || !self.empty_matches(mapping, block).is_empty() { &[0, 1] } else { &[0] }
    }

    /// The start of `target` or `target data`, or `target enter data`.
    pub fn enter(&mut self, mapping: &Mapping, host: &Bytes, seen: &[Block]) -> Taken {
        let first_new = self.serial;
        self.create_blocks(mapping, seen);
        self.keep_rooms(mapping, first_new);
        let (mut taken, count) = (Taken::default(), mapping.count());
        for index in 0..self.blocks.len() {
            let block = &self.blocks[index];
            let is_new = block.serial >= first_new;
            let changes = if is_new { &[1] } else { self.changes(mapping, block) };
            let now = seen_as(seen, &block.range).map(|now| now.counts[count]);
            let change = self.choose(changes, now.map(|now| now.wrapping_sub(block.counts[count])));
            let block = &mut self.blocks[index];
            block.counts[count] = block.counts[count].saturating_add(change);
            taken.0.insert(block.serial, change);

            for piece in mapping.inside(block).filter(|piece| piece.effect.to) {
                if is_new || piece.effect.has(Modifiers::ALWAYS) {
                    block.copy_in(&piece.bytes, host);
                }
            }
        }
        let pointers: BTreeSet<_> = mapping.pieces.iter().flat_map(|p| p.origin.pointer).collect();
        pointers.into_iter().for_each(|pointer| self.attach(mapping, pointer, first_new, seen));
        taken
    }

    fn create_blocks(&mut self, mapping: &Mapping, seen: &[Block]) {
        // In room, the bytes between the pieces have their places without being present.
        let (mut needed, mut optional) = (Vec::new(), Vec::new());
        for range in mapping.storage.iter().filter(|range| self.needs_block(mapping, range, seen)) {
            if self.splits(range) {
                let own = mapping.pieces.iter().filter(|piece| overlap(range, &piece.bytes));
                // What is implicit makes do with the present parts, and the pointers to its pointees.
                let explicit = own.filter(|piece| match mapping.followed.contains(&piece.bytes) {
                    true => {
                        mapping.pieces.iter().any(|p| p.origin.pointer == Some(piece.bytes.start))
                    }
                    false => !piece.is_implicit,
                });
                needed.extend(explicit.flat_map(|piece| self.absent_parts(&piece.bytes)));
                optional.push(range);
            } else {
                needed.extend(self.absent_parts(range));
            }
        }
        self.had_choice |= !optional.is_empty();
        let followed = || mapping.followed.iter().filter(|_| mapping.kind == DirectiveKind::Target);
        let brings_pointers = |this: &Self, own: &Range<u64>| {
            // The runtime may keep room where the model promises none.
            let is_in_step = seen_as(seen, own).is_some_and(|new| {
                this.blocks.iter().any(|old| old.translate(0) == new.translate(0))
            });
            (is_in_step || this.neighbour_with_room(own).is_some())
                && followed().any(|each| contains(own, each))
        };
        for range in &needed {
            let is_allowed = |own: &&Range<u64>| {
                contains(own, range)
                    && self.overlapping(own).next().is_none()
                    && (mapping.reach.iter().any(|most| contains(most, own))
                        || brings_pointers(self, own))
                    && needed.iter().all(|other| contains(own, other) || !overlap(own, other))
            };
            if self.block_at(range.start).is_none() {
                let chosen = seen.iter().map(|block| &block.range).find(is_allowed);
                self.create(mapping, chosen.unwrap_or(range).clone(), seen);
            }
        }
        optional.extend(followed());
        for Block { range, .. } in seen {
            let is_optional =
                optional.iter().any(|most| contains(most, range)) || brings_pointers(self, range);
            if is_optional && self.overlapping(range).next().is_none() {
                self.create(mapping, range.clone(), seen);
            }
        }
    }

    /// Under unified memory, what is `close` needs one, and what is listed with it may have one.
    fn needs_block(&self, mapping: &Mapping, range: &Range<u64>, seen: &[Block]) -> bool {
        let has_one = seen.iter().any(|block| contains(&block.range, range));
        let mut close = mapping.pieces.iter().filter(|piece| piece.effect.has(Modifiers::CLOSE));
        !self.is_unified || close.any(|piece| has_one || overlap(range, &piece.bytes))
    }

    fn create(&mut self, mapping: &Mapping, range: Range<u64>, seen: &[Block]) {
        let (device, room) = match self.neighbour_with_room(&range) {
            Some(neighbour) => (neighbour.translate(range.start), neighbour.room.clone()),
            None => (seen_as(seen, &range).map_or(0, |block| block.device), None),
        };
        let mut block = Block { range, device, room, ..Block::default() };
        let bases = || mapping.inside(&block).map(|piece| piece.origin.base.min(block.range.start));
        let [lowest, highest] =
            [bases().min(), bases().max()].map(|base| base.unwrap_or(block.range.start));
        block.extensions = [lowest, highest].map(|base| block.range.start - base);
        // In room it may also answer for its neighbour's base, by which it lies in step.
        if let Some(neighbour) = self.neighbour_with_room(&block.range) {
            let base = neighbour.range.start - neighbour.extensions[0];
            block.extensions[0] = block.extensions[0].max(block.range.start.saturating_sub(base));
        }
        self.add(block);
    }

    /// Gives room to each new block that is all that is present of its struct.
    fn keep_rooms(&mut self, mapping: &Mapping, first_new: usize) {
        for Room { structure, pointers, bytes } in mapping.rooms.iter().filter(|_| !self.is_unified)
        {
            let mut present =
                self.blocks.iter_mut().filter(|block| overlap(&block.range, structure));
            if let (Some(only), None) = (present.next(), present.next())
                && only.serial >= first_new
                && contains(structure, &only.range)
                && !contains(&only.range, pointers)
            {
                only.room = hull([bytes, &only.range]);
            }
        }
    }

    fn attach(&mut self, mapping: &Mapping, pointer: u64, first_new: usize, seen: &[Block]) {
        let Some(holder) = self.blocks.iter().position(|b| b.range.contains(&pointer)) else {
            return;
        };
        let pointees = || mapping.pieces.iter().filter(|p| p.origin.pointer == Some(pointer));
        let value = pointees().next().unwrap().origin.base;
        // What joins older blocks in their room may count as new or not.
        let is_due = |piece: &Piece, in_room_too: bool| {
            let is_new = |block: &Block| {
                let mut sharing = block.room.iter().flat_map(|room| self.overlapping(room));
                block.serial >= first_new && (in_room_too || sharing.all(|b| b.serial >= first_new))
            };
            let is_linked = piece.origin.depth == 0;
            self.matching(piece.bytes.start).is_some_and(|(pointee, _)| is_new(pointee))
                || self.blocks[holder].serial >= first_new
                || is_linked
                || piece.effect.has(Modifiers::ATTACH_ALWAYS)
        };
        let start = |piece: &Piece| piece.bytes.start;
        let due = |too| self.translations(value, pointees().filter(|p| is_due(p, too)).map(start));
        let (is_required, mut allowed) = (due(false).is_required, due(true).allowed);
        // Of several sections behind one pointer, any may decide.
        if self.is_unified || !allowed.is_empty() {
            allowed = self.translations(value, pointees().map(start)).allowed;
        }
        allowed.extend(self.is_unified.then_some(value));
        self.had_choice |= !is_required && !allowed.is_empty();

        let now = seen_as(seen, &self.blocks[holder].range)
            .filter(|now| now.attached.contains(&pointer))
            .and_then(|now| now.bytes.integer(pointer..pointer + 8));
        if is_required || now.is_some_and(|now| allowed.contains(&now)) {
            let value = self.choose(&allowed, now);
            self.blocks[holder].attach(pointer, value);
        }
    }

    /// `target exit data`, or the end of a region whose start gave `taken`.
    pub fn exit(&mut self, mapping: &Mapping, taken: &Taken, host: &mut Bytes, seen: &[Block]) {
        let count = mapping.count();
        let outcomes = |block: &Block| {
            if block.counts[count] == INFINITE {
                return vec![INFINITE];
            }
            if mapping.inside(block).any(|piece| piece.effect.delete) {
                return vec![0];
            }
            let own = taken.0.get(&block.serial).map(std::slice::from_ref);
            let changes = own.unwrap_or_else(|| self.changes(mapping, block));
            let left = changes.iter().map(|&by| block.counts[count].saturating_sub(by));
            // `delete` on one member of a struct, empty or not, may take its siblings.
            let is_sibling =
                |piece: &&Piece| piece.structure.iter().any(|own| overlap(own, &block.range));
            let siblings = mapping.pieces.iter().filter(is_sibling);
            let mut others = siblings.chain(self.empty_matches(mapping, block));
            left.chain(others.any(|piece| piece.effect.delete).then_some(0)).collect()
        };
        let outcomes: Vec<_> = self.blocks.iter().map(outcomes).collect();

        for (index, allowed) in outcomes.iter().enumerate() {
            let now = seen_as(seen, &self.blocks[index].range).map_or(0, |now| now.counts[count]);
            self.blocks[index].counts[count] = self.choose(allowed, Some(now));
            let block = &self.blocks[index];
            for piece in mapping.inside(block).filter(|piece| piece.effect.from) {
                if block.counts == [0, 0] || piece.effect.has(Modifiers::ALWAYS) {
                    block.copy_back(&piece.bytes, host);
                }
            }
        }
        self.blocks.retain(|block| block.counts != [0, 0]);
    }

    pub fn update(&mut self, mapping: &Mapping, host: &mut Bytes) {
        for block in &mut self.blocks {
            for piece in mapping.inside(block) {
                if piece.effect.to {
                    block.copy_in(&piece.bytes, host);
                } else if piece.effect.from {
                    block.copy_back(&piece.bytes, host);
                }
            }
        }
    }
}
