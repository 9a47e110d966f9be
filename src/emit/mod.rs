//! The one emitter: it turns a [`Plan`] into calls on a [`Builder`].
//!
//! | directive | call |
//! |---|---|
//! | `target enter data`, `target exit data`, `target update` | [`standalone`] |
//! | `target data` | [`DataRegion::begin`], then [`DataRegion::end`] on each edge out |
//! | `target` | [`launch`], or [`try_launch`] and [`HostRegion`]; in the kernel, [`kernel_captures`] |
//!
//! Each takes the front end's values for the plan's [operands](Plan::operands), checks them before
//! it emits anything, and leaves the builder positioned after the new code.

mod builder;
mod captures;
mod evaluate;
mod list;
mod names;
mod phases;
mod routines;
mod steps;
mod table;
pub(crate) mod word;

pub use builder::{Builder, Callee, Constant};
pub use captures::{Capture, Captures, HostRegion, kernel_captures};
pub use routines::Routine;

use self::evaluate::Evaluator;
use self::list::frame;
use self::phases::Phases;
use self::steps::ListBuilder;
use self::word::{Code, Word};
use crate::abi::structs::kernel_args::NO_TEAMS;
use crate::clause::DirectiveKind::{self, Data, EnterData, ExitData, Target, Update};
use crate::error::{Error, Result, error};
use crate::plan::{Passing, Plan, aim_of};

fn expect_kind(plan: &Plan, kinds: &[DirectiveKind]) -> Result<()> {
    if kinds.contains(&plan.kind) {
        return Ok(());
    }
    Err(error!(WrongDirective, "this function does not emit `{}`", plan.kind)
        .with_span(plan.span.clone()))
}

/// Builds the list and runs `body`, or gives `otherwise` if the directive's `if` is false.
fn with_list<'a, B: Builder, const N: usize>(
    list: &ListBuilder<'a, B>,
    mut body: impl FnMut(&Phases) -> [Word<'a, B>; N],
    mut otherwise: impl FnMut() -> [Word<'a, B>; N],
) -> [Word<'a, B>; N] {
    let phases = &list.table.phases;
    let mut run = || {
        list.build();
        phases.prepare(list);
        body(phases)
    };
    match list.values.plan.condition {
        None => run(),
        Some(condition) => list
            .values
            .get(condition)
            .branch(|taken| list.values.scoped(&[], || if taken { run() } else { otherwise() })),
    }
}

/// Emits `target enter data`, `target exit data` or `target update`.
pub fn standalone<B: Builder>(builder: &B, plan: &Plan, operands: &[B::Value]) -> Result<()> {
    expect_kind(plan, &[EnterData, ExitData, Update])?;
    let list = ListBuilder::new(Evaluator::new(builder, plan, operands)?);
    let transfer = |phases: &Phases| {
        match plan.kind {
            EnterData => phases.enter(list.frame),
            ExitData => phases.exit(list.frame),
            _ => list.run(Routine::Update),
        }
        phases.close(list.frame);
        []
    };
    with_list(&list, transfer, || []);
    builder.check()
}

/// A `target data` region that has begun.
#[must_use = "call `end` on each edge that leaves the region"]
#[derive(Clone, Debug)]
pub struct DataRegion<V> {
    /// What the variables of `use_device_ptr` and `use_device_addr` mean inside the region.
    pub captures: Captures<V>,
    frame: V,
    phases: Phases,
    conditional: bool,
}

impl<V: Copy> DataRegion<V> {
    /// Emits the start of the region.
    pub fn begin<B: Builder<Value = V>>(builder: &B, plan: &Plan, operands: &[V]) -> Result<Self> {
        expect_kind(plan, &[Data])?;
        let list = ListBuilder::new(Evaluator::new(builder, plan, operands)?);
        let (values, this) = (&list.values, list.frame);
        let enter = |phases: &Phases| {
            phases.enter(this);
            phases.forget_present(this);
            []
        };
        let leave_closed = || {
            this.set(frame::SHAPE, 0);
            []
        };
        with_list(&list, enter, leave_closed);

        let conditional = plan.condition.is_some();
        let captures = captures::collect(plan, |capture| {
            let host = values.get(capture.host);
            let Passing::Translated { inside, .. } = capture.passing else { return host };
            let translate = || {
                values.scoped(&[], || {
                    let aim = list::aim_bits(aim_of(capture.variable));
                    let lowest =
                        || builder.run(Routine::LowestListed, &[this, host, builder.number(aim)]);
                    let inside = inside.map_or_else(lowest, |inside| values.get(inside));
                    builder.run(Routine::Translate, &[this, host, inside])
                })
            };
            if conditional { this.get(frame::SHAPE).then_or(translate, host) } else { translate() }
        });
        builder.check().map(|()| Self {
            captures,
            frame: this.value,
            phases: list.table.phases.clone(),
            conditional,
        })
    }

    /// Emits the end of the region, which undoes its start on the same device, whatever has become
    /// of the operands. It can be emitted on several edges, of which exactly one must run.
    pub fn end<B: Builder<Value = V>>(&self, builder: &B) -> Result<()> {
        builder.check()?;
        let this = builder.word(self.frame);
        let exit = || {
            self.phases.exit(this);
            self.phases.close(this);
        };
        if self.conditional {
            this.get(frame::SHAPE).then(exit)
        } else {
            exit()
        }
        builder.check()
    }
}

/// Emits the launch of a `target` region's kernel, which the runtime knows by the address `kernel`.
///
/// The result is an `I32` that is non-zero when the kernel did not run, as with a false `if` or no
/// device. The front end must then run the [host's version](HostRegion).
pub fn try_launch<B: Builder>(
    builder: &B,
    plan: &Plan,
    operands: &[B::Value],
    kernel: B::Value,
) -> Result<B::Value> {
    let status = launch_status(builder, plan, operands, kernel)?;
    Ok(builder.narrow(status.value, crate::layout::Scalar::I32))
}

/// Emits a whole `target` region: [`try_launch`], then a branch in which `on_host` emits the host's
/// version. `on_host` must leave the builder where that version ends.
pub fn launch<B: Builder, E: From<Error>>(
    builder: &B,
    plan: &Plan,
    operands: &[B::Value],
    kernel: B::Value,
    on_host: impl FnOnce(&Captures<B::Value>) -> Result<(), E>,
) -> Result<(), E> {
    let mut fall_back = Some(|| {
        let region = HostRegion::begin(builder, plan, operands)?;
        on_host(&region.captures)?;
        Ok(region.end(builder)?)
    });
    let mut result = Ok(());
    launch_status(builder, plan, operands, kernel)?
        .then(|| result = fall_back.take().map_or(Ok(()), |run| run()));
    result
}

fn launch_status<'a, B: Builder>(
    builder: &'a B,
    plan: &'a Plan,
    operands: &'a [B::Value],
    kernel: B::Value,
) -> Result<Word<'a, B>> {
    expect_kind(plan, &[Target])?;
    let values = Evaluator::new(builder, plan, operands)?;
    if !builder.has_type(kernel, crate::layout::Scalar::Pointer) {
        return Err(error!(OperandMismatch, "the kernel's id must be a pointer"));
    }
    let list = ListBuilder::new(values);
    let run = |phases: &Phases| {
        let grid = plan.grid.as_ref().map_or([NO_TEAMS, 1, 0].map(Into::into), |grid| {
            [grid.teams, grid.threads, grid.trip_count]
        });
        let [teams, threads, trips] = grid.map(|quantity| list.values.get(quantity));
        let status = phases.launch([list.frame, builder.word(kernel), teams, threads, trips]);
        phases.close(list.frame);
        [status]
    };
    let [status] = with_list(&list, run, || [builder.number(1)]);
    builder.check().map(|()| status)
}
