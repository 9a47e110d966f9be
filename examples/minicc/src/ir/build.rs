//! Appends instructions to a function, and folds constants on the way.
//!
//! That folding is also how `sema` evaluates C's constant expressions.

use super::Signedness::{Signed, Unsigned};
use super::*;

impl Value {
    pub const NULL: Value = Value::Int(Scalar::Pointer, 0);

    pub fn int(scalar: Scalar, value: i64) -> Self {
        let unused = 64 - scalar.bits();
        Self::Int(
            scalar,
            if scalar == Scalar::Flag { value & 1 } else { value << unused >> unused },
        )
    }

    pub fn float(scalar: Scalar, value: f64) -> Self {
        Self::Float(scalar, if scalar == Scalar::F32 { f64::from(value as f32) } else { value })
    }

    /// A small number, as any scalar.
    pub fn number(scalar: Scalar, value: i64) -> Self {
        if scalar.is_float() { Self::float(scalar, value as f64) } else { Self::int(scalar, value) }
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
    pub fn as_bits(self) -> Option<u64> {
        match self {
            Self::Float(Scalar::F32, value) => Some((value as f32).to_bits().into()),
            Self::Float(_, value) => Some(value.to_bits()),
            _ => self.as_integer(Unsigned).map(|bits| bits as u64),
        }
    }
}

impl Inst {
    pub fn ends_block(&self) -> bool {
        matches!(self, Self::Jump(_) | Self::Branch { .. } | Self::Switch { .. } | Self::Return(_))
    }
}

impl Function {
    pub fn new_local(&mut self, size: u64, align: u64, register: Option<Scalar>) -> LocalId {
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

    pub fn push(&mut self, inst: Inst) {
        if !self.is_open() {
            let unreachable = self.new_label();
            self.insts.push(Inst::Label(unreachable));
        }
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
        match value {
            Value::Float(_, value) => Value::Float(scalar, -value),
            _ if scalar.is_float() => self.define(scalar, Op::Negate(value)),
            _ => self.binary(BinaryOp::Subtract, Value::Int(scalar, 0), value),
        }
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
        match (value, value.as_integer(signedness)) {
            _ if value.scalar() == to => value,
            (_, Some(n)) if to == Scalar::F32 => Value::Float(to, (n as f32).into()),
            (_, Some(n)) if to == Scalar::F64 => Value::Float(to, n as f64),
            (_, Some(n)) => Value::int(to, n as i64),
            (Value::Float(_, x), _) if to.is_float() => Value::float(to, x),
            (Value::Float(_, x), _) => Value::int(to, x as i128 as i64),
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

fn fold_binary(op: BinaryOp, lhs: Value, rhs: Value) -> Option<Value> {
    let result = match (op, lhs, rhs) {
        (BinaryOp::Add, Value::Float(_, a), Value::Float(_, b)) => a + b,
        (BinaryOp::Subtract, Value::Float(_, a), Value::Float(_, b)) => a - b,
        (BinaryOp::Multiply, Value::Float(_, a), Value::Float(_, b)) => a * b,
        (BinaryOp::Divide(_), Value::Float(_, a), Value::Float(_, b)) => a / b,
        (BinaryOp::Multiply | BinaryOp::Divide(_), _, Value::Int(_, 1))
        | (BinaryOp::Add | BinaryOp::Subtract, _, Value::Int(_, 0)) => return Some(lhs),
        _ => return Some(Value::int(lhs.scalar(), fold_integers(op, lhs, rhs)? as i64)),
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

fn fold_comparison(comparison: Comparison, lhs: Value, rhs: Value) -> Option<bool> {
    let ordering = match (lhs, rhs, comparison) {
        (Value::Float(_, a), Value::Float(_, b), _) => a.partial_cmp(&b),
        (_, _, Comparison::Less(s) | Comparison::LessOrEqual(s)) => {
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
