//! The runtime's own tests, on a fake device. They are a module of the runtime, since it exports
//! nothing to Rust. With `--cfg loom` its locks work only inside a model, so only those tests exist.

#![cfg_attr(loom, expect(dead_code, reason = "the other tests use the rest of the helpers"))]

#[expect(unsafe_code, reason = "the runtime passes memory by address")]
mod fake;
mod requests;

#[cfg(loom)]
mod locking;

#[cfg(not(loom))]
mod churn;
#[cfg(not(loom))]
mod costs;
#[cfg(not(loom))]
mod directives;
#[cfg(not(loom))]
mod program;
#[cfg(not(loom))]
mod sorted;
#[cfg(not(loom))]
mod storage;
#[cfg(not(loom))]
mod strided;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

/// Runs a test once for each seed. `RUNTIME_ROUNDS=100` runs a hundred times as many.
fn for_seeds(count: u64, test: impl Fn(&mut fastrand::Rng)) {
    let rounds = std::env::var("RUNTIME_ROUNDS").map_or(1, |text| text.parse().unwrap());
    for seed in 0..count * rounds {
        println!("seed {seed}");
        test(&mut fastrand::Rng::with_seed(seed));
    }
}

/// A number from 1 to `most`, which is as likely to have few digits as many.
fn any_size(rng: &mut fastrand::Rng, most: usize) -> usize {
    let limit = 2 << rng.u32(..=most.ilog2());
    rng.usize(limit / 2..=most.min(limit))
}
