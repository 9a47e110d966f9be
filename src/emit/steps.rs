//! Emits the code that builds a plan's list.

use super::evaluate::Evaluator;
use super::list::{ENTRY_BYTES, List, frame, type_word};
use super::routines::{DEFAULT_DEVICE, drain};
use super::table::{Batch, Table, row_offset};
use super::word::{Code, Word};
use super::{Builder, Routine};
use crate::abi::structs::{Slot, dimension};
use crate::layout::Scalar::I64;
use crate::plan::{Local, Quantity, Step, Strided};

/// The runtime drops a dimension whose stride is the next one's count times stride, without
/// lengthening the pieces. A dimension of one piece with this stride never is, nor makes one so.
const SEPARATOR_STRIDE: i64 = i64::MIN + 1;

/// Whether `count * stride` might equal the stride of the dimension outside.
fn may_fill(count: Quantity, stride: Quantity, outer_stride: Quantity) -> bool {
    match [count, stride, outer_stride].map(Quantity::as_constant) {
        [Some(count), Some(stride), Some(outer_stride)] => {
            count.wrapping_mul(stride) == outer_stride
        }
        _ => true,
    }
}

pub(super) struct ListBuilder<'a, B: Builder> {
    pub values: Evaluator<'a, B>,
    pub frame: Word<'a, B>,
    pub table: &'a Table,
}

impl<'a, B: Builder> ListBuilder<'a, B> {
    pub fn new(mut values: Evaluator<'a, B>) -> Self {
        let table = Table::of(values.plan);
        let size = i64::from(frame::WORDS)
            + 8 * table.word_count as i64
            + ENTRY_BYTES * table.capacity as i64;
        let frame = *values.frame.insert(values.builder.slot(size as u32));
        Self { values, frame, table }
    }

    pub fn run(&self, routine: Routine) {
        self.values.builder.run(routine, &[self.frame]);
    }

    pub fn build(&self) {
        let (builder, plan) = (self.values.builder, self.values.plan);
        let (first, rest) = match &plan.steps[..] {
            [Step::Append(rows), rest @ ..] if self.table.opens_with_rows => {
                (self.table.batches(rows), rest)
            }
            all => (&[][..], all),
        };
        let device = self.values.get(plan.device.unwrap_or(DEFAULT_DEVICE.into()));
        first.iter().take(1).for_each(|batch| self.store_words(batch));
        let [shape, text] = [&self.table.shape, &self.table.text]
            .map(|constant| builder.word(builder.constant(constant)));
        builder.run(Routine::Open, &[self.frame, shape, text, device]);
        first.iter().skip(1).for_each(|batch| self.append(batch));
        self.steps(rest);
    }

    fn nested(&self, locals: &[(Local, Word<'a, B>)], steps: &[Step]) {
        self.values.scoped(locals, || self.steps(steps));
    }

    fn steps(&self, steps: &[Step]) {
        let builder = self.values.builder;
        let get = |quantity: &Quantity| self.values.get(*quantity);
        for step in steps {
            match step {
                Step::Append(rows) => {
                    self.table.batches(rows).iter().for_each(|batch| self.append(batch))
                }
                Step::Loop { index, count, body } => {
                    get(count).times(|counter| self.nested(&[(*index, counter)], body))
                }
                Step::If { condition, then, otherwise } => {
                    get(condition)
                        .then_else(|| self.nested(&[], then), || self.nested(&[], otherwise));
                }
                Step::Visit { walk, address, count } => {
                    let (address, count) = (get(address), get(count));
                    let words = [
                        self.frame,
                        builder.number(*walk as i64),
                        address,
                        count,
                        builder.number(self.walk_name(*walk)),
                    ];
                    address.then(|| _ = builder.run(Routine::Visit, &words));
                }
                Step::Walks => drain(&List::at(self.frame), |[number, address, count]| {
                    for (own, walk) in (0_i64..).zip(&self.values.plan.walks) {
                        let locals = [(walk.address, address), (walk.count, count)];
                        number.equals(own).then(|| self.nested(&locals, &walk.body));
                    }
                }),
                Step::Strided(strided) => match strided.first.guard {
                    Some(guard) => {
                        get(&guard).then(|| self.values.scoped(&[], || self.strided(strided)))
                    }
                    None => self.strided(strided),
                },
            }
        }
    }

    fn walk_name(&self, walk: usize) -> i64 {
        self.table.name(&[self.values.plan.walks[walk].item]).into()
    }

    fn store_words(&self, batch: &Batch) {
        for (number, &quantity) in (1..).zip(&batch.words) {
            self.frame.set(Slot(I64, frame::WORDS + 8 * number), self.values.get(quantity));
        }
    }

    fn append(&self, batch: &Batch) {
        let builder = self.values.builder;
        self.store_words(batch);
        let (offset, count) = (row_offset(batch.rows.start), batch.rows.len() as i64);
        builder.run(Routine::Append, &[self.frame, builder.number(offset), builder.number(count)]);
    }

    fn strided(&self, Strided { first, axes, direct }: &Strided) {
        let builder = self.values.builder;
        let piece = (1.into(), first.size.count);
        let mut dimensions = Vec::<(Quantity, Quantity)>::new();
        for (count, stride) in axes.iter().copied().chain([piece]) {
            if !direct
                && dimensions.last().is_some_and(|&(_, outer)| may_fill(count, stride, outer))
            {
                dimensions.push((1.into(), SEPARATOR_STRIDE.into()));
            }
            dimensions.push((count, stride));
        }

        let memory = builder.slot(dimensions.len() as u32 * dimension::SIZE as u32);
        for (start, &(count, stride)) in (0..).step_by(dimension::SIZE as usize).zip(&dimensions) {
            for (Slot(scalar, offset), quantity) in [
                (dimension::OFFSET, 0.into()),
                (dimension::COUNT, count),
                (dimension::STRIDE, stride),
            ] {
                memory.set(Slot(scalar, start + offset), self.values.get(quantity));
            }
        }
        let [rank, flags, name] =
            [dimensions.len() as i64, type_word(first), self.table.name(&first.sources).into()]
                .map(|n| builder.number(n));
        let begin = self.values.get(first.begin);
        if *direct {
            builder.run(Routine::UpdateDirect, &[self.frame, begin, memory, flags, name]);
        } else {
            builder.run(Routine::UpdateStrided, &[self.frame, begin, memory, rank, flags, name]);
        }
    }
}
