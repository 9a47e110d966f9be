//! Implicit variables that have several values with mappers, of which only some are present.
//!
//! OpenMP then maps just that part. The other values may be uninitialised, so their mappers must
//! not follow their pointers.

use super::expander::Expander;
use super::scope::{Action, Scope};
use crate::clause::{BinaryOp, Mapper};
use crate::error::Result;
use crate::layout::Kind;
use crate::plan::resolve::Located;

impl Expander<'_> {
    /// Has the running program ask how much of the variable is present, if its mappers need that.
    pub(super) fn ask_presence(&mut self, scope: &mut Scope, variable: &Located) -> Result<()> {
        let mapper = self.input.mappers.and_then(|all| all.find(variable.ty, Mapper::DEFAULT));
        if self.input.unified_memory
            || self.input.is_stock()
            || mapper.is_some()
            || !self.holds_mapped_values(variable)?
        {
            return Ok(());
        }
        let (base, size) = (variable.object.base, self.resolver.element_size(variable)?);
        let present = self.resolver.terms.present_bytes(base, size);
        let is_short = self.resolver.terms.binary(BinaryOp::Less, present, size);
        let is_part = self.resolver.terms.guarded(Some(present), is_short);
        scope.actions.push(Action::Compute(is_part));
        self.partly_present.insert(base, is_part);
        Ok(())
    }

    /// As [`uses_mappers`](Self::uses_mappers), for arrays of run-time length too.
    fn holds_mapped_values(&mut self, variable: &Located) -> Result<bool> {
        let mut ty = variable.ty;
        while let &Kind::Array { element, .. } = self.input.types.get(ty)?.kind() {
            ty = element;
        }
        Ok(self.uses_mappers(ty))
    }

    /// Makes every bound and pointer of a value read as 0, if it lies outside the present part.
    pub(super) fn blank_if_absent(&mut self, value: &mut Located) -> Result<()> {
        let Some(&is_part) = self.partly_present.get(&value.object.base) else { return Ok(()) };
        let (address, size) = (self.resolver.address(value), self.resolver.element_size(value)?);
        let is_present = self.resolver.terms.present_bytes(address, size);
        let is_mapped = self.resolver.terms.select(is_part, is_present, 1.into());
        value.condition = Some(self.resolver.terms.guarded(value.condition, is_mapped));
        Ok(())
    }
}
