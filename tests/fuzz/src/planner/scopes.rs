//! A back end that makes no code, and checks that each value dominates its uses.

use std::cell::{Cell, RefCell};

use omp_map::abi::Signature;
use omp_map::clause::BinaryOp;
use omp_map::emit::{Builder, Callee, Constant};
use omp_map::layout::Scalar;

/// A value is the number of the scope that made it. The function's own is 0.
#[derive(Default)]
pub struct Scopes {
    open: RefCell<Vec<usize>>,
    latest: Cell<usize>,
}

impl Scopes {
    fn instruction(&self, operands: &[usize]) -> usize {
        let open = self.open.borrow();
        assert!(operands.iter().all(|scope| *scope == 0 || open.contains(scope)));
        open.last().copied().unwrap_or(0)
    }

    fn nested<const N: usize>(&self, body: impl FnOnce() -> [usize; N]) {
        self.latest.set(self.latest.get() + 1);
        self.open.borrow_mut().push(self.latest.get());
        self.instruction(&body());
        self.open.borrow_mut().pop();
    }
}

impl Builder for Scopes {
    type Value = usize;

    fn has_type(&self, _: usize, _: Scalar) -> bool {
        true
    }

    fn widen(&self, value: usize, _: Scalar) -> usize {
        self.instruction(&[value])
    }

    fn narrow(&self, word: usize, _: Scalar) -> usize {
        self.instruction(&[word])
    }

    fn int(&self, _: i64) -> usize {
        self.instruction(&[])
    }

    fn binary(&self, _: BinaryOp, a: usize, b: usize) -> usize {
        self.instruction(&[a, b])
    }

    fn select(&self, condition: usize, then: usize, otherwise: usize) -> usize {
        self.instruction(&[condition, then, otherwise])
    }

    fn load(&self, _: Scalar, address: usize, _: i32) -> usize {
        self.instruction(&[address])
    }

    fn store(&self, _: Scalar, address: usize, _: i32, word: usize) {
        self.instruction(&[address, word]);
    }

    fn stack_slot(&self, _: u32, align: u32) -> usize {
        assert!(align.is_power_of_two());
        self.instruction(&[])
    }

    fn constant(&self, _: &Constant) -> usize {
        self.instruction(&[])
    }

    fn symbol(&self, _: &str) -> usize {
        self.instruction(&[])
    }

    fn call(&self, callee: Callee<'_, usize>, signature: Signature<'_>, words: &[usize]) -> usize {
        assert_eq!(words.len(), signature.parameters.len());
        if let Callee::Address(address) = callee {
            self.instruction(&[address]);
        }
        self.instruction(words)
    }

    fn branch<const N: usize>(
        &self,
        condition: usize,
        mut arm: impl FnMut(bool) -> [usize; N],
    ) -> [usize; N] {
        self.nested(|| arm(true));
        self.nested(|| arm(false));
        [self.instruction(&[condition]); N]
    }

    fn repeat<const N: usize>(
        &self,
        state: [usize; N],
        mut condition: impl FnMut([usize; N]) -> usize,
        mut body: impl FnMut([usize; N]) -> [usize; N],
    ) -> [usize; N] {
        let state = [self.instruction(&state); N];
        self.instruction(&[condition(state)]);
        self.nested(|| body(state));
        state
    }
}
