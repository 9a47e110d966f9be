//! Everything that a program declares.

use std::fmt::{self, Display, Formatter};
use std::ops::Range;

use fastrand::Rng;
use omp_map::clause::{Mapper, Mappers};
use omp_map::layout::{INT, Kind, LONG, TypeId, Types};

use super::clang;
use super::descriptors::descriptor;
use super::items::ItemMaker;
use super::lower::lower_mapper;
use super::marks::Marks;
use super::types::{TypeMaker, percent, pick, wide_alignment};
use super::{ARENA, Item, Listed, Memory};
use crate::spec::fits_the_data;

#[derive(Clone, Copy, Debug)]
pub struct Variable {
    pub ty: TypeId,
    pub address: u64,
    /// That of its type, or more.
    pub align: u64,
    /// Whether the front end has only the value of this number or pointer.
    pub by_value: bool,
    /// The type that the planner is given, in which array lengths may be left to run time.
    pub declared: TypeId,
    pub global: Option<Global>,
}

/// The clause of a `declare target` directive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Global {
    Enter,
    /// With the address of the pointer through which device code reaches the variable.
    Link(u64),
}

pub struct World {
    pub types: Types,
    records: Vec<TypeId>,
    pub variables: Vec<Variable>,
    pub memory: Memory,
    mappers: Vec<(TypeId, &'static str, Vec<Listed>)>,
    marks: Option<Marks>,
    pub lowered_mappers: Mappers,
    /// The items that directives draw from. They are few, so that directives meet each other's data.
    pub families: Vec<Vec<Item>>,
    /// The position of the first of the variables that Clang's functions take, if there are any.
    pub clang_variables: Option<usize>,
}

fn without_lengths(types: &mut Types, ty: TypeId) -> TypeId {
    match *types.get(ty).unwrap().kind() {
        Kind::Array { element, .. } => {
            let element = without_lengths(types, element);
            types.array_of(element, None).unwrap()
        }
        Kind::Pointer(pointee) => {
            let pointee = without_lengths(types, pointee);
            types.pointer_to(pointee).unwrap()
        }
        _ => ty,
    }
}

impl World {
    pub fn new(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let count = rng.usize(2..=5);
        let has_clang = percent(rng, 25);
        let mut maker = TypeMaker::new(rng, has_clang);
        let mut variable_types: Vec<_> = (0..count).map(|_| maker.variable()).collect();
        let TypeMaker { mut types, records, marks, .. } = maker;
        let clang_variables = has_clang.then_some(count);
        let pointees = [INT, records[0]].into_iter().filter(|_| has_clang);
        variable_types.extend(pointees.map(|pointee| types.pointer_to(pointee).unwrap()));

        let mut memory = Memory::default();
        let variables = variable_types.into_iter().enumerate().map(|(position, ty)| {
            let layout = types.get(ty).unwrap();
            let by_value = layout.scalar().is_some() && (position >= count || percent(rng, 40));
            let own = if !by_value && percent(rng, 8) { wide_alignment(rng) } else { 1 };
            let align = layout.align().max(own);
            Variable {
                ty,
                address: memory.allocate_aligned(rng, &types, (ty, 1), align),
                align,
                by_value,
                declared: if percent(rng, 20) { without_lengths(&mut types, ty) } else { ty },
                global: None,
            }
        });
        let variables = variables.collect();
        let fresh = pick(rng, &[65, 65, 65, 20]);
        memory.connect(rng, &types, fresh);

        let (mappers, lowered_mappers, families) = Default::default();
        let mut world = Self {
            types,
            records,
            variables,
            memory,
            mappers,
            marks,
            lowered_mappers,
            families,
            clang_variables,
        };
        if percent(rng, 25) {
            world.declare_targets(rng);
        }
        world.derive_mappers();
        world.add_mappers_and_families(rng);
        world.families.extend(clang::families(&world));
        if percent(rng, 15) {
            let (variable, sections) =
                descriptor(rng, &mut world.types, &mut world.memory, world.variables.len());
            world.variables.push(variable);
            world.families.extend(sections.into_iter().map(|section| vec![section]));
        }
        world
    }

    fn declare_targets(&mut self, rng: &mut Rng) {
        for variable in self.variables.iter_mut().filter(|variable| !variable.by_value) {
            variable.global = match rng.u32(..3) {
                0 => Some(Global::Enter),
                1 => {
                    let reference = self.memory.allocate_unreachable(rng, &self.types, LONG);
                    self.memory.store(reference, 8, variable.address);
                    Some(Global::Link(reference))
                }
                _ => None,
            };
        }
    }

    /// The storage that every device has from the start.
    pub fn resident(&self) -> impl Iterator<Item = Range<u64>> {
        self.variables.iter().filter_map(|variable| match variable.global? {
            Global::Enter => {
                Some(variable.address..variable.address + self.types.size_of(variable.ty).unwrap())
            }
            Global::Link(reference) => Some(reference..reference + 8),
        })
    }

    fn derive_mappers(&mut self) {
        let Some(marks) = &self.marks else { return };
        for &ty in &self.records {
            self.lowered_mappers.derive(&self.types, ty).unwrap();
            let fields = self.types.get(ty).unwrap().record().unwrap().fields().iter();
            let enums = fields.filter(|field| field.name.starts_with('e')).map(|field| field.ty);
            for ty in enums.chain([ty]) {
                self.mappers.extend(
                    marks.mapper(&self.types, ty).map(|items| (ty, Mapper::DEFAULT, items)),
                );
            }
        }
    }

    /// The items that stand for the variable as a closure, if it can be one.
    pub fn closure(&self, variable: usize) -> Option<Vec<Listed>> {
        let Variable { ty, global, .. } = self.variables[variable];
        let ty = Some(ty).filter(|ty| self.records.contains(ty) && global.is_none())?;
        Some(self.marks.as_ref()?.closure(&self.types, variable, ty))
    }

    fn add_mappers_and_families(&mut self, rng: &mut Rng) {
        let chance = if self.marks.is_some() || percent(rng, 40) { 0 } else { 50 };
        let all = self.records.iter().flat_map(|&ty| [(ty, Mapper::DEFAULT), (ty, "named")]);
        let names: Vec<_> = all.filter(|_| percent(rng, chance)).collect();
        let mut maker = ItemMaker { rng, types: &self.types, mappers: &names, in_mapper: true };
        for &(ty, name) in &names {
            let items = maker.mapper(ty);
            self.lowered_mappers.declare(lower_mapper(&self.types, ty, name, &items));
            self.mappers.push((ty, name, items));
        }

        maker.in_mapper = false;
        for _ in 0..maker.rng.usize(3..=10) {
            let variable = maker.rng.usize(..self.variables.len());
            let Variable { ty, by_value, .. } = self.variables[variable];
            let mut family = maker.family(&Item { variable, ..Item::default() }, ty);
            family.retain(|item| !(by_value && item.path.is_empty()) && fits_the_data(self, item));
            self.families.extend((!family.is_empty()).then_some(family));
        }
    }

    pub fn mapper(&self, ty: TypeId, name: &str) -> Option<&[Listed]> {
        self.mappers.iter().find(|mapper| (mapper.0, mapper.1) == (ty, name)).map(|m| &m.2[..])
    }

    /// Whether this mapper applies to the type or its elements, or a default one to a member.
    pub fn reaches_mapper(&self, ty: TypeId, mapper: &str) -> bool {
        match self.types.get(ty).unwrap().kind() {
            Kind::Array { element, .. } => self.reaches_mapper(*element, mapper),
            Kind::Record(record) => {
                self.mapper(ty, mapper).is_some()
                    || record.fields().iter().any(|f| self.reaches_mapper(f.ty, Mapper::DEFAULT))
            }
            _ => false,
        }
    }
}

impl Display for World {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for &ty in &self.records {
            let layout = self.types.get(ty).unwrap();
            let (record, size) = (layout.record().unwrap(), layout.size().unwrap());
            let gaps = if record.gaps_are_padding() { "" } else { ", gaps hold data" };
            write!(f, "struct {} (size {size}, align {}{gaps}) {{", record.name(), layout.align())?;
            for field in record.fields() {
                let width = field.bits.map_or(String::new(), |bits| format!(":{}", bits.width));
                write!(
                    f,
                    " {} {}{width} @{};",
                    self.types.name(field.ty),
                    field.name,
                    field.offset
                )?;
            }
            writeln!(f, " }}")?;
        }
        for (ty, name, items) in &self.mappers {
            write!(f, "declare mapper({name}: {} v0)", self.types.name(*ty))?;
            items.iter().try_for_each(|listed| write!(f, " {listed}"))?;
            writeln!(f)?;
        }
        for (position, variable) in self.variables.iter().enumerate() {
            let name = self.types.name(variable.ty);
            write!(
                f,
                "{name} v{position} @{}, align {}",
                variable.address - ARENA.start,
                variable.align
            )?;
            if variable.declared != variable.ty {
                write!(f, ", declared {}", self.types.name(variable.declared))?;
            }
            if let Some(global) = variable.global {
                write!(f, ", declare target {global:x?}")?;
            }
            writeln!(f, "{}", if variable.by_value { ", by value" } else { "" })?;
        }
        write!(f, "pointers:")?;
        for slot in &self.memory.slots {
            let value = self.memory.pointer(slot.address).checked_sub(ARENA.start);
            let value = value.map_or("null".into(), |offset| offset.to_string());
            write!(f, " {}->{value}", slot.address - ARENA.start)?;
        }
        Ok(())
    }
}
