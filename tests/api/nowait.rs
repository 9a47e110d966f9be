//! Which of the runtime's functions a directive calls, with and without `nowait`.

use std::cell::RefCell;

use omp_map::RuntimeVersion;
use omp_map::clause::DirectiveKind::{EnterData, ExitData, Target, Update};
use omp_map::clause::{Directive, MapType, Mapper, Mappers};
use omp_map::emit;
use omp_map::exec::Runtime;
use omp_map::layout::{INT, Record, Types};
use omp_map::plan::Planner;
use omp_map_tests::Result;

use crate::section_plan;

thread_local! {
    /// For each call so far, whether it was a `nowait` form.
    static CALLS: RefCell<Vec<bool>> = RefCell::default();
}

extern "C" fn data<const NOWAIT: bool>() {
    CALLS.with_borrow_mut(|calls| calls.push(NOWAIT));
}

extern "C" fn kernel(_: u64, _: i64, _: i32, _: i32, _: u64, arguments: &[u64; 13]) -> i32 {
    const FLAGS: usize = 8;
    CALLS.with_borrow_mut(|calls| calls.push(arguments[FLAGS] & 1 == 1));
    0
}

fn recording_runtime() -> Result<Runtime> {
    let mut runtime = Runtime::load(RuntimeVersion::V22)?;
    for step in ["begin", "end", "update"] {
        for (form, function) in [("", data::<false> as *const ()), ("_nowait", data::<true> as _)] {
            runtime
                .define_symbol(&format!("__tgt_target_data_{step}{form}_mapper"), function as u64);
        }
    }
    runtime.define_symbol("__tgt_target_kernel", kernel as *const () as u64);
    Ok(runtime)
}

#[test]
fn nowait_chooses_the_runtimes_nowait_forms() -> Result {
    let runtime = recording_runtime()?;
    let values = [1, 2, 3];
    let operands = [values.as_ptr() as u64, 3];
    for (kind, nowait) in [EnterData, ExitData, Update, Target]
        .into_iter()
        .flat_map(|kind| [(kind, false), (kind, true)])
    {
        let plan = section_plan(kind, |directive| _ = nowait.then(|| directive.nowait()));
        // SAFETY: the operands are three ints and their number.
        let executor = unsafe { runtime.executor() };
        match kind {
            Target => emit::try_launch(&executor, &plan, &operands, 1).map(drop)?,
            _ => emit::standalone(&executor, &plan, &operands)?,
        }
        assert_eq!(CALLS.take(), [nowait], "{kind}");
    }
    Ok(())
}

#[test]
fn a_mappers_strided_copy_back_takes_the_nowait_form_too() -> Result {
    let (runtime, mut types, mut mappers) =
        (recording_runtime()?, Types::host()?, Mappers::default());
    let pair = types.record(Record::structure("Pair").field("x", INT).field("y", INT))?;
    let mut mapper = Mapper::new(pair, "p");
    mapper.map(MapType::ToFrom, mapper.variable().field("y"));
    mappers.declare(mapper);
    let mut exit = Directive::exit_data();
    let pairs = exit.variable("pairs", types.array_of(pair, 8)?);
    let plan =
        Planner::new(&types).mappers(&mappers).plan(exit.map(MapType::From, &pairs).nowait())?;

    let mut values = [[0; 2]; 8];
    // SAFETY: the operand is eight pairs of ints.
    emit::standalone(&unsafe { runtime.executor() }, &plan, &[values.as_mut_ptr() as u64])?;
    assert_eq!(CALLS.take(), [true]);
    Ok(())
}
