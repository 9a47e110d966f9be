//! Records what happens to each struct's bytes, for pictures of a plan.

use rustc_hash::FxHashMap;

use crate::OffloadMappingFlags as Flags;
use crate::plan::Footprint;
use crate::plan::expand::Range;
use crate::plan::planning::Planning;

impl Planning<'_> {
    pub fn note_footprints(&mut self, ranges: &[Range]) {
        let mut positions = FxHashMap::default();
        for range in ranges {
            let Some(owner) = range.owner else { continue };
            let within = |start: crate::plan::Quantity, size: u64| {
                start.beyond(owner.offset).map(|start| start as u64..start as u64 + size)
            };
            let exact = range.size.as_constant().and_then(|size| within(range.start, size as u64));
            // Of a section with run-time bounds, only the array that it lies in is known.
            let Some(bytes) =
                exact.or_else(|| range.member_array.and_then(|(start, size)| within(start, size?)))
            else {
                continue;
            };
            let at = *positions.entry((range.block.base, owner.offset)).or_insert_with(|| {
                self.footprints.push(Footprint {
                    item: range.source as usize,
                    ty: owner.ty,
                    runs: Vec::new(),
                    pointers: Vec::new(),
                });
                self.footprints.len() - 1
            });
            self.footprints[at].runs.push((bytes, range.request.motion.flags() - Flags::ALWAYS));
        }
        for range in ranges {
            let Some((pointer, owner)) =
                range.block.holder.as_ref().and_then(|pointer| Some((pointer, pointer.owner?)))
            else {
                continue;
            };
            if let (Some(&at), Some(offset)) = (
                positions.get(&(pointer.block.base, owner.offset)),
                pointer.offset.beyond(owner.offset),
            ) {
                self.footprints[at].pointers.push((offset as u64, range.source as usize));
            }
        }
    }
}
