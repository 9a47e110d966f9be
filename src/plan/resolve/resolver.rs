//! The state of resolving.

use crate::plan::data::Terms;
use crate::plan::input::Input;

pub(in crate::plan) struct Resolver<'a> {
    pub(super) input: Input<'a>,
    pub terms: Terms,
    /// Whether a variable's extents are being evaluated.
    pub(super) in_declaration: bool,
}

impl<'a> Resolver<'a> {
    pub fn new(input: Input<'a>) -> Self {
        let terms = Terms::with_capacity(2 * input.directive.operands.len() + 4);
        Self { input, terms, in_declaration: false }
    }
}
