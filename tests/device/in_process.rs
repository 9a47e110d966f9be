//! Registering images in this process. The runtime is shared, so there is one test.

use inkwell::context::Context;
use omp_map::RuntimeVersion;
use omp_map::backend::llvm::Llvm;
use omp_map::clause::{Directive, MapType};
use omp_map::emit::{self, Builder};
use omp_map::exec::{Registration, Runtime};
use omp_map::layout::{LONG, Scalar, Types};
use omp_map_tests::{Result, remove_loaded_images};

use crate::{machine, table, tools};

#[test]
fn images_can_come_and_go_in_any_order() -> Result {
    let mut target = Directive::target();
    let answer = target.variable("answer", LONG);
    let plan = target.map(MapType::From, &answer).plan(&Types::host()?)?;
    let mut offload = table("jit");
    let kernel = offload.kernel("same name each time", &plan)?;
    let image = |number| {
        let (context, machine) = (Context::create(), machine("host"));
        let (module, builder) = (machine.module(&context, ""), context.create_builder());
        let code = Llvm::new(&module, &builder);
        code.define_kernel(&kernel, &plan, |captures| -> omp_map::Result<()> {
            code.store(
                Scalar::I64,
                captures.get(&answer).unwrap().into_inner(),
                0,
                code.int(number),
            );
            Ok(())
        })?;
        machine.image(&module, &tools())
    };
    let images = [image(0)?, image(1)?, image(2)?];

    let runtime = Runtime::load(RuntimeVersion::V22)?;
    let launch = |registered: &Registration| -> Result<usize> {
        let mut answer = usize::MAX;
        // SAFETY: the operand is the address of a word.
        let status = emit::try_launch(
            &unsafe { runtime.executor() },
            &plan,
            &[&raw mut answer as u64],
            registered.kernel_id(&kernel)?,
        )?;
        assert_eq!(status, 0);
        Ok(answer)
    };
    // A new table soon gets the address of one that is gone, of which the runtime keeps a record.
    let mut live = Vec::new();
    for round in 0..30 {
        // SAFETY: the images are those built above, and no other test loads the runtime.
        live.push((round % 3, unsafe { runtime.register(&offload, &images[round % 3..][..1]) }?));
        if round % 4 == 3 {
            live.drain(..3);
        }
        for (number, registered) in &live {
            assert_eq!(launch(registered)?, *number, "round {round}");
        }
    }
    remove_loaded_images()
}
