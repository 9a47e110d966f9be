//! Holds the runtime's state against the model's. A difference is a panic.

use std::ops::Range;

use omp_map::emit::Capture;

use crate::machine::memory_at;
use crate::program::{ARENA, Memory, Role, Variable, World};
use crate::spec::{Block, Bytes, Environment, Expected, Mapping};

/// Host addresses as a failure prints them: from the start of the arena.
fn shown(range: &Range<u64>) -> Range<i64> {
    range.start.wrapping_sub(ARENA.start) as i64..range.end.wrapping_sub(ARENA.start) as i64
}

pub fn bytes(side: &str, memory: &Memory, expected: &Bytes, seen: &[u8]) {
    let wrong: Vec<_> = (expected.start..)
        .zip(expected.values.iter().zip(seen))
        .filter(|&(at, (value, seen))| {
            value.is_some_and(|value| value != *seen) && memory.role(at) != Role::Padding
        })
        .map(|(at, (value, seen))| {
            format!("@{}: {seen:02x} for {:02x}", at - ARENA.start, value.unwrap())
        })
        .collect();
    assert!(
        wrong.is_empty(),
        "{} bytes on {side} are wrong: {}",
        wrong.len(),
        wrong[..wrong.len().min(12)].join(", ")
    );
}

/// A kernel cannot see counts, so they are compared only `with_counts`.
pub fn device(memory: &Memory, model: &Environment, seen: &[Block], with_counts: bool) {
    let table = |blocks: &[Block]| -> Vec<_> {
        blocks
            .iter()
            .map(|block| (shown(&block.range), with_counts.then_some(block.counts)))
            .collect()
    };
    assert_eq!(
        table(seen),
        table(&model.blocks),
        "the runtime's blocks (left) are not the model's"
    );
    for (block, seen) in model.blocks.iter().zip(seen) {
        assert_eq!(seen.device, block.device, "the block {:?} has moved", shown(&block.range));
        let attached: Vec<_> = block.attached.iter().map(|at| at - ARENA.start).collect();
        let side = format!("the device, where {attached:?} are attached,");
        bytes(
            &side,
            memory,
            &block.bytes,
            memory_at(block.device..block.translate(block.range.end)),
        );
    }
}

/// Of the items in the blocks from this serial number on.
pub fn alignment(mapping: &Mapping, model: &Environment, first_new: usize) {
    for piece in mapping.pieces.iter().filter(|piece| !piece.bytes.is_empty()) {
        let new = model.block_at(piece.bytes.start).filter(|block| block.serial >= first_new);
        let Some(block) = new else { continue };
        let address = block.translate(piece.bytes.start);
        let (bytes, align) = (shown(&piece.bytes), piece.align);
        assert!(
            address.is_multiple_of(align),
            "{bytes:?} is at {address:#x}, not aligned to {align}"
        );
    }
}

pub fn capture(world: &World, position: usize, expected: &Expected, seen: Option<Capture<u64>>) {
    let Variable { ty, address, .. } = world.variables[position];
    let ty = world.types.get(ty).unwrap();
    let size = ty.size().unwrap();
    let private_bytes = || match seen? {
        Capture::Value(word) => Some(word.to_le_bytes().get(..size as usize)?.to_vec()),
        Capture::Address(own) => (!ARENA.contains(&own) && own.is_multiple_of(ty.align()))
            .then(|| memory_at(own..own + size).to_vec()),
    };
    let is_right = match expected {
        Expected::Nothing => seen.is_none(),
        Expected::Address(allowed) => allowed.iter().any(|&at| seen == Some(Capture::Address(at))),
        Expected::Pointer(allowed) => {
            allowed.iter().any(|value| private_bytes() == Some(value.to_le_bytes().into()))
        }
        Expected::Copy => private_bytes().as_deref() == Some(memory_at(address..address + size)),
        Expected::Uninitialised => private_bytes().is_some(),
    };
    assert!(is_right, "v{position} is {seen:x?} in the region, and should be {expected:x?}");
}
