//! The planner folds and shares expressions. That must not change their values.

use std::cell::Cell;

use omp_map::clause::{BinaryOp, Directive, Expr, MapType, Place};
use omp_map::exec::Runtime;
use omp_map::layout::{CHAR, Scalar, Types};
use omp_map::{RuntimeVersion, emit};
use omp_map_tests::Result;

const VALUES: [i64; 6] = [0, 1, 2, -1, 7, -0x1_8000_8080];

thread_local! {
    static BEGIN: Cell<Option<i64>> = const { Cell::new(None) };
}

extern "C" fn data_begin(_: u64, _: i64, _: i32, _: &i64, begin: &i64) {
    BEGIN.set(Some(*begin));
}

/// Checks the address that the runtime is given for a byte at `address(a, b)`, with each of the two
/// as a constant, as an operand, and as an operand plus a constant.
fn check(
    runtime: &Runtime,
    [a, b]: [i64; 2],
    address: impl Fn(Expr, Expr) -> Expr,
    expected: i64,
) -> Result {
    for forms in (0..9).map(|n| [n / 3, n % 3]) {
        let (mut enter, mut operands) = (Directive::enter_data(), Vec::new());
        let mut leaf = |value: i64, form| {
            let offset = if form == 2 { 3 } else { 0 };
            operands.push((value - offset) as u64);
            let operand = enter.operand("x", Scalar::I64) + offset;
            if form == 0 { value.into() } else { operand }
        };
        let address = address(leaf(a, forms[0]), leaf(b, forms[1]));
        let byte = Place::at("byte", address + (1_i64 << 40), CHAR);
        let plan = enter.map(MapType::Alloc, byte).plan(&Types::host()?)?;
        // SAFETY: the address goes only to `data_begin`.
        emit::standalone(&unsafe { runtime.executor() }, &plan, &operands)?;
        assert_eq!(BEGIN.take(), Some(expected.wrapping_add(1 << 40)), "for {a} and {b}:\n{plan}");
    }
    Ok(())
}

#[test]
fn folding_keeps_values() -> Result {
    let mut runtime = Runtime::load(RuntimeVersion::V22)?;
    runtime.define_symbol("__tgt_target_data_begin_mapper", data_begin as *const () as u64);
    for pair @ [a, b] in VALUES.into_iter().flat_map(|a| VALUES.map(|b| [a, b])) {
        for op in BinaryOp::ALL {
            if let Some(expected) = op.apply(a, b) {
                check(&runtime, pair, |a, b| a.binary(op, b), expected)?;
            }
            if let Some(expected) = op.apply(a, a) {
                check(&runtime, pair, |a, _| a.clone().binary(op, a), expected)?;
            }
        }
        check(&runtime, pair, |a, b| a.select(b, 5), if a != 0 { b } else { 5 })?;
        check(&runtime, pair, |a, _| a.clone().select(a, 0), a)?;
        check(&runtime, pair, |a, _| a.select(1, 0), (a != 0).into())?;
        check(&runtime, pair, |a, b| (a + b).convert(Scalar::I16), ((a + b) as i16).into())?;
        check(&runtime, pair, |a, b| (a + b).convert(Scalar::U32), ((a + b) as u32).into())?;
    }
    Ok(())
}
