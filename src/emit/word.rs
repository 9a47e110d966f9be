//! Operators and control flow over a [`Builder`], so that emitted logic reads like Rust.

use smallvec::SmallVec;

use super::{Builder, Callee, Constant};
use crate::OffloadMappingFlags as Flags;
use crate::abi::functions::{self, Function};
use crate::abi::structs::Slot;
use crate::clause::BinaryOp;

/// A word, with the builder that it came from.
pub(crate) struct Word<'b, B: Builder> {
    pub builder: &'b B,
    pub value: B::Value,
}

impl<B: Builder> Clone for Word<'_, B> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<B: Builder> Copy for Word<'_, B> {}

/// A word, or a constant that stands for one.
pub(crate) trait IntoWord<B: Builder>: Copy {
    fn value(self, builder: &B) -> B::Value;
}

impl<B: Builder> IntoWord<B> for Word<'_, B> {
    fn value(self, _: &B) -> B::Value {
        self.value
    }
}

impl<B: Builder> IntoWord<B> for i64 {
    fn value(self, builder: &B) -> B::Value {
        builder.int(self)
    }
}

impl<B: Builder> IntoWord<B> for Flags {
    fn value(self, builder: &B) -> B::Value {
        builder.int(self.bits() as i64)
    }
}

/// The ways to make a word from nothing.
pub(crate) trait Code: Builder {
    fn word(&self, value: Self::Value) -> Word<'_, Self> {
        Word { builder: self, value }
    }

    fn number(&self, value: impl IntoWord<Self>) -> Word<'_, Self> {
        self.word(value.value(self))
    }

    fn slot(&self, size: u32) -> Word<'_, Self> {
        self.word(self.stack_slot(size, 8))
    }

    fn c_string(&self, text: &str) -> Word<'_, Self> {
        self.word(self.constant(&Constant::new("text", [text.as_bytes(), b"\0"].concat())))
    }

    fn invoke(&self, function: Function, words: &[Word<'_, Self>]) -> Word<'_, Self> {
        self.word(self.call(Callee::Symbol(function.name), function.signature, &values(words)))
    }

    fn repeat_while<'b, const N: usize>(
        &'b self,
        state: [Word<'b, Self>; N],
        mut condition: impl FnMut([Word<'b, Self>; N]) -> Word<'b, Self>,
        mut body: impl FnMut([Word<'b, Self>; N]) -> [Word<'b, Self>; N],
    ) -> [Word<'b, Self>; N] {
        let wrap = |state: [Self::Value; N]| state.map(|value| self.word(value));
        let unwrap = |state: [Word<'b, Self>; N]| state.map(|word| word.value);
        wrap(self.repeat(
            unwrap(state),
            |state| condition(wrap(state)).value,
            |state| unwrap(body(wrap(state))),
        ))
    }
}

impl<B: Builder> Code for B {}

pub(crate) fn values<B: Builder>(words: &[Word<'_, B>]) -> SmallVec<[B::Value; 16]> {
    words.iter().map(|word| word.value).collect()
}

impl<'b, B: Builder> Word<'b, B> {
    pub fn binary(self, op: BinaryOp, other: impl IntoWord<B>) -> Self {
        self.builder.word(self.builder.binary(op, self.value, other.value(self.builder)))
    }

    pub fn equals(self, other: impl IntoWord<B>) -> Self {
        self.binary(BinaryOp::Equal, other)
    }

    /// Signed, which also orders user-space addresses.
    pub fn less_than(self, other: impl IntoWord<B>) -> Self {
        self.binary(BinaryOp::Less, other)
    }

    pub fn select(self, then: impl IntoWord<B>, otherwise: impl IntoWord<B>) -> Self {
        let builder = self.builder;
        builder.word(builder.select(self.value, then.value(builder), otherwise.value(builder)))
    }

    pub fn get(self, Slot(scalar, offset): Slot) -> Self {
        self.builder.word(self.builder.load(scalar, self.value, offset))
    }

    pub fn set(self, Slot(scalar, offset): Slot, word: impl IntoWord<B>) {
        self.builder.store(scalar, self.value, offset, word.value(self.builder));
    }

    pub fn branch<const N: usize>(self, mut arm: impl FnMut(bool) -> [Self; N]) -> [Self; N] {
        let builder = self.builder;
        builder
            .branch(self.value, |taken| arm(taken).map(|word| word.value))
            .map(|value| builder.word(value))
    }

    /// Runs `body` if this word is non-zero.
    pub fn then(self, body: impl FnMut()) {
        self.then_else(body, || {});
    }

    pub fn then_else(self, mut then: impl FnMut(), mut otherwise: impl FnMut()) {
        self.branch(|taken| {
            if taken {
                then()
            } else {
                otherwise()
            }
            []
        });
    }

    /// `then()` if this word is non-zero, else `otherwise`.
    pub fn then_or(self, mut then: impl FnMut() -> Self, otherwise: impl IntoWord<B>) -> Self {
        let otherwise = self.builder.number(otherwise);
        self.branch(|taken| [if taken { then() } else { otherwise }])[0]
    }

    /// Stops the program after a failed allocation, with this text and the C library's reason.
    pub fn stop_if_null(self, text: &str) {
        let builder = self.builder;
        self.equals(0).then(|| {
            builder.invoke(functions::PERROR, &[builder.c_string(text)]);
            builder.invoke(functions::FFLUSH, &[builder.number(0)]);
            builder.invoke(functions::ABORT, &[]);
        });
    }

    /// Runs `body` for each index below this count.
    pub fn times(self, mut body: impl FnMut(Self)) {
        let step = |[index]: [Self; 1]| {
            body(index);
            [index + 1]
        };
        self.builder.repeat_while([self.builder.number(0)], |[index]| index.less_than(self), step);
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident),+) => {$(
        impl<B: Builder, T: IntoWord<B>> std::ops::$trait<T> for Word<'_, B> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.binary(BinaryOp::$op, other)
            }
        }
    )+};
}
operators!(Add add Add, Sub sub Sub, Mul mul Mul, BitAnd bitand And, BitOr bitor Or, Shl shl Shl, Shr shr Shr);
