//! Sequences of steps, in a form that proptest can shrink: no step depends on another.

use fastrand::Rng;
use omp_map::clause::DirectiveKind::{self, Data, EnterData, ExitData, Update};
use omp_map::clause::MapType::{Alloc, Delete, From, Release, To, ToFrom};
use omp_map::clause::{Category, DefaultMap, Modifiers, Sharing};
use omp_map::layout::Kind;
use proptest::array::uniform;
use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::select;

use super::clang;
use super::descriptors::with_descriptor;
use super::types::{percent, pick};
use super::{Construct, Item, Listed, Target, Use, World};

#[derive(Clone, Debug)]
pub struct Sequence {
    /// The seed of the [`World`].
    pub world: u64,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug)]
pub enum Step {
    /// A `target data` region lasts until its `EndRegion`, or the end of the sequence.
    Directive(Draw),
    EndRegion,
    /// The host changes a pointer, as this seed says.
    Repoint(u64),
    /// The first directives start at once. Then their regions end at once, beside the last one.
    Threads(Vec<Draw>, Option<Draw>),
}

/// A directive, before it is given a world. Each number is a seed.
#[derive(Clone, Debug)]
pub struct Draw {
    kind: DirectiveKind,
    picks: Vec<Pick>,
    uses: Vec<u64>,
    target: Option<Target>,
    default_map: Option<u64>,
    nowait: Option<()>,
    by_clang: Option<u64>,
}

/// Some items of one family.
#[derive(Clone, Debug)]
struct Pick {
    family: u8,
    kept: [bool; 8],
    map_types: u64,
    modifiers: Option<u64>,
}

/// What a program may have besides the library's directives on one thread.
#[derive(Clone, Copy, Debug)]
pub struct Company {
    pub threads: bool,
    pub clang: bool,
}

pub fn sequences(company: Company) -> impl Strategy<Value = Sequence> {
    let seed = || any::<u64>().no_shrink();
    let kept = uniform(proptest::bool::weighted(0.85));
    let pick = (any::<u8>().no_shrink(), kept, seed(), weighted(0.4, seed())).prop_map(
        |(family, kept, map_types, modifiers)| Pick { family, kept, map_types, modifiers },
    );
    let launch = DirectiveKind::Target;
    let kinds =
        vec![EnterData, EnterData, Data, Data, launch, launch, ExitData, ExitData, Update, Update];
    let targets =
        [Target::IfTrue, Target::IfFalse, Target::Host, Target::Device(0), Target::Device(1)];
    let draw = (
        select(kinds).no_shrink(),
        vec(pick, 1..=3),
        vec(seed(), 0..=2),
        weighted(0.15, select(targets.to_vec())),
        weighted(0.25, seed()),
        weighted(0.1, Just(())),
        weighted(0.35, seed()),
    )
        .prop_map(move |(kind, picks, uses, target, default_map, nowait, by_clang)| {
            let by_clang = by_clang.filter(|_| company.clang);
            Draw { kind, picks, uses, target, default_map, nowait, by_clang }
        })
        .boxed();
    // Threads mostly list the same items, so that they meet.
    let others = (draw.clone(), proptest::bool::weighted(0.7));
    let threads = (draw.clone(), vec(others.clone(), 1..=2), weighted(0.6, others)).prop_map(
        |(first, others, last)| {
            let beside =
                |(other, is_alike): (Draw, bool)| other.on_thread(is_alike.then_some(&first));
            let all = others.into_iter().map(beside).chain([first.clone().on_thread(None)]);
            Step::Threads(all.collect(), last.map(beside))
        },
    );
    let alone = prop_oneof![
        1 => Just(Step::EndRegion),
        1 => seed().prop_map(Step::Repoint),
        10 => draw.prop_map(Step::Directive),
    ];
    let step =
        if company.threads { prop_oneof![4 => alone, 1 => threads].boxed() } else { alone.boxed() };
    (seed(), vec(step, 0..=20)).prop_map(|(world, steps)| Sequence { world, steps })
}

impl Draw {
    /// Copies to different devices do not wait for each other, so all threads use the default one.
    fn on_thread(mut self, alike: Option<&Self>) -> Self {
        for (own, other) in self.picks.iter_mut().zip(alike.iter().flat_map(|other| &other.picks)) {
            (own.family, own.kept) = (other.family, other.kept);
        }
        Self { target: None, ..self }
    }

    /// The directive, if it is one that OpenMP's grammar allows. `conforms` has the last word on
    /// each item and variable, given those before it.
    pub fn construct(
        &self,
        world: &World,
        conforms: impl Fn(&Construct) -> bool,
    ) -> Option<Construct> {
        let is_launch = self.kind == DirectiveKind::Target;
        let mut construct = Construct {
            kind: self.kind,
            target: self.target.unwrap_or(Target::Default),
            nowait: self.nowait.is_some() && self.kind != Data,
            listed: Vec::new(),
            uses: Vec::new(),
            default_map: self.default_map.filter(|_| is_launch).map(default_map),
            by_clang: None,
        };
        if let Some((seed, variables)) = self.by_clang.zip(world.clang_variables) {
            let device = construct.target.device().unwrap_or(0);
            return Some(clang::construct(self.kind, device, variables, seed)).filter(conforms);
        }
        let mut attempt = |listed: Vec<Listed>, used: Use| {
            let mut larger = construct.clone();
            match larger.uses.iter_mut().find(|other| other.variable == used.variable) {
                Some(other) if other.sharing.is_some() => return,
                Some(other) if !is_launch => other.sharing = used.sharing,
                Some(_) => {}
                None => larger.uses.push(used),
            }
            larger.listed.extend(listed);
            if conforms(&larger) {
                construct = larger;
            }
        };
        for pick in &self.picks {
            let family = usize::from(pick.family).checked_rem(world.families.len())?;
            for (position, item) in world.families[family].iter().take(pick.kept.len()).enumerate()
            {
                if pick.kept[position] && (self.kind == Update || !item.motion_only) {
                    let in_region = is_launch && !pick.map_types.is_multiple_of(5);
                    let used = Use { variable: item.variable, in_region, sharing: None };
                    attempt(pick.listed(self.kind, item, position as u64), used);
                }
            }
        }
        for &seed in self.uses.iter().filter(|_| is_launch || self.kind == Data) {
            let used = other_use(world, is_launch, seed);
            match world.closure(used.variable).filter(|_| seed.is_multiple_of(2)) {
                Some(items) => attempt(items, Use { sharing: None, ..used }),
                None => attempt(Vec::new(), used),
            }
        }
        (is_launch || !construct.listed.is_empty()).then_some(construct)
    }
}

impl Pick {
    fn listed(&self, kind: DirectiveKind, item: &Item, position: u64) -> Vec<Listed> {
        // Half of the time the whole family shares a clause, which lets the planner merge.
        let rng = |seed: u64| Rng::with_seed(seed.wrapping_add(seed % 2 * position));
        let (always, present) = (Modifiers::ALWAYS, Modifiers::PRESENT);
        let (close, hold, attach) =
            (Modifiers::CLOSE, Modifiers::OMPX_HOLD, Modifiers::ATTACH_ALWAYS);
        let (map_types, allowed): (&[_], &[_]) = match kind {
            EnterData => (&[To, To, Alloc], &[always, present, close, attach]),
            ExitData => (&[From, From, From, Release, Delete], &[always, present]),
            Update => (&[To, From], &[present]),
            _ => (&[ToFrom, ToFrom, To, To, From, Alloc], &[always, present, close, hold, attach]),
        };
        let choice = &mut rng(self.map_types);
        let map_type =
            Some(pick(choice, map_types)).filter(|_| kind == Update || percent(choice, 90));
        let modifiers = self.modifiers.map(rng).map(|mut rng| {
            let chance = |modifier| if modifier == always { 70 } else { 25 };
            allowed.iter().copied().filter(|&each| percent(&mut rng, chance(each))).collect()
        });
        let listed = Listed::new(item.clone(), map_type, modifiers.unwrap_or_default());
        if item.subscripts.is_empty() { vec![listed] } else { with_descriptor(kind, listed) }
    }
}

fn default_map(seed: u64) -> (DefaultMap, Category) {
    use Category::{Aggregate, All, Pointer, Scalar};
    use DefaultMap::{Alloc, Default, Firstprivate, From, Present, Private, To, ToFrom};
    let rng = &mut Rng::with_seed(seed);
    let behavior = pick(rng, &[Default, Alloc, To, From, ToFrom, Present, Firstprivate, Private]);
    (behavior, pick(rng, &[All, Scalar, Pointer, Aggregate]))
}

/// A variable that need not be in a map clause.
fn other_use(world: &World, is_launch: bool, seed: u64) -> Use {
    use Sharing::{Firstprivate, HasDeviceAddr, IsDevicePtr, Private, UseDeviceAddr, UseDevicePtr};
    let rng = &mut Rng::with_seed(seed);
    let variable = rng.usize(..world.variables.len());
    let chosen = world.variables[variable];
    let is_pointer = matches!(world.types.get(chosen.ty).unwrap().kind(), Kind::Pointer(_));
    let sharing = match (is_launch, is_pointer) {
        (false, true) => Some(UseDevicePtr),
        (false, false) => (!chosen.by_value).then_some(UseDeviceAddr),
        (true, _) if chosen.global.is_some() || percent(rng, 70) => None,
        (true, true) => Some(pick(rng, &[Firstprivate, Private, IsDevicePtr])),
        (true, false) if chosen.by_value => Some(Firstprivate),
        (true, false) => Some(pick(rng, &[Firstprivate, Firstprivate, Private, HasDeviceAddr])),
    };
    Use { variable, in_region: is_launch, sharing }
}
