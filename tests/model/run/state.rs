//! The model of a running program, and the real memory that it must agree with.
//!
//! After each comparison every byte that is free to change gets a new value, which differs between
//! the host and each device. So a copy too few or too many always shows at the next one.

use std::ops::Range;

use fastrand::Rng;
use omp_map::clause::DirectiveKind::{EnterData, Update};

use crate::compare::{self, Verdict};
use crate::machine::{Captured, DEVICES, Machine, Tables, memory_at};
use crate::program::{ARENA, Construct, Role, Slot, World};
use crate::spec::{Bytes, Environment, Expected, INFINITE, Mapping, Taken, expected_capture};

/// A directive that has begun and not ended.
#[derive(Clone)]
pub struct Open {
    pub device: Option<usize>,
    pub mapping: Mapping,
    taken: Taken,
}

impl Open {
    pub fn new(construct: &Construct, mapping: Mapping) -> Self {
        Self { device: construct.target.device(), mapping, taken: Taken::default() }
    }
}

#[derive(Clone, Default)]
pub struct Model {
    pub host: Bytes,
    pub devices: [Environment; DEVICES],
}

impl Model {
    /// Goes to the start of a region, or to the end of any directive.
    pub fn advance(&mut self, open: &mut Open, is_start: bool, tables: &Tables) {
        let Open { device: Some(device), mapping, taken } = open else { return };
        let (model, seen) = (&mut self.devices[*device], &tables[*device]);
        if is_start || mapping.kind == EnterData {
            *taken = model.enter(mapping, &self.host, seen);
        } else if mapping.kind == Update {
            model.update(mapping, &mut self.host);
        } else {
            model.exit(mapping, taken, &mut self.host, seen);
        }
    }

    /// What each variable must be in a region that has just started.
    pub fn captures(&self, world: &World, construct: &Construct, open: &Open) -> Vec<Expected> {
        let on_host = Environment::default();
        let environment = open.device.map_or(&on_host, |device| &self.devices[device]);
        let expected =
            |used| expected_capture(world, construct, used, (&open.mapping, environment));
        construct.uses.iter().map(expected).collect()
    }

    pub fn compare(&self, world: &World, tables: &Tables) -> Verdict {
        let memory = &world.memory;
        let mut devices = self.devices.iter().zip(tables);
        devices.try_for_each(|(model, seen)| compare::device(memory, model, seen))?;
        compare::bytes("the host", memory, &self.host, memory_at(memory.range()))
    }
}

pub struct State<'a> {
    pub machine: &'a Machine,
    pub world: World,
    pub model: Model,
    pub open: Vec<Open>,
    paint: Rng,
    /// Device memory that blocks have had.
    used: Vec<Range<u64>>,
}

impl<'a> State<'a> {
    pub fn new(machine: &'a Machine, world: World) -> Self {
        let mut model = Model::default();
        for (number, device) in model.devices.iter_mut().enumerate() {
            device.is_unified = machine.setup.is_unified;
            for range in world.resident() {
                device.add_resident(range.clone(), machine.associate(number, &range));
            }
        }
        let (open, used, paint) = (Vec::new(), Vec::new(), Rng::with_seed(0));
        let mut state = Self { machine, world, model, open, paint, used };
        state.repaint();
        state
    }

    /// `None` if the directive does not conform, given `model` and the regions around it.
    pub fn mapping(&self, construct: &Construct, model: &Model) -> Option<Mapping> {
        let device = construct.target.device();
        let environment = &model.devices[device.unwrap_or(0)];
        let mapping = Mapping::new(&self.world, construct, environment)?;
        let mut enclosing = self.open.iter().filter(|open| open.device == device);
        enclosing.all(|open| open.mapping.survives(&mapping, environment)).then_some(mapping)
    }

    pub fn tables(&self) -> Tables {
        self.machine.tables(self.world.memory.range())
    }

    pub fn start_region(&mut self, construct: &Construct, captured: &Captured) -> Verdict {
        self.advance(true)?;
        let expected = self.model.captures(&self.world, construct, self.open.last().unwrap());
        compare::captures(&self.world, construct, &expected, captured)?;
        self.repaint();
        Ok(())
    }

    pub fn finish(&mut self) -> Verdict {
        self.advance(false)?;
        self.open.pop();
        self.spoil_pool();
        self.repaint();
        Ok(())
    }

    /// Takes the model to the start or the end of the innermost directive, and compares.
    fn advance(&mut self, is_start: bool) -> Verdict {
        let (tables, open) = (self.tables(), self.open.last_mut().unwrap());
        let device = open.device.unwrap_or(0);
        let first_new = self.model.devices[device].serial;
        self.model.advance(open, is_start, &tables);
        self.model.compare(&self.world, &tables)?;
        compare::alignment(&open.mapping, &self.model.devices[device], first_new)
    }

    /// Changes a pointer, and gives its place and its new value.
    pub fn repoint(&mut self, seed: u64) -> Option<(u64, Option<u64>)> {
        let (rng, World { memory, types, .. }) = (&mut Rng::with_seed(seed), &mut self.world);
        let is_present = |slot: &&Slot| self.model.devices[0].block_at(slot.address).is_some();
        let present: Vec<_> = memory.slots.iter().filter(is_present).collect();
        let slot = rng.choice(present).or_else(|| rng.choice(&memory.slots))?.clone();
        memory.point_at_existing(rng, types, &slot);
        let value = memory.pointer(slot.address).checked_sub(ARENA.start);
        self.repaint();
        Some((slot.address - ARENA.start, value))
    }

    /// Removes every block.
    pub fn clear(&mut self) {
        for (number, device) in self.model.devices.iter_mut().enumerate() {
            device.blocks.drain(..).for_each(|block| self.machine.remove(number, &block));
        }
        self.spoil_pool();
    }

    /// A block often gets the memory that it had before, where its old attached pointers would hide
    /// that they were not written. This also hits live blocks, so a repaint must follow, and no
    /// kernel may be running.
    pub fn spoil_pool(&mut self) {
        self.used.drain(..).for_each(|range| memory_at(range).fill(0xa5));
    }

    pub fn repaint(&mut self) {
        self.repaint_with(|_| true);
    }

    /// Bytes differ between host and device if their role `differs`.
    pub fn repaint_with(&mut self, differs: impl Fn(Role) -> bool) {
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
        self.model.host = Bytes { start: ARENA.start, values };
        for block in self.model.devices.iter_mut().flat_map(|device| &mut device.blocks) {
            let difference = self.paint.u8(1..);
            let own = |at| {
                if block.is_attached(at) {
                    block.bytes.get(at).unwrap()
                } else {
                    host(at) ^ (difference * u8::from(differs(memory.role(at))))
                }
            };
            block.bytes.values = write(block.device, block.range.clone().map(own).collect());
            if self.machine.setup.is_pooled && block.counts[0] != INFINITE {
                self.used.push(block.on_device());
            }
        }
    }
}
