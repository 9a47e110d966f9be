//! The `__builtin_` names that glibc's macros expand to.

use lang_c::ast::BinaryOperator as B;
use lang_c::span::Span;

use super::constant::{float_of, integer_of};
use super::operator::Typed;
use super::place::Operand;
use super::scope::Entity;
use super::types::{Kind, Type};
use super::{Expr, Sema};
use crate::diagnostic::{Result, unsupported};
use crate::ir::Signedness::{Signed, Unsigned};
use crate::ir::{BinaryOp, Comparison, Scalar, Value};

impl<'a> Sema<'a> {
    pub(super) fn declare_builtins(&mut self) {
        let va_list = Entity::Typedef(Type::new(Kind::Unsupported("va_list", 24, 8)));
        self.scopes.innermost().names.insert("__builtin_va_list", va_list);
    }

    /// Lowers a call of `__builtin_NAME`, unless it stands for a library function.
    pub(super) fn builtin(
        &mut self,
        name: &str,
        arguments: &'a [Expr],
        span: Span,
    ) -> Result<Option<Operand>> {
        Ok(Some(match (name, arguments) {
            ("inff" | "huge_valf", []) => float_of(Value::float(Scalar::F32, f64::INFINITY)),
            ("inf" | "huge_val", []) => float_of(Value::float(Scalar::F64, f64::INFINITY)),
            ("infl" | "huge_vall", []) => float_of(Value::float(Scalar::F80, f64::INFINITY)),
            ("nanf", [_]) => float_of(Value::float(Scalar::F32, f64::NAN)),
            ("nan", [_]) => float_of(Value::float(Scalar::F64, f64::NAN)),
            ("expect", [value, _]) => Operand::value(Type::LONG, self.long(value)?),
            ("constant_p", [_]) => integer_of(Type::INT, 0),
            ("alignof", [size_of]) => {
                let ty = self.sized_type(size_of)?;
                integer_of(Type::SIZE, self.types.align(ty).into())
            }
            ("unreachable" | "trap", []) => {
                self.call_libc("abort", &[], &[], span);
                Operand::VOID
            }
            ("alloca", _) => return unsupported(span, "`alloca`; declare a variable-length array"),
            ("isnan" | "isinf" | "isinf_sign" | "isfinite" | "isnormal" | "signbit", [number]) => {
                let bits = self.float_bits(number)?;
                Operand::value(Type::INT, self.classified(name, bits))
            }
            ("fpclassify", [classes @ .., number]) if classes.len() == 5 => {
                let bits = self.float_bits(number)?;
                let mut sum = (Type::INT, Value::Int(Scalar::I32, 0));
                let tests = ["isnan", "isinf", "isnormal", "issubnormal", "iszero"];
                for (test, class) in tests.into_iter().zip(classes) {
                    let (holds, class) = (self.classified(test, bits), self.integer(class)?);
                    let term = self.arithmetic(&B::Multiply, (Type::INT, holds), class, span)?;
                    sum = self.arithmetic(&B::Plus, sum, term, span)?;
                }
                Operand::value(sum.0, sum.1)
            }
            (_, [lhs, rhs]) if let Some((operators, negated)) = quiet_comparison(name) => {
                let (lhs, rhs): (Typed, Typed) = (self.scalar(lhs)?, self.scalar(rhs)?);
                let mut flag = Value::Int(Scalar::Flag, negated.into());
                for operator in operators {
                    let holds = self.compare(operator, lhs, rhs, span)?;
                    flag = self.frame.code.binary(BinaryOp::Xor, flag, holds);
                }
                self.truth(flag)
            }
            _ => return Ok(None),
        }))
    }

    fn float_bits(&mut self, number: &'a Expr) -> Result<Value> {
        let (_, value) = self.scalar(number)?;
        if !matches!(value.scalar(), Scalar::F32 | Scalar::F64) {
            return unsupported(number.span, "classifying anything but a `float` or a `double`");
        }
        Ok(self.frame.code.reinterpret(value, Scalar::integer(value.scalar().size())))
    }

    /// Each class of numbers is a range of magnitudes, once they are read as integers.
    fn classified(&mut self, test: &str, bits: Value) -> Value {
        let scalar = bits.scalar();
        let (normal, infinity, largest) = match scalar {
            Scalar::I32 => (1 << 23, 0xff << 23, i32::MAX.into()),
            _ => (1 << 52, 0x7ff << 52, i64::MAX),
        };
        let (low, high) = match test {
            "iszero" => (0, 0),
            "issubnormal" => (1, normal - 1),
            "isnormal" => (normal, infinity - 1),
            "isfinite" => (0, infinity - 1),
            "isnan" => (infinity + 1, largest),
            _ => (infinity, infinity),
        };
        let code = &mut self.frame.code;
        let negative = code.compare(Comparison::Less(Signed), bits, Value::Int(scalar, 0));
        let negative = code.convert(negative, Scalar::I32, Unsigned);
        let magnitude = code.binary(BinaryOp::And, bits, Value::Int(scalar, largest));
        let above = code.binary(BinaryOp::Subtract, magnitude, Value::Int(scalar, low));
        let inside =
            code.compare(Comparison::LessOrEqual(Unsigned), above, Value::Int(scalar, high - low));
        let inside = code.convert(inside, Scalar::I32, Unsigned);
        match test {
            "signbit" => negative,
            "isinf_sign" => {
                let all_ones = code.negate(negative);
                let sign = code.binary(BinaryOp::Or, all_ones, Value::Int(Scalar::I32, 1));
                code.binary(BinaryOp::Multiply, inside, sign)
            }
            _ => inside,
        }
    }
}

/// Comparisons of which at most one holds, and whether the built-in asks that none does.
fn quiet_comparison(name: &str) -> Option<(&'static [B], bool)> {
    Some(match name {
        "isgreater" => (&[B::Greater], false),
        "isgreaterequal" => (&[B::GreaterOrEqual], false),
        "isless" => (&[B::Less], false),
        "islessequal" => (&[B::LessOrEqual], false),
        "islessgreater" => (&[B::Less, B::Greater], false),
        "isunordered" => (&[B::Less, B::GreaterOrEqual], true),
        _ => return None,
    })
}
