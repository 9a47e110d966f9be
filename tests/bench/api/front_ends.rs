//! What derived mappers and array descriptors cost, on a small and a large input.
//!
//! Directives run through the direct executor. A descriptor is timed in turn with the same directive
//! on the whole array as plain bytes, which is the least that the runtime can do.

#[path = "../../../examples/support/mod.rs"]
#[expect(dead_code, reason = "nothing here asks where data is mapped")]
mod support;
#[path = "../table.rs"]
mod table;

use std::time::Instant;

use omp_map::clause::MapType::{From, Release, To, ToFrom};
use omp_map::clause::{Descriptor, Directive, Iteration, MapType, Mappers, Subscript};
use omp_map::layout::{CHAR, DOUBLE, Field, Pointee, Record, SIZE, Scalar, TypeId, Types};
use omp_map::plan::{Plan, Planner};
use support::{Device, Result};

/// The least nanoseconds that each job takes, over rounds that fill about a second.
fn best<const N: usize>(mut jobs: [&mut dyn FnMut() -> Result; N]) -> Result<[f64; N]> {
    let (mut times, begun, mut rounds) = ([f64::MAX; N], Instant::now(), 0);
    while rounds < 3 || begun.elapsed().as_secs() < 1 {
        for (job, time) in jobs.iter_mut().zip(&mut times) {
            let start = Instant::now();
            job()?;
            *time = time.min(start.elapsed().as_nanos() as f64);
        }
        rounds += 1;
    }
    Ok(times)
}

fn run(plan: &Plan, operands: &[u64]) -> Result {
    // SAFETY: each plan here is given the value that it was planned for.
    unsafe { Device::get().run(plan, operands, |_| {}) }
}

/// A directive on `bytes[0:len]`.
fn plain(mut directive: Directive, map_type: MapType) -> Result<Plan> {
    let mut types = Types::host()?;
    let bytes = directive.slice("bytes", types.pointer_to(CHAR)?);
    Ok(directive.map(map_type, bytes.elements()).plan(&types)?)
}

fn time_deep_copy(what: &str, count: usize, plan: &Plan, value: u64) -> Result {
    let [time] = best([&mut || run(plan, &[value])])?;
    table::row(&[&what, &count, &table::time(time), &table::time(time / count as f64)]);
    Ok(())
}

/// `Box<[element]>`, as a pointer and then a length.
fn boxed_slice(types: &mut Types, element: TypeId) -> Result<TypeId> {
    let pointer = Field::new("ptr", types.pointer_to(element)?).points_to(Pointee::Owned);
    Ok(types.record(Record::structure("Box").with(pointer.counted_by("len")).field("len", SIZE))?)
}

fn derived_launch(types: &Types, ty: TypeId) -> Result<Plan> {
    let (mut mappers, mut target) = (Mappers::default(), Directive::target());
    mappers.derive(types, ty)?;
    target.variable("value", ty);
    Ok(Planner::new(types).mappers(&mappers).plan(&target)?)
}

fn deriving() -> Result {
    table::start("Deriving mappers and planning a launch", &["owning fields", "time", "per field"]);
    for count in [10, 1_000, 10_000] {
        let (mut types, mut record) = (Types::host()?, Record::structure("Wide"));
        for index in 0..count {
            record = record.field(&format!("m{index}"), boxed_slice(&mut types, DOUBLE)?);
        }
        let ty = types.record(record)?;
        let [time] = best([&mut || derived_launch(&types, ty).map(drop)])?;
        table::row(&[&count, &table::time(time), &table::time(time / f64::from(count))]);
    }
    Ok(())
}

fn deep_copies() -> Result {
    table::start("Deep copy, in and out", &["data", "count", "time", "each"]);
    let mut types = Types::host()?;
    let row = boxed_slice(&mut types, DOUBLE)?;
    let ty = boxed_slice(&mut types, row)?;
    let plan = derived_launch(&types, ty)?;
    for count in [100, 10_000, 100_000] {
        let mut rows = vec![vec![1.0; 128]; count];
        let mut boxes: Vec<_> = rows.iter_mut().map(|row| [row.as_mut_ptr() as u64, 128]).collect();
        let mut value = [boxes.as_mut_ptr() as u64, count as u64];
        time_deep_copy("boxed rows of 1 KiB", count, &plan, &raw mut value as u64)?;
    }

    let node = types.declare("Node");
    let next = Field::new("next", types.pointer_to(node)?).points_to(Pointee::Owned);
    types.define(node, Record::structure("Node").with(next).field("value", DOUBLE))?;
    let plan = derived_launch(&types, node)?;
    for count in [100, 10_000, 100_000] {
        let mut nodes = vec![Box::new([0_u64; 2]); count];
        let link = |next, node: &mut Box<[u64; 2]>| {
            node[0] = next;
            node.as_mut_ptr() as u64
        };
        let head = nodes.iter_mut().rev().fold(0, link);
        time_deep_copy("list nodes of 16 bytes", count, &plan, head)?;
    }
    Ok(())
}

fn descriptors() -> Result {
    let columns = ["a(n, n) of doubles", "n", "descriptor", "plain", "ratio"];
    table::start("Array descriptors", &columns);
    let mut types = Types::host()?;
    let ty = Descriptor::cfi_type(&mut types, DOUBLE, 2)?;
    for (what, (directive, map_type), first, step) in [
        ("`map(tofrom: a)`", (Directive::target(), ToFrom), 1, 1),
        ("`map(tofrom: a(2:, :))`", (Directive::target(), ToFrom), 2, 1),
        ("`map(tofrom: a(::2, :))`", (Directive::target(), ToFrom), 1, 2),
        ("`update from(a(2:, :))`", (Directive::update(), From), 2, 1),
        ("`update from(a(::2, :))`", (Directive::update(), From), 1, 2),
    ] {
        let (flat, mut directive) = (plain(directive.clone(), map_type)?, directive);
        let a = Descriptor::cfi(&directive.variable("a", ty), 2)?;
        let rows =
            Subscript::Triplet { first: Some(first.into()), last: None, step: Some(step.into()) };
        let plan =
            directive.map_array(map_type, &a, a.section(&[rows, Subscript::All])?).plan(&types)?;
        for n in [10, 1_000] {
            let mut data = vec![1.0; n * n];
            let bytes = [data.as_mut_ptr() as u64, 8 * data.len() as u64];
            let mut descriptor = [bytes[0] as usize, 8, 0, 1, n, 8, 1, n, 8 * n];
            let resident = if map_type == From { bytes } else { [0, 0] };
            run(&plain(Directive::enter_data(), To)?, &resident)?;
            let address = &raw mut descriptor as u64;
            let [ours, least] = best([&mut || run(&plan, &[address]), &mut || run(&flat, &bytes)])?;
            let ratio = format!("{:.1}×", ours / least);
            table::row(&[&what, &n, &table::time(ours), &table::time(least), &ratio]);
            run(&plain(Directive::exit_data(), Release)?, &resident)?;
        }
    }
    Ok(())
}

/// `map(iterator(i = 0:n), MAP_TYPE: a[i])`, where each `a[i]` is a descriptor.
fn each_descriptor(mut directive: Directive, map_type: MapType) -> Result<Plan> {
    let mut types = Types::host()?;
    let ty = Descriptor::cfi_type(&mut types, DOUBLE, 1)?;
    let (all, n) =
        (directive.value("a", types.pointer_to(ty)?), directive.operand("n", Scalar::I64));
    let i = Iteration::new("i", 0, &n, 1);
    let a = Descriptor::cfi(&all.index(i.value()), 1)?;
    Ok(directive.map_array(map_type.iterate([i]), &a, a.elements()).plan(&types)?)
}

fn iterated_descriptors() -> Result {
    let columns = ["descriptors", "launch, absent", "each", "launch, present", "each"];
    table::start("Descriptors under an iterator", &columns);
    let launch = each_descriptor(Directive::target(), ToFrom)?;
    for count in [100, 4_000, 40_000] {
        let mut arrays = vec![vec![1.0; 4]; count];
        let describe = |array: &mut Vec<f64>| [array.as_mut_ptr() as u64, 8, 0, 1, 4, 8];
        let mut all: Vec<_> = arrays.iter_mut().map(describe).collect();
        let operands = [all.as_mut_ptr() as u64, count as u64];
        let [absent] = best([&mut || run(&launch, &operands)])?;
        run(&each_descriptor(Directive::enter_data(), To)?, &operands)?;
        let [present] = best([&mut || run(&launch, &operands)])?;
        run(&each_descriptor(Directive::exit_data(), Release)?, &operands)?;
        let times =
            [absent, absent / count as f64, present, present / count as f64].map(table::time);
        table::row(&[&count, &times[0], &times[1], &times[2], &times[3]]);
    }
    Ok(())
}

fn main() -> Result {
    deriving()?;
    deep_copies()?;
    descriptors()?;
    iterated_descriptors()
}
