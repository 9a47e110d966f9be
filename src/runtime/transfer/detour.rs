//! Runs a kernel on temporary copies of blocks that it could not otherwise reach.

use super::Staging;
use crate::bytes::{Bytes, Rows};
use crate::device::{Device, Failed, Kernel};
use crate::request::Argument;
use crate::schedule::{Copies, Detour, Piece};

/// A temporary copy keeps the host's alignment up to this.
const ALIGN: usize = 4096;

/// One block of a detour.
struct Moved {
    original: usize,
    temporary: usize,
    before: Vec<u8>,
    after: Vec<u8>,
}

impl Detour {
    /// How much device memory its temporary copy needs.
    pub fn temporary_len(&self) -> usize {
        self.blocks[self.blocks.len() - 1].end - self.blocks[0].begin + ALIGN
    }
}

fn piece(device: usize, host: &mut [u8]) -> Piece {
    let rows = Rows::one(Bytes::at(device, host.len()));
    Piece { rows, host: host.as_mut_ptr().expose_provenance(), allocation: device, pointers: 0..0 }
}

fn copies(pieces: impl IntoIterator<Item = Piece>) -> Copies {
    Copies { pieces: pieces.into_iter().collect(), ..Copies::default() }
}

impl Staging {
    /// `temporaries` has the memory for each detour, and `values` the translated `arguments`.
    pub fn run_with_detours(
        &mut self,
        device: &impl Device,
        kernel: &Kernel,
        (arguments, values): (&[Argument], &mut [usize]),
        (detours, temporaries): (&[Detour], &[usize]),
    ) -> Result<(), Failed> {
        let mut moved = Vec::new();
        for (detour, &memory) in detours.iter().zip(temporaries) {
            let first = detour.blocks[0].begin;
            let start = memory + first.wrapping_sub(memory) % ALIGN;
            let translate = |host: usize| start.wrapping_add(host.wrapping_sub(first));
            for (bytes, &original) in detour.blocks.iter().zip(&detour.devices) {
                let [before, after] = [(); 2].map(|()| vec![0; bytes.len()]);
                moved.push(Moved { original, temporary: translate(bytes.begin), before, after });
            }
            for &at in &detour.arguments {
                if let Argument::Translated { base, .. } = arguments[at] {
                    values[at] = translate(base);
                }
            }
        }
        let mut read = copies(moved.iter_mut().map(|it| piece(it.original, &mut it.before)));
        self.run(device, &mut copies([]), None, &mut read)?;
        let mut there = copies(moved.iter_mut().map(|it| piece(it.temporary, &mut it.before)));
        let mut back = copies(moved.iter_mut().map(|it| piece(it.temporary, &mut it.after)));
        self.run(device, &mut there, Some((kernel, values)), &mut back)?;

        // An attached pointer or another thread's kernel may have changed the other bytes.
        let mut changed = copies([]);
        for Moved { original, before, after, .. } in &mut moved {
            let mut done = 0;
            while let Some(begin) = (done..after.len()).find(|&at| before[at] != after[at]) {
                let same = (begin..after.len()).find(|&at| before[at] == after[at]);
                done = same.unwrap_or(after.len());
                changed.pieces.push(piece(*original + begin, &mut after[begin..done]));
            }
        }
        self.run(device, &mut changed, None, &mut copies([]))
    }
}
