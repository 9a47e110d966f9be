//! Hashes a parcel's bytes, on either side. Attached pointers differ there, and are left out.

use std::hash::{DefaultHasher, Hasher};

use super::event::{Parcel, Part};
use crate::bytes::{Bytes, POINTER};
use crate::device::{Device, Direction};
use crate::host;
use crate::tuning::{GAP, LARGE};

/// A sum over stretches of bytes with their host addresses, so that their order does not matter.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Digest(u64);

/// At most [`LARGE`] bytes in a row.
#[derive(Clone, Copy)]
struct Stretch {
    host: Bytes,
    device: usize,
    allocation: usize,
}

impl Stretch {
    fn on_device(self) -> Bytes {
        Bytes::at(self.device, self.host.len())
    }
}

fn stretches(parcel: &Parcel) -> impl Iterator<Item = Stretch> + Clone {
    parcel.parts.iter().flat_map(|&Part { host: rows, device, allocation }| {
        (0..rows.count).map(move |number| rows.row(number)).flat_map(move |row| {
            (row.begin..row.end).step_by(LARGE).map(move |begin| Stretch {
                host: Bytes::at(begin, LARGE).within(row),
                device: device + (begin - rows.first.begin),
                allocation,
            })
        })
    })
}

impl Digest {
    pub fn on_host(parcel: &Parcel) -> Self {
        let (mut digest, mut buffer) = (Self::default(), Vec::new());
        for Stretch { host: bytes, .. } in stretches(parcel) {
            buffer.resize(bytes.len(), 0);
            host::copy(buffer.as_mut_ptr().expose_provenance(), bytes.begin, bytes.len());
            digest.add(bytes, &mut buffer, &parcel.pointers);
        }
        digest
    }

    /// The parcel's device memory must still be allocated. Neighbours are read together.
    pub fn on_device(parcel: &Parcel, device: &impl Device) -> Option<Self> {
        let (mut digest, mut buffer, mut read) = (Self::default(), Vec::new(), Bytes::default());
        let mut rest = stretches(parcel);
        while let Some(stretch) = rest.next() {
            if !read.contains(stretch.on_device()) {
                read = stretch.on_device();
                for next in rest.clone().take_while(|next| next.allocation == stretch.allocation) {
                    let joined = read.hull(next.on_device());
                    if next.device > read.end + GAP || joined.len() > LARGE {
                        break;
                    }
                    read = joined;
                }
                buffer.resize(read.len(), 0);
                let to = buffer.as_mut_ptr().expose_provenance();
                device.copy(Direction::Back, to, read.begin, read.len()).ok()?;
            }
            let content = &mut buffer[stretch.device - read.begin..][..stretch.host.len()];
            digest.add(stretch.host, content, &parcel.pointers);
        }
        Some(digest)
    }

    fn add(&mut self, bytes: Bytes, content: &mut [u8], pointers: &[usize]) {
        let later = &pointers[pointers.partition_point(|&each| each + POINTER <= bytes.begin)..];
        for &pointer in later.iter().take_while(|&&pointer| pointer < bytes.end) {
            let part = Bytes::at(pointer, POINTER).within(bytes);
            content[part.begin - bytes.begin..][..part.len()].fill(0);
        }
        let mut hasher = DefaultHasher::new();
        hasher.write_usize(bytes.begin);
        hasher.write(content);
        self.0 = self.0.wrapping_add(hasher.finish());
    }
}
