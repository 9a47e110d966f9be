//! Constants and their folding, which is also how `sema` evaluates C's constant expressions.

use std::ffi::{CString, c_char, c_int};

use super::Signedness::{Signed, Unsigned};
use super::{BinaryOp, Comparison, Scalar, Signedness, Value};

unsafe extern "C" {
    fn sscanf(text: *const c_char, format: *const c_char, ...) -> c_int;
}

/// The exponent field of a `long double` whose 64-bit mantissa is its value.
const EXTENDED_BIAS: i32 = 16383 + 63;
const EXTENDED_SPECIAL: u128 = 0x7fff;

/// The bits of ±`mantissa` × 2^`exponent` as a `long double`.
fn extended(is_negative: bool, mantissa: u64, exponent: i32) -> u128 {
    let shift = mantissa.leading_zeros() % 64;
    let field = if mantissa == 0 { 0 } else { exponent - shift as i32 + EXTENDED_BIAS };
    u128::from(is_negative) << 79 | (field as u128) << 64 | u128::from(mantissa << shift)
}

impl Value {
    pub const NULL: Value = Value::Int(Scalar::Pointer, 0);

    pub fn int(scalar: Scalar, value: i64) -> Self {
        let unused = 64 - scalar.bits();
        Self::Int(
            scalar,
            if scalar == Scalar::Flag { value & 1 } else { value << unused >> unused },
        )
    }

    fn from_bits(scalar: Scalar, bits: u128) -> Self {
        Self::Float(scalar, bits.to_le_bytes())
    }

    pub fn float(scalar: Scalar, value: f64) -> Self {
        let (bits, is_negative) = (value.to_bits(), value.is_sign_negative());
        let (field, fraction) = ((bits >> 52 & 0x7ff) as i32, bits & ((1 << 52) - 1));
        Self::from_bits(
            scalar,
            match (scalar, field) {
                (Scalar::F32, _) => (value as f32).to_bits().into(),
                (Scalar::F64, _) => bits.into(),
                (_, 0) => extended(is_negative, fraction, -1074),
                (_, 0x7ff) => extended(is_negative, fraction | 1 << 52, 0) | EXTENDED_SPECIAL << 64,
                _ => extended(is_negative, fraction | 1 << 52, field - 1075),
            },
        )
    }

    /// Reads a decimal or hexadecimal number. Rust has no parser for the latter, or for 80 bits.
    pub fn parse_float(scalar: Scalar, text: &str) -> Option<Self> {
        let format = match scalar {
            Scalar::F32 => c"%f",
            Scalar::F64 => c"%lf",
            _ => c"%Lf",
        };
        let (text, mut bits) = (CString::new(text).ok()?, 0u128);
        // SAFETY: both strings end in zero, and `bits` has the size and alignment of any result.
        let count = unsafe { sscanf(text.as_ptr(), format.as_ptr(), &raw mut bits) };
        (count == 1).then(|| Self::from_bits(scalar, bits & ((1 << 80) - 1)))
    }

    /// An integer of up to 64 bits, as any scalar.
    pub fn number(scalar: Scalar, value: i128) -> Self {
        match scalar {
            Scalar::F32 => Self::float(scalar, (value as f32).into()),
            Scalar::F64 => Self::float(scalar, value as f64),
            Scalar::F80 => {
                Self::from_bits(scalar, extended(value < 0, value.unsigned_abs() as u64, 0))
            }
            _ => Self::int(scalar, value as i64),
        }
    }

    pub fn size(bytes: u64) -> Self {
        Self::Int(Scalar::I64, bytes as i64)
    }

    pub fn scalar(self) -> Scalar {
        match self {
            Self::Int(scalar, _) | Self::Float(scalar, _) => scalar,
            Self::Address(..) => Scalar::Pointer,
            Self::Temp(temp) => temp.scalar,
        }
    }

    /// The number that an integer constant stands for.
    pub fn as_integer(self, signedness: Signedness) -> Option<i128> {
        let Self::Int(scalar, value) = self else { return None };
        Some(match signedness {
            Signed => value.into(),
            Unsigned => i128::from(value) & ((1 << scalar.bits()) - 1),
        })
    }

    /// The bits of a constant number, with zeros above them.
    pub fn as_bits(self) -> Option<u128> {
        match self {
            Self::Float(_, bytes) => Some(u128::from_le_bytes(bytes)),
            _ => self.as_integer(Unsigned).map(|bits| bits as u128),
        }
    }

    /// The value of a `float` or `double` constant.
    fn as_double(self) -> Option<f64> {
        match self.scalar() {
            Scalar::F32 => Some(f32::from_bits(self.as_bits()? as u32).into()),
            Scalar::F64 => Some(f64::from_bits(self.as_bits()? as u64)),
            _ => None,
        }
    }

    /// A finite `long double` constant, rounded. `<float.h>` writes its doubles this way.
    fn rounded_to_double(self) -> Option<f64> {
        let bits =
            self.as_bits().filter(|bits| bits >> 64 & EXTENDED_SPECIAL != EXTENDED_SPECIAL)?;
        let exponent = (bits >> 64 & EXTENDED_SPECIAL) as i32 - EXTENDED_BIAS;
        // In two steps, since the power of two alone can be out of range.
        let magnitude =
            bits as u64 as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2);
        Some(if bits >> 79 == 1 { -magnitude } else { magnitude })
    }
}

pub fn fold_conversion(value: Value, to: Scalar, signedness: Signedness) -> Option<Value> {
    Some(match (value.as_double(), value.scalar(), to) {
        (Some(number), ..) if to.is_float() => Value::float(to, number),
        (Some(number), ..) => Value::int(to, number as i128 as i64),
        (None, Scalar::F80, Scalar::F32 | Scalar::F64) => {
            Value::float(to, value.rounded_to_double()?)
        }
        (None, ..) => Value::number(to, value.as_integer(signedness)?),
    })
}

pub fn fold_negation(value: Value) -> Option<Value> {
    Some(Value::from_bits(value.scalar(), value.as_bits()? ^ 1 << (value.scalar().bits() - 1)))
}

/// Arithmetic on `long double` is left to run time.
pub fn fold_binary(op: BinaryOp, lhs: Value, rhs: Value) -> Option<Value> {
    let result = match (op, lhs.as_double().zip(rhs.as_double()), rhs) {
        (BinaryOp::Add, Some((a, b)), _) => a + b,
        (BinaryOp::Subtract, Some((a, b)), _) => a - b,
        (BinaryOp::Multiply, Some((a, b)), _) => a * b,
        (BinaryOp::Divide(_), Some((a, b)), _) => a / b,
        (BinaryOp::Multiply | BinaryOp::Divide(_), _, Value::Int(_, 1))
        | (BinaryOp::Add | BinaryOp::Subtract, _, Value::Int(_, 0)) => return Some(lhs),
        _ => {
            let result = fold_integers(op, lhs, rhs)?;
            return Some(Value::int(lhs.scalar(), result as i64));
        }
    };
    Some(Value::float(lhs.scalar(), result))
}

fn fold_integers(op: BinaryOp, lhs: Value, rhs: Value) -> Option<i128> {
    let signedness = match op {
        BinaryOp::Divide(s) | BinaryOp::Remainder(s) | BinaryOp::ShiftRight(s) => s,
        _ => Signed,
    };
    let (a, b) = (lhs.as_integer(signedness)?, rhs.as_integer(signedness)?);
    let distance = b as u32 % lhs.scalar().bits();
    Some(match op {
        BinaryOp::Add => a + b,
        BinaryOp::Subtract => a - b,
        BinaryOp::Multiply => a * b,
        BinaryOp::Divide(_) => a.checked_div(b)?,
        BinaryOp::Remainder(_) => a.checked_rem(b)?,
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::ShiftLeft => a << distance,
        BinaryOp::ShiftRight(_) => a >> distance,
    })
}

pub fn fold_comparison(comparison: Comparison, lhs: Value, rhs: Value) -> Option<bool> {
    let ordering = match comparison {
        _ if lhs.scalar().is_float() => lhs.as_double()?.partial_cmp(&rhs.as_double()?),
        Comparison::Less(s) | Comparison::LessOrEqual(s) => {
            Some(lhs.as_integer(s)?.cmp(&rhs.as_integer(s)?))
        }
        _ => Some(lhs.as_integer(Signed)?.cmp(&rhs.as_integer(Signed)?)),
    };
    Some(ordering.map_or(comparison == Comparison::NotEqual, |ordering| match comparison {
        Comparison::Equal => ordering.is_eq(),
        Comparison::NotEqual => ordering.is_ne(),
        Comparison::Less(_) => ordering.is_lt(),
        Comparison::LessOrEqual(_) => ordering.is_le(),
    }))
}
