//! What every stage reads and none changes.

use crate::abi::TargetRuntime;
use crate::clause::{Directive, DirectiveKind, Mappers};
use crate::layout::Types;

#[derive(Clone, Copy)]
pub(super) struct Input<'a> {
    pub directive: &'a Directive,
    pub types: &'a Types,
    pub mappers: Option<&'a Mappers>,
    pub runtime: TargetRuntime,
    pub unified_memory: bool,
}

impl Input<'_> {
    pub fn kind(&self) -> DirectiveKind {
        self.directive.kind
    }

    pub fn is_stock(&self) -> bool {
        self.runtime.is_stock
    }

    /// Whether the directive can allocate device storage.
    pub fn enters(&self) -> bool {
        !matches!(self.kind(), DirectiveKind::ExitData | DirectiveKind::Update)
    }
}
