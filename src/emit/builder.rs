//! What the emitter needs of a back end.

use std::cell::OnceCell;

use crate::Result;
use crate::abi::{Constant, Signature, Table, TableWord};
use crate::clause::BinaryOp;
use crate::layout::Scalar;
use crate::plan::Plan;

/// Appends code to the function that a front end is compiling, or runs it on the spot.
///
/// The emitter computes with *words*: 64 bits that are an integer or an address, as each use
/// needs. A back end that tells the two apart converts between them as it goes. Control flow is
/// structured, so an interpreter can implement the trait by calling the closures as often as they
/// run. Methods take `&self` so that those closures can use the builder too.
///
/// No method fails. A back end that can go wrong remembers it, and says so in [`check`](Self::check).
pub trait Builder: Sized {
    /// A word, or one of the front end's own values on its way in or out.
    type Value: Copy;

    /// Whether code can be appended here, and nothing has gone wrong so far.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// Whether the plan suits what this builder runs on. A compiler takes any.
    fn check_plan(&self, _plan: &Plan) -> Result<()> {
        Ok(())
    }

    /// Whether [`symbol`](Self::symbol) will work for this name. A compiler leaves that to the linker.
    fn check_symbol(&self, _name: &str) -> Result<()> {
        Ok(())
    }

    /// Whether one of the front end's values has this type, signedness aside.
    fn has_type(&self, value: Self::Value, scalar: Scalar) -> bool;

    /// One of the front end's values as a word. Floating-point numbers keep their bits.
    fn widen(&self, value: Self::Value, scalar: Scalar) -> Self::Value;

    /// The reverse of [`widen`](Self::widen).
    fn narrow(&self, word: Self::Value, scalar: Scalar) -> Self::Value;

    /// A constant word.
    fn int(&self, value: i64) -> Self::Value;

    /// An operation on two words.
    fn binary(&self, op: BinaryOp, a: Self::Value, b: Self::Value) -> Self::Value;

    /// `then` if `condition` is non-zero, else `otherwise`.
    fn select(
        &self,
        condition: Self::Value,
        then: Self::Value,
        otherwise: Self::Value,
    ) -> Self::Value;

    /// The scalar at `address + offset`, which may be misaligned, as a word.
    fn load(&self, scalar: Scalar, address: Self::Value, offset: i32) -> Self::Value;

    /// Writes the low bytes of `word` at `address + offset`.
    fn store(&self, scalar: Scalar, address: Self::Value, offset: i32, word: Self::Value);

    /// The address of memory that lasts until the function returns. However often the code runs,
    /// the stack must not grow.
    fn stack_slot(&self, size: u32, align: u32) -> Self::Value;

    /// The address of read-only data that lasts as long as the program.
    fn constant(&self, constant: &Constant) -> Self::Value;

    /// The address of a table, which must last until the function returns. By default one that holds
    /// addresses is filled in on the stack; a compiler should make it a constant with relocations.
    fn table(&self, table: &Table) -> Self::Value {
        let Some(text) = table.text() else { return self.constant(table.numbers()) };
        let (text, slot) =
            (self.constant(text), self.stack_slot(8 * table.words().len() as u32, 8));
        for (offset, word) in (0..).step_by(8).zip(table.words()) {
            let word = match *word {
                TableWord::Number(number) => self.int(number),
                TableWord::Text(start) => self.binary(BinaryOp::Add, text, self.int(start.into())),
            };
            self.store(Scalar::U64, slot, offset, word);
        }
        slot
    }

    /// The address of a global variable or function, imported unless the module has it.
    fn symbol(&self, name: &str) -> Self::Value;

    /// Calls a C function. The result is a word, and is not used if the signature has none.
    fn call(
        &self,
        callee: Callee<'_, Self::Value>,
        signature: Signature<'_>,
        words: &[Self::Value],
    ) -> Self::Value;

    /// Runs `arm(true)` if `condition` is non-zero, else `arm(false)`, and gives its words.
    fn branch<const N: usize>(
        &self,
        condition: Self::Value,
        arm: impl FnMut(bool) -> [Self::Value; N],
    ) -> [Self::Value; N];

    /// Replaces `state` by `body(state)` for as long as `condition(state)` is non-zero.
    fn repeat<const N: usize>(
        &self,
        state: [Self::Value; N],
        condition: impl FnMut([Self::Value; N]) -> Self::Value,
        body: impl FnMut([Self::Value; N]) -> [Self::Value; N],
    ) -> [Self::Value; N];

    /// [`branch`](Self::branch) with arms that can fail. No arm runs after a failure.
    fn try_branch<const N: usize, E>(
        &self,
        condition: Self::Value,
        mut arm: impl FnMut(bool) -> Result<[Self::Value; N], E>,
    ) -> Result<[Self::Value; N], E> {
        let failure = OnceCell::new();
        let words = self.branch(condition, |taken| {
            attempt(&failure, || arm(taken)).unwrap_or_else(|| [self.int(0); N])
        });
        failure.into_inner().map_or(Ok(words), Err)
    }

    /// [`repeat`](Self::repeat) with closures that can fail. Neither runs after a failure.
    fn try_repeat<const N: usize, E>(
        &self,
        state: [Self::Value; N],
        mut condition: impl FnMut([Self::Value; N]) -> Result<Self::Value, E>,
        mut body: impl FnMut([Self::Value; N]) -> Result<[Self::Value; N], E>,
    ) -> Result<[Self::Value; N], E> {
        let failure = OnceCell::new();
        let state = self.repeat(
            state,
            |state| attempt(&failure, || condition(state)).unwrap_or_else(|| self.int(0)),
            |state| attempt(&failure, || body(state)).unwrap_or(state),
        );
        failure.into_inner().map_or(Ok(state), Err)
    }
}

/// Runs `work` unless there has been a failure, and keeps its own.
fn attempt<T, E>(failure: &OnceCell<E>, work: impl FnOnce() -> Result<T, E>) -> Option<T> {
    failure.get().is_none().then(work)?.map_err(|error| failure.set(error)).ok()
}

/// What a [call](Builder::call) calls.
#[derive(Clone, Copy, Debug)]
pub enum Callee<'a, V> {
    /// The function of this name, imported unless the module has it.
    Symbol(&'a str),
    /// The function at this address.
    Address(V),
}
