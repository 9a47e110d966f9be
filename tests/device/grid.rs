//! Kernels made with the library alone, run through the GPU plugins. They also show that the
//! stand-in drivers catch what a GPU would.

use std::fs;
use std::process::Command;

use inkwell::context::Context;
use inkwell::values::BasicValueEnum;
use omp_map::backend::llvm::{Llvm, LlvmModule};
use omp_map::clause::{BinaryOp, Directive, MapType};
use omp_map::device::Grid;
use omp_map::emit::{self, Builder};
use omp_map::layout::{LONG, Scalar, Types};
use omp_map_tests::{Program, Result, StandIns, run};

use crate::{arch, machine, table, tools};

const MAIN: &str = "
#include <stdlib.h>
void count(long *cells, long length, long *host_address);
int main(int argc, char **argv) {
  long length = atol(argv[1]), *cells = calloc(length + 1, sizeof(long));
  count(cells, length, cells);
  for (long i = 0; i < length; i++) if (cells[i] != i + 1) return 1;
  return 0;
}";

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    None,
    PastTheEnd,
    HostAddress,
}

/// Adds `i + 1` to each cell, so that an iteration that runs twice shows.
fn kernel_body<'ctx>(
    code: &Llvm<'_, 'ctx>,
    cells: BasicValueEnum<'ctx>,
    length: BasicValueEnum<'ctx>,
) {
    code.grid_stride_loop(length, |index| {
        let cell =
            code.binary(BinaryOp::Add, cells, code.binary(BinaryOp::Mul, index, code.int(8)));
        let amount = code.binary(BinaryOp::Add, index, code.int(1));
        code.store(
            Scalar::I64,
            cell,
            0,
            code.binary(BinaryOp::Add, code.load(Scalar::I64, cell, 0), amount),
        );
    });
}

fn build(drivers: &StandIns, name: &str, fault: Fault) -> Result<Program> {
    let mut types = Types::host()?;
    let mut target = Directive::target();
    let cells = target.value("cells", types.pointer_to(LONG)?);
    let [length, host_address] = ["length", "host_address"].map(|name| target.value(name, LONG));
    target.map(MapType::ToFrom, cells.section(0, length.value())).trip_count(length.value());
    let (plan, mut offload) = (target.plan(&types)?, table("grid"));
    let kernel = offload.kernel("count", &plan)?;

    let (context, gpu, host) = (Context::create(), machine(name), machine("host"));
    let (device, module, builder) =
        (gpu.module(&context, ""), host.module(&context, ""), context.create_builder());
    let code = Llvm::new(&device, &builder);
    code.define_kernel(&kernel, &plan, |captures| -> omp_map::Result<()> {
        let get = |variable| captures.get(variable).unwrap().into_inner();
        // An allocation has up to 256 bytes to spare, for the runtime to align its block.
        let extra = if fault == Fault::PastTheEnd { 256 / 8 + 1 } else { 0 };
        let length = code.binary(BinaryOp::Add, get(&length), code.int(extra));
        kernel_body(
            &code,
            get(if fault == Fault::HostAddress { &host_address } else { &cells }),
            length,
        );
        Ok(())
    })?;
    let ir = device.to_string();

    let word = context.i64_type().into();
    let count = module.add_function(
        "count",
        context.void_type().fn_type(&[context.ptr_type(0.into()).into(), word, word], false),
        None,
    );
    builder.position_at_end(context.append_basic_block(count, ""));
    let code = Llvm::new(&module, &builder);
    emit::try_launch(&code, &plan, &count.get_params(), code.kernel_id(&kernel)?)?;
    builder.build_return(None)?;
    offload.register(&mut LlvmModule(&module), &[gpu.image(&device, &tools())?])?;

    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("main.c"), MAIN)?;
    fs::write(folder.path().join("count.o"), host.code(&module)?)?;
    let mut cc = Command::new("cc");
    cc.args(["main.c", "count.o"]).args(omp_map::link::arguments(offload.runtime(), &[])?);
    let program = Program::build_with(cc.current_dir(&folder))?;
    drivers.add_twin(&program.path(), arch(name), &ir)?;
    Ok(program)
}

#[test]
fn a_grid_stride_loop_runs_each_index_once_and_only_on_device_memory() -> Result {
    let drivers = StandIns::build()?;
    for name in ["sm_90", "gfx90a"] {
        let program = build(&drivers, name, Fault::None)?;
        for length in [1, 1000, 500_000] {
            let (_, counts) = drivers.run(program.command().arg(length.to_string()), arch(name))?;
            assert!(
                counts["threads"] >= length.min(100_000) && counts["threads"] < 500_000,
                "{name}: {counts:?}"
            );
            assert_eq!((counts["launches"], counts["bytes_out"]), (1, 8 * length));
        }
        for fault in [Fault::PastTheEnd, Fault::HostAddress] {
            let program = build(&drivers, name, fault)?;
            let outcome = run(drivers.install(program.command().arg("100"), &[arch(name)]))?;
            let was_caught = !outcome.status.success()
                && outcome.stderr.contains("outside the memory of device 0");
            outcome.require(was_caught, "a fault")?;
        }
    }
    Ok(())
}
