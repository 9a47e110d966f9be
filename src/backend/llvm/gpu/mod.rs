//! What a GPU image can and cannot supply. It links no C library and no OpenMP device runtime.

mod built_in;
mod check;

pub(super) use built_in::define_built_ins;
pub use built_in::{define_queries, is_built_in};
pub(super) use check::check;
