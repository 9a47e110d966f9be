//! A library for Clang to compile, with one directive in each function, and those directives as the
//! model reads them.

use std::fmt::Write;

use fastrand::Rng;
use omp_map::clause::DirectiveKind::{self, Data, EnterData, ExitData, Update};
use omp_map::clause::MapType::{self, Alloc, Delete, From, Release, To, ToFrom};
use omp_map::clause::Modifiers;
use omp_map::layout::{INT, Record, Scalar, Types};

use super::types::pick;
use super::{Access, Bound, Construct, Item, Listed, Target, Use, World};
use crate::spec::fits_the_data;

/// A call of `f<function>(pointer, lower, length, device, body)`, where the pointer is the
/// construct's variable. A region calls `body` with the address of its value for the pointer.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub function: usize,
    pub lower: i64,
    pub length: i64,
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Section,
    Struct,
    Length,
    Pointee,
}

/// Clang refuses the last in an update. On `target` it would not map the pointer of the first two.
const LISTS: [&[Part]; 5] = [
    &[Part::Length, Part::Pointee],
    &[Part::Pointee],
    &[Part::Section],
    &[Part::Struct],
    &[Part::Struct, Part::Pointee],
];

struct Function {
    kind: DirectiveKind,
    map_type: MapType,
    is_always: bool,
    list: &'static [Part],
}

fn functions() -> Vec<Function> {
    let region = [(ToFrom, false), (To, false), (From, false), (ToFrom, true)];
    let kinds: [(_, &[_], _); 5] = [
        (EnterData, &[(To, false), (Alloc, false), (To, true)], 0..5),
        (ExitData, &[(From, false), (Release, false), (Delete, false), (From, true)], 0..5),
        (Update, &[(To, false), (From, false)], 0..4),
        (Data, &region, 0..5),
        (DirectiveKind::Target, &region, 2..5),
    ];
    let mut all = Vec::new();
    for (kind, clauses, lists) in kinds {
        for &(map_type, is_always) in clauses {
            all.extend(LISTS[lists.clone()].iter().map(|list| Function {
                kind,
                map_type,
                is_always,
                list,
            }));
        }
    }
    all
}

pub fn record(types: &mut Types) -> Record {
    let pointer = types.pointer_to(INT).unwrap();
    Record::structure("S0").field("n0", INT).field("z", INT).field("p0", pointer)
}

pub fn source() -> String {
    let mut text = String::from("struct S0 { int n0, z, *p0; };\n");
    for (number, Function { kind, map_type, is_always, list }) in functions().iter().enumerate() {
        let pointee = if list[0] == Part::Section { "int" } else { "struct S0" };
        let items = list.iter().map(|part| match part {
            Part::Section => "p[lower:length]",
            Part::Struct => "*p",
            Part::Length => "p->n0",
            Part::Pointee => "p->p0[0:p->n0]",
        });
        let (items, always) =
            (Vec::from_iter(items).join(", "), if *is_always { "always, " } else { "" });
        let clause = match kind {
            Update => format!("{map_type}({items})"),
            _ => format!("map({always}{map_type}: {items})"),
        };
        let parameters = format!("{pointee} *p, long lower, long length, long device, long body");
        let has_body = matches!(kind, Data | DirectiveKind::Target);
        let body = if has_body { "((void (*)(void *))body)(&p);" } else { "" };
        let pragma = format!("#pragma omp {kind} {clause} device(device)");
        writeln!(text, "void f{number}({parameters}) {{\n{pragma}\n{body}}}").unwrap();
    }
    text
}

/// `variables` is the position of a pointer to `int`, which one to the struct follows.
fn items(list: &[Part], variables: usize, section: [i64; 2]) -> Vec<Item> {
    let section_of =
        |[lower, length]: [Bound; 2]| Access::Section([Some(lower), Some(length), None]);
    let member = |name: &str| vec![Access::Deref, Access::Field(name.into())];
    let item = |part: &Part| {
        let path = match part {
            Part::Section => vec![section_of(section.map(|n| Bound::Operand(n, Scalar::I64)))],
            Part::Struct => vec![Access::Deref],
            Part::Length => member("n0"),
            Part::Pointee => {
                [member("p0"), vec![section_of([Bound::Constant(0), Bound::Length])]].concat()
            }
        };
        Item { variable: variables + usize::from(*part != Part::Section), path, ..Item::default() }
    };
    list.iter().map(item).collect()
}

const SECTIONS: [[i64; 2]; 5] = [[0, 1], [0, 2], [0, 2], [1, 2], [0, 0]];

/// The same lists, for the library's directives.
pub fn families(world: &World) -> Vec<Vec<Item>> {
    let all = world
        .clang_variables
        .into_iter()
        .flat_map(|at| LISTS.map(|list| items(list, at, SECTIONS[1])));
    all.filter(|family| family.iter().all(|item| fits_the_data(world, item))).collect()
}

pub fn construct(kind: DirectiveKind, device: usize, variables: usize, seed: u64) -> Construct {
    let rng = &mut Rng::with_seed(seed);
    let of_kind = functions().into_iter().enumerate().filter(|(_, each)| each.kind == kind);
    let (function, Function { map_type, is_always, list, .. }) =
        rng.choice(Vec::from_iter(of_kind)).unwrap();
    let section @ [lower, length] = pick(rng, &SECTIONS);
    let modifiers = if is_always { Modifiers::ALWAYS } else { Modifiers::empty() };
    let items = items(list, variables, section);
    let used = Use {
        variable: items[0].variable,
        in_region: kind == DirectiveKind::Target,
        sharing: None,
    };
    // No mapper has this name, and Clang knows none of the program's.
    let listed = |item| Listed::new(Item { mapper: Some("none"), ..item }, map_type, modifiers);
    Construct {
        kind,
        target: Target::Device(device),
        nowait: false,
        listed: items.into_iter().map(listed).collect(),
        uses: vec![used],
        default_map: None,
        by_clang: Some(Call { function, lower, length }),
    }
}
