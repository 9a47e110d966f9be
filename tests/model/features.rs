//! What the generated programs must exercise for the tests to mean anything.

use omp_map::clause::DirectiveKind::{Data, EnterData, ExitData, Target, Update};
use omp_map::clause::Modifiers;

use crate::program::{Construct, Listed, Lowering};
use crate::spec::{Environment, INFINITE, Mapping};

/// A directive that is about to run on a device.
pub struct Sample<'a> {
    construct: &'a Construct,
    mapping: &'a Mapping,
    device: &'a Environment,
}

impl Sample<'_> {
    fn lists(&self, holds: impl Fn(&Listed) -> bool) -> bool {
        self.construct.listed.iter().any(holds)
    }

    fn meets_present_data(&self) -> bool {
        self.mapping.storage.iter().any(|range| self.device.block_at(range.start).is_some())
    }

    fn has_modifier(&self, modifier: Modifiers) -> bool {
        self.lists(|listed| listed.modifiers.contains(modifier)) && self.meets_present_data()
    }
}

type Feature = (&'static str, fn(&Sample<'_>) -> bool);

pub const ALL: [Feature; 22] = [
    ("a launch on present data", |s| s.mapping.kind == Target && s.meets_present_data()),
    ("a data region on present data", |s| s.mapping.kind == Data && s.meets_present_data()),
    ("an entry on present data", |s| s.mapping.kind == EnterData && s.meets_present_data()),
    ("an exit of present data", |s| s.mapping.kind == ExitData && s.meets_present_data()),
    ("an update of present data", |s| s.mapping.kind == Update && s.meets_present_data()),
    ("a strided update", |s| s.lists(|listed| listed.item.motion_only) && s.meets_present_data()),
    ("always", |s| s.has_modifier(Modifiers::ALWAYS)),
    ("present", |s| s.has_modifier(Modifiers::PRESENT)),
    ("ompx_hold", |s| s.has_modifier(Modifiers::OMPX_HOLD)),
    ("an iterator", |s| s.lists(|listed| !listed.item.iterators.is_empty())),
    ("a named mapper", |s| s.lists(|listed| listed.item.mapper == Some("named"))),
    ("a closure", |s| s.lists(|listed| listed.lowering == Lowering::Closure)),
    ("a descriptor", |s| s.lists(|listed| listed.lowering == Lowering::Descriptor)),
    ("a sharing clause", |s| s.construct.uses.iter().any(|used| used.sharing.is_some())),
    ("an implicit map", |s| s.mapping.pieces.iter().any(|piece| piece.is_implicit)),
    ("a null pointee", |s| s.mapping.pieces.iter().any(|piece| piece.bytes.start == 0)),
    ("a long chain", |s| s.mapping.pieces.iter().any(|piece| piece.origin.depth > 4)),
    ("an attached pointer", |s| s.device.blocks.iter().any(|block| !block.attached.is_empty())),
    ("a shared block", |s| s.device.blocks.iter().any(|block| block.counts[0] > 1)),
    ("a resident global", |s| {
        s.mapping.storage.iter().any(|range| {
            s.device.block_at(range.start).is_some_and(|block| block.counts[0] == INFINITE)
        })
    }),
    ("a linked global", |s| {
        s.mapping
            .pieces
            .iter()
            .any(|piece| piece.origin.depth == 0 && piece.origin.pointer.is_some())
    }),
    ("aliases", |s| {
        s.mapping.any_pair(|a, b| {
            a.bytes == b.bytes && !a.bytes.is_empty() && a.origin.pointer != b.origin.pointer
        })
    }),
];

pub fn features(
    construct: &Construct,
    mapping: &Mapping,
    devices: &[Environment],
) -> Vec<&'static str> {
    let Some(number) = construct.target.device() else { return Vec::new() };
    let sample = Sample { construct, mapping, device: &devices[number] };
    ALL.iter().filter(|(_, holds)| holds(&sample)).map(|(name, _)| *name).collect()
}
