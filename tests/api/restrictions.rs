//! Both sides of each restriction on clauses and list items: what is refused, and the nearest thing
//! that is not.

use omp_map::ErrorCode::{
    self, ConflictingClauses, IncompleteType, InvalidAccess, InvalidClause, InvalidMapType,
    MissingLength, NoAddress, NotContiguous, OutOfBounds, PartialOverlap,
};
use omp_map::clause::DirectiveKind::{Data, EnterData, ExitData, Target, Update};
use omp_map::clause::MapType::{From, To};
use omp_map::clause::{Axis, Category, DefaultMap, Directive, MapClause, Place, Section, Sharing};
use omp_map::layout::{INT, Scalar, TypeId, Types, VOID};
use omp_map::plan::Planner;
use omp_map_tests::Result;

use crate::codes;

fn refusal(planner: Planner<'_>, directive: &Directive) -> Option<ErrorCode> {
    planner.plan(directive).err().map(|errors| codes(Err::<(), _>(errors)))
}

/// Why `target data map(to: item(x))` is refused, if it is.
fn item_refusal(
    planner: Planner<'_>,
    ty: TypeId,
    item: impl FnOnce(&Place) -> Place,
) -> Option<ErrorCode> {
    let mut data = Directive::data();
    let x = data.variable("x", ty);
    refusal(planner, data.map(To, item(&x)))
}

#[test]
fn clauses_stand_only_on_their_directives() -> Result {
    let types = Types::host()?;
    for kind in [Target, Data, EnterData, ExitData, Update] {
        let refusal_with = |amend: fn(&mut Directive, &Place)| {
            let mut directive = Directive::new(kind);
            let x = directive.variable("x", INT);
            amend(directive.map(if kind == ExitData { From } else { To }, &x), &x);
            refusal(Planner::new(&types), &directive)
        };
        let teams = refusal_with(|directive, _| _ = directive.num_teams(2));
        assert_eq!(teams, (kind != Target).then_some(InvalidClause), "{kind}");
        let nowait = refusal_with(|directive, _| _ = directive.nowait());
        assert_eq!(nowait, (kind == Data).then_some(InvalidClause), "{kind}");
        let untyped = refusal_with(|directive, x| _ = directive.map(MapClause::default(), x));
        assert_eq!(untyped, (kind == Update).then_some(InvalidMapType), "{kind}");
    }
    Ok(())
}

#[test]
fn a_defaultmap_for_all_excludes_any_other() -> Result {
    use Category::{Aggregate, All, Pointer};
    let types = Types::host()?;
    for (pair, expected) in [
        ([All, Pointer], Some(ConflictingClauses)),
        ([Pointer, All], Some(ConflictingClauses)),
        ([Pointer, Aggregate], None),
    ] {
        let mut target = Directive::target();
        target.default_map(DefaultMap::To, pair[0]).default_map(DefaultMap::From, pair[1]);
        assert_eq!(refusal(Planner::new(&types), &target), expected, "{pair:?}");
    }
    Ok(())
}

#[test]
fn an_aggregate_cannot_be_passed_by_value() -> Result {
    let (mut types, mut target) = (Types::host()?, Directive::target());
    let a = target.value("a", types.array_of(INT, 2)?);
    target.share(Sharing::Firstprivate, &a);
    assert_eq!(refusal(Planner::new(&types), &target), Some(NoAddress));
    Ok(())
}

#[test]
fn only_the_device_address_clauses_take_sections() -> Result {
    let mut types = Types::host()?;
    let array = types.array_of(INT, 4)?;
    for (clause, expected) in [
        (Sharing::Firstprivate, Some(InvalidClause)),
        (Sharing::Private, Some(InvalidClause)),
        (Sharing::HasDeviceAddr, None),
    ] {
        let mut target = Directive::target();
        let a = target.variable("a", array);
        let section = target.share(clause, a.section(1, 2));
        assert_eq!(refusal(Planner::new(&types), section), expected, "{clause}");
    }
    Ok(())
}

#[test]
fn sections_may_overlap_in_part_only_where_nothing_is_allocated() -> Result {
    let mut types = Types::host()?;
    let array = types.array_of(INT, 8)?;
    for (kind, map_type, expected) in
        [(EnterData, To, Some(PartialOverlap)), (ExitData, From, None)]
    {
        let mut directive = Directive::new(kind);
        let a = directive.variable("a", array);
        directive.map(map_type, a.section(0, 5)).map(map_type, a.section(3, 5));
        assert_eq!(refusal(Planner::new(&types), &directive), expected, "{kind}");
    }
    Ok(())
}

#[test]
fn a_stride_is_refused_whatever_the_length_unless_that_is_one() -> Result {
    let mut types = Types::host()?;
    let array = types.array_of(INT, 8)?;
    for (lower, length, expected) in
        [(0, None, Some(NotContiguous)), (0, Some(1), None), (9, None, Some(OutOfBounds))]
    {
        let mut data = Directive::data();
        let (a, n) = (data.variable("a", array), data.operand("n", Scalar::I32));
        let [lower, length, stride] =
            [lower.into(), length.map_or(n, i64::into), 2.into()].map(Some);
        data.map(To, a.slice(Section { lower, length, stride }));
        assert_eq!(refusal(Planner::new(&types), &data), expected);
    }
    Ok(())
}

#[test]
fn what_has_no_size_can_only_be_looked_up() -> Result {
    let mut types = Types::host()?;
    let (untyped, unbounded) = (types.pointer_to(VOID)?, types.array_of(INT, None)?);
    let planner = Planner::new(&types);
    assert_eq!(item_refusal(planner, untyped, |p| p.section(0, 0)), None);
    assert_eq!(item_refusal(planner, untyped, |p| p.section(3, 0)), Some(IncompleteType));
    assert_eq!(item_refusal(planner, untyped, |p| p.section(0, 3)), Some(IncompleteType));
    assert_eq!(item_refusal(planner, unbounded, Place::clone), Some(MissingLength));
    Ok(())
}

#[test]
fn nothing_follows_a_view_or_a_section_without_a_length() -> Result {
    let mut types = Types::host()?;
    let row = types.array_of(INT, 4)?;
    let rows = types.pointer_to(row)?;
    let ends: [fn(&Place) -> Place; 2] = [
        |p| p.slice(Section::default()),
        |p| p.view(0, 16, [Axis { count: 2.into(), byte_stride: 32.into() }]),
    ];
    for end in ends {
        let planner = Planner::new(&types);
        assert_eq!(item_refusal(planner, rows, end), None);
        assert_eq!(item_refusal(planner, rows, |p| end(p).section(0, 4)), Some(InvalidAccess));
    }
    Ok(())
}

#[test]
fn only_a_pointer_gets_the_advice_to_write_an_arrow() -> Result {
    let mut types = Types::host()?;
    for (ty, is_advised) in [(types.pointer_to(INT)?, true), (INT, false)] {
        let mut data = Directive::data();
        let x = data.variable("x", ty);
        let errors = data.map(To, x.field("len")).plan(&types).expect_err("no members");
        assert_eq!(errors[0].help() == Some("write `x->len`"), is_advised, "{errors}");
    }
    Ok(())
}
