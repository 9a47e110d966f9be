//! The state of planning one directive, and the order of its stages.

use rustc_hash::{FxHashMap, FxHashSet};

use super::arguments::number_parameters;
use super::expand::{PartlyPresent, Recursion, Scope};
use super::lower::Placements;
use super::step::in_list_order;
use super::{Entry, Footprint, Grid, Plan, Planner, Quantity, Step, Tables, Terms};
use crate::clause::{Directive, DirectiveKind, Expr, Item};
use crate::error::{Error, Errors, Result, error};
use crate::layout::{TypeId, Types};
use crate::limits::{EXPANDED_ITEMS, PLAN_ENTRIES};

pub(super) struct Planning<'a> {
    pub config: Planner<'a>,
    pub types: &'a Types,
    pub directive: &'a Directive,
    pub terms: Terms,
    pub items: Vec<Item>,
    pub entries: Vec<Entry>,
    pub footprints: Vec<Footprint>,
    pub recursion: Recursion<'a>,
    /// For each type, whether a default mapper applies to it or to something inside it.
    pub uses_mappers: FxHashMap<TypeId, bool>,
    pub placements: Placements,
    pub partly_present: PartlyPresent,
    pub errors: Vec<Error>,
    /// How many list items the directive has stood for so far.
    expanded: usize,
}

impl<'a> Planning<'a> {
    pub fn new(config: Planner<'a>, directive: &'a Directive) -> Self {
        Self {
            config,
            types: config.types,
            directive,
            terms: Terms::with_capacity(2 * directive.operands.len() + 4),
            items: Vec::with_capacity(directive.items.len()),
            entries: Vec::new(),
            footprints: Vec::new(),
            recursion: Recursion::default(),
            uses_mappers: FxHashMap::default(),
            placements: Placements::default(),
            partly_present: PartlyPresent::default(),
            errors: Vec::new(),
            expanded: 0,
        }
    }

    pub fn kind(&self) -> DirectiveKind {
        self.directive.kind
    }

    pub fn is_stock(&self) -> bool {
        self.config.runtime.is_stock
    }

    /// Whether the directive can allocate device storage.
    pub fn enters(&self) -> bool {
        !matches!(self.kind(), DirectiveKind::ExitData | DirectiveKind::Update)
    }

    /// Keeps the error, if there is one, so that planning can go on to find the others.
    pub fn note<T>(&mut self, result: Result<T>, item: Option<&Item>) -> Option<T> {
        result.map_err(|error| self.report(error, item)).ok()
    }

    /// Keeps an error, at the item or else at the directive.
    pub fn report(&mut self, error: Error, item: Option<&Item>) {
        let span = item.and_then(Item::span).or(self.directive.span.as_ref());
        self.errors.push(error.with_span(span.cloned()));
    }

    /// Counts a list item against the limit, since mappers and members multiply.
    pub fn count_item(&mut self) -> Result<()> {
        self.expanded += 1;
        if self.expanded > EXPANDED_ITEMS {
            return Err(error!(
                LimitExceeded,
                "the directive stands for more than {EXPANDED_ITEMS} list items"
            ));
        }
        Ok(())
    }

    /// Numbers a list item, so that entries can say where they came from.
    pub fn source(&mut self, item: &Item) -> Result<u32> {
        self.count_item()?;
        self.items.push(item.clone());
        Ok(self.items.len() as u32 - 1)
    }

    /// The step that appends these entries, if there are any.
    pub fn append(&mut self, entries: Vec<Entry>) -> Option<Step> {
        let start = self.entries.len();
        if start == 0 {
            self.entries = entries;
        } else {
            self.entries.extend(entries);
        }
        (self.entries.len() > start).then_some(Step::Append(start..self.entries.len()))
    }

    /// The steps, of which there is one, that append this entry.
    pub fn append_one(&mut self, entry: Entry) -> Vec<Step> {
        Vec::from_iter(self.append(vec![entry]))
    }

    pub fn run(mut self) -> Result<Plan, Errors> {
        self.check_directive();
        let mut scope = Scope::default();
        self.expand_clauses(&mut scope);
        let wanted = self.apply_sharing(&mut scope);
        self.note_footprints(&scope.ranges);
        let mut walks = self.plan_walks();
        let (mut steps, mut captures) = self.lower_directive(scope, wanted);

        let directive = self.directive;
        let [device, condition, teams, threads, trip_count] = [
            &directive.device,
            &directive.condition,
            &directive.num_teams,
            &directive.thread_limit,
            &directive.trip_count,
        ]
        .map(|clause| self.clause_value(clause.as_ref()));
        let [teams, threads, trip_count] =
            [teams, threads, trip_count].map(|bound| bound.unwrap_or(0.into()));
        self.check_size();
        self.take_errors()?;

        self.finish_attachments(&walks);
        self.drop_needless_placements(&mut steps, &mut walks);
        if self.is_stock() {
            self.adapt_to_stock(&mut steps, &mut walks, &captures)?;
        } else {
            self.entries = in_list_order(self.entries, &mut steps, &mut walks);
        }
        number_parameters(&mut captures, &self.entries);
        self.terms.finish();
        let mut plan = Plan {
            kind: directive.kind,
            runtime: self.config.runtime,
            span: directive.span.clone(),
            operands: directive.operands.iter().map(|each| each.operand(self.types)).collect(),
            nowait: directive.nowait,
            terms: self.terms,
            items: self.items,
            entries: self.entries,
            steps,
            walks,
            captures,
            footprints: self.footprints,
            device,
            condition: condition
                .filter(|condition| condition.as_constant().is_none_or(|value| value == 0)),
            grid: directive.parallel.then_some(Grid { teams, threads, trip_count }),
            tables: Tables::default(),
        };
        // A second call must wait for the first.
        plan.nowait &= !plan.attaches_apart();
        plan.tables = Tables::of(&plan, directive.function.as_deref());
        Ok(plan)
    }

    fn check_size(&mut self) {
        if self.entries.len() > PLAN_ENTRIES {
            let error =
                error!(LimitExceeded, "the directive needs more than {PLAN_ENTRIES} entries");
            self.report(error.with_help("split it, or map whole structs and arrays"), None);
        }
    }

    /// Fails with the errors so far, each once, in source order.
    pub fn take_errors(&mut self) -> Result<(), Errors> {
        if self.errors.is_empty() {
            return Ok(());
        }
        let (mut errors, mut seen) = (std::mem::take(&mut self.errors), FxHashSet::default());
        errors.retain(|error| seen.insert(error.clone()));
        errors.sort_by_key(|error| error.span().map(|span| (span.line, span.column)));
        Err(Errors(errors))
    }

    fn clause_value(&mut self, clause: Option<&Expr>) -> Option<Quantity> {
        let value = self.evaluate(clause?, &Default::default());
        self.note(value, None)
    }
}
