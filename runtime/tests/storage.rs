//! Leases and the pool.

use super::fake::{Fake, Options};
use super::{MIB, any_size, for_seeds};
use crate::bytes::Bytes;
use crate::device::Device;
use crate::storage::{GRAIN, Lease, Storage};
use crate::tuning::{CHUNK, LARGE, POOL, SLAB};

fn new_storage(is_pooled: bool) -> Storage {
    let mut storage = Storage::default();
    storage.is_pooled = is_pooled;
    storage
}

fn free_evicted(storage: &mut Storage, device: &Fake) {
    storage.evicted.drain(..).for_each(|address| device.free(address));
}

#[test]
fn leases_are_aligned_and_apart_and_all_come_back() {
    for_seeds(10, |rng| {
        let (device, is_pooled) = (Fake::new(Options::default()), rng.bool());
        let (mut storage, mut leases) = (new_storage(is_pooled), Vec::<Lease>::new());
        for _ in 0..300 {
            if leases.is_empty() || rng.bool() {
                let (len, align) = (any_size(rng, SLAB / GRAIN) * GRAIN, GRAIN << rng.u8(..9));
                let lease = match rng.u8(..8) {
                    0 => storage.lease_alone(LARGE + len, align, &device),
                    _ => storage.lease(len, align, &device),
                };
                let lease @ Lease { bytes, .. } = lease.unwrap();
                assert!(bytes.begin.is_multiple_of(align));
                assert!(leases.iter().all(|other| other.bytes.within(bytes).is_empty()));
                if bytes.len() == len && len > GRAIN {
                    // A slab goes back block by block.
                    let cut = bytes.begin + rng.usize(1..len / GRAIN) * GRAIN;
                    leases.push(Lease { bytes: Bytes { end: cut, ..bytes }, ..lease });
                    leases.push(Lease { bytes: Bytes { begin: cut, ..bytes }, ..lease });
                } else {
                    assert!([len, LARGE + len].contains(&bytes.len()));
                    leases.push(lease);
                }
            } else {
                for _ in 0..any_size(rng, leases.len().min(8)) {
                    storage.give_back(leases.swap_remove(rng.usize(..leases.len())));
                }
                free_evicted(&mut storage, &device);
            }
            leases.iter().for_each(|lease| device.with_bytes(lease.bytes, |_| ()));
        }
        leases.into_iter().for_each(|lease| storage.give_back(lease));
        if is_pooled {
            storage.shrink_pool(0);
        }
        free_evicted(&mut storage, &device);
        assert_eq!(device.allocated(), 0);
        assert_eq!(storage.into_allocations().count(), 0);
    });
}

#[test]
fn the_pool_keeps_what_its_bound_allows() {
    let (device, mut storage) = (Fake::new(Options::default()), new_storage(true));
    let mut leases: Vec<_> =
        (0..POOL / CHUNK + 3).map(|_| storage.lease(SLAB, GRAIN, &device)).collect();
    // One that could never be kept must not push the others out.
    leases.push(storage.lease_alone(POOL + GRAIN, GRAIN, &device));
    leases.into_iter().for_each(|lease| storage.give_back(lease.unwrap()));
    free_evicted(&mut storage, &device);
    assert_eq!(device.allocated(), POOL);
}

#[test]
fn without_the_pool_nothing_is_spare() {
    let (device, mut storage) = (Fake::new(Options::default()), new_storage(false));
    storage.lease(GRAIN, GRAIN, &device).unwrap();
    assert_eq!(device.allocated(), GRAIN);
}

#[test]
fn a_full_device_gets_the_pool_back() {
    let device = Fake::new(Options { memory_limit: 8 * MIB, ..Options::default() });
    let mut storage = new_storage(true);
    let idle = [storage.lease(GRAIN, GRAIN, &device), storage.lease_alone(4 * MIB, GRAIN, &device)];
    idle.into_iter().for_each(|lease| storage.give_back(lease.unwrap()));
    assert!(storage.lease_alone(7 * MIB, GRAIN, &device).is_some());
    assert!(storage.lease(MIB, GRAIN, &device).is_some());
    assert_eq!(storage.lease(GRAIN, GRAIN, &device), None);
}

#[test]
fn a_hole_takes_an_aligned_lease_of_just_its_length() {
    let (device, mut storage) = (Fake::new(Options::default()), new_storage(true));
    let [_, middle, _, other] =
        [1024, 1024, 1024, GRAIN].map(|len| storage.lease(len, 256, &device));
    [middle, other].into_iter().for_each(|lease| storage.give_back(lease.unwrap()));
    assert_eq!(storage.lease(1024, 256, &device), middle);
}
