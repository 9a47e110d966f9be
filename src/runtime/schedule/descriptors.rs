//! Flang copies each array's descriptor in at every launch, and those of resident arrays lie apart
//! on the device. OpenMP forbids a region to change an attached descriptor, so one that the host has
//! not changed either needs no copy.

use super::Copies;
use crate::abi::fortran;
use crate::bytes::{Bytes, POINTER, first_overlap};
use crate::environment::Environment;

impl Copies {
    /// Drops the pieces that would write a descriptor over itself.
    pub(super) fn drop_unchanged_descriptors(
        &mut self,
        environment: &Environment,
        read_word: impl Fn(usize) -> usize,
    ) {
        let sent = &environment.sent_descriptors;
        self.pieces.retain(|piece| {
            if first_overlap(&self.fresh, piece.rows.first).is_some() {
                return true;
            }
            let bytes = piece.host_span();
            let is_whole = piece.rows.count == 1;
            match is_whole.then(|| after_pointer(bytes, environment, &read_word)).flatten() {
                Some(rest) => !sent.replace(rest, &read_word),
                None => {
                    sent.forget([bytes]);
                    true
                }
            }
        });
    }
}

/// If the bytes are an attached descriptor, with or without its pointer, what follows the pointer.
fn after_pointer(
    bytes: Bytes,
    environment: &Environment,
    read_word: impl Fn(usize) -> usize,
) -> Option<Bytes> {
    let near = Bytes::at(bytes.begin.saturating_sub(POINTER), 2 * POINTER);
    let attached = environment.attached.overlapping(near).last()?;
    let (begin, is_null) = (attached.pointer, attached.value.get() == 0);
    let header = Bytes::at(begin + fortran::HEADER, POINTER);
    let is_descriptor = !is_null
        && [begin, begin + POINTER].contains(&bytes.begin)
        && bytes.contains(header)
        && fortran::is_descriptor(read_word(header.begin), bytes.end - begin);
    is_descriptor.then_some(Bytes { begin: begin + POINTER, ..bytes })
}
