//! Computes a plan's quantities from the front end's operands, each term once.

use std::cell::RefCell;

use super::word::{Code, Word, values};
use super::{Builder, Callee, Routine};
use crate::abi::Signature;
use crate::abi::structs::Slot;
use crate::clause::BinaryOp;
use crate::error::{Result, error};
use crate::layout::Scalar;
use crate::plan::{Local, Plan, Quantity, Term, TermId};

pub(super) struct Evaluator<'a, B: Builder> {
    pub builder: &'a B,
    pub plan: &'a Plan,
    operands: &'a [B::Value],
    /// The list's frame, which knows the device.
    pub frame: Option<Word<'a, B>>,
    known: RefCell<Vec<Option<B::Value>>>,
    /// The known terms in order, so that those of a branch or loop body can be forgotten after it.
    trail: RefCell<Vec<TermId>>,
}

impl<'a, B: Builder> Evaluator<'a, B> {
    /// Makes every check that can fail, so that nothing is emitted for a directive that has an error.
    pub fn new(builder: &'a B, plan: &'a Plan, operands: &'a [B::Value]) -> Result<Self> {
        builder.check()?;
        let mismatch = |message: String| {
            Err(error!(OperandMismatch, "{message}").with_span(plan.span.clone()))
        };
        if operands.len() != plan.operands.len() {
            return mismatch(format!(
                "the plan takes {} operands, not {}",
                plan.operands.len(),
                operands.len()
            ));
        }
        let mut pairs = plan.operands.iter().zip(operands);
        if let Some((operand, _)) =
            pairs.find(|&(operand, &value)| !builder.has_type(value, operand.scalar))
        {
            return mismatch(format!(
                "the operand `{}` must be of type {:?}",
                operand.name, operand.scalar
            ));
        }
        plan.terms.symbols().try_for_each(|name| builder.check_symbol(name))?;
        let known = RefCell::new(vec![None; plan.terms.len()]);
        Ok(Self { builder, plan, operands, frame: None, known, trail: RefCell::default() })
    }

    pub fn get(&self, quantity: Quantity) -> Word<'a, B> {
        match quantity.term.map(|term| self.term(term)) {
            None => self.builder.number(quantity.constant),
            Some(term) if quantity.constant == 0 => term,
            Some(term) => term + quantity.constant,
        }
    }

    /// Runs `body` in a region of code whose values later code cannot use.
    pub fn scoped<T>(&self, locals: &[(Local, Word<'a, B>)], body: impl FnOnce() -> T) -> T {
        let mark = self.trail.borrow().len();
        locals.iter().for_each(|&(local, word)| self.remember(local, word));
        let result = body();
        let mut known = self.known.borrow_mut();
        self.trail.borrow_mut().drain(mark..).for_each(|term| known[term.index()] = None);
        result
    }

    fn remember(&self, id: TermId, word: Word<'a, B>) {
        self.known.borrow_mut()[id.index()] = Some(word.value);
        self.trail.borrow_mut().push(id);
    }

    fn term(&self, id: TermId) -> Word<'a, B> {
        let known = self.known.borrow()[id.index()];
        known.map(|value| self.builder.word(value)).unwrap_or_else(|| {
            let word = self.compute(&self.plan.terms[id]);
            self.remember(id, word);
            word
        })
    }

    fn compute(&self, term: &Term) -> Word<'a, B> {
        let builder = self.builder;
        match *term {
            Term::Operand(index) => {
                builder.word(builder.widen(self.operands[index], self.plan.operands[index].scalar))
            }
            Term::Local(..) => {
                unreachable!("the planner uses a local only inside its loop or walk")
            }
            Term::Symbol(ref name) => builder.word(builder.symbol(name)),
            Term::Load(scalar, address) => match i32::try_from(address.constant) {
                Ok(offset) => self.get(address.run_time_part()).get(Slot(scalar, offset)),
                Err(_) => self.get(address).get(Slot(scalar, 0)),
            },
            Term::Convert(scalar, word) => {
                builder.word(builder.widen(builder.narrow(self.get(word).value, scalar), scalar))
            }
            Term::Binary(op, a, b) => self.get(a).binary(op, self.get(b)),
            Term::Select([condition, then, otherwise]) => {
                let condition = self.get(condition);
                if self.is_cheap(then, 2) && self.is_cheap(otherwise, 2) {
                    return condition.select(self.get(then), self.get(otherwise));
                }
                condition.branch(|taken| {
                    [self.scoped(&[], || self.get(if taken { then } else { otherwise }))]
                })[0]
            }
            Term::Call(ref parts) => {
                let words: Vec<_> = parts.iter().map(|&part| self.get(part)).collect();
                let signature = Signature {
                    parameters: &vec![Scalar::I64; parts.len() - 1],
                    result: Some(Scalar::I64),
                };
                builder.word(builder.call(
                    Callee::Address(words[0].value),
                    signature,
                    &values(&words[1..]),
                ))
            }
            Term::InOneBlock(begin, end) => {
                builder.run(Routine::InOneBlock, &[self.list(), self.get(begin), self.get(end)])
            }
            Term::AnyPresent(parts) => {
                let [first, count, stride] = parts.map(|part| self.get(part));
                builder.run(Routine::AnyPresent, &[self.list(), first, count, stride])
            }
        }
    }

    fn list(&self) -> Word<'a, B> {
        self.frame.expect("only a list asks about the device, and it has a frame")
    }

    /// Whether computing it takes only a little arithmetic, so that it is safe on either path.
    fn is_cheap(&self, quantity: Quantity, depth: u32) -> bool {
        quantity.term.is_none_or(|term| match self.plan.terms[term] {
            _ if self.known.borrow()[term.index()].is_some() => true,
            Term::Operand(_) => true,
            Term::Binary(BinaryOp::Div | BinaryOp::Rem, ..) => false,
            Term::Binary(_, a, b) => {
                depth > 0 && self.is_cheap(a, depth - 1) && self.is_cheap(b, depth - 1)
            }
            _ => false,
        })
    }
}
