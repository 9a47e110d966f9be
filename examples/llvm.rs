//! Compiles this function through inkwell into a shared library, then calls it:
//!
//! ```c
//! void twice(Row *r) {
//!   #pragma omp target teams distribute parallel for map(to: r->len) map(tofrom: r->values[0:r->len])
//!   for (long i = 0; i < r->len; i++) r->values[i] *= 2;
//! }
//! ```
//!
//! An argument such as `sm_90` compiles the kernel for that GPU instead of the host plugin.

use std::process::Command;

use omp_map::backend::inkwell::{OptimizationLevel, context::Context};
use omp_map::backend::llvm::{Llvm, LlvmModule, Machine};
use omp_map::clause::{BinaryOp, Directive, MapType, Variable};
use omp_map::device::{Arch, Grid, Tools};
use omp_map::emit::{self, Captures};
use omp_map::layout::{LONG, Record, Scalar};
use omp_map::{Config, link};

#[repr(C)]
struct Row {
    len: i64,
    values: *mut i64,
}

/// The region's code, for the kernel and for the host to fall back on.
fn region<B: Grid>(code: &B, captures: &Captures<B::Value>, r: &Variable) -> omp_map::Result<()> {
    let r = captures.address(r)?;
    code.grid_stride_loop(code.load(Scalar::I64, r, 0), |i| {
        let offset = code.binary(BinaryOp::Mul, i, code.int(8));
        let value = code.binary(BinaryOp::Add, code.load(Scalar::Pointer, r, 8), offset);
        code.store(
            Scalar::I64,
            value,
            0,
            code.binary(BinaryOp::Mul, code.load(Scalar::I64, value, 0), code.int(2)),
        );
    });
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // Describe the data and the directive, and plan it.
    let config = Config::host();
    let mut types = config.types()?;
    let values = types.pointer_to(LONG)?;
    let row = types.record(Record::structure("Row").field("len", LONG).field("values", values))?;
    let mut target = Directive::target();
    let r = target.variable("r", row);
    target.map(MapType::To, r.field("len"));
    target.map(MapType::ToFrom, r.field("values").section(0, r.field("len").value()));
    target.trip_count(r.field("len").value());
    let plan = config.planner(&types).plan(&target)?;
    println!("{plan}");

    // Compile the kernel to an image.
    let mut offload = config.offload("twice.c");
    let kernel = offload.kernel("twice", &plan)?;
    let (context, arch) =
        (Context::create(), std::env::args().nth(1).map_or(Ok(Arch::HOST), |name| name.parse())?);
    let machine = Machine::new(arch, config.triple(), OptimizationLevel::Default)?;
    let (device, builder) = (machine.module(&context, "device"), context.create_builder());
    let code = Llvm::new(&device, &builder);
    code.define_kernel(&kernel, &plan, |captures| region(&code, captures, &r))?;
    let image = machine.image(&device, &Tools::default())?;

    // Emit the launch, and embed the image.
    let machine = Machine::new(Arch::HOST, config.triple(), OptimizationLevel::Default)?;
    let host = machine.module(&context, "host");
    let twice = host.add_function(
        "twice",
        context.void_type().fn_type(&[context.ptr_type(0.into()).into()], false),
        None,
    );
    builder.position_at_end(context.append_basic_block(twice, ""));
    let code = Llvm::new(&host, &builder);
    let operands = plan.bind([(&r, twice.get_params()[0])])?;
    emit::launch(&code, &plan, &operands, code.kernel_id(&kernel)?, |captures| {
        region(&code, captures, &r)
    })?;
    builder.build_return(None)?;
    offload.register(&mut LlvmModule(&host), &[image])?;

    // Link and run.
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("twice.o"), machine.code(&host)?)?;
    let mut cc = Command::new("cc");
    cc.args(["-shared", "twice.o", "-o", "twice.so"])
        .args(link::arguments(config.target_runtime(), &[])?);
    assert!(cc.current_dir(&folder).status()?.success());
    let mut values = [1, 2, 3];
    // SAFETY: the library is the one built above, and the row describes `values`.
    unsafe {
        let library = libloading::Library::new(folder.path().join("twice.so"))?;
        library.get::<extern "C" fn(&mut Row)>(b"twice")?(&mut Row {
            len: 3,
            values: values.as_mut_ptr(),
        });
    }
    println!("{values:?}");
    Ok(())
}
