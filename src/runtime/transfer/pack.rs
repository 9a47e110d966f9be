//! Moves pieces between the program's memory and a window.

use std::ops::Range;

use crate::bytes::{Bytes, POINTER};
use crate::device::Direction;
use crate::environment::Attached;
use crate::host;
use crate::schedule::{Copies, Piece};
use crate::sorted::Placed;

/// The first piece is at `staged`, and the others lie as far from it as on the device. So do a
/// piece's rows, unless it `is_packed`.
pub fn copy_run(
    direction: Direction,
    copies: &Copies,
    pieces: Range<usize>,
    staged: usize,
    is_packed: bool,
) {
    let origin = copies.pieces[pieces.start].rows.first.begin;
    for Piece { rows, host, pointers, .. } in &copies.pieces[pieces] {
        let (staged, len) = (staged + (rows.first.begin - origin), rows.first.len());
        if !pointers.is_empty() {
            let pointers = &copies.pointers[pointers.start as usize..pointers.end as usize];
            copy_around(direction, Bytes::at(*host, len), staged, pointers);
            continue;
        }
        let staged_stride = if is_packed { len } else { rows.stride };
        for row in 0..rows.count {
            let (host, staged) = (host + row * rows.stride, staged + row * staged_stride);
            match direction {
                Direction::In => host::copy(staged, host, len),
                Direction::Back => host::copy(host, staged, len),
            }
        }
    }
}

/// The device keeps the values of attached pointers, and the host keeps its own.
fn copy_around(direction: Direction, bytes: Bytes, staged: usize, pointers: &[Attached]) {
    let staged_at = |host: usize| staged + (host - bytes.begin);
    if direction == Direction::In {
        host::copy(staged, bytes.begin, bytes.len());
        for each in pointers {
            let (part, value) = (each.bytes().within(bytes), each.value.get().to_ne_bytes());
            if part.len() == POINTER {
                host::write(staged_at(part.begin), value);
            } else {
                (part.begin..part.end)
                    .for_each(|at| host::write(staged_at(at), value[at - each.pointer]));
            }
        }
        return;
    }
    let mut done = bytes.begin;
    for skipped in pointers.iter().map(Attached::bytes).chain([Bytes::at(bytes.end, 0)]) {
        if done < skipped.begin {
            host::copy(done, staged_at(done), skipped.begin - done);
        }
        done = skipped.end;
    }
}
