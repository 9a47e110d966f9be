//! The initial contents of static objects.

use std::collections::BTreeMap;

use super::SymbolId;

#[derive(Debug, Default)]
pub struct Data {
    pub size: u64,
    pub align: u64,
    /// The leading bytes; the rest are zero.
    pub bytes: Vec<u8>,
    /// Addresses stored in it, by offset.
    pub addresses: BTreeMap<u64, (SymbolId, i64)>,
    pub is_read_only: bool,
}

pub enum Piece<'a> {
    Bytes(&'a [u8]),
    Zeros(u64),
    Address(SymbolId, i64),
}

impl Data {
    /// Whether the runtime is told of a device's copy. A string, say, is private to each image.
    pub fn can_be_mapped(&self) -> bool {
        self.size > 0 && !self.is_read_only
    }

    /// Sets `size` bytes, with zeros after `bytes`.
    pub fn write(&mut self, offset: u64, size: u64, bytes: &[u8]) {
        self.addresses.extract_if(offset..offset + size, |_, _| true).for_each(drop);
        let (start, bytes) = (offset as usize, &bytes[..bytes.len().min(size as usize)]);
        let known = self.bytes.len();
        self.bytes[start.min(known)..(start + size as usize).min(known)].fill(0);
        if bytes.iter().any(|&byte| byte != 0) {
            self.bytes.resize(known.max(start + bytes.len()), 0);
            self.bytes[start..start + bytes.len()].copy_from_slice(bytes);
        }
    }

    pub fn write_bits(&mut self, offset: u64, mask: u128, bits: u128) {
        let bytes = mask.to_le_bytes().into_iter().zip(bits.to_le_bytes());
        for (at, (mask, bits)) in (offset..).zip(bytes).filter(|(_, (mask, _))| *mask != 0) {
            let old = self.bytes.get(at as usize).copied().unwrap_or(0);
            self.write(at, 1, &[old & !mask | bits & mask]);
        }
    }

    /// The whole contents, in order.
    pub fn pieces(&self) -> Vec<Piece<'_>> {
        let (mut pieces, mut start) = (Vec::new(), 0);
        let addresses = self
            .addresses
            .iter()
            .map(|(&at, &(symbol, offset))| (at, Some(Piece::Address(symbol, offset))));
        for (end, address) in addresses.chain([(self.size, None)]) {
            let known = |offset: u64| self.bytes.len().min(offset as usize);
            let bytes = &self.bytes[known(start.min(end))..known(end)];
            let zeros = end.saturating_sub(start) - bytes.len() as u64;
            pieces.extend((!bytes.is_empty()).then_some(Piece::Bytes(bytes)));
            pieces.extend((zeros > 0).then_some(Piece::Zeros(zeros)));
            pieces.extend(address);
            start = end + 8;
        }
        pieces
    }
}
