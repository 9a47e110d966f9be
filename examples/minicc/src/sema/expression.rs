//! Expressions, apart from arithmetic and calls.

use lang_c::ast::{
    self, BinaryOperator, Expression, GenericAssociation, MemberOperator, OffsetMember,
    UnaryOperator,
};
use lang_c::span::Span;

use super::constant::{constant, integer_of};
use super::place::{Operand, Place};
use super::scope::Entity;
use super::types::{Kind, Type};
use super::{Expr, Sema};
use crate::diagnostic::{Result, error, unsupported};
use crate::ir::Signedness::Unsigned;
use crate::ir::{BinaryOp, Label, Scalar, Value};
use crate::syntax::{OMITTED, SECTION, literal};

impl<'a> Sema<'a> {
    pub(super) fn expression(&mut self, expression: &'a Expr) -> Result<Operand> {
        let span = expression.span;
        if let Some(&operand) = self.frame.evaluated.get(&std::ptr::from_ref(&expression.node)) {
            return Ok(operand);
        }
        match &expression.node {
            Expression::Identifier(identifier) => self.identifier(&identifier.node.name, span),
            Expression::Constant(node) => constant(&node.node, span),
            Expression::StringLiteral(pieces) => self.string(&pieces.node, span),
            Expression::GenericSelection(selection) => self.generic_selection(&selection.node),
            Expression::Member(member) => self.member_expression(&member.node),
            Expression::Call(call) => self.call(&call.node, span),
            Expression::CompoundLiteral(literal) => self.compound_literal(&literal.node, span),
            Expression::SizeOfTy(_) | Expression::SizeOfVal(_) => {
                let ty = self.sized_type(expression)?;
                Ok(Operand::value(Type::SIZE, self.size_of(ty, span)?))
            }
            Expression::AlignOf(name) => {
                let ty = self.type_name(&name.node.0)?;
                Ok(integer_of(Type::SIZE, self.types.align(ty).into()))
            }
            Expression::UnaryOperator(unary) => self.unary(&unary.node, span),
            Expression::Cast(cast) => self.cast(&cast.node, span),
            Expression::BinaryOperator(binary) => self.binary(&binary.node, span),
            Expression::Conditional(conditional) => self.conditional(&conditional.node, span),
            Expression::Comma(list) => {
                list.iter().try_fold(Operand::VOID, |_, item| self.expression(item))
            }
            Expression::OffsetOf(offset) => self.offset_of(&offset.node, span),
            Expression::VaArg(_) => unsupported(span, "`va_arg`"),
            Expression::Statement(block) => self.statement_expression(block),
        }
    }

    /// Evaluates an expression that is only read.
    pub(super) fn rvalue(&mut self, expression: &'a Expr) -> Result<Operand> {
        if let Expression::Identifier(identifier) = &expression.node
            && let Some(Entity::Variable(id)) = self.scopes.find(&identifier.node.name)
            && let Some(value) = self.variables[id.0].constant
        {
            return Ok(Operand::value(self.variables[id.0].ty, value));
        }
        let operand = self.expression(expression)?;
        if matches!(operand.ty.kind, Kind::Void | Kind::Record(_)) {
            return Ok(operand);
        }
        let (ty, value) = self.read(operand, expression.span)?;
        Ok(Operand::value(ty, value))
    }

    pub(super) fn scalar(&mut self, expression: &'a Expr) -> Result<(Type, Value)> {
        let operand = self.rvalue(expression)?;
        if operand.ty.scalar().is_none() {
            return self.not_a_scalar(operand.ty, expression.span);
        }
        self.read(operand, expression.span)
    }

    pub(super) fn integer(&mut self, expression: &'a Expr) -> Result<(Type, Value)> {
        let (ty, value) = self.scalar(expression)?;
        if !ty.is_integer() {
            return error(
                expression.span,
                format!("expected an integer, not {}", self.types.show(ty)),
            );
        }
        Ok((ty, value))
    }

    /// Evaluates an integer as 64 bits.
    pub(super) fn long(&mut self, expression: &'a Expr) -> Result<Value> {
        let (ty, value) = self.integer(expression)?;
        Ok(self.frame.code.convert(value, Scalar::I64, ty.signedness()))
    }

    /// Evaluates an expression that is about to be stored to.
    pub(super) fn lvalue(&mut self, expression: &'a Expr) -> Result<Operand> {
        let operand = self.expression(expression)?;
        let is_value = matches!(operand.place, Place::Nowhere | Place::Value(_));
        if is_value || operand.ty.is_const {
            let what = if is_value { "a value" } else { "a `const` object" };
            return error(expression.span, format!("cannot assign to {what}"));
        }
        Ok(operand)
    }

    pub(super) fn type_of(&mut self, expression: &'a Expr) -> Result<Type> {
        Ok(self.unevaluated(|sema| sema.expression(expression))?.ty)
    }

    /// The type that `sizeof` is applied to.
    pub(super) fn sized_type(&mut self, size_of: &'a Expr) -> Result<Type> {
        match &size_of.node {
            Expression::SizeOfTy(name) => self.type_name(&name.node.0),
            Expression::SizeOfVal(value) => self.type_of(&value.node.0),
            _ => error(size_of.span, "expected a type"),
        }
    }

    pub(super) fn identifier(&mut self, name: &str, span: Span) -> Result<Operand> {
        match self.scopes.find(name) {
            Some(Entity::Variable(id)) => {
                self.note_use(id, span);
                Ok(self.variable(id))
            }
            Some(Entity::Enumerator(ty, value)) => Ok(Operand::value(ty, value)),
            Some(Entity::Typedef(_)) => error(span, format!("`{name}` is a type")),
            None if matches!(name, "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__") => self
                .string(&[format!("\"{}\"", literal::decode_identifiers(self.frame.name))], span),
            None if name == SECTION => error(span, "an array section cannot stand here"),
            None => error(span, format!("`{name}` is not declared")),
        }
    }

    pub(super) fn dereference(&mut self, pointer: (Type, Value), span: Span) -> Result<Operand> {
        match pointer.0.kind {
            Kind::Pointer(pointee) => Ok(self.object_at(pointer.1, self.types[pointee])),
            _ => error(span, format!("expected a pointer, not {}", self.types.show(pointer.0))),
        }
    }

    fn member_expression(&mut self, member: &'a ast::MemberExpression) -> Result<Operand> {
        let record = match member.operator.node {
            MemberOperator::Direct => self.expression(&member.expression)?,
            MemberOperator::Indirect => {
                let pointer = self.scalar(&member.expression)?;
                self.dereference(pointer, member.expression.span)?
            }
        };
        self.member(record, &member.identifier.node.name, member.identifier.span)
    }

    fn member(&mut self, mut record: Operand, name: &str, span: Span) -> Result<Operand> {
        for index in self.types.member_path(record.ty, name, span)? {
            let field = self.types.fields(record.ty)[index];
            record = self.part(record, &field, span)?;
        }
        Ok(record)
    }

    fn offset_of(&mut self, offset: &'a ast::OffsetOfExpression, span: Span) -> Result<Operand> {
        let ty = self.type_name(&offset.type_name)?;
        let record = self.object_at(Value::NULL, ty);
        let designator = &offset.designator.node;
        let mut part = self.member(record, &designator.base.node.name, designator.base.span)?;
        for step in &designator.members {
            part = match &step.node {
                OffsetMember::Member(name) => self.member(part, &name.node.name, name.span)?,
                OffsetMember::Index(index) => {
                    let (array, index) = (self.read(part, span)?, self.integer(index)?);
                    let element = self.arithmetic(&BinaryOperator::Plus, array, index, span)?;
                    self.dereference(element, span)?
                }
                OffsetMember::IndirectMember(_) => return unsupported(span, "`->` in `offsetof`"),
            };
        }
        let address = self.address(part, span)?;
        Ok(Operand::value(Type::SIZE, self.frame.code.convert(address, Scalar::I64, Unsigned)))
    }

    fn generic_selection(&mut self, selection: &'a ast::GenericSelection) -> Result<Operand> {
        let span = selection.expression.span;
        let ty = self.type_of(&selection.expression)?;
        let ty = self.types.decayed(ty, span)?;
        let mut default = None;
        for association in &selection.associations {
            match &association.node {
                GenericAssociation::Default(expression) => default = Some(expression),
                GenericAssociation::Type(case) if self.type_name(&case.node.type_name)? == ty => {
                    return self.expression(&case.node.expression);
                }
                GenericAssociation::Type(_) => {}
            }
        }
        match default {
            Some(expression) => self.expression(expression),
            None => error(span, format!("`_Generic` has no case for {}", self.types.show(ty))),
        }
    }

    fn cast(&mut self, cast: &'a ast::CastExpression, span: Span) -> Result<Operand> {
        let ty = self.type_name(&cast.type_name)?;
        if ty.kind == Kind::Void {
            return self.expression(&cast.expression).map(|_| Operand::VOID);
        }
        let operand = self.rvalue(&cast.expression)?;
        if operand.ty.kind == ty.kind {
            return Ok(operand);
        }
        Ok(Operand::value(ty, self.converted(operand, ty, span)?))
    }

    /// Evaluates a condition to a flag.
    pub(super) fn flag(&mut self, condition: &'a Expr) -> Result<Value> {
        match &condition.node {
            Expression::BinaryOperator(binary)
                if let Some(flag) = self.binary_flag(&binary.node, condition.span)? =>
            {
                Ok(flag)
            }
            Expression::UnaryOperator(unary)
                if unary.node.operator.node == UnaryOperator::Negate =>
            {
                self.negated_flag(&unary.node.operand)
            }
            _ => {
                let (_, value) = self.scalar(condition)?;
                Ok(self.frame.code.is_nonzero(value))
            }
        }
    }

    pub(super) fn negated_flag(&mut self, condition: &'a Expr) -> Result<Value> {
        let flag = self.flag(condition)?;
        Ok(self.frame.code.binary(BinaryOp::Xor, flag, Value::Int(Scalar::Flag, 1)))
    }

    pub(super) fn branch(
        &mut self,
        condition: &'a Expr,
        then: Label,
        otherwise: Label,
    ) -> Result<()> {
        if let Expression::BinaryOperator(binary) = &condition.node
            && let operator @ (BinaryOperator::LogicalAnd | BinaryOperator::LogicalOr) =
                &binary.node.operator.node
        {
            let undecided = self.frame.code.new_label();
            match operator {
                BinaryOperator::LogicalAnd => {
                    self.branch(&binary.node.lhs, undecided, otherwise)?
                }
                _ => self.branch(&binary.node.lhs, then, undecided)?,
            }
            self.frame.code.place(undecided);
            return self.branch(&binary.node.rhs, then, otherwise);
        }
        let flag = self.flag(condition)?;
        self.frame.code.branch(flag, then, otherwise);
        Ok(())
    }

    fn conditional(&mut self, node: &'a ast::ConditionalExpression, span: Span) -> Result<Operand> {
        if matches!(&node.then_expression.node, Expression::Identifier(name) if name.node.name == OMITTED)
        {
            let (ty, value) = self.scalar(&node.condition)?;
            let middle = std::ptr::from_ref(&node.then_expression.node);
            self.frame.evaluated.insert(middle, Operand::value(ty, value));
            let flag = self.frame.code.is_nonzero(value);
            return self.choose(flag, node, span);
        }
        let flag = self.flag(&node.condition)?;
        self.choose(flag, node, span)
    }

    fn choose(
        &mut self,
        flag: Value,
        node: &'a ast::ConditionalExpression,
        span: Span,
    ) -> Result<Operand> {
        let arms = [&node.then_expression, &node.else_expression];
        if let Value::Int(_, holds) = flag {
            let taken = self.rvalue(arms[usize::from(holds == 0)])?;
            let other = self.unevaluated(|sema| sema.rvalue(arms[usize::from(holds != 0)]))?;
            return match self.common_type(taken, other, span)? {
                ty if ty.scalar().is_some() => {
                    Ok(Operand::value(ty, self.converted(taken, ty, span)?))
                }
                ty => Ok(Operand { ty, ..taken }),
            };
        }

        // The result's type is known only after both arms, so each is converted in a later block.
        let [then, otherwise, then_done, end] = self.labels();
        self.frame.code.branch(flag, then, otherwise);
        self.frame.code.place(then);
        let first = self.rvalue(arms[0])?;
        self.frame.code.jump(then_done);
        self.frame.code.place(otherwise);
        let second = self.rvalue(arms[1])?;
        let ty = self.common_type(first, second, span)?;
        if ty.kind == Kind::Void {
            self.frame.code.place(then_done);
            return Ok(Operand::VOID);
        }
        let result = self.temporary(ty, span)?;
        self.assign(result, second, span)?;
        self.frame.code.jump(end);
        self.frame.code.place(then_done);
        self.assign(result, first, span)?;
        self.frame.code.place(end);
        Ok(result)
    }

    fn common_type(&mut self, a: Operand, b: Operand, span: Span) -> Result<Type> {
        let is_null = |operand: Operand| matches!(operand.place, Place::Value(Value::Int(_, 0)));
        Ok(match (a.ty.kind, b.ty.kind) {
            (Kind::Void, _) | (_, Kind::Void) => Type::VOID,
            _ if a.ty.is_arithmetic() && b.ty.is_arithmetic() => a.ty.balanced_with(b.ty),
            (Kind::Pointer(_), _) if is_null(b) && b.ty.is_integer() => a.ty,
            (_, Kind::Pointer(_)) if is_null(a) && a.ty.is_integer() => b.ty,
            (Kind::Pointer(x), Kind::Pointer(y)) => {
                let is_void = |pointee| self.types[pointee].kind == Kind::Void;
                if if is_void(x) { is_null(a) } else { is_void(y) && !is_null(b) } {
                    b.ty
                } else {
                    a.ty
                }
            }
            (Kind::Record(x), Kind::Record(y)) if x == y => a.ty.unqualified(),
            _ => return self.mismatch(b.ty, a.ty, span),
        })
    }

    pub(super) fn labels<const N: usize>(&mut self) -> [Label; N] {
        std::array::from_fn(|_| self.frame.code.new_label())
    }
}
