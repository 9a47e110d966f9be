//! Turns a plan's entries into two constants, from which a routine fills the argument arrays.
//!
//! The *shape* holds a row for each entry, saying how to make it from a few run-time words, so
//! that the code at a directive only stores those words. It holds no text, and directives of the
//! same form share it. The *text* holds the location and the names.

use std::ops::Range;
use std::sync::Arc;

use super::Constant;
use super::list::type_word;
use super::names::{Names, Numbers};
use super::phases::Phases;
use crate::abi::structs::Slot;
use crate::plan::{Plan, Quantity, Step, Term};

/// The start of the shape.
pub(super) mod header {
    use super::Slot;
    use crate::layout::Scalar::{U8, U16};

    /// How many entries fit in the frame.
    pub const CAPACITY: Slot = Slot(U16, 0);
    /// How many rows `open` appends.
    pub const FIRST_ROWS: Slot = Slot(U8, 2);
    /// How many words the frame holds.
    pub const WORDS: Slot = Slot(U8, 3);
    pub const NOWAIT: Slot = Slot(U8, 4);
    /// A bit for each of [`PREPARATIONS`](crate::emit::routines::PREPARATIONS).
    pub const PREPARATIONS: Slot = Slot(U8, 5);
    pub const SIZE: i64 = 8;
}

/// One row of the shape. `*_WORD` fields number the frame's words, of which word 0 is always 1.
/// An offset or size that does not fit its field goes into the word.
pub(super) mod row {
    use super::Slot;
    use crate::layout::Scalar::{I16, I32, U8, U16, U64};

    pub const TYPE: Slot = Slot(U64, 0);
    pub const BEGIN_OFFSET: Slot = Slot(I32, 8);
    pub const BASE_OFFSET: Slot = Slot(I16, 12);
    pub const SIZE_FACTOR: Slot = Slot(U16, 14);
    pub const BASE_WORD: Slot = Slot(U8, 16);
    pub const BEGIN_WORD: Slot = Slot(U8, 17);
    pub const SIZE_WORD: Slot = Slot(U8, 18);
    pub const GUARD_WORD: Slot = Slot(U8, 19);
    pub const NAME: Slot = Slot(U16, 20);
    pub const SIZE: i64 = 22;
}

/// So few that a batch's words, up to four for each row, can be numbered in a byte.
const BATCH_ROWS: usize = 63;
/// Room in the frame for entries that loops add, so that a short list never reaches the heap.
const SPARE_ENTRIES: usize = 16;

/// Rows that are appended together, with the words that they need, from word 1 on.
pub(super) struct Batch {
    pub rows: Range<usize>,
    pub words: Vec<Quantity>,
}

pub(super) struct Table {
    pub shape: Constant,
    pub text: Constant,
    pub phases: Phases,
    pub capacity: usize,
    pub word_count: usize,
    /// Whether opening the list appends the first batch.
    pub opens_with_rows: bool,
    /// By ascending row.
    batches: Vec<Batch>,
    names: Numbers,
}

impl Table {
    /// Made once for each plan, since an executor needs it every time that the plan runs.
    pub fn of(plan: &Plan) -> &Self {
        let table = plan.memo.get_or_init(|| Arc::new(Self::new(plan)));
        table.downcast_ref().expect("only tables are kept there")
    }

    fn new(plan: &Plan) -> Self {
        let mut names = Names::new(plan);
        let mut shape = vec![0; row_offset(plan.entries.len()) as usize];
        // Rows have 16 bits for a name's number, so theirs come first.
        for (position, entry) in plan.entries.iter().enumerate() {
            let bytes = &mut shape[row_offset(position) as usize..];
            put(bytes, row::TYPE, type_word(entry));
            put(bytes, row::NAME, names.number(&entry.sources).into());
        }
        let mut writer = Writer { plan, shape, batches: Vec::with_capacity(1), names };
        writer.steps(&plan.steps);
        for walk in &plan.walks {
            writer.names.number(&[walk.item][..].into());
            writer.steps(&walk.body);
        }
        let Writer { mut shape, mut batches, names, .. } = writer;

        // A word that asks about the device needs the list to be open already.
        let opens_with_rows = matches!(plan.steps.first(), Some(Step::Append(_)))
            && !plan.terms().any(|term| matches!(term, Term::AnyPresent(_)));
        let first_rows = if opens_with_rows { batches[0].rows.len() } else { 0 };
        batches.sort_unstable_by_key(|batch| batch.rows.start);
        let capacity = plan.entries.len() + if plan.is_fixed() { 0 } else { SPARE_ENTRIES };
        let word_count = 1 + batches.iter().map(|batch| batch.words.len()).max().unwrap_or(0);
        put(&mut shape, header::FIRST_ROWS, first_rows as i64);
        put(&mut shape, header::CAPACITY, capacity as i64);
        put(&mut shape, header::WORDS, word_count as i64);
        let phases = Phases::of(plan);
        put(&mut shape, header::NOWAIT, plan.nowait.into());
        put(&mut shape, header::PREPARATIONS, phases.preparations(plan));

        let (text, names) = names.finish();
        Self {
            shape: Constant::new("shape", shape),
            text,
            capacity,
            word_count,
            opens_with_rows,
            batches,
            names,
            phases,
        }
    }

    pub fn batches(&self, rows: &Range<usize>) -> &[Batch] {
        let position = |row| self.batches.partition_point(|batch| batch.rows.start < row);
        &self.batches[position(rows.start)..position(rows.end)]
    }

    /// The number of the name of these list items in the text. The locations come first.
    pub fn name(&self, items: &[u32]) -> u32 {
        self.names[items]
    }
}

pub(super) fn row_offset(row: usize) -> i64 {
    header::SIZE + row::SIZE * row as i64
}

fn put(bytes: &mut [u8], Slot(scalar, offset): Slot, value: i64) {
    let size = scalar.size() as usize;
    bytes[offset as usize..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
}

struct Writer<'p> {
    plan: &'p Plan,
    shape: Vec<u8>,
    batches: Vec<Batch>,
    names: Names<'p>,
}

impl Writer<'_> {
    fn steps(&mut self, steps: &[Step]) {
        for step in steps {
            match step {
                Step::Append(rows) => {
                    rows.clone()
                        .step_by(BATCH_ROWS)
                        .for_each(|start| self.batch(start..rows.end.min(start + BATCH_ROWS)));
                }
                Step::Loop { body, .. } => self.steps(body),
                Step::If { then, otherwise, .. } => {
                    [then, otherwise].into_iter().for_each(|arm| self.steps(arm))
                }
                Step::Strided(strided) => _ = self.names.number(&strided.first.sources),
                Step::Visit { .. } | Step::Walks => {}
            }
        }
    }

    fn batch(&mut self, rows: Range<usize>) {
        let mut words = Vec::with_capacity(2 * rows.len());
        let mut word = |quantity: Quantity| {
            if quantity == 1.into() {
                return 0;
            }
            let known = words.iter().rposition(|&word| word == quantity);
            1 + known.unwrap_or_else(|| {
                words.push(quantity);
                words.len() - 1
            }) as i64
        };
        for position in rows.clone() {
            let entry = &self.plan.entries[position];
            let bytes = &mut self.shape[row_offset(position) as usize..];
            for (address, word_slot, offset_slot) in [
                (entry.base, row::BASE_WORD, row::BASE_OFFSET),
                (entry.begin, row::BEGIN_WORD, row::BEGIN_OFFSET),
            ] {
                let anchor =
                    if address.term.is_some() { address.run_time_part() } else { 1.into() };
                let offset = address.constant.wrapping_sub(anchor.constant);
                let fits = offset_slot.0.wrap(offset) == offset;
                put(bytes, word_slot, word(if fits { anchor } else { address }));
                put(bytes, offset_slot, if fits { offset } else { 0 });
            }
            // Until its attachment is decided, an ATTACH entry has the size of its pointee.
            let size = entry.pointee.map_or(entry.size, |pointee| pointee.size);
            let (count, factor) = match size.as_constant().map(u16::try_from) {
                Some(Ok(size)) => (1.into(), size.into()),
                _ => (size.count, size.unit),
            };
            put(bytes, row::SIZE_WORD, word(count));
            put(bytes, row::SIZE_FACTOR, factor);
            put(bytes, row::GUARD_WORD, entry.guard.map_or(0, &mut word));
        }
        self.batches.push(Batch { rows, words });
    }
}
