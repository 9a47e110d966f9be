//! The Cranelift back end, for any [`cranelift_module::Module`].

mod builder;

pub use builder::Cranelift;
