//! Each stated limit admits input at the limit and refuses input past it. Far past it, a check
//! that came late would overflow the test's stack or never end.

use inkwell::AddressSpace;
use inkwell::context::Context;
use omp_map::ErrorCode::{self, LimitExceeded};
use omp_map::backend::llvm::Llvm;
use omp_map::clause::MapType::{From, To, ToFrom};
use omp_map::clause::{Descriptor, Directive, Expr, Iteration, Mapper, Mappers, Place};
use omp_map::layout::{CHAR, Field, INT, LONG, Record, Scalar, TypeId, Types};
use omp_map::plan::{Plan, Planner};
use omp_map::{Errors, emit, limits};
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
fn iterators_of_separate_clauses_do_not_add_up() -> Result {
    let (mut types, mut data) = (Types::host()?, Directive::data());
    let p = data.value("p", types.pointer_to(INT)?);
    for _ in 0..=limits::NESTED_ITERATORS {
        let i = Iteration::new("i", 0, 4, 1);
        data.map(To.iterate([i.clone()]), p.index(i.value()));
    }
    data.plan(&types)?;
    Ok(())
}

#[test]
fn call_arguments() -> Result {
    let mut types = Types::host()?;
    let pointer = types.pointer_to(INT)?;
    let plan = |count| {
        let length = |n| Expr::symbol("length").call(vec![n; count]);
        plan_item((&types, &Mappers::default()), pointer, |x, n| x.section(0, length(n)))
    };
    plan(limits::CALL_ARGUMENTS)?;
    assert_eq!(codes(plan(limits::CALL_ARGUMENTS + 1)), LimitExceeded);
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

#[test]
fn members_that_multiply_on_the_way_to_a_mapper() -> Result {
    let (mut types, mut mappers) = (Types::host()?, Mappers::default());
    let leaf = types.record(Record::structure("Leaf").field("a", CHAR))?;
    let mut mapper = Mapper::new(leaf, "leaf");
    mapper.map(ToFrom, mapper.variable());
    mappers.declare(mapper);
    let double = |ty, _| types.record(Record::structure("S").field("a", ty).field("b", ty));
    let tree = (0..40).try_fold(leaf, double)?;
    assert_eq!(codes(plan_item((&types, &mappers), tree, whole)), LimitExceeded);
    Ok(())
}

#[test]
fn unions_that_multiply() -> Result {
    let mut types = Types::host()?;
    let filler = types.record(Record::structure("Filler").with(Field::new("", CHAR).bits(8)))?;
    let double = |ty, _| types.record(Record::union("U").field("a", ty).field("b", ty));
    let tree = (0..60).try_fold(filler, double)?;
    let ty =
        types.record(Record::structure("S").field("a", CHAR).field("u", tree).field("b", CHAR))?;
    let mut data = Directive::data();
    let x = data.variable("x", ty);
    let plan = data.map(From, x.field("a")).map(From, x.field("b")).plan(&types)?;
    assert_eq!(plan.entries().len(), 3);
    Ok(())
}

#[test]
fn constant_offsets() -> Result {
    let (mut types, mappers) = (Types::host()?, Mappers::default());
    let flexible = types.array_of(INT, None)?;
    let ty = types.record(Record::structure("S").field("len", INT).field("rest", flexible))?;
    let plan = |index: i64| plan_item((&types, &mappers), ty, |x, _| x.field("rest").index(index));
    let furthest = limits::TYPE_SIZE as i64 / 4;
    plan(furthest)?;
    assert_eq!(codes(plan(furthest + 1)), LimitExceeded);
    // In 64 bits, these lie at the start of the struct and just before it.
    for index in [(1 << 62) - 1, (1 << 62) - 2] {
        assert_eq!(codes(plan(index)), LimitExceeded);
    }
    Ok(())
}

/// Prints and emits a plan whose one operand is an address.
fn emit_plan(plan: &Plan) -> Result {
    let context = Context::create();
    let (module, builder) = (context.create_module("test"), context.create_builder());
    let pointer = context.ptr_type(AddressSpace::default());
    let ty = context.void_type().fn_type(&[pointer.into()], false);
    let function = module.add_function("f", ty, None);
    builder.position_at_end(context.append_basic_block(function, ""));
    assert!(plan.to_string().starts_with("target"));
    Ok(emit::standalone(&Llvm::new(&module, &builder), plan, &function.get_params())?)
}

/// Plans and emits structs `depth` deep, each with a count and an array of the next. `element`
/// gives each mapper its items.
fn emit_nested_mappers(
    depth: usize,
    element: impl Fn(&mut Mapper, Place, Place, TypeId),
) -> Result<Option<ErrorCode>> {
    let (mut types, mut mappers, mut ty) = (Types::host()?, Mappers::default(), CHAR);
    for _ in 0..depth {
        let (inner, array) = (ty, types.array_of(ty, 1)?);
        ty = types.record(Record::structure("S").field("n", LONG).field("all", array))?;
        let mut mapper = Mapper::new(ty, "s");
        let [all, n] = ["all", "n"].map(|name| mapper.variable().field(name));
        element(&mut mapper, all, n, inner);
        mappers.declare(mapper);
    }
    let mut enter = Directive::enter_data();
    let x = enter.variable("x", ty);
    match Planner::new(&types).mappers(&mappers).plan(enter.map(To, &x)) {
        Ok(plan) => emit_plan(&plan).map(|()| None),
        Err(errors) => Ok(Some(errors[0].code())),
    }
}

#[test]
fn bounds_that_build_on_each_other() -> Result {
    // Each member is reached through an address that the enclosing mapper computed.
    let plan = |depth, selections| {
        emit_nested_mappers(depth, |mapper, all, n, element| {
            let choose = |inner, _| Expr::symbol("flag").load(Scalar::I32).select(inner, 0);
            let address = (0..selections).fold(all.address(), choose);
            mapper.map(ToFrom, Place::at("element", address, element)).map(ToFrom, n);
        })
    };
    assert_eq!(plan(2, limits::EXPRESSION_DEPTH - 6)?, None);
    assert_eq!(plan(limits::MAPPER_DEPTH, 7)?, None);
    // The flag's load is the first operation of the chain.
    assert_eq!(plan(7, (limits::INLINED_DEPTH - 1) / 7)?, None);
    assert_eq!(plan(8, limits::INLINED_DEPTH / 8)?, Some(LimitExceeded));
    assert_eq!(plan(limits::MAPPER_DEPTH, 200)?, Some(LimitExceeded));
    Ok(())
}

#[test]
fn loops_within_loops() -> Result {
    let plan = |depth, iterators| {
        emit_nested_mappers(depth, |mapper, all, n, _| {
            let indices: Vec<_> =
                (0..iterators).map(|_| Iteration::new("i", 0, n.value(), 1)).collect();
            let item = all.index(indices[0].value());
            mapper.map(ToFrom.iterate(indices), item);
        })
    };
    assert_eq!(plan(limits::MAPPER_DEPTH, 1)?, None);
    assert_eq!(plan(4, limits::ITERATORS)?, None);
    assert_eq!(plan(limits::MAPPER_DEPTH, limits::ITERATORS)?, Some(LimitExceeded));
    Ok(())
}

#[test]
fn a_view_of_the_highest_rank_is_emitted() -> Result {
    let mut types = Types::host()?;
    let ty = Descriptor::cfi_type(&mut types, INT, limits::ARRAY_RANK)?;
    for mut directive in [Directive::exit_data(), Directive::update()] {
        let descriptor = Descriptor::cfi(&directive.variable("a", ty), limits::ARRAY_RANK)?;
        emit_plan(&directive.map_array(From, &descriptor, descriptor.elements()).plan(&types)?)?;
    }
    Ok(())
}

#[test]
fn a_pointer_that_never_counts_stays_in_its_loop() -> Result {
    let mut types = Types::host()?;
    let row = types.pointer_to(INT)?;
    let rows = types.pointer_to(row)?;
    let tables = types.array_of(rows, 4)?;
    let ty = types.record(Record::structure("S").field("tables", tables))?;
    let (mut mapper, i) = (Mapper::new(ty, "s"), Iteration::new("i", 0, 4, 1));
    let item = mapper.variable().field("tables").index(i.value()).when(0).pointee().section(0, 2);
    mapper.map(ToFrom.iterate([i]), item);
    let (mut mappers, mut enter) = (Mappers::default(), Directive::enter_data());
    mappers.declare(mapper);
    let x = enter.variable("x", ty);
    emit_plan(&Planner::new(&types).mappers(&mappers).plan(enter.map(To, &x))?)
}

#[test]
fn a_mappers_item_can_lie_behind_fewer_pointers_than_its_value() -> Result {
    let (mut types, mut mappers) = (Types::host()?, Mappers::default());
    let mut ty = CHAR;
    for _ in 0..3 {
        let pointer = types.pointer_to(ty)?;
        let record = types.record(Record::structure("S").field("p", pointer))?;
        let mut mapper = Mapper::new(record, "s");
        let p = mapper.variable().field("p");
        mapper.map(ToFrom, &p).map(ToFrom, Place::at("p", p.address(), pointer).pointee());
        mapper.map(ToFrom, Place::at("next", p.value(), ty));
        mappers.declare(mapper);
        ty = record;
    }
    let far = (0..2).try_fold(ty, |ty, _| types.pointer_to(ty))?;
    plan_item((&types, &mappers), far, |x, _| x.pointee().pointee())?;
    Ok(())
}
