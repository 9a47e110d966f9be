//! What a directive asks of a device, and whether a conforming program may ask it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use omp_map::clause::{DirectiveKind, Modifiers};

use super::Environment;
use super::pieces::{Piece, Pieces};
use crate::program::{Construct, World};

pub fn overlap(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}

pub fn contains(outer: &Range<u64>, inner: &Range<u64>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

fn overlap_in_part(a: &Range<u64>, b: &Range<u64>) -> bool {
    overlap(a, b) && !contains(a, b) && !contains(b, a)
}

/// From the lowest to the highest byte of the pieces with each key.
fn hulls<'p, K: Ord>(keyed: impl Iterator<Item = (K, &'p Piece)>) -> BTreeMap<K, Range<u64>> {
    let mut hulls = BTreeMap::new();
    for (key, Piece { bytes, .. }) in keyed {
        let hull = hulls.entry(key).or_insert(bytes.clone());
        *hull = hull.start.min(bytes.start)..hull.end.max(bytes.end);
    }
    hulls
}

/// Joins the ranges that overlap, and if `adjacent_too`, those that touch.
fn joined(mut ranges: Vec<Range<u64>>, adjacent_too: bool) -> Vec<Range<u64>> {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|later, earlier| {
        let joins = later.start < earlier.end + u64::from(adjacent_too);
        earlier.end = earlier.end.max(if joins { later.end } else { 0 });
        joins
    });
    ranges
}

/// Of an implicit variable that is present in part, only that part is mapped. It must be the only one.
fn clip_implicit(pieces: &mut [Piece], device: &Environment) -> Option<()> {
    for index in 0..pieces.len() {
        let whole = pieces[index].bytes.clone();
        let may_clip = pieces[index].is_implicit && !pieces[index].effect.has(Modifiers::PRESENT);
        let mut blocks = device.blocks.iter().map(|block| &block.range);
        let Some(part) = blocks.find(|range| may_clip && overlap(range, &whole)) else { continue };
        pieces[index].bytes = whole.start.max(part.start)..whole.end.min(part.end);
        let mut others = blocks.chain(pieces.iter().map(|piece| &piece.bytes));
        if others.any(|other| overlap(other, &whole) && !contains(part, other)) {
            return None;
        }
    }
    Some(())
}

pub struct Mapping {
    pub kind: DirectiveKind,
    pub pieces: Vec<Piece>,
    /// The ranges that must each lie in one block, without those that lie inside another.
    pub storage: Vec<Range<u64>>,
    /// A new block must lie inside one of these.
    pub reach: Vec<Range<u64>>,
    /// Structs and arrays of which the directive maps a part.
    wholes: Vec<Range<u64>>,
    sections: Vec<Range<u64>>,
    pub is_built_at_run_time: bool,
    pub has_empty_loop: bool,
}

impl Mapping {
    /// `None` if the directive does not conform, given what is on the device.
    pub fn new(world: &World, construct: &Construct, device: &Environment) -> Option<Self> {
        let Pieces {
            all: mut pieces,
            sections,
            mut wholes,
            is_built_at_run_time,
            has_empty_loop,
            ..
        } = Pieces::of(world, construct)?;
        clip_implicit(&mut pieces, device)?;

        let filled = || pieces.iter().filter(|piece| !piece.bytes.is_empty());
        let held =
            || filled().flat_map(|piece| piece.containers.iter().map(move |own| (own, piece)));
        let containers = hulls(held().map(|((container, _), piece)| (container, piece)));
        let parts = Vec::from_iter(BTreeSet::from_iter(held().map(|(own, _)| own)));
        let shared = parts.chunk_by(|a, b| a.0 == b.0).filter(|parts| parts.len() > 1);
        let shared = shared.map(|parts| &containers[&parts[0].0]);
        let mut storage: Vec<_> =
            shared.chain(filled().map(|piece| &piece.bytes)).cloned().collect();
        storage.sort_by_key(|range| (range.start, !range.end));
        storage.dedup_by(|later, earlier| contains(earlier, later));

        let on_target = pieces.iter().filter(|_| construct.kind == DirectiveKind::Target);
        let by_base = hulls(on_target.map(|piece| (piece.origin.base, piece)));
        let structures = || filled().flat_map(|piece| &piece.structure);
        let by_structure = hulls(structures().flat_map(|own| {
            filled().filter(|piece| contains(own, &piece.bytes)).map(|piece| (own.start, piece))
        }));
        let may_share: Vec<_> =
            (containers.values().chain(by_base.values()).chain(by_structure.values()))
                .cloned()
                .collect();
        let reach = joined([&storage[..], &wholes, &may_share].concat(), is_built_at_run_time);
        wholes.extend(by_structure.into_values());
        let known_present = pieces.iter().filter(|piece| piece.effect.has(Modifiers::PRESENT));
        wholes.extend(known_present.flat_map(|piece| piece.structure.clone()));
        if is_built_at_run_time {
            wholes.extend(may_share);
        }
        let kind = construct.kind;
        Some(Self {
            kind,
            pieces,
            storage,
            reach,
            wholes,
            sections,
            is_built_at_run_time,
            has_empty_loop,
        })
        .filter(|mapping| mapping.conforms(device))
    }

    fn conforms(&self, device: &Environment) -> bool {
        let misses_presence = self.pieces.iter().any(|Piece { bytes, effect, .. }| {
            effect.has(Modifiers::PRESENT) && device.block_at(bytes.start).is_none()
        });
        // Once some parts of a struct or array are present, no others may be mapped.
        let adds_parts = self.wholes.iter().any(|whole| {
            let listed = || self.storage.iter().filter(|own| overlap(own, whole));
            let mut present = device.blocks.iter().filter(|block| overlap(&block.range, whole));
            present.any(|block| listed().any(|own| !contains(&block.range, own)))
        });
        let is_update = self.kind == DirectiveKind::Update;
        !misses_presence
            && if is_update { self.can_move(device) } else { !adds_parts && self.can_map(device) }
    }

    fn can_move(&self, device: &Environment) -> bool {
        let moves_both_ways =
            self.any_pair(|a, b| a.effect.to && b.effect.from && overlap(&a.bytes, &b.bytes));
        let mut ranges = self.pieces.iter().map(|piece| &piece.bytes).chain(&self.sections);
        // The update could put a changed pointer back before it has read it.
        let restores_pointer = device.blocks.iter().any(|block| !self.restored(block).is_empty());
        // Members of one struct are in one block, unless the program broke that rule earlier.
        let asks_presence = self.pieces.iter().any(|piece| piece.effect.has(Modifiers::PRESENT));
        let is_scattered = asks_presence && self.storage.iter().any(|range| device.splits(range));
        !moves_both_ways
            && !restores_pointer
            && !is_scattered
            && !ranges.any(|range| device.splits(range))
    }

    fn can_map(&self, device: &Environment) -> bool {
        let new_overlap = (self.storage.windows(2))
            .any(|pair| overlap(&pair[0], &pair[1]) && device.block_at(pair[0].start).is_none());
        // Which of its two counts a block then takes is not specified.
        let holds = |piece: &Piece| piece.effect.has(Modifiers::OMPX_HOLD);
        let mixes_holds =
            self.kind == DirectiveKind::Data && self.any_pair(|a, b| holds(a) != holds(b));
        !new_overlap && !mixes_holds && !self.storage.iter().any(|range| device.splits(range))
    }

    pub fn any_pair(&self, holds: impl Fn(&Piece, &Piece) -> bool) -> bool {
        self.pieces.iter().any(|a| self.pieces.iter().any(|b| holds(a, b)))
    }

    /// Whether an update copies some bytes to the host twice. It may then read bounds and pointers
    /// before or after it has overwritten them.
    pub fn copies_back_twice(&self) -> bool {
        self.kind == DirectiveKind::Update
            && self.any_pair(|a, b| {
                !std::ptr::eq(a, b) && a.effect.from && b.effect.from && overlap(&a.bytes, &b.bytes)
            })
    }

    /// Whether two sections overlap in part, which the planner may refuse if it can tell.
    pub fn has_partial_overlap(&self) -> bool {
        self.sections.iter().any(|a| self.sections.iter().any(|b| overlap_in_part(a, b)))
    }

    /// Whether the end of a region that this mapping began would still conform after `later`.
    pub fn survives(&self, later: &Self, device: &Environment) -> bool {
        if later.kind == DirectiveKind::ExitData {
            // A zero-length section could then match another block than it did at the start.
            return self.pieces.iter().all(|piece| !piece.bytes.is_empty() || piece.is_from_mapper);
        }
        let splits = |own, new: &Range<u64>| {
            overlap(own, new) && !contains(new, own) && device.block_at(new.start).is_none()
        };
        !self.reach.iter().any(|own| later.storage.iter().any(|new| splits(own, new)))
    }
}
