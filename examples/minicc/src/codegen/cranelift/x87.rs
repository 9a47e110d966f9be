//! `long double`, which Cranelift has no type for.
//!
//! Such a value is the address of a stack slot that only its defining instruction writes. Each
//! operation is a few bytes of x87 code, called as `void operation(result, a, b)` with pointers.

use anyhow::Result;
use cranelift_codegen::ir::{
    self as clif, InstBuilder, MemFlagsData, StackSlotData, StackSlotKind, types,
};
use cranelift_module::Module;

use super::{Body, scalar_type};
use crate::ir::Signedness::{Signed, Unsigned};
use crate::ir::{BinaryOp, Comparison, Op, Scalar, Signedness, Value};

/// `fld tbyte [rsi]`
const PUSH_A: &[u8] = &[0xdb, 0x2e];
/// `fld tbyte [rdx]`
const PUSH_B: &[u8] = &[0xdb, 0x2a];
/// `fld qword [rsi]`
const PUSH_DOUBLE: &[u8] = &[0xdd, 0x06];
/// `fild qword [rsi]`
const PUSH_LONG: &[u8] = &[0xdf, 0x2e];
/// `fstp tbyte [rdi]`
const POP: &[u8] = &[0xdb, 0x3f];
/// `fstp dword [rdi]`
const POP_FLOAT: &[u8] = &[0xd9, 0x1f];
/// `fstp qword [rdi]`
const POP_DOUBLE: &[u8] = &[0xdd, 0x1f];
/// `fisttp qword [rdi]`
const POP_LONG: &[u8] = &[0xdd, 0x0f];
/// `fchs`
const NEGATE: &[u8] = &[0xd9, 0xe0];
/// `fucomip st, st(1); fstp st`
const COMPARE: &[u8] = &[0xdf, 0xe9, 0xdd, 0xd8];
/// `seta [rdi]`
const SET_LESS: &[u8] = &[0x0f, 0x97, 0x07];
/// `setae [rdi]`
const SET_LESS_OR_EQUAL: &[u8] = &[0x0f, 0x93, 0x07];
const RETURN: &[u8] = &[0xc3];

impl Body<'_, '_, '_> {
    fn extended_slot(&mut self) -> clif::Value {
        let slot = self.builder.create_sized_stack_slot(StackSlotData::new(
            StackSlotKind::ExplicitSlot,
            16,
            4,
        ));
        self.builder.ins().stack_addr(types::I64, slot, 0)
    }

    /// A slot that holds one or two words.
    fn spilled(&mut self, words: &[clif::Value]) -> clif::Value {
        let slot = self.extended_slot();
        for (index, &word) in (0..).zip(words) {
            self.builder.ins().store(MemFlagsData::trusted(), word, slot, 8 * index);
        }
        slot
    }

    fn run_into(
        &mut self,
        result: clif::Value,
        code: &[&[u8]],
        a: clif::Value,
        b: clif::Value,
    ) -> Result<()> {
        let function = self.generator.machine_code(&[&code.concat(), RETURN].concat(), None)?;
        let function = self.generator.module.declare_func_in_func(function, self.builder.func);
        self.builder.ins().call(function, &[result, a, b]);
        Ok(())
    }

    fn run(&mut self, code: &[&[u8]], a: clif::Value, b: clif::Value) -> Result<clif::Value> {
        let result = self.extended_slot();
        self.run_into(result, code, a, b).map(|()| result)
    }

    fn run_to(
        &mut self,
        ty: clif::Type,
        code: &[&[u8]],
        a: clif::Value,
        b: clif::Value,
    ) -> Result<clif::Value> {
        let result = self.run(code, a, b)?;
        Ok(self.builder.ins().load(ty, MemFlagsData::trusted(), result, 0))
    }

    pub(super) fn extended_constant(&mut self, bits: u128) -> clif::Value {
        let words = [bits as i64, (bits >> 64) as i64]
            .map(|word| self.builder.ins().iconst(types::I64, word));
        self.spilled(&words)
    }

    pub(super) fn load_extended(&mut self, address: clif::Value) -> Result<clif::Value> {
        self.run(&[PUSH_A, POP], address, address)
    }

    pub(super) fn store_extended(
        &mut self,
        address: clif::Value,
        value: clif::Value,
    ) -> Result<()> {
        self.run_into(address, &[PUSH_A, POP], value, value)
    }

    /// A function leaves its result on the x87 stack, which Cranelift's own code never touches.
    pub(super) fn push_result(&mut self, value: clif::Value) -> Result<()> {
        self.run_into(value, &[PUSH_A], value, value)
    }

    pub(super) fn pop_result(&mut self) -> Result<clif::Value> {
        let result = self.extended_slot();
        self.run_into(result, &[POP], result, result).map(|()| result)
    }

    /// Emits an operation that gives or takes a `long double`; for any other, does nothing.
    pub(super) fn extended_operation(
        &mut self,
        scalar: Scalar,
        op: &Op,
    ) -> Result<Option<clif::Value>> {
        Ok(Some(match (scalar, op) {
            (Scalar::F80, &Op::Get(local)) => {
                self.address_of(local).and_then(|address| self.load_extended(address))?
            }
            (Scalar::F80, &Op::Load(address, _)) => {
                self.value(address).and_then(|address| self.load_extended(address))?
            }
            (Scalar::F80, &Op::Negate(value)) => {
                self.value(value).and_then(|a| self.run(&[PUSH_A, NEGATE, POP], a, a))?
            }
            (Scalar::F80, &Op::Binary(op, lhs, rhs)) => {
                let (a, b) = (self.value(lhs)?, self.value(rhs)?);
                self.extended_binary(op, a, b)?
            }
            (Scalar::F80, &Op::Convert(value, signedness)) => self.extend(value, signedness)?,
            (_, &Op::Convert(value, signedness)) if value.scalar() == Scalar::F80 => {
                self.value(value).and_then(|a| self.reduce(a, scalar, signedness))?
            }
            (_, &Op::Compare(comparison, lhs, rhs)) if lhs.scalar() == Scalar::F80 => {
                let (a, b) = (self.value(lhs)?, self.value(rhs)?);
                self.extended_comparison(comparison, a, b)?
            }
            _ => return Ok(None),
        }))
    }

    fn extended_binary(
        &mut self,
        op: BinaryOp,
        a: clif::Value,
        b: clif::Value,
    ) -> Result<clif::Value> {
        // `faddp`, `fsubp`, `fmulp` and `fdivp`.
        let opcode = match op {
            BinaryOp::Add => 0xc1,
            BinaryOp::Subtract => 0xe9,
            BinaryOp::Multiply => 0xc9,
            _ => 0xf9,
        };
        self.run(&[PUSH_A, PUSH_B, &[0xde, opcode], POP], a, b)
    }

    fn extended_comparison(
        &mut self,
        comparison: Comparison,
        a: clif::Value,
        b: clif::Value,
    ) -> Result<clif::Value> {
        let mut test = |set, a, b| self.run_to(types::I8, &[PUSH_A, PUSH_B, COMPARE, set], a, b);
        match comparison {
            Comparison::Less(_) => test(SET_LESS, a, b),
            Comparison::LessOrEqual(_) => test(SET_LESS_OR_EQUAL, a, b),
            Comparison::Equal | Comparison::NotEqual => {
                let (at_most, at_least) =
                    (test(SET_LESS_OR_EQUAL, a, b)?, test(SET_LESS_OR_EQUAL, b, a)?);
                let is_equal = self.builder.ins().band(at_most, at_least);
                Ok(self
                    .builder
                    .ins()
                    .bxor_imm_u(is_equal, i64::from(comparison == Comparison::NotEqual)))
            }
        }
    }

    fn extend_long(&mut self, long: clif::Value) -> Result<clif::Value> {
        let slot = self.spilled(&[long]);
        self.run(&[PUSH_LONG, POP], slot, slot)
    }

    /// x87 knows only signed integers, so an `unsigned long` goes in two halves, here and below.
    fn extend(&mut self, value: Value, signedness: Signedness) -> Result<clif::Value> {
        let (from, value) = (value.scalar(), self.value(value)?);
        if from.is_float() {
            let double = self.convert(value, types::F64, Signed);
            let slot = self.spilled(&[double]);
            return self.run(&[PUSH_DOUBLE, POP], slot, slot);
        }
        let long = self.convert(value, types::I64, signedness);
        if (from, signedness) != (Scalar::I64, Unsigned) {
            return self.extend_long(long);
        }
        let (half, odd) =
            (self.builder.ins().ushr_imm_u(long, 1), self.builder.ins().band_imm_u(long, 1));
        let (half, odd) = (self.extend_long(half)?, self.extend_long(odd)?);
        let even = self.extended_binary(BinaryOp::Add, half, half)?;
        self.extended_binary(BinaryOp::Add, even, odd)
    }

    fn reduce(
        &mut self,
        a: clif::Value,
        to: Scalar,
        signedness: Signedness,
    ) -> Result<clif::Value> {
        match (to, signedness) {
            (Scalar::F32, _) => self.run_to(types::F32, &[PUSH_A, POP_FLOAT], a, a),
            (Scalar::F64, _) => self.run_to(types::F64, &[PUSH_A, POP_DOUBLE], a, a),
            (Scalar::I64, Unsigned) => {
                let two = self.value(Value::number(Scalar::F80, 2))?;
                let half = self.extended_binary(BinaryOp::Divide(Signed), a, two)?;
                let half = self.reduce(half, to, Signed)?;
                let taken = self.extend_long(half)?;
                let taken = self.extended_binary(BinaryOp::Add, taken, taken)?;
                let odd = self.extended_binary(BinaryOp::Subtract, a, taken)?;
                let (odd, even) =
                    (self.reduce(odd, to, Signed)?, self.builder.ins().iadd(half, half));
                Ok(self.builder.ins().iadd(even, odd))
            }
            _ => {
                let long = self.run_to(types::I64, &[PUSH_A, POP_LONG], a, a)?;
                Ok(self.convert(long, scalar_type(to), Signed))
            }
        }
    }
}
