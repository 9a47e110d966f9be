//! Reference counts. A directive changes each of a block's counts once, however many of its items
//! reach the block.

use crate::abi::MapType;
use crate::bytes::Bytes;
use crate::environment::{Block, Environment, PERMANENT};
use crate::request::Map;
use crate::sorted::Sorted;
use crate::storage::Lease;

/// Calls `visit` for each block that each item refers to. Items ascend, so a block that begins
/// before the end of one that was visited earlier has been visited too.
#[inline(always)]
pub fn each_block<'m, 'b>(
    maps: impl IntoIterator<Item = &'m Map>,
    blocks: &'b Sorted<Block>,
    mut visit: impl FnMut(&Map, &'b Block),
) {
    let mut cursor = blocks.iter();
    for map in maps {
        match cursor.advance(map.bytes.begin).filter(|block| block.matches(map.bytes)) {
            Some(only) if only.bytes.end >= map.bytes.end => visit(map, only),
            Some(_) => cursor.overlapping(map.bytes).for_each(|block| visit(map, block)),
            None => {}
        }
    }
}

/// Gives each count that the items refer to the value of `change`, which is told whether this is
/// the first time. The result says whether that left any block with no count.
#[inline(always)]
fn change_counts(
    maps: &[Map],
    environment: &Environment,
    change: impl Fn(&Map, u32, bool) -> u32,
) -> bool {
    let (mut counted_until, mut held_until, mut any_ended) = (0, 0, false);
    each_block(maps, &environment.blocks, |map, block| {
        let holds = map.ty.has(MapType::HOLD);
        let (count, until) =
            if holds { (&block.holds, held_until) } else { (&block.count, counted_until) };
        if count.get() != PERMANENT {
            count.set(change(map, count.get(), block.bytes.begin >= until));
        }
        let until = until.max(block.bytes.end);
        (held_until, counted_until) =
            if holds { (until, counted_until) } else { (held_until, until) };
        any_ended |= block.is_uncounted();
    });
    any_ended
}

pub fn increment(maps: &[Map], environment: &Environment) {
    change_counts(maps, environment, |_, count, is_first| count + u32::from(is_first));
}

/// Says whether any block is left with no count.
pub fn decrement(maps: &[Map], environment: &Environment) -> bool {
    change_counts(maps, environment, |map, count, is_first| {
        if map.ty.has(MapType::DELETE) { 0 } else { count.saturating_sub(is_first.into()) }
    })
}

/// Removes the blocks that have no count left, and reports the bytes and freed memory of each.
pub fn remove_ended(
    maps: &[Map],
    environment: &mut Environment,
    ranges: &mut Vec<Bytes>,
    mut report: impl FnMut(Bytes, Option<Lease>),
) {
    ranges.clear();
    let (mut range, mut after_last) = (Bytes::default(), std::ptr::null());
    each_block(maps, &environment.blocks, |_, block| {
        if !block.is_uncounted() || block.bytes.begin < range.end {
            return;
        }
        // Neighbours in the table go in one step.
        if !std::ptr::eq(block, after_last) {
            ranges.push(std::mem::replace(&mut range, block.bytes));
        }
        (range.end, after_last) = (block.bytes.end, std::ptr::from_ref(block).wrapping_add(1));
        report(block.bytes, environment.rooms.vacate(block));
    });
    ranges.push(range);
    environment.remove(&ranges[1..]);
}
