//! Atomic updates. They are all relaxed: `sema` adds fences where the source asks for an order.

use anyhow::Result;
use inkwell::AtomicOrdering::Monotonic;
use inkwell::IntPredicate;
use inkwell::llvm_sys::core::LLVMBuildAtomicRMW;
use inkwell::llvm_sys::{LLVMAtomicOrdering, LLVMAtomicRMWBinOp as Rmw};
use inkwell::types::BasicTypeEnum;
use inkwell::values::{AsValueRef, BasicValueEnum, InstructionOpcode as Opcode, PointerValue};
use omp_map::device::Family;

use super::Generator;
use crate::ir::AtomicOp;

type Llvm<'ctx> = BasicValueEnum<'ctx>;

impl<'ctx> Generator<'_, 'ctx> {
    pub(super) fn atomic(
        &self,
        op: AtomicOp,
        address: PointerValue<'ctx>,
        value: Llvm<'ctx>,
    ) -> Result<Llvm<'ctx>> {
        let (rmw, opcode) = match op {
            AtomicOp::Add if value.is_float_value() => (Rmw::LLVMAtomicRMWBinOpFAdd, Opcode::FAdd),
            AtomicOp::Add => (Rmw::LLVMAtomicRMWBinOpAdd, Opcode::Add),
            AtomicOp::And => (Rmw::LLVMAtomicRMWBinOpAnd, Opcode::And),
            AtomicOp::Or => (Rmw::LLVMAtomicRMWBinOpOr, Opcode::Or),
            AtomicOp::Xor => (Rmw::LLVMAtomicRMWBinOpXor, Opcode::Xor),
        };
        let (builder, order) =
            (self.builder.as_mut_ptr(), LLVMAtomicOrdering::LLVMAtomicOrderingMonotonic);
        let atomically = || {
            // SAFETY: the builder has a position and the values are live.
            // inkwell's own method takes only integers.
            Ok(unsafe {
                Llvm::new(LLVMBuildAtomicRMW(
                    builder,
                    rmw,
                    address.as_value_ref(),
                    value.as_value_ref(),
                    order,
                    0,
                ))
            })
        };
        self.update(address, value.get_type(), atomically, |old| {
            Ok(self.builder.build_binop(opcode, old, value, "")?)
        })
    }

    pub(super) fn compare_exchange(
        &self,
        address: PointerValue<'ctx>,
        expected: Llvm<'ctx>,
        new: Llvm<'ctx>,
    ) -> Result<Llvm<'ctx>> {
        let builder = &self.builder;
        let atomically = || {
            let pair = builder.build_cmpxchg(address, expected, new, Monotonic, Monotonic)?;
            Ok(builder.build_extract_value(pair, 0, "")?)
        };
        self.update(address, new.get_type(), atomically, |old| {
            let is_expected = builder.build_int_compare(
                IntPredicate::EQ,
                old.into_int_value(),
                expected.into_int_value(),
                "",
            )?;
            Ok(builder.build_select(is_expected, new, old, "")?)
        })
    }

    /// Gives the old contents of `address`. An NVIDIA GPU faults on an atomic update of a thread's
    /// stack, which no other thread can see, so there `updated(old)` is stored instead.
    fn update(
        &self,
        address: PointerValue<'ctx>,
        ty: BasicTypeEnum<'ctx>,
        atomically: impl FnOnce() -> Result<Llvm<'ctx>>,
        updated: impl FnOnce(Llvm<'ctx>) -> Result<Llvm<'ctx>>,
    ) -> Result<Llvm<'ctx>> {
        const IS_ON_STACK: &str = "llvm.nvvm.isspacep.local";
        let (builder, is_nvidia) =
            (&self.builder, self.job.device.is_some_and(|arch| arch.family() == Family::Nvptx));
        let Some(start) = builder.get_insert_block().filter(|_| is_nvidia) else {
            return atomically();
        };
        let test = self.module.get_function(IS_ON_STACK).unwrap_or_else(|| {
            self.module.add_function(
                IS_ON_STACK,
                self.context.bool_type().fn_type(&[address.get_type().into()], false),
                None,
            )
        });
        let is_on_stack =
            builder.build_call(test, &[address.into()], "")?.try_as_basic_value().unwrap_basic();
        let [join, shared, own] =
            [(); 3].map(|()| self.context.insert_basic_block_after(start, ""));
        builder.build_conditional_branch(is_on_stack.into_int_value(), own, shared)?;

        builder.position_at_end(own);
        let old_own = builder.build_load(ty, address, "")?;
        builder.build_store(address, updated(old_own)?)?;
        builder.build_unconditional_branch(join)?;
        builder.position_at_end(shared);
        let old_shared = atomically()?;
        builder.build_unconditional_branch(join)?;
        builder.position_at_end(join);
        let old = builder.build_phi(ty, "")?;
        old.add_incoming(&[(&old_own, own), (&old_shared, shared)]);
        Ok(old.as_basic_value())
    }
}
