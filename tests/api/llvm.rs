//! Emitting into an LLVM module.

use inkwell::builder::Builder;
use inkwell::context::Context;
use inkwell::debug_info::{
    AsDIScope, DIFlags, DIFlagsConstants, DWARFEmissionKind, DWARFSourceLanguage,
    debug_metadata_version,
};
use inkwell::module::{FlagBehavior, Module};
use inkwell::values::{AnyValue, BasicValueEnum, FunctionValue};
use inkwell::{AddressSpace, OptimizationLevel};
use omp_map::ErrorCode::{Backend, OperandMismatch, WrongDirective};
use omp_map::backend::llvm::{Llvm, LlvmModule, Machine};
use omp_map::clause::DirectiveKind::{Data, EnterData, Target, Update};
use omp_map::device::{Arch, Offload, Tools};
use omp_map::emit::{self, DataRegion};
use omp_map_tests::Result;
use target_lexicon::HOST;

use crate::{code, section_plan};

/// `void f(int *p, int n)`, with a builder in its first block.
struct Fixture<'c> {
    module: Module<'c>,
    builder: Builder<'c>,
    function: FunctionValue<'c>,
    operands: Vec<BasicValueEnum<'c>>,
}

impl<'c> Fixture<'c> {
    fn new(context: &'c Context) -> Self {
        let (module, builder) = (context.create_module("test"), context.create_builder());
        let parameters =
            [context.ptr_type(AddressSpace::default()).into(), context.i32_type().into()];
        let function =
            module.add_function("f", context.void_type().fn_type(&parameters, false), None);
        builder.position_at_end(context.append_basic_block(function, "entry"));
        Self { module, builder, function, operands: function.get_params() }
    }

    fn llvm(&self) -> Llvm<'_, 'c> {
        Llvm::new(&self.module, &self.builder)
    }

    fn launch(&self, plan: &omp_map::plan::Plan) -> omp_map::Result<()> {
        emit::launch(&self.llvm(), plan, &self.operands, self.operands[0], |_| Ok(()))
    }

    fn text(&self) -> String {
        self.module.to_string()
    }

    #[track_caller]
    fn verify(&self) {
        self.module.verify().unwrap_or_else(|problem| panic!("{problem}\n{}", self.text()));
    }
}

#[test]
fn a_refused_call_leaves_the_module_as_it_was() -> Result {
    let context = Context::create();
    let f = Fixture::new(&context);
    let (llvm, before, [p, n]) = (f.llvm(), f.text(), [f.operands[0], f.operands[1]]);
    let [enter, data, target] = [EnterData, Data, Target].map(|kind| section_plan(kind, |_| {}));
    let (long, real) =
        (context.i64_type().const_zero().into(), context.f32_type().const_zero().into());
    for operands in [&[][..], &[p], &[p, n, n], &[n, p], &[p, long], &[p, real], &[long, n]] {
        assert_eq!(code(emit::standalone(&llvm, &enter, operands)), OperandMismatch);
        assert_eq!(code(DataRegion::begin(&llvm, &data, operands)), OperandMismatch);
        assert_eq!(code(emit::try_launch(&llvm, &target, operands, p)), OperandMismatch);
    }
    assert_eq!(code(emit::try_launch(&llvm, &target, &[p, n], n)), OperandMismatch);
    assert_eq!(code(emit::kernel_captures(&llvm, &target, &[])), OperandMismatch);
    assert_eq!(code(emit::standalone(&llvm, &data, &[p, n])), WrongDirective);
    assert_eq!(code(DataRegion::begin(&llvm, &target, &[p, n])), WrongDirective);
    assert_eq!(code(f.launch(&enter)), WrongDirective);
    assert_eq!(f.text(), before);

    emit::standalone(&llvm, &enter, &[p, n])?;
    f.builder.build_return(None)?;
    f.verify();
    Ok(())
}

#[test]
fn a_module_with_one_target_is_small_and_has_no_helper() -> Result {
    let (context, plan) = (Context::create(), section_plan(Target, |_| {}));
    let mut offload = Offload::new("test", &HOST, plan.runtime());
    let kernel = offload.kernel("f", &plan)?;
    let machine = Machine::new(Arch::HOST, &HOST, OptimizationLevel::None)?;
    let (device, builder) = (machine.module(&context, "device"), context.create_builder());
    Llvm::new(&device, &builder).define_kernel(&kernel, &plan, |_| Ok::<_, omp_map::Error>(()))?;

    let f = Fixture::new(&context);
    let id = f.llvm().kernel_id(&kernel)?;
    emit::launch(&f.llvm(), &plan, &f.operands, id, |_| Ok::<_, omp_map::Error>(()))?;
    f.builder.build_return(None)?;
    let defined = || f.module.get_functions().filter(|each| each.count_basic_blocks() > 0);
    assert_eq!(Vec::from_iter(defined()), [f.function], "{}", f.text());

    offload.register(&mut LlvmModule(&f.module), &[machine.image(&device, &Tools::default())?])?;
    f.verify();
    assert_eq!(defined().count(), 3, "`f`, and the two that register and unregister");
    let blocks = defined().flat_map(FunctionValue::get_basic_blocks);
    let instructions: usize = blocks.map(|block| block.get_instructions().count()).sum();
    assert!(instructions < 250, "{instructions} instructions");
    Ok(())
}

#[test]
fn a_builder_must_stand_in_an_open_block() -> Result {
    let (context, other) = (Context::create(), Context::create());
    let (f, plan) = (Fixture::new(&context), section_plan(Update, |_| {}));
    let stranger = Fixture::new(&other);
    assert_eq!(
        code(emit::standalone(&Llvm::new(&f.module, &stranger.builder), &plan, &f.operands)),
        Backend
    );
    let sibling = Fixture::new(&context);
    assert_eq!(
        code(emit::standalone(&Llvm::new(&sibling.module, &f.builder), &plan, &f.operands)),
        Backend
    );

    let region = DataRegion::begin(&f.llvm(), &section_plan(Data, |_| {}), &f.operands)?;
    f.builder.build_return(None)?;
    for _ in ["after a terminator", "with no insertion point"] {
        assert_eq!(code(emit::standalone(&f.llvm(), &plan, &f.operands)), Backend);
        assert_eq!(code(f.launch(&section_plan(Target, |_| {}))), Backend);
        assert_eq!(code(region.end(&f.llvm())), Backend);
        f.builder.clear_insertion_position();
    }
    f.verify();
    Ok(())
}

#[test]
fn an_error_of_the_hosts_version_comes_back_and_leaves_valid_code() -> Result {
    let context = Context::create();
    let (f, plan) = (Fixture::new(&context), section_plan(Target, |_| {}));
    let own = omp_map::Error::new(Backend, "the front end's own");
    let result = emit::launch(&f.llvm(), &plan, &f.operands, f.operands[0], |_| Err(own.clone()));
    assert_eq!(result, Err(own));
    f.builder.build_return(None)?;
    f.verify();
    Ok(())
}

#[test]
fn calls_keep_the_builders_debug_location() -> Result {
    let context = Context::create();
    let f = Fixture::new(&context);
    let version = context.i32_type().const_int(debug_metadata_version().into(), false);
    f.module.add_basic_value_flag("Debug Info Version", FlagBehavior::Warning, version);
    let (info, unit) = f.module.create_debug_info_builder(
        true,
        DWARFSourceLanguage::C,
        "f.c",
        ".",
        "test",
        false,
        "",
        0,
        "",
        DWARFEmissionKind::Full,
        0,
        false,
        false,
        "",
        "",
    );
    let (file, flags) = (unit.get_file(), DIFlags::ZERO);
    let ty = info.create_subroutine_type(file, None, &[], flags);
    let own = info.create_function(
        unit.as_debug_info_scope(),
        "f",
        None,
        file,
        1,
        ty,
        false,
        true,
        1,
        flags,
        false,
    );
    f.function.set_subprogram(own);
    let location = info.create_debug_location(&context, 77, 5, own.as_debug_info_scope(), None);
    f.builder.set_current_debug_location(location);

    let region = DataRegion::begin(&f.llvm(), &section_plan(Data, |_| {}), &f.operands)?;
    emit::standalone(&f.llvm(), &section_plan(Update, |_| {}), &f.operands)?;
    f.launch(&section_plan(Target, |_| {}))?;
    region.end(&f.llvm())?;
    f.builder.build_return(None)?;
    info.finalize();
    f.verify();

    let text = f.text();
    let (node, _) =
        text.lines().find_map(|line| line.split_once(" = !DILocation(line: 77")).unwrap();
    let body = f.function.print_to_string().to_string();
    let calls: Vec<_> =
        body.lines().filter(|line| line.contains(" call ") || line.contains(" ret ")).collect();
    assert!(calls.len() > 4, "{body}");
    assert!(calls.iter().all(|call| call.ends_with(&format!("!dbg {node}"))), "{body}");
    Ok(())
}

#[test]
fn a_data_region_ends_on_several_edges() -> Result {
    let context = Context::create();
    let f = Fixture::new(&context);
    let region = DataRegion::begin(&f.llvm(), &section_plan(Data, |_| {}), &f.operands)?;
    let edges = [0, 1, 2].map(|n| {
        (context.i32_type().const_int(n, false), context.append_basic_block(f.function, "edge"))
    });
    f.builder.build_switch(f.operands[1].into_int_value(), edges[0].1, &edges[1..])?;
    for (_, edge) in edges {
        f.builder.position_at_end(edge);
        region.end(&f.llvm())?;
        f.builder.build_return(None)?;
    }
    f.verify();
    assert_eq!(
        f.function.print_to_string().to_string().matches("@__tgt_target_data_end_mapper(").count(),
        3
    );
    Ok(())
}

#[test]
fn a_bound_can_call_a_function_that_emitted_code_calls_too() -> Result {
    let context = Context::create();
    let f = Fixture::new(&context);
    emit::standalone(&f.llvm(), &crate::plan_on_the_default_device(), &f.operands)?;
    assert!(!f.text().contains("omp_get_default_device."), "{}", f.text());
    Ok(())
}
