//! Runs each directive on the runtime and on a plain model, and compares every byte.
//!
//! Between directives both sides get new contents, so a copy that is missing or unasked for shows.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::LazyLock;

use super::fake::{Costs, Fake, Memory, Options, with_kernel, word_at};
use super::{KIB, MIB};
use crate::abi::MapType;
use crate::bytes::{Bytes, POINTER, Rows};
use crate::claims::Thread;
use crate::context::Context;
use crate::device::Direction;
use crate::request::{Argument, Requests};

pub const THREAD: Thread = Thread(1);

pub struct Program {
    pub context: Context<Fake>,
    host: Memory,
    model: Model,
}

impl Program {
    pub fn new(len: usize, options: Options, is_pooled: bool) -> Self {
        let host = Memory::new(len + 4 * KIB);
        let model = Model {
            origin: host.bytes.begin,
            host: host.contents().to_vec(),
            device: host.contents().to_vec(),
            blocks: BTreeMap::new(),
            attached: BTreeMap::new(),
            rng: fastrand::Rng::with_seed(0),
        };
        Self { context: Context::new(Fake::new(options), is_pooled), host, model }
    }

    /// Offsets count from a page, so that a seed gives the same alignments in every run.
    pub fn at(&self, offset: usize, len: usize) -> Bytes {
        Bytes::at(self.host.bytes.begin.next_multiple_of(4 * KIB) + offset, len)
    }

    pub fn rows(&self, offset: usize, len: usize, count: usize, stride: usize) -> Rows {
        Rows { first: self.at(offset, len), count, stride }
    }

    pub fn enter(&mut self, requests: &Requests) -> Costs {
        self.step(requests, |context, model| {
            context.enter(&mut requests.directive(), THREAD).unwrap();
            model.enter(requests, context);
        })
    }

    pub fn exit(&mut self, requests: &Requests) -> Costs {
        self.step(requests, |context, model| {
            context.exit(&mut requests.directive(), THREAD).unwrap();
            model.exit(requests);
        })
    }

    pub fn update(&mut self, requests: &Requests) -> Costs {
        self.step(requests, |context, model| {
            context.update(&mut requests.directive(), THREAD).unwrap();
            model.copy(Direction::In, requests, |_, _| true);
            model.copy(Direction::Back, requests, |_, _| true);
        })
    }

    /// The kernel checks what it is given, and changes all that is present.
    pub fn launch(&mut self, requests: &Requests, is_alone: bool) -> Costs {
        let launch = if is_alone { Context::launch_alone } else { Context::launch };
        self.step(requests, |context, model| {
            let mut runs = 0;
            let mut body = |arguments: &[usize]| {
                model.enter(requests, context);
                model.check_arguments(requests, arguments, &context.device);
                model.check_and_change_device(&context.device);
                runs += 1;
            };
            with_kernel(&mut body, |id| launch(context, &mut requests.directive(), id, THREAD))
                .unwrap();
            assert_eq!(runs, 1);
            model.exit(requests);
        })
    }

    /// Checks that the device gets all its memory back.
    pub fn shut_down(self) {
        assert_eq!(self.context.shut_down(), !self.model.blocks.is_empty());
        assert_eq!((self.context.device.allocated(), self.context.device.windows()), (0, 0));
    }

    fn step(&mut self, requests: &Requests, run: impl FnOnce(&Context<Fake>, &mut Model)) -> Costs {
        let Self { context, host, model } = self;
        scramble(&mut model.host, &mut model.rng);
        for attach in &requests.attaches {
            let word = model.offsets(word_at(attach.pointer));
            model.host[word].copy_from_slice(&attach.pointee.begin.to_ne_bytes());
        }
        host.fill(&model.host);
        run(context, model);
        compare("host", host.contents(), &model.host, 0);
        let present: Vec<_> = context.with_settled(host.bytes, THREAD, |environment| {
            environment.blocks.iter().map(|block| (block.bytes, block.count.get())).collect()
        });
        assert!(model.blocks.values().map(|block| (block.bytes, block.count)).eq(present));
        model.check_and_change_device(&context.device);
        context.device.take_costs()
    }
}

#[derive(Clone, Copy)]
struct Block {
    bytes: Bytes,
    on_device: Bytes,
    count: u32,
}

/// An item that is entered must be wholly present, wholly absent, or inside another of its directive.
struct Model {
    origin: usize,
    host: Vec<u8>,
    /// At the host's offsets.
    device: Vec<u8>,
    /// By their ends.
    blocks: BTreeMap<usize, Block>,
    attached: BTreeMap<usize, usize>,
    rng: fastrand::Rng,
}

impl Model {
    fn offsets(&self, bytes: Bytes) -> Range<usize> {
        bytes.begin - self.origin..bytes.end - self.origin
    }

    fn overlapping(&self, bytes: Bytes) -> impl Iterator<Item = Block> {
        let above = self.blocks.range(bytes.begin + 1..).map(|(_, block)| *block);
        above.take_while(move |block| block.bytes.begin < bytes.end)
    }

    fn translate(&self, bytes: Bytes) -> Option<usize> {
        let block = self.overlapping(bytes).next()?;
        Some(block.on_device.begin + (bytes.begin - block.bytes.begin))
    }

    fn enter(&mut self, requests: &Requests, context: &Context<Fake>) {
        let mut wanted: Vec<_> = requests.maps.iter().map(|map| map.bytes).collect();
        wanted.sort_by_key(|bytes| (bytes.begin, !bytes.end));
        for bytes in wanted {
            if self.translate(bytes).is_none() {
                self.add_block(bytes, context);
            }
        }
        for attach in &requests.attaches {
            let ends = [word_at(attach.pointer), attach.pointee];
            if let [Some(holder), Some(pointee)] = ends.map(|each| self.overlapping(each).next())
                && (holder.count == 0 || pointee.count == 0)
            {
                let (value, word) =
                    (self.translate(attach.pointee).unwrap(), self.offsets(ends[0]));
                self.attached.insert(attach.pointer, value);
                self.device[word].copy_from_slice(&value.to_ne_bytes());
            }
        }
        self.copy(Direction::In, requests, is_due);
        self.count(requests, |count| count + 1);
    }

    /// It holds whatever the device has there, until something is copied.
    fn add_block(&mut self, bytes: Bytes, context: &Context<Fake>) {
        let block = context.with_settled(bytes, THREAD, |all| all.find(bytes).cloned()).unwrap();
        let (on_device, offsets) = (Bytes::at(block.device, bytes.len()), self.offsets(bytes));
        let natural = 1 << (bytes.begin | bytes.len() | 256).trailing_zeros();
        assert!(on_device.begin.is_multiple_of(natural), "{bytes:?} went to {on_device:?}");
        context.device.with_bytes(on_device, |all| self.device[offsets].copy_from_slice(all));
        self.blocks.insert(bytes.end, Block { bytes, on_device, count: 0 });
    }

    fn exit(&mut self, requests: &Requests) {
        self.count(requests, |count| count - 1);
        self.copy(Direction::Back, requests, is_due);
        self.blocks.retain(|_, block| block.count > 0);
        let mut attached = std::mem::take(&mut self.attached);
        attached.retain(|&pointer, _| self.translate(word_at(pointer)).is_some());
        self.attached = attached;
    }

    fn count(&mut self, requests: &Requests, change: impl Fn(u32) -> u32) {
        let blocks = requests.maps.iter().flat_map(|map| self.overlapping(map.bytes));
        for end in blocks.map(|block| block.bytes.end).collect::<BTreeSet<_>>() {
            self.blocks.entry(end).and_modify(|block| block.count = change(block.count));
        }
    }

    fn copy(&mut self, way: Direction, requests: &Requests, is_due: fn(&Block, MapType) -> bool) {
        let maps = requests.maps.iter().map(|map| (Rows::one(map.bytes), map.ty));
        let all = maps.chain(requests.strided.iter().map(|each| (each.rows, each.ty)));
        let mut parts = Vec::new();
        for (rows, ty) in all.filter(|(_, ty)| ty.has(way.bit())) {
            for row in rows.iter() {
                let due = self.overlapping(row).filter(|block| is_due(block, ty));
                parts.extend(due.map(|block| row.within(block.bytes)));
            }
        }
        for part in parts {
            let pointers = self.attached.range(part.begin + 1 - POINTER..part.end);
            let mut begin = part.begin;
            for pointer in pointers.map(|(&pointer, _)| pointer).chain([part.end]) {
                let plain = self.offsets(Bytes { begin, end: pointer.max(begin) });
                let (to, from) = match way {
                    Direction::In => (&mut self.device, &self.host),
                    Direction::Back => (&mut self.host, &self.device),
                };
                to[plain.clone()].copy_from_slice(&from[plain]);
                begin = part.end.min(pointer + POINTER);
            }
        }
    }

    fn check_arguments(&self, requests: &Requests, words: &[usize], device: &Fake) {
        assert_eq!(words.len(), requests.arguments.len());
        for (argument, &word) in requests.arguments.iter().zip(words) {
            match *argument {
                Argument::Literal(literal) => assert_eq!(word, literal),
                Argument::Translated { base, inside } => {
                    assert_eq!(word, self.translate(inside).unwrap_or(base));
                }
                Argument::Private { number, .. } => {
                    let bytes = requests.privates[number].bytes;
                    device.with_bytes(Bytes::at(word, bytes.len()), |copy| {
                        compare("private copy", copy, &self.host[self.offsets(bytes)], 0);
                        copy.fill(0);
                    });
                }
            }
        }
    }

    fn check_and_change_device(&mut self, device: &Fake) {
        for block in self.blocks.values() {
            let offsets = self.offsets(block.bytes);
            device.with_bytes(block.on_device, |actual| {
                compare("device", actual, &self.device[offsets.clone()], offsets.start);
                scramble(actual, &mut self.rng);
                for (pointer, value) in self.attached.range(block.bytes.begin..block.bytes.end) {
                    actual[pointer - block.bytes.begin..][..POINTER]
                        .copy_from_slice(&value.to_ne_bytes());
                }
                self.device[offsets].copy_from_slice(actual);
            });
        }
    }
}

fn is_due(block: &Block, ty: MapType) -> bool {
    block.count == 0 || ty.has(MapType::ALWAYS)
}

fn compare(side: &str, actual: &[u8], expected: &[u8], origin: usize) {
    if actual != expected {
        let first = actual.iter().zip(expected).position(|(a, b)| a != b).unwrap();
        panic!("the {side} is wrong at offset {:#x}", origin + first);
    }
}

/// Drawing every byte would take most of the tests' time.
fn scramble(bytes: &mut [u8], rng: &mut fastrand::Rng) {
    static NOISE: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let mut noise = vec![0; MIB];
        fastrand::Rng::with_seed(0).fill(&mut noise);
        noise
    });
    for chunk in bytes.chunks_mut(MIB / 2) {
        chunk.copy_from_slice(&NOISE[rng.usize(..MIB / 2)..][..chunk.len()]);
    }
}
