//! Decides between inlining a mapper and queueing a walk, which is how recursive types end.

use super::{Motion, Range, Request, Role, Scope, Subject};
use crate::clause::{DirectiveKind, Mapper};
use crate::error::{Result, error};
use crate::layout::TypeId;
use crate::limits;
use crate::plan::planning::Planning;
use crate::plan::resolve::{Block, Dimension, Located};
use crate::plan::{Local, Step, Walk};

/// Inlining stops after this many pointers, since types that share others would multiply.
const INLINED_POINTERS: usize = 4;

/// A type and its mapper, being applied behind some number of pointers.
struct Application<'a> {
    ty: TypeId,
    mapper: Option<&'a Mapper>,
    depth: usize,
    loops: bool,
}

/// What tells one walk from another.
#[derive(Clone, Copy)]
struct WalkKey<'a> {
    ty: TypeId,
    mapper: Option<&'a Mapper>,
    request: Request,
    single: bool,
    is_of_member: bool,
    source: u32,
}

#[derive(Default)]
pub(in crate::plan) struct Recursion<'a> {
    stack: Vec<Application<'a>>,
    walks: Vec<WalkKey<'a>>,
    /// Whether a variable's extents are being evaluated.
    pub in_declaration: bool,
    /// How many iterators are in effect.
    pub iterators: usize,
}

fn same_mapper(a: Option<&Mapper>, b: Option<&Mapper>) -> bool {
    a.map(|mapper| &mapper.name) == b.map(|mapper| &mapper.name)
}

impl<'a> Recursion<'a> {
    pub fn has_walks(&self) -> bool {
        !self.walks.is_empty()
    }

    /// Whether the innermost mapper has this name.
    pub fn is_applying(&self, name: &str) -> bool {
        self.stack.last().and_then(|top| top.mapper).is_some_and(|mapper| &*mapper.name == name)
    }

    pub(super) fn enter(
        &mut self,
        ty: TypeId,
        mapper: Option<&'a Mapper>,
        depth: usize,
        loops: bool,
    ) -> Result<()> {
        if self.stack.len() == limits::MAPPER_DEPTH {
            return Err(error!(
                LimitExceeded,
                "mappers nest more than {} deep within one value",
                limits::MAPPER_DEPTH
            ));
        }
        self.stack.push(Application { ty, mapper, depth, loops });
        Ok(())
    }
}

impl<'a> Planning<'a> {
    /// Adds a flattened place whose elements have a mapper, or have members that do.
    pub(super) fn add_mapped(
        &mut self,
        scope: &mut Scope,
        located: Located,
        subject: Subject<'_>,
        mapper: Option<&'a Mapper>,
    ) -> Result<()> {
        let (stack, depth) = (&self.recursion.stack, located.block.depth);
        let earlier =
            stack.iter().rfind(|each| each.ty == located.ty && same_mapper(each.mapper, mapper));
        if earlier.is_some_and(|earlier| earlier.depth == depth) {
            return Err(error!(
                InvalidMapper,
                "mappers apply each other to `{}` without end", subject.item
            )
            .with_help("list the members, or the variable with no `mapper` modifier"));
        }
        let crossed = stack.last().is_some_and(|top| top.depth < depth);
        let queue = earlier.is_some() || (crossed && depth > stack[0].depth + INLINED_POINTERS);
        let size = self.element_size(&located)?;
        match located.dimensions[..] {
            [Dimension { stride, .. }] if queue && stride != size => {
                self.add_each(scope, located, subject, mapper)
            }
            [_, _, ..] => self.add_each(scope, located, subject, mapper),
            _ if queue => self.add_visit(scope, &located, subject, mapper),
            _ => self.inline(scope, located, subject, mapper),
        }
    }

    /// A loop counter, with a name that the enclosing mappers' loops do not have.
    pub(super) fn counter(&mut self) -> (Local, &'static str) {
        let enclosing = self.recursion.stack.iter().filter(|each| each.loops).count();
        let name = ["i", "j", "k", "l"][enclosing.saturating_sub(1) % 4];
        (self.terms.local(name), name)
    }

    fn inline(
        &mut self,
        scope: &mut Scope,
        located: Located,
        subject: Subject<'_>,
        mapper: Option<&'a Mapper>,
    ) -> Result<()> {
        self.recursion.enter(
            located.ty,
            mapper,
            located.block.depth,
            !located.dimensions.is_empty(),
        )?;
        let done = if located.dimensions.is_empty() {
            self.add_value(scope, located, subject, mapper)
        } else {
            self.add_array(scope, &located, subject, mapper)
        };
        self.recursion.stack.pop();
        done
    }

    /// Loops over the slowest dimension of a strided update.
    fn add_each(
        &mut self,
        scope: &mut Scope,
        mut located: Located,
        subject: Subject<'_>,
        mapper: Option<&'a Mapper>,
    ) -> Result<()> {
        let Dimension { count, stride } = located.dimensions.remove(0);
        let index = self.terms.local("i");
        let count = self.terms.guarded(located.block.guard, count);
        located.offset = self.terms.advance(located.offset, index, stride);
        located.owner = None;
        let mut body = Scope::default();
        self.add_mapped(&mut body, located, subject, mapper)?;
        self.repeat(scope, index, count, body);
        Ok(())
    }

    fn add_visit(
        &mut self,
        scope: &mut Scope,
        located: &Located,
        subject: Subject<'_>,
        mapper: Option<&'a Mapper>,
    ) -> Result<()> {
        let request = subject.request;
        let key = WalkKey {
            ty: located.ty,
            mapper,
            request,
            single: located.dimensions.is_empty(),
            is_of_member: self.is_stock() && located.owner.is_some(),
            source: subject.source,
        };
        let walks = &mut self.recursion.walks;
        let same = |each: &WalkKey<'_>| {
            (each.ty, each.request, each.single) == (key.ty, request, key.single)
                && each.is_of_member == key.is_of_member
                && same_mapper(each.mapper, mapper)
        };
        let walk = walks.iter().position(same).unwrap_or_else(|| {
            walks.push(key);
            walks.len() - 1
        });
        let (address, count) = (self.address(located), located.count());
        let address =
            self.terms.guarded(located.block.guard.filter(|&guard| guard != address), address);
        scope.steps.push(Step::Visit { walk, address, count });

        if self.kind() != DirectiveKind::Update {
            // A member of a larger struct must also be in one block with its siblings.
            let role =
                if located.owner.is_some() { Role::Listed } else { Role::Deferred(walk as u32) };
            let request = subject.request.with_motion(Motion::empty());
            let range = self.range(located, Subject { request, ..subject })?;
            scope.ranges.push(Range { role, ..range });
        }
        Ok(())
    }

    /// Plans each walk that has been asked for, including those that walks ask for.
    pub fn plan_walks(&mut self) -> Vec<Walk> {
        let mut walks = Vec::new();
        while let Some(&WalkKey { ty, mapper, request, single, is_of_member, source }) =
            self.recursion.walks.get(walks.len())
        {
            let (address, count) = (self.terms.local("node"), self.terms.local("count"));
            let item = self.items[source as usize].respelled("node".into());
            let mut body = Scope::default();
            let done = self.types.get(ty).and_then(|layout| {
                let mut located = Located::new(Block::at(address.into()), ty, layout.align());
                if !single {
                    let stride = self.element_size(&located)?;
                    located.dimensions.push(Dimension { count: count.into(), stride });
                }
                self.inline(&mut body, located, Subject { item: &item, source, request }, mapper)
            });
            self.note(done, Some(&item));
            let own = body.ranges.iter().filter(|range| range.block.base == address.into());
            let starts = own
                .filter(|range| !range.is_empty())
                .filter_map(|range| range.start.plus(range.unlisted_prefix).as_constant());
            let first_byte = starts.min().unwrap_or(0);
            let body = self.lower_repeated(body);
            walks.push(Walk { address, count, body, item: source, first_byte, is_of_member });
        }
        walks
    }
}
