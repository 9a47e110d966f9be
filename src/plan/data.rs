//! A plan as plain data.

use std::ops::Range;

use super::{CapturePlan, Entry, Passing, Quantity, Step, Tables, Term, TermId, Terms, Walk};
use crate::abi::{RuntimeVersion, TargetRuntime};
use crate::clause::{DirectiveKind, Item, Operand, Variable};
use crate::layout::TypeId;
use crate::{OffloadMappingFlags, Span};

/// Everything that one directive asks of the runtime, in terms of its operands. It holds no
/// back-end value, so it can be cached, sent between threads, printed, and emitted many times.
#[derive(Clone, Debug)]
pub struct Plan {
    pub(crate) kind: DirectiveKind,
    pub(crate) runtime: TargetRuntime,
    pub(crate) span: Option<Span>,
    pub(crate) operands: Vec<Operand>,
    pub(crate) terms: Terms,
    pub(crate) items: Vec<Item>,
    pub(crate) entries: Vec<Entry>,
    pub(crate) steps: Vec<Step>,
    pub(crate) walks: Vec<Walk>,
    pub(crate) captures: Vec<CapturePlan>,
    pub(crate) footprints: Vec<Footprint>,
    pub(crate) device: Option<Quantity>,
    pub(crate) condition: Option<Quantity>,
    pub(crate) grid: Option<Grid>,
    pub(crate) nowait: bool,
    pub(crate) tables: Tables,
}

impl Plan {
    /// The directive that was planned.
    pub fn kind(&self) -> DirectiveKind {
        self.kind
    }

    /// The release of libomptarget that it was planned for.
    pub fn runtime(&self) -> RuntimeVersion {
        self.runtime.version
    }

    /// Where the directive stands.
    pub fn span(&self) -> Option<&Span> {
        self.span.as_ref()
    }

    /// The values that emission takes, in order.
    pub fn operands(&self) -> &[Operand] {
        &self.operands
    }

    /// Every entry, once. [`steps`](Self::steps) says how often each goes into the list.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// How the list is built.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// What [`Step::Visit`] refers to.
    pub fn walks(&self) -> &[Walk] {
        &self.walks
    }

    /// Whether the list is just [`entries`](Self::entries), with no other step.
    pub fn is_fixed(&self) -> bool {
        self.steps.iter().all(|step| matches!(step, Step::Append(_)))
    }

    /// The meaning of a term in one of this plan's quantities.
    pub fn term(&self, id: TermId) -> Option<&Term> {
        self.terms.get(id)
    }

    /// Every term, each after those that it uses.
    pub fn terms(&self) -> impl ExactSizeIterator<Item = &Term> {
        self.terms.iter()
    }

    /// Every list item of the directive and of the mappers that it uses.
    pub fn items(&self) -> &[Item] {
        &self.items
    }

    /// The list items that an entry stands for.
    pub fn items_of<'a>(&'a self, entry: &'a Entry) -> impl Iterator<Item = &'a Item> {
        entry.sources.iter().filter_map(|&index| self.items.get(index as usize))
    }

    /// What happens to the bytes of each struct that the directive maps.
    pub fn footprints(&self) -> &[Footprint] {
        &self.footprints
    }

    /// How many word-sized parameters the kernel takes, after the runtime's own first one.
    pub fn kernel_parameters(&self) -> usize {
        self.entries
            .iter()
            .filter(|entry| entry.flags.contains(OffloadMappingFlags::TARGET_PARAM))
            .count()
    }

    /// Which of those parameters carries the variable at this position among the operands. The
    /// planner chooses their order, which a kernel that is compiled elsewhere must follow.
    pub fn kernel_parameter_of(&self, operand: usize) -> Option<usize> {
        self.capture_of(operand)?.parameter.filter(|_| self.kind == DirectiveKind::Target)
    }

    /// Whether each thread of the kernel gets a copy of `variable`, as of a firstprivate scalar.
    /// OpenMP has the threads share one, which shows if they update it atomically.
    pub fn is_copied_per_thread(&self, variable: &Variable) -> bool {
        self.capture_of(variable.id.index).is_some_and(|capture| {
            matches!(capture.passing, Passing::Value(_))
                || capture.passing.needs_no_parameter()
                || self.realigned_bytes(capture.passing).is_some()
        })
    }

    fn capture_of(&self, operand: usize) -> Option<&CapturePlan> {
        let found = self.captures.binary_search_by_key(&operand, |capture| capture.variable.index);
        Some(&self.captures[found.ok()?])
    }

    /// Whether the kernel runs on many threads.
    pub fn is_parallel(&self) -> bool {
        self.grid.is_some()
    }

    /// The `thread_limit`, if it is a constant.
    pub fn thread_limit(&self) -> Option<i64> {
        self.grid.as_ref()?.threads.as_constant().filter(|&limit| limit > 0)
    }
}

/// What a directive does with the bytes of one struct, or of each element of an array of them.
#[derive(Clone, Debug)]
pub struct Footprint {
    /// The list item that the struct was reached by.
    pub item: usize,
    /// The struct's type.
    pub ty: TypeId,
    /// The bytes that get storage, and whether the clauses ask for TO and FROM on them. Runs come
    /// in any order, and may overlap.
    pub runs: Vec<(Range<u64>, OffloadMappingFlags)>,
    /// The offset of each pointer that is followed, with the list item that it leads to.
    pub pointers: Vec<(u64, usize)>,
}

/// The size of a parallel launch. Zero leaves a choice to the runtime.
#[derive(Clone, Debug)]
pub(crate) struct Grid {
    pub teams: Quantity,
    pub threads: Quantity,
    pub trip_count: Quantity,
}
