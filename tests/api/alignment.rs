//! What a plan tells the runtime of storage that needs more than the usual alignment.

use omp_map::clause::MapType::To;
use omp_map::clause::{Directive, Mapper, Mappers, Sharing};
use omp_map::layout::{CHAR, Field, INT, Record, Types};
use omp_map::plan::{Placement, Plan, Planner, Step};
use omp_map_tests::Result;

fn alignment(plan: &Plan) -> Option<u64> {
    let align = |step: &Step| match *step {
        Step::Place(Placement::Align { align, .. }) => Some(align),
        _ => None,
    };
    plan.steps().iter().filter_map(align).max()
}

#[test]
fn any_part_of_an_aligned_member_keeps_the_alignment() -> Result {
    let mut types = Types::host()?;
    for (align, first, expected) in [(64, 0, Some(64)), (4096, 1, Some(4096)), (16, 0, None)] {
        let cells = Field::new("cells", types.array_of(INT, 16)?).aligned(align);
        let mut data = Directive::data();
        let x = data.variable("x", types.record(Record::structure("Line").with(cells))?);
        let plan = data.map(To, x.field("cells").section(first, 2)).plan(&types)?;
        assert_eq!(alignment(&plan), expected, "{plan}");
    }
    Ok(())
}

#[test]
fn a_struct_that_a_mapper_splits_keeps_its_alignment() -> Result {
    let (mut types, mut mappers) = (Types::host()?, Mappers::default());
    let inner = types.record(Record::structure("Inner").field("n", INT))?;
    let mut mapper = Mapper::new(inner, "v");
    mapper.map(To, mapper.variable());
    mappers.declare(mapper);
    let record = Record::structure("Outer").field("tag", CHAR).field("inner", inner);
    let mut data = Directive::data();
    let x = data.variable("x", types.record(record.field("last", INT).aligned(64))?);
    let plan = Planner::new(&types).mappers(&mappers).plan(data.map(To, &x))?;
    assert_eq!(alignment(&plan), Some(64), "{plan}");
    Ok(())
}

#[test]
fn the_runtime_aligns_each_private_copy_that_is_not_on_the_kernels_stack() -> Result {
    let mut types = Types::host()?;
    for (clause, size, expected) in [
        (Sharing::Private, 64, None),
        (Sharing::Private, 1 << 20, Some(64)),
        (Sharing::Firstprivate, 64, Some(64)),
    ] {
        let mut target = Directive::target();
        let x = target.variable("x", types.opaque("Lanes", size, 64)?);
        let plan = target.share(clause, &x).plan(&types)?;
        assert_eq!(alignment(&plan), expected, "{plan}");
    }
    Ok(())
}
