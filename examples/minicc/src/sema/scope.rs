//! What names mean.

use lang_c::span::Span;
use rustc_hash::FxHashMap;

use super::Sema;
use super::place::{Operand, Place};
use super::types::Type;
use crate::diagnostic::{Result, error};
use crate::ir::{LocalId, Scalar, SymbolId, Value};

/// An index into `Sema::variables`. Later declarations have greater ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VariableId(pub usize);

#[derive(Clone, Copy)]
pub enum Storage {
    Local(LocalId),
    /// Wherever the pointer in this local points.
    Indirect(LocalId),
    Static(SymbolId),
}

/// A variable, a function, or the hidden length of a variable-length array.
#[derive(Clone, Copy)]
pub struct Variable<'a> {
    pub name: &'a str,
    pub ty: Type,
    pub storage: Storage,
    /// The value of a `const` number with a constant initialiser.
    pub constant: Option<Value>,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub enum Entity {
    Variable(VariableId),
    Typedef(Type),
    Enumerator(Type, Value),
}

#[derive(Default)]
pub struct Scope<'a> {
    pub names: FxHashMap<&'a str, Entity>,
    pub tags: FxHashMap<&'a str, Type>,
    /// Set once the scope declares a mapper; it includes those of the scopes around it.
    pub mappers: Option<omp_map::clause::Mappers>,
    pub own_mappers: rustc_hash::FxHashSet<(omp_map::layout::TypeId, String)>,
}

#[derive(Default)]
pub struct Scopes<'a> {
    file: Scope<'a>,
    blocks: Vec<Scope<'a>>,
}

impl<'a> Scopes<'a> {
    pub fn enter(&mut self) {
        self.blocks.push(Scope::default());
    }

    pub fn leave(&mut self) {
        self.blocks.pop();
    }

    pub fn at_file_scope(&self) -> bool {
        self.blocks.is_empty()
    }

    pub fn innermost(&mut self) -> &mut Scope<'a> {
        self.blocks.last_mut().unwrap_or(&mut self.file)
    }

    pub fn outwards(&self) -> impl Iterator<Item = &Scope<'a>> {
        self.blocks.iter().rev().chain([&self.file])
    }

    pub fn find(&self, name: &str) -> Option<Entity> {
        self.outwards().find_map(|scope| scope.names.get(name).copied())
    }
}

impl<'a> Sema<'a> {
    pub(super) fn bind(&mut self, name: &'a str, entity: Entity, span: Span) -> Result<()> {
        match (self.scopes.innermost().names.insert(name, entity), entity) {
            (None, _) => Ok(()),
            (Some(Entity::Variable(old)), Entity::Variable(new)) if old == new => Ok(()),
            (Some(Entity::Typedef(old)), Entity::Typedef(new)) if old.kind == new.kind => Ok(()),
            _ => error(span, format!("`{name}` is already declared in this scope")),
        }
    }

    pub(super) fn add_variable(
        &mut self,
        name: &'a str,
        ty: Type,
        storage: Storage,
        span: Span,
    ) -> VariableId {
        self.variables.push(Variable { name, ty, storage, constant: None, span });
        VariableId(self.variables.len() - 1)
    }

    pub(super) fn declare_variable(
        &mut self,
        name: &'a str,
        ty: Type,
        storage: Storage,
        span: Span,
    ) -> Result<VariableId> {
        let id = self.add_variable(name, ty, storage, span);
        self.bind(name, Entity::Variable(id), span)?;
        Ok(id)
    }

    pub(super) fn variable(&mut self, id: VariableId) -> Operand {
        let Variable { ty, storage, .. } = self.variables[id.0];
        self.capture(id).unwrap_or_else(|| self.stored_in(storage, ty))
    }

    pub(super) fn stored_in(&mut self, storage: Storage, ty: Type) -> Operand {
        let address = match storage {
            Storage::Local(local) => return Operand { ty, place: Place::Local(local) },
            Storage::Indirect(local) => self.frame.code.get(local, Scalar::Pointer),
            Storage::Static(symbol) => self.symbol_address(symbol),
        };
        self.object_at(address, ty)
    }
}
