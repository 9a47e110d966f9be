//! Expressions.

use super::located::{Located, Names};
use super::resolver::Resolver;
use crate::clause::{BinaryOp, Declaration, Expr, ExprKind, OperandId, Place};
use crate::error::{Error, Result, error};
use crate::layout::{BitField, Scalar};
use crate::limits::{self, CALL_ARGUMENTS, INLINED_DEPTH};

use crate::plan::data::{Quantity, Term};

pub(super) fn past_limits() -> Error {
    let (depth, size) = (limits::EXPRESSION_DEPTH, limits::EXPRESSION_SIZE);
    error!(
        LimitExceeded,
        "the expression nests more than {depth} deep, or has more than {size} operations"
    )
}

impl<'a> Resolver<'a> {
    pub fn evaluate(&mut self, expr: &Expr, names: &Names) -> Result<Quantity> {
        let value = match &expr.kind {
            &ExprKind::Constant(value) => value.into(),
            &ExprKind::Operand(id, _) => {
                let (declaration, value) = self.operand(id, names)?;
                self.expect_word(expr, self.input.types.get(declaration.ty)?.scalar())?;
                value
            }
            ExprKind::Iterator(iteration) => {
                let bound = names.iterators.iter().find(|(each, _)| each == iteration);
                bound
                    .ok_or_else(|| {
                        error!(
                            InvalidExpression,
                            "the iterator `{expr}` is used outside its clause"
                        )
                    })?
                    .1
            }
            ExprKind::Symbol(name) if name.is_empty() || name.contains('\0') => {
                return Err(error!(InvalidExpression, "{name:?} cannot be the name of a symbol"));
            }
            ExprKind::Symbol(name) => self.terms.intern(Term::Symbol(name.clone())),
            ExprKind::ValueOf(place) => {
                let located = self.locate_one(place, names)?;
                let scalar = self.expect_word(expr, self.input.types.get(located.ty)?.scalar())?;
                self.read(&located, scalar, place)?
            }
            ExprKind::AddressOf(place) => {
                let located = self.locate_one(place, names)?;
                self.expect_address(&located, place)?;
                self.address(&located)
            }
            &ExprKind::Load(scalar, ref address) => {
                self.expect_word(expr, Some(scalar))?;
                let address = self.evaluate(address, names)?;
                let value = self.terms.load(scalar, address);
                self.terms.guarded(names.guard(), value)
            }
            &ExprKind::Convert(scalar, ref inner) => {
                self.expect_word(expr, Some(scalar))?;
                let inner = self.evaluate(inner, names)?;
                self.terms.convert(scalar, inner)
            }
            &ExprKind::Binary(op, ref sides) => {
                let (a, b) = (self.evaluate(&sides[0], names)?, self.evaluate(&sides[1], names)?);
                if b.as_constant()
                    .is_some_and(|b| op.apply(a.as_constant().unwrap_or(0), b).is_none())
                {
                    return Err(error!(
                        InvalidExpression,
                        "`{expr}` divides by zero, overflows or shifts too far"
                    ));
                }
                let value = self.terms.binary(op, a, b);
                // Behind a null pointer every member reads as 0, which must not become a divisor.
                let divides = matches!(op, BinaryOp::Div | BinaryOp::Rem) && b.term.is_some();
                self.terms.guarded(names.guard().filter(|_| divides), value)
            }
            ExprKind::Select(parts) => {
                let condition = self.evaluate(&parts[0], names)?;
                let then = self.evaluate(&parts[1], names)?;
                let otherwise = self.evaluate(&parts[2], names)?;
                self.terms.select(condition, then, otherwise)
            }
            ExprKind::Call(parts) if parts.len() > 1 + CALL_ARGUMENTS => {
                return Err(error!(
                    LimitExceeded,
                    "a call in a bound takes up to {CALL_ARGUMENTS} arguments"
                ));
            }
            ExprKind::Call(parts) => {
                let parts =
                    parts.iter().map(|part| self.evaluate(part, names)).collect::<Result<_>>()?;
                let value = self.terms.intern(Term::Call(parts));
                self.terms.guarded(names.guard(), value)
            }
            ExprKind::PastLimits => return Err(past_limits()),
        };
        if self.terms.depth(value) > INLINED_DEPTH {
            return Err(error!(
                LimitExceeded,
                "with its mappers inlined, a bound nests more than {INLINED_DEPTH} deep"
            ));
        }
        Ok(value)
    }

    pub(super) fn operand(
        &mut self,
        id: OperandId,
        names: &Names,
    ) -> Result<(&'a Declaration, Quantity)> {
        if names.mapped.is_some() {
            return Err(error!(InvalidMapper, "a mapper cannot use a directive's variables")
                .with_help("use the mapper's own variable, constants and global symbols"));
        }
        let own = self
            .input
            .directive
            .operands
            .get(id.index)
            .filter(|_| id.directive == self.input.directive.tag);
        let declaration = own.ok_or_else(|| {
            error!(ForeignId, "the variable or operand belongs to another directive")
        })?;
        Ok((declaration, self.terms.intern(Term::Operand(id.index))))
    }

    pub fn address(&mut self, located: &Located) -> Quantity {
        self.terms.add(located.object.base, located.offset)
    }

    pub fn expect_address(&self, located: &Located, what: &dyn std::fmt::Display) -> Result<()> {
        if located.by_value {
            return Err(error!(
                NoAddress,
                "`{what}` was passed by value, so it has no storage to map"
            )
            .with_help("pass its address"));
        }
        if located.bits.is_some() {
            return Err(error!(BitField, "`{what}` is a bit-field, which has no address")
                .with_help("name the struct that holds it"));
        }
        Ok(())
    }

    /// The scalar that is stored at a place.
    pub fn read(&mut self, located: &Located, scalar: Scalar, place: &Place) -> Result<Quantity> {
        if located.by_value {
            return Ok(self.terms.guarded(
                located.condition.filter(|_| scalar == Scalar::Pointer),
                located.object.base,
            ));
        }
        let address = self.address(located);
        let mut value = match located.bits {
            None => self.terms.load(scalar, address),
            Some(bits) => self.read_bits(address, bits, scalar.is_signed())?,
        };
        value = self.terms.guarded(located.condition, value);
        value = self.terms.guarded(located.object.guard.filter(|_| located.cautious), value);
        self.terms.label(value, || located.spell(&place.into()));
        Ok(value)
    }

    /// Byte by byte, since a wider load might leave a packed struct.
    fn read_bits(
        &mut self,
        address: Quantity,
        BitField { shift, width }: BitField,
        signed: bool,
    ) -> Result<Quantity> {
        let (end, width) = (i64::from(shift + width), i64::from(width));
        if end > 64 {
            return Err(error!(
                InvalidExpression,
                "a bit-field that spans nine bytes cannot be read in a bound"
            ));
        }
        let mut word = Quantity::from(0);
        for position in 0..(end + 7) / 8 {
            let byte = self.terms.load(Scalar::U8, address.plus(position));
            let placed = self.terms.binary(BinaryOp::Shl, byte, (8 * position).into());
            word = self.terms.add(word, placed);
        }
        let top = self.terms.binary(BinaryOp::Shl, word, (64 - end).into());
        let extended = self.terms.binary(BinaryOp::Shr, top, (64 - width).into());
        let mask = if signed { -1 } else { (u64::MAX >> (64 - width)) as i64 };
        Ok(self.terms.binary(BinaryOp::And, extended, mask.into()))
    }

    fn locate_one(&mut self, place: &Place, names: &Names) -> Result<Located> {
        let located = self.locate(place, names)?;
        if !located.dimensions.is_empty() {
            return Err(error!(
                InvalidExpression,
                "the array section `{place}` cannot be part of an expression"
            ));
        }
        Ok(located)
    }

    fn expect_word(&self, expr: &Expr, scalar: Option<Scalar>) -> Result<Scalar> {
        scalar
            .filter(|scalar| !scalar.is_float())
            .ok_or_else(|| error!(InvalidExpression, "`{expr}` is not an integer or a pointer"))
    }
}
