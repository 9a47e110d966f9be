//! Unary and binary operators.

use lang_c::ast::{self, BinaryOperator as B, UnaryOperator as U};
use lang_c::span::Span;

use super::Sema;
use super::place::Operand;
use super::types::{Kind, Type};
use crate::diagnostic::{Result, error};
use crate::ir::Signedness::{Signed, Unsigned};
use crate::ir::{BinaryOp, Comparison, Scalar, Value};

pub type Typed = (Type, Value);

pub const ONE: Typed = (Type::INT, Value::Int(Scalar::I32, 1));

/// The operator that a compound assignment applies.
pub fn applied_by(assignment: &B) -> Option<B> {
    Some(match assignment {
        B::AssignMultiply => B::Multiply,
        B::AssignDivide => B::Divide,
        B::AssignModulo => B::Modulo,
        B::AssignPlus => B::Plus,
        B::AssignMinus => B::Minus,
        B::AssignShiftLeft => B::ShiftLeft,
        B::AssignShiftRight => B::ShiftRight,
        B::AssignBitwiseAnd => B::BitwiseAnd,
        B::AssignBitwiseXor => B::BitwiseXor,
        B::AssignBitwiseOr => B::BitwiseOr,
        _ => return None,
    })
}

/// The operator that `++` or `--` applies.
pub fn step_of(operator: &U) -> Option<B> {
    match operator {
        U::PreIncrement | U::PostIncrement => Some(B::Plus),
        U::PreDecrement | U::PostDecrement => Some(B::Minus),
        _ => None,
    }
}

impl<'a> Sema<'a> {
    pub(super) fn unary(
        &mut self,
        unary: &'a ast::UnaryOperatorExpression,
        span: Span,
    ) -> Result<Operand> {
        let (operator, operand) = (&unary.operator.node, &*unary.operand);
        if let Some(step) = step_of(operator) {
            let target = self.lvalue(operand)?;
            let old = self.read(target, span)?;
            let (ty, new) = self.arithmetic(&step, old, ONE, span)?;
            let new = self.assign(target, Operand::value(ty, new), span)?;
            let is_prefix = matches!(operator, U::PreIncrement | U::PreDecrement);
            return Ok(if is_prefix { new } else { Operand::value(old.0, old.1) });
        }
        match operator {
            U::Address => {
                let object = self.expression(operand)?;
                let ty = self.types.pointer_to(object.ty, span)?;
                Ok(Operand::value(ty, self.address(object, operand.span)?))
            }
            U::Indirection => {
                let pointer = self.scalar(operand)?;
                self.dereference(pointer, operand.span)
            }
            U::Negate => {
                let flag = self.negated_flag(operand)?;
                Ok(self.truth(flag))
            }
            U::Complement => {
                let (value, all_ones) = (self.integer(operand)?, Value::Int(Scalar::I32, -1));
                let (ty, value) =
                    self.arithmetic(&B::BitwiseXor, value, (Type::INT, all_ones), span)?;
                Ok(Operand::value(ty, value))
            }
            _ => {
                let (from, value) = self.scalar(operand)?;
                if !from.is_arithmetic() {
                    return error(span, "this operator needs a number");
                }
                let ty = from.promoted();
                let value = self.convert((from, value), ty, span)?;
                let value =
                    if *operator == U::Minus { self.frame.code.negate(value) } else { value };
                Ok(Operand::value(ty, value))
            }
        }
    }

    pub(super) fn truth(&mut self, flag: Value) -> Operand {
        Operand::value(Type::INT, self.frame.code.convert(flag, Scalar::I32, Unsigned))
    }

    pub(super) fn binary(
        &mut self,
        binary: &'a ast::BinaryOperatorExpression,
        span: Span,
    ) -> Result<Operand> {
        if let Some(flag) = self.binary_flag(binary, span)? {
            return Ok(self.truth(flag));
        }
        let operator = &binary.operator.node;
        if *operator == B::Assign {
            let source = self.rvalue(&binary.rhs)?;
            let target = self.lvalue(&binary.lhs)?;
            return self.assign(target, source, span);
        }
        if let Some(applied) = applied_by(operator) {
            let rhs = self.scalar(&binary.rhs)?;
            let target = self.lvalue(&binary.lhs)?;
            let old = self.read(target, span)?;
            let (ty, new) = self.arithmetic(&applied, old, rhs, span)?;
            return self.assign(target, Operand::value(ty, new), span);
        }
        if *operator == B::Index {
            return self.subscript(binary, span);
        }
        let (lhs, rhs) = (self.scalar(&binary.lhs)?, self.scalar(&binary.rhs)?);
        let (ty, value) = self.arithmetic(operator, lhs, rhs, span)?;
        Ok(Operand::value(ty, value))
    }

    fn subscript(
        &mut self,
        binary: &'a ast::BinaryOperatorExpression,
        span: Span,
    ) -> Result<Operand> {
        let base = self.expression(&binary.lhs)?;
        let (lhs, rhs) = (self.read(base, binary.lhs.span)?, self.scalar(&binary.rhs)?);
        let pointer = self.arithmetic(&B::Plus, lhs, rhs, span)?;
        let mut element = self.dereference(pointer, span)?;
        element.inherit_alignment(base);
        Ok(element)
    }

    /// Evaluates a comparison, `&&` or `||`; for any other operator, does nothing.
    pub(super) fn binary_flag(
        &mut self,
        binary: &'a ast::BinaryOperatorExpression,
        span: Span,
    ) -> Result<Option<Value>> {
        Ok(Some(match &binary.operator.node {
            B::LogicalAnd => self.short_circuit(binary, false)?,
            B::LogicalOr => self.short_circuit(binary, true)?,
            operator @ (B::Equals
            | B::NotEquals
            | B::Less
            | B::LessOrEqual
            | B::Greater
            | B::GreaterOrEqual) => {
                let (lhs, rhs) = (self.scalar(&binary.lhs)?, self.scalar(&binary.rhs)?);
                self.compare(operator, lhs, rhs, span)?
            }
            _ => return Ok(None),
        }))
    }

    /// The right side runs unless the left one is `decisive`.
    fn short_circuit(
        &mut self,
        binary: &'a ast::BinaryOperatorExpression,
        decisive: bool,
    ) -> Result<Value> {
        let lhs = self.flag(&binary.lhs)?;
        match lhs {
            Value::Int(_, holds) if (holds != 0) == decisive => {
                return self.unevaluated(|sema| sema.flag(&binary.rhs)).map(|_| lhs);
            }
            Value::Int(..) => return self.flag(&binary.rhs),
            _ => {}
        }
        let [undecided, end] = self.labels();
        let code = &mut self.frame.code;
        let result = code.new_register(Scalar::I8);
        code.set(result, Value::Int(Scalar::I8, decisive.into()));
        let (then, otherwise) = if decisive { (end, undecided) } else { (undecided, end) };
        code.branch(lhs, then, otherwise);
        code.place(undecided);
        let rhs = self.flag(&binary.rhs)?;
        let code = &mut self.frame.code;
        let rhs = code.convert(rhs, Scalar::I8, Unsigned);
        code.set(result, rhs);
        code.place(end);
        let result = code.get(result, Scalar::I8);
        Ok(code.is_nonzero(result))
    }

    pub(super) fn compare(
        &mut self,
        operator: &B,
        lhs: Typed,
        rhs: Typed,
        span: Span,
    ) -> Result<Value> {
        let ty = match (lhs.0.is_arithmetic(), rhs.0.is_arithmetic()) {
            (true, true) => lhs.0.balanced_with(rhs.0),
            (true, false) => rhs.0,
            (false, _) => lhs.0,
        };
        let (a, b) = (self.convert(lhs, ty, span)?, self.convert(rhs, ty, span)?);
        let sign = ty.signedness();
        let (comparison, a, b) = match operator {
            B::Equals => (Comparison::Equal, a, b),
            B::Less => (Comparison::Less(sign), a, b),
            B::Greater => (Comparison::Less(sign), b, a),
            B::LessOrEqual => (Comparison::LessOrEqual(sign), a, b),
            B::GreaterOrEqual => (Comparison::LessOrEqual(sign), b, a),
            _ => (Comparison::NotEqual, a, b),
        };
        Ok(self.frame.code.compare(comparison, a, b))
    }

    pub(super) fn arithmetic(
        &mut self,
        operator: &B,
        lhs: Typed,
        rhs: Typed,
        span: Span,
    ) -> Result<Typed> {
        match (operator, lhs.0.kind, rhs.0.kind) {
            (B::Plus, Kind::Integer(..), Kind::Pointer(_)) => {
                self.arithmetic(operator, rhs, lhs, span)
            }
            (B::Plus | B::Minus, Kind::Pointer(pointee), Kind::Integer(..)) => {
                let size = self.size_of(self.types[pointee], span)?;
                let code = &mut self.frame.code;
                let count = code.convert(rhs.1, Scalar::I64, rhs.0.signedness());
                let bytes = code.binary(BinaryOp::Multiply, count, size);
                let bytes = if *operator == B::Minus { code.negate(bytes) } else { bytes };
                Ok((lhs.0, code.offset(lhs.1, bytes)))
            }
            (B::Minus, Kind::Pointer(pointee), Kind::Pointer(_)) => {
                let size = self.size_of(self.types[pointee], span)?;
                let code = &mut self.frame.code;
                let [a, b] = [lhs.1, rhs.1].map(|side| code.convert(side, Scalar::I64, Unsigned));
                let bytes = code.binary(BinaryOp::Subtract, a, b);
                Ok((Type::LONG, code.binary(BinaryOp::Divide(Signed), bytes, size)))
            }
            _ => {
                let (ty, op) = self.numeric_operation(operator, lhs.0, rhs.0, span)?;
                let (a, b) = (self.convert(lhs, ty, span)?, self.convert(rhs, ty, span)?);
                Ok((ty, self.frame.code.binary(op, a, b)))
            }
        }
    }

    /// The type in which an operator works on two numbers, and the instruction for it.
    pub(super) fn numeric_operation(
        &self,
        operator: &B,
        lhs: Type,
        rhs: Type,
        span: Span,
    ) -> Result<(Type, BinaryOp)> {
        let takes_floats = matches!(operator, B::Plus | B::Minus | B::Multiply | B::Divide);
        let fits = |ty: Type| if takes_floats { ty.is_arithmetic() } else { ty.is_integer() };
        if !fits(lhs) || !fits(rhs) {
            let (lhs, rhs) = (self.types.show(lhs), self.types.show(rhs));
            return error(span, format!("this operator does not apply to {lhs} and {rhs}"));
        }
        let is_shift = matches!(operator, B::ShiftLeft | B::ShiftRight);
        let ty = if is_shift { lhs.promoted() } else { lhs.balanced_with(rhs) };
        let op = match operator {
            B::Plus => BinaryOp::Add,
            B::Minus => BinaryOp::Subtract,
            B::Multiply => BinaryOp::Multiply,
            B::Divide => BinaryOp::Divide(ty.signedness()),
            B::Modulo => BinaryOp::Remainder(ty.signedness()),
            B::ShiftLeft => BinaryOp::ShiftLeft,
            B::ShiftRight => BinaryOp::ShiftRight(ty.signedness()),
            B::BitwiseAnd => BinaryOp::And,
            B::BitwiseOr => BinaryOp::Or,
            B::BitwiseXor => BinaryOp::Xor,
            _ => return error(span, "expected an arithmetic operator"),
        };
        Ok((ty, op))
    }
}
