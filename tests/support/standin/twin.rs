//! Turns a GPU's LLVM module into its twin: the same code for the CPU, calling the stand-in driver
//! for its place in the grid and before every memory access. tests/drivers/gpu.h has the rest.

use std::path::Path;

use inkwell::attributes::AttributeLoc;
use inkwell::builder::Builder;
use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::{Linkage, Module};
use inkwell::targets::{
    CodeModel, FileType, InitializationConfig, RelocMode, Target, TargetData, TargetMachine,
};
use inkwell::types::BasicTypeEnum;
use inkwell::values::{
    BasicValueEnum, CallSiteValue, FunctionValue, InstructionOpcode, InstructionValue,
};
use inkwell::{AddressSpace, OptimizationLevel};

use crate::{Failure, Result};

/// The GPUs' intrinsics, and the functions of launch.c that stand for them.
const INTRINSICS: [(&str, &str); 8] = [
    ("llvm.nvvm.isspacep.local", "gpu_is_on_stack"),
    ("llvm.nvvm.read.ptx.sreg.tid.x", "gpu_thread"),
    ("llvm.nvvm.read.ptx.sreg.ntid.x", "gpu_threads"),
    ("llvm.nvvm.read.ptx.sreg.ctaid.x", "gpu_block"),
    ("llvm.nvvm.read.ptx.sreg.nctaid.x", "gpu_blocks"),
    ("llvm.amdgcn.workitem.id.x", "gpu_thread"),
    ("llvm.amdgcn.workgroup.id.x", "gpu_block"),
    ("llvm.amdgcn.implicitarg.ptr", "gpu_implicit_arguments"),
];
/// `ptx_kernel` and `amdgpu_kernel`.
const KERNEL_CONVENTIONS: [u32; 2] = [71, 91];

/// Writes the twin of the module in `ir` as an object file.
pub fn write_object(ir: &str, object: &Path) -> Result {
    let context = Context::create();
    let module = context
        .create_module_from_ir(MemoryBuffer::create_from_memory_range_copy(ir.as_bytes(), "gpu"))?;
    let machine = host_machine()?;
    let layout = machine.get_target_data();
    module.set_triple(&machine.get_triple());
    module.set_data_layout(&layout.get_data_layout());

    let builder = context.create_builder();
    for function in module.get_functions().collect::<Vec<_>>() {
        function.remove_string_attribute(AttributeLoc::Function, "target-cpu");
        function.remove_string_attribute(AttributeLoc::Function, "target-features");
        // The CPU's `llvm.ceil` calls `ceil`, which must not be the module's own.
        if function.get_linkage() == Linkage::Internal {
            function.as_global_value().set_name("twin.local");
        }
        for block in function.get_basic_block_iter() {
            for instruction in block.get_instructions() {
                check_accesses(&module, &builder, &layout, instruction)?;
            }
        }
        if KERNEL_CONVENTIONS.contains(&function.get_call_conventions()) {
            function.set_call_conventions(0);
            export_kernel(&module, &builder, function)?;
        }
    }
    for (intrinsic, replacement) in INTRINSICS {
        if let Some(function) = module.get_function(intrinsic) {
            function.as_global_value().set_name(replacement);
        }
    }
    let marker = module.add_global(context.i8_type(), None, "twin_marker");
    marker.set_initializer(&context.i8_type().const_zero());
    marker.set_linkage(Linkage::WeakAny);
    Ok(machine.write_to_file(&module, FileType::Object, object)?)
}

fn host_machine() -> Result<TargetMachine> {
    Target::initialize_native(&InitializationConfig::default()).map_err(Failure::new)?;
    let triple = TargetMachine::get_default_triple();
    Target::from_triple(&triple)?
        .create_target_machine(
            &triple,
            "",
            "",
            OptimizationLevel::None,
            RelocMode::PIC,
            CodeModel::Default,
        )
        .ok_or_else(|| Failure::new("LLVM has no code generator for this machine"))
}

/// Sends each address that `instruction` reads or writes through `gpu_access`.
fn check_accesses<'c>(
    module: &Module<'c>,
    builder: &Builder<'c>,
    layout: &TargetData,
    instruction: InstructionValue<'c>,
) -> Result {
    let context = module.get_context();
    let word = |number: u64| context.i64_type().const_int(number, false);
    let operand = |index| -> BasicValueEnum<'c> {
        instruction.get_operand(index).expect("an operand").unwrap_value()
    };
    let size_of = |ty: BasicTypeEnum<'c>| layout.get_store_size(&ty);
    builder.position_before(&instruction);
    let is_update = matches!(
        instruction.get_opcode(),
        InstructionOpcode::AtomicRMW | InstructionOpcode::AtomicCmpXchg
    );
    let checker = if is_update { "gpu_atomic_access" } else { "gpu_access" };
    let (addresses, size, alignment): (&[u32], _, u64) = match instruction.get_opcode() {
        InstructionOpcode::Load => {
            let size = layout.get_store_size(&instruction.get_type());
            (&[0], word(size), instruction.get_alignment()?.into())
        }
        InstructionOpcode::Store => {
            (&[1], word(size_of(operand(0).get_type())), instruction.get_alignment()?.into())
        }
        InstructionOpcode::AtomicRMW | InstructionOpcode::AtomicCmpXchg => {
            let size = size_of(operand(1).get_type());
            (&[0], word(size), size)
        }
        InstructionOpcode::Call => {
            let callee = CallSiteValue::try_from(instruction)
                .ok()
                .and_then(CallSiteValue::get_called_fn_value);
            let name = callee
                .map(|callee| callee.get_name().to_string_lossy().into_owned())
                .unwrap_or_default();
            let addresses: &[u32] =
                match name.strip_prefix("llvm.").and_then(|rest| rest.split('.').next()) {
                    Some("memcpy" | "memmove") => &[0, 1],
                    Some("memset") => &[0],
                    _ => return Ok(()),
                };
            let size = builder.build_int_z_extend_or_bit_cast(
                operand(2).into_int_value(),
                context.i64_type(),
                "",
            )?;
            (addresses, size, 1)
        }
        _ => return Ok(()),
    };
    let pointer = context.ptr_type(AddressSpace::default());
    let access = module.get_function(checker).unwrap_or_else(|| {
        let word = context.i64_type().into();
        module.add_function(checker, pointer.fn_type(&[pointer.into(), word, word], false), None)
    });
    for &index in addresses {
        let address = operand(index).into_pointer_value();
        let arguments = [
            builder.build_pointer_cast(address, pointer, "")?.into(),
            size.into(),
            word(alignment).into(),
        ];
        let checked =
            builder.build_call(access, &arguments, "")?.try_as_basic_value().unwrap_basic();
        instruction.set_operand(
            index,
            builder.build_pointer_cast(checked.into_pointer_value(), address.get_type(), "")?,
        );
    }
    Ok(())
}

/// Defines `KERNEL.twin`, a `struct twin_kernel`.
fn export_kernel<'c>(
    module: &Module<'c>,
    builder: &Builder<'c>,
    kernel: FunctionValue<'c>,
) -> Result {
    let context = module.get_context();
    let (word, pointer) = (context.i64_type(), context.ptr_type(AddressSpace::default()));
    let name = kernel.get_name().to_string_lossy();
    let run = module.add_function(
        &format!("{name}.run"),
        context.void_type().fn_type(&[pointer.into()], false),
        None,
    );
    builder.position_at_end(context.append_basic_block(run, ""));

    let types: Vec<_> = kernel.get_param_iter().map(|parameter| parameter.get_type()).collect();
    let buffer = run.get_first_param().expect("the parameter").into_pointer_value();
    let loaded =
        builder.build_load(context.struct_type(&types, false), buffer, "")?.into_struct_value();
    let arguments = (0..kernel.count_params())
        .map(|index| Ok(builder.build_extract_value(loaded, index, "")?.into()));
    builder.build_call(kernel, &arguments.collect::<Result<Vec<_>>>()?, "")?;
    builder.build_return(None)?;

    let argument_bytes = word.const_int(8 * u64::from(kernel.count_params()), false);
    let value = context.const_struct(
        &[run.as_global_value().as_pointer_value().into(), argument_bytes.into()],
        false,
    );
    module.add_global(value.get_type(), None, &format!("{name}.twin")).set_initializer(&value);
    Ok(())
}
