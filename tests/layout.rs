//! Computed layouts against C compilers: GCC on the host, and Clang for every supported target.

use std::fmt::Write;
use std::fs;
use std::process::Command;

use fastrand::Rng;
use omp_map::layout::{CHAR, DOUBLE, FLOAT, Field, INT, LONG, Record, SHORT, TypeId, Types};
use omp_map_tests::{Program, Result, run};

const RECORDS: usize = 1500;

/// A type, and how C spells it.
type Named = (TypeId, String);

const INTEGERS: [(TypeId, &str); 4] =
    [(CHAR, "char"), (SHORT, "short"), (INT, "int"), (LONG, "long")];

#[derive(Clone, Default)]
struct Member {
    /// A position among the types so far, which start with [`INTEGERS`].
    ty: usize,
    /// The length of each dimension; `None` makes a flexible array member.
    dimensions: Vec<Option<u64>>,
    width: Option<u32>,
    is_unnamed: bool,
    align: Option<u64>,
    is_packed: bool,
}

#[derive(Clone, Default)]
struct Shape {
    is_union: bool,
    members: Vec<Member>,
    is_packed: bool,
    pack: Option<u64>,
    align: Option<u64>,
}

/// The same records in the library and in C.
struct Records {
    types: Types,
    usable: Vec<Named>,
    /// Each record with its definition.
    all: Vec<(Named, String)>,
}

fn attributes(is_packed: bool, align: Option<u64>) -> String {
    let packed = is_packed.then(|| " __attribute__((packed))".to_owned());
    packed.into_iter().chain(align.map(|n| format!(" __attribute__((aligned({n})))"))).collect()
}

impl Records {
    /// GCC and Clang disagree on where an aligned bit-field goes. The library follows GCC.
    fn new(types: Types, with_aligned_bits: bool) -> Result<Self> {
        let mut records = Self { types, usable: Vec::new(), all: Vec::new() };
        let pointer = records.types.pointer_to(INT)?;
        let others = [(FLOAT, "float"), (DOUBLE, "double"), (pointer, "int *")];
        records.usable.extend(INTEGERS.into_iter().chain(others).map(|(ty, c)| (ty, c.into())));
        let (mut awkward, rng) = (awkward_shapes(), &mut Rng::with_seed(1));
        for _ in 0..RECORDS {
            let mut shape =
                awkward.pop().unwrap_or_else(|| random_shape(rng, records.usable.len()));
            for member in shape.members.iter_mut().filter(|member| member.width.is_some()) {
                member.align = member.align.filter(|_| with_aligned_bits);
            }
            records.add(&shape)?;
        }
        Ok(records)
    }

    fn add(&mut self, shape: &Shape) -> Result {
        let (keyword, start): (_, fn(&str) -> Record) =
            if shape.is_union { ("union", Record::union) } else { ("struct", Record::structure) };
        let tag = format!("R{}", self.all.len());
        let name = format!("{keyword} {tag}");
        let (mut record, mut body) = (start(&name), String::new());
        for (position, member) in shape.members.iter().enumerate() {
            let own = if member.is_unnamed { String::new() } else { format!("m{position}") };
            let (ty, spelling) = &self.usable[member.ty];
            let ty =
                member.dimensions.iter().try_rfold(*ty, |ty, &len| self.types.array_of(ty, len))?;
            write!(body, " {spelling} {own}")?;
            for len in &member.dimensions {
                write!(body, "[{}]", len.map_or(String::new(), |len| len.to_string()))?;
            }
            member.width.iter().try_for_each(|width| write!(body, ":{width}"))?;
            write!(body, "{};", attributes(member.is_packed, member.align))?;

            let field = member.width.into_iter().fold(Field::new(&own, ty), Field::bits);
            let field = member.align.into_iter().fold(field, Field::aligned);
            record = record.with(if member.is_packed { field.packed() } else { field });
        }
        record = shape.pack.into_iter().fold(record, Record::pack);
        record = shape.align.into_iter().fold(record, Record::aligned);
        let ty = self.types.record(if shape.is_packed { record.packed() } else { record })?;

        let pack = shape.pack.map_or(String::new(), |n| n.to_string());
        let attributes = attributes(shape.is_packed, shape.align);
        let definition =
            format!("#pragma pack({pack})\n{keyword}{attributes} {tag} {{{body} }};\n");
        let is_flexible = shape.members.iter().any(|member| member.dimensions.contains(&None));
        if !is_flexible && self.types.size_of(ty)? < 200 {
            self.usable.push((ty, name.clone()));
        }
        self.all.push(((ty, name), definition));
        Ok(())
    }

    fn source(&self) -> String {
        self.all.iter().map(|(_, definition)| definition.as_str()).collect()
    }

    /// `seen` has a row for each record: its size, its alignment and its fields' offsets, in bits.
    fn compare(&self, seen: &[Vec<u64>], with_unnamed: bool) -> Result {
        assert_eq!(seen.len(), self.all.len());
        for (((ty, _), definition), seen) in self.all.iter().zip(seen) {
            let (size, ty) = (self.types.size_of(*ty)?, self.types.get(*ty)?);
            let fields = ty.record().unwrap().fields().iter();
            let offsets = (fields.filter(|field| with_unnamed || !field.name.is_empty()))
                .map(|field| field.offset * 8 + field.bits.map_or(0, |bits| bits.shift.into()));
            let own: Vec<_> = [size * 8, ty.align() * 8].into_iter().chain(offsets).collect();
            assert_eq!(
                &own,
                seen,
                "{} (left) against the compiler:\n{definition}",
                self.types.triple()
            );
        }
        Ok(())
    }
}

fn awkward_shapes() -> Vec<Shape> {
    let plain = |ty| Member { ty, ..Member::default() };
    let bits = |ty, width| Member { width: Some(width), ..plain(ty) };
    let filler = |ty, width| Member { is_unnamed: true, ..bits(ty, width) };
    let array = |ty, len| Member { dimensions: vec![len], ..plain(ty) };
    let [char, short, int, long] = [0, 1, 2, 3];
    let lists = [
        vec![plain(char), filler(long, 0)],
        vec![plain(char), filler(int, 0), plain(char)],
        vec![filler(long, 0), plain(char)],
        vec![plain(char), filler(long, 3)],
        vec![bits(int, 31), bits(int, 2), bits(char, 7), bits(short, 9), bits(long, 64)],
        vec![bits(char, 1), bits(long, 63), bits(long, 2)],
        vec![plain(char), Member { align: Some(8), ..bits(int, 3) }, bits(int, 30)],
        vec![plain(char), array(long, Some(0)), plain(char)],
        vec![plain(char), array(long, None)],
        vec![plain(char), Member { align: Some(64), ..plain(char) }],
    ];
    let variants = |members| {
        let shape = Shape { members, ..Shape::default() };
        [
            Shape { is_packed: true, ..shape.clone() },
            Shape { pack: Some(2), ..shape.clone() },
            shape,
        ]
    };
    lists.into_iter().flat_map(variants).collect()
}

fn random_shape(rng: &mut Rng, types: usize) -> Shape {
    let power =
        |rng: &mut Rng, chance, most| (rng.u8(..100) < chance).then(|| 1 << rng.u32(..=most));
    let member = |rng: &mut Rng, position| {
        let mut member =
            Member { align: power(rng, 8, 5), is_packed: rng.u8(..100) < 8, ..Member::default() };
        if rng.u8(..100) < 45 {
            member.ty = rng.usize(..INTEGERS.len());
            member.is_unnamed = position > 0 && rng.u8(..100) < 25;
            let is_separator = member.is_unnamed && rng.bool();
            member.width = Some(if is_separator { 0 } else { rng.u32(1..=8 << member.ty) });
        } else {
            let among = if rng.bool() { types } else { 7 };
            member.ty = rng.usize(..among);
            member.dimensions =
                (0..rng.u8(..8).saturating_sub(5)).map(|_| Some(rng.u64(1..4))).collect();
        }
        member
    };
    Shape {
        is_union: rng.u8(..100) < 15,
        members: (0..rng.usize(1..8)).map(|position| member(rng, position)).collect(),
        is_packed: rng.u8(..100) < 15,
        pack: power(rng, 15, 4),
        align: power(rng, 10, 6),
    }
}

fn numbers(text: &str) -> Vec<u64> {
    text.split(|c: char| !c.is_ascii_digit()).filter_map(|word| word.parse().ok()).collect()
}

fn c_file(source: &str) -> Result<tempfile::NamedTempFile> {
    let file = tempfile::Builder::new().suffix(".c").tempfile()?;
    fs::write(&file, source)?;
    Ok(file)
}

#[test]
fn gcc_agrees_on_the_host() -> Result {
    let records = Records::new(Types::host()?, true)?;
    let mut source = records.source();
    source += "int printf(const char *, ...);
        static void show(long bits) { printf(\"%ld \", bits); }
        static void lowest(const void *value) {
          long bit = 0;
          while (!(((const char *)value)[bit / 8] >> bit % 8 & 1)) bit++;
          show(bit);
        }
        int main(void) {\n";
    for ((ty, name), _) in &records.all {
        write!(source, "show(8 * sizeof({name})); show(8 * _Alignof({name}));")?;
        for field in records.types.get(*ty)?.record().unwrap().fields() {
            match (&*field.name, field.bits) {
                ("", _) => {}
                (own, None) => write!(source, "show(8 * __builtin_offsetof({name}, {own}));")?,
                (own, _) => write!(source, "{{ static {name} v = {{.{own} = -1}}; lowest(&v); }}")?,
            }
        }
        source += "printf(\"\\n\");\n";
    }
    let file = c_file(&(source + "}\n"))?;
    let output = Program::build_with(Command::new("gcc").arg("-w").arg(file.path()))?.run()?.stdout;
    records.compare(&output.lines().map(numbers).collect::<Vec<_>>(), false)
}

#[test]
fn clang_agrees_on_every_target() -> Result {
    for triple in [
        "x86_64-unknown-linux-gnu",
        "aarch64-unknown-linux-gnu",
        "powerpc64le-unknown-linux-gnu",
        "nvptx64-nvidia-cuda",
        "amdgcn-amd-amdhsa",
    ] {
        let records = Records::new(Types::new(&triple.parse().expect("a triple"))?, false)?;
        let file = c_file(&records.source())?;
        let mut clang = Command::new("clang-22");
        clang.args(["-cc1", "-w", "-triple", triple, "-fsyntax-only"]);
        clang.args(["-fdump-record-layouts-simple", "-fdump-record-layouts-complete"]);
        let dump = run(clang.arg(file.path()))?.success()?.stdout;
        let row = |layout: &str| {
            let (_, rest) = layout.split_once("Size:")?;
            let (size, rest) = rest.split_once("DataSize:")?;
            Some([numbers(size), numbers(rest.split_once("Alignment:")?.1)].concat())
        };
        let own = |layout: &&str| layout.starts_with("struct R") || layout.starts_with("union R");
        let seen: Option<Vec<_>> = dump.split("Type: ").filter(own).map(row).collect();
        records.compare(&seen.expect("Clang's format"), true)?;
    }
    Ok(())
}
