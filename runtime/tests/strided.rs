//! Strided entries against a list of their bytes.

use std::collections::BTreeSet;

use super::for_seeds;
use super::requests::TO;
use crate::abi::Dimension;
use crate::bytes::Rows;
use crate::fault::{Name, Problem, Result};
use crate::request::Requests;

const ORIGIN: usize = 1 << 20;

/// Each dimension is an offset, a count and a stride.
fn rows(origin: usize, dimensions: &[[i64; 3]]) -> Result<Vec<Rows>> {
    let dimension = |&[offset, count, stride]: &[i64; 3]| Dimension { offset, count, stride };
    let mut requests = Requests::default();
    requests.add_strided(origin, &Vec::from_iter(dimensions.iter().map(dimension)), TO, Name(0))?;
    Ok(requests.strided.iter().map(|each| each.rows).collect())
}

#[test]
fn any_strides_give_exactly_their_bytes() {
    for_seeds(1000, |rng| {
        let mut dimensions: Vec<_> = (0..rng.u8(..5))
            .map(|_| [rng.i64(-3..4), rng.i64(0..5), rng.i64(-6..7) << rng.u8(..5)])
            .collect();
        let element = rng.i64(1..5);
        dimensions.push([rng.i64(-3..4), rng.i64(0..4), element]);
        let mut expected: BTreeSet<_> = (ORIGIN as i64..).take(element as usize).collect();
        for &[offset, count, stride] in &dimensions {
            let steps = |at| (offset..offset + count).map(move |index| at + index * stride);
            expected = expected.into_iter().flat_map(steps).collect();
        }

        let all = rows(ORIGIN, &dimensions).unwrap();
        assert!(
            all.iter().all(|rows| rows.count > 0 && (1..=rows.stride).contains(&rows.first.len()))
        );
        let actual = all.into_iter().flat_map(Rows::iter).flat_map(|row| row.begin..row.end);
        assert_eq!(BTreeSet::from_iter(actual.map(|at| at as i64)), expected, "{dimensions:?}");
    });
}

#[test]
fn regular_shapes_are_one_request_however_large() {
    let many = 1 << 20;
    for dimensions in [
        [[0, many, 16 * many], [0, many, 16], [0, 1, 8]],
        [[0, many, -8 * many], [0, many, 8], [0, 1, 8]],
        [[0, i64::MAX, 0], [0, many, 16], [0, 1, 8]],
    ] {
        assert_eq!(rows(1 << 46, &dimensions).unwrap().len(), 1);
    }
}

#[test]
fn negative_and_overflowing_sizes_are_refused() {
    let (element, most) = ([0, 1, 8], i64::MAX);
    for dimensions in [
        &[][..],
        &[[0, -1, 8]],
        &[[0, -1, -8]],
        &[[0, most, most]],
        &[[0, -1, 16], element],
        &[[0, most, 16], element],
        &[[0, 2, most], element],
        &[[0, 2, i64::MIN], element],
        &[[0, 2, most], [0, 2, most], element],
        &[[0, ORIGIN as i64, -16], element],
        &[[1 << 60, 2, 16], element],
        &[[1 << 61, 1, 8]],
    ] {
        assert_eq!(rows(ORIGIN, dimensions), Err(Problem::BadLength.of(Name(0))), "{dimensions:?}");
    }
}
