//! Declarations of variables, functions and typedefs.

use lang_c::ast::{
    self, DeclarationSpecifier, DeclaratorKind, Initializer, StorageClassSpecifier as Class,
};
use lang_c::span::{Node, Span};

use super::Sema;
use super::declarator::Declared;
use super::initializer::Source;
use super::place::{Operand, Place};
use super::scope::{Entity, Storage, VariableId};
use super::types::Kind;
use crate::diagnostic::{Result, error, unsupported};
use crate::ir::{Contents, Signature, SymbolId, Value};
use crate::syntax::literal;

fn typedef_name(declaration: &ast::Declaration) -> Option<&str> {
    let is_typedef = matches!(&declaration.specifiers.first()?.node, DeclarationSpecifier::StorageClass(class) if class.node == Class::Typedef);
    match &declaration.declarators.first()?.node.declarator.node.kind.node {
        DeclaratorKind::Identifier(name) if is_typedef => Some(&name.node.name),
        _ => None,
    }
}

impl<'a> Sema<'a> {
    pub(super) fn static_assertion(
        &mut self,
        assertion: &'a Node<ast::StaticAssert>,
    ) -> Result<()> {
        let ast::StaticAssert { expression, message } = &assertion.node;
        if let Some(directive) = self.unit.directive(assertion.span, expression) {
            return self.declarative_directive(directive);
        }
        if self.integer_constant(expression)? == 0 {
            // The first piece is the empty string that stands in for a missing message.
            let message = message.node.iter().skip(1).map(|piece| format!(" {piece}"));
            return error(
                expression.span,
                format!("static assertion failed{}", message.collect::<String>()),
            );
        }
        Ok(())
    }

    pub(super) fn declaration(&mut self, declaration: &'a Node<ast::Declaration>) -> Result<()> {
        self.typedef_name = typedef_name(&declaration.node);
        let specifiers =
            self.declaration_specifiers(&declaration.node.specifiers, declaration.span)?;
        self.typedef_name = None;
        for declarator in &declaration.node.declarators {
            let mut declared = self.declarator(&specifiers, &declarator.node.declarator)?;
            let initializer = declarator.node.initializer.as_ref();
            let Declared { name, span, .. } = declared;
            declared.ty.extra_align = declared.ty.extra_align.max(declared.attributes.align);
            let is_function = matches!(declared.ty.kind, Kind::Function(_));
            if is_function && initializer.is_some() {
                return error(span, "a function cannot have an initialiser");
            }
            match specifiers.storage {
                Some(Class::Typedef) => self.typedef(&declared)?,
                storage
                    if is_function
                        || self.scopes.at_file_scope()
                        || storage == Some(&Class::Extern) =>
                {
                    let storage = if specifiers.is_inline {
                        storage.or(Some(&Class::Static))
                    } else {
                        storage
                    };
                    let (id, symbol) = self.declare_linked(&declared, storage)?;
                    if initializer.is_some() && self.program.symbols[symbol.0].is_defined() {
                        return error(span, format!("`{name}` is defined twice"));
                    } else if initializer.is_some() {
                        self.define_static(id, symbol, initializer)?;
                    } else if !is_function && storage != Some(&Class::Extern) {
                        self.tentative.push((id, symbol));
                    }
                }
                Some(Class::Static) => {
                    let symbol = self.add_symbol(name, Contents::Variable(None), span);
                    let id =
                        self.declare_variable(name, declared.ty, Storage::Static(symbol), span)?;
                    self.define_static(id, symbol, initializer)?;
                }
                _ => self.define_automatic(&declared, initializer)?,
            }
        }
        Ok(())
    }

    fn typedef(&mut self, declared: &Declared<'a>) -> Result<()> {
        let natural = self.types.natural_align(declared.ty);
        if declared.attributes.align.is_some_and(|align| align < natural) {
            return unsupported(declared.span, "a typedef that lowers an alignment");
        }

        self.bind(declared.name, Entity::Typedef(declared.ty), declared.span)
    }

    /// Declares a name with linkage, which every declaration of it shares.
    pub(super) fn declare_linked(
        &mut self,
        declared: &Declared<'a>,
        class: Option<&Class>,
    ) -> Result<(VariableId, SymbolId)> {
        let Declared { name, ty, span, .. } = *declared;
        let (id, symbol) = self.linked.get(name).copied().unwrap_or_else(|| {
            let contents = match ty.kind {
                Kind::Function(_) => Contents::Function(Signature::default(), None),
                _ => Contents::Variable(None),
            };
            let symbol = self.add_symbol(name, contents, span);
            if class != Some(&Class::Static) {
                self.program.symbols[symbol.0].external_name =
                    Some(literal::decode_identifiers(name));
            }
            (self.add_variable(name, ty, Storage::Static(symbol), span), symbol)
        });
        self.linked.insert(name, (id, symbol));
        let earlier = self.variables[id.0].ty;
        let Some(composite) = self.types.composite(earlier, ty) else {
            return error(
                span,
                format!("`{name}` was declared earlier as {}", self.types.show(earlier)),
            );
        };
        self.variables[id.0].ty = composite;
        if let Some(label) = &declared.attributes.symbol {
            self.program.symbols[symbol.0].external_name = Some(label.clone());
        }
        self.bind(name, Entity::Variable(id), span)?;
        self.note_declaration(symbol);
        Ok((id, symbol))
    }

    /// Gives a zero value to the variables at file scope that never got an initialiser.
    pub(super) fn complete_tentative_definitions(&mut self) -> Result<()> {
        for (id, symbol) in std::mem::take(&mut self.tentative) {
            if !self.program.symbols[symbol.0].is_defined() {
                self.define_static(id, symbol, None)?;
            }
        }
        Ok(())
    }

    fn define_static(
        &mut self,
        id: VariableId,
        symbol: SymbolId,
        initializer: Option<&'a Node<Initializer>>,
    ) -> Result<()> {
        let variable = self.variables[id.0];
        let (ty, data, value) =
            self.static_data(variable.ty, initializer.map(Source::from), variable.span)?;
        self.program.symbols[symbol.0].contents = Contents::Variable(Some(data));
        self.variables[id.0].ty = ty;
        self.note_constant(id, value);
        Ok(())
    }

    fn define_automatic(
        &mut self,
        declared: &Declared<'a>,
        initializer: Option<&'a Node<Initializer>>,
    ) -> Result<()> {
        let Declared { name, ty, span, .. } = *declared;
        let Some(initializer) = initializer else {
            let storage = self.allocate(ty, span)?;
            return self.declare_variable(name, ty, storage, span).map(drop);
        };
        // The initialiser can name the variable, and can also settle its size.
        let local = self.frame.code.new_local(0, 1, ty.scalar().filter(|_| !ty.is_volatile));
        let id = self.declare_variable(name, ty, Storage::Local(local), span)?;
        let (ty, value) = self.initialize_local(local, ty, initializer.into(), span)?;
        self.variables[id.0].ty = ty;
        self.note_constant(id, value);
        Ok(())
    }

    /// As in Clang, a `const` number can then be used in constant expressions.
    fn note_constant(&mut self, id: VariableId, value: Option<Value>) {
        let variable = &mut self.variables[id.0];
        if variable.ty.is_const && !variable.ty.is_volatile && variable.ty.is_arithmetic() {
            variable.constant = value.filter(|value| value.as_bits().is_some());
        }
    }

    pub(super) fn compound_literal(
        &mut self,
        literal: &'a ast::CompoundLiteral,
        span: Span,
    ) -> Result<Operand> {
        let ty = self.type_name(&literal.type_name)?;
        let source = Source::List(&literal.initializer_list);
        if self.scopes.at_file_scope() {
            let (ty, data, _) = self.static_data(ty, Some(source), span)?;
            let symbol = self.add_data("literal", data, span);
            return Ok(self.object_at(Value::Address(symbol, 0), ty));
        }
        let local = self.frame.code.new_local(0, 1, None);
        let (ty, _) = self.initialize_local(local, ty, source, span)?;
        Ok(Operand { ty, place: Place::Local(local) })
    }
}
