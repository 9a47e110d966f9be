//! Declarators: the pointers, arrays and parameter lists around a name.

use lang_c::ast::{
    self, ArraySize, Declarator, DeclaratorKind, DerivedDeclarator, Ellipsis, ParameterDeclaration,
    PointerQualifier,
};
use lang_c::span::{Node, Span};

use super::scope::Storage;
use super::specifier::{Attributes, Specifiers, qualify};
use super::types::{FunctionType, Kind, Length, Type};
use super::{Expr, Sema};
use crate::diagnostic::{Result, error, unsupported};
use crate::ir::Scalar;

pub struct Declared<'a> {
    /// Empty if the declarator is abstract.
    pub name: &'a str,
    pub ty: Type,
    pub attributes: Attributes,
    pub span: Span,
}

/// The parameters of the function that a declarator declares, as opposed to those of its result.
pub fn own_parameters(declarator: &Node<Declarator>) -> &[Node<ParameterDeclaration>] {
    let nested = std::iter::successors(Some(declarator), |outer| match &outer.node.kind.node {
        DeclaratorKind::Declarator(inner) => Some(inner),
        _ => None,
    });
    let lists =
        nested.flat_map(|level| &level.node.derived).filter_map(|derived| match &derived.node {
            DerivedDeclarator::Function(function) => Some(&function.node.parameters[..]),
            DerivedDeclarator::KRFunction(_) => Some(&[][..]),
            _ => None,
        });
    lists.last().unwrap_or_default()
}

impl<'a> Sema<'a> {
    pub(super) fn type_name(&mut self, name: &'a Node<ast::TypeName>) -> Result<Type> {
        let specifiers = self.type_specifiers(&name.node.specifiers, name.span)?;
        Ok(self.optional_declarator(&specifiers, name.node.declarator.as_ref(), name.span)?.ty)
    }

    pub(super) fn declarator(
        &mut self,
        specifiers: &Specifiers,
        declarator: &'a Node<Declarator>,
    ) -> Result<Declared<'a>> {
        self.optional_declarator(specifiers, Some(declarator), declarator.span)
    }

    pub(super) fn optional_declarator(
        &mut self,
        specifiers: &Specifiers,
        mut next: Option<&'a Node<Declarator>>,
        span: Span,
    ) -> Result<Declared<'a>> {
        let attributes = specifiers.attributes.clone();
        let mut declared = Declared { name: "", ty: specifiers.ty, attributes, span };
        while let Some(Node { node: declarator, .. }) = next.take() {
            self.attributes(&declarator.extensions, &mut declared.attributes)?;
            // Prefixes bind from the left, then suffixes from the right.
            let is_prefix =
                |derived: &Node<_>| matches!(derived.node, DerivedDeclarator::Pointer(_));
            let (prefixes, suffixes) =
                declarator.derived.split_at(declarator.derived.partition_point(is_prefix));
            for derived in prefixes.iter().chain(suffixes.iter().rev()) {
                declared.ty = self.derive(declared.ty, derived, &mut declared.attributes)?;
            }
            match &declarator.kind.node {
                DeclaratorKind::Abstract => {}
                DeclaratorKind::Identifier(name) => {
                    (declared.name, declared.span) = (&name.node.name, name.span)
                }
                DeclaratorKind::Declarator(inner) => next = Some(inner),
            }
        }
        Ok(declared)
    }

    fn derive(
        &mut self,
        base: Type,
        derived: &'a Node<DerivedDeclarator>,
        attributes: &mut Attributes,
    ) -> Result<Type> {
        let span = derived.span;
        match &derived.node {
            DerivedDeclarator::Pointer(qualifiers) => {
                let mut ty = self.types.pointer_to(base, span)?;
                for qualifier in qualifiers {
                    match &qualifier.node {
                        PointerQualifier::TypeQualifier(qualifier) => qualify(&mut ty, qualifier)?,
                        PointerQualifier::Extension(list) => self.attributes(list, attributes)?,
                    }
                }
                Ok(ty)
            }
            DerivedDeclarator::Array(array) => {
                let length = match &array.node.size {
                    ArraySize::Unknown => Length::Unknown,
                    ArraySize::VariableUnknown => Length::Fixed(1),
                    ArraySize::VariableExpression(length) | ArraySize::StaticExpression(length) => {
                        self.array_length(length)?
                    }
                };
                self.types.array_of(base, length, span)
            }
            DerivedDeclarator::Function(function) => {
                let parameters = self.unevaluated(|sema| {
                    sema.scoped(|sema| sema.prototype(&function.node.parameters))
                })?;
                let is_variadic = function.node.ellipsis == Ellipsis::Some;
                let result = base.unqualified();
                Ok(self.types.function_type(FunctionType {
                    result,
                    parameters,
                    is_variadic,
                    has_prototype: true,
                }))
            }
            DerivedDeclarator::KRFunction(names) if names.is_empty() => {
                let (result, parameters) = (base.unqualified(), Vec::new());
                Ok(self.types.function_type(FunctionType {
                    result,
                    parameters,
                    is_variadic: false,
                    has_prototype: false,
                }))
            }
            DerivedDeclarator::KRFunction(_) => unsupported(span, "parameters without types"),
            DerivedDeclarator::Block(_) => unsupported(span, "blocks"),
        }
    }

    /// A run-time length is kept in a hidden variable, which target regions capture like any other.
    fn array_length(&mut self, expression: &'a Expr) -> Result<Length> {
        let (ty, value) = self.integer(expression)?;
        match value.as_integer(ty.signedness()).map(u64::try_from) {
            Some(Ok(length)) => Ok(Length::Fixed(length)),
            Some(Err(_)) => error(expression.span, "an array's length must not be negative"),
            None if self.scopes.at_file_scope() => {
                error(expression.span, "this length must be constant")
            }
            None => {
                let code = &mut self.frame.code;
                let (local, value) = (
                    code.new_register(Scalar::I64),
                    code.convert(value, Scalar::I64, ty.signedness()),
                );
                code.set(local, value);
                Ok(Length::Variable(self.add_variable(
                    "",
                    Type::SIZE,
                    Storage::Local(local),
                    expression.span,
                )))
            }
        }
    }

    fn prototype(&mut self, list: &'a [Node<ParameterDeclaration>]) -> Result<Vec<Type>> {
        let mut types = Vec::with_capacity(list.len());
        for declaration in list {
            let Declared { name, ty, span, .. } = self.parameter(declaration)?;
            match ty.kind {
                Kind::Void if list.len() == 1 && name.is_empty() => {}
                Kind::Void => return error(span, "a parameter cannot have type `void`"),
                _ => types.push(ty.unqualified()),
            }
            // The length of a later parameter may use this one.
            if !name.is_empty() {
                let storage = Storage::Local(self.frame.code.new_local(0, 1, None));
                self.declare_variable(name, ty, storage, span)?;
            }
        }
        Ok(types)
    }

    pub(super) fn parameter(
        &mut self,
        declaration: &'a Node<ParameterDeclaration>,
    ) -> Result<Declared<'a>> {
        let ParameterDeclaration { specifiers, declarator, .. } = &declaration.node;
        let specifiers = self.declaration_specifiers(specifiers, declaration.span)?;
        let mut declared =
            self.optional_declarator(&specifiers, declarator.as_ref(), declaration.span)?;
        if let Kind::Array(..) | Kind::Function(_) = declared.ty.kind {
            declared.ty = self.types.decayed(declared.ty, declared.span)?;
        }
        Ok(declared)
    }
}
