//! Implicit variables that have several values with mappers, of which only some are present.
//!
//! OpenMP then maps just that part. The other values may be uninitialised, so their mappers must
//! not follow their pointers.

use rustc_hash::FxHashMap;

use super::Scope;
use crate::clause::{BinaryOp, Mapper};
use crate::error::Result;
use crate::layout::Kind;
use crate::plan::planning::Planning;
use crate::plan::resolve::Located;
use crate::plan::{Quantity, Step};

/// By the base of such a variable, or of an element in it: whether only a part is present.
pub(in crate::plan) type PartlyPresent = FxHashMap<Quantity, Quantity>;

impl Planning<'_> {
    /// Has the running program ask how much of the variable is present, if its mappers need that.
    pub fn ask_presence(&mut self, scope: &mut Scope, variable: &Located) -> Result<()> {
        let mapper = self.config.mappers.and_then(|all| all.find(variable.ty, Mapper::DEFAULT));
        if self.config.unified_memory
            || self.is_stock()
            || mapper.is_some()
            || !self.holds_mapped_values(variable)?
        {
            return Ok(());
        }
        let (base, size) = (variable.block.base, self.element_size(variable)?);
        let present = self.terms.present_bytes(base, size);
        let is_short = self.terms.binary(BinaryOp::Less, present, size);
        let is_part = self.terms.guarded(Some(present), is_short);
        scope.steps.push(Step::Compute(is_part));
        self.partly_present.insert(base, is_part);
        Ok(())
    }

    /// As [`uses_mappers`](Self::uses_mappers), for arrays of run-time length too.
    fn holds_mapped_values(&mut self, variable: &Located) -> Result<bool> {
        let mut ty = variable.ty;
        while let &Kind::Array { element, .. } = self.types.get(ty)?.kind() {
            ty = element;
        }
        Ok(self.uses_mappers(ty))
    }

    /// Makes every bound and pointer of a value read as 0, if it lies outside the present part.
    pub(super) fn blank_if_absent(&mut self, value: &mut Located) -> Result<()> {
        let Some(&is_part) = self.partly_present.get(&value.block.base) else { return Ok(()) };
        let (address, size) = (self.address(value), self.element_size(value)?);
        let is_present = self.terms.present_bytes(address, size);
        let is_mapped = self.terms.select(is_part, is_present, 1.into());
        value.condition = Some(self.terms.guarded(value.condition, is_mapped));
        Ok(())
    }
}
