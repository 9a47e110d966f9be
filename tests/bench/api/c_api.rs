//! The C API against the Rust API, and the executor against emitted code, as Markdown.

#[expect(dead_code, reason = "the report uses the rest")]
#[path = "../statistics.rs"]
mod statistics;
#[path = "../table.rs"]
mod table;

use std::ffi::{CStr, CString};
use std::mem::MaybeUninit;
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::values::{AsValueRef, BasicValueEnum};
use inkwell::{AddressSpace, OptimizationLevel, builder::Builder};
use omp_map::backend::llvm::{Llvm, Machine};
use omp_map::clause::{Directive, MapType, Mappers};
use omp_map::device::{Arch, Offload, Tools};
use omp_map::emit::DataRegion;
use omp_map::exec::Runtime;
use omp_map::layout::{DOUBLE, Field, LONG, Pointee, Record, TypeId, Types};
use omp_map::plan::{Plan, Planner};
use omp_map::{RuntimeVersion, Span};
use omp_map_c::{clauses::*, context::*, directives::*, llvm::*, mappers::*, places::*};
use omp_map_c::{kinds::*, type_table::*, *};
use omp_map_c::{plans::*, records::*, run::*, types::*};
use statistics::{Spread, median};

const ROUNDS: usize = 101;
/// How long one side is timed in each round: so briefly that few samples are interrupted.
const SAMPLE: Duration = Duration::from_millis(1);

/// Calls the C API, and with a last argument of `_`, gives the result.
macro_rules! c {
    ($function:ident($($argument:expr),*; _)) => {{
        let mut result = MaybeUninit::uninit();
        c!($function($($argument,)* result.as_mut_ptr()));
        // SAFETY: the call succeeded.
        unsafe { result.assume_init() }
    }};
    ($function:ident($($argument:expr),*)) => {
        // SAFETY: each pointer is to a live value.
        assert!(unsafe { $function($($argument),*) }.is_null())
    };
}

fn zeros<T>() -> T {
    // SAFETY: this is for the C API's structs, where zeros are the defaults.
    unsafe { std::mem::zeroed() }
}

/// Prints a row that compares two ways to do one thing, timed in turns.
fn compare(name: &str, mut sides: [&mut dyn FnMut(); 2]) {
    sides.iter_mut().for_each(|warm_up| warm_up());
    let start = Instant::now();
    let repeats = (1..).find(|_| (sides[0](), start.elapsed() > SAMPLE).1).unwrap();
    let mut samples = [Vec::new(), Vec::new()];
    for round in 0..ROUNDS {
        for side in [round % 2, 1 - round % 2] {
            let start = Instant::now();
            (0..repeats).for_each(|_| sides[side]());
            samples[side].push(start.elapsed().as_nanos() as f64 / f64::from(repeats));
        }
    }
    let [base, other] = samples.each_ref().map(|samples| table::time(median(samples)));
    table::row(&[&name, &base, &other, &Spread::of_ratios(&samples[1], &samples[0])]);
}

/// `target data map(tofrom: s.m0, s.m2, ...)`, through both APIs. The members are all `double`, or
/// all arrays of rows that own their values.
struct Workload {
    names: Vec<(&'static str, OmpMapText)>,
    rust: (Types, Mappers, TypeId),
    c: (*mut OmpMapContext, OmpMapType),
}

impl Workload {
    fn new(items: usize, rows: Option<u64>) -> Self {
        let name =
            |index| -> &CStr { Box::leak(CString::new(format!("m{index}")).unwrap().into()) };
        let names =
            (0..2 * items).map(name).map(|name| (name.to_str().unwrap(), OmpMapText::of(name)));
        let names: Vec<_> = names.collect();
        Self {
            rust: Self::rust_types(&names, rows).unwrap(),
            c: Self::c_types(&names, rows),
            names,
        }
    }

    fn rust_types(
        names: &[(&str, OmpMapText)],
        rows: Option<u64>,
    ) -> omp_map::Result<(Types, Mappers, TypeId)> {
        let (mut types, mut mappers, mut member) = (Types::host()?, Mappers::default(), DOUBLE);
        if rows.is_some() {
            let values = Field::new("values", types.pointer_to(DOUBLE)?).points_to(Pointee::Owned);
            let row = types.record(
                Record::structure("Row").field("len", LONG).with(values.counted_by("len")),
            )?;
            mappers.derive(&types, row)?;
            member = types.array_of(row, rows)?;
        }
        let record = types
            .record(names.iter().fold(Record::structure("S"), |s, name| s.field(name.0, member)))?;
        Ok((types, mappers, record))
    }

    fn c_types(
        names: &[(&str, OmpMapText)],
        rows: Option<u64>,
    ) -> (*mut OmpMapContext, OmpMapType) {
        let (omp, mut member) = (c!(omp_map_context_new(; _)), OMP_MAP_F64.into());
        let field = |name, r#type| OmpMapField { name, r#type, ..zeros() };
        let record = |name, fields: &[OmpMapField]| {
            let record = OmpMapRecord { name: OmpMapText::of(name), ..zeros() };
            c!(omp_map_type_record(omp, Some(&record), fields.as_ptr(), fields.len(); _))
        };
        if let Some(rows) = rows {
            let len = OmpMapText::of(c"len");
            let values = field(OmpMapText::of(c"values"), c!(omp_map_type_pointer(omp, member; _)));
            let values = OmpMapField { pointee: OMP_MAP_POINTEE_OWNED, counted_by: len, ..values };
            let row = record(c"Row", &[field(len, OMP_MAP_I64.into()), values]);
            c!(omp_map_derive_mappers(omp, row));
            member = c!(omp_map_type_array(omp, row, rows; _));
        }
        (omp, record(c"S", &names.iter().map(|name| field(name.1, member)).collect::<Vec<_>>()))
    }

    fn rust_plan(&self) -> Plan {
        let ((types, mappers, record), mut data) = (&self.rust, Directive::data());
        let s = data.at(Span::new("bench.c", 1, 1), "f").variable("s", *record);
        for (name, _) in self.names.iter().step_by(2) {
            data.map(MapType::ToFrom, s.field(name));
        }
        Planner::new(types).mappers(mappers).plan(&data).unwrap()
    }

    fn c_plan(&self) -> OmpMapId {
        let (omp, record) = self.c;
        let data = c!(omp_map_directive(omp, OMP_MAP_TARGET_DATA; _));
        let span = OmpMapSpan { file: OmpMapText::of(c"bench.c"), line: 1, column: 1, ..zeros() };
        c!(omp_map_set_span(omp, data, Some(&span), OmpMapText::of(c"f")));
        let s = c!(omp_map_variable(omp, data, OmpMapText::of(c"s"), record, 0; _));
        let clause = OmpMapClause { map_type: OMP_MAP_TOFROM, ..zeros() };
        for &(_, name) in self.names.iter().step_by(2) {
            let member = c!(omp_map_place_field(omp, s, name; _));
            c!(omp_map_add_map(omp, data, Some(&clause), member, None));
        }
        c!(omp_map_plan(omp, data; _))
    }
}

/// Adds `void f(void *s)` to `module`, with the code that `body` emits.
fn define<'ctx>(
    module: &Module<'ctx>,
    body: impl FnOnce(&Builder<'ctx>, BasicValueEnum<'ctx>),
) -> inkwell::values::FunctionValue<'ctx> {
    let (context, pointer) =
        (module.get_context(), module.get_context().ptr_type(AddressSpace::default()));
    let function =
        module.add_function("f", context.void_type().fn_type(&[pointer.into()], false), None);
    let builder = context.create_builder();
    builder.position_at_end(context.append_basic_block(function, ""));
    body(&builder, function.get_first_param().unwrap());
    builder.build_return(None).unwrap();
    function
}

/// An empty region, emitted or run.
fn region<B: omp_map::emit::Builder>(builder: &B, plan: &Plan, s: B::Value) {
    DataRegion::begin(builder, plan, &[s]).unwrap().end(builder).unwrap();
}

fn compiling(items: usize) {
    let (workload, context) = (Workload::new(items, None), Context::create());
    let (omp, module) = (workload.c.0, context.create_module("bench"));
    let mut through_c = || {
        let plan = workload.c_plan();
        c!(omp_map_release(omp, plan));
    };
    compare(
        &format!("describe and plan {items} items"),
        [&mut || drop(workload.rust_plan()), &mut through_c],
    );

    let (rust_plan, plan) = (workload.rust_plan(), workload.c_plan());
    // SAFETY: nothing uses the function.
    let discard = |function: inkwell::values::FunctionValue| unsafe { function.delete() };
    let mut through_rust = || {
        discard(define(&module, |builder, s| region(&Llvm::new(&module, builder), &rust_plan, s)))
    };
    let mut through_c = || {
        discard(define(&module, |builder, s| {
            let llvm = OmpMapLlvm { module: module.as_mut_ptr(), builder: builder.as_mut_ptr() };
            let region =
                c!(omp_map_llvm_begin(omp, Some(&llvm), plan, &s.as_value_ref(), 1, null_mut(); _));
            c!(omp_map_llvm_end(omp, Some(&llvm), region));
            c!(omp_map_release(omp, region));
        }))
    };
    compare(&format!("emit a plan of {items} items again"), [&mut through_rust, &mut through_c]);
}

/// The name, the workload, and the address of a value of its struct.
fn values_to_map() -> Vec<(String, Workload, u64)> {
    let plain = |items| {
        (
            format!("{items} items"),
            Workload::new(items, None),
            vec![0.0; 2 * items].leak().as_ptr() as u64,
        )
    };
    let deep = |rows| {
        let row = |_| [4, vec![0.0; 4].leak().as_mut_ptr() as u64];
        let value = (0..2 * rows).map(row).collect::<Vec<_>>().leak().as_mut_ptr();
        (format!("a deep copy of {rows} rows"), Workload::new(1, Some(rows)), value as u64)
    };
    vec![plain(4), plain(1_000), deep(2), deep(10_000)]
}

fn main() {
    let (host, context) = (Types::host().unwrap(), Context::create());
    let machine = Machine::new(Arch::HOST, host.triple(), OptimizationLevel::None).unwrap();
    let image = machine.image(&machine.module(&context, "empty"), &Tools::default()).unwrap();
    let runtime = Runtime::load(RuntimeVersion::V22).unwrap();
    let offload = Offload::new("bench", host.triple(), runtime.version());
    // SAFETY: the image is empty, and this is the only thread.
    let _devices = unsafe { runtime.register(&offload, &[image]) }.unwrap();
    // SAFETY: each value below is of its workload's type.
    let execute = |plan: &Plan, s| region(&unsafe { runtime.executor() }, plan, s);
    let values = values_to_map();

    table::start("The C API", &["", "Rust API", "C API", "ratio"]);
    [4, 10_000].into_iter().for_each(compiling);
    for &(ref name, ref workload, s) in &values {
        let (omp, rust_plan, plan) = (workload.c.0, workload.rust_plan(), workload.c_plan());
        let loaded = c!(omp_map_runtime_load(omp, zeros(), null(), 0; _));
        let mut through_c = || {
            let region = c!(omp_map_run_begin(omp, loaded, plan, &OmpMapWord(s), 1, null_mut(); _));
            c!(omp_map_run_end(omp, region));
        };
        compare(&format!("run {name}"), [&mut || execute(&rust_plan, s), &mut through_c]);
    }

    table::start("The executor", &["", "emitted by LLVM", "executor", "ratio"]);
    for &(ref name, ref workload, s) in &values {
        let (module, plan) = (context.create_module("bench"), workload.rust_plan());
        define(&module, |builder, s| region(&Llvm::new(&module, builder), &plan, s));
        let engine = module.create_jit_execution_engine(OptimizationLevel::Default).unwrap();
        for function in module.get_functions().filter(|function| function.count_basic_blocks() == 0)
        {
            let address = runtime.address_of(function.get_name().to_str().unwrap()).unwrap();
            engine.add_global_mapping(&function, address as usize);
        }
        // SAFETY: `define` gave it this type.
        let emitted = unsafe { engine.get_function::<unsafe extern "C" fn(u64)>("f") }.unwrap();
        // SAFETY: the value is of the workload's type.
        compare(name, [&mut || unsafe { emitted.call(s) }, &mut || execute(&plan, s)]);
    }
}
