//! The state of planning one directive, and the order of its stages.

use rustc_hash::{FxHashMap, FxHashSet};

use super::arguments::number_parameters;
use super::expand::{PartlyPresent, Recursion, Scope};
use super::lower::{Joins, without_sibling_marks};
use super::step::in_list_order;
use super::{Entry, Footprint, Grid, Plan, Planner, Quantity, Step, Terms};
use crate::OffloadMappingFlags as Flags;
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
    /// Whether a loop copies into an array whose pointers may be attached by then.
    pub copies_in_late: bool,
    pub joins: Joins,
    pub partly_present: PartlyPresent,
    /// The bases of the blocks of which some item has `ompx_hold`.
    pub held_blocks: FxHashSet<Quantity>,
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
            copies_in_late: false,
            joins: Joins::default(),
            partly_present: PartlyPresent::default(),
            held_blocks: FxHashSet::default(),
            errors: Vec::new(),
            expanded: 0,
        }
    }

    pub fn kind(&self) -> DirectiveKind {
        self.directive.kind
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
        let entries = in_list_order(self.entries, &mut steps, &mut walks, |own, list| {
            if self.joins.of_siblings {
                list.extend_from_slice(own)
            } else {
                list.extend(without_sibling_marks(own))
            }
        });
        number_parameters(&mut captures, &entries);
        let is_one_batch = matches!(steps[..], [Step::Append(_)]);
        let counting =
            entries.iter().filter(|entry| !entry.flags.intersects(Flags::UNCOUNTED)).count();
        self.terms.finish();
        Ok(Plan {
            kind: directive.kind,
            runtime: self.config.runtime,
            span: directive.span.clone(),
            function: directive.function.clone(),
            operands: directive.operands.iter().map(|each| each.operand(self.types)).collect(),
            may_alias: directive.kind != DirectiveKind::Update
                && (counting > 1 || (counting > 0 && !is_one_batch)),
            nowait: directive.nowait && entries.iter().all(Entry::can_be_deferred),
            memo: Default::default(),
            terms: self.terms,
            items: self.items,
            entries,
            steps,
            walks,
            captures,
            footprints: self.footprints,
            device,
            condition: condition
                .filter(|condition| condition.as_constant().is_none_or(|value| value == 0)),
            grid: directive.parallel.then_some(Grid { teams, threads, trip_count }),
            unified_memory: self.config.unified_memory,
        })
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
