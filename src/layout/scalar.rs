//! The types that fit in a machine word.

/// An integer, a floating-point number or an address. Every supported target has 64-bit addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names are Rust's own")]
pub enum Scalar {
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
    Pointer,
}

impl Scalar {
    /// Every scalar, in declaration order.
    pub const ALL: [Self; 11] = {
        use Scalar::*;
        [I8, I16, I32, I64, U8, U16, U32, U64, F32, F64, Pointer]
    };

    /// The size in bytes, which is also the alignment.
    pub const fn size(self) -> u64 {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 | Self::Pointer => 8,
        }
    }

    /// Whether widening to a word repeats the top bit.
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// Whether this is `F32` or `F64`.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Keeps the bits of `word` that this type holds, and widens them again.
    pub const fn wrap(self, word: i64) -> i64 {
        let unused = 64 - 8 * self.size();
        if self.is_signed() {
            word << unused >> unused
        } else {
            ((word as u64) << unused >> unused) as i64
        }
    }
}
