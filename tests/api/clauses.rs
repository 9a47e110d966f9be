//! Directives that no C source could give, but a front end's mistake can.

use omp_map::ErrorCode::{ForeignId, InvalidExpression, InvalidMapper, NoAddress};
use omp_map::clause::MapType::{To, ToFrom};
use omp_map::clause::{Directive, Expr, Iteration, Mapper, Mappers, Place, Sharing};
use omp_map::layout::{INT, Record, Scalar, Types};
use omp_map::plan::{Plan, Planner};
use omp_map_tests::Result;

use crate::codes;

#[test]
fn what_a_compilers_threads_share_is_send_and_sync() {
    fn shareable<T: Send + Sync + 'static>() {}
    shareable::<(Plan, Types, Mappers, Directive, omp_map::Errors)>();
}

#[test]
fn handles_of_another_directive_or_table_are_refused() -> Result {
    let (mut types, mut other) = (Types::host()?, Directive::target());
    let array = types.array_of(INT, 8)?;
    let (variable, operand) = (other.variable("x", array), other.operand("n", Scalar::I32));
    let ty = Types::host()?.array_of(INT, 8)?;
    type Mistake<'a> = &'a dyn Fn(&mut Directive, &Place);
    let mistakes: [Mistake<'_>; 8] = [
        &|target, _| _ = target.map(To, &variable),
        &|target, own| _ = target.map(To, own.section(0, &operand)),
        &|target, _| _ = target.share(Sharing::Firstprivate, &variable),
        &|target, _| _ = target.set_unused(&variable),
        &|target, _| _ = target.device(&operand),
        &|target, _| _ = target.num_teams(&operand),
        &|target, _| _ = target.variable("y", ty),
        &|target, own| _ = target.map(To, Place::at("y", own.address(), ty)),
    ];
    for (position, mistake) in mistakes.iter().enumerate() {
        // Its operands have the same positions as the other's.
        let mut target = Directive::target();
        let (own, _) = (target.variable("a", array), target.operand("m", Scalar::I32));
        target.plan(&types)?;
        mistake(&mut target, &own);
        assert_eq!(codes(target.plan(&types)), ForeignId, "mistake {position}");
    }
    Ok(())
}

#[test]
fn a_value_has_no_storage_to_map() -> Result {
    let mut target = Directive::target();
    let x = target.value("x", INT);
    assert_eq!(codes(target.map(ToFrom, &x).plan(&Types::host()?)), NoAddress);
    Ok(())
}

#[test]
fn invalid_expressions_are_refused() -> Result {
    let mut types = Types::host()?;
    let array = types.array_of(INT, 8)?;
    let stray = Iteration::new("i", 0, 4, 1).value();
    let [unnamed, cut_short] = ["", "a\0b"].map(Expr::symbol);

    for bound in [Expr::from(1) / 0, Expr::from(i64::MIN) / -1, stray, unnamed, cut_short] {
        let mut data = Directive::data();
        let a = data.variable("a", array);
        assert_eq!(codes(data.map(To, a.section(0, bound)).plan(&types)), InvalidExpression);
    }
    Ok(())
}

#[test]
fn mappers_and_directives_keep_to_their_own_names() -> Result {
    let mut types = Types::host()?;
    let pointer = types.pointer_to(INT)?;
    let row = types.record(Record::structure("Row").field("p", pointer))?;
    let mut data = Directive::data();
    let (r, n) = (data.variable("r", row), data.operand("n", Scalar::I32));
    let (mut mapper, mut mappers) = (Mapper::new(row, "v"), Mappers::default());
    let v = mapper.variable();
    assert!(data.clone().map(To, &v).plan(&types).is_err());

    mapper.map(ToFrom, &v).map(ToFrom, v.field("p").section(0, n));
    let code = codes(Planner::new(&types).check_mapper(&mapper));
    assert!([InvalidMapper, ForeignId].contains(&code), "{code:?}");
    mappers.declare(mapper);
    assert_eq!(codes(Planner::new(&types).mappers(&mappers).plan(data.map(To, &r))), code);
    Ok(())
}
