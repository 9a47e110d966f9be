//! An interpreter that runs directives with the executor, and generates no code for them.

mod support;

use omp_map::Config;
use omp_map::clause::{Directive, MapType};
use omp_map::emit::{self, DataRegion};
use omp_map::exec::Runtime;
use omp_map::layout::{LONG, Scalar};
use omp_map::plan::Plan;
use support::{Device, Result};

/// A language with one array. A directive is planned once, when the program is parsed.
enum Statement {
    /// `target data`, around a block.
    Data(Plan, Vec<Statement>),
    /// `target update`
    Update(Plan),
    /// `target`, whose region doubles each element.
    Double(Plan),
    /// Checks the host's copy.
    Expect([i64; 4]),
}

fn run(runtime: &Runtime, block: &[Statement], array: *mut [i64; 4]) -> Result {
    let operands = [array as u64, 4];
    for statement in block {
        // SAFETY: every plan takes the address and the length of an array of `long`.
        let executor = unsafe { runtime.executor() };
        match statement {
            Statement::Data(plan, body) => {
                // The executor holds the region's state, so it lives until the region ends.
                let region = DataRegion::begin(&executor, plan, &operands)?;
                let result = run(runtime, body, array);
                region.end(&executor)?;
                result?;
            }
            Statement::Update(plan) => emit::standalone(&executor, plan, &operands)?,
            // SAFETY: as above, and the region gets the device's copy of the array.
            Statement::Double(plan) => unsafe {
                Device::get().run(plan, &operands, |variables| {
                    (*(variables[0] as *mut [i64; 4])).iter_mut().for_each(|each| *each *= 2);
                })?
            },
            Statement::Expect(expected) => {
                // SAFETY: the array is alive.
                let (found, on_device) =
                    (unsafe { *array }, !Device::get().mapped(array).is_null());
                println!("{found:?}, {}", if on_device { "mapped" } else { "not mapped" });
                assert_eq!(found, *expected);
            }
        }
    }
    Ok(())
}

fn main() -> Result {
    let config = Config::host();
    let mut types = config.types()?;
    let pointer = types.pointer_to(LONG)?;
    // The directive with `a[first:n - first]` in a clause.
    let plan = |mut directive: Directive, direction, first: i64| {
        let (a, n) = (directive.value("a", pointer), directive.operand("n", Scalar::I64));
        config.planner(&types).plan(directive.map(direction, a.section(first, n - first)))
    };
    let body = vec![
        Statement::Double(plan(Directive::target(), MapType::ToFrom, 0)?),
        Statement::Expect([1, 2, 3, 4]),
        Statement::Update(plan(Directive::update(), MapType::From, 2)?),
        Statement::Expect([1, 2, 6, 8]),
    ];
    let program = [
        Statement::Data(plan(Directive::data(), MapType::ToFrom, 0)?, body),
        Statement::Expect([2, 4, 6, 8]),
    ];

    // The runtime has no devices until an image is registered.
    Device::get();
    run(&config.load_runtime()?, &program, &mut [1, 2, 3, 4])
}
