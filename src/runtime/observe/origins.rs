//! Which directive and item made each block that is present. Blocks have no room to say.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::event::Call;
use super::lock;
use super::text::Item;
use crate::bytes::Bytes;

pub struct Origin {
    pub call: Arc<Call>,
    pub item: Arc<Item>,
    pub bytes: Bytes,
}

/// By device and first host address.
static ORIGINS: Mutex<BTreeMap<(usize, usize), Origin>> = Mutex::new(BTreeMap::new());

/// The device must be locked for this and for `remove`, which keeps them in order.
pub fn add(origin: Origin) {
    lock(&ORIGINS).insert((origin.call.device, origin.bytes.begin), origin);
}

pub fn remove(device: usize, block: Bytes) -> Arc<Item> {
    lock(&ORIGINS).remove(&(device, block.begin)).map(|origin| origin.item).unwrap_or_default()
}

/// Forgets the blocks that these ascending addresses are in, on every device.
pub fn remove_reached(addresses: &[usize]) {
    lock(&ORIGINS).retain(|_, Origin { bytes, .. }| {
        let next = addresses.get(addresses.partition_point(|&each| each < bytes.begin));
        next.is_none_or(|&next| next >= bytes.end)
    });
}

/// The item that made the block at this address. It has no name if that went unobserved.
pub fn item_at(device: usize, address: usize) -> Arc<Item> {
    let origins = lock(&ORIGINS);
    let last = origins.range((device, 0)..=(device, address)).next_back();
    let holder = last.filter(|(_, origin)| address < origin.bytes.end);
    holder.map(|(_, origin)| origin.item.clone()).unwrap_or_default()
}

pub fn for_each(visit: impl FnMut(&Origin)) {
    lock(&ORIGINS).values().for_each(visit);
}

pub fn clear() {
    lock(&ORIGINS).clear();
}
