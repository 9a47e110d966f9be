//! Merges a whole directive, scope by scope.

use super::group::group;
use super::merged::{Merged, MergedScope};
use super::merger::Merger;
use super::placement::drop_extents;
use super::siblings::may_meet;
use crate::clause::DirectiveKind;
use crate::plan::expand::{Action, Expanded, Range, Scope, Walk};
use crate::plan::input::Input;
use crate::plan::report::Report;

pub(in crate::plan) fn directive(
    input: Input<'_>,
    expanded: Expanded,
    report: &mut Report,
) -> Merged {
    let Expanded { terms, items, root: own, walks, variables, iterated, footprints, launch } =
        expanded;
    let mut merger = Merger {
        input,
        report,
        terms,
        items: &items,
        iterated,
        first_bytes: walks.iter().map(|walk| walk.first_byte).collect(),
        by_lowest: Default::default(),
        parts: Default::default(),
        has_moving_part: false,
    };
    let mut root = merger.merge_ranges(own.ranges, false);
    let (captures, arguments) = merger.pass_variables(&mut root, variables);
    merger.merge_actions(&mut root, own.actions);
    let merge_walk = |Walk { address, count, item, first_byte, is_of_member, body }| Walk {
        address,
        count,
        item,
        first_byte,
        is_of_member,
        body: merger.merge_repeated(body),
    };
    let mut walks: Vec<_> = walks.into_iter().map(merge_walk).collect();

    if !merger.has_moving_part && !may_meet(input.types, &merger.parts) {
        walks.iter_mut().map(|walk| &mut walk.body).chain([&mut root]).for_each(drop_extents);
    }
    let terms = merger.terms;
    Merged { terms, items, root, walks, captures, arguments, footprints, launch }
}

impl Merger<'_> {
    fn merge_repeated(&mut self, scope: Scope) -> MergedScope {
        let mut merged = self.merge_ranges(scope.ranges, true);
        self.merge_actions(&mut merged, scope.actions);
        merged
    }

    fn merge_actions(&mut self, merged: &mut MergedScope, actions: Vec<Action<Scope>>) {
        merged.actions.extend(actions.into_iter().map(|action| match action {
            Action::Loop { index, count, body } => {
                Action::Loop { index, count, body: self.merge_repeated(body) }
            }
            Action::Copy(piece) => Action::Copy(piece),
            Action::Visit { walk, address, count } => Action::Visit { walk, address, count },
            Action::Compute(value) => Action::Compute(value),
        }));
    }

    fn merge_ranges(&mut self, ranges: Vec<Range>, is_repeated: bool) -> MergedScope {
        if self.input.kind() == DirectiveKind::Update {
            let actions = self.merge_updates(ranges).into_iter().map(Action::Copy).collect();
            return MergedScope { actions, ..MergedScope::default() };
        }
        let mut groups = group(ranges);
        self.absorb_contained(&mut groups);
        if self.input.is_stock() {
            self.merge_by_base(&mut groups);
        }
        groups.retain(|ranges| !ranges.is_empty());
        let units = groups.iter().map(|ranges| self.unit(ranges)).collect();
        let mut merged = MergedScope { units, ..MergedScope::default() };
        if self.input.is_stock() {
            self.adapt_units(&mut merged.units, &groups);
        }
        if self.input.enters() {
            self.place(&mut merged, &groups, is_repeated);
        }
        merged
    }
}
