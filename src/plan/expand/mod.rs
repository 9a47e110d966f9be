//! From list items to byte ranges. Mappers and iterators are compiled away here: what they do for
//! one value joins the surrounding [`Scope`], and what they do for many becomes a loop.

mod array;
mod elements;
mod iterator;
mod mapper;
mod partly;
mod recursion;
mod request;
mod strided;
mod view;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

pub(super) use elements::Elements;
pub(super) use partly::PartlyPresent;
pub(super) use recursion::Recursion;
pub(super) use request::{Motion, Request};

use super::planning::Planning;
use super::resolve::{Block, Located, Names, Owner};
use super::{Entry, Local, Quantity, Size, Step};
use crate::OffloadMappingFlags as Flags;
use crate::clause::{DirectiveKind, Item, MapItem, Mapper, PlaceKind};
use crate::error::{Result, error};

/// Bytes of one block that a list item asks for.
#[derive(Clone, Debug)]
pub(super) struct Range {
    pub block: Block,
    pub start: Quantity,
    pub size: Size,
    pub request: Request,
    /// The alignment that the first byte needs.
    pub align: u64,
    pub owner: Option<Owner>,
    /// This and the next are as in [`Located`].
    pub member_array: Option<(Quantity, Option<u64>)>,
    pub inside_element: bool,
    pub holds_pointer: bool,
    /// Of an array with a mapper: how many bytes come before the first that the mapper lists.
    pub unlisted_prefix: i64,
    /// The number of the list item.
    pub source: u32,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Listed,
    /// Nothing lists it, but the region or a mapper needs it to reach what is listed.
    Supporting,
    /// The walk of this number maps it; here it is only attached.
    Deferred(u32),
}

impl Role {
    pub fn walk(self) -> Option<u32> {
        if let Self::Deferred(walk) = self { Some(walk) } else { None }
    }
}

impl Range {
    /// The end, if the size is known.
    pub fn end(&self) -> Option<Quantity> {
        self.size.as_constant().map(|size| self.start.plus(size))
    }

    pub fn is_empty(&self) -> bool {
        self.size.as_constant() == Some(0)
    }
}

/// What goes into the list together: the whole directive, or one round of a loop.
#[derive(Default)]
pub(super) struct Scope {
    pub ranges: Vec<Range>,
    /// Steps that come after the ranges' entries.
    pub steps: Vec<Step>,
    /// The variables whose own storage is listed, and those at which some path starts.
    pub listed: FxHashSet<usize>,
    pub followed: FxHashSet<usize>,
}

/// A list item on its way to becoming ranges.
#[derive(Clone, Copy)]
pub(super) struct Subject<'i> {
    pub item: &'i Item,
    pub source: u32,
    pub request: Request,
}

impl<'a> Planning<'a> {
    pub fn expand_clauses(&mut self, scope: &mut Scope) {
        let (all, kind) = (&self.directive.items, self.kind());
        scope.ranges.reserve(all.len());
        let mut valid = SmallVec::<[_; 16]>::new();
        for each in all {
            let checked = self.check_clause(&each.clause, Some(kind));
            valid.extend(self.note(checked, Some(&each.item)).map(|()| each));
        }
        // Iterators come after the items that may hold their pointers.
        valid.sort_by_key(|each| !each.clause.iterators.is_empty());
        // Each loop must know whether a later one stops a variable from being mapped implicitly.
        for each in valid.iter().filter(|each| !each.clause.iterators.is_empty()).skip(1) {
            scope.listed.extend(self.listed_variable(each));
        }
        self.expand_items(scope, &valid, &Names::default(), None);
    }

    /// Expands the items of a directive, or those of a mapper that is applied to `outer`.
    fn expand_items(
        &mut self,
        scope: &mut Scope,
        items: &[&'a MapItem],
        names: &Names,
        outer: Option<Subject<'_>>,
    ) {
        for group in items.chunk_by(|a, b| a.clause.iterators == b.clause.iterators) {
            self.check_extremes(group, names);
            let done = self.iterate(scope, group, &group[0].clause.iterators, names, outer);
            self.note(done, Some(&group[0].item));
        }
    }

    /// Adds a loop that does `body` for each index below `count`.
    fn repeat(&mut self, scope: &mut Scope, index: Local, count: Quantity, body: Scope) {
        let body = self.lower_repeated(body);
        if !body.is_empty() {
            scope.steps.push(Step::Loop { index, count, body });
        }
    }

    fn expand_item(
        &mut self,
        scope: &mut Scope,
        MapItem { clause, item }: &'a MapItem,
        names: &Names,
        outer: Option<Subject<'_>>,
    ) -> Result<()> {
        let request = Request::new(clause, self.kind(), outer.map(|outer| outer.request));
        if self.kind() == DirectiveKind::Update && request.motion.is_empty() {
            return Ok(());
        }
        let located = self.locate(&item.place, names)?;
        if located.in_union {
            return Err(error!(InvalidAccess, "`{item}` is a member of a union")
                .with_help("name the whole union"));
        }
        let own_source = match &located.mapped_as {
            Some(value) => self.source(&item.respelled(format!("{item} of {value}")))?,
            None => self.source(item)?,
        };
        let applied = located.mapped_as.is_some().then(|| located.spell(item));
        let item = applied.as_ref().unwrap_or(item);
        let mut subject = Subject { item, source: own_source, request };

        let value_depth = names.mapped.as_ref().map_or(0, |mapped| mapped.block.depth);
        match (outer, located.block.variable) {
            (Some(_), _) if located.block.depth > value_depth => {
                subject.request = request.maybe_empty()
            }
            // What a mapper lists of the value itself is known to the user by the outer item's name.
            (Some(outer), _) if located.block.depth == value_depth => subject.source = outer.source,
            (None, Some(variable)) if located.block.depth == 0 => _ = scope.listed.insert(variable),
            (None, Some(variable)) => _ = scope.followed.insert(variable),
            _ => {}
        }
        let pointers =
            Subject { source: outer.map_or(own_source, |outer| outer.source), ..subject };
        self.add_base_pointers(scope, &located, pointers, outer.map(|_| value_depth))?;
        let name = clause.mapper.as_deref();
        if matches!(item.place.kind(), PlaceKind::MapperVariable(_))
            && name.is_none_or(|name| self.recursion.is_applying(name))
        {
            return self.add_members(scope, &located, subject);
        }
        self.add(scope, located, subject, name)
    }

    /// A kernel reaches a pointee through each pointer on the way, and a mapper's user does too,
    /// so these get storage. On other directives, mapping a pointee does not map its pointer.
    fn add_base_pointers(
        &mut self,
        scope: &mut Scope,
        located: &Located,
        subject: Subject<'_>,
        mapper_depth: Option<usize>,
    ) -> Result<()> {
        let in_kernel = self.kind() == DirectiveKind::Target
            && located.block.variable.is_some_and(|index| self.directive.operands[index].used);
        if self.kind() == DirectiveKind::Update || (mapper_depth.is_none() && !in_kernel) {
            return Ok(());
        }
        let request =
            subject.request.supporting(mapper_depth.is_none() || subject.request.motion.moves_in());
        for pointer in
            located.holders().take_while(|pointer| pointer.block.depth >= mapper_depth.unwrap_or(0))
        {
            let variable = pointer
                .block
                .variable
                .filter(|_| pointer.block.depth == 0)
                .map(|index| &self.directive.operands[index]);
            // A pointer variable is passed to the kernel by value, unless it is a global.
            let is_argument = variable.is_some_and(|variable| {
                variable.ty == pointer.ty && variable.declare_target.is_none()
            });
            if !is_argument && !pointer.block.resident {
                let range = self.range(pointer, Subject { request, ..subject })?;
                scope.ranges.push(Range { role: Role::Supporting, ..range });
            }
        }
        Ok(())
    }

    /// Adds a list item that has been located, through the mapper that applies to its type.
    pub fn add(
        &mut self,
        scope: &mut Scope,
        mut located: Located,
        subject: Subject<'_>,
        mapper: Option<&str>,
    ) -> Result<()> {
        let (item, is_update) = (subject.item, self.kind() == DirectiveKind::Update);
        self.expect_address(&located, item)?;
        if located.assumed_size && is_update {
            return Err(error!(MissingLength, "the length of `{item}` is not known")
                .with_help("give the section a length"));
        }
        if located.dimensions.iter().any(|dimension| dimension.count == 0.into())
            && mapper.is_none()
        {
            scope.ranges.push(self.range_of(&located, Size::bytes(0), subject)?);
            return Ok(());
        }
        self.flatten(&mut located, item)?;
        let mapper = self.find_mapper(&located, mapper.unwrap_or(Mapper::DEFAULT), item)?;
        let has_mappers =
            mapper.is_some() || (located.view.is_none() && self.uses_mappers(located.ty));
        if located.view.is_some() && !is_update {
            return self.add_view(scope, &located, subject);
        }
        if !is_update {
            self.make_contiguous(&mut located, item)?;
        }
        if has_mappers {
            self.add_mapped(scope, located, subject, mapper)
        } else if is_update {
            self.add_update(scope, located, subject)
        } else {
            scope.ranges.push(self.range(&located, subject)?);
            Ok(())
        }
    }

    /// The range of a place that is contiguous.
    fn range(&mut self, located: &Located, subject: Subject<'_>) -> Result<Range> {
        let size = self.size(located)?;
        self.range_of(located, size, subject)
    }

    fn range_of(&self, located: &Located, size: Size, subject: Subject<'_>) -> Result<Range> {
        let ty = self.types.get(located.ty)?;
        let is_one_struct =
            ty.record().is_some() && located.dimensions.is_empty() && located.view.is_none();
        Ok(Range {
            block: located.block.clone(),
            start: located.offset,
            size,
            request: if located.block.read_only {
                subject.request.without_copy_back()
            } else {
                subject.request
            },
            align: located.align,
            owner: located
                .owner
                .or(is_one_struct.then_some(Owner { offset: located.offset, ty: located.ty })),
            member_array: located.member_array,
            inside_element: located.inside_element,
            holds_pointer: ty.holds_pointer(),
            unlisted_prefix: 0,
            source: subject.source,
            role: Role::Listed,
        })
    }

    /// A member entry for some bytes inside a range.
    fn piece(&self, range: &Range, begin: Quantity, size: Size, flags: Flags) -> Entry {
        let flags = flags | Flags::MEMBER_OF | (range.request.flags & Flags::OF_MEMBERS);
        let Block { base, guard, .. } = range.block;
        Entry { guard, ..Entry::new(base, begin, size, flags, [range.source]) }
    }
}
