//! Types that contradict themselves.

use omp_map::ErrorCode::{ForeignId, IncompleteType, InvalidLayout, UnsupportedTarget};
use omp_map::layout::{CHAR, DOUBLE, Field, INT, LONG, Record, Types, VOID};
use omp_map_tests::Result;

use crate::code;

fn record() -> Record {
    Record::structure("S")
}

#[test]
fn a_type_cannot_contain_itself() -> Result {
    let mut types = Types::host()?;
    let (a, b) = (types.declare("A"), types.declare("B"));
    assert_eq!(code(types.define(a, record().field("own", a))), IncompleteType);
    assert_eq!(code(types.define(a, record().field("other", b))), IncompleteType);
    assert_eq!(code(types.array_of(a, 2)), IncompleteType);

    // The refusals left it open.
    let next = types.pointer_to(a)?;
    types.define(a, record().field("next", next))?;
    assert_eq!(types.size_of(a)?, 8);
    assert_eq!(code(types.define(a, record().field("own", a))), InvalidLayout);
    Ok(())
}

#[test]
fn given_offsets_must_fit_together() -> Result {
    let mut types = Types::host()?;
    let given = || record().given(16, 8);
    let bits = |name, at| Field::new(name, INT).bits(5).at_bit(at);
    for (problem, record) in [
        ("overlap", given().field_at("a", LONG, 0).field_at("b", INT, 4)),
        ("overlap", given().field_at("b", INT, 4).field_at("c", INT, 8).field_at("a", LONG, 0)),
        ("overlap", given().with(bits("a", 0)).with(bits("b", 4))),
        ("not aligned", given().field_at("a", INT, 2)),
        ("not aligned", record().given(16, 4).field_at("a", LONG, 0)),
        ("ends past", given().field_at("a", LONG, 16)),
        ("ends past", given().field_at("a", CHAR, u64::MAX)),
        ("mixes", given().field("a", INT)),
        ("mixes", record().field_at("a", INT, 0)),
        ("not a multiple", record().given(12, 8)),
        ("power of two", record().given(12, 6)),
        ("power of two", record().aligned(0)),
        ("power of two", record().pack(3)),
        ("power of two", record().with(Field::new("a", INT).aligned(12))),
        ("two fields", record().field("a", INT).field("a", INT)),
        ("no bits", record().with(Field::new("a", INT).bits(0))),
        ("33 bits", record().with(Field::new("a", INT).bits(33))),
        ("3 bits", record().with(Field::new("a", DOUBLE).bits(3))),
    ] {
        let error = types.record(record).expect_err(problem);
        assert!(error.code() == InvalidLayout && error.message().contains(problem), "{error}");
    }
    types.record(
        given().with(bits("a", 0)).with(bits("b", 5)).with(Field::new("c", LONG).packed().at(3)),
    )?;
    Ok(())
}

#[test]
fn members_need_a_size() -> Result {
    let mut types = Types::host()?;
    let flexible = types.array_of(INT, None)?;
    assert_eq!(code(types.record(record().field("a", VOID))), IncompleteType);
    assert_eq!(code(types.record(record().field("a", flexible).field("b", INT))), IncompleteType);
    Ok(())
}

#[test]
fn ids_of_another_table_are_refused() -> Result {
    let (mut own, mut other) = (Types::host()?, Types::host()?);
    // It has the same index as one of this table's.
    let (_, foreign) = (own.declare("A"), other.declare("B"));
    assert_eq!(code(own.get(foreign)), ForeignId);
    assert_eq!(code(own.pointer_to(foreign)), ForeignId);
    assert_eq!(code(own.array_of(foreign, 1)), ForeignId);
    assert_eq!(code(own.record(record().field("a", foreign))), ForeignId);
    assert_eq!(code(own.define(foreign, record())), ForeignId);
    Ok(())
}

#[test]
fn targets_with_other_rules_are_refused() {
    for triple in [
        "i686-unknown-linux-gnu",
        "x86_64-unknown-linux-gnux32",
        "x86_64-pc-windows-msvc",
        "aarch64-apple-darwin",
        "aarch64_be-unknown-linux-gnu",
    ] {
        assert_eq!(code(Types::new(&triple.parse().unwrap())), UnsupportedTarget, "{triple}");
    }
}
