//! What running and emitting share: regions, and the variables inside them.

use omp_map::Result;
use omp_map::clause::DirectiveKind;
use omp_map::emit::{Builder, Capture, Captures, DataRegion, HostRegion};
use omp_map::plan::Plan;

/// What stands for an operand inside a region.
/// Its constants start at `OMP_MAP_CAPTURE_NONE`.
pub type OmpMapCaptureKind = u32;
/// Nothing: it is not a variable, or the region reaches it as the code around it does.
pub const OMP_MAP_CAPTURE_NONE: OmpMapCaptureKind = 0;
/// The address of the variable's storage.
pub const OMP_MAP_CAPTURE_ADDRESS: OmpMapCaptureKind = 1;
/// The variable's first value, of its own scalar type.
pub const OMP_MAP_CAPTURE_VALUE: OmpMapCaptureKind = 2;

pub(crate) enum Region<V> {
    Data(DataRegion<V>),
    Host(HostRegion<V>),
}

impl<V: Copy> Region<V> {
    pub fn begin(builder: &impl Builder<Value = V>, plan: &Plan, operands: &[V]) -> Result<Self> {
        match plan.kind() {
            DirectiveKind::Target => HostRegion::begin(builder, plan, operands).map(Self::Host),
            _ => DataRegion::begin(builder, plan, operands).map(Self::Data),
        }
    }

    pub fn captures(&self) -> &Captures<V> {
        match self {
            Self::Data(region) => &region.captures,
            Self::Host(region) => &region.captures,
        }
    }

    pub fn end(&self, builder: &impl Builder<Value = V>) -> Result<()> {
        match self {
            Self::Data(region) => region.end(builder),
            Self::Host(region) => region.end(builder),
        }
    }
}

/// Fills `out`, which is null or has room for `count`, with one capture for each operand.
pub(crate) unsafe fn write_captures<V: Copy, C>(
    captures: &Captures<V>,
    (out, count): (*mut C, usize),
    make: impl Fn(OmpMapCaptureKind, Option<V>) -> C,
) {
    if out.is_null() {
        return;
    }
    (0..count).for_each(|position| out.add(position).write(make(OMP_MAP_CAPTURE_NONE, None)));
    for (position, capture) in captures.iter() {
        let kind = match capture {
            Capture::Address(_) => OMP_MAP_CAPTURE_ADDRESS,
            Capture::Value(_) => OMP_MAP_CAPTURE_VALUE,
        };
        out.add(position).write(make(kind, Some(capture.into_inner())));
    }
}
