//! Integers and addresses that are known only at run time.

use std::sync::Arc;

use super::{Iteration, OperandId, Place};
use crate::layout::Scalar;
use crate::limits;

/// An operation on two 64-bit words. Arithmetic wraps, and a comparison gives 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    /// `a + b`
    Add,
    /// `a - b`
    Sub,
    /// `a * b`
    Mul,
    /// `a / b`, signed, rounding towards zero.
    Div,
    /// `a % b`, signed.
    Rem,
    /// `a & b`
    And,
    /// `a | b`
    Or,
    /// `a ^ b`
    Xor,
    /// `a << b`
    Shl,
    /// `a >> b`, repeating the sign bit.
    Shr,
    /// `a == b`
    Equal,
    /// `a != b`
    NotEqual,
    /// `a < b`, signed.
    Less,
    /// `a <= b`, signed.
    LessOrEqual,
    /// `a < b`, unsigned.
    Below,
}

impl BinaryOp {
    /// Every operation, in declaration order.
    pub const ALL: [Self; 15] = {
        use BinaryOp::*;
        [Add, Sub, Mul, Div, Rem, And, Or, Xor, Shl, Shr, Equal, NotEqual, Less, LessOrEqual, Below]
    };

    /// The result for two known words, unless it is a division by zero or a shift out of range.
    pub fn apply(self, a: i64, b: i64) -> Option<i64> {
        Some(match self {
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::Div => a.checked_div(b)?,
            Self::Rem => a.checked_rem(b)?,
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Shl => a.checked_shl(b.try_into().ok()?)?,
            Self::Shr => a.checked_shr(b.try_into().ok()?)?,
            Self::Equal => (a == b).into(),
            Self::NotEqual => (a != b).into(),
            Self::Less => (a < b).into(),
            Self::LessOrEqual => (a <= b).into(),
            Self::Below => ((a as u64) < b as u64).into(),
        })
    }
}

/// How deep and how large a tree is. A tree past the limits is replaced by a marker, so that
/// nothing which walks or drops one can run out of stack or time.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Weight {
    depth: u32,
    size: u32,
}

impl Weight {
    pub(super) const PAST_LIMITS: Self = Self { depth: limits::EXPRESSION_DEPTH, size: 0 };

    pub(super) fn above(children: impl IntoIterator<Item = Self>) -> Option<Self> {
        let weight = children.into_iter().fold(Self { depth: 1, size: 1 }, |sum, child| Self {
            depth: sum.depth.max(child.depth + 1),
            size: sum.size.saturating_add(child.size.max(1)),
        });
        (weight.depth <= limits::EXPRESSION_DEPTH && weight.size <= limits::EXPRESSION_SIZE)
            .then_some(weight)
    }
}

/// A 64-bit integer or address: a bound, a device number, a condition.
///
/// A front end usually evaluates the source expression itself and passes the result as an
/// [operand](super::Directive::operand). It builds a tree, with Rust's arithmetic operators and
/// the methods here, for what depends on a mapper's variable or on an iterator.
#[derive(Clone, Debug)]
#[must_use]
pub struct Expr {
    pub(crate) kind: ExprKind,
    pub(super) weight: Weight,
}

#[derive(Clone, Debug)]
pub(crate) enum ExprKind {
    Constant(i64),
    Operand(OperandId, Arc<str>),
    Iterator(Iteration),
    Symbol(Arc<str>),
    ValueOf(Place),
    AddressOf(Place),
    Load(Scalar, Arc<Expr>),
    Convert(Scalar, Arc<Expr>),
    Binary(BinaryOp, Arc<[Expr; 2]>),
    Select(Arc<[Expr; 3]>),
    /// The function, then its arguments.
    Call(Arc<[Expr]>),
    PastLimits,
}

impl Expr {
    pub(super) fn new(kind: ExprKind) -> Self {
        let above = |children: &[Expr]| Weight::above(children.iter().map(|child| child.weight));
        let weight = match &kind {
            ExprKind::ValueOf(place) | ExprKind::AddressOf(place) => {
                Weight::above([place.weight()])
            }
            ExprKind::Iterator(iteration) => above(iteration.bounds()),
            ExprKind::Load(_, inner) | ExprKind::Convert(_, inner) => Weight::above([inner.weight]),
            ExprKind::Binary(_, children) => above(&children[..]),
            ExprKind::Select(children) => above(&children[..]),
            ExprKind::Call(children) => above(children),
            _ => Some(Weight::default()),
        };
        match weight {
            Some(weight) => Self { kind, weight },
            None => Self { kind: ExprKind::PastLimits, weight: Weight::PAST_LIMITS },
        }
    }

    /// The address of a global variable or function of the module being emitted.
    pub fn symbol(name: &str) -> Self {
        Self::new(ExprKind::Symbol(name.into()))
    }

    /// The scalar that is stored at this address.
    pub fn load(self, scalar: Scalar) -> Self {
        Self::new(ExprKind::Load(scalar, Arc::new(self)))
    }

    /// This word cut down to an integer type, as by a cast.
    pub fn convert(self, scalar: Scalar) -> Self {
        Self::new(ExprKind::Convert(scalar, Arc::new(self)))
    }

    /// Any operation on two words.
    pub fn binary(self, op: BinaryOp, other: impl Into<Self>) -> Self {
        Self::new(ExprKind::Binary(op, Arc::new([self, other.into()])))
    }

    /// `self ? then : otherwise`. Only the chosen side is evaluated.
    pub fn select(self, then: impl Into<Self>, otherwise: impl Into<Self>) -> Self {
        Self::new(ExprKind::Select(Arc::new([self, then.into(), otherwise.into()])))
    }

    /// The result of the C function at this address, which takes and returns 64-bit words.
    ///
    /// This is the way out for a bound that no tree can express: the front end emits a function
    /// that computes it. The function must have no side effects, and up to 12 parameters.
    pub fn call(self, arguments: impl IntoIterator<Item = Self>) -> Self {
        Self::new(ExprKind::Call([self].into_iter().chain(arguments).collect()))
    }
}

impl From<i64> for Expr {
    fn from(value: i64) -> Self {
        Self::new(ExprKind::Constant(value))
    }
}

impl From<i32> for Expr {
    fn from(value: i32) -> Self {
        i64::from(value).into()
    }
}

impl From<&Expr> for Expr {
    fn from(expr: &Expr) -> Self {
        expr.clone()
    }
}

macro_rules! operators {
    ($($op:ident $method:ident),+) => {$(
        impl<T: Into<Expr>> std::ops::$op<T> for Expr {
            type Output = Expr;

            fn $method(self, other: T) -> Expr {
                self.binary(BinaryOp::$op, other)
            }
        }
    )+};
}
operators!(Add add, Sub sub, Mul mul, Div div, Rem rem);
