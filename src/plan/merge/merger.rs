//! The state of merging one directive.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::siblings::Part;
use crate::clause::DirectiveKind;
use crate::plan::data::{Items, Quantity, Terms};
use crate::plan::expand::{Iterated, Range};
use crate::plan::input::Input;
use crate::plan::report::Report;

pub(super) struct Merger<'a> {
    pub input: Input<'a>,
    pub report: &'a mut Report,
    pub terms: Terms,
    pub items: &'a Items,
    pub iterated: FxHashMap<Quantity, Iterated>,
    /// Each walk's [`first_byte`](crate::plan::expand::Walk::first_byte).
    pub first_bytes: Vec<i64>,
    /// The bases of the region's variables that are translated by their lowest sections.
    pub by_lowest: FxHashSet<Quantity>,
    /// The units so far that map only some of a struct.
    pub parts: SmallVec<[Part; 4]>,
    /// Whether a loop takes several parts of one struct.
    pub has_moving_part: bool,
}

impl Merger<'_> {
    pub fn kernel_reaches(&self, range: &Range) -> bool {
        let operands = &self.input.directive.operands;
        self.input.kind() == DirectiveKind::Target
            && range.object.variable.is_none_or(|index| operands[index].used)
    }
}
