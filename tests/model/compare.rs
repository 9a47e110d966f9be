//! Holds the runtime's state against the model's.

use std::ops::Range;

use omp_map::emit::Capture;

use crate::machine::{Captured, memory_at};
use crate::program::{ARENA, Construct, Memory, Role, Variable, World};
use crate::spec::{Block, Bytes, Environment, Expected, Mapping};

/// An error says what differs.
pub type Verdict = Result<(), String>;

#[track_caller]
pub fn require(verdict: Verdict) {
    if let Err(difference) = verdict {
        panic!("{difference}");
    }
}

fn check(holds: bool, difference: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err(difference()) }
}

/// Host addresses as a failure prints them: from the start of the arena.
fn shown(range: &Range<u64>) -> Range<i64> {
    range.start.wrapping_sub(ARENA.start) as i64..range.end.wrapping_sub(ARENA.start) as i64
}

pub fn bytes(side: &str, memory: &Memory, expected: &Bytes, seen: &[u8]) -> Verdict {
    let wrong: Vec<_> = (expected.start..)
        .zip(expected.values.iter().zip(seen))
        .filter(|&(at, (value, seen))| {
            value.is_some_and(|value| value != *seen) && memory.role(at) != Role::Padding
        })
        .map(|(at, (value, seen))| {
            format!("@{}: {seen:02x} for {:02x}", at - ARENA.start, value.unwrap())
        })
        .collect();
    let first = &wrong[..wrong.len().min(12)];
    check(wrong.is_empty(), || {
        format!("{} bytes on {side} are wrong: {}", wrong.len(), first.join(", "))
    })
}

pub fn device(memory: &Memory, model: &Environment, seen: &[Block]) -> Verdict {
    let [runtimes, models] = [seen, &model.blocks].map(|blocks| {
        let attached =
            |block: &Block| Vec::from_iter(block.attached.iter().map(|at| at - ARENA.start));
        Vec::from_iter(blocks.iter().map(|b| (shown(&b.range), b.counts, attached(b))))
    });
    check(runtimes == models, || {
        format!(
            "the blocks, counts and attached pointers are\n  {runtimes:?}, and should be\n  {models:?}"
        )
    })?;
    model.blocks.iter().zip(seen).try_for_each(|(block, seen)| {
        check(seen.device == block.device, || {
            format!("{:?} is out of place", shown(&block.range))
        })?;
        bytes("the device", memory, &block.bytes, memory_at(block.on_device()))
    })
}

/// Of the items in the blocks from this serial number on. Those that join an older block in its
/// room have its alignment, which another path to the struct may have set.
pub fn alignment(mapping: &Mapping, model: &Environment, first_new: usize) -> Verdict {
    mapping.pieces.iter().try_for_each(|piece| {
        let new = model.overlapping(&piece.bytes).find(|block| block.serial >= first_new);
        let distance = new.map_or(0, |block| block.translate(0));
        let mut older = model.blocks.iter().filter(|block| block.serial < first_new);
        let is_in_room = older.any(|block| block.translate(0) == distance);
        check(is_in_room || distance.is_multiple_of(piece.align), || {
            format!("{:?} has lost its alignment of {}", shown(&piece.bytes), piece.align)
        })
    })
}

pub fn captures(
    world: &World,
    construct: &Construct,
    expected: &[Expected],
    seen: &Captured,
) -> Verdict {
    construct.uses.iter().zip(expected).enumerate().try_for_each(|(position, (used, expected))| {
        let seen = seen.iter().find(|capture| capture.0 == position).map(|capture| capture.1);
        capture(world, used.variable, expected, seen)
    })
}

fn capture(
    world: &World,
    position: usize,
    expected: &Expected,
    seen: Option<Capture<u64>>,
) -> Verdict {
    let Variable { ty, address, align, .. } = world.variables[position];
    let size = world.types.size_of(ty).unwrap();
    let private_bytes = || match seen? {
        Capture::Value(word) => Some(word.to_le_bytes().get(..size as usize)?.to_vec()),
        Capture::Address(own) => (!ARENA.contains(&own) && own.is_multiple_of(align))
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
    check(is_right, || {
        format!("v{position} is {seen:x?} in the region, and should be {expected:x?}")
    })
}
