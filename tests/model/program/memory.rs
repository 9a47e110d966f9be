//! A program's host memory: typed objects whose pointers share, overlap and form cycles.

use std::ops::Range;

use fastrand::Rng;
use omp_map::layout::{FieldLayout, Kind, TypeId, Types};

use super::types::{TAG_OFFSET, length_field, percent, pick};

/// Where every program's memory lies, so that a seed gives the same addresses in each run.
pub const ARENA: Range<u64> = 0x20_0000_0000..0x20_0010_0000;

/// Once objects have this many bytes, further pointers lead to what is already there. A large one
/// counts for a quarter.
const BUDGET: u64 = 900;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// Can hold anything, and must move only when a clause says so.
    Data,
    /// Part of a pointer or a length, which the host must keep valid.
    Structure,
    /// May move at any time.
    Padding,
}

/// Elements of one type, side by side.
#[derive(Clone, Copy, Debug)]
struct Run {
    start: u64,
    element: TypeId,
    count: u64,
    /// Nothing may point into a packed struct.
    is_packed: bool,
}

/// Where a pointer is stored, and its length if it is a member.
#[derive(Clone, Debug)]
pub struct Slot {
    pub address: u64,
    pointee: TypeId,
    length: Option<(u64, FieldLayout)>,
    /// The size of the enum that it is a variant of.
    enum_size: Option<u64>,
}

#[derive(Clone, Debug, Default)]
pub struct Memory {
    bytes: Vec<u8>,
    roles: Vec<Role>,
    runs: Vec<Run>,
    /// How much of the [`BUDGET`] is used.
    spent: u64,
    pub slots: Vec<Slot>,
}

impl Memory {
    pub fn range(&self) -> Range<u64> {
        ARENA.start..ARENA.start + self.bytes.len() as u64
    }

    pub fn role(&self, address: u64) -> Role {
        self.roles[offset(address)]
    }

    /// The byte that belongs here, if its role is [`Role::Structure`].
    pub fn byte(&self, address: u64) -> u8 {
        self.bytes[offset(address)]
    }

    /// The pointer of an enum's dead variant counts as null.
    pub fn pointer(&self, address: u64) -> u64 {
        Some(self.integer(address, 8)).filter(|value| ARENA.contains(value)).unwrap_or(0)
    }

    /// The length that `field` holds in the record at `record`.
    pub fn length(&self, record: u64, field: &FieldLayout) -> u64 {
        let whole = self.integer(record + field.offset, field.size);
        field.bits.map_or(whole, |bits| whole >> bits.shift & ((1 << bits.width) - 1))
    }

    /// Whether one array of `element` has all these bytes.
    pub fn holds(&self, types: &Types, element: TypeId, bytes: &Range<u64>) -> bool {
        let size = types.size_of(element).unwrap();
        self.runs.iter().any(|run| {
            let end = run.start + run.count * size;
            run.element == element && run.start <= bytes.start && bytes.end <= end
        })
    }

    /// Makes an array, which may touch the one before it. Its pointers are null.
    pub fn allocate(&mut self, rng: &mut Rng, types: &Types, element: TypeId, count: u64) -> u64 {
        self.allocate_aligned(rng, types, (element, count), types.get(element).unwrap().align())
    }

    pub fn allocate_aligned(
        &mut self,
        rng: &mut Rng,
        types: &Types,
        (element, count): (TypeId, u64),
        align: u64,
    ) -> u64 {
        let start = (self.range().end + pick(rng, &[0, 0, 1, 9])).next_multiple_of(align);
        let size = count * types.size_of(element).unwrap();
        let end = offset(start + size);
        self.spent += size.min(BUDGET / 4);
        self.bytes.resize(end, 0);
        self.roles.resize(end, Role::Data);
        self.describe(types, Run { start, element, count, is_packed: false });
        start
    }

    /// Makes a value that no pointer will be aimed at.
    pub fn allocate_unreachable(&mut self, rng: &mut Rng, types: &Types, ty: TypeId) -> u64 {
        let start = self.allocate(rng, types, ty, 1);
        self.runs.pop();
        start
    }

    /// Gives every pointer a value, those of new pointees too. `fresh` percent get storage of their own.
    pub fn connect(&mut self, rng: &mut Rng, types: &Types, fresh: u32) {
        let mut done = 0;
        while let Some(slot) = self.slots.get(done).cloned() {
            if self.spent < BUDGET && percent(rng, fresh) {
                let count = match types.size_of(slot.pointee).unwrap() {
                    ..=16 => rng.u64(1..=8),
                    17..1024 => pick(rng, &[1, 1, 2, 3]),
                    _ => pick(rng, &[1, 1, 1, 2]),
                };
                let start = self.allocate(rng, types, slot.pointee, count);
                self.point(rng, &slot, start, count);
            } else {
                self.point_at_existing(rng, types, &slot);
            }
            done += 1;
        }
    }

    /// Makes a pointer null, or aims it into any array or member of its type.
    pub fn point_at_existing(&mut self, rng: &mut Rng, types: &Types, slot: &Slot) {
        let ty = types.get(slot.pointee).unwrap();
        let fits = |run: &&Run| run.element == slot.pointee && !run.is_packed;
        let runs: Vec<_> = self.runs.iter().filter(fits).copied().collect();
        match rng.choice(runs).filter(|_| percent(rng, 70)) {
            None => self.point(rng, slot, 0, 0),
            Some(run) => {
                let skipped = if percent(rng, 60) { 0 } else { rng.u64(..run.count) };
                let start = run.start + skipped * ty.size().unwrap();
                self.point(rng, slot, start, run.count - skipped);
            }
        }
    }

    fn point(&mut self, rng: &mut Rng, slot: &Slot, start: u64, available: u64) {
        let is_dead = slot.enum_size.is_some() && start == 0;
        self.store(slot.address, 8, if is_dead { rng.u64(..=2) } else { start });
        if slot.enum_size > Some(TAG_OFFSET) {
            self.store(
                slot.address + TAG_OFFSET,
                1,
                if is_dead { pick(rng, &[0, 2, 255]) } else { 1 },
            );
        }
        let Some((record, field)) = &slot.length else { return };
        // A bit-field may be signed.
        let available =
            field.bits.map_or(available, |bits| available.min((1 << (bits.width - 1)) - 1));
        let length = if percent(rng, 80) { available } else { rng.u64(..=available) };
        let shift = field.bits.map_or(0, |bits| bits.shift);
        let others = self.integer(record + field.offset, field.size)
            - (self.length(*record, field) << shift);
        self.store(record + field.offset, field.size, others | length << shift);
    }

    fn integer(&self, address: u64, size: u64) -> u64 {
        (address..address + size).rev().fold(0, |high, at| high << 8 | u64::from(self.byte(at)))
    }

    pub fn store(&mut self, address: u64, size: u64, value: u64) {
        let place = offset(address)..offset(address + size);
        self.bytes[place.clone()].copy_from_slice(&value.to_le_bytes()[..size as usize]);
        self.roles[place].fill(Role::Structure);
    }

    fn set_role(&mut self, start: u64, size: u64, role: Role) {
        self.roles[offset(start)..offset(start + size)].fill(role);
    }

    /// Notes the padding, the arrays and the pointers inside `run`.
    fn describe(&mut self, types: &Types, run: Run) {
        self.runs.push(run);
        let ty = types.get(run.element).unwrap();
        let size = ty.size().unwrap();
        for start in (0..run.count).map(|index| run.start + index * size) {
            match ty.kind() {
                &Kind::Pointer(pointee) => {
                    self.slots.push(Slot {
                        address: start,
                        pointee,
                        length: None,
                        enum_size: None,
                    });
                }
                &Kind::Array { element, len } => {
                    self.describe(types, Run { start, element, count: len.unwrap(), ..run });
                }
                Kind::Record(record) if record.name() == "E" => {
                    self.describe(
                        types,
                        Run { start, element: record.find("p").unwrap().ty, count: 1, ..run },
                    );
                    self.runs.pop(); // Nothing else may point at a variant.
                    self.slots.last_mut().unwrap().enum_size = Some(size);
                }
                Kind::Record(record) => {
                    if record.gaps_are_padding() {
                        self.set_role(start, size, Role::Padding);
                    }
                    for field in record.fields() {
                        let start_of_field = start + field.offset;
                        self.set_role(start_of_field, field.size, Role::Data);
                        if field.bits.is_some() || record.is_union() || field.name.starts_with('n')
                        {
                            continue;
                        }
                        let is_packed =
                            run.is_packed || field.align < types.get(field.ty).unwrap().align();
                        self.describe(
                            types,
                            Run { start: start_of_field, element: field.ty, count: 1, is_packed },
                        );
                        if field.name.starts_with('p') {
                            let length = record.find(&length_field(&field.name)).unwrap();
                            self.slots.last_mut().unwrap().length = Some((start, length.clone()));
                        }
                    }
                }
                _ => {}
            }
        }
    }
}

fn offset(address: u64) -> usize {
    (address - ARENA.start) as usize
}
