//! The read-only data of a directive.

use std::fmt::Write;
use std::sync::Arc;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

fn symbol(purpose: &str, hash: u64) -> String {
    let mut name = String::with_capacity(40);
    _ = write!(name, "omp_map.{purpose}.{hash:x}");
    name
}

/// Read-only bytes with no relocations, to be aligned to [`ALIGN`](Self::ALIGN).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constant {
    name: String,
    bytes: Vec<u8>,
}

impl Constant {
    /// The alignment of every constant.
    pub const ALIGN: u32 = 8;

    pub(crate) fn new(purpose: &str, bytes: Vec<u8>) -> Self {
        Self { name: symbol(purpose, xxh3_64(&bytes)), bytes }
    }

    /// A symbol made from a hash of the bytes, by which a module can share equal constants.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The data.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

/// One word of a [`Table`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TableWord {
    /// This number.
    Number(i64),
    /// The address of the byte at this offset in the table's [text](Table::text).
    Text(u32),
}

/// A read-only array of words, some of which may be addresses of strings.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table {
    /// The words, with 0 for each address.
    numbers: Constant,
    words: Vec<TableWord>,
    text: Option<Arc<Constant>>,
}

impl Table {
    pub(crate) fn new(purpose: &str, words: Vec<TableWord>, text: Option<&Arc<Constant>>) -> Self {
        let (mut bytes, mut seed) = (Vec::with_capacity(8 * words.len()), 0);
        for (position, word) in (0_u64..).zip(&words) {
            let number = match *word {
                TableWord::Number(number) => number,
                TableWord::Text(offset) => {
                    seed = xxh3_64_with_seed(
                        &(position << 32 | u64::from(offset)).to_le_bytes(),
                        seed,
                    );
                    0
                }
            };
            bytes.extend(number.to_le_bytes());
        }
        let seed = text.map_or(seed, |text| xxh3_64_with_seed(text.name.as_bytes(), seed));
        let name = symbol(purpose, xxh3_64_with_seed(&bytes, seed));
        Self { numbers: Constant { name, bytes }, words, text: text.cloned() }
    }

    /// Its symbol and its bytes, with 0 where an address goes.
    pub fn numbers(&self) -> &Constant {
        &self.numbers
    }

    /// The contents.
    pub fn words(&self) -> &[TableWord] {
        &self.words
    }

    /// The strings, if any word is an address.
    pub fn text(&self) -> Option<&Constant> {
        self.text.as_deref()
    }
}
