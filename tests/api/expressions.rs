//! The values of expressions, which the planner folds, shares and reads from memory.

use std::cell::Cell;

use omp_map::clause::{BinaryOp, Directive, DirectiveKind, Expr, MapType, Place};
use omp_map::exec::Runtime;
use omp_map::layout::{CHAR, Field, LONG, Record, SIZE, Scalar, Types};
use omp_map::{ErrorCode, RuntimeVersion, emit};
use omp_map_tests::Result;

use crate::{code, codes, section_plan};

const VALUES: [i64; 6] = [0, 1, 2, -1, 7, -0x1_8000_8080];

thread_local! {
    static BEGIN: Cell<Option<i64>> = const { Cell::new(None) };
}

extern "C" fn data_begin(_: u64, _: i64, _: i32, _: &i64, begin: &i64) {
    BEGIN.set(Some(*begin));
}

fn recording_runtime() -> Result<Runtime> {
    let mut runtime = Runtime::load(RuntimeVersion::V22)?;
    runtime.define_symbol("__tgt_target_data_begin_mapper", data_begin as *const () as u64);
    Ok(runtime)
}

/// Checks an expression of `enter`, by the address that the runtime is given for a byte there.
fn check_value(
    (runtime, types): (&Runtime, &Types),
    (enter, operands): (&mut Directive, &[u64]),
    value: Expr,
    expected: i64,
) -> Result {
    let byte = Place::at("byte", value + (1_i64 << 40), CHAR);
    let plan = enter.map(MapType::Alloc, byte).plan(types)?;
    // SAFETY: the tests pass what their expressions read, and the address goes only to `data_begin`.
    emit::standalone(&unsafe { runtime.executor() }, &plan, operands)?;
    assert_eq!(BEGIN.take(), Some(expected.wrapping_add(1 << 40)), "for {operands:?}:\n{plan}");
    Ok(())
}

/// Checks `value(a, b)`, with each of the two as a constant, as an operand, and as an operand plus a
/// constant.
fn check(
    runtime: &Runtime,
    [a, b]: [i64; 2],
    value: impl Fn(Expr, Expr) -> Expr,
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
        let value = value(leaf(a, forms[0]), leaf(b, forms[1]));
        check_value((runtime, &Types::host()?), (&mut enter, &operands), value, expected)?;
    }
    Ok(())
}

#[test]
fn folding_keeps_values() -> Result {
    let runtime = recording_runtime()?;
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

/// The address of a copy of `bytes`, after which nothing can be read.
fn before_a_closed_page(bytes: &[u8]) -> u64 {
    const PAGE: usize = 4096;
    let (access, kind) =
        (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: only the two new pages are touched.
    unsafe {
        let end = libc::mmap(std::ptr::null_mut(), 2 * PAGE, access, kind, -1, 0).byte_add(PAGE);
        assert_eq!(libc::mprotect(end, PAGE, libc::PROT_NONE), 0);
        let start = end.cast::<u8>().sub(bytes.len());
        start.copy_from(bytes.as_ptr(), bytes.len());
        start as u64
    }
}

#[test]
fn a_bit_field_is_read_from_its_own_bytes() -> Result {
    const BITS: u128 = 0x5a_d3c9_b6e5_9c7b_a6d5;
    let (runtime, mut types) = (recording_runtime()?, Types::host()?);
    let fields = [(1, 1), (1, 7), (3, 6), (5, 21), (8, 64), (7, 57), (7, 58)];
    for ((before, width), ty) in fields.into_iter().flat_map(|f| [(f, LONG), (f, SIZE)]) {
        let record = Record::structure("S")
            .with(Field::new("before", SIZE).bits(before))
            .with(Field::new("field", ty).bits(width));
        let mut enter = Directive::enter_data();
        let value = enter.variable("s", types.record(record.packed())?).field("field").value();
        if before % 8 + width > 64 {
            enter.map(MapType::Alloc, Place::at("byte", value, CHAR));
            assert_eq!(codes(enter.plan(&types)), ErrorCode::InvalidExpression);
            continue;
        }
        let (top, rest) = (BITS >> before << (128 - width), 128 - width);
        let expected = if ty == LONG { (top as i128 >> rest) as i64 } else { (top >> rest) as i64 };
        let s = before_a_closed_page(&BITS.to_le_bytes()[..(before + width).div_ceil(8) as usize]);
        check_value((&runtime, &types), (&mut enter, &[s]), value, expected)?;
    }
    Ok(())
}

#[test]
fn a_pointer_counts_as_null_unless_its_condition_holds() -> Result {
    let (runtime, mut types) = (recording_runtime()?, Types::host()?);
    for (condition, expected) in [(0, 0), (1, 4096)] {
        let mut enter = Directive::enter_data();
        let (p, live) =
            (enter.value("p", types.pointer_to(CHAR)?), enter.operand("live", Scalar::I32));
        let operands = [4096, condition];
        check_value((&runtime, &types), (&mut enter, &operands), p.when(live).value(), expected)?;
    }
    Ok(())
}

#[test]
fn nothing_is_read_behind_a_pointer_whose_condition_fails() -> Result {
    let (runtime, mut types, mut enter) =
        (recording_runtime()?, Types::host()?, Directive::enter_data());
    let (p, live) = (enter.value("p", types.pointer_to(LONG)?), enter.operand("live", Scalar::I32));
    let operands = [before_a_closed_page(&[]), 0];
    check_value((&runtime, &types), (&mut enter, &operands), p.when(live).pointee().value(), 0)
}

#[test]
fn a_missing_symbol_is_refused_before_anything_runs() -> Result {
    let runtime = recording_runtime()?;
    let device = Expr::symbol("no_such_variable").load(Scalar::I32);
    let plan = section_plan(DirectiveKind::EnterData, |directive| _ = directive.device(device));
    // SAFETY: the address would go only to `data_begin`.
    let done = emit::standalone(&unsafe { runtime.executor() }, &plan, &[4096, 1]);
    assert_eq!((code(done), BEGIN.take()), (ErrorCode::RuntimeUnavailable, None));
    Ok(())
}
