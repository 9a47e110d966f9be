//! Runs a [`Function`] through the executor, or compiles it with one of the back ends first.

use std::cell::RefCell;

use cranelift_codegen::ir::{AbiParam, InstBuilder, types};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module as _, default_libcall_names};
use inkwell::context::Context;
use inkwell::execution_engine::ExecutionEngine;
use inkwell::module::Linkage;
use inkwell::values::FunctionValue;
use inkwell::{AddressSpace, OptimizationLevel};
use omp_map::backend::cranelift::Cranelift;
use omp_map::backend::llvm::Llvm;
use omp_map::exec::Runtime;
use omp_map::layout::Scalar;
use omp_map::plan::Plan;

use super::Machine;
use super::region::{Body, Function, Part};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EngineKind {
    Executor,
    Cranelift,
    Llvm,
}

pub struct Engine<'m> {
    pub machine: &'m Machine,
    compiler: Option<RefCell<Box<dyn Compiler>>>,
}

trait Compiler {
    /// The address of the function's code.
    fn compile(&mut self, function: Function<'_>) -> usize;
}

impl<'m> Engine<'m> {
    pub fn new(kind: EngineKind, machine: &'m Machine) -> Self {
        let compiler: Option<Box<dyn Compiler>> = match kind {
            EngineKind::Executor => None,
            EngineKind::Cranelift => Some(Box::new(cranelift_jit(machine.runtime))),
            EngineKind::Llvm => Some(Box::new(LlvmJit::new(machine.runtime))),
        };
        Self { machine, compiler: compiler.map(RefCell::new) }
    }

    /// Runs a directive. A region's body is `in_kernel` on a device, and `on_host` otherwise.
    pub fn run(
        &self,
        plan: &Plan,
        (operands, scalars): (&[u64], &[Option<Scalar>]),
        on_host: Body<'_>,
        in_kernel: Body<'_>,
    ) {
        let kernel = Function { plan, scalars, part: Part::Kernel, body: &in_kernel };
        self.machine.with_kernel(plan, &|parameters| self.call(kernel, parameters), |id| {
            let directive = Function { part: Part::Directive(id), body: &on_host, ..kernel };
            self.call(directive, operands.as_ptr());
        });
    }

    fn call(&self, function: Function<'_>, words: *const u64) {
        let Some(compiler) = &self.compiler else {
            // SAFETY: the model has found that the directive names only valid storage.
            let executor = unsafe { self.machine.runtime.executor() };
            return function.emit(&executor, words as u64).unwrap();
        };
        let code = compiler.borrow_mut().compile(function);
        // SAFETY: likewise, and it was compiled with this type.
        unsafe { std::mem::transmute::<usize, extern "C" fn(*const u64)>(code)(words) }
    }
}

fn cranelift_jit(runtime: &'static Runtime) -> JITModule {
    let mut builder = JITBuilder::new(default_libcall_names()).unwrap();
    builder.symbol_lookup_fn(Box::new(|name| Some(runtime.address_of(name).ok()? as *const u8)));
    JITModule::new(builder)
}

impl Compiler for JITModule {
    fn compile(&mut self, function: Function<'_>) -> usize {
        let (mut context, mut scratch) = (self.make_context(), FunctionBuilderContext::new());
        context.func.signature.params.push(AbiParam::new(types::I64));
        let id = self.declare_anonymous_function(&context.func.signature).unwrap();
        let mut builder = FunctionBuilder::new(&mut context.func, &mut scratch);
        let entry = builder.create_block();
        let words = builder.append_block_param(entry, types::I64);
        builder.switch_to_block(entry);
        builder.seal_block(entry);
        function.emit(&Cranelift::new(self, &mut builder), words).unwrap();
        builder.ins().return_(&[]);
        builder.finalize(self.target_config());
        self.define_function(id, &mut context).unwrap();
        self.finalize_definitions().unwrap();
        self.get_finalized_function(id) as usize
    }
}

/// Each function gets a module of its own. The emitter's routines are compiled only in the first
/// that needs them, since they would take most of the time.
struct LlvmJit {
    runtime: &'static Runtime,
    context: &'static Context,
    engine: ExecutionEngine<'static>,
    routines: Vec<FunctionValue<'static>>,
    compiled: usize,
}

impl LlvmJit {
    fn new(runtime: &'static Runtime) -> Self {
        let context = &*Box::leak(Box::new(Context::create()));
        let module = Box::leak(Box::new(context.create_module("")));
        let engine = module.create_jit_execution_engine(OptimizationLevel::None).unwrap();
        Self { runtime, context, engine, routines: Vec::new(), compiled: 0 }
    }
}

impl Compiler for LlvmJit {
    fn compile(&mut self, function: Function<'_>) -> usize {
        let context = self.context;
        let (module, builder) =
            (&*Box::leak(Box::new(context.create_module(""))), context.create_builder());
        for routine in &self.routines {
            module.add_function(routine.get_name().to_str().unwrap(), routine.get_type(), None);
        }
        self.compiled += 1;
        let name = format!("directive{}", self.compiled);
        let ty =
            context.void_type().fn_type(&[context.ptr_type(AddressSpace::default()).into()], false);
        let own = module.add_function(&name, ty, None);
        builder.position_at_end(context.append_basic_block(own, ""));
        function.emit(&Llvm::new(module, &builder), own.get_first_param().unwrap()).unwrap();
        builder.build_return(None).unwrap();
        module.verify().unwrap_or_else(|complaint| panic!("{}", complaint.to_string()));

        self.engine.add_module(module).unwrap();
        let globals =
            module.get_functions().map(FunctionValue::as_global_value).chain(module.get_globals());
        for global in globals.filter(|global| global.is_declaration()) {
            if let Ok(address) = self.runtime.address_of(global.get_name().to_str().unwrap()) {
                self.engine.add_global_mapping(&global, address as usize);
            }
        }
        for routine in module.get_functions().filter(|f| f.get_linkage() != Linkage::External) {
            routine.set_linkage(Linkage::External);
            self.routines.push(routine);
        }
        self.engine.get_function_address(&name).unwrap()
    }
}
