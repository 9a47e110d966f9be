//! The table against a `BTreeMap`.

use std::collections::BTreeMap;

use super::{any_size, for_seeds};
use crate::bytes::Bytes;
use crate::sorted::{Placed, Sorted};

const SLOTS: usize = 4000;
const SLOT: usize = 4;

impl Placed for Bytes {
    fn bytes(&self) -> Bytes {
        *self
    }
}

#[test]
fn batches_of_any_size_and_density() {
    for_seeds(10, |rng| {
        // The oracle's keys are the items' ends.
        let (mut table, mut oracle) = (Sorted::<Bytes>::default(), BTreeMap::new());
        for _ in 0..40 {
            let (len, one_in) = (any_size(rng, SLOTS), any_size(rng, 8));
            let first = rng.usize(..=SLOTS - len);
            if rng.u8(..5) < 3 {
                let mut batch = Vec::new();
                for slot in first..first + len {
                    let begin = slot * SLOT + rng.usize(..SLOT);
                    let end = (slot + 1) * SLOT;
                    if rng.usize(..one_in) == 0 && !oracle.contains_key(&end) {
                        batch.push(Bytes { begin, end });
                    }
                }
                table.insert(&batch, |item| *item);
                oracle.extend(batch.iter().map(|item| (item.end, *item)));
            } else {
                let (mut ranges, mut begin) = (Vec::new(), first * SLOT);
                while begin < (first + len) * SLOT {
                    let range = Bytes::at(begin, any_size(rng, len * SLOT / one_in.pow(2) + 1));
                    let hit = oracle
                        .extract_if(begin + 1..range.end + SLOT, |_, item| item.begin < range.end);
                    hit.for_each(drop);
                    begin = range.end + rng.usize(..one_in * SLOT);
                    ranges.push(range);
                }
                table.remove(&ranges);
            }

            assert!(table.iter().eq(oracle.values()));
            let (mut cursor, mut address) = (table.iter(), 0);
            while address <= SLOTS * SLOT {
                let above = || oracle.range(address + 1..).map(|(_, item)| item);
                assert_eq!(cursor.advance(address), above().next());
                assert_eq!(
                    table.before(address),
                    oracle.range(..=address).next_back().map(|e| e.1)
                );
                let bytes = Bytes::at(address, any_size(rng, 1000));
                let overlapping = above().take_while(|item| item.begin < bytes.end);
                assert!(table.overlapping(bytes).eq(overlapping));
                address += any_size(rng, 2000) - 1;
            }
        }
    });
}

#[test]
fn single_items_in_shuffled_order() {
    let mut rng = fastrand::Rng::with_seed(0);
    let ascending: Vec<_> = (0..SLOTS).map(|slot| Bytes::at(slot * SLOT, SLOT)).collect();
    let (mut table, mut items) = (Sorted::<Bytes>::default(), ascending.clone());
    rng.shuffle(&mut items);
    items.iter().for_each(|&item| table.insert(&[item], |item| *item));
    assert!(table.iter().eq(&ascending));
    rng.shuffle(&mut items);
    for item in items {
        assert!(table.overlapping(item).eq([&item]));
        table.remove(&[item]);
    }
    assert_eq!(table.iter().next(), None);
}
