//! What storage an access path names.

use std::ops::Range;

use omp_map::layout::{Kind, TypeId};

use crate::program::{Access, Bound, Global, Item, Variable, World, element_of, length_field};

/// How a subscript that is an iterator starts in an object's name.
pub const ITERATED: &str = "[at ";

/// An object, and how a path got to it.
#[derive(Clone, Debug)]
pub struct Object {
    pub address: u64,
    pub ty: TypeId,
    /// The alignment of the variable or pointee that holds it, on which a kernel may count.
    pub align: u64,
    /// The path. Two objects with the same name are known to be the same at compile time.
    pub name: String,
    /// The structs and sections of the same storage that hold it, each with the part that it is in.
    pub containers: Vec<(String, String)>,
    /// The bytes of the outermost of those structs.
    pub structure: Option<Range<u64>>,
    pub origin: Origin,
}

/// Where the storage that holds an object comes from.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    /// The position of the path's variable.
    pub variable: usize,
    /// How many pointers the path has followed.
    pub depth: usize,
    /// Where the last of them, the base pointer, is stored.
    pub pointer: Option<u64>,
    /// The value of the base pointer, or the address of the variable.
    pub base: u64,
}

/// What one list item names, for one value of its iterators.
pub struct Selection {
    /// The first element. If there are none, the place where it would be.
    pub first: Object,
    pub elements: Vec<u64>,
    pub is_section: bool,
    /// The pointers that were followed.
    pub pointers: Vec<Object>,
}

impl Object {
    pub fn variable(world: &World, variable: usize) -> Self {
        let Variable { address, ty, global, align, .. } = world.variables[variable];
        let pointer =
            if let Some(Global::Link(reference)) = global { Some(reference) } else { None };
        let origin = Origin { variable, depth: 0, pointer, base: address };
        let name = format!("v{variable}");
        Self { address, ty, align, name, containers: Vec::new(), structure: None, origin }
    }

    pub fn bytes(&self, world: &World) -> Range<u64> {
        self.address..self.address + world.types.size_of(self.ty).unwrap()
    }

    /// The containers of one of its members or elements.
    pub fn containers_of(&self, part: String) -> Vec<(String, String)> {
        self.containers.iter().cloned().chain([(self.name.clone(), part)]).collect()
    }

    pub fn member(&self, world: &World, name: &str) -> Self {
        let field = world.types.get(self.ty).unwrap().record().unwrap().find(name).unwrap();
        // A struct is the same one whichever path leads to it.
        let by_address = format!("@{} {:?}", self.address, self.ty);
        Self {
            address: self.address + field.offset,
            ty: field.ty,
            align: self.align,
            name: format!("{}.{name}", self.name),
            containers: [self.containers_of(name.into()), vec![(by_address, name.into())]].concat(),
            structure: self.structure.clone().or(Some(self.bytes(world))),
            origin: self.origin,
        }
    }

    fn pointee(&self, world: &World, ty: TypeId) -> Self {
        let base = world.memory.pointer(self.address);
        let Origin { variable, depth, .. } = self.origin;
        let is_stored = depth > 0 || !world.variables[variable].by_value;
        let pointer = is_stored.then_some(self.address);
        Self {
            address: base,
            ty,
            align: world.types.get(ty).unwrap().align(),
            name: self.name.clone(),
            containers: Vec::new(),
            structure: None,
            origin: Origin { variable, depth: depth + 1, pointer, base },
        }
    }
}

fn known(bound: Bound, iterators: &[i64]) -> i64 {
    match bound {
        Bound::Constant(value) | Bound::Operand(value, _) => value,
        Bound::Iterator(position, scale) => iterators[position] * scale,
        Bound::Length | Bound::NonNull => unreachable!("it depends on a pointer"),
    }
}

/// Every combination of the item's iterators, the first varying slowest. Combinations stop short
/// at an iterator whose range is empty.
pub fn iterations(item: &Item) -> Vec<Vec<i64>> {
    let mut all = vec![Vec::new()];
    for bounds in &item.iterators {
        let [begin, end, step] = bounds.map(|bound| known(bound, &[]));
        let values = (0..).map(|n| begin + n * step).take_while(|value| (end - value) * step > 0);
        if values.clone().next().is_none() {
            break;
        }
        let extend =
            |outer: Vec<i64>| values.clone().map(move |last| [&outer[..], &[last]].concat());
        all = all.into_iter().flat_map(extend).collect();
    }
    all
}

/// `None` if the path leaves its arrays or follows a null pointer. It ends early at an iterator
/// that has no value.
pub fn select(world: &World, root: &Object, item: &Item, iterators: &[i64]) -> Option<Selection> {
    let (mut first, mut pointers, mut is_section) = (root.clone(), Vec::new(), false);
    let (mut offsets, mut length) = (vec![0], 0);
    for access in &item.path {
        let ty = world.types.get(first.ty).unwrap();
        if let Access::Field(name) = access {
            let field = ty.record().unwrap().find(&length_field(name));
            length = field.map_or(0, |field| world.memory.length(first.address, field) as i64);
            first = first.member(world, name);
            continue;
        }
        let (element, len) = element_of(&world.types, first.ty).unwrap();
        if let Kind::Pointer(_) = ty.kind() {
            pointers.push(first.clone());
            first = first.pointee(world, element);
        }
        if let Access::Index(Bound::Iterator(position, _))
        | Access::Section([Some(Bound::Iterator(position, _)), ..]) = access
            && *position == iterators.len()
        {
            break;
        }
        let value = |bound| match bound {
            Bound::Length => length,
            Bound::NonNull => i64::from(first.address != 0),
            _ => known(bound, iterators),
        };
        let size = world.types.size_of(element).unwrap() as i64;
        let (skipped, axes) = match access {
            Access::Index(index) => (value(*index) * size, vec![]),
            Access::Section([lower, count, stride]) => {
                let (lower, stride) = (lower.map_or(0, value), stride.map_or(1, value));
                let rest = || (len.unwrap() as i64 - lower + stride - 1) / stride;
                (lower * size, vec![[count.map_or_else(rest, value), stride * size]])
            }
            Access::View(offset, axes) => {
                (value(*offset), axes.iter().map(|axis| axis.map(value)).collect())
            }
            _ => (0, vec![]),
        };
        let own = axes.iter().fold(vec![0], |outer, &[count, stride]| {
            outer.iter().flat_map(|start| (0..count).map(move |n| start + n * stride)).collect()
        });
        let start = first.address.checked_add_signed(skipped)?;
        let lowest = start.checked_add_signed(own.iter().min().copied().unwrap_or(0))?;
        let end = start.checked_add_signed(own.iter().max().map_or(0, |last| last + size))?;
        let is_inside = match len {
            Some(len) => first.address <= lowest && end <= first.address + len * size as u64,
            None => {
                end == 0
                    || world.memory.holds(&world.types, element, &(lowest.min(first.address)..end))
            }
        };
        if !is_inside {
            return None;
        }
        offsets =
            offsets.iter().flat_map(|outer| own.iter().map(move |inner| outer + inner)).collect();
        is_section |= !axes.is_empty();
        first.name += &match access {
            Access::Deref => "[0]".into(),
            Access::Index(Bound::Iterator(..)) => format!("{ITERATED}{skipped}]"),
            Access::Index(_) => access.to_string(),
            _ => format!("{access}@{skipped}"),
        };
        (first.address, first.ty) = (start, element);
    }
    let elements =
        offsets.iter().map(|&offset| first.address.wrapping_add_signed(offset)).collect();
    Some(Selection { first, elements, is_section, pointers })
}
