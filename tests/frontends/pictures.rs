//! Pictures of structs.

use std::fs;

use omp_map::clause::Directive;
use omp_map::clause::MapType::{Alloc, From, To, ToFrom};
use omp_map::layout::{CHAR, DOUBLE, Field, INT, Record, Scalar, Types};
use omp_map::plan::Picture;
use omp_map_tests::{Result, assert_snapshot, root};

fn only_picture(directive: &Directive, types: &Types) -> Result<Picture> {
    let [picture] = directive.plan(types)?.pictures(types)?.try_into().expect("one struct");
    Ok(picture)
}

#[test]
fn the_manual_shows_the_current_picture() -> Result {
    let (mut types, mut target) = (Types::host()?, Directive::target());
    let fields = Record::structure("Solver")
        .field("name", types.array_of(CHAR, 32)?)
        .field("cells", INT)
        .field("dt", DOUBLE)
        .field("scratch", types.array_of(DOUBLE, 8)?)
        .field("heat", types.pointer_to(DOUBLE)?)
        .field("time", DOUBLE)
        .field("error", DOUBLE);
    let (s, n) = (target.variable("s", types.record(fields)?), target.operand("n", Scalar::I32));
    target.map(To, s.field("cells")).map(To, s.field("dt")).map(Alloc, s.field("scratch"));
    target.map(ToFrom, s.field("heat").section(0, n));
    target.map(ToFrom, s.field("time")).map(From, s.field("error"));
    let picture = only_picture(&target, &types)?;

    let path = root().join("docs/images/struct.svg");
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        fs::write(&path, picture.svg())?;
    }
    assert!(fs::read_to_string(path)? == picture.svg(), "`make snapshots` redraws it");
    assert_snapshot("pictures", "solver", None, &picture.to_string());
    Ok(())
}

#[test]
fn members_are_opened_only_where_their_bytes_fare_differently() -> Result {
    let (mut types, mut target) = (Types::host()?, Directive::target());
    let pointer = types.pointer_to(INT)?;
    let pair = types.record(Record::structure("Pair").field("x", INT).field("y", INT))?;
    let fields = Record::structure("Mixed")
        .with(Field::new("low", INT).bits(3))
        .with(Field::new("high", INT).bits(9))
        .field("numbers", types.array_of(INT, 1 << 30)?)
        .field("pairs", types.array_of(pair, 3)?)
        .field("whole", pair)
        .field("rows", types.array_of(pointer, 2)?)
        .field("either", types.record(Record::union("Either").field("i", INT).field("d", DOUBLE))?);
    let m = target.variable("m", types.record(fields)?);
    target
        .map(To, m.field("numbers").section(2, 3))
        .map(From, m.field("pairs").index(1).field("y"));
    target.map(To, m.field("whole")).map(From, m.field("whole"));
    target.map(To, m.field("rows").index(1).section(0, 4)).map(To, m.field("either"));
    assert_snapshot("pictures", "mixed", None, &only_picture(&target, &types)?.to_string());
    Ok(())
}

#[test]
fn a_huge_struct_gives_a_small_picture() -> Result {
    let mut types = Types::host()?;
    let names: Vec<_> = (0..2_000).map(|index| format!("m{index}")).collect();
    let ty =
        types.record(names.iter().fold(Record::structure("Wide"), |r, name| r.field(name, INT)))?;
    for (snapshot, period) in [("wide_in_halves", 1_000), ("wide_alternating", 1)] {
        let mut target = Directive::target();
        let w = target.variable("w", ty);
        for (index, name) in names.iter().enumerate() {
            target.map([To, From][index / period % 2], w.field(name));
        }
        let picture = only_picture(&target, &types)?;
        assert!(picture.svg().len() < 10_000);
        assert_snapshot("pictures", snapshot, None, &picture.to_string());
    }
    Ok(())
}

#[test]
fn names_stay_text() -> Result {
    let (mut types, mut target) = (Types::host()?, Directive::target());
    let name = "</text><script>&\u{1b}[2J\né".to_owned() + &"x".repeat(10_000);
    let fields = Record::structure(&name).field(&name, types.pointer_to(INT)?);
    let variable = target.variable(&name, types.record(fields)?);
    let picture = only_picture(target.map(To, variable.field(&name).pointee()), &types)?;
    let (text, svg) = (picture.to_string(), picture.svg());
    assert!(text.lines().count() == 3 && !text.contains('\u{1b}') && text.len() < 400, "{text}");
    assert_eq!(svg.matches(r"&lt;/text&gt;&lt;script&gt;&amp;\u{1b}[2J\néx").count(), 4, "{svg}");
    assert!(!svg.contains("<script"));
    Ok(())
}
