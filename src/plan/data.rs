//! A plan as plain data.

use std::any::Any;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;

use super::{Local, Quantity, Term, TermId, Terms};
use crate::abi::RuntimeVersion;
use crate::clause::{DirectiveKind, Item, Operand, OperandId};
use crate::layout::{Scalar, TypeId};
use crate::{OffloadMappingFlags, Span};

/// Indices into a plan's list items.
pub(crate) type Sources = SmallVec<[u32; 4]>;

/// Everything that one directive asks of the runtime, in terms of its operands. It holds no
/// back-end value, so it can be cached, sent between threads, printed, and emitted many times.
#[derive(Clone, Debug)]
pub struct Plan {
    pub(crate) kind: DirectiveKind,
    pub(crate) runtime: RuntimeVersion,
    pub(crate) span: Option<Span>,
    pub(crate) function: Option<Arc<str>>,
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
    /// Room for what a later layer derives from the plan alone.
    pub(crate) memo: OnceLock<Arc<dyn Any + Send + Sync>>,
    pub(crate) unified_memory: bool,
    /// Whether two entries that count references might name the same storage.
    pub(crate) may_alias: bool,
}

impl Plan {
    /// The directive that was planned.
    pub fn kind(&self) -> DirectiveKind {
        self.kind
    }

    /// The runtime that it was planned for.
    pub fn runtime(&self) -> RuntimeVersion {
        self.runtime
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

    /// Whether the list is just [`entries`](Self::entries), with no loop or branch.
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
        let found = self.captures.binary_search_by_key(&operand, |capture| capture.variable.index);
        self.captures[found.ok()?].parameter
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

/// One row of the runtime's argument arrays.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The address that subscripts and members count from, a pointer's address, or a value.
    pub base: Quantity,
    /// The first byte.
    pub begin: Quantity,
    /// How many bytes.
    pub size: Size,
    /// The map type.
    pub flags: OffloadMappingFlags,
    /// What emitted code does with the entry besides passing it on.
    pub handling: Handling,
    /// A pointer on the way to the storage. While it is null the entry does nothing.
    pub guard: Option<Quantity>,
    pub(crate) sources: Sources,
    /// The capture for which the entry is a kernel parameter.
    pub(crate) carries: Option<usize>,
}

impl Entry {
    pub(crate) fn new(
        base: Quantity,
        begin: Quantity,
        size: Size,
        flags: OffloadMappingFlags,
        sources: impl IntoIterator<Item = u32>,
    ) -> Self {
        let mut sources = Sources::from_iter(sources);
        sources.sort_unstable();
        sources.dedup();
        Self {
            base,
            begin,
            size,
            flags,
            handling: Handling::empty(),
            guard: None,
            sources,
            carries: None,
        }
    }
}

/// `count * unit` bytes. Emitted code stops the program if that is negative or overflows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Size {
    /// How many units.
    pub count: Quantity,
    /// The bytes in each; at most [`MAX_UNIT`](Self::MAX_UNIT).
    pub unit: i64,
}

impl Size {
    /// Small enough that a count below 2<sup>48</sup> cannot overflow.
    pub const MAX_UNIT: i64 = 1 << 15;

    pub(crate) fn bytes(count: impl Into<Quantity>) -> Self {
        Self { count: count.into(), unit: 1 }
    }

    /// The number of bytes, if it is known.
    pub fn as_constant(self) -> Option<i64> {
        self.count.as_constant()?.checked_mul(self.unit)
    }
}

bitflags::bitflags! {
    /// Work that emitted code does for an entry, where the runtime alone would be wrong or slow.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Handling: u16 {
        /// Copy these bytes in with an update first. The runtime skips an `always` copy that
        /// covers an attached pointer, and an update does not.
        const REFRESH = 1;
        /// Share a block with an adjacent entry of the same base, as `a[i]` under an iterator.
        const JOIN_ADJACENT = 2;
        /// Share a block with any absent entry of the same base, since the kernel gets one base.
        const JOIN_ABSENT = 4;
        /// Allocate in a call of its own. The runtime pads only for a member that names its parent
        /// by position, which an entry in a loop cannot.
        const PAD = 8;
        /// A mapper's pointee: when its size is 0 it takes no reference, and need not be present.
        const MAY_BE_EMPTY = 16;
        /// Copy back the same bytes of many elements through one buffer. The base holds the
        /// elements' stride in its upper half, and the length of each piece in its lower.
        const GATHER = 32;
        /// Holds pointers, so that one look-up tells whether they are all present.
        const HOLDER = 64;
        /// On ATTACH: the next entry maps the pointee.
        const POINTEE_NEXT = 128;
        /// On ATTACH: that entry may make the attachment itself, as PTR_AND_OBJ, if it turns out
        /// to be due and the pointee is not empty. The runtime then has one entry less.
        const FUSIBLE = 256;
        /// A pointer for the kernel. If it already leads to the device, pass that as a literal.
        const LOOK_UP = 512;
        /// Share a block with any other such entry of the same struct, whose address is the base
        /// of the next entry.
        const JOIN_SIBLINGS = 1024;
        /// With [`LOOK_UP`](Self::LOOK_UP): translate by the first entry of this base that is not empty.
        const AIM = 2048;
    }
}

/// One step in building the list.
#[derive(Clone, Debug)]
pub enum Step {
    /// Adds these [entries](Plan::entries).
    Append(Range<usize>),
    /// Runs `body` for each `index` from 0 to `count`, exclusive.
    Loop {
        /// The counter.
        index: Local,
        /// How often; never, if negative.
        count: Quantity,
        /// The steps to repeat.
        body: Vec<Step>,
    },
    /// Runs one of two sequences.
    If {
        /// Chooses `then` when it is non-zero.
        condition: Quantity,
        /// The steps for a non-zero condition.
        then: Vec<Step>,
        /// The steps for zero.
        otherwise: Vec<Step>,
    },
    /// Queues a [walk](Plan::walks) over an array, unless the same one was queued before.
    Visit {
        /// Which walk.
        walk: usize,
        /// The first element; nothing is queued if it is null.
        address: Quantity,
        /// How many elements.
        count: Quantity,
    },
    /// Runs the queued walks, and those that they queue, until none is left.
    Walks,
    /// Updates evenly spaced pieces at once, in a call of their own.
    Strided(Box<Strided>),
}

/// The steps for one array of a recursive type. Walks run from a queue, not the machine's stack.
#[derive(Clone, Debug)]
pub struct Walk {
    /// The first element.
    pub address: Local,
    /// How many elements.
    pub count: Local,
    /// The steps for that array.
    pub body: Vec<Step>,
    pub(crate) item: u32,
}

/// An update of pieces of equal length.
#[derive(Clone, Debug)]
pub struct Strided {
    /// The first piece.
    pub first: Entry,
    /// The count and byte stride of each dimension, slowest first.
    pub axes: Vec<(Quantity, Quantity)>,
    /// Whether all pieces but the last bypass the runtime's table, which would rewrite every
    /// attached pointer of the array once for each piece. There is then one axis, in one block.
    pub direct: bool,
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

/// How a region gets at one variable.
#[derive(Clone, Debug)]
pub(crate) struct CapturePlan {
    pub variable: OperandId,
    pub passing: Passing,
    /// The variable's value or address on the host.
    pub host: Quantity,
    /// The kernel parameter that carries it.
    pub parameter: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Passing {
    Value(Scalar),
    Address,
    /// The address of storage that belongs to the region.
    Private {
        size: Size,
        align: u64,
        initialised: bool,
    },
    /// On `target data`: `host`, translated by the block that holds `inside`.
    Translated {
        inside: Quantity,
        is_value: bool,
    },
}

impl Passing {
    /// Private storage up to this size lives on the stack.
    const STACK_LIMIT: i64 = 4096;
    /// The alignment of private storage that `malloc` or the runtime provides.
    pub const HEAP_ALIGN: u64 = 16;

    /// Whether the kernel makes the storage itself.
    pub fn needs_no_parameter(&self) -> bool {
        let &Self::Private { size, align, initialised: false } = self else { return false };
        Self::stack_bytes(size, align).is_some()
    }

    /// The size of private storage, if it lives on the stack.
    pub fn stack_bytes(size: Size, align: u64) -> Option<u32> {
        let size = size.as_constant()?;
        (size.max(align as i64) <= Self::STACK_LIMIT).then_some(size as u32)
    }
}
