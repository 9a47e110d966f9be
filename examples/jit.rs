//! A JIT that compiles, registers, launches and unloads 1,000 times, and checks that its own memory
//! does not grow. Each round compiles this, with a kernel that adds or subtracts in turn:
//!
//! ```c
//! void step(long *x) {
//!   #pragma omp target map(tofrom: x[0])
//!   *x += ROUND;
//! }
//! ```

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use cranelift_codegen::ir::{AbiParam, InstBuilder, Value, types::I64};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};
use cranelift_object::{ObjectBuilder, ObjectModule};
use omp_map::Config;
use omp_map::backend::cranelift::{Cranelift, define_kernel};
use omp_map::clause::{BinaryOp, Directive, MapType};
use omp_map::device::{Arch, Image, Kernel, Offload, Tools};
use omp_map::emit::{self, Builder, Captures};
use omp_map::exec::Runtime;
use omp_map::layout::{LONG, Scalar};
use omp_map::plan::Plan;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const ROUNDS: i64 = 1_000;

/// Counts the bytes that Rust code holds, which leaves out libomptarget's.
struct Counting(AtomicUsize);

#[global_allocator]
static HEAP: Counting = Counting(AtomicUsize::new(0));

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.0.fetch_add(layout.size(), Relaxed);
        // SAFETY: the contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        self.0.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the contract is the same.
        unsafe { System.dealloc(block, layout) }
    }
}

/// The region's plan, and a table that holds its kernel.
fn describe(config: &Config) -> Result<(Plan, Offload, Kernel)> {
    let (types, mut target) = (config.types()?, Directive::target());
    let x = target.variable("x", LONG);
    target.value("round", LONG);
    let plan = config.planner(&types).plan(target.map(MapType::ToFrom, &x))?;
    let mut offload = config.offload("jit");
    let kernel = offload.kernel("step", &plan)?;
    Ok((plan, offload, kernel))
}

fn region(
    code: &Cranelift<impl Module>,
    captures: &Captures<Value>,
    op: BinaryOp,
) -> omp_map::Result<()> {
    let [x, round] =
        [0, 1].map(|at| captures.iter().nth(at).expect("two variables").1.into_inner());
    code.store(Scalar::I64, x, 0, code.binary(op, code.load(Scalar::I64, x, 0), round));
    code.check()
}

fn compile_kernel(config: &Config, op: BinaryOp) -> Result<Image> {
    let ((plan, _, kernel), mut flags) = (describe(config)?, settings::builder());
    flags.enable("is_pic")?;
    let isa = cranelift_native::builder()?.finish(settings::Flags::new(flags))?;
    let mut device = ObjectModule::new(ObjectBuilder::new(isa, "device", default_libcall_names())?);
    define_kernel(&mut device, &kernel, &plan, |code, captures| region(code, captures, op))?;
    Ok(Tools::default().link(Arch::HOST, &device.finish().emit()?)?)
}

fn run_round(
    config: &Config,
    runtime: &'static Runtime,
    (op, bytes): &(BinaryOp, Vec<u8>),
    round: i64,
    x: &mut i64,
) -> Result {
    let (plan, offload, kernel) = describe(config)?;
    // SAFETY: the image is from `compile_kernel`, and this is the only thread.
    let registered =
        unsafe { runtime.register(&offload, &[Image::new(Arch::HOST, bytes.clone())?]) }?;

    let mut jit = JITBuilder::new(default_libcall_names())?;
    jit.symbol_lookup_fn(Box::new(|name| Some(runtime.address_of(name).ok()? as *const u8)));
    let mut host = JITModule::new(jit);
    let (mut context, mut scratch) = (host.make_context(), FunctionBuilderContext::new());
    context.func.signature.params.push(AbiParam::new(I64));
    let step = host.declare_anonymous_function(&context.func.signature)?;

    let mut builder = FunctionBuilder::new(&mut context.func, &mut scratch);
    let entry = builder.create_block();
    let address = builder.append_block_param(entry, I64);
    builder.switch_to_block(entry);
    let code = Cranelift::new(&mut host, &mut builder);
    let (operands, id) =
        ([address, code.int(round)], code.int(registered.kernel_id(&kernel)? as i64));
    emit::launch(&code, &plan, &operands, id, |captures| region(&code, captures, *op))?;
    builder.ins().return_(&[]);
    builder.seal_all_blocks();
    builder.finalize(host.target_config());
    host.define_function(step, &mut context)?;
    host.finalize_definitions()?;

    // SAFETY: the function was built with this signature.
    let step: extern "C" fn(&mut i64) =
        unsafe { std::mem::transmute(host.get_finalized_function(step)) };
    step(x);

    drop(registered);
    // SAFETY: the function has returned, and nothing that it mapped is still on the device, where
    // the runtime would point to the module's names.
    unsafe { host.free_memory() };
    Ok(())
}

/// The host plugin copies each image that it loads to a file, and never removes it.
fn remove_image_files(maps: &str) -> Result {
    let mut files: Vec<_> =
        maps.split_whitespace().filter(|word| word.starts_with("/tmp/tmpfile_")).collect();
    files.dedup();
    Ok(files.into_iter().try_for_each(std::fs::remove_file)?)
}

fn main() -> Result {
    let config = &Config::host();
    let runtime = Box::leak(Box::new(config.load_runtime()?));
    // Linking starts a process, so a JIT keeps the bytes of its images. These two have the same
    // symbol, so a round that ran the last round's code would show.
    let keep = |op| compile_kernel(config, op).map(|image| (op, image.bytes().to_vec()));
    let images = [keep(BinaryOp::Add)?, keep(BinaryOp::Sub)?];

    let (mut x, mut held) = (0, None);
    for round in 1..=ROUNDS {
        let (image, before) = (&images[round as usize % 2], x);
        run_round(config, runtime, image, round, &mut x)?;
        assert_eq!(Some(x), image.0.apply(before, round));
        let now = HEAP.0.load(Relaxed);
        assert_eq!(now, *held.get_or_insert(now), "the heap grew in round {round}");
    }
    let maps = std::fs::read_to_string("/proc/self/maps")?;
    let is_jit_code = |line: &str| line.contains("r-xp") && !line.contains(['/', '[']);
    assert!(!maps.lines().any(is_jit_code), "compiled code is still loaded");
    println!("x is {x} after {ROUNDS} rounds, and the heap has not grown since the first");
    remove_image_files(&maps)
}
