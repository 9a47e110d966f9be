//! What a front end can read in a plan.

use omp_map::clause::MapType::{From, ToFrom};
use omp_map::clause::{Axis, Directive, Expr, Mapper, Mappers, Sharing};
use omp_map::layout::{INT, LONG, Record, Scalar, Types};
use omp_map::plan::{self, Planner, Step, Term};
use omp_map::{OffloadMappingFlags, RuntimeVersion};
use omp_map_tests::Result;

#[test]
fn a_plan_can_be_read_as_data() -> Result {
    let (mut types, mut mappers) = (Types::host()?, Mappers::default());
    let node = types.declare("Node");
    let next = types.pointer_to(node)?;
    types.define(node, Record::structure("Node").field("next", next))?;
    let mut mapper = Mapper::new(node, "n");
    let n = mapper.variable();
    mapper.map(ToFrom, &n).map(ToFrom, n.field("next").pointee());
    mappers.declare(mapper);

    let mut exit = Directive::exit_data();
    let head = exit.variable("head", node);
    let planner = Planner::new(&types).mappers(&mappers).runtime(RuntimeVersion::V19);
    let plan = planner.plan(exit.map(From, &head))?;

    assert_eq!(plan.runtime(), RuntimeVersion::V19);
    assert!(matches!(plan.operands(), [only] if &*only.name == "head" && only.is_address));
    assert!(
        matches!(plan.steps(), [Step::Append(_), Step::Visit { walk, .. }, Step::Walks] if walk.index() == 0)
    );
    assert_eq!(plan.walks().len(), 1);
    let first = &plan.entries()[0];
    assert_eq!(first.begin.term.and_then(|id| plan.term(id)), Some(&Term::Operand(0)));
    assert_eq!(Vec::from_iter(plan.items_of(first).map(ToString::to_string)), ["head"]);
    Ok(())
}

#[test]
fn a_plan_says_how_each_variable_reaches_the_kernel() -> Result {
    let (mut types, mut target) = (Types::host()?, Directive::target());
    let array = types.array_of(INT, 4)?;
    let variables = [("scalar", INT), ("scratch", array), ("mapped", array), ("copy", array)]
        .map(|(name, ty)| target.variable(name, ty));
    target.share(Sharing::Private, &variables[1]).share(Sharing::Firstprivate, &variables[3]);
    let plan = target.plan(&types)?;

    assert_eq!(plan.kernel_parameters(), 3);
    let parameters = [0, 1, 2, 3].map(|operand| plan.kernel_parameter_of(operand));
    assert_eq!(parameters, [Some(1), None, Some(0), Some(2)], "{plan}");
    let per_thread = variables.map(|variable| plan.is_copied_per_thread(&variable));
    assert_eq!(per_thread, [true, true, false, false]);
    Ok(())
}

#[test]
fn a_thread_limit_is_known_only_if_it_is_a_positive_constant() -> Result {
    let (types, mut serial) = (Types::host()?, Directive::target());
    let n = serial.operand("n", Scalar::I32);
    assert!(!serial.plan(&types)?.is_parallel());
    for (limit, expected) in [(Expr::from(96), Some(96)), (0.into(), None), (n, None)] {
        let plan = serial.clone().thread_limit(limit).plan(&types)?;
        assert_eq!((plan.is_parallel(), plan.thread_limit()), (true, expected));
    }
    Ok(())
}

#[test]
fn a_view_comes_back_as_one_strided_entry() -> Result {
    let mut types = Types::host()?;
    for element in [LONG, types.pointer_to(INT)?] {
        let mut exit = Directive::exit_data();
        let p = exit.value("p", types.pointer_to(element)?);
        let every_other = p.view(0, 8, [Axis { count: 50.into(), byte_stride: 16.into() }]);
        let plan = exit.map(From, every_other).plan(&types)?;
        let copies = plan.entries().iter().filter(|e| e.flags.contains(OffloadMappingFlags::FROM));
        let axes = plan::Axis { count: 50.into(), stride: 16.into() };
        assert_eq!(Vec::from_iter(copies.map(|entry| &entry.axes[..])), [[axes]], "{plan}");
    }
    Ok(())
}

#[test]
fn a_mapper_copies_nothing_back_into_a_read_only_array() -> Result {
    let (mut types, mut mappers) = (Types::host()?, Mappers::default());
    let count = types.record(Record::structure("Count").field("n", INT))?;
    let mut mapper = Mapper::new(count, "c");
    mapper.map(ToFrom, mapper.variable());
    mappers.declare(mapper);
    let mut target = Directive::target();
    let counts = target.variable("counts", types.array_of(count, 3)?);
    let plan = Planner::new(&types).mappers(&mappers).plan(target.set_read_only(&counts))?;
    let flags: OffloadMappingFlags = plan.entries().iter().map(|entry| entry.flags).collect();
    assert!(flags.contains(OffloadMappingFlags::TO) && !flags.contains(OffloadMappingFlags::FROM));
    Ok(())
}
