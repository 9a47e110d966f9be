//! The Cranelift back end, for any [`cranelift_module::Module`].

mod builder;
mod kernel;
mod module;

pub use builder::Cranelift;
pub use kernel::{declare_kernel, define_kernel};
pub use module::CraneliftModule;
