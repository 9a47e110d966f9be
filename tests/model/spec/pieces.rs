//! From list items to ranges of bytes, through iterators, mappers and the implicit rules.

use std::collections::HashSet;
use std::ops::Range;

use omp_map::clause::{DirectiveKind, MapType, Mapper, Modifiers};
use omp_map::layout::{Kind, TypeId};

use super::captures::{Attribute, attribute};
use super::paths::{ITERATED, Object, Origin, Selection, iterations, select};
use crate::program::{Construct, Item, Listed, Use, World};

/// What a clause does to some bytes. With neither direction it is `alloc` or `release`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Effect {
    pub to: bool,
    pub from: bool,
    pub delete: bool,
    pub modifiers: Modifiers,
}

impl Effect {
    fn new(map_type: Option<MapType>, modifiers: Modifiers) -> Self {
        let map_type = map_type.unwrap_or(MapType::ToFrom);
        Self {
            to: matches!(map_type, MapType::To | MapType::ToFrom),
            from: matches!(map_type, MapType::From | MapType::ToFrom),
            delete: map_type == MapType::Delete,
            modifiers,
        }
    }

    /// Map-type decay: the effect of a mapper's item under this one.
    fn decay(self, inner: Self) -> Self {
        let modifiers = self.modifiers | inner.modifiers;
        Self { to: self.to && inner.to, from: self.from && inner.from, modifiers, ..self }
    }

    fn storage(self) -> Self {
        Self { to: false, from: false, ..self }
    }

    pub fn has(self, modifier: Modifiers) -> bool {
        self.modifiers.contains(modifier)
    }
}

#[derive(Clone, Debug)]
pub struct Piece {
    /// Empty for a zero-length section.
    pub bytes: Range<u64>,
    pub effect: Effect,
    /// Pieces in different parts of one container are allocated together, with what lies between.
    pub containers: Vec<(String, String)>,
    /// The outermost struct that the path leads into.
    pub structure: Option<Range<u64>>,
    /// Its addresses on host and device must leave the same remainder by this.
    pub align: u64,
    pub origin: Origin,
    /// Whether it comes from a variable that no clause lists, and whether it is all of that.
    pub is_implicit: bool,
    pub is_whole: bool,
    pub is_from_mapper: bool,
    /// Whether it is a pointer on a kernel's way to a pointee, and an iterator chooses it.
    is_iterated_pointer: bool,
}

pub struct Pieces<'w> {
    world: &'w World,
    pub all: Vec<Piece>,
    /// From the lowest to the highest byte of each section.
    pub sections: Vec<Range<u64>>,
    /// The structs that mappers apply to, all of whose bytes may get storage.
    pub wholes: Vec<Range<u64>>,
    /// The pointers that items go through.
    pub followed: Vec<Object>,
    /// The implicit variables whose members or elements have mappers. The model does not know which
    /// of those apply if only a part is present.
    pub with_mapped_members: Vec<Range<u64>>,
    /// Whether there is an iterator, or a mapper on an array or on its own pointee.
    pub is_built_at_run_time: bool,
    /// Whether an iterator has no values, or a mapper no elements.
    pub has_empty_loop: bool,
    /// The mappers that are being applied, outermost first.
    active: Vec<(TypeId, &'static str)>,
    /// What mappers have been applied to, and through which pointer, so that a cycle ends.
    visited: HashSet<(Range<u64>, Option<u64>, &'static str, Effect)>,
}

/// Whether the item names valid storage, and so does each mapper that applies to it.
pub fn fits_the_data(world: &World, item: &Item) -> bool {
    let root = Object::variable(world, item.variable);
    Pieces::new(world).item(&root, item, Effect::default(), None).is_some()
}

impl<'w> Pieces<'w> {
    fn new(world: &'w World) -> Self {
        let (all, sections, wholes, followed, active, visited) = Default::default();
        Self {
            world,
            all,
            sections,
            wholes,
            followed,
            with_mapped_members: Vec::new(),
            is_built_at_run_time: false,
            has_empty_loop: false,
            active,
            visited,
        }
    }

    pub fn of(world: &'w World, construct: &Construct) -> Option<Self> {
        let mut pieces = Self::new(world);
        for Listed { item, map_type, modifiers, .. } in &construct.listed {
            let mut effect = Effect::new(*map_type, *modifiers);
            if !item.subscripts.is_empty() {
                effect.modifiers |= Modifiers::ATTACH_ALWAYS;
            }
            let is_used = construct.uses.iter().any(|u| u.variable == item.variable && u.in_region);
            let is_used = is_used && construct.by_clang.is_none();
            let modifiers = *modifiers & (Modifiers::OMPX_HOLD | Modifiers::CLOSE);
            let on_pointers = is_used.then_some(Effect::new(Some(MapType::To), modifiers));
            pieces.item(&Object::variable(world, item.variable), item, effect, on_pointers)?;
        }
        for used in construct.uses.iter().filter(|_| construct.kind == DirectiveKind::Target) {
            if let Attribute::Implicit(map_type, modifiers) = attribute(world, construct, used) {
                if world.variables[used.variable].by_value {
                    return None;
                }
                let (root, start) = (Object::variable(world, used.variable), pieces.all.len());
                pieces.item(
                    &root,
                    &Item::default(),
                    Effect::new(Some(map_type), modifiers),
                    None,
                )?;
                if let [whole] = &mut pieces.all[start..] {
                    whole.is_whole = !whole.is_from_mapper;
                }
                pieces.all[start..].iter_mut().for_each(|piece| piece.is_implicit = true);
                if world.reaches_mapper(root.ty, Mapper::DEFAULT)
                    && world.mapper(root.ty, Mapper::DEFAULT).is_none()
                {
                    pieces.with_mapped_members.push(root.bytes(world));
                }
            }
        }
        pieces.leave_out_covered_pointers()?;
        // A region reaches all the listed parts of a variable, or of its pointee, from one address.
        let is_passed =
            |used: &&Use| used.in_region && world.variables[used.variable].global.is_none();
        for used in construct.uses.iter().filter(is_passed) {
            let depth =
                usize::from(matches!(attribute(world, construct, used), Attribute::Translated));
            let is_own = |origin: Origin| (origin.variable, origin.depth) == (used.variable, depth);
            for piece in pieces.all.iter_mut().filter(|piece| is_own(piece.origin)) {
                piece.containers.push((used.variable.to_string(), format!("{:?}", piece.bytes)));
            }
        }
        Some(pieces)
    }

    /// Such pointers get no storage in an array that other items map, which must then have
    /// all the pointers that the region needs.
    fn leave_out_covered_pointers(&mut self) -> Option<()> {
        let (pointers, mut others): (Vec<_>, Vec<_>) =
            self.all.drain(..).partition(|piece| piece.is_iterated_pointer);
        for pointer in pointers {
            let mut listed = others
                .iter()
                .filter(|other| {
                    other.origin.base == pointer.origin.base && !other.is_iterated_pointer
                })
                .peekable();
            match listed.peek() {
                None => others.push(pointer),
                Some(_) => {
                    _ = listed.find(|other| {
                        other.bytes.contains(&pointer.bytes.start)
                            && other.effect.to
                            && other.effect.has(Modifiers::OMPX_HOLD)
                                == pointer.effect.has(Modifiers::OMPX_HOLD)
                            && other.origin.pointer == pointer.origin.pointer
                    })?
                }
            }
        }
        self.all = others;
        Some(())
    }

    fn add(&mut self, object: &Object, bytes: Range<u64>, effect: Effect) {
        let (containers, origin) = (object.containers.clone(), object.origin);
        let is_from_mapper = !self.active.is_empty();
        self.all.push(Piece {
            bytes,
            effect,
            containers,
            structure: object.structure.clone(),
            align: object.align,
            origin,
            is_implicit: false,
            is_whole: false,
            is_from_mapper,
            is_iterated_pointer: false,
        });
    }

    /// `on_pointers` is what happens to the pointers on the item's path.
    fn item(
        &mut self,
        root: &Object,
        item: &Item,
        effect: Effect,
        on_pointers: Option<Effect>,
    ) -> Option<()> {
        self.is_built_at_run_time |= !item.iterators.is_empty();

        for iterators in iterations(item) {
            let selection = select(self.world, root, item, &iterators)?;

            // A pointer variable is not mapped, unless it is linked: the region gets its value.
            let is_variable = |pointer: &Object| {
                pointer.origin.depth == 0
                    && pointer.name == root.name
                    && pointer.origin.pointer.is_none()
            };
            for pointer in selection.pointers.iter().filter(|pointer| !is_variable(pointer)) {
                self.followed.push(pointer.clone());
                if let Some(effect) = on_pointers {
                    self.add(pointer, pointer.bytes(self.world), effect);
                    self.all.last_mut().unwrap().is_iterated_pointer =
                        effect.to && pointer.name.contains(ITERATED);
                }
            }

            if iterators.len() < item.iterators.len() {
                self.has_empty_loop = true;
                continue;
            }
            // A mapper's variable is not mapped by that mapper again.
            let is_own = !self.active.is_empty() && item.path.is_empty();
            self.selection(&selection, item.mapper.unwrap_or(Mapper::DEFAULT), is_own, effect)?;
        }
        Some(())
    }

    fn selection(
        &mut self,
        selection: &Selection,
        mapper: &'static str,
        is_own: bool,
        mut effect: Effect,
    ) -> Option<()> {
        let Selection { first, elements, is_section, .. } = selection;
        let has_mapper = self.world.reaches_mapper(first.ty, mapper);
        self.is_built_at_run_time |= has_mapper && *is_section;
        if elements.is_empty() {
            self.has_empty_loop |= has_mapper;
            if !self.active.is_empty() {
                effect.modifiers -= Modifiers::PRESENT;
            }
            self.add(first, first.address..first.address, effect);

            return Some(());
        }
        let is_pointee = !self.active.is_empty() && !selection.pointers.is_empty();
        let visit = (selection.hull(self.world), first.origin.pointer, mapper, effect);
        if has_mapper && is_pointee && !self.visited.insert(visit) {
            return Some(());
        }
        if is_own {
            return self.parts(first, effect);
        }
        if !is_section {
            return self.object(first, mapper, effect);
        }
        self.sections.push(selection.hull(self.world));

        for &address in elements {
            let name = format!("{}+{}", first.name, address.wrapping_sub(first.address));
            let containers = first.containers_of(name.clone());
            let element = Object { address, name, containers, ..first.clone() };
            if has_mapper {
                self.wholes.push(element.bytes(self.world));
            }
            self.object(&element, mapper, effect)?;
        }
        Some(())
    }

    fn object(&mut self, object: &Object, mapper: &'static str, effect: Effect) -> Option<()> {
        if let &Kind::Array { element, len } = self.world.types.get(object.ty).unwrap().kind()
            && self.world.reaches_mapper(element, mapper)
        {
            let size = self.world.types.size_of(element).unwrap();
            let elements = (0..len.unwrap()).map(|index| object.address + index * size).collect();
            let first = Object { ty: element, ..object.clone() };
            let whole = Selection { first, elements, is_section: true, pointers: Vec::new() };
            return self.selection(&whole, mapper, false, effect);
        }
        let Some(items) = self.world.mapper(object.ty, mapper) else {
            return self.parts(object, effect);
        };
        self.is_built_at_run_time |= self.active.contains(&(object.ty, mapper));
        self.active.push((object.ty, mapper));
        for Listed { item, map_type, modifiers, .. } in items {
            let inner = effect.decay(Effect::new(*map_type, *modifiers));
            self.item(object, item, inner, Some(effect.storage()))?;
        }
        self.active.pop();
        Some(())
    }

    /// Maps an object with no mapper of its own. Its members' default mappers still apply.
    fn parts(&mut self, object: &Object, effect: Effect) -> Option<()> {
        let (world, bytes) = (self.world, object.bytes(self.world));
        let fields = world.types.get(object.ty).unwrap().record().map_or(&[][..], |r| r.fields());
        let mut special: Vec<_> = fields
            .iter()
            .filter(|field| self.world.reaches_mapper(field.ty, Mapper::DEFAULT))
            .collect();
        special.sort_by_key(|field| field.offset);
        if special.is_empty() {
            self.add(object, bytes, effect);
            return Some(());
        }
        self.wholes.push(bytes.clone());
        let mut plain = vec![bytes.clone()];
        for field in special {
            let member = object.member(world, &field.name);
            plain.last_mut().unwrap().end = member.address;
            plain.push(member.bytes(world).end..bytes.end);
            self.object(&member, Mapper::DEFAULT, effect)?;
        }
        for bytes in plain.into_iter().filter(|bytes| !bytes.is_empty()) {
            let containers = object.containers_of(format!("{bytes:?}"));
            self.add(&Object { containers, ..object.clone() }, bytes, effect);
        }
        Some(())
    }
}

impl Selection {
    fn hull(&self, world: &World) -> Range<u64> {
        let size = world.types.size_of(self.first.ty).unwrap();
        let (lowest, highest) = (self.elements.iter().min(), self.elements.iter().max());
        lowest.zip(highest).map_or(0..0, |(&lowest, highest)| lowest..highest + size)
    }
}
