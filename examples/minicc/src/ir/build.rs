//! Appends instructions to a function, unless they fold to constants.

use super::Signedness::Unsigned;
use super::constant::{fold_binary, fold_comparison, fold_conversion, fold_negation};
use super::*;

impl Inst {
    pub fn ends_block(&self) -> bool {
        matches!(self, Self::Jump(_) | Self::Branch { .. } | Self::Switch { .. } | Self::Return(_))
    }
}

impl Function {
    pub fn new_local(&mut self, size: u64, align: u64, register: Option<Scalar>) -> LocalId {
        let register = register.filter(|&scalar| scalar != Scalar::F80);
        self.locals.push(Local { size, align, register, is_assigned: false });
        LocalId(self.locals.len() - 1)
    }

    pub fn new_register(&mut self, scalar: Scalar) -> LocalId {
        self.new_local(scalar.size(), scalar.size(), Some(scalar))
    }

    pub fn new_label(&mut self) -> Label {
        self.label_count += 1;
        Label(self.label_count - 1)
    }

    pub fn new_temp(&mut self, scalar: Scalar) -> Temp {
        self.temp_count += 1;
        Temp { index: self.temp_count - 1, scalar }
    }

    /// Whether the last block still lacks its ending.
    pub fn is_open(&self) -> bool {
        !self.insts.last().is_some_and(Inst::ends_block)
    }

    /// Where the next instruction goes. If the last block has ended, that is in a new one.
    pub fn position(&mut self) -> usize {
        if !self.is_open() {
            let unreachable = self.new_label();
            self.insts.push(Inst::Label(unreachable));
        }
        self.insts.len()
    }

    pub fn push(&mut self, inst: Inst) {
        self.position();
        self.insts.push(inst);
    }

    /// Starts a block, into which the one before falls through.
    pub fn place(&mut self, label: Label) {
        self.jump(label);
        self.insts.push(Inst::Label(label));
    }

    pub fn jump(&mut self, label: Label) {
        if self.is_open() {
            self.insts.push(Inst::Jump(label));
        }
    }

    pub fn branch(&mut self, flag: Value, then: Label, otherwise: Label) {
        match flag {
            Value::Int(_, value) => self.jump(if value != 0 { then } else { otherwise }),
            _ => self.push(Inst::Branch { flag, then, otherwise }),
        }
    }

    pub fn define(&mut self, scalar: Scalar, op: Op) -> Value {
        let temp = self.new_temp(scalar);
        self.push(Inst::Define(temp, op));
        Value::Temp(temp)
    }

    pub fn get(&mut self, local: LocalId, scalar: Scalar) -> Value {
        self.define(scalar, Op::Get(local))
    }

    pub fn set(&mut self, local: LocalId, value: Value) {
        self.locals[local.0].is_assigned = true;
        self.push(Inst::Set(local, value));
    }

    pub fn address_of(&mut self, local: LocalId) -> Value {
        self.locals[local.0].register = None;
        self.define(Scalar::Pointer, Op::AddressOf(local))
    }

    pub fn offset(&mut self, pointer: Value, bytes: Value) -> Value {
        match (pointer, bytes) {
            (_, Value::Int(_, 0)) => pointer,
            (Value::Address(symbol, a), Value::Int(_, b)) => {
                Value::Address(symbol, a.wrapping_add(b))
            }
            (Value::Int(scalar, a), Value::Int(_, b)) => Value::Int(scalar, a.wrapping_add(b)),
            _ => self.define(Scalar::Pointer, Op::Offset(pointer, bytes)),
        }
    }

    pub fn negate(&mut self, value: Value) -> Value {
        let scalar = value.scalar();
        if !scalar.is_float() {
            return self.binary(BinaryOp::Subtract, Value::Int(scalar, 0), value);
        }
        fold_negation(value).unwrap_or_else(|| self.define(scalar, Op::Negate(value)))
    }

    pub fn binary(&mut self, op: BinaryOp, lhs: Value, rhs: Value) -> Value {
        fold_binary(op, lhs, rhs)
            .unwrap_or_else(|| self.define(lhs.scalar(), Op::Binary(op, lhs, rhs)))
    }

    pub fn compare(&mut self, comparison: Comparison, lhs: Value, rhs: Value) -> Value {
        match fold_comparison(comparison, lhs, rhs) {
            Some(holds) => Value::Int(Scalar::Flag, holds.into()),
            None => self.define(Scalar::Flag, Op::Compare(comparison, lhs, rhs)),
        }
    }

    pub fn is_nonzero(&mut self, value: Value) -> Value {
        self.compare(Comparison::NotEqual, value, Value::number(value.scalar(), 0))
    }

    /// `signedness` is that of the integer, or of the source when both are integers.
    pub fn convert(&mut self, value: Value, to: Scalar, signedness: Signedness) -> Value {
        let pair = [value.scalar(), to];
        match fold_conversion(value, to, signedness) {
            _ if value.scalar() == to => value,
            Some(constant) => constant,
            _ if pair.contains(&Scalar::Pointer) && !pair.contains(&Scalar::I64) => {
                let word = self.convert(value, Scalar::I64, signedness);
                self.convert(word, to, signedness)
            }
            _ => self.define(to, Op::Convert(value, signedness)),
        }
    }

    /// The same bits as another scalar of the same size.
    pub fn reinterpret(&mut self, value: Value, to: Scalar) -> Value {
        if value.scalar().is_float() == to.is_float() {
            return self.convert(value, to, Unsigned);
        }
        self.define(to, Op::Reinterpret(value))
    }
}
