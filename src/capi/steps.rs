//! The run-time half of a plan as C data: its quantities, and the steps that build its list.

use bumpalo::Bump;
use omp_map::layout::Scalar;
use omp_map::plan::{Placement, Quantity, Step, Term, TermId, Walk};

use crate::argument::constant_for;
use crate::kinds::{OPERATORS, OmpMapOperator};
use crate::type_table::scalar_id;
use crate::{OmpMapText, OmpMapType};

/// Converts a list into an array that lasts as long as `arena`.
pub(crate) fn each<I: IntoIterator<IntoIter: ExactSizeIterator>, T>(
    arena: &Bump,
    list: I,
    convert: impl FnMut(I::Item) -> T,
) -> (*const T, usize) {
    let array = arena.alloc_slice_fill_iter(list.into_iter().map(convert));
    (array.as_ptr(), array.len())
}

/// Stands for the term of a quantity that is a constant.
pub const OMP_MAP_NO_TERM: u32 = u32::MAX;

/// A 64-bit word: a constant, plus perhaps a term.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct OmpMapQuantity {
    /// An index into the plan's terms, or `OMP_MAP_NO_TERM`.
    pub term: u32,
    /// The part that is known now.
    pub constant: i64,
}

fn index(term: TermId) -> u32 {
    term.index() as u32
}

impl From<Quantity> for OmpMapQuantity {
    fn from(Quantity { term, constant }: Quantity) -> Self {
        Self { term: term.map_or(OMP_MAP_NO_TERM, index), constant }
    }
}

/// What a term computes. `a`, `b` and `c` are its first arguments.
/// Its constants start at `OMP_MAP_TERM_OPERAND`.
pub type OmpMapTermKind = u32;
/// The operand at `position`.
pub const OMP_MAP_TERM_OPERAND: OmpMapTermKind = 1;
/// A loop's counter or a walk's parameter, called `name`.
pub const OMP_MAP_TERM_LOCAL: OmpMapTermKind = 2;
/// The address of the symbol `name`.
pub const OMP_MAP_TERM_SYMBOL: OmpMapTermKind = 3;
/// The scalar of `type` at the address `a`.
pub const OMP_MAP_TERM_LOAD: OmpMapTermKind = 4;
/// `a` cut down to `type`.
pub const OMP_MAP_TERM_CONVERT: OmpMapTermKind = 5;
/// `a op b`
pub const OMP_MAP_TERM_BINARY: OmpMapTermKind = 6;
/// `a ? b : c`, of which only the chosen side may be evaluated.
pub const OMP_MAP_TERM_SELECT: OmpMapTermKind = 7;
/// The result of the function at `a`, given the other arguments.
pub const OMP_MAP_TERM_CALL: OmpMapTermKind = 8;
/// How many of the bytes from `a` up to `b` are present on the device.
pub const OMP_MAP_TERM_PRESENT_BYTES: OmpMapTermKind = 11;
/// The lowest byte of the sections so far that have the base `a`; if all were empty, `a`.
pub const OMP_MAP_TERM_LOWEST: OmpMapTermKind = 12;

/// One operation on run-time values. The fields that its kind does not mention are zero.
#[repr(C)]
pub struct OmpMapTerm {
    /// What it computes.
    pub kind: OmpMapTermKind,
    /// Its operator.
    pub op: OmpMapOperator,
    /// Its scalar type.
    pub r#type: OmpMapType,
    /// Its operand's position.
    pub position: usize,
    /// Its name.
    pub name: OmpMapText,
    /// What it is computed from.
    pub arguments: *const OmpMapQuantity,
    /// How many.
    pub argument_count: usize,
}

impl OmpMapTerm {
    pub(crate) fn keep(arena: &Bump, term: &Term) -> Self {
        let plain = |kind, arguments: &[Quantity]| {
            let (arguments, argument_count) = each(arena, arguments.iter().copied(), Into::into);
            let (name, r#type) = (OmpMapText::NULL, OmpMapType::default());
            Self { kind, op: 0, r#type, position: 0, name, arguments, argument_count }
        };
        let named = |kind, name| Self { name: OmpMapText::keep(arena, name), ..plain(kind, &[]) };
        let typed = |kind, ty: Scalar, a| Self { r#type: scalar_id(ty), ..plain(kind, &[a]) };
        match *term {
            Term::Operand(position) => Self { position, ..plain(OMP_MAP_TERM_OPERAND, &[]) },
            Term::Local(_, ref name) => named(OMP_MAP_TERM_LOCAL, name),
            Term::Symbol(ref name) => named(OMP_MAP_TERM_SYMBOL, name),
            Term::Load(scalar, address) => typed(OMP_MAP_TERM_LOAD, scalar, address),
            Term::Convert(scalar, word) => typed(OMP_MAP_TERM_CONVERT, scalar, word),
            Term::Binary(op, a, b) => {
                Self { op: constant_for(op, OPERATORS), ..plain(OMP_MAP_TERM_BINARY, &[a, b]) }
            }
            Term::Select(ref parts) => plain(OMP_MAP_TERM_SELECT, parts),
            Term::Call(ref parts) => plain(OMP_MAP_TERM_CALL, parts),
            Term::PresentBytes(begin, end) => plain(OMP_MAP_TERM_PRESENT_BYTES, &[begin, end]),
            Term::Lowest(base) => plain(OMP_MAP_TERM_LOWEST, &[base]),
        }
    }
}

/// What a step does. `a` and `b` are its first arguments.
/// Its constants start at `OMP_MAP_STEP_APPEND`.
pub type OmpMapStepKind = u32;
/// Adds `count` of the plan's entries, from `index` on.
pub const OMP_MAP_STEP_APPEND: OmpMapStepKind = 1;
/// Runs `body` with the term at `index` going from 0 up to `a`, which may be negative.
pub const OMP_MAP_STEP_LOOP: OmpMapStepKind = 2;
/// Queues the walk at `index` over `b` elements at `a`, unless `a` is null or it was queued before.
pub const OMP_MAP_STEP_VISIT: OmpMapStepKind = 4;
/// Runs the queued walks, and those that they queue, until none is left.
pub const OMP_MAP_STEP_WALKS: OmpMapStepKind = 6;
/// What is new between the addresses `a` and `b` shares one block.
pub const OMP_MAP_STEP_EXTENT: OmpMapStepKind = 7;
/// What is new and has the base `a` shares one block.
pub const OMP_MAP_STEP_SPAN: OmpMapStepKind = 8;
/// What is new and has the base `a` shares a block where it touches.
pub const OMP_MAP_STEP_ADJOIN: OmpMapStepKind = 9;
/// A new block between the addresses `a` and `b` keeps a place for all of them.
pub const OMP_MAP_STEP_ROOM: OmpMapStepKind = 10;
/// The storage at `a` keeps its alignment up to `b`.
pub const OMP_MAP_STEP_ALIGN: OmpMapStepKind = 11;
/// Computes `a`, so that the loops which follow need not.
pub const OMP_MAP_STEP_COMPUTE: OmpMapStepKind = 12;
/// Unless its third argument is 0, counts `b` among the sections that have the base `a`.
pub const OMP_MAP_STEP_SECTION: OmpMapStepKind = 13;

/// One step in building the list. The fields that its kind does not mention mean nothing.
#[repr(C)]
pub struct OmpMapStep {
    /// What it does.
    pub kind: OmpMapStepKind,
    /// The position of an entry, a term or a walk.
    pub index: usize,
    /// How many entries.
    pub count: usize,
    /// Its run-time values.
    pub arguments: *const OmpMapQuantity,
    /// How many.
    pub argument_count: usize,
    /// The steps inside it.
    pub body: *const OmpMapStep,
    /// How many.
    pub body_count: usize,
}

pub(crate) fn keep(arena: &Bump, steps: &[Step]) -> (*const OmpMapStep, usize) {
    let make = |kind, index, arguments: &[Quantity], body: &[Step]| {
        let (arguments, argument_count) = each(arena, arguments.iter().copied(), Into::into);
        let (body, body_count) = keep(arena, body);
        OmpMapStep { kind, index, count: 0, arguments, argument_count, body, body_count }
    };
    let plain = |kind, arguments: &[Quantity]| make(kind, 0, arguments, &[]);
    each(arena, steps, |step| match *step {
        Step::Append(ref entries) => OmpMapStep {
            count: entries.len(),
            ..make(OMP_MAP_STEP_APPEND, entries.start, &[], &[])
        },
        Step::Loop { index, count, ref body } => {
            make(OMP_MAP_STEP_LOOP, index.index(), &[count], body)
        }
        Step::Visit { walk, address, count } => {
            make(OMP_MAP_STEP_VISIT, walk.index(), &[address, count], &[])
        }
        Step::Walks => plain(OMP_MAP_STEP_WALKS, &[]),
        Step::Place(Placement::Extent { begin, end }) => plain(OMP_MAP_STEP_EXTENT, &[begin, end]),
        Step::Place(Placement::Span(base)) => plain(OMP_MAP_STEP_SPAN, &[base]),
        Step::Place(Placement::Adjoin(base)) => plain(OMP_MAP_STEP_ADJOIN, &[base]),
        Step::Place(Placement::Room { begin, end }) => plain(OMP_MAP_STEP_ROOM, &[begin, end]),
        Step::Place(Placement::Align { address, align }) => {
            plain(OMP_MAP_STEP_ALIGN, &[address, (align as i64).into()])
        }
        Step::Compute(value) => plain(OMP_MAP_STEP_COMPUTE, &[value]),
        Step::Section { base, begin, size } => {
            plain(OMP_MAP_STEP_SECTION, &[base, begin, size.count])
        }
    })
}

/// The steps for one array of a recursive type.
#[repr(C)]
pub struct OmpMapWalk {
    /// The term that holds the array's address.
    pub address: u32,
    /// The term that holds its length.
    pub count: u32,
    /// The steps.
    pub body: *const OmpMapStep,
    /// How many.
    pub body_count: usize,
}

impl OmpMapWalk {
    pub(crate) fn keep(arena: &Bump, walk: &Walk) -> Self {
        let (body, body_count) = keep(arena, &walk.body);
        Self { address: index(walk.address), count: index(walk.count), body, body_count }
    }
}
