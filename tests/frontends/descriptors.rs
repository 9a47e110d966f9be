//! What the examples' real descriptors do not show: descriptors that stay on the device, assumed
//! sizes, invalid subscripts and high ranks.

use std::process::Command;

use omp_map::ErrorCode;
use omp_map::clause::MapType::{self, From, Release, To, ToFrom};
use omp_map::clause::{Descriptor, Directive, DirectiveKind, Mappers, Modifiers, Subscript};
use omp_map::layout::{LONG, Record, Types};
use omp_map_tests::Result;

use crate::{mapped, run};

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Cfi<const RANK: usize> {
    data: *mut i64,
    element_size: usize,
    codes: u64,
    /// The lower bound, extent and byte stride of each dimension.
    dimensions: [[i64; 3]; RANK],
}

fn cfi<const RANK: usize>(data: *mut i64, dimensions: [[i64; 3]; RANK]) -> Cfi<RANK> {
    Cfi { data, element_size: 8, codes: 0x1234, dimensions }
}

fn triplet(first: i64, last: i64, step: i64) -> Subscript {
    let [first, last, step] = [first, last, step].map(|bound| Some(bound.into()));
    Subscript::Triplet { first, last, step }
}

/// Maps a section of an array whose descriptor is the only member of a derived type.
fn map<const RANK: usize>(
    (kind, map_type, modifiers): (DirectiveKind, MapType, Modifiers),
    array: &mut Cfi<RANK>,
    section: [Subscript; RANK],
    region: impl FnMut(&mut Cfi<RANK>),
) {
    let (mut types, mut directive) = (Types::host().unwrap(), Directive::new(kind));
    let member = Descriptor::cfi_type(&mut types, LONG, RANK).unwrap();
    let ty = types.record(Record::structure("t").field("a", member)).unwrap();
    let a = Descriptor::cfi(&directive.variable("t", ty).field("a"), RANK).unwrap();
    directive.map_array(map_type.with(modifiers), &a, a.section(&section).unwrap());
    run((&types, &Mappers::default()), &directive, array, region);
}

const fn plain(kind: DirectiveKind, map_type: MapType) -> (DirectiveKind, MapType, Modifiers) {
    (kind, map_type, Modifiers::empty())
}
const LAUNCH: (DirectiveKind, MapType, Modifiers) = plain(DirectiveKind::Target, ToFrom);

fn is_translated<const RANK: usize>(host: Cfi<RANK>) -> impl FnMut(&mut Cfi<RANK>) {
    move |copy| {
        assert!(!mapped(host.data).is_null());
        assert_eq!(*copy, Cfi { data: mapped(host.data).cast_mut(), ..host });
    }
}

#[test]
fn a_resident_descriptor_gets_new_bounds_and_new_data() {
    let (mut first, mut second) = ([1, 2, 3, 4], [5, 6]);
    let whole = cfi(first.as_mut_ptr(), [[1, 4, 8]]);
    let mut array = whole;
    map(plain(DirectiveKind::EnterData, To), &mut array, [Subscript::All], |_| {});

    let reversed = cfi(&raw mut first[3], [[-7, 2, -16]]);
    for now in [whole, reversed, cfi(second.as_mut_ptr(), [[0, 2, 8]]), whole] {
        array = now;
        map(LAUNCH, &mut array, [Subscript::All], is_translated(now));
        assert_eq!(array, now);
    }
    let mut elsewhere = Box::new(reversed);
    let present = (DirectiveKind::Target, ToFrom, Modifiers::PRESENT);
    map(present, &mut elsewhere, [Subscript::All], |copy| {
        is_translated(reversed)(copy);
        // SAFETY: that is the device's copy of the last element.
        unsafe { *copy.data = 40 };
    });
    assert!(mapped(&*elsewhere).is_null() && mapped(&second).is_null());

    assert_eq!(first, [1, 2, 3, 4]);
    map(plain(DirectiveKind::ExitData, From), &mut array, [Subscript::All], |_| {});
    assert_eq!((first, array), ([1, 2, 3, 40], whole));
    assert!(mapped(&array).is_null() && mapped(&first).is_null());
}

#[test]
fn a_resident_descriptor_can_be_allocated_later() {
    let (mut numbers, garbage) = ([1, 2], [[i64::MIN, -9, i64::MAX]]);
    let mut array = cfi(std::ptr::null_mut(), garbage);
    map(plain(DirectiveKind::EnterData, To), &mut array, [Subscript::All], |_| {});
    map(plain(DirectiveKind::Update, From), &mut array, [triplet(1, 9, 2)], |_| {});
    map(LAUNCH, &mut array, [triplet(1, 9, 2)], |copy| assert!(copy.data.is_null()));
    let allocated = cfi(numbers.as_mut_ptr(), [[1, 2, 8]]);
    array = allocated;
    map(LAUNCH, &mut array, [Subscript::All], is_translated(allocated));
    map(plain(DirectiveKind::ExitData, Release), &mut array, [Subscript::All], |_| {});
    assert!(mapped(&array).is_null() && array == allocated);
}

#[test]
fn an_assumed_size_takes_any_upper_bound() {
    let mut numbers = [0, 1, 2, 3, 4, 5, 6, 7];
    let first = numbers.as_mut_ptr();
    let mut array = cfi(first, [[1, 2, 8], [1, -1, 16]]);
    map(LAUNCH, &mut array, [Subscript::All, triplet(2, 3, 1)], |copy| {
        let present = [1, 2, 5, 7].map(|index| !mapped(first.wrapping_add(index)).is_null());
        assert_eq!(present, [false, true, true, false]);
        // SAFETY: that element was mapped.
        unsafe { *copy.data.wrapping_add(5) *= 10 };
    });
    assert_eq!(numbers, [0, 1, 2, 3, 4, 50, 6, 7]);
}

#[test]
fn the_highest_rank_fits_the_limits_on_expressions() {
    const RANK: usize = omp_map::limits::ARRAY_RANK;
    let mut numbers = [1, 2, 3];
    let mut dimensions = [[0, 1, 24]; RANK];
    dimensions[9] = [0, 3, 8];
    let slice = Subscript::Slice {
        start: Some(9.into()),
        stop: Some((-9).into()),
        step: Some((-2).into()),
    };
    let mut section = [(); RANK].map(|()| triplet(0, 0, 1));
    section.iter_mut().skip(1).step_by(8).for_each(|each| *each = slice.clone());
    map(LAUNCH, &mut cfi(numbers.as_mut_ptr(), dimensions), section, |copy| {
        // SAFETY: the gap between the two elements has storage too.
        unsafe { copy.data.cast::<[i64; 3]>().write([0; 3]) };
    });
    assert_eq!(numbers, [0, 2, 0]);

    let (mut types, mut target) = (Types::host().unwrap(), Directive::target());
    let too_high = Descriptor::cfi_type(&mut types, LONG, RANK + 1).unwrap_err();
    assert_eq!(too_high.code(), ErrorCode::LimitExceeded);
    let a = target.variable("a", Descriptor::cfi_type(&mut types, LONG, 2).unwrap());
    let too_few = Descriptor::cfi(&a, 2).unwrap().section(&[Subscript::All]).unwrap_err();
    assert_eq!(too_few.code(), ErrorCode::InvalidSection);
}

/// The test runs itself again for each subscript, since an invalid one ends the process.
#[test]
fn an_invalid_subscript_stops_the_program() -> Result {
    const CHOICE: &str = "INVALID_SUBSCRIPT";
    let subscripts = [
        Subscript::Index(1.into()),
        Subscript::Index(6.into()),
        triplet(2, 6, 1),
        triplet(5, 1, -2),
        triplet(1, 3, 1),
        triplet(i64::MIN, i64::MAX, 1),
    ];
    if let Ok(choice) = std::env::var(CHOICE) {
        let (mut numbers, subscript) = ([0; 4], subscripts[choice.parse::<usize>()?].clone());
        map(LAUNCH, &mut cfi(numbers.as_mut_ptr(), [[2, 4, 8]]), [subscript], |_| {});
        return Ok(());
    }
    for choice in 0..subscripts.len() {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["an_invalid_subscript_stops", "--nocapture"]).env(CHOICE, choice.to_string());
        let outcome = omp_map_tests::run(&mut command)?;
        let stopped = !outcome.status.success() && outcome.stderr.contains("t.a.base_addr[:]");
        outcome.require(
            stopped && !outcome.stderr.contains("panicked"),
            &format!("{choice} to stop"),
        )?;
    }
    Ok(())
}
