//! Any types, mappers and directive, valid or not. Planning, printing and emitting must not panic
//! or hang, and emitted code must use no value outside the branch or loop that made it.

#![no_main]

mod input;
mod scopes;

use libfuzzer_sys::arbitrary::{Result, Unstructured};
use omp_map::clause::DirectiveKind;
use omp_map::emit::{self, Builder, DataRegion};
use omp_map::plan::{Plan, Planner};
use omp_map::{RuntimeVersion, TargetRuntime};

use crate::input::Input;
use crate::scopes::Scopes;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = check(Unstructured::new(bytes));
});

fn check(mut bytes: Unstructured<'_>) -> Result<()> {
    let (version, unified_memory) = (*bytes.choose(&RuntimeVersion::ALL)?, bytes.arbitrary()?);
    let runtime = TargetRuntime { version, is_stock: bytes.arbitrary()? };
    let mut input = Input::new(bytes)?;
    let (mappers, directive) = (input.mappers()?, input.directive()?);
    let planner = Planner::new(&input.types).mappers(&mappers);
    match planner.runtime(runtime).unified_memory(unified_memory).plan(&directive) {
        Ok(plan) => {
            assert!(!plan.to_string().is_empty());
            for picture in plan.pictures(&input.types).unwrap() {
                assert!(!picture.to_string().is_empty() && !picture.svg().is_empty());
            }
            emit(&plan).unwrap();
        }
        Err(errors) => assert!(!errors.to_string().is_empty()),
    }
    Ok(())
}

fn emit(plan: &Plan) -> omp_map::Result<()> {
    let builder = &Scopes::default();
    let words = |count| vec![builder.int(0); count];
    let operands = words(plan.operands().len());
    match plan.kind() {
        DirectiveKind::Target => {
            emit::kernel_captures(builder, plan, &words(plan.kernel_parameters()))?;
            emit::launch(builder, plan, &operands, builder.int(0), |_| Ok(()))
        }
        DirectiveKind::Data => DataRegion::begin(builder, plan, &operands)?.end(builder),
        _ => emit::standalone(builder, plan, &operands),
    }
}
