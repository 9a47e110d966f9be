//! Clauses, from their words to the library's terms.

use omp_map::clause::{
    self, Category, DefaultMap, Item, Iteration, MapClause, MapType, Mapper, Modifiers,
};
use omp_map::plan::{Plan, Planner};

use super::item::{Context, Draft};
use crate::diagnostic::{At, Diagnostics, Result, error, unsupported};
use crate::ir::Scalar;
use crate::ir::Signedness::Unsigned;
use crate::sema::Sema;
use crate::sema::scope::{Storage, VariableId};
use crate::sema::types::Type;
use crate::syntax::Directive;
use crate::syntax::literal::decode_identifiers;
use crate::syntax::pragma::{Binding, Clause, Word};

fn sharing(name: &str) -> Option<clause::Sharing> {
    use clause::Sharing as S;
    Some(match name {
        "firstprivate" => S::Firstprivate,
        "private" => S::Private,
        "is_device_ptr" => S::IsDevicePtr,
        "has_device_addr" => S::HasDeviceAddr,
        "use_device_ptr" => S::UseDevicePtr,
        "use_device_addr" => S::UseDeviceAddr,
        _ => return None,
    })
}

fn unknown<T>(word: &Word, clause: &Clause) -> Result<T> {
    unsupported(word.span, format_args!("`{}` in `{}`", word.text, clause.name.text))
}

/// In OpenMP 6.0 `delete` is a modifier, so `map(delete, from: …)` is two of the library's clauses.
fn map_clauses(clause: &Clause, is_exit: bool) -> Result<Vec<MapClause>> {
    let mut deletes = false;
    let mapper = clause.mapper.as_ref().map(|name| decode_identifiers(&name.text).into());
    let mut map = MapClause { mapper, ..MapClause::default() };
    // `to(…)` and `from(…)` are named after their map types.
    for word in clause.modifiers.iter().chain((clause.name.text != "map").then_some(&clause.name)) {
        let map_type = match &*word.text {
            "to" => MapType::To,
            "from" => MapType::From,
            "tofrom" => MapType::ToFrom,
            "storage" if is_exit => MapType::Release,
            "alloc" | "storage" => MapType::Alloc,
            "release" => MapType::Release,
            "delete" if !deletes => {
                deletes = true;
                continue;
            }
            name => {
                let is_lowercase = !name.contains(|c: char| c.is_ascii_uppercase());
                match Modifiers::from_name(&name.to_ascii_uppercase()).filter(|_| is_lowercase) {
                    Some(modifier) if map.modifiers.contains(modifier) => {
                        return error(word.span, format!("`{name}` is repeated"));
                    }
                    Some(modifier) => map.modifiers |= modifier,
                    None => return unknown(word, clause),
                }
                continue;
            }
        };
        if map.map_type.replace(map_type).is_some() {
            return error(word.span, "a clause has only one map type");
        }
    }
    let deletion = deletes.then(|| MapClause { map_type: Some(MapType::Delete), ..map.clone() });
    let is_subsumed = deletes && matches!(map.map_type, None | Some(MapType::Release));
    Ok((!is_subsumed).then_some(map).into_iter().chain(deletion).collect())
}

fn default_map(clause: &Clause, shares_memory: bool) -> Result<(DefaultMap, Category)> {
    let mut words = clause.modifiers.iter().chain(&clause.keyword);
    let behavior = words.next().map_or(Ok(DefaultMap::Default), |word| {
        Ok(match &*word.text {
            "default" => DefaultMap::Default,
            "alloc" | "storage" => DefaultMap::Alloc,
            "to" => DefaultMap::To,
            "from" => DefaultMap::From,
            "tofrom" => DefaultMap::ToFrom,
            "self" if shares_memory => DefaultMap::ToFrom,
            "self" => return error(word.span, "`self` needs `requires unified_shared_memory`"),
            "present" => DefaultMap::Present,
            "firstprivate" => DefaultMap::Firstprivate,
            "private" => DefaultMap::Private,
            "none" => DefaultMap::None,
            _ => return unknown(word, clause),
        })
    })?;
    let category = words.next().map_or(Ok(Category::All), |word| match &*word.text {
        "all" => Ok(Category::All),
        "scalar" => Ok(Category::Scalar),
        "pointer" => Ok(Category::Pointer),
        "aggregate" => Ok(Category::Aggregate),
        _ => unknown(word, clause),
    })?;
    words.next().map_or(Ok((behavior, category)), |extra| unknown(extra, clause))
}

/// Whether an `if` clause decides on offloading, rather than on `parallel` or `simd`.
pub fn guards_offloading(directive: Directive, clause: &Clause) -> Result<bool> {
    let name = &directive.pragma.name;
    match &clause.modifiers[..] {
        [] => Ok(name.starts_with("target")),
        [word] if word.text == *name || directive.pragma.has(&word.text) => {
            Ok(word.text.starts_with("target"))
        }
        [.., word] => error(word.span, format!("`{}` does not name this directive", word.text)),
    }
}

impl<'a> Sema<'a> {
    /// Evaluates the clauses that the library knows, in the order written.
    pub(super) fn draft(
        &mut self,
        directive: Directive<'a>,
        kind: clause::DirectiveKind,
    ) -> Result<Draft<'a>> {
        let mut library = clause::Directive::new(kind);
        library.at(self.library_span(directive.pragma.span), &decode_identifiers(self.frame.name));
        let mut draft = Draft::new(library);
        let mut context = Context { draft: Some(&mut draft), ..Context::default() };
        let (mut mapped, mut shared, mut faults) = (Vec::new(), Vec::new(), Vec::new());
        for clause in &directive.pragma.clauses {
            let outcome = match (&*clause.name.text, sharing(&clause.name.text)) {
                ("map" | "to" | "from", _) => {
                    self.map_items(&mut context, directive, clause, &mut mapped)
                }
                (_, Some(sharing)) => directive.operands(clause).try_for_each(|item| {
                    if self.is_shared_with_target(directive, sharing, item) {
                        shared.push((sharing, self.item(&mut context, item)?));
                    }
                    Ok(())
                }),
                _ => context
                    .draft
                    .as_mut()
                    .map_or(Ok(()), |draft| self.setting(draft, directive, clause)),
            };
            faults.extend(outcome.err().into_iter().flat_map(|diagnostics| diagnostics.0));
        }
        if !faults.is_empty() {
            return Err(Diagnostics(faults));
        }
        for (clause, item) in mapped {
            draft.directive.map(clause, item);
        }
        for (sharing, item) in shared {
            draft.directive.share(sharing, item);
        }
        Ok(draft)
    }

    fn setting(
        &mut self,
        draft: &mut Draft<'a>,
        directive: Directive<'a>,
        clause: &'a Clause,
    ) -> Result<()> {
        match (&*clause.name.text, directive.operands(clause).next()) {
            ("device", Some(number)) => {
                if let Some(word) = clause.modifiers.iter().find(|word| word.text != "device_num") {
                    return unknown(word, clause);
                }
                let number = self.evaluated_bound(draft, number)?;
                draft.directive.device(number);
            }
            ("if", Some(condition)) if guards_offloading(directive, clause)? => {
                let flag = self.flag(condition)?;
                let value = self.frame.code.convert(flag, Scalar::I32, Unsigned);
                let condition = draft.operand(&self.spelling(condition), Type::INT, value);
                draft.directive.only_if(condition);
            }
            ("device_type", _) => {
                if let Some(word) =
                    clause.keyword.as_ref().filter(|word| !matches!(&*word.text, "any" | "nohost"))
                {
                    return unknown(word, clause);
                }
            }
            ("defaultmap", _) => {
                let (behavior, category) = default_map(clause, self.shares_memory())?;
                draft.directive.default_map(behavior, category);
            }
            _ => {}
        }
        Ok(())
    }

    fn map_items(
        &mut self,
        context: &mut Context<'_, 'a>,
        directive: Directive<'a>,
        clause: &'a Clause,
        mapped: &mut Vec<(MapClause, Item)>,
    ) -> Result<()> {
        let mut maps = map_clauses(clause, directive.pragma.name == "target exit data")?;
        let outcome = self.scoped(|sema| {
            for range in &clause.iterators {
                let begin = sema.bound(context, directive.operand(range.begin))?;
                let end = sema.bound(context, directive.operand(range.end))?;
                let step = range
                    .step
                    .map_or(Ok(1.into()), |step| sema.bound(context, directive.operand(step)))?;
                let iteration = Iteration::new(
                    &decode_identifiers(&range.variable.name.text),
                    begin,
                    end,
                    step,
                );
                let id = sema.declare_binding(directive, &range.variable)?;
                if !sema.variables[id.0].ty.is_integer() {
                    return unsupported(
                        range.variable.name.span,
                        "an iterator that is not an integer",
                    );
                }
                context.iterators.insert(id, iteration.value());
                maps.iter_mut().for_each(|map| map.iterators.push(iteration.clone()));
            }
            let mut faults = Vec::new();
            for item in directive.operands(clause) {
                match sema.item(context, item) {
                    Ok(item) => mapped.extend(maps.iter().map(|map| (map.clone(), item.clone()))),
                    Err(diagnostics) => faults.extend(diagnostics.0),
                }
            }
            if faults.is_empty() { Ok(()) } else { Err(Diagnostics(faults)) }
        });
        context.iterators.clear();
        outcome
    }

    /// Declares an iterator or a mapper's variable. The library holds its value, so its local is unused.
    fn declare_binding(
        &mut self,
        directive: Directive<'a>,
        binding: &'a Binding,
    ) -> Result<VariableId> {
        let ty = binding.ty.map_or(Ok(Type::INT), |ty| self.sized_type(directive.operand(ty)))?;
        let storage = Storage::Local(self.frame.code.new_local(0, 1, None));
        self.declare_variable(&binding.name.text, ty, storage, directive.span)
    }

    pub(super) fn declare_mapper(
        &mut self,
        directive: Directive<'a>,
        name: Option<&Word>,
        binding: &'a Binding,
    ) -> Result<()> {
        let name = name.map_or(Mapper::DEFAULT.to_owned(), |name| decode_identifiers(&name.text));
        let (ty, mapper) = self.scoped(|sema| {
            let id = sema.declare_binding(directive, binding)?;
            let ty = sema.types.layout(sema.variables[id.0].ty, directive.span)?;
            let mut mapper = Mapper::named(&name, ty, &decode_identifiers(&binding.name.text));
            mapper.at(sema.library_span(directive.pragma.span));
            let mut context =
                Context { mapper_variable: Some((id, mapper.variable())), ..Context::default() };
            let mut mapped = Vec::new();
            for clause in &directive.pragma.clauses {
                sema.map_items(&mut context, directive, clause, &mut mapped)?;
            }
            for (clause, item) in mapped {
                mapper.map(clause, item);
            }
            Ok((ty, mapper))
        })?;
        if !self.scopes.innermost().own_mappers.insert((ty, name)) {
            return error(directive.span, "this scope already has a mapper of this type and name");
        }
        let mut mappers = self
            .scopes
            .innermost()
            .mappers
            .take()
            .unwrap_or_else(|| self.visible_mappers().cloned().unwrap_or_default());
        mappers.declare(mapper.clone());
        self.scopes.innermost().mappers = Some(mappers);
        self.planner().check_mapper(&mapper).at(directive.span)
    }

    fn visible_mappers(&self) -> Option<&clause::Mappers> {
        self.scopes.outwards().find_map(|scope| scope.mappers.as_ref())
    }

    pub(super) fn plan(&self, draft: &Draft<'a>, directive: Directive<'a>) -> Result<Plan> {
        self.planner().plan(&draft.directive).at(directive.span).map_err(|mut faults| {
            // A fault can lie in a mapper or in the region, far from the directive that meets it.
            let here = self.source.position(directive.span);
            for fault in &mut faults.0 {
                let there = self.source.position(fault.origin);
                if (there.path, there.line) != (here.path, here.line) {
                    fault.note = Some(format!(
                        "for the directive at {}",
                        self.library_span(directive.pragma.span)
                    ));
                }
            }
            faults
        })
    }

    fn planner(&self) -> Planner<'_> {
        let planner = Planner::new(&self.types.layouts)
            .runtime(self.omp.runtime)
            .device_alignment(self.omp.device_alignment)
            .unified_memory(self.shares_memory());
        self.visible_mappers().map_or(planner, |mappers| planner.mappers(mappers))
    }
}
