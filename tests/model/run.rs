//! Runs a sequence on the runtime and on the model, step by step.
//!
//! After each comparison every byte that is free to change gets a new value, which differs between
//! the host and each device. So a copy too few or too many always shows at the next one.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::slice::Iter;

use fastrand::Rng;
use omp_map::ErrorCode;
use omp_map::clause::DirectiveKind::{Data, EnterData, ExitData, Target, Update};
use omp_map::emit::Capture;
use omp_map::plan::Planner;

use crate::compare;
use crate::features::features;
use crate::machine::{DEVICES, Engine, Machine, memory_at};
use crate::program::{ARENA, Construct, Draw, Lowered, Role, Sequence, Slot, Step, World, lower};
use crate::spec::{Bytes, Environment, Mapping, Taken, expected_capture};

/// A directive that has begun and not ended.
struct Open {
    device: Option<usize>,
    mapping: Mapping,
    taken: Taken,
}

struct State<'a> {
    machine: &'a Machine,
    world: World,
    host: Bytes,
    devices: [Environment; DEVICES],
    open: Vec<Open>,
    paint: Rng,
}

struct Run<'a> {
    engine: &'a Engine<'a>,
    steps: RefCell<Iter<'a, Step>>,
    state: RefCell<State<'a>>,
    log: &'a dyn Fn(std::fmt::Arguments<'_>),
    features: RefCell<BTreeSet<&'static str>>,
}

/// Tells `log` of each step before it runs. Steps, items and variables that would make the
/// program non-conforming are left out. The result names the features of those that ran.
pub fn run(
    engine: &Engine<'_>,
    sequence: &Sequence,
    log: &dyn Fn(std::fmt::Arguments<'_>),
) -> BTreeSet<&'static str> {
    let (world, machine, paint) = (World::new(sequence.world), engine.machine, Rng::with_seed(0));
    log(format_args!("{world}"));
    let (host, devices, open) = Default::default();
    let mut state = State { machine, world, host, devices, open, paint };
    for (number, device) in state.devices.iter_mut().enumerate() {
        device.is_unified = machine.is_unified;
        for range in state.world.resident() {
            device.add_resident(range.clone(), machine.associate(number, &range));
        }
    }
    state.repaint();
    let run = Run {
        engine,
        steps: sequence.steps.iter().into(),
        state: state.into(),
        log,
        features: RefCell::default(),
    };
    while run.steps.borrow().len() > 0 {
        run.until_end_of_region();
    }
    for (number, device) in run.state.borrow().devices.iter().enumerate() {
        device.blocks.iter().for_each(|block| machine.remove(number, block));
    }
    run.features.take()
}

impl Run<'_> {
    fn until_end_of_region(&self) {
        loop {
            let step = self.steps.borrow_mut().next();
            match step {
                None | Some(Step::EndRegion) => return,
                Some(Step::Directive(draw)) => self.directive(draw),
                Some(&Step::Repoint(seed)) => {
                    if let Some((pointer, value)) = self.state.borrow_mut().repoint(seed) {
                        (self.log)(format_args!("the pointer @{pointer} = {value:?}"));
                    }
                }
            }
        }
    }

    fn directive(&self, draw: &Draw) {
        let state = self.state.borrow();
        let world = &state.world;
        let Some(construct) = draw.construct(world, |c| state.mapping(c).is_some()) else { return };
        let (kind, mapping) = (construct.kind, state.mapping(&construct).unwrap());
        let scalar_of =
            |variable: usize| world.types.get(world.variables[variable].ty).unwrap().scalar();
        let Lowered { directive, operands, .. } = lower(world, &construct, |variable| {
            let address = world.variables[variable].address;
            state.host.integer(address..address + scalar_of(variable).unwrap().size()).unwrap()
        });
        let scalars: Vec<_> = construct.uses.iter().map(|used| scalar_of(used.variable)).collect();

        (self.log)(format_args!("#pragma omp {construct}"));
        let planner = Planner::new(&world.types)
            .mappers(&world.lowered_mappers)
            .unified_memory(state.machine.is_unified);
        let plan = match planner.runtime(state.machine.runtime.version()).plan(&directive) {
            Ok(plan) => plan,
            Err(errors) => {
                let is_allowed = |error: &omp_map::Error| match error.code() {
                    // Two items that would overlap in every round of a loop are refused even if it has none.
                    ErrorCode::PartialOverlap => {
                        mapping.has_partial_overlap() || mapping.has_empty_loop
                    }
                    // It cannot tell that an item that goes both ways will be empty.
                    ErrorCode::ConflictingClauses => {
                        kind == Update
                            && (mapping.is_built_at_run_time
                                || mapping.pieces.iter().any(|piece| piece.bytes.is_empty()))
                    }
                    _ => false,
                };
                assert!(errors.iter().all(is_allowed), "refused: {errors}");
                return (self.log)(format_args!("  (refused, which is allowed)"));
            }
        };
        (self.log)(format_args!("{plan}"));
        self.features.borrow_mut().extend(features(&construct, &mapping, &state.devices));
        drop(state);

        let device = construct.target.device();
        if mapping.copies_back_twice() {
            self.state.borrow_mut().repaint_with(|role| role != Role::Structure);
        }
        self.state.borrow_mut().open.push(Open { device, mapping, taken: Taken::default() });
        let bodies = RefCell::new(Vec::new());
        let body = |is_kernel: bool, captures: Vec<(usize, Capture<u64>)>| {
            bodies.borrow_mut().push(is_kernel);
            self.state.borrow_mut().start_region(&construct, &captures);
            if kind == Data {
                self.until_end_of_region();
            }
            (self.log)(format_args!("end of {kind}"));
        };
        self.engine
            .run(&plan, (&operands, &scalars), &|own| body(false, own), &|own| body(true, own));
        let expected = matches!(kind, Target | Data).then_some(kind == Target && device.is_some());
        assert_eq!(
            *bodies.borrow(),
            expected.as_slice(),
            "whether each body that ran was a kernel"
        );
        self.state.borrow_mut().finish();
    }
}

impl State<'_> {
    fn mapping(&self, construct: &Construct) -> Option<Mapping> {
        let device = construct.target.device();
        let environment = &self.devices[device.unwrap_or(0)];
        let mapping = Mapping::new(&self.world, construct, environment)?;
        let mut enclosing = self.open.iter().filter(|open| open.device == device);
        let stays = matches!(construct.kind, EnterData | Data | ExitData);
        (!stays || enclosing.all(|open| open.mapping.survives(&mapping, environment)))
            .then_some(mapping)
    }

    fn start_region(&mut self, construct: &Construct, captures: &[(usize, Capture<u64>)]) {
        self.advance(true);
        let Open { device, mapping, .. } = self.open.last().unwrap();
        let on_host = Environment::default();
        let environment = device.map_or(&on_host, |device| &self.devices[device]);
        for (position, used) in construct.uses.iter().enumerate() {
            let expected = expected_capture(&self.world, construct, used, (mapping, environment));
            let seen =
                captures.iter().find(|capture| capture.0 == position).map(|capture| capture.1);
            compare::capture(&self.world, used.variable, &expected, seen);
        }
        self.repaint();
    }

    fn finish(&mut self) {
        self.advance(false);
        self.open.pop();
        self.repaint();
    }

    /// Takes the model to the start or the end of the innermost directive, and compares.
    fn advance(&mut self, is_start: bool) {
        let tables = self.machine.tables();
        let Open { device, mapping, taken } = self.open.last_mut().unwrap();
        let first_new = self.devices[device.unwrap_or(0)].serial;
        let is_entry = is_start || mapping.kind == EnterData;
        if let Some(device) = *device {
            let (model, seen) = (&mut self.devices[device], &tables[device]);
            match mapping.kind {
                _ if is_entry => *taken = model.enter(mapping, &self.host, seen),
                Target | Data | EnterData | ExitData => {
                    model.exit(mapping, taken, &mut self.host, seen)
                }
                Update => model.update(mapping, &mut self.host),
            }
        }
        let (memory, in_kernel) = (&self.world.memory, is_start && mapping.kind == Target);
        for (model, seen) in self.devices.iter().zip(&tables) {
            compare::device(memory, model, seen, !in_kernel);
        }
        compare::bytes("the host", memory, &self.host, memory_at(memory.range()));
        if let Some(device) = device.filter(|_| is_entry) {
            compare::alignment(mapping, &self.devices[device], first_new);
        }
    }

    /// Changes a pointer that is not attached to anything, and gives its place and its new value.
    fn repoint(&mut self, seed: u64) -> Option<(u64, Option<u64>)> {
        let (rng, World { memory, types, .. }) = (&mut Rng::with_seed(seed), &mut self.world);
        let is_present = |slot: &&Slot| self.devices[0].block_at(slot.address).is_some();
        let present: Vec<_> = memory.slots.iter().filter(is_present).collect();
        let slot = rng.choice(present).or_else(|| rng.choice(&memory.slots))?.clone();
        if self
            .devices
            .iter()
            .any(|device| device.is_in_use(slot.address, memory.pointer(slot.address)))
        {
            return None;
        }
        self.devices.iter_mut().for_each(|device| device.change(slot.address));
        memory.point_at_existing(rng, types, &slot);
        let value = memory.pointer(slot.address).checked_sub(ARENA.start);
        self.repaint();
        Some((slot.address - ARENA.start, value))
    }

    fn repaint(&mut self) {
        self.repaint_with(|_| true);
    }

    /// Bytes differ between host and device if their role `differs`.
    fn repaint_with(&mut self, differs: impl Fn(Role) -> bool) {
        let (memory, paint) = (&self.world.memory, self.paint.u64(..));
        let host = |at: u64| match memory.role(at) {
            Role::Structure => memory.byte(at),
            _ => (paint.wrapping_mul(at) >> 40) as u8,
        };
        let write = |start: u64, bytes: Vec<u8>| {
            memory_at(start..start + bytes.len() as u64).copy_from_slice(&bytes);
            bytes.into_iter().map(Some).collect()
        };
        let values = write(ARENA.start, memory.range().map(host).collect());
        self.host = Bytes { start: ARENA.start, values };
        for block in self.devices.iter_mut().flat_map(|device| &mut device.blocks) {
            let difference = self.paint.u8(1..);
            let own = |at| {
                if block.is_attached(at) {
                    block.bytes.get(at).unwrap()
                } else {
                    host(at) ^ (difference * u8::from(differs(memory.role(at))))
                }
            };
            block.bytes.values = write(block.device, block.range.clone().map(own).collect());
        }
    }
}
