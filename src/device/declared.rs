//! The symbols that are `declare target` because another one is.

use std::collections::BTreeMap;

use super::GlobalKind;

/// Works out which functions and static variables are `declare target` without a directive of
/// their own. `S` is whatever the front end calls a symbol, and reports can come in any order.
///
/// [Resolve](Self::resolve) it before planning: a directive that takes such a variable for an
/// ordinary one gives the device a second copy.
///
/// ```
/// use omp_map::device::{DeclaredSymbols, GlobalKind};
///
/// let mut symbols = DeclaredSymbols::default();
/// symbols.refer("gauge", ["depth"]); // int *gauge = &depth;
/// symbols.declare("gauge", GlobalKind::Enter);
/// assert_eq!(symbols.resolve()["depth"], GlobalKind::Enter);
/// ```
#[derive(Clone, Debug)]
pub struct DeclaredSymbols<S> {
    declared: BTreeMap<S, GlobalKind>,
    references: BTreeMap<S, Vec<S>>,
}

impl<S> Default for DeclaredSymbols<S> {
    fn default() -> Self {
        Self { declared: BTreeMap::new(), references: BTreeMap::new() }
    }
}

impl<S: Ord + Clone> DeclaredSymbols<S> {
    /// Reports a symbol that a directive lists. A function that a `target` region uses, or a static
    /// variable that it declares, counts as `enter`; so `link` prevails if a symbol gets both.
    pub fn declare(&mut self, symbol: S, kind: GlobalKind) {
        let known = self.declared.entry(symbol).or_insert(kind);
        if kind == GlobalKind::Link {
            *known = kind;
        }
    }

    /// Reports what a definition takes with it to the device. For a variable, that is each symbol
    /// in its initialiser, even if only for the address of a member or an element. For a function,
    /// it is the functions that it uses and its own static variables, but no global.
    pub fn refer(&mut self, symbol: S, named: impl IntoIterator<Item = S>) {
        self.references.entry(symbol).or_default().extend(named);
    }

    /// Every symbol that is `declare target`, directly or not. A `link` variable implies nothing,
    /// since the device never has its initial value.
    pub fn resolve(&self) -> BTreeMap<S, GlobalKind> {
        let mut all = self.declared.clone();
        let entered = self.declared.iter().filter(|(_, kind)| **kind == GlobalKind::Enter);
        let mut waiting: Vec<&S> = entered.map(|(symbol, _)| symbol).collect();
        while let Some(symbol) = waiting.pop() {
            for named in self.references.get(symbol).into_iter().flatten() {
                all.entry(named.clone()).or_insert_with(|| {
                    waiting.push(named);
                    GlobalKind::Enter
                });
            }
        }
        all
    }
}
