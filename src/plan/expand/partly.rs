//! Implicit variables that have several values with mappers, of which only some are present.
//!
//! OpenMP then maps just that part. The other values may be uninitialised, so their mappers must
//! not follow their pointers.

use rustc_hash::FxHashMap;

use crate::OffloadMappingFlags as Flags;
use crate::clause::{BinaryOp, Item, Mapper, Mappers};
use crate::error::Result;
use crate::plan::planning::Planning;
use crate::plan::resolve::Located;
use crate::plan::{Quantity, Term};

/// By the base of such a variable, or of an element in it: whether only a part is present.
pub(in crate::plan) type PartlyPresent = FxHashMap<Quantity, Quantity>;

impl Planning<'_> {
    /// Has the running program ask how much of the variable is present, if its mappers need that.
    pub fn ask_presence(&mut self, variable: &Located, item: &Item) -> Result<()> {
        if self.config.unified_memory || self.config.mappers.is_none_or(Mappers::is_empty) {
            return Ok(());
        }
        let mut all = variable.clone();
        self.flatten(&mut all, item)?;
        let is_one_value = all.dimensions.is_empty() && self.has_default_mapper(&all, item)?;
        if is_one_value || !self.uses_mappers(all.ty) {
            return Ok(());
        }
        self.make_contiguous(&mut all, item)?;
        let (base, size) = (all.block.base, self.size(&all)?);
        let bytes = self.terms.bytes(size);
        let end = self.terms.add(base, bytes);
        let is_whole = self.terms.intern(Term::InOneBlock(base, end));
        let any = self.any_present(all, item)?;
        let is_part = self.terms.select(is_whole, 0.into(), any);
        self.partly_present.insert(base, is_part);
        Ok(())
    }

    fn has_default_mapper(&self, value: &Located, item: &Item) -> Result<bool> {
        Ok(self.find_mapper(value, Mapper::DEFAULT, item)?.is_some())
    }

    /// Whether the first byte is present of any element, or of any member that has a mapper.
    fn any_present(&mut self, mut values: Located, item: &Item) -> Result<Quantity> {
        self.count_item()?;
        self.flatten(&mut values, item)?;
        self.make_contiguous(&mut values, item)?;
        let (first, stride) = (self.address(&values), self.element_size(&values)?);
        let mut found = vec![self.terms.intern(Term::AnyPresent([first, values.count(), stride]))];
        if values.dimensions.is_empty() && !self.has_default_mapper(&values, item)? {
            let record = self.types.get(values.ty)?.record();
            for field in record.iter().flat_map(|record| record.fields()) {
                if self.uses_mappers(field.ty) {
                    let mut member = values.clone();
                    member.enter(field);
                    found.push(self.any_present(member, item)?);
                }
            }
        }
        Ok(self.terms.in_pairs(found, |terms, a, b| terms.binary(BinaryOp::Or, a, b)))
    }

    /// Makes every bound and pointer of a value read as 0, if it lies outside the present part.
    pub(super) fn blank_if_absent(&mut self, value: &mut Located) {
        let Some(&is_part) = self.partly_present.get(&value.block.base) else { return };
        let address = self.address(value);
        let is_present = self.terms.is_present(address);
        let is_mapped = self.terms.select(is_part, is_present, 1.into());
        value.condition = Some(self.terms.guarded(value.condition, is_mapped));
    }

    /// The guard of a member entry in the block at `base`. The runtime would allocate one that lies
    /// outside the present part, and those inside it have nothing to copy.
    pub fn member_guard(&mut self, base: Quantity, flags: Flags) -> Option<Quantity> {
        let is_part = self.partly_present.get(&base).filter(|_| !flags.contains(Flags::ALWAYS))?;
        Some(self.terms.binary(BinaryOp::Equal, *is_part, 0.into()))
    }
}
