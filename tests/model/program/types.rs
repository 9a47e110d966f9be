//! Random records. A pointer member `pN` has a member `nN` that holds how many elements it has.

use fastrand::Rng;
use omp_map::layout::{
    CHAR, DOUBLE, Field, INT, Kind, LONG, Pointee, Record, SHORT, Scalar, Tag, TypeId, Types,
};

use super::clang;
use super::marks::Marks;

/// The name of the member that holds the length of the pointer member `pointer`.
pub fn length_field(pointer: &str) -> String {
    format!("n{}", &pointer[1..])
}

/// What subscripting a value of this type gives, and how many there are in an array.
pub fn element_of(types: &Types, ty: TypeId) -> Option<(TypeId, Option<u64>)> {
    match *types.get(ty).unwrap().kind() {
        Kind::Pointer(pointee) => Some((pointee, None)),
        Kind::Array { element, len } => Some((element, len)),
        _ => None,
    }
}

pub fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

pub fn percent(rng: &mut Rng, chance: u32) -> bool {
    rng.u32(..100) < chance
}

/// More than a device gives unasked. The widest are rare, since their programs are slow.
pub fn wide_alignment(rng: &mut Rng) -> u64 {
    pick(rng, &[32, 32, 32, 64, 64, 64, 128, 256, 512, 4096])
}

/// Past this size a record is not put inside another or in an array, which keeps programs small.
const SMALL: u64 = 72;

/// Where an enum with a plain tag keeps it. The pointer is live when it is 1.
pub const TAG_OFFSET: u64 = 8;

pub struct TypeMaker<'a> {
    rng: &'a mut Rng,
    pub types: Types,
    /// All the structs. Pointers may lead to any, and the first `defined` can be members.
    pub records: Vec<TypeId>,
    defined: usize,
    wide: TypeId,
    /// Only a program with derived mappers has marks and enums.
    pub marks: Option<Marks>,
}

impl<'a> TypeMaker<'a> {
    /// If `has_clang`, the first struct is the one that Clang's functions know.
    pub fn new(rng: &'a mut Rng, has_clang: bool) -> Self {
        let mut types = Types::host().unwrap();
        let records = (0..rng.usize(1..=3)).map(|n| types.declare(&format!("S{n}"))).collect();
        let wide = types.opaque("wide", 16, 16).unwrap();
        let marks = percent(rng, 25).then(Marks::default);
        let mut maker = Self { rng, types, records, defined: 0, wide, marks };
        while maker.defined < maker.records.len() {
            let is_clangs = has_clang && maker.defined == 0;
            let record =
                if is_clangs { clang::record(&mut maker.types) } else { maker.structure() };
            maker.types.define(maker.records[maker.defined], record).unwrap();
            maker.defined += 1;
        }
        maker
    }

    /// The type of a variable.
    pub fn variable(&mut self) -> TypeId {
        let record = pick(self.rng, &self.records);
        match self.rng.u32(..10) {
            0..=2 => record,
            3 => self.types.array_of(record, self.rng.u64(1..=3)).unwrap(),
            4 => self.array(),
            5 => self.number(),
            6 => {
                let pointer = self.pointer();
                self.types.array_of(pointer, 3).unwrap()
            }
            7 => self.types.pointer_to(record).unwrap(),
            _ => self.pointer(),
        }
    }

    fn number(&mut self) -> TypeId {
        pick(self.rng, &[CHAR, CHAR, SHORT, INT, INT, INT, INT, DOUBLE, DOUBLE, self.wide])
    }

    fn small_record(&mut self) -> TypeId {
        let small = |&&ty: &&TypeId| self.types.size_of(ty).unwrap() <= SMALL;
        let found: Vec<_> = self.records[..self.defined].iter().filter(small).copied().collect();
        self.rng.choice(found).unwrap_or(INT)
    }

    fn array(&mut self) -> TypeId {
        let rank = pick(self.rng, &[1, 1, 1, 2, 2, 3]);
        let (mut ty, longest) = match rank {
            1 if percent(self.rng, 30) => (self.small_record(), 3),
            1 => (self.number(), 8),
            _ => (pick(self.rng, &[CHAR, SHORT]), 4),
        };
        for _ in 0..rank {
            ty = self.types.array_of(ty, self.rng.u64(2..=longest)).unwrap();
        }
        ty
    }

    fn pointer(&mut self) -> TypeId {
        let pointee = match self.rng.u32(..12) {
            0..=4 => pick(self.rng, &self.records),
            5 => self.types.pointer_to(INT).unwrap(),
            6 => self.types.array_of(SHORT, 3).unwrap(),
            7 => self.number(),
            _ => INT,
        };
        self.types.pointer_to(pointee).unwrap()
    }

    fn union(&mut self) -> TypeId {
        let bytes = self.types.array_of(CHAR, self.rng.u64(1..=9)).unwrap();
        let record = Record::union("U").field("x", self.number()).field("y", bytes);
        self.types.record(record).unwrap()
    }

    /// `enum { P(Box<T>), X(i64) }` with a plain tag, or `enum { P(Box<T>), A, B, C }` with a niche.
    fn enumeration(&mut self) -> TypeId {
        let (ty, pointer) = (self.types.declare("E"), self.pointer());
        let variant = self.marked(ty, Field::new("p", pointer).at(0), "p");
        let record = if self.rng.bool() {
            let record = Record::union("E").given(16, 8).field_at("x", LONG, 0);
            record.with(variant.live_when(Tag::equal(TAG_OFFSET, Scalar::U8, 1)))
        } else {
            Record::union("E").given(8, 8).with(variant.live_when(Tag::outside(
                0,
                Scalar::U64,
                0,
                2,
            )))
        };
        self.types.define(ty, record).unwrap();
        ty
    }

    /// Marks a pointer member of `owner`, if the program has marks. An enum's is always marked.
    fn marked(&mut self, owner: TypeId, field: Field, name: &str) -> Field {
        use Pointee::{Foreign, Mutable, Owned, Shared};
        let (is_variant, rng) = (name == "p", &mut *self.rng);
        let is_marked = is_variant || (name.starts_with('p') && percent(rng, 85));
        let Some(marks) = self.marks.as_mut().filter(|_| is_marked) else { return field };
        let pointee = pick(rng, &[Owned, Owned, Owned, Shared, Mutable, Foreign]);
        let is_counted = !is_variant && rng.bool();
        marks.0.insert((owner, name.into()), (pointee, is_counted));
        let field = field.points_to(pointee);
        if is_counted { field.counted_by(&length_field(name)) } else { field }
    }

    /// Each member's name, type and width as a bit-field.
    fn members(&mut self) -> Vec<(String, TypeId, Option<u32>)> {
        let mut members = Vec::new();
        for n in 0..self.rng.usize(1..=5) {
            let (letter, ty, width) = match self.rng.u32(..16) {
                0..=4 => {
                    let length = pick(self.rng, &[INT, LONG, SHORT, TypeId::scalar(Scalar::U8)]);
                    members.push((format!("n{n}"), length, percent(self.rng, 15).then_some(5)));
                    ('p', self.pointer(), None)
                }
                5..=6 => ('a', self.array(), None),
                7..=8 => ('s', self.small_record(), None),
                9 => ('b', INT, Some(self.rng.u32(1..=20))),
                10 => ('u', self.union(), None),
                11..=12 if self.marks.is_some() => ('e', self.enumeration(), None),
                _ => ('x', self.number(), None),
            };
            members.push((format!("{letter}{n}"), ty, width));
        }
        members.push(("z".into(), self.number(), None));
        if percent(self.rng, 3) {
            let size = pick(self.rng, &[1032, 4104, 4104]);
            members.push(("bulk".into(), self.types.opaque("bulk", size, 8).unwrap(), None));
        }
        self.rng.shuffle(&mut members);
        members
    }

    fn structure(&mut self) -> Record {
        let record = Record::structure(&format!("S{}", self.defined));
        let mut members = Vec::new();
        for (name, ty, width) in self.members() {
            let field = width.into_iter().fold(Field::new(&name, ty), Field::bits);
            members.push((self.marked(self.records[self.defined], field, &name), ty));
        }
        if percent(self.rng, 70) {
            let record = members.into_iter().fold(record, |record, (field, _)| record.with(field));
            return match self.rng.u32(..12) {
                0 => record.packed(),
                1 => record.aligned(16),
                2 => record.aligned(wide_alignment(self.rng)),
                _ => record,
            };
        }

        // As in Rust: declared in one order and placed in another, with holes.
        let (mut end, mut align, mut fields) = (0_u64, 1, Vec::new());
        for (field, ty) in members {
            let ty = self.types.get(ty).unwrap();
            let start = (end + pick(self.rng, &[0, 0, 0, 1, 5])).next_multiple_of(ty.align());
            fields.push(field.at(start));
            (end, align) = (start + ty.size().unwrap(), align.max(ty.align()));
        }
        self.rng.shuffle(&mut fields);
        let record = fields.into_iter().fold(record, Record::with);
        let record = record.given(end.next_multiple_of(align), align);
        if self.rng.bool() { record.gaps_are_padding() } else { record }
    }
}
