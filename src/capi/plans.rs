//! Planning, and reading a plan's entries.

use bumpalo::Bump;
use omp_map::plan::{Entry, Plan};

use crate::argument::constant_for;
use crate::boundary::call;
use crate::context::OmpMapContext;
use crate::directives::{KINDS, OmpMapDirectiveKind, OmpMapDraft};
use crate::draft::Subject;
use crate::errors::OmpMapStatus;
use crate::ids::not_a;
use crate::steps::{self, OmpMapQuantity, OmpMapStep, OmpMapTerm, OmpMapWalk};
use crate::types::{OmpMapType, scalar_id};
use crate::{OmpMapId, OmpMapText};

/// Everything that one directive asks of the runtime. It can be run and emitted many times.
pub type OmpMapPlan = OmpMapId;

pub(crate) struct Planned {
    pub plan: Plan,
    /// Holds the two below, which are made when they are first asked for.
    arena: Bump,
    text: Option<OmpMapText>,
    data: Option<OmpMapPlanData>,
}

/// A value that the front end supplies when a plan is run or emitted.
#[repr(C)]
pub struct OmpMapOperand {
    /// The name that it was given.
    pub name: OmpMapText,
    /// The scalar type that the value must have.
    pub r#type: OmpMapType,
    /// Which of the kernel's words carries the variable, or -1. The planner chooses their order.
    pub parameter: isize,
}

/// One row of the runtime's argument arrays.
#[repr(C)]
pub struct OmpMapEntry {
    /// The address that subscripts and members count from, a pointer's address, or a value.
    pub base: OmpMapQuantity,
    /// The first byte.
    pub begin: OmpMapQuantity,
    /// The size is `count * unit` bytes.
    pub count: OmpMapQuantity,
    /// The bytes in each of `count`.
    pub unit: i64,
    /// While this is 0 the entry does nothing. It is the constant 1 on most.
    pub guard: OmpMapQuantity,
    /// The map type, in libomptarget's own bits.
    pub flags: u64,
    /// Whether the entry does nothing while its size is 0, as for a mapper's pointee.
    pub may_be_empty: bool,
    /// For a strided entry, pairs of a count and a byte stride, slowest first.
    pub axes: *const OmpMapQuantity,
    /// How many pairs.
    pub axis_count: usize,
    /// The list items that it stands for, between commas.
    pub items: OmpMapText,
}

impl OmpMapEntry {
    pub(crate) fn keep(arena: &Bump, plan: &Plan, entry: &Entry) -> Self {
        let items: Vec<_> = plan.items_of(entry).map(ToString::to_string).collect();
        let axes: Vec<_> = entry.axes.iter().flat_map(|axis| [axis.count, axis.stride]).collect();
        Self {
            base: entry.base.into(),
            begin: entry.begin.into(),
            count: entry.size.count.into(),
            unit: entry.size.unit,
            guard: entry.guard.unwrap_or(1.into()).into(),
            flags: entry.flags.bits(),
            may_be_empty: entry.may_be_empty,
            axes: steps::each(arena, axes, Into::into).0,
            axis_count: entry.axes.len(),
            items: OmpMapText::keep(arena, items.join(", ")),
        }
    }
}

/// A plan as plain data. What it points to lasts as long as the plan.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct OmpMapPlanData {
    /// The directive that was planned.
    pub kind: OmpMapDirectiveKind,
    /// Whether the list is just `entries`, with no loop or branch.
    pub is_fixed: bool,
    /// How many words the kernel takes, after the runtime's own first one.
    pub kernel_parameters: usize,
    /// The values that running or emitting takes, in order.
    pub operands: *const OmpMapOperand,
    /// How many.
    pub operand_count: usize,
    /// Every entry, once.
    pub entries: *const OmpMapEntry,
    /// How many.
    pub entry_count: usize,
    /// What quantities refer to. Each uses only those before it.
    pub terms: *const OmpMapTerm,
    /// How many.
    pub term_count: usize,
    /// How the list is built from the entries.
    pub steps: *const OmpMapStep,
    /// How many.
    pub step_count: usize,
    /// What `OMP_MAP_STEP_VISIT` refers to.
    pub walks: *const OmpMapWalk,
    /// How many.
    pub walk_count: usize,
}

impl OmpMapPlanData {
    fn keep(arena: &Bump, plan: &Plan) -> Self {
        let (operands, operand_count) =
            steps::each(arena, plan.operands().iter().enumerate(), |(position, operand)| {
                OmpMapOperand {
                    name: OmpMapText::keep(arena, &operand.name),
                    r#type: scalar_id(operand.scalar),
                    parameter: plan.kernel_parameter_of(position).map_or(-1, usize::cast_signed),
                }
            });
        let (entries, entry_count) =
            steps::each(arena, plan.entries(), |entry| OmpMapEntry::keep(arena, plan, entry));
        let (terms, term_count) = steps::each(arena, plan.terms(), |t| OmpMapTerm::keep(arena, t));
        let (walks, walk_count) =
            steps::each(arena, plan.walks(), |walk| OmpMapWalk::keep(arena, walk));
        let (steps, step_count) = steps::keep(arena, plan.steps());
        Self {
            kind: constant_for(plan.kind(), KINDS),
            is_fixed: plan.is_fixed(),
            kernel_parameters: plan.kernel_parameters(),
            operands,
            operand_count,
            entries,
            entry_count,
            terms,
            term_count,
            steps,
            step_count,
            walks,
            walk_count,
        }
    }
}

/// Checks a directive and plans it, with the mappers that are visible now. The result lists every
/// error of the directive. The draft is released, even if it has errors.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_plan(
    context: *mut OmpMapContext,
    directive: OmpMapDraft,
    plan: *mut OmpMapPlan,
) -> OmpMapStatus {
    call!(context, (directive) -> plan, {
        let Subject::Directive(finished) = &context.drafts.get(directive)?.subject else {
            return Err(not_a("a directive").into());
        };
        let keep = |plan| Box::new(Planned { plan, arena: Bump::new(), text: None, data: None });
        let planned = context.planner().plan(finished).map(keep);
        context.drafts.remove(directive);
        let id = context.fresh();
        context.plans.insert(id, planned?)
    })
}

/// Explains a plan to a person. The text lasts as long as the plan.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_plan_text(
    context: *mut OmpMapContext,
    plan: OmpMapPlan,
    text: *mut OmpMapText,
) -> OmpMapStatus {
    call!(context, (plan) -> text, {
        let Planned { plan, arena, text, .. } = &mut **context.plans.get_mut(plan)?;
        *text.get_or_insert_with(|| OmpMapText::keep(arena, plan))
    })
}

/// Reads a plan as plain data.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_plan_data(
    context: *mut OmpMapContext,
    plan: OmpMapPlan,
    data: *mut OmpMapPlanData,
) -> OmpMapStatus {
    call!(context, (plan) -> data, {
        let Planned { plan, arena, data, .. } = &mut **context.plans.get_mut(plan)?;
        *data.get_or_insert_with(|| OmpMapPlanData::keep(arena, plan))
    })
}
