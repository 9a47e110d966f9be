//! Decides between inlining a mapper and queueing a walk, which is how recursive types end.

use super::expander::{Application, Expander, Subject, WalkKey};
use super::range::{Range, Role};
use super::scope::{Action, Scope, Walk};
use crate::clause::{DirectiveKind, Mapper};
use crate::error::{Result, error};
use crate::limits::MAPPER_DEPTH;
use crate::plan::data::{Axis, Local, Motion, WalkId};
use crate::plan::resolve::{Located, Object};

/// Inlining stops after this many pointers, since types that share others would multiply.
const INLINED_POINTERS: usize = 4;

fn same_mapper(a: Option<&Mapper>, b: Option<&Mapper>) -> bool {
    a.map(|mapper| &mapper.name) == b.map(|mapper| &mapper.name)
}

impl<'a> Expander<'a> {
    /// Whether the innermost mapper has this name.
    pub(super) fn is_applying(&self, name: &str) -> bool {
        self.applying.last().and_then(|top| top.mapper).is_some_and(|mapper| &*mapper.name == name)
    }

    /// Adds a flattened place whose elements have a mapper, or have members that do.
    pub(super) fn add_mapped(
        &mut self,
        scope: &mut Scope,
        located: Located,
        subject: Subject<'_>,
        mapper: Option<&'a Mapper>,
    ) -> Result<()> {
        let (stack, depth) = (&self.applying, located.object.depth);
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
        let size = self.resolver.element_size(&located)?;
        match located.dimensions[..] {
            [Axis { stride, .. }] if queue && stride != size => {
                self.add_each(scope, located, subject, mapper)
            }
            [_, _, ..] => self.add_each(scope, located, subject, mapper),
            _ if queue => self.add_visit(scope, &located, subject, mapper),
            _ => self.inline(scope, located, subject, mapper),
        }
    }

    /// A loop counter, with a name that the enclosing mappers' loops do not have.
    pub(super) fn counter(&mut self) -> (Local, &'static str) {
        let enclosing = self.applying.iter().filter(|each| each.loops).count();
        let name = ["i", "j", "k", "l"][enclosing.saturating_sub(1) % 4];
        (self.resolver.terms.local(name), name)
    }

    fn inline(
        &mut self,
        scope: &mut Scope,
        located: Located,
        subject: Subject<'_>,
        mapper: Option<&'a Mapper>,
    ) -> Result<()> {
        if self.applying.len() == MAPPER_DEPTH {
            return Err(error!(
                LimitExceeded,
                "mappers nest more than {MAPPER_DEPTH} deep within one value"
            ));
        }
        let (depth, loops) = (located.object.depth, !located.dimensions.is_empty());
        self.applying.push(Application { ty: located.ty, mapper, depth, loops });
        let done = if located.dimensions.is_empty() {
            self.add_value(scope, located, subject, mapper)
        } else {
            self.add_array(scope, &located, subject, mapper)
        };
        self.applying.pop();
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
        let Axis { count, stride } = located.dimensions.remove(0);
        let index = self.resolver.terms.local("i");
        let count = self.resolver.terms.guarded(located.object.guard, count);
        located.offset = self.resolver.terms.advance(located.offset, index, stride);
        located.owner = None;
        let mut body = Scope::default();
        self.add_mapped(&mut body, located, subject, mapper)?;
        scope.actions.push(Action::Loop { index, count, body });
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
            is_of_member: self.input.is_stock() && located.owner.is_some(),
            id: subject.id,
        };
        let walks = &mut self.walks;
        let same = |each: &WalkKey<'_>| {
            (each.ty, each.request, each.single) == (key.ty, request, key.single)
                && each.is_of_member == key.is_of_member
                && same_mapper(each.mapper, mapper)
        };
        let walk = WalkId(walks.iter().position(same).unwrap_or_else(|| {
            walks.push(key);
            walks.len() - 1
        }));
        let (address, count) = (self.resolver.address(located), located.count());
        let address = self
            .resolver
            .terms
            .guarded(located.object.guard.filter(|&guard| guard != address), address);
        scope.actions.push(Action::Visit { walk, address, count });

        if self.input.kind() != DirectiveKind::Update {
            // A member of a larger struct must also be in one block with its siblings.
            let role = if located.owner.is_some() { Role::Listed } else { Role::Deferred(walk) };
            let request = subject.request.with_motion(Motion::empty());
            let range = self.range(located, Subject { request, ..subject })?;
            scope.ranges.push(Range { role, ..range });
        }
        Ok(())
    }

    /// Expands each walk that has been asked for, including those that walks ask for.
    pub(super) fn expand_walks(&mut self) -> Vec<Walk<Scope>> {
        let mut walks = Vec::new();
        while let Some(&WalkKey { ty, mapper, request, single, is_of_member, id }) =
            self.walks.get(walks.len())
        {
            let (address, count) =
                (self.resolver.terms.local("node"), self.resolver.terms.local("count"));
            let item = self.items[id].respelled("node".into());
            let mut body = Scope::default();
            let done = self.input.types.get(ty).and_then(|layout| {
                let mut located = Located::new(Object::at(address.into()), ty, layout.align());
                if !single {
                    let stride = self.resolver.element_size(&located)?;
                    located.dimensions.push(Axis { count: count.into(), stride });
                }
                self.inline(&mut body, located, Subject { item: &item, id, request }, mapper)
            });
            self.report.note(done, Some(&item));
            let own = body.ranges.iter().filter(|range| range.object.base == address.into());
            let starts = own
                .filter(|range| !range.is_empty())
                .filter_map(|range| range.start.plus(range.unlisted_prefix).as_constant());
            let first_byte = starts.min().unwrap_or(0);
            walks.push(Walk { address, count, body, item: id, first_byte, is_of_member });
        }
        walks
    }
}
