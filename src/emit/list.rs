//! The list of entries at run time, and the stack frame that holds it.
//!
//! A frame is a header, the words that rows refer to, and room for some entries. Entries are
//! stored as the runtime's five arrays, followed by two arrays of indices for sorting. A list that
//! outgrows its frame moves to the heap.

use super::word::{Code, IntoWord, Word};
use super::{Builder, Routine};
use crate::OffloadMappingFlags as Flags;
use crate::abi::functions::{self, Function};
use crate::abi::structs::{Slot, ident};
use crate::layout::Scalar::{self, I8, I64, Pointer, U32};
use crate::plan::{Entry, Handling};

pub(super) mod frame {
    use super::{I64, Pointer, Slot, ident};

    /// The frame starts with the `ident_t`, so that it can be passed as one.
    const START: i32 = ident::SIZE;
    pub const SHAPE: Slot = Slot(Pointer, START);
    pub const TEXT: Slot = Slot(Pointer, START + 8);
    pub const DEVICE: Slot = Slot(I64, START + 16);
    pub const LEN: Slot = Slot(I64, START + 24);
    pub const CAPACITY: Slot = Slot(I64, START + 32);
    pub const STORAGE: Slot = Slot(Pointer, START + 40);
    /// The storage again if it is on the heap, else null.
    pub const HEAP: Slot = Slot(Pointer, START + 48);
    /// The positions of the counting entries, by ascending address.
    pub const ORDER: Slot = Slot(Pointer, START + 56);
    /// Whether any entries are under a cover.
    pub const COVERED: Slot = Slot(I64, START + 64);
    pub const JOBS: Slot = Slot(Pointer, START + 72);
    pub const JOB_COUNT: Slot = Slot(I64, START + 80);
    pub const JOB_CAPACITY: Slot = Slot(I64, START + 88);
    pub const BUCKETS: Slot = Slot(Pointer, START + 96);
    /// The length of `ORDER`.
    pub const COUNTED: Slot = Slot(I64, START + 104);
    pub const WORDS: i32 = START + 112;
}

pub(super) const ENTRY_BYTES: i64 = 5 * 8 + 2 * 4;

/// Our own marks travel in bits 16 to 43, 46 and 47 of the type, which the runtime does not read.
const HANDLING_SHIFT: u32 = 32;
const _: () = assert!((Handling::all().bits() as u64) << HANDLING_SHIFT < Flags::NON_CONTIG.bits());
/// Within a type: how many ties to later entries start here, less those that end here.
pub(super) const TIES: Slot = Slot(I8, 2);
/// The bits of a type that hold the entry's [`aim`](Entry::aim).
pub(super) const AIM_BITS: i64 = aim_bits(u8::MAX);
/// Marks the entry through which an exit pins its block.
pub(super) const PINS: i64 = 1 << 46;
/// Marks an entry that shares a cover with the one before it in address order.
pub(super) const CONTINUES: i64 = 1 << 47;

pub(super) fn type_word(entry: &Entry) -> i64 {
    entry.flags.bits() as i64 | handling_bits(entry.handling) | aim_bits(entry.aim)
}

pub(super) const fn aim_bits(aim: u8) -> i64 {
    (aim as i64) << 24
}

fn handling_bits(handling: Handling) -> i64 {
    i64::from(handling.bits()) << HANDLING_SHIFT
}

impl<B: Builder> IntoWord<B> for Flags {
    fn value(self, builder: &B) -> B::Value {
        builder.int(self.bits() as i64)
    }
}

impl<B: Builder> IntoWord<B> for Handling {
    fn value(self, builder: &B) -> B::Value {
        builder.int(handling_bits(self))
    }
}

/// One of the runtime's arrays.
#[derive(Clone, Copy)]
pub(super) enum Column {
    Base,
    Begin,
    Size,
    Type,
    Name,
}

impl Column {
    pub const ALL: [Self; 5] = [Self::Base, Self::Begin, Self::Size, Self::Type, Self::Name];

    fn scalar(self) -> Scalar {
        if matches!(self, Self::Size | Self::Type) { I64 } else { Pointer }
    }
}

/// The five arrays, from some entry on.
pub(super) struct Arrays<'b, B: Builder>(pub [Word<'b, B>; 5]);

impl<'b, B: Builder> Arrays<'b, B> {
    pub fn within(storage: Word<'b, B>, capacity: Word<'b, B>) -> Self {
        let (length, mut next) = (capacity * 8, None);
        Self(Column::ALL.map(|_| *next.insert(next.map_or(storage, |previous| previous + length))))
    }

    /// Arrays on the stack that hold just these entries.
    pub fn of<const N: usize>(builder: &'b B, entries: [[Word<'b, B>; 5]; N]) -> Self {
        let storage = builder.slot(40 * N as u32);
        Self(Column::ALL.map(|column| {
            let start = 8 * N as i32 * column as i32;
            for (position, entry) in (0..).zip(&entries) {
                storage.set(Slot(column.scalar(), start + 8 * position), entry[column as usize]);
            }
            storage + i64::from(start)
        }))
    }

    pub fn get(&self, column: Column, position: Word<'b, B>) -> Word<'b, B> {
        self.0[column as usize].element(column.scalar(), position)
    }

    pub fn set(&self, column: Column, position: Word<'b, B>, word: impl IntoWord<B>) {
        self.0[column as usize].set_element(column.scalar(), position, word);
    }

    pub fn address(&self, column: Column, position: Word<'b, B>) -> Word<'b, B> {
        self.0[column as usize] + position * 8
    }

    pub fn entry(&self, position: Word<'b, B>) -> [Word<'b, B>; 5] {
        Column::ALL.map(|column| self.get(column, position))
    }

    pub fn end(&self, position: Word<'b, B>) -> Word<'b, B> {
        self.get(Column::Begin, position) + self.get(Column::Size, position)
    }

    /// Whether `inner`, which starts no earlier than `outer`, ends no later.
    pub fn contains(&self, outer: Word<'b, B>, inner: Word<'b, B>) -> Word<'b, B> {
        self.end(outer).less_than(self.end(inner)).equals(0)
    }

    pub fn add_flags(&self, position: Word<'b, B>, flags: impl IntoWord<B>) {
        self.set(Column::Type, position, self.get(Column::Type, position) | flags);
    }
}

/// A frame's address, with the operations that routines share.
pub(super) struct List<'b, B: Builder> {
    pub frame: Word<'b, B>,
}

impl<'b, B: Builder> List<'b, B> {
    pub fn at(frame: Word<'b, B>) -> Self {
        Self { frame }
    }

    pub fn builder(&self) -> &'b B {
        self.frame.builder
    }

    pub fn len(&self) -> Word<'b, B> {
        self.frame.get(frame::LEN)
    }

    pub fn device(&self) -> Word<'b, B> {
        self.frame.get(frame::DEVICE)
    }

    pub fn arrays(&self) -> Arrays<'b, B> {
        Arrays::within(self.frame.get(frame::STORAGE), self.frame.get(frame::CAPACITY))
    }

    /// Eight spare bytes for each entry, which hold the order of addresses once aliases are sought.
    pub fn scratch(&self, arrays: &Arrays<'b, B>) -> Word<'b, B> {
        arrays.0[Column::Name as usize] + self.frame.get(frame::CAPACITY) * 8
    }

    /// The string of this number in the directive's text.
    pub fn name(&self, number: Word<'b, B>) -> Word<'b, B> {
        let text = self.frame.get(frame::TEXT);
        text + text.element(U32, number)
    }

    /// Runs `body` on the position and type of each entry that has any of `flags`.
    pub fn each_with(
        &self,
        flags: impl IntoWord<B>,
        mut body: impl FnMut(&Arrays<'b, B>, Word<'b, B>, Word<'b, B>),
    ) {
        let arrays = self.arrays();
        self.len().times(|position| {
            let ty = arrays.get(Column::Type, position);
            ty.has(flags).then(|| body(&arrays, position, ty));
        });
    }

    /// Passes `count` entries to one of the runtime's data functions.
    pub fn pass(&self, function: Function, count: impl IntoWord<B>, arrays: &Arrays<'b, B>) {
        let builder = self.builder();
        let mut words = [builder.number(0); 13];
        words[..3].copy_from_slice(&[self.frame, self.device(), builder.number(count)]);
        words[3..8].copy_from_slice(&arrays.0);
        builder.invoke(function, &words[..function.signature.parameters.len()]);
    }

    pub fn pass_one(&self, function: Function, entry: [Word<'b, B>; 5]) {
        self.pass(function, 1, &Arrays::of(self.builder(), [entry]));
    }

    pub fn is_absent(&self, address: Word<'b, B>) -> Word<'b, B> {
        self.builder().invoke(functions::IS_PRESENT, &[address, self.device()]).equals(0)
    }

    pub fn in_one_block(&self, begin: Word<'b, B>, end: Word<'b, B>) -> Word<'b, B> {
        self.builder().run(Routine::InOneBlock, &[self.frame, begin, end])
    }

    /// Null if the address is absent. The runtime complains if it is given null.
    pub fn device_address(&self, address: Word<'b, B>) -> Word<'b, B> {
        self.builder().invoke(functions::MAPPED_POINTER, &[address, self.device()])
    }
}

/// Stops the program if `condition` is non-zero, saying what is wrong with the item of this name.
pub(super) fn stop_if<B: Builder>(condition: Word<'_, B>, name: Word<'_, B>, problem: &str) {
    let builder = condition.builder;
    condition.then(|| _ = builder.run(Routine::Stop, &[name, builder.c_string(problem)]));
}

/// Stops the program if an allocation for the item of this name gave null.
pub(super) fn allocated<'b, B: Builder>(memory: Word<'b, B>, name: Word<'b, B>) -> Word<'b, B> {
    stop_if(memory.equals(0), name, "cannot be mapped: the host is out of memory");
    memory
}

/// Stops the program unless each length is at least 0 and below 2^48.
pub(super) fn check_lengths<B: Builder>(lengths: Word<'_, B>, name: Word<'_, B>) {
    stop_if(lengths >> 48, name, "has a negative or overflowing length, or is not contiguous");
}
