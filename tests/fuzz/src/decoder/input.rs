//! What the fuzzer draws, and the argument arrays that it stands for.

use std::ptr::null;

use libfuzzer_sys::arbitrary::{self, Arbitrary};

use crate::abi::{Arrays, Dimension, MapType};
use crate::bytes::{Bytes, POINTER};

/// Items start in the first 256 bytes, so that they meet. The longest strided one ends within this.
pub const ARENA: usize = 2048;

#[derive(Arbitrary, Debug)]
pub struct Input {
    pub has_copy_rows: bool,
    pub is_pooled: bool,
    pub shares_memory: bool,
    pub steps: Vec<Step>,
}

#[derive(Arbitrary, Debug)]
pub struct Step {
    pub kind: Kind,
    /// Words to store first, each at an offset.
    words: Vec<(u8, Word)>,
    pub rows: Vec<Row>,
}

#[derive(Arbitrary, Clone, Copy, Debug)]
pub enum Kind {
    Enter,
    Exit,
    Update,
    Launch,
    LaunchAlone,
}

#[derive(Arbitrary, Debug)]
enum Word {
    Pointer(u8),
    Any(usize),
    /// The version and rank of a Fortran descriptor.
    Header(u8),
}

#[derive(Arbitrary, Debug)]
pub struct Row {
    base: u8,
    begin: u8,
    size: u8,
    flags: u16,
    is_member: bool,
    twist: Twist,
}

#[derive(Arbitrary, Debug)]
enum Twist {
    None,
    /// Offsets, counts and strides.
    Strided(Vec<(u8, u8, i8)>),
    NegativeSize(u32),
    HugeSize(u8),
    MoreFlags(u64),
    NullPointee,
}

impl Step {
    pub fn contents(&self, origin: usize) -> Vec<u8> {
        let mut contents: Vec<_> = (0..ARENA).map(|at| (at + self.rows.len()) as u8).collect();
        for (offset, word) in &self.words {
            let word = match *word {
                Word::Pointer(offset) => origin + usize::from(offset),
                Word::Any(word) => word,
                Word::Header(rank) => 20_240_719 | usize::from(rank % 4) << 32,
            };
            contents[usize::from(*offset)..][..POINTER].copy_from_slice(&word.to_ne_bytes());
        }
        contents
    }
}

#[derive(Default)]
pub struct Columns {
    bases: Vec<usize>,
    begins: Vec<usize>,
    sizes: Vec<i64>,
    types: Vec<MapType>,
    dimensions: Vec<Vec<Dimension>>,
    /// All that the FROM entries name, and the gaps of strided ones.
    back: Vec<Bytes>,
}

impl Columns {
    pub fn new(rows: &[Row], origin: usize) -> Self {
        let mut columns = Self::default();
        rows.iter().for_each(|row| columns.push(row, origin));
        columns
    }

    fn push(&mut self, row: &Row, origin: usize) {
        let [mut base, mut begin] = [row.base, row.begin].map(|at| origin + usize::from(at));
        let (mut size, mut named) = (i64::from(row.size), Bytes::at(begin, row.size.into()));
        let mut ty = MapType(u64::from(row.flags) | u64::from(row.is_member) << 48);
        ty = ty.only(MapType::KNOWN);
        match row.twist {
            Twist::None => {}
            Twist::NegativeSize(below) => size = -1 - i64::from(below),
            Twist::HugeSize(above) => size = (1 + i64::from(above)) << 48,
            Twist::MoreFlags(bits) => ty = ty | MapType(bits).without(MapType::NON_CONTIG),
            Twist::NullPointee => (begin, size) = (0, 0),
            Twist::Strided(ref drawn) => {
                let dimension = |&(offset, count, stride): &(u8, u8, i8)| Dimension {
                    offset: (offset % 3).into(),
                    count: (count % 6).into(),
                    stride: (stride % 32).into(),
                };
                let dimensions: Vec<_> = drawn.iter().take(3).map(dimension).collect();
                // Strides may be negative, so it starts in the middle.
                (base, named) = (base + ARENA / 2 - 256, Bytes::at(origin, ARENA));
                (begin, size) = (dimensions.as_ptr().expose_provenance(), dimensions.len() as i64);
                ty = ty | MapType::NON_CONTIG;
                self.dimensions.push(dimensions);
                // A private copy would be of the dimensions themselves.
                ty = ty.without(MapType::PRIVATE);
            }
        }
        self.back.extend(ty.has(MapType::FROM).then_some(named));
        (self.bases.push(base), self.begins.push(begin), self.sizes.push(size));
        self.types.push(ty);
    }

    pub fn arrays(&mut self) -> Arrays {
        Arrays {
            bases: self.bases.as_mut_ptr(),
            begins: self.begins.as_ptr(),
            sizes: self.sizes.as_ptr(),
            types: self.types.as_ptr(),
            names: null(),
            mappers: null(),
        }
    }

    pub fn parameter_count(&self) -> usize {
        self.types.iter().filter(|ty| ty.has(MapType::TARGET_PARAM)).count()
    }

    pub fn comes_back(&self, address: usize) -> bool {
        self.back.iter().any(|bytes| bytes.contains(Bytes::at(address, 1)))
    }
}
