//! What the generated programs must exercise for the tests to mean anything.

use omp_map::clause::DirectiveKind::{Data, EnterData, ExitData, Target, Update};
use omp_map::clause::Modifiers;

use crate::machine::Setup;
use crate::program::{Construct, Listed, Lowering, World};
use crate::spec::{Block, Environment, INFINITE, Mapping, overlap};

/// A directive that is about to run on a device.
pub struct Sample<'a> {
    world: &'a World,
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

    fn meets_a_part(&self) -> bool {
        self.mapping.storage.iter().any(|range| self.device.splits(range))
    }

    fn has_alignment(&self, align: u64) -> bool {
        self.mapping.pieces.iter().any(|piece| piece.align == align && !piece.bytes.is_empty())
    }

    /// Whether it lists a block that has an attached pointer for which this `holds`.
    fn meets_attached(&self, holds: impl Fn(&Block, u64) -> bool) -> bool {
        let mut blocks = self.mapping.storage.iter().flat_map(|own| self.device.overlapping(own));
        blocks.any(|block| block.attached.iter().any(|&pointer| holds(block, pointer)))
    }

    fn has_modifier(&self, modifier: Modifiers) -> bool {
        self.lists(|listed| listed.modifiers.contains(modifier)) && self.meets_present_data()
    }
}

type Feature = (&'static str, fn(&Sample<'_>) -> bool);

const OF_DIRECTIVES: [Feature; 31] = [
    ("an update of a part", |s| s.mapping.kind == Update && s.meets_a_part()),
    ("an exit of a part", |s| s.mapping.kind == ExitData && s.meets_a_part()),
    ("a launch into room", |s| s.mapping.kind == Target && s.meets_a_part()),
    ("a mapper into room", |s| {
        let mut own = s.mapping.pieces.iter().filter(|piece| piece.is_from_mapper);
        !matches!(s.mapping.kind, Update | ExitData)
            && s.meets_a_part()
            && own.any(|piece| s.device.neighbour_with_room(&piece.bytes).is_some())
    }),
    ("a changed attached pointer", |s| {
        s.meets_attached(|block, at| {
            let (host, own) = (s.world.memory.pointer(at), block.bytes.integer(at..at + 8));
            host == 0 && own != Some(0)
        })
    }),
    ("an alignment of 64", |s| s.has_alignment(64)),
    ("an alignment of 4,096", |s| s.has_alignment(4096)),
    ("an aligned private copy", |s| {
        let mut aligned = s.world.variables.iter().filter(|variable| variable.align > 16);
        aligned.any(|variable| s.mapping.private.iter().any(|own| own.start == variable.address))
    }),
    ("a large struct", |s| {
        s.mapping
            .pieces
            .iter()
            .flat_map(|piece| &piece.structure)
            .any(|own| own.end - own.start > 4096)
    }),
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

const OF_CLANG: [Feature; 3] = [
    ("Clang's launch on present data", |s| s.mapping.kind == Target && s.meets_present_data()),
    ("Clang's exit of present data", |s| s.mapping.kind == ExitData && s.meets_present_data()),
    ("Clang's copy around an attached pointer", |s| {
        s.mapping.kind == Update && s.meets_attached(|_, _| true)
    }),
];

/// A directive that starts or ends on a thread of its own, and whether it enters.
type Turn<'a> = (&'a Mapping, bool);

/// Of two turns with some storage in common.
type Meeting = (&'static str, fn([Turn<'_>; 2]) -> bool);

const OF_THREADS: [Meeting; 5] = [
    ("threads that launch on the same data", |both| {
        both.iter().all(|&(own, enters)| own.kind == Target && enters)
    }),
    ("threads that leave the same data", |both| {
        both.iter().all(|&(own, enters)| own.kind != Update && !enters)
    }),
    ("a thread that enters as another leaves", |[a, b]| a.1 && !b.1 && b.0.kind != Update),
    ("a thread that updates as another enters", |[a, b]| a.0.kind == Update && b.1),
    ("threads with pointers to attach", |both| {
        both.iter().all(|&(own, enters)| enters && !own.followed.is_empty())
    }),
];

pub const COPY_ROWS: &str = "the kernel that copies rows";

/// Those that so many sequences must have. Under unified memory too little is present for that.
pub fn required(setup: Setup, sequences: u64) -> Vec<&'static str> {
    let mut all = Vec::new();
    if sequences >= 400 && !setup.is_unified {
        all.extend(OF_DIRECTIVES.map(|feature| feature.0));
        all.extend(OF_CLANG.iter().filter(|_| setup.company.clang).map(|feature| feature.0));
        all.extend(setup.has_copy_rows.then_some(COPY_ROWS));
    }
    if sequences >= 150 && setup.company.threads {
        all.extend(OF_THREADS.map(|meeting| meeting.0));
    }
    all
}

pub fn features(
    world: &World,
    construct: &Construct,
    mapping: &Mapping,
    devices: &[Environment],
) -> Vec<&'static str> {
    let Some(number) = construct.target.device() else { return Vec::new() };
    let sample = Sample { world, construct, mapping, device: &devices[number] };
    let all = if construct.by_clang.is_some() { &OF_CLANG[..] } else { &OF_DIRECTIVES };
    all.iter().filter(|(_, holds)| holds(&sample)).map(|(name, _)| *name).collect()
}

pub fn of_threads<'a>(turns: impl Iterator<Item = Turn<'a>> + Clone) -> Vec<&'static str> {
    let pairs = turns.clone().flat_map(|a| turns.clone().map(move |b| [a, b]));
    let meet = |[(a, _), (b, _)]: &[Turn<'_>; 2]| {
        !std::ptr::eq(*a, *b)
            && a.storage.iter().any(|own| b.storage.iter().any(|other| overlap(own, other)))
    };
    let pairs: Vec<_> = pairs.filter(meet).collect();
    let found = OF_THREADS.iter().filter(|(_, holds)| pairs.iter().any(|&pair| holds(pair)));
    found.map(|(name, _)| *name).collect()
}
