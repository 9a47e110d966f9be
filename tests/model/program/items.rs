//! Random list items and mappers. They are drawn from types alone, so some do not fit the data.

use fastrand::Rng;
use omp_map::clause::{MapType, Modifiers};
use omp_map::layout::{Kind, RecordLayout, Scalar, TypeId, Types};

use super::types::{element_of, percent, pick};
use super::{Access, Bound, Item, Listed};

pub struct ItemMaker<'a> {
    pub rng: &'a mut Rng,
    pub types: &'a Types,
    /// The type and name of each mapper.
    pub mappers: &'a [(TypeId, &'static str)],
    /// A mapper's bounds cannot be operands.
    pub in_mapper: bool,
}

impl<'a> ItemMaker<'a> {
    /// Items that a programmer might list together: one object, or some of its parts and pointees.
    pub fn family(&mut self, from: &Item, ty: TypeId) -> Vec<Item> {
        let may_descend = from.path.len() < 6;
        if let Some(record) = self.structure(ty).filter(|_| may_descend) {
            let mut family = Vec::new();
            if percent(self.rng, 45) {
                family.push(self.finished(from.clone(), ty));
            }
            for _ in 0..self.rng.usize(usize::from(family.is_empty())..=3) {
                let field = pick(self.rng, record.fields());
                if field.bits.is_none() {
                    let member = from.then(Access::Field(field.name.to_string()));
                    family.extend(self.family(&member, field.ty));
                }
            }
            return family;
        }
        let Some((element, len)) = element_of(self.types, ty).filter(|_| may_descend) else {
            return vec![self.finished(from.clone(), ty)];
        };

        let with_whole = percent(self.rng, if len.is_some() { 25 } else { 35 });
        let mut family = Vec::from_iter(with_whole.then(|| self.finished(from.clone(), ty)));
        let has_parts =
            self.structure(element).is_some() || element_of(self.types, element).is_some();
        if percent(self.rng, if has_parts { 50 } else { 15 }) {
            let one = self.one_element(from, len);
            family.extend(self.family(&one, element));
        } else {
            for _ in 0..pick(self.rng, &[1, 1, 1, 2]) {
                family.push(self.several_elements(from, element, len));
            }
        }
        family
    }

    /// The items of a mapper of `ty`.
    pub fn mapper(&mut self, ty: TypeId) -> Vec<Listed> {
        let is_whole = percent(self.rng, 60);
        let mut items = Vec::from_iter(is_whole.then(Item::default));
        for field in
            self.structure(ty).unwrap().fields().iter().filter(|field| field.bits.is_none())
        {
            let member = Item::default().then(Access::Field(field.name.to_string()));
            if field.name.starts_with('p') && percent(self.rng, 75) {
                let length = pick(self.rng, &[Bound::Length, Bound::Length, Bound::NonNull]);
                let pointee = member.then(Access::Section([None, Some(length), None]));
                items.push(self.finished(pointee, element_of(self.types, field.ty).unwrap().0));
            } else if !field.name.starts_with('p') && percent(self.rng, 12) {
                items.extend(self.family(&member, field.ty));
            }
            if !is_whole && (self.rng.bool() || &*field.name == "z") {
                items.push(self.finished(member, field.ty));
            }
        }
        let is_uniform = percent(self.rng, 60);
        let listed = items.into_iter().filter(|item| !item.motion_only).map(|item| {
            use MapType::{Alloc, From, To, ToFrom};
            let map_type = self.rng.choice([Alloc, To, From, ToFrom]).filter(|_| !is_uniform);
            let always = !is_uniform && percent(self.rng, 10);
            let modifiers = if always { Modifiers::ALWAYS } else { Modifiers::empty() };
            Listed::new(item, map_type, modifiers)
        });
        listed.collect()
    }

    fn structure(&self, ty: TypeId) -> Option<&'a RecordLayout> {
        self.types.get(ty).unwrap().record().filter(|record| !record.is_union())
    }

    /// Perhaps names a mapper for an item whose elements have type `ty`.
    fn finished(&mut self, item: Item, mut ty: TypeId) -> Item {
        while let Kind::Array { element, .. } = self.types.get(ty).unwrap().kind() {
            ty = *element;
        }
        let named = self.mappers.iter().filter(|mapper| mapper.0 == ty).map(|mapper| mapper.1);
        let mapper = self.rng.choice(named.collect::<Vec<_>>()).filter(|_| percent(self.rng, 60));
        Item { mapper, ..item }
    }

    fn bound(&mut self, value: i64) -> Bound {
        if self.in_mapper || self.rng.bool() {
            return Bound::Constant(value);
        }
        Bound::Operand(value, pick(self.rng, &[Scalar::I32, Scalar::I64]))
    }

    /// How many elements to assume: all of an array's, or a guess for a pointer.
    fn extent(&mut self, len: Option<u64>) -> i64 {
        len.unwrap_or_else(|| pick(self.rng, &[1, 1, 2, 2, 3, 4, 6])) as i64
    }

    /// Adds an iterator over part of `0..extent`, in either direction.
    fn iterate(&mut self, item: &mut Item, extent: i64) -> usize {
        let low = if percent(self.rng, 70) { 0 } else { self.rng.i64(0..=extent) };
        let bounds = match pick(self.rng, &[1, 1, 1, 2, -1, -2]) {
            step @ 1.. => [low, extent, step],
            step => [extent - 1, low - 1, step],
        };
        item.iterators.push(bounds.map(|value| self.bound(value)));
        item.iterators.len() - 1
    }

    fn one_element(&mut self, from: &Item, len: Option<u64>) -> Item {
        let (mut item, extent) = (from.clone(), self.extent(len));
        let access = if percent(self.rng, 25) {
            Access::Index(Bound::Iterator(self.iterate(&mut item, extent), 1))
        } else if len.is_none() && percent(self.rng, 60) {
            Access::Deref
        } else {
            let index = self.rng.i64(0..extent);
            Access::Index(self.bound(index))
        };
        item.then(access)
    }

    fn several_elements(&mut self, from: &Item, element: TypeId, len: Option<u64>) -> Item {
        let mut item = from.clone();
        let is_member = matches!(from.path.last(), Some(Access::Field(_)));
        let is_number = matches!(self.types.get(element).unwrap().kind(), Kind::Number(_));
        let access = match self.rng.u32(..20) {
            0..=7 if len.is_none() && is_member => {
                Access::Section([None, Some(Bound::Length), None])
            }
            8..=10 if len.is_none() && is_number && !self.in_mapper => self.view(element),
            11..=12 => {
                let extent = self.extent(len);
                let width = self.rng.i64(1..=2).min(extent);
                let lower = Bound::Iterator(self.iterate(&mut item, extent / 2), 2);
                Access::Section([Some(lower), Some(self.bound(width)), None])
            }
            13..=15 => return self.window(item, element, len),
            _ => self.section(len, 1),
        };
        item.path.push(access);
        if let Kind::Array { .. } = self.types.get(element).unwrap().kind() {
            item.path.extend(self.rng.bool().then_some(Access::Section([None; 3])));
        }
        self.finished(item, element)
    }

    fn section(&mut self, len: Option<u64>, stride: i64) -> Access {
        let extent = self.extent(len);
        let lower = if self.rng.bool() { 0 } else { self.rng.i64(0..extent) };
        let most = (extent - lower + stride - 1) / stride;
        let length =
            if percent(self.rng, 12) && !self.in_mapper { 0 } else { self.rng.i64(1..=most) };
        let may_omit_length = len.is_some() && length == most;
        Access::Section([
            (lower != 0 || self.rng.bool()).then(|| self.bound(lower)),
            (!may_omit_length || self.rng.bool()).then(|| self.bound(length)),
            (stride != 1).then(|| self.bound(stride)),
        ])
    }

    /// A section with any bounds and stride in each dimension.
    fn window(&mut self, mut item: Item, element: TypeId, len: Option<u64>) -> Item {
        let stride = pick(self.rng, &[1, 1, 2, 2, 3]);
        item.path.push(self.section(len, stride));
        item.motion_only = true;
        match *self.types.get(element).unwrap().kind() {
            Kind::Array { element, len } if percent(self.rng, 80) => {
                self.window(item, element, len)
            }
            _ => self.finished(item, element),
        }
    }

    fn view(&mut self, element: TypeId) -> Access {
        let size = self.types.size_of(element).unwrap() as i64;
        let mut offset = self.rng.i64(0..=1) * size;
        let axes = (0..self.rng.usize(1..=2)).map(|_| {
            let count = pick(self.rng, &[0, 1, 2, 2, 2, 2, 3, 3]);
            let stride = pick(self.rng, &[1, 1, 2, 2, 3, 0, -1, -2]) * size;
            offset += (-stride * (count - 1)).max(0);
            [self.bound(count), self.bound(stride)]
        });
        let axes = axes.collect();
        Access::View(self.bound(offset), axes)
    }
}
