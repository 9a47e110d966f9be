//! Emitting into a Cranelift function.

use cranelift_codegen::ir::{AbiParam, Function, InstBuilder, SourceLoc, Value, types};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Linkage, Module, default_libcall_names};
use omp_map::ErrorCode::{Backend, OperandMismatch};
use omp_map::RuntimeVersion;
use omp_map::backend::cranelift::{Cranelift, define_kernel};
use omp_map::clause::DirectiveKind::{Data, EnterData, Target};
use omp_map::device::Offload;
use omp_map::emit::{self, Builder, DataRegion};
use omp_map_tests::Result;

use crate::{code, section_plan};

/// Builds and verifies `void f(int *p, int n)`. `body` starts before there is a current block.
fn function(
    body: impl FnOnce(
        &mut JITModule,
        &mut FunctionBuilder<'_>,
        &dyn Fn(&mut FunctionBuilder<'_>),
        [Value; 2],
    ) -> Result,
) -> Result<Function> {
    let mut module = JITModule::new(JITBuilder::new(default_libcall_names())?);
    let (mut function, mut scratch) = (Function::new(), FunctionBuilderContext::new());
    function.signature.params.extend([types::I64, types::I32].map(AbiParam::new));
    let mut builder = FunctionBuilder::new(&mut function, &mut scratch);
    let entry = builder.create_block();
    let operands = [types::I64, types::I32].map(|ty| builder.append_block_param(entry, ty));
    body(&mut module, &mut builder, &|builder| builder.switch_to_block(entry), operands)?;
    builder.seal_all_blocks();
    builder.finalize(module.target_config());
    cranelift_codegen::verify_function(&function, module.isa())?;
    Ok(function)
}

#[test]
fn refused_calls_emit_nothing() -> Result {
    let plan = section_plan(EnterData, |_| {});
    let function = function(|module, builder, start, [p, n]| {
        let mut attempt = |builder: &mut FunctionBuilder<'_>, operands: &[Value]| {
            code(emit::standalone(&Cranelift::new(module, builder), &plan, operands))
        };
        assert_eq!(attempt(builder, &[p, n]), Backend);
        start(builder);
        for operands in [&[p][..], &[p, n, n], &[n, p], &[p, p], &[p, Value::from_u32(99)]] {
            assert_eq!(attempt(builder, operands), OperandMismatch);
        }
        builder.ins().return_(&[]);
        assert_eq!(attempt(builder, &[p, n]), Backend);
        Ok(())
    })?;
    assert_eq!(function.dfg.num_insts(), 1);
    Ok(())
}

#[test]
fn a_clash_with_the_runtimes_symbols_is_an_error_and_leaves_valid_code() -> Result {
    function(|module, builder, start, operands| {
        module.declare_data("__tgt_target_data_begin_mapper", Linkage::Import, false, false)?;
        start(builder);
        let plan = section_plan(EnterData, |_| {});
        assert_eq!(
            code(emit::standalone(&Cranelift::new(module, builder), &plan, &operands)),
            Backend
        );
        builder.ins().return_(&[]);
        Ok(())
    })
    .map(drop)
}

#[test]
fn a_data_region_ends_on_several_edges_and_keeps_its_location() -> Result {
    let location = SourceLoc::new(77);
    let function = function(|module, builder, start, operands| {
        start(builder);
        builder.set_srcloc(location);
        let plan = section_plan(Data, |_| {});
        let region = DataRegion::begin(&Cranelift::new(module, builder), &plan, &operands)?;
        let edges = [builder.create_block(), builder.create_block()];
        builder.ins().brif(operands[1], edges[0], &[], edges[1], &[]);
        for edge in edges {
            builder.switch_to_block(edge);
            region.end(&Cranelift::new(module, builder))?;
            builder.ins().return_(&[]);
        }
        Ok(())
    })?;
    let all = function.layout.blocks().flat_map(|block| function.layout.block_insts(block));
    let calls: Vec<_> = all.filter(|&inst| function.dfg.insts[inst].opcode().is_call()).collect();
    assert!(calls.len() >= 3 && calls.iter().all(|&call| function.srcloc(call) == location));
    Ok(())
}

#[test]
fn a_bound_can_call_a_function_that_emitted_code_calls_too() -> Result {
    function(|module, builder, start, operands| {
        start(builder);
        let plan = crate::plan_on_the_default_device();
        emit::standalone(&Cranelift::new(module, builder), &plan, &operands)?;
        builder.ins().return_(&[]);
        Ok(())
    })
    .map(drop)
}

#[test]
fn a_kernel_that_fails_leaves_nothing_to_define() -> Result {
    let mut module = JITModule::new(JITBuilder::new(default_libcall_names())?);
    let plan = section_plan(Target, |_| {});
    let mut offload = Offload::new("unit", module.isa().triple(), RuntimeVersion::V22);
    let kernel = offload.kernel("main", &plan)?;
    let refuse = || Err(omp_map::Error::new(Backend, "refused"));
    assert_eq!(code(define_kernel(&mut module, &kernel, &plan, |_, _| refuse())), Backend);
    let mut declared = module.declarations().get_functions();
    assert!(!declared.any(|(_, function)| function.linkage.requires_definition()));
    Ok(())
}

#[test]
fn a_stack_slot_can_be_more_aligned_than_the_stack() -> Result {
    const ALIGN: u32 = 4096;
    let mut module = JITModule::new(JITBuilder::new(default_libcall_names())?);
    let (mut context, mut scratch) = (module.make_context(), FunctionBuilderContext::new());
    context.func.signature.returns.push(AbiParam::new(types::I64));
    let id = module.declare_anonymous_function(&context.func.signature)?;
    let mut builder = FunctionBuilder::new(&mut context.func, &mut scratch);
    let entry = builder.create_block();
    builder.switch_to_block(entry);
    let address = Cranelift::new(&mut module, &mut builder).stack_slot(8, ALIGN);
    builder.ins().return_(&[address]);
    builder.seal_all_blocks();
    builder.finalize(module.target_config());
    module.define_function(id, &mut context)?;
    module.finalize_definitions()?;
    // SAFETY: the function has this type, and the module keeps its code.
    let run: extern "C" fn() -> u64 =
        unsafe { std::mem::transmute(module.get_finalized_function(id)) };
    assert_eq!(run() % u64::from(ALIGN), 0);
    Ok(())
}
