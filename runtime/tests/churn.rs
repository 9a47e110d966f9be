//! How much device memory small survivors pin, as larger neighbours come and go.

use super::fake::{Fake, Options};
use super::program::THREAD;
use super::requests::{ALLOC, map, maps};
use super::{KIB, MIB, any_size, for_seeds};
use crate::bytes::Bytes;
use crate::context::Context;
use crate::request::Requests;
use crate::tuning::{CHUNK, HOLES, LARGE};

const ROUNDS: usize = 150;
const SURVIVOR: usize = 16;

/// Each round enters blocks of these lengths at ascending addresses, and removes all but the
/// survivors. Nothing is copied, so the addresses need no memory.
fn check_bounded(mut lengths: impl FnMut() -> Vec<usize>) {
    for outer in [0, 700 * KIB] {
        check_bounded_beside(ROUNDS, || (outer, lengths()));
    }
}

/// Another directive has entered `outer` bytes just before each round, and they go too.
fn check_bounded_beside(rounds: usize, mut round: impl FnMut() -> (usize, Vec<usize>)) {
    let context = Context::new(Fake::new(Options::default()), true);
    let (mut end, mut largest_round) = (2 * MIB, 0);
    for _ in 0..rounds {
        let (outer, lengths) = round();
        let region = map(Bytes::at(MIB, outer), ALLOC);
        largest_round = largest_round.max(outer + lengths.iter().sum::<usize>());
        let blocks = lengths.into_iter().map(|len| {
            end += len.next_multiple_of(256);
            Bytes::at(end - len.next_multiple_of(256), len)
        });
        let mut requests = maps(blocks, ALLOC);
        context.enter(&mut region.directive(), THREAD).unwrap();
        context.enter(&mut requests.directive(), THREAD).unwrap();
        requests.maps.retain(|map| map.bytes.len() != SURVIVOR);
        requests.maps.extend(&region.maps);
        context.exit(&mut requests.directive(), THREAD).unwrap();
    }
    context.empty_pool();
    let pinned = context.device.allocated();
    assert!(pinned <= HOLES + 2 * CHUNK + largest_round, "{} MiB are pinned", pinned / MIB);

    context.exit(&mut map(Bytes { begin: 1, end }, ALLOC).directive(), THREAD).unwrap();
    context.empty_pool();
    assert_eq!(context.device.allocated(), 0);
}

#[test]
fn a_survivor_beside_medium_or_large_blocks() {
    for len in [300 * KIB, 680 * KIB, 900 * KIB, LARGE - KIB, LARGE, LARGE + 1] {
        println!("blocks of {len} bytes");
        check_bounded(|| vec![SURVIVOR, len]);
        check_bounded(|| vec![len, SURVIVOR]);
        check_bounded(|| vec![len, SURVIVOR, len]);
        check_bounded(|| vec![SURVIVOR, len, SURVIVOR]);
    }
}

#[test]
fn a_survivor_among_many_small_blocks() {
    for position in [0, 150, 250, 350] {
        let mut lengths = vec![4 * KIB; 350];
        lengths.insert(position, SURVIVOR);
        check_bounded(|| lengths.clone());
    }
}

#[test]
fn survivors_among_blocks_of_any_size() {
    for_seeds(3, |rng| {
        check_bounded(|| {
            let mut lengths = vec![SURVIVOR; 3];
            lengths.extend((0..6).map(|_| 64 * KIB * any_size(rng, LARGE / (64 * KIB))));
            rng.shuffle(&mut lengths);
            lengths
        });
    });
}

#[test]
fn survivors_around_a_block_while_another_directive_holds_a_chunk() {
    for_seeds(1, |rng| {
        let mut medium = || rng.usize(1..LARGE / KIB) * KIB;
        check_bounded_beside(1000, || (medium(), vec![SURVIVOR, medium(), SURVIVOR]));
    });
}

/// The worst case. What is pinned is not lost to later small blocks.
#[test]
fn one_survivor_in_each_slab_pins_every_chunk() {
    let (context, slabs) = (Context::new(Fake::new(Options::default()), true), 20);
    let mut requests = Requests::default();
    for begin in (MIB..).step_by(2 * MIB).take(slabs) {
        requests = requests.map(Bytes::at(begin, LARGE), ALLOC);
        requests = requests.map(Bytes::at(begin + LARGE, SURVIVOR), ALLOC);
    }
    context.enter(&mut requests.directive(), THREAD).unwrap();
    requests.maps.retain(|map| map.bytes.len() != SURVIVOR);
    context.exit(&mut requests.directive(), THREAD).unwrap();
    context.empty_pool();
    let pinned = context.device.allocated();
    assert!(pinned <= slabs * CHUNK);

    let pages = (1 << 40..).step_by(4 * KIB).map(|begin| Bytes::at(begin, 4 * KIB));
    let pages = maps(pages.take(pinned / (4 * KIB) * 9 / 10), ALLOC);
    context.enter(&mut pages.directive(), THREAD).unwrap();
    assert_eq!(context.device.allocated(), pinned);
}
