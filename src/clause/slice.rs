//! Slices that are passed as two values.

use super::{Directive, Place, Variable};
use crate::layout::{SIZE, TypeId};

/// A pointer and a length that lie in no struct, as rustc passes `&[T]`. A region gets both.
#[derive(Clone, Debug)]
pub struct Slice {
    /// The first element's address; inside a region, the device's.
    pub pointer: Variable,
    /// How many elements.
    pub len: Variable,
}

impl Slice {
    /// All the elements, as a list item. An empty slice may hold any pointer.
    pub fn elements(&self) -> Place {
        self.pointer.section(0, self.len.value())
    }
}

impl Directive {
    /// Adds two operands: a pointer of type `pointer`, then a length in elements.
    pub fn slice(&mut self, name: &str, pointer: TypeId) -> Slice {
        Slice { pointer: self.value(name, pointer), len: self.value(&format!("{name}.len"), SIZE) }
    }
}
