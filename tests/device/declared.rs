//! What is `declare target` by implication.

use std::collections::BTreeMap;

use omp_map::device::DeclaredSymbols;
use omp_map::device::GlobalKind::{Enter, Link};

#[test]
fn the_order_of_reports_does_not_matter() {
    let reports: [fn(&mut DeclaredSymbols<&str>); 7] = [
        |symbols| symbols.declare("root", Enter),
        |symbols| symbols.refer("root", ["ring"]),
        |symbols| symbols.refer("ring", ["root", "linked"]),
        |symbols| symbols.declare("linked", Link),
        |symbols| symbols.declare("linked", Enter),
        |symbols| symbols.refer("linked", ["behind link"]),
        |symbols| symbols.refer("on host", ["root", "behind host"]),
    ];
    let expected = BTreeMap::from([("root", Enter), ("ring", Enter), ("linked", Link)]);
    for first in 0..reports.len() {
        let mut symbols = DeclaredSymbols::default();
        reports[first..].iter().chain(&reports[..first]).for_each(|report| report(&mut symbols));
        assert_eq!(symbols.resolve(), expected);
    }
}

#[test]
fn a_long_chain_needs_no_stack() {
    let mut symbols = DeclaredSymbols::default();
    (0..100_000).for_each(|link| symbols.refer(link, [link + 1]));
    symbols.declare(0, Enter);
    assert_eq!(symbols.resolve().len(), 100_001);
}
