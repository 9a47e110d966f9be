//! What a directive asks of a device, and whether a conforming program may ask it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use omp_map::clause::{DirectiveKind, Modifiers};

use super::Environment;
use super::captures::{Attribute, attribute};
use super::paths::Object;
use super::pieces::{Piece, Pieces};
use super::ranges::{contains, hull, joined, overlap, overlap_in_part};
use crate::program::{Construct, Use, World};

/// A struct up to this size that enters in part keeps room for all of itself.
const SMALL_STRUCT: u64 = 1024;

/// From the lowest to the highest byte of the pieces with each key.
fn hulls<'p, K: Ord>(keyed: impl Iterator<Item = (K, &'p Piece)>) -> BTreeMap<K, Range<u64>> {
    let mut hulls = BTreeMap::new();
    for (key, Piece { bytes, .. }) in keyed {
        let hull = hulls.entry(key).or_insert(bytes.clone());
        *hull = hull.start.min(bytes.start)..hull.end.max(bytes.end);
    }
    hulls
}

/// Of an implicit variable that is present in part, only that part is mapped. It must be the only
/// one, or have room for the others and for what else the directive maps of the variable.
fn clip_implicit(pieces: &mut [Piece], device: &Environment) -> Option<()> {
    for index in 0..pieces.len() {
        let whole = pieces[index].bytes.clone();
        let may_clip = pieces[index].is_whole && !pieces[index].effect.has(Modifiers::PRESENT);
        if !may_clip || !device.splits(&whole) {
            continue;
        }
        let others = pieces.iter().enumerate().filter(|&(at, _)| at != index);
        let others = others.map(|(_, piece)| &piece.bytes).filter(|own| overlap(own, &whole));
        let part = hull(others.chain(device.overlapping(&whole).map(|block| &block.range)))?;
        if !device.can_hold(&part) {
            return None;
        }
        pieces[index].bytes = whole.start.max(part.start)..whole.end.min(part.end);
    }
    Some(())
}

/// What a struct keeps room for, if it enters without some of its pointers.
#[derive(Clone)]
pub struct Room {
    pub structure: Range<u64>,
    /// From the first to the last pointer that a later directive may add.
    pub pointers: Range<u64>,
    pub bytes: Range<u64>,
}

impl Room {
    fn of(structure: &Range<u64>, world: &World, followed: &[Range<u64>]) -> Option<Self> {
        let all: Vec<_> = world.memory.slots.iter().map(|s| s.address..s.address + 8).collect();
        let is_small = structure.end - structure.start <= SMALL_STRUCT;
        let pointers = if is_small { &all } else { followed };
        let pointers = hull(pointers.iter().filter(|pointer| contains(structure, pointer)))?;
        let bytes = if is_small { structure } else { &pointers }.clone();
        Some(Self { structure: structure.clone(), pointers, bytes })
    }
}

#[derive(Clone)]
pub struct Mapping {
    pub kind: DirectiveKind,
    pub pieces: Vec<Piece>,
    /// The ranges that must each lie in one block, without those that lie inside another.
    pub storage: Vec<Range<u64>>,
    /// A new block must lie inside one of these.
    pub reach: Vec<Range<u64>>,
    /// The pointers that its items go through.
    pub followed: Vec<Range<u64>>,
    /// The variables that have data-sharing attributes.
    pub private: Vec<Range<u64>>,
    /// The smallest struct first.
    pub rooms: Vec<Room>,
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
            followed,
            with_mapped_members,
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

        // Only an implicit variable itself may be present in part, and not what its mapper leads to.
        let pointees = filled().filter(|piece| piece.is_implicit && piece.origin.depth > 0);
        let mut undivided = pointees.map(|piece| &piece.bytes).chain(&with_mapped_members);
        if undivided.any(|own| storage.iter().any(|all| overlap(all, own) && device.splits(all))) {
            return None;
        }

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
        let is_private =
            |used: &&Use| matches!(attribute(world, construct, used), Attribute::Shared(_));
        let private = construct.uses.iter().filter(|used| used.in_region).filter(is_private);
        let private =
            private.map(|used| Object::variable(world, used.variable).bytes(world)).collect();
        let kind = construct.kind;
        let stays = matches!(kind, DirectiveKind::EnterData | DirectiveKind::Data);
        let mut entering: Vec<_> =
            structures().filter(|_| stays && construct.by_clang.is_none()).collect();
        entering.sort_by_key(|own| (own.end - own.start, own.start));
        entering.dedup();
        // The planner must be able to tell that a pointer is in the same struct as a piece, which
        // it cannot across loops.
        let path = |containers: &[(String, String)]| containers.first().map(|own| own.0.clone());
        let is_beside = |pointer: &&Object| {
            filled().any(|piece| path(&piece.containers) == path(&pointer.containers))
        };
        let beside: Vec<_> = followed
            .iter()
            .filter(|_| !entering.is_empty() && !is_built_at_run_time)
            .filter(is_beside)
            .map(|own| own.bytes(world))
            .collect();
        let followed = followed.iter().map(|pointer| pointer.bytes(world)).collect();
        let rooms = entering.into_iter().filter_map(|own| Room::of(own, world, &beside)).collect();
        Some(Self {
            kind,
            pieces,
            storage,
            reach,
            followed,
            private,
            rooms,
            wholes,
            sections,
            is_built_at_run_time,
            has_empty_loop,
        })
        .filter(|mapping| mapping.conforms(device))
    }

    fn conforms(&self, device: &Environment) -> bool {
        let asking = || self.pieces.iter().filter(|piece| piece.effect.has(Modifiers::PRESENT));
        let misses_presence = asking().any(|Piece { bytes, .. }| {
            device.block_at(bytes.start).is_none() || !device.absent_parts(bytes).is_empty()
        });
        // What is present in part can be updated and released, but not asked for.
        let takes_parts = matches!(self.kind, DirectiveKind::Update | DirectiveKind::ExitData)
            && asking().next().is_none();
        !misses_presence && !self.contradicts_itself(device) && (takes_parts || self.fits(device))
    }

    fn contradicts_itself(&self, device: &Environment) -> bool {
        if self.kind == DirectiveKind::Update {
            return self
                .any_pair(|a, b| a.effect.to && b.effect.from && overlap(&a.bytes, &b.bytes));
        }
        let new_overlap = self.storage.windows(2).any(|pair| {
            overlap(&pair[0], &pair[1]) && !device.absent_parts(&hull(pair).unwrap()).is_empty()
        });
        // Which of its two counts a block then takes is not specified.
        let holds = |piece: &Piece| piece.effect.has(Modifiers::OMPX_HOLD);
        let adds_pointer = self.kind == DirectiveKind::Target
            && self.followed.iter().any(|pointer| device.block_at(pointer.start).is_none());
        let mixes_holds =
            self.pieces.iter().any(holds) && (adds_pointer || !self.pieces.iter().all(holds));
        mixes_holds || (new_overlap && self.kind != DirectiveKind::ExitData)
    }

    /// Once some parts of a struct or array are present, others may be mapped only into its room.
    fn fits(&self, device: &Environment) -> bool {
        let adds_parts = self.kind != DirectiveKind::Update
            && self.wholes.iter().any(|whole| {
                let listed = self.storage.iter().filter(|own| overlap(own, whole));
                let present = || device.overlapping(whole).map(|block| &block.range);
                listed.clone().next().is_some()
                    && hull(listed.chain(present())).is_some_and(|all| !device.can_hold(&all))
            });
        let sections = self.sections.iter();
        !adds_parts && self.storage.iter().chain(sections).all(|range| device.can_hold(range))
    }

    pub fn any_pair(&self, holds: impl Fn(&Piece, &Piece) -> bool) -> bool {
        self.pieces.iter().any(|a| self.pieces.iter().any(|b| holds(a, b)))
    }

    /// Whether two sections overlap in part, which the planner may refuse if it can tell.
    pub fn has_partial_overlap(&self) -> bool {
        self.sections.iter().any(|a| self.sections.iter().any(|b| overlap_in_part(a, b)))
    }

    /// Whether it is certain what the end of a region that this mapping began does after `later`.
    pub fn survives(&self, later: &Self, device: &Environment) -> bool {
        // A zero-length section could then match another block than it did at the start.
        let may_match_another = |piece: &Piece| {
            let (start, matched) = (piece.bytes.start, device.matching(piece.bytes.start));
            let between = start..matched.map_or(0, |(block, _)| block.range.start);
            later.kind == DirectiveKind::ExitData
                || later.reach.iter().any(|own| overlap(own, &between))
        };
        let mut empty = self.pieces.iter().filter(|p| p.bytes.is_empty() && !p.is_from_mapper);
        !empty.any(may_match_another)
    }
}
