//! What emitted code and the runtime must agree on, beyond the standard ABI. The library includes
//! this file too.

/// The version of the `__omp_map_*` functions. Emitted code passes it when it registers its images
/// and when it opens a list.
pub const VERSION: i32 = 1;

/// An array of a recursive type whose mapper is still to be applied.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Visit {
    /// The number of the code that applies it.
    pub walk: usize,
    /// The first element.
    pub address: usize,
    /// How many elements.
    pub count: usize,
}
