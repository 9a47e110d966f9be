//! What is `declare target` without a directive, and the directives that were planned too early
//! to know.

use std::collections::{BTreeMap, BTreeSet};

use omp_map::device::{DeclaredSymbols, GlobalKind};

use super::device::{Declared, symbols_in};
use crate::ir::{Contents, Function, SymbolId};
use crate::sema::Sema;
use crate::sema::scope::{Storage, VariableId};

/// The variables that an earlier pass over the file found to be `declare target` too late, by the
/// position of their declarations.
pub type Foreseen = BTreeMap<usize, GlobalKind>;

impl Sema<'_> {
    fn declared_kind(&self, symbol: SymbolId) -> Option<GlobalKind> {
        match self.omp.declared.get(&symbol)? {
            Declared::OnDevice(kind) => Some(*kind),
            Declared::HostOnly => None,
        }
    }

    /// The symbol and clause of a `declare target` variable, as far as is known yet.
    pub(super) fn declared(&self, id: VariableId) -> Option<(SymbolId, GlobalKind)> {
        let variable = &self.variables[id.0];
        let Storage::Static(symbol) = variable.storage else { return None };
        let foreseen = self.omp.foreseen.get(&variable.span.start).copied();
        Some((symbol, foreseen.or(self.declared_kind(symbol))?))
    }

    /// Notes that a directive is planned on what is known of a variable now.
    pub(super) fn assume_declared(&mut self, id: VariableId) -> Option<(SymbolId, GlobalKind)> {
        let declared = self.declared(id);
        if let Storage::Static(_) = self.variables[id.0].storage {
            self.omp.assumed.entry(id).or_insert(declared.map(|(_, kind)| kind));
        }
        declared
    }

    /// What another pass must know from its start, if a directive was planned on a wrong belief.
    pub(in crate::sema) fn hindsight(&self) -> Option<Foreseen> {
        let mut foreseen = self.omp.foreseen.clone();
        for (&id, &assumed) in &self.omp.assumed {
            if let Some((_, kind)) = self.declared(id).filter(|&(_, kind)| Some(kind) != assumed) {
                foreseen.insert(self.variables[id.0].span.start, kind);
            }
        }
        (foreseen != self.omp.foreseen).then_some(foreseen)
    }

    /// The variables with linkage, and whether each is `const`.
    pub(super) fn globals(&self) -> BTreeMap<SymbolId, bool> {
        let is_variable = |symbol: SymbolId| {
            matches!(self.program.symbols[symbol.0].contents, Contents::Variable(_))
        };
        let variables = self.linked.values().filter(|(_, symbol)| is_variable(*symbol));
        variables.map(|&(id, symbol)| (symbol, self.variables[id.0].ty.is_const)).collect()
    }

    /// Has the library find what is `declare target` by implication. Returns every symbol that the
    /// device needs, with the globals that its code merely uses.
    pub(in crate::sema) fn imply_declare_target(&mut self) -> BTreeSet<SymbolId> {
        self.fill_function_tables();
        let (symbols, globals) = (&self.program.symbols, self.globals());
        let in_initializer = |id: SymbolId| match &symbols[id.0].contents {
            Contents::Variable(Some(data)) => data.addresses.values().map(|at| at.0).collect(),
            _ => Vec::new(),
        };
        // An image has a copy of a `const` global, which is not `declare target` for that.
        let implied_by = |code: &Function| {
            symbols_in(code, true).into_iter().flat_map(|id| match globals.get(&id) {
                None => vec![id],
                Some(true) if self.declared_kind(id).is_none() => in_initializer(id),
                Some(_) => Vec::new(),
            })
        };
        let (mut table, mut reached) = (DeclaredSymbols::default(), BTreeSet::new());
        for (id, symbol) in (0..).map(SymbolId).zip(symbols) {
            match &symbol.contents {
                Contents::Function(_, Some(code)) => table.refer(id, implied_by(code)),
                Contents::Variable(Some(_)) => {
                    table.refer(id, in_initializer(id));
                    self.declared_kind(id).into_iter().for_each(|kind| table.declare(id, kind));
                }
                _ => {}
            }
        }
        for (_, region) in self.program.kernels() {
            implied_by(&region.code).for_each(|id| table.declare(id, GlobalKind::Enter));
            reached.extend(symbols_in(&region.code, true));
            reached.extend(region.captures.iter().filter_map(|capture| capture.symbol));
        }
        for (id, kind) in table.resolve() {
            reached.insert(id);
            match &symbols[id.0].contents {
                Contents::Function(_, Some(code)) => reached.extend(symbols_in(code, true)),
                Contents::Variable(Some(data)) if data.can_be_mapped() => {
                    self.omp.declared.entry(id).or_insert(Declared::OnDevice(kind));
                }
                _ => {}
            }
        }
        reached
    }
}
