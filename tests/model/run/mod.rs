//! Runs a sequence on the runtime and on the model, step by step.

mod orders;
mod state;
mod threads;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::slice::Iter;
use std::sync::atomic::Ordering::Relaxed;

use omp_map::ErrorCode;
use omp_map::clause::DirectiveKind::{Data, Target, Update};
use omp_map::plan::Planner;

use self::state::{Open, State};
use crate::compare::require;
use crate::features::{self, features};
use crate::machine::{Captured, Engine, Job, ROW_COPIES};
use crate::program::{Construct, Draw, Lowered, Sequence, Step, World, lower};
use crate::spec::Mapping;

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
    let world = World::new(sequence.world);
    log(format_args!("{world}"));
    let (steps, state) = (sequence.steps.iter().into(), State::new(engine.machine, world).into());
    let run = Run { engine, steps, state, log, features: RefCell::default() };
    ROW_COPIES.store(0, Relaxed);
    while run.steps.borrow().len() > 0 {
        run.until_end_of_region();
    }
    run.state.borrow_mut().clear();
    run.note((ROW_COPIES.load(Relaxed) > 0).then_some(features::COPY_ROWS));
    run.features.take()
}

impl Run<'_> {
    fn note(&self, features: impl IntoIterator<Item = &'static str>) {
        self.features.borrow_mut().extend(features);
    }

    fn until_end_of_region(&self) {
        loop {
            let step = self.steps.borrow_mut().next();
            match step {
                None | Some(Step::EndRegion) => return,
                Some(Step::Directive(draw)) => self.directive(draw),
                Some(Step::Threads(first, last)) => self.threads(first, last.as_ref()),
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
        let mapping = |construct: &Construct| state.mapping(construct, &state.model);
        let Some(construct) = draw.construct(&state.world, |c| mapping(c).is_some()) else {
            return;
        };
        let (kind, mapping) = (construct.kind, mapping(&construct).unwrap());
        let Some(job) = self.compile(&construct, &mapping) else { return };
        drop(state);

        self.state.borrow_mut().open.push(Open::new(&construct, mapping));
        let bodies = RefCell::new(Vec::new());
        job.run(self.engine.machine, &|is_kernel: bool, captured: Captured| {
            bodies.borrow_mut().push(is_kernel);
            require(self.state.borrow_mut().start_region(&construct, &captured));
            if kind == Data {
                self.until_end_of_region();
            }
            (self.log)(format_args!("end of {kind}"));
        });
        let is_kernel = kind == Target && construct.target.device().is_some();
        let expected = matches!(kind, Target | Data).then_some(is_kernel);
        assert_eq!(*bodies.borrow(), expected.as_slice(), "whether each body was a kernel");
        require(self.state.borrow_mut().finish());
    }

    /// `None` if the planner refuses the directive, and may.
    fn compile(&self, construct: &Construct, mapping: &Mapping) -> Option<Job> {
        let State { world, model, machine, .. } = &*self.state.borrow();
        let scalar_of =
            |variable: usize| world.types.get(world.variables[variable].ty).unwrap().scalar();
        let value_of = |variable: usize| {
            let address = world.variables[variable].address;
            model.host.integer(address..address + scalar_of(variable).unwrap().size()).unwrap()
        };
        (self.log)(format_args!("#pragma omp {construct}"));
        let job = if let Some(call) = construct.by_clang {
            machine.clangs_job(construct, call, value_of(construct.uses[0].variable))
        } else {
            let Lowered { directive, operands, .. } = lower(world, construct, value_of);
            let planner = Planner::new(&world.types)
                .mappers(&world.lowered_mappers)
                .unified_memory(machine.setup.is_unified);
            let plan = planner.runtime(machine.setup.version).plan(&directive).map_err(|errors| {
                assert!(errors.iter().all(|e| may_refuse(e.code(), mapping)), "refused: {errors}");
                (self.log)(format_args!("  (refused, which is allowed)"));
            });
            let plan = plan.ok()?;
            (self.log)(format_args!("{plan}"));
            let scalars = construct.uses.iter().map(|used| scalar_of(used.variable)).collect();
            self.engine.compile(plan, operands, scalars)
        };
        self.note(features(world, construct, mapping, &model.devices));
        Some(job)
    }
}

fn may_refuse(code: ErrorCode, mapping: &Mapping) -> bool {
    match code {
        // Two items that would overlap in every round of a loop are refused even if it has none.
        ErrorCode::PartialOverlap => mapping.has_partial_overlap() || mapping.has_empty_loop,
        // It cannot tell that an item that goes both ways will be empty.
        ErrorCode::ConflictingClauses => {
            let has_empty = mapping.pieces.iter().any(|piece| piece.bytes.is_empty());
            mapping.kind == Update && (mapping.is_built_at_run_time || has_empty)
        }
        _ => false,
    }
}
