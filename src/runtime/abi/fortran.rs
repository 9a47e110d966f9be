//! How to tell Flang's `CFI_cdesc_t` from other bytes.

/// The offset of the word that starts with the version, as an `int`, and the rank, as a byte.
pub const HEADER: usize = 16;
/// The size for rank 15, with an addendum.
pub const MAX_DESCRIPTOR: usize = size_of_rank(15) + ADDENDUM;

/// `CFI_VERSION` in Flang 19, and from 20 on.
const VERSIONS: [u32; 2] = [20_180_515, 20_240_719];
/// What follows the dimensions for a derived type.
const ADDENDUM: usize = 16;

const fn size_of_rank(rank: usize) -> usize {
    24 + 24 * rank
}

/// Whether `len` bytes with this word at [`HEADER`] are exactly one descriptor.
pub fn is_descriptor(header: usize, len: usize) -> bool {
    let [version @ .., rank, _, _, _] = header.to_ne_bytes();
    let least = size_of_rank(rank.into());
    VERSIONS.contains(&u32::from_ne_bytes(version))
        && len <= MAX_DESCRIPTOR
        && (len == least || len == least + ADDENDUM)
}
