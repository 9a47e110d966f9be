//! Reference counts. A directive changes each of a block's counts once, however many of its items
//! reach the block.

use crate::abi::MapType;
use crate::bytes::Bytes;
use crate::environment::{Block, Environment, PERMANENT};
use crate::request::Map;
use crate::sorted::Cursor;
use crate::storage::Lease;

/// Calls `visit` for each block that each item refers to. Items ascend, so a block that begins
/// before the end of one that was visited earlier has been visited too.
#[inline]
fn each_block(
    maps: &[Map],
    environment: &mut Environment,
    mut visit: impl FnMut(&Map, Cursor, &mut Environment),
) {
    let mut first = Cursor::default();
    for map in maps {
        environment.blocks.advance(&mut first, map.bytes.begin);
        let mut at = first;
        while let Some(block) = environment.blocks.get(at).filter(|block| block.matches(map.bytes))
        {
            let is_last = block.bytes.end >= map.bytes.end;
            visit(map, at, environment);
            if is_last {
                break;
            }
            at = environment.blocks.after(at);
        }
    }
}

/// Calls `change` with each count that the items refer to, and whether that is the first time.
#[inline]
fn each_count(
    maps: &[Map],
    environment: &mut Environment,
    mut change: impl FnMut(&Map, &mut u32, bool),
    mut changed: impl FnMut(&Block),
) {
    let (mut counted_until, mut held_until) = (0, 0);
    each_block(maps, environment, |map, at, environment| {
        let Some(block) = environment.blocks.get_mut(at) else { return };
        let (count, until) = match map.ty.has(MapType::HOLD) {
            true => (&mut block.holds, &mut held_until),
            false => (&mut block.count, &mut counted_until),
        };
        if *count != PERMANENT {
            change(map, count, block.bytes.begin >= *until);
        }
        *until = block.bytes.end.max(*until);
        changed(block);
    });
}

pub fn increment(maps: &[Map], environment: &mut Environment) {
    each_count(maps, environment, |_, count, is_first| *count += u32::from(is_first), |_| {});
}

/// Says whether any block is left with no count.
pub fn decrement(maps: &[Map], environment: &mut Environment) -> bool {
    let mut any_ended = false;
    let change = |map: &Map, count: &mut u32, is_first: bool| {
        *count =
            if map.ty.has(MapType::DELETE) { 0 } else { count.saturating_sub(is_first.into()) };
    };
    each_count(maps, environment, change, |block| any_ended |= block.is_uncounted());
    any_ended
}

/// Removes the blocks that have no count left, and reports the bytes and freed memory of each.
pub fn remove_ended(
    maps: &[Map],
    environment: &mut Environment,
    ranges: &mut Vec<Bytes>,
    mut report: impl FnMut(Bytes, Option<Lease>),
) {
    ranges.clear();
    let mut after_last = Cursor::default();
    each_block(maps, environment, |_, at, environment| {
        let Some(&block) = environment.blocks.get(at).filter(|block| block.is_uncounted()) else {
            return;
        };
        match ranges.last_mut() {
            Some(last) if block.bytes.begin < last.end => return,
            // Neighbours in the table go in one step.
            Some(last) if at == after_last => last.end = block.bytes.end,
            _ => ranges.push(block.bytes),
        }
        after_last = environment.blocks.after(at);
        report(block.bytes, environment.vacate(&block));
    });
    environment.remove(ranges);
}
