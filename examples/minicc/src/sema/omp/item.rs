//! List items, from C's syntax to the library's places.

use lang_c::ast::{
    BinaryOperator as B, CastExpression, Declarator, DeclaratorKind, DerivedDeclarator, Expression,
    MemberOperator, UnaryOperator,
};
use lang_c::span::{Node, Span};
use omp_map::clause::{self, Axis, Item, Place, Section};
use omp_map::layout;
use rustc_hash::FxHashMap;

use super::inspect::{binary, name_of, unsubscripted};
use crate::diagnostic::{Result, error, unsupported_with_help};
use crate::ir::Value;
use crate::sema::scope::{Entity, VariableId};
use crate::sema::specifier::Specifiers;
use crate::sema::types::{Kind, Length, Type};
use crate::sema::{Expr, Sema};
use crate::syntax::literal::{decode_identifiers, spelling};
use crate::syntax::{OMITTED, SECTION};

/// A directive under construction, and the values of its operands.
pub struct Draft<'a> {
    pub directive: clause::Directive,
    pub operands: Vec<Value>,
    pub variables: FxHashMap<VariableId, clause::Variable>,
    /// The operands of expressions without side effects, by their text.
    pub shared: FxHashMap<&'a str, clause::Expr>,
}

/// What the names in a list item can refer to.
#[derive(Default)]
pub struct Context<'d, 'a> {
    /// Absent in a mapper, which has no operands.
    pub draft: Option<&'d mut Draft<'a>>,
    pub mapper_variable: Option<(VariableId, Place)>,
    pub iterators: FxHashMap<VariableId, clause::Expr>,
}

impl Draft<'_> {
    pub fn new(directive: clause::Directive) -> Self {
        let (operands, variables, shared) = Default::default();
        Self { directive, operands, variables, shared }
    }

    pub fn operand(&mut self, name: &str, ty: Type, value: Value) -> clause::Expr {
        match value.as_integer(ty.signedness()) {
            Some(constant) => (constant as i64).into(),
            None => {
                self.operands.push(value);
                self.directive.operand(name, ty.layout_scalar().unwrap_or(layout::Scalar::Pointer))
            }
        }
    }
}

/// The lower bound, length and stride of what the rewriter made of a section.
pub fn section_parts(subscript: &Expr) -> Option<&[Expr]> {
    match &subscript.node {
        Expression::Call(call) if name_of(&call.node.callee) == Some(SECTION) => {
            Some(&call.node.arguments)
        }
        _ => None,
    }
}

/// Whether a cast is what the rewriter made of `([n][m])p`. No other can be to an array.
fn is_shaping(cast: &CastExpression) -> bool {
    cast.type_name.node.declarator.as_ref().is_some_and(|declarator| {
        let is_array = |derived: &Node<_>| matches!(derived.node, DerivedDeclarator::Array(_));
        declarator.node.kind.node == DeclaratorKind::Abstract
            && declarator.node.derived.first().is_some_and(is_array)
    })
}

fn varying_pointer<T>(span: Span) -> Result<T> {
    let help = "start at a stored pointer, or cast one to numbers: `((char *)s.p)[lower : length]`";
    unsupported_with_help(span, "this computed pointer in a mapper or under an iterator", help)
}

impl<'a> Sema<'a> {
    pub(super) fn item(&mut self, context: &mut Context<'_, 'a>, item: &'a Expr) -> Result<Item> {
        Ok(self.place(context, item)?.spelled(&self.spelling(item), self.library_span(item.span)))
    }

    /// An item outside any mapper or iterator.
    pub(super) fn item_of(&mut self, draft: &mut Draft<'a>, item: &'a Expr) -> Result<Item> {
        self.item(&mut Context { draft: Some(draft), ..Context::default() }, item)
    }

    pub(super) fn spelling(&self, expression: &Expr) -> String {
        spelling(self.source.text(expression.span).trim_end())
    }

    pub(super) fn variable_named(&self, expression: &Expr) -> Result<VariableId> {
        match name_of(expression).map(|name| (name, self.scopes.find(name))) {
            Some((_, Some(Entity::Variable(id)))) => Ok(id),
            Some((name, None)) => error(expression.span, format!("`{name}` is not declared")),
            _ => error(expression.span, "expected the name of a variable"),
        }
    }

    /// The variable at which a list item starts.
    pub(super) fn root_variable(&self, item: &Expr) -> Result<VariableId> {
        self.variable_named(unsubscripted(item))
    }

    pub(super) fn place(&mut self, context: &mut Context<'_, 'a>, item: &'a Expr) -> Result<Place> {
        match &item.node {
            Expression::Identifier(_) => match (self.variable_named(item)?, &mut *context) {
                (id, Context { mapper_variable: Some((own, place)), .. }) if id == *own => {
                    Ok(place.clone())
                }
                (id, Context { draft: Some(draft), iterators, .. })
                    if !iterators.contains_key(&id) =>
                {
                    self.directive_variable(draft, id, item.span)
                        .map(|variable| Place::clone(&variable))
                }
                (_, Context { draft: None, .. }) => {
                    error(item.span, "a mapper's items must start at its variable")
                }
                _ => error(item.span, "an iterator cannot be a list item"),
            },
            Expression::Member(member) => {
                let record = match member.node.operator.node {
                    MemberOperator::Direct => self.place(context, &member.node.expression)?,
                    MemberOperator::Indirect => self.pointee(context, &member.node.expression)?,
                };
                Ok(record.field(&decode_identifiers(&member.node.identifier.node.name)))
            }
            Expression::UnaryOperator(unary)
                if unary.node.operator.node == UnaryOperator::Indirection =>
            {
                self.pointee(context, &unary.node.operand)
            }
            Expression::Cast(cast) if is_shaping(&cast.node) => {
                let shape = cast.node.type_name.node.declarator.as_ref();
                Ok(self.computed_pointer(context, &cast.node.expression, shape)?.pointee())
            }
            _ if let Some((B::Index, base, subscript)) = binary(item) => {
                self.subscripted(context, base, subscript)
            }
            _ => error(
                item.span,
                "a list item must be a variable, a member, an element or a section",
            ),
        }
    }

    fn pointee(&mut self, context: &mut Context<'_, 'a>, pointer: &'a Expr) -> Result<Place> {
        Ok(match self.base(context, pointer)? {
            (pointer, Some(index)) => pointer.index(index),
            (pointer, None) => pointer.pointee(),
        })
    }

    fn subscripted(
        &mut self,
        context: &mut Context<'_, 'a>,
        base: &'a Expr,
        subscript: &'a Expr,
    ) -> Result<Place> {
        if let Expression::Cast(cast) = &base.node
            && !is_shaping(&cast.node)
            && self.varies(context, base)
        {
            return self.cast_section(context, base, &cast.node.expression, subscript);
        }
        let (base, shift) = self.base(context, base)?;
        let Some(parts) = section_parts(subscript) else {
            let index = self.bound(context, subscript)?;
            return Ok(base.index(shift.into_iter().fold(index, |index, shift| index + shift)));
        };
        let section = self.section(context, parts)?;
        let lower = section.lower.into_iter().chain(shift).reduce(|lower, shift| lower + shift);
        Ok(base.slice(Section { lower, ..section }))
    }

    fn section(&mut self, context: &mut Context<'_, 'a>, parts: &'a [Expr]) -> Result<Section> {
        if let Some(extra) = parts.get(3) {
            return error(extra.span, "a section is `[lower : length : stride]`");
        }
        let mut part = |index: usize| {
            let written = parts.get(index).filter(|part| name_of(part) != Some(OMITTED));
            written.map(|part| self.bound(context, part)).transpose()
        };
        Ok(Section { lower: part(0)?, length: part(1)?, stride: part(2)? })
    }

    /// `((char *)pointer)[lower : length]`, where only the library can read the pointer.
    fn cast_section(
        &mut self,
        context: &mut Context<'_, 'a>,
        cast: &'a Expr,
        pointer: &'a Expr,
        subscript: &'a Expr,
    ) -> Result<Place> {
        let section = section_parts(subscript).map(|parts| self.section(context, parts));
        if let Some(Section { lower, length: Some(length), stride: None }) = section.transpose()?
            && let (Kind::Pointer(element), Kind::Pointer(_)) =
                (self.type_of(cast)?.kind, self.type_of(pointer)?.kind)
            && self.types[element].is_arithmetic()
            && let (pointer, None) = self.base(context, pointer)?
        {
            let size = self.types.size(self.types[element], cast.span)? as i64;
            let axis = Axis { count: length, byte_stride: size.into() };
            return Ok(pointer.view(lower.unwrap_or(0.into()) * size, size, [axis]));
        }
        varying_pointer(cast.span)
    }

    /// An array or a pointer, and the number of elements added to it, as in `(p + 2)[0:n]`.
    fn base(
        &mut self,
        context: &mut Context<'_, 'a>,
        base: &'a Expr,
    ) -> Result<(Place, Option<clause::Expr>)> {
        match (binary(base), &base.node) {
            (Some((operator @ (B::Plus | B::Minus), lhs, rhs)), _) => {
                let (pointer, count) =
                    if self.type_of(rhs)?.is_integer() { (lhs, rhs) } else { (rhs, lhs) };
                let ((place, shift), count) =
                    (self.base(context, pointer)?, self.bound(context, count)?);
                let shift = shift.unwrap_or(0.into());
                Ok((place, Some(if *operator == B::Plus { shift + count } else { shift - count })))
            }
            (Some((B::Index, ..)), _) | (_, Expression::Identifier(_) | Expression::Member(_)) => {
                Ok((self.place(context, base)?, None))
            }
            (_, Expression::UnaryOperator(unary))
                if unary.node.operator.node == UnaryOperator::Indirection =>
            {
                Ok((self.place(context, base)?, None))
            }
            (_, Expression::Cast(cast)) if is_shaping(&cast.node) => {
                Ok((self.place(context, base)?, None))
            }
            _ => Ok((self.computed_pointer(context, base, None)?, None)),
        }
    }

    /// A pointer that no variable holds, as from a cast or a call, or one to an array of a shape.
    fn computed_pointer(
        &mut self,
        context: &mut Context<'_, 'a>,
        pointer: &'a Expr,
        shape: Option<&'a Node<Declarator>>,
    ) -> Result<Place> {
        let span = pointer.span;
        let (false, Some(draft)) = (self.varies(context, pointer), &mut context.draft) else {
            return varying_pointer(span);
        };
        let (mut ty, value) = self.scalar(pointer)?;
        if let Some(shape) = shape {
            let element = Specifiers::of(self.dereference((ty, value), span)?.ty);
            let array = self.declarator(&element, shape)?.ty;
            ty = self.types.pointer_to(array, span)?;
        }
        let variable = draft
            .directive
            .value(&format!("({})", self.spelling(pointer)), self.types.layout(ty, span)?);
        draft.operands.push(value);
        draft.directive.set_unused(&variable);
        self.set_extents(draft, &variable, ty, span)?;
        Ok(Place::clone(&variable))
    }

    /// Makes a variable known to the directive, once.
    pub(super) fn directive_variable(
        &mut self,
        draft: &mut Draft<'a>,
        id: VariableId,
        span: Span,
    ) -> Result<clause::Variable> {
        if let Some(known) = draft.variables.get(&id) {
            return Ok(known.clone());
        }
        let (name, ty) = (decode_identifiers(self.variables[id.0].name), self.variables[id.0].ty);
        if let Kind::Function(_) = ty.kind {
            return error(span, format!("`{name}` is a function, not a variable"));
        }
        let (layout, operand) = (self.types.layout(ty, span)?, self.variable(id));
        let variable = if self.travels_by_value(id) {
            draft.operands.push(self.read(operand, span)?.1);
            draft.directive.value(if name.is_empty() { "(length)" } else { &name }, layout)
        } else {
            draft.operands.push(self.address(operand, span)?);
            draft.directive.variable(&name, layout)
        };
        self.set_extents(draft, &variable, ty, span)?;
        if ty.is_const {
            draft.directive.set_read_only(&variable);
        }
        if let Some(align) = ty.extra_align {
            draft.directive.set_alignment(&variable, align);
        }
        if let Some(how) = self.declare_target_of(id, span)? {
            draft.directive.set_declare_target(&variable, how);
        }
        draft.variables.insert(id, variable.clone());
        Ok(variable)
    }

    fn set_extents(
        &mut self,
        draft: &mut Draft<'a>,
        variable: &clause::Variable,
        mut ty: Type,
        span: Span,
    ) -> Result<()> {
        let mut extents = Vec::new();
        loop {
            match ty.kind {
                Kind::Pointer(inner) | Kind::Array(inner, Length::Fixed(_)) => {
                    ty = self.types[inner]
                }
                Kind::Array(inner, Length::Variable(id)) => {
                    let (length, text) =
                        (self.variable(id), self.source.text(self.variables[id.0].span));
                    extents.push(draft.operand(text, Type::SIZE, self.read(length, span)?.1));
                    ty = self.types[inner];
                }
                _ => break,
            }
        }
        draft.directive.set_extents(variable, extents);
        Ok(())
    }
}
