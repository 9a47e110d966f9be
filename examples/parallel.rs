//! Compiles a device module's kernels on several threads, each into tables of its own, and merges
//! them into the same object file whatever the number of threads.

use std::sync::atomic::{AtomicUsize, Ordering};

use cranelift_codegen::settings::{self, Configurable};
use cranelift_module::{Module, default_libcall_names};
use cranelift_object::{ObjectBuilder, ObjectModule};
use omp_map::Config;
use omp_map::backend::cranelift::{Fragment, define_kernel};
use omp_map::clause::Directive;
use omp_map::device::{Arch, Offload, PerThread, Tools};
use omp_map::emit::{self, Builder};
use omp_map::layout::{LONG, Scalar};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const UNIT: &str = "parallel";
const KERNELS: usize = 100;

/// What one thread has lowered.
struct Table {
    code: Fragment,
    offload: Offload,
}

/// `#pragma omp target map(x)`, with its variable `long x[1]`.
fn plan(config: &Config) -> Result<omp_map::plan::Plan> {
    let (mut types, mut target) = (config.types()?, Directive::target());
    target.variable("x", types.array_of(LONG, 1)?);
    Ok(config.planner(&types).plan(&target)?)
}

/// Lowers a region that does `x[0] = number`.
fn lower(config: &Config, table: &mut Table, number: usize) -> Result {
    let plan = plan(config)?;
    let kernel =
        table.offload.named_kernel(&format!("store_{number}"), plan.kernel_parameters())?;
    define_kernel(&mut table.code, &kernel, &plan, |code, captures| {
        for (_, x) in captures.iter() {
            code.store(Scalar::I64, x.into_inner(), 0, code.int(number as i64));
        }
        code.check()
    })?;
    Ok(())
}

fn compile(
    config: &Config,
    tables: &mut PerThread<Table>,
    threads: usize,
) -> Result<(Vec<u8>, Offload)> {
    let mut flags = settings::builder();
    flags.enable("is_pic")?;
    let isa = cranelift_native::builder()?.finish(settings::Flags::new(flags))?;
    let mut module =
        ObjectModule::new(ObjectBuilder::new(isa.clone(), "device", default_libcall_names())?);

    let (shared, next) = (module.declarations(), AtomicUsize::new(0));
    let new_table = || -> Result<_> {
        Ok(Table { code: Fragment::new(isa.clone(), shared)?, offload: config.offload(UNIT) })
    };
    let work = || {
        std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
            .take_while(|&number| number < KERNELS)
            .try_for_each(|number| lower(config, &mut *tables.local(new_table)?, number))
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("no thread panics"))
    })?;

    let mut offload = config.offload(UNIT);
    tables.iter().try_for_each(|table| offload.merge(table.offload.clone()))?;
    Fragment::merge(tables.iter().map(|table| &table.code), &mut module)?;
    tables.clear();
    Ok((module.finish().emit()?, offload))
}

fn main() -> Result {
    let (config, mut tables) = (&Config::host(), PerThread::default());
    let (object, offload) = compile(config, &mut tables, 7)?;
    for threads in [1, 2] {
        assert!(compile(config, &mut tables, threads)? == (object.clone(), offload.clone()));
    }
    println!("1, 2 and 7 threads gave the same {} bytes", object.len());

    let (runtime, plan) = (config.load_runtime()?, plan(config)?);
    let image = Tools::default().link(Arch::HOST, &object)?;
    // SAFETY: the image is the one built above, and the other threads have ended.
    let registered = unsafe { runtime.register(&offload, &[image]) }?;
    for number in 0..KERNELS {
        let kernel = config.offload(UNIT).named_kernel(&format!("store_{number}"), 1)?;
        let (id, mut x) = (registered.kernel_id(&kernel)?, [-1]);
        // SAFETY: the operand is a `long[1]`.
        let status =
            emit::try_launch(&unsafe { runtime.executor() }, &plan, &[&raw mut x as u64], id)?;
        assert_eq!((status, x), (0, [number as i64]));
    }
    println!("all {KERNELS} kernels ran");
    Ok(())
}
