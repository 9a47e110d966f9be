//! A kernel gets one base for all the sections of an array. After `enter data map(a[0:8], a[92:8])`
//! those lie in two blocks, anywhere on the device, and no base reaches both.

use super::counts::each_block;
use crate::bytes::{Bytes, first_overlap};
use crate::environment::Environment;
use crate::request::{Argument, Requests, Span};

/// Blocks that a kernel reaches through a temporary copy, in which they lie as they do on the host.
#[derive(Debug)]
pub struct Detour {
    /// The host's bytes of each block, ascending.
    pub blocks: Vec<Bytes>,
    /// Where each starts on the device.
    pub devices: Vec<usize>,
    /// The positions of the kernel's arguments that lead there.
    pub arguments: Vec<usize>,
}

/// `None` if the span's blocks already lie so.
pub fn find(span: &Span, requests: &Requests, environment: &Environment) -> Option<Detour> {
    environment.blocks.overlapping(span.bytes).nth(1).filter(|_| !environment.shares_memory)?;
    let (mut blocks, mut devices) = (Vec::<Bytes>::new(), Vec::new());
    let own = requests.maps.iter().filter(|map| map.base == span.base && !map.bytes.is_empty());
    each_block(own, &environment.blocks, |_, block| {
        if blocks.last().is_none_or(|last| last.end <= block.bytes.begin) {
            blocks.push(block.bytes);
            devices.push(block.device);
        }
    });
    let distance = |at: usize| devices[at].wrapping_sub(blocks[at].begin);
    if (1..blocks.len()).all(|at| distance(at) == distance(0)) {
        return None;
    }
    let leads_there = |&at: &usize| match requests.arguments[at] {
        Argument::Translated { inside, .. } => environment
            .find(inside)
            .is_some_and(|block| first_overlap(&blocks, block.bytes).is_some()),
        _ => false,
    };
    let arguments = (0..requests.arguments.len()).filter(leads_there).collect();
    Some(Detour { blocks, devices, arguments })
}
