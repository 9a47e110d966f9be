//! Thin implementations of [`Builder`](crate::emit::Builder). No OpenMP rule lives here.

#[cfg(feature = "cranelift")]
pub mod cranelift;
#[cfg(feature = "llvm")]
pub mod llvm;
