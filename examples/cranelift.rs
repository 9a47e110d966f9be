//! Compiles this function with Cranelift's JIT, and calls it:
//!
//! ```c
//! void count(Counter *c) {
//!   #pragma omp target map(to: c->step) map(tofrom: c->total)
//!   c->total += c->step;
//! }
//! ```

use cranelift_codegen::ir::{AbiParam, InstBuilder, MemFlagsData, Value, types::I64};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};
use cranelift_object::{ObjectBuilder, ObjectModule};
use omp_map::Config;
use omp_map::backend::cranelift::{Cranelift, define_kernel};
use omp_map::clause::{Directive, MapType, Variable};
use omp_map::device::{Arch, Tools};
use omp_map::emit::{self, Builder, Captures};
use omp_map::exec::Runtime;
use omp_map::layout::{LONG, Record};

#[repr(C)]
#[derive(Debug)]
struct Counter {
    step: i64,
    total: i64,
}

/// The region's code, for the kernel and for the host to fall back on.
fn region(
    code: &Cranelift<impl Module>,
    captures: &Captures<Value>,
    c: &Variable,
) -> omp_map::Result<()> {
    let (c, flags) = (captures.address(c)?, MemFlagsData::trusted());
    code.with(|_, builder| {
        let [step, total] = [0, 8].map(|offset| builder.ins().load(I64, flags, c, offset));
        let sum = builder.ins().iadd(total, step);
        builder.ins().store(flags, sum, c, 8);
    });
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // Describe the data and the directive, and plan it.
    let config = Config::host();
    let mut types = config.types()?;
    let counter =
        types.record(Record::structure("Counter").field("step", LONG).field("total", LONG))?;
    let mut target = Directive::target();
    let c = target.variable("c", counter);
    target.map(MapType::To, c.field("step")).map(MapType::ToFrom, c.field("total"));
    let plan = config.planner(&types).plan(&target)?;
    println!("{plan}");

    // Compile the kernel to an image, and register that.
    let mut offload = config.offload("count.c");
    let kernel = offload.kernel("count", &plan)?;
    let mut flags = settings::builder();
    flags.enable("is_pic")?;
    let isa = cranelift_native::builder()?.finish(settings::Flags::new(flags))?;
    let mut device = ObjectModule::new(ObjectBuilder::new(isa, "device", default_libcall_names())?);
    define_kernel(&mut device, &kernel, &plan, |code, captures| region(code, captures, &c))?;
    let image = Tools::default().link(Arch::HOST, &device.finish().emit()?)?;
    let runtime: &Runtime = Box::leak(Box::new(config.load_runtime()?));
    // SAFETY: the image is the one built above, and this is the only thread.
    let registered = unsafe { runtime.register(&offload, &[image]) }?;

    // Emit the launch.
    let mut jit = JITBuilder::new(default_libcall_names())?;
    jit.symbol_lookup_fn(Box::new(|name| Some(runtime.address_of(name).ok()? as *const u8)));
    let mut host = JITModule::new(jit);
    let (mut context, mut scratch) = (host.make_context(), FunctionBuilderContext::new());
    context.func.signature.params.push(AbiParam::new(I64));
    let count = host.declare_anonymous_function(&context.func.signature)?;
    let mut builder = FunctionBuilder::new(&mut context.func, &mut scratch);
    let entry = builder.create_block();
    let address = builder.append_block_param(entry, I64);
    builder.switch_to_block(entry);
    let code = Cranelift::new(&mut host, &mut builder);
    let id = code.int(registered.kernel_id(&kernel)? as i64);
    let operands = plan.bind([(&c, address)])?;
    emit::launch(&code, &plan, &operands, id, |captures| region(&code, captures, &c))?;
    builder.ins().return_(&[]);
    builder.seal_all_blocks();
    builder.finalize(host.target_config());
    host.define_function(count, &mut context)?;
    host.finalize_definitions()?;

    // SAFETY: the function was built with this signature.
    let count: extern "C" fn(&mut Counter) =
        unsafe { std::mem::transmute(host.get_finalized_function(count)) };
    let mut counter = Counter { step: 2, total: 40 };
    count(&mut counter);
    println!("{counter:?}");
    Ok(())
}
