//! Each stated limit admits input at the limit and refuses input past it. Far past it, a check
//! that came late would overflow the test's stack or never end.

use omp_map::ErrorCode::{self, LimitExceeded};
use omp_map::clause::MapType::{From, To, ToFrom};
use omp_map::clause::{Descriptor, Directive, Expr, Iteration, Mapper, Mappers, Place};
use omp_map::layout::{CHAR, INT, LONG, Record, Scalar, TypeId, Types};
use omp_map::plan::{Plan, Planner};
use omp_map::{Errors, limits};
use omp_map_tests::Result;

use crate::{code, codes};

/// Plans `target data map(to: item(x))`, and prints the plan, which walks all of it again.
fn plan_item(
    (types, mappers): (&Types, &Mappers),
    ty: TypeId,
    item: impl FnOnce(&Place, Expr) -> Place,
) -> std::result::Result<String, Errors> {
    let mut data = Directive::data();
    let (x, n) = (data.variable("x", ty), data.operand("n", Scalar::I64));
    Planner::new(types)
        .mappers(mappers)
        .plan(data.map(To, item(&x, n)))
        .map(|plan| plan.to_string())
}

fn whole(place: &Place, _: Expr) -> Place {
    place.clone()
}

#[test]
fn type_depth() -> Result {
    let (mut types, mappers) = (Types::host()?, Mappers::default());
    let wrap = |ty| Record::structure("S").field("inner", ty);
    let deepest = (0..limits::TYPE_DEPTH).try_fold(INT, |ty, _| types.record(wrap(ty)))?;
    plan_item((&types, &mappers), deepest, whole)?;
    assert_eq!(code(types.record(wrap(deepest))), LimitExceeded);
    assert_eq!(code(types.array_of(deepest, 1)), LimitExceeded);

    let pointers = (0..200_000).try_fold(INT, |ty, _| types.pointer_to(ty))?;
    plan_item((&types, &mappers), pointers, |x, _| x.pointee())?;
    Ok(())
}

#[test]
fn type_size() -> Result {
    let mut types = Types::host()?;
    let largest = types.array_of(CHAR, limits::TYPE_SIZE)?;
    plan_item((&types, &Mappers::default()), largest, |x, _| {
        x.section(1, limits::TYPE_SIZE as i64 - 1)
    })?;
    assert_eq!(code(types.array_of(CHAR, limits::TYPE_SIZE + 1)), LimitExceeded);
    // These products are 0 in 64 bits.
    assert_eq!(code(types.array_of(LONG, 1 << 61)), LimitExceeded);
    assert_eq!(code(types.array_of(largest, 1 << 16)), LimitExceeded);
    let record = || Record::structure("S").field("a", largest);
    assert_eq!(code(types.record(record().field("b", CHAR))), LimitExceeded);
    assert_eq!(code(types.record(record().aligned(1 << 63))), LimitExceeded);
    Ok(())
}

#[test]
fn expression_depth() -> Result {
    let (mut types, mappers) = (Types::host()?, Mappers::default());
    let node = types.declare("Node");
    let next = types.pointer_to(node)?;
    types.define(node, Record::structure("Node").field("next", next))?;
    let arithmetic = |depth: u32| {
        let bound = |n: Expr| (0..depth).fold(n.clone(), |inner, _| inner / &n);
        plan_item((&types, &mappers), next, |x, n| x.section(0, bound(n)))
    };
    let path = |depth: u32| {
        let follow = |place: Place, _| place.field("next").pointee();
        plan_item((&types, &mappers), node, |x, _| (0..depth / 2).fold(x.clone(), follow))
    };
    for plan in [&arithmetic as &dyn Fn(u32) -> _, &path] {
        plan(limits::EXPRESSION_DEPTH - 4)?;
        assert_eq!(codes(plan(limits::EXPRESSION_DEPTH + 2)), LimitExceeded);
        assert_eq!(codes(plan(200_000)), LimitExceeded);
    }
    Ok(())
}

#[test]
fn expression_size() -> Result {
    let mut types = Types::host()?;
    let pointer = types.pointer_to(INT)?;
    let plan = |doublings| {
        let bound = |n| (0..doublings).fold(n, |half: Expr, _| half.clone() / half);
        plan_item((&types, &Mappers::default()), pointer, |x, n| x.section(0, bound(n)))
    };
    plan(limits::EXPRESSION_SIZE.ilog2() - 2)?;
    assert_eq!(codes(plan(limits::EXPRESSION_SIZE.ilog2())), LimitExceeded);
    assert_eq!(codes(plan(200)), LimitExceeded);
    Ok(())
}

#[test]
fn plan_entries() -> Result {
    let types = Types::host()?;
    let plan = |count| -> std::result::Result<Plan, Errors> {
        let mut data = Directive::data();
        for position in 0..count {
            let variable = data.variable("x", INT);
            data.map(if position % 2 == 0 { To } else { From }, &variable);
        }
        data.plan(&types)
    };
    assert_eq!(plan(limits::PLAN_ENTRIES)?.entries().len(), limits::PLAN_ENTRIES);
    assert_eq!(codes(plan(limits::PLAN_ENTRIES + 1)), LimitExceeded);
    Ok(())
}

/// Plans structs with mappers, `depth` deep, each of which has these `members` of the next one.
fn plan_nested_mappers(
    depth: usize,
    members: &[&str],
    by_pointer: bool,
) -> Result<Option<ErrorCode>> {
    let (mut types, mut mappers, mut ty) = (Types::host()?, Mappers::default(), CHAR);
    for _ in 0..depth {
        let inner = if by_pointer { types.pointer_to(ty)? } else { ty };
        let record = Record::structure("S").field("unlisted", CHAR);
        ty = types.record(members.iter().fold(record, |record, name| record.field(name, inner)))?;
        let mut mapper = Mapper::new(ty, "s");
        for name in members {
            let member = mapper.variable().field(name);
            mapper.map(ToFrom, if by_pointer { member.pointee() } else { member });
        }
        mappers.declare(mapper);
    }
    Ok(plan_item((&types, &mappers), ty, whole).err().map(|errors| errors[0].code()))
}

#[test]
fn mapper_depth() -> Result {
    assert_eq!(plan_nested_mappers(limits::MAPPER_DEPTH, &["a"], false)?, None);
    assert_eq!(plan_nested_mappers(limits::MAPPER_DEPTH + 1, &["a"], false)?, Some(LimitExceeded));
    assert_eq!(plan_nested_mappers(2_000, &["a"], true)?, None);
    Ok(())
}

#[test]
fn expanded_items() -> Result {
    assert_eq!(plan_nested_mappers(10, &["a", "b"], false)?, None);
    assert_eq!(plan_nested_mappers(40, &["a", "b"], false)?, Some(LimitExceeded));
    assert_eq!(plan_nested_mappers(60, &["a", "b"], true)?, None);
    Ok(())
}

#[test]
fn iterators() -> Result {
    let mut types = Types::host()?;
    let pointer = types.pointer_to(INT)?;
    let plan = |count| {
        let mut data = Directive::data();
        let (p, n) = (data.value("p", pointer), data.operand("n", Scalar::I32));
        let all: Vec<_> = (0..count).map(|_| Iteration::new("i", 0, &n, 1)).collect();
        let item = p.index(all[0].value());
        data.map(To.iterate(all), item).plan(&types)
    };
    plan(limits::ITERATORS)?;
    assert_eq!(codes(plan(limits::ITERATORS + 1)), LimitExceeded);
    assert_eq!(codes(plan(100_000)), LimitExceeded);
    Ok(())
}

#[test]
fn array_rank() -> Result {
    let mut types = Types::host()?;
    let ty = Descriptor::cfi_type(&mut types, INT, limits::ARRAY_RANK)?;
    let mut data = Directive::data();
    let a = data.variable("a", ty);
    let descriptor = Descriptor::cfi(&a, limits::ARRAY_RANK)?;
    data.map_array(ToFrom, &descriptor, descriptor.elements()).plan(&types)?;
    assert_eq!(code(Descriptor::cfi_type(&mut types, INT, limits::ARRAY_RANK + 1)), LimitExceeded);
    assert_eq!(code(Descriptor::numpy(&a, usize::MAX, 4)), LimitExceeded);
    Ok(())
}
