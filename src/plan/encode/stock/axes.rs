//! The dimensions of a strided update, as libomptarget can take them.

use crate::plan::data::{Axis, Quantity};

/// libomptarget drops a dimension whose stride is the next one's count times stride, and does not
/// lengthen the pieces. This one never is, nor makes another so.
const SEPARATOR: Axis = Axis {
    count: Quantity { term: None, constant: 1 },
    stride: Quantity { term: None, constant: i64::MIN },
};

/// These axes of pieces of `len` bytes, with a separator wherever libomptarget might merge two.
pub(super) fn separated(axes: &[Axis], len: Quantity) -> Vec<Axis> {
    let piece = Axis { count: 1.into(), stride: len };
    let may_fill = |outer: &Axis, inner: &Axis| match [outer.stride, inner.count, inner.stride]
        .map(Quantity::as_constant)
    {
        [Some(outer), Some(count), Some(stride)] => count.wrapping_mul(stride) == outer,
        _ => true,
    };
    let pairs = axes.iter().zip(axes[1..].iter().chain([&piece]));
    pairs
        .flat_map(|(outer, inner)| [Some(*outer), may_fill(outer, inner).then_some(SEPARATOR)])
        .flatten()
        .collect()
}
