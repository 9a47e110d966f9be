//! C's types. Sizes and offsets come from the library, which needs the same types for mapping.

mod table;

pub use table::{Member, Types};

use crate::ir::Scalar;
use crate::ir::Signedness::{self, Signed, Unsigned};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub kind: Kind,
    pub is_const: bool,
    pub is_volatile: bool,
    /// An alignment that a declaration or a typedef asks for.
    pub extra_align: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Void,
    Integer(Rank, Signedness),
    Float(Scalar),
    Pointer(Inner),
    Array(Inner, Length),
    Record(usize),
    Function(usize),
    /// A type that can be stored and mapped but not computed with: its name, size and alignment.
    Unsupported(&'static str, u32, u32),
}

/// A pointee or an element: an index into [`Types`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inner(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Rank {
    Bool,
    /// Plain `char`.
    Char,
    /// `signed char` or `unsigned char`.
    Byte,
    Short,
    Int,
    Long,
    LongLong,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Length {
    Fixed(u64),
    Variable(super::scope::VariableId),
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FunctionType {
    pub result: Type,
    pub parameters: Vec<Type>,
    pub is_variadic: bool,
    /// False for `int f()`.
    pub has_prototype: bool,
}

/// A part of an object.
#[derive(Clone, Copy)]
pub struct Field {
    pub ty: Type,
    pub offset: u64,
    pub bits: Option<Bits>,
    /// Whether it is a bit-field without a name.
    pub is_padding: bool,
}

/// Where a bit-field lies, counted from its first byte.
#[derive(Clone, Copy)]
pub struct Bits {
    pub start: u32,
    pub width: u32,
}

impl Field {
    pub fn whole(ty: Type) -> Self {
        Self { ty, offset: 0, bits: None, is_padding: false }
    }
}

impl Bits {
    pub fn bytes(self) -> std::ops::Range<u64> {
        0..u64::from((self.start + self.width).div_ceil(8))
    }

    pub fn mask(self) -> u128 {
        ((1 << self.width) - 1) << self.start
    }
}

impl Type {
    pub const VOID: Type = Type::new(Kind::Void);
    pub const BOOL: Type = Type::new(Kind::Integer(Rank::Bool, Unsigned));
    pub const CHAR: Type = Type::new(Kind::Integer(Rank::Char, Signed));
    pub const INT: Type = Type::new(Kind::Integer(Rank::Int, Signed));
    pub const UNSIGNED: Type = Type::new(Kind::Integer(Rank::Int, Unsigned));
    pub const LONG: Type = Type::new(Kind::Integer(Rank::Long, Signed));
    pub const SIZE: Type = Type::new(Kind::Integer(Rank::Long, Unsigned));
    pub const FLOAT: Type = Type::new(Kind::Float(Scalar::F32));
    pub const DOUBLE: Type = Type::new(Kind::Float(Scalar::F64));
    pub const LONG_DOUBLE: Type = Type::new(Kind::Float(Scalar::F80));

    pub const fn new(kind: Kind) -> Self {
        Self { kind, is_const: false, is_volatile: false, extra_align: None }
    }

    pub fn unqualified(self) -> Self {
        Self::new(self.kind)
    }

    pub fn scalar(self) -> Option<Scalar> {
        Some(match self.kind {
            Kind::Integer(Rank::Bool | Rank::Char | Rank::Byte, _) => Scalar::I8,
            Kind::Integer(Rank::Short, _) => Scalar::I16,
            Kind::Integer(Rank::Int, _) => Scalar::I32,
            Kind::Integer(Rank::Long | Rank::LongLong, _) => Scalar::I64,
            Kind::Float(scalar) => scalar,
            Kind::Pointer(_) => Scalar::Pointer,
            _ => return None,
        })
    }

    pub fn signedness(self) -> Signedness {
        match self.kind {
            Kind::Integer(_, signedness) => signedness,
            Kind::Pointer(_) => Unsigned,
            _ => Signed,
        }
    }

    /// Whether it is a scalar of at most eight bytes.
    pub fn is_word(self) -> bool {
        self.layout_scalar().is_some()
    }

    pub fn is_integer(self) -> bool {
        matches!(self.kind, Kind::Integer(..))
    }

    pub fn is_arithmetic(self) -> bool {
        matches!(self.kind, Kind::Integer(..) | Kind::Float(_))
    }

    /// The least and the greatest value of an integer type.
    pub fn limits(self) -> (i128, i128) {
        let count = 1i128 << self.scalar().map_or(0, Scalar::bits);
        match self.signedness() {
            _ if self.kind == Type::BOOL.kind => (0, 1),
            Signed => (-count / 2, count / 2 - 1),
            Unsigned => (0, count - 1),
        }
    }

    pub fn holds(self, value: i128) -> bool {
        (self.limits().0..=self.limits().1).contains(&value)
    }

    /// C's integer promotions.
    pub fn promoted(self) -> Self {
        match self.kind {
            Kind::Integer(rank, _) if rank < Rank::Int => Self::INT,
            _ => self.unqualified(),
        }
    }

    /// C's usual arithmetic conversions.
    pub fn balanced_with(self, other: Self) -> Self {
        let (a, b) = (self.promoted(), other.promoted());
        match (a.kind, b.kind) {
            (Kind::Integer(x, _), Kind::Integer(y, _)) => {
                let (higher, lower) = if x >= y { (a, b) } else { (b, a) };
                let is_signed = higher.signedness() == Signed && higher.holds(lower.limits().1);
                Self::new(Kind::Integer(x.max(y), if is_signed { Signed } else { Unsigned }))
            }
            _ if a == Self::LONG_DOUBLE || b == Self::LONG_DOUBLE => Self::LONG_DOUBLE,
            _ if a == Self::DOUBLE || b == Self::DOUBLE => Self::DOUBLE,
            _ => Self::FLOAT,
        }
    }

    /// The library's name for this scalar.
    pub fn layout_scalar(self) -> Option<omp_map::layout::Scalar> {
        use omp_map::layout::Scalar as S;
        let either = |signed, unsigned| if self.signedness() == Signed { signed } else { unsigned };
        Some(match self.scalar()? {
            Scalar::Flag | Scalar::I8 => either(S::I8, S::U8),
            Scalar::I16 => either(S::I16, S::U16),
            Scalar::I32 => either(S::I32, S::U32),
            Scalar::I64 => either(S::I64, S::U64),
            Scalar::F32 => S::F32,
            Scalar::F64 => S::F64,
            Scalar::F80 => return None,
            Scalar::Pointer => S::Pointer,
        })
    }
}
