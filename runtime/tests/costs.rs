//! What a warm directive asks of the device.

use super::fake::{Costs, Options};
use super::program::{Program, THREAD};
use super::requests::{ALLOC, FROM, TO, TOFROM, map, maps};
use super::{KIB, MIB, any_size, for_seeds};
use crate::bytes::Bytes;
use crate::fault::Name;
use crate::request::{Argument, Private, Requests};
use crate::tuning::{LARGE, POOL, SLAB};

fn costs(transfers_in: usize, transfers_back: usize, waits: usize) -> Costs {
    Costs { transfers_in, transfers_back, waits, ..Costs::default() }
}

/// The requests must copy something each way.
fn check_least_costs(program: &mut Program, requests: &Requests) {
    program.launch(requests, true);
    assert_eq!(program.launch(requests, true), costs(1, 1, 1));
    assert_eq!(program.launch(requests, false), costs(1, 1, 3));
    let data = Requests { privates: vec![], arguments: vec![], ..requests.clone() };
    assert_eq!(program.enter(&data), costs(1, 0, 1));
    assert_eq!(program.launch(&data, true), costs(0, 0, 1));
    assert_eq!(program.exit(&data), costs(0, 1, 1));
}

#[test]
fn any_mix_under_a_mebibyte_is_one_transfer_each_way() {
    for_seeds(20, |rng| {
        let mut program = Program::new(MIB, Options::default(), true);
        let (count, header) = (any_size(rng, 300), program.at(0, 4 * KIB));
        let (mut requests, mut end) = (map(header, TOFROM), header.len());
        for number in 0..count {
            let bytes = program.at(end, any_size(rng, (MIB - header.len()) / count));
            let ty = [ALLOC, TO, FROM, TOFROM][rng.usize(..4)];
            requests = requests.map(bytes, ty).attach(header.begin + 8 * number, bytes);
            end += bytes.len();
        }
        requests.privates.push(Private { bytes: header, is_initialised: true, name: Name(0) });
        requests.arguments.push(Argument::Private { base: header.begin, number: 0 });
        check_least_costs(&mut program, &requests);
    });
}

#[test]
fn padding_between_tiny_blocks_is_not_worth_a_kernel() {
    let mut program = Program::new(MIB, Options::default(), true);
    let requests = maps(program.rows(0, 1, 20_000, 2).iter(), TOFROM);
    check_least_costs(&mut program, &requests);
}

#[test]
fn large_blocks_are_pooled_too() {
    let mut program = Program::new(3 * LARGE, Options::default(), true);
    let requests = map(program.at(0, 3 * LARGE), TOFROM);
    program.launch(&requests, true);
    assert_eq!(program.launch(&requests, true), costs(1, 1, 3));
}

#[test]
fn a_column_is_one_buffer_and_one_kernel() {
    let mut program = Program::new(MIB, Options::default(), true);
    program.enter(&map(program.at(0, MIB), TO));
    let column = program.rows(0, 8, KIB, KIB);
    let mut update = |ty| program.update(&Requests::default().rows(column, ty));
    update(TO);
    assert_eq!(update(TO), Costs { copy_rows: 1, ..costs(1, 0, 1) });
    // The kernel's records go in.
    assert_eq!(update(FROM), Costs { copy_rows: 1, ..costs(1, 1, 1) });
}

#[test]
fn a_full_pool_does_not_break_up_slabs() {
    let mut program = Program::new(MIB, Options::default(), true);
    let earlier =
        maps((1..).step_by(MIB).take(POOL / MIB).map(|at| Bytes::at(at, SLAB / 2)), ALLOC);
    program.context.enter(&mut earlier.directive(), THREAD).unwrap();
    program.context.exit(&mut earlier.directive(), THREAD).unwrap();
    let requests = maps(program.rows(0, 4000, 200, 4 * KIB).iter(), TOFROM);
    check_least_costs(&mut program, &requests);
}
