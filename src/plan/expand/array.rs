//! Applies a mapper to an array: one entry for the whole array, strided ones for what is the same
//! in every element, and a loop only for the rest.

use super::elements::Elements;
use super::{Motion, Range, Scope, Subject};
use crate::OffloadMappingFlags as Flags;
use crate::clause::{DirectiveKind, Item, Mapper};
use crate::error::Result;
use crate::plan::lower::{Gaps, Run};
use crate::plan::planning::Planning;
use crate::plan::resolve::{Block, Located};
use crate::plan::{Entry, Size};

/// `rows[i]`, from `rows[0:n]` or `rows`.
fn element_of(array: &Item, index: &str) -> Item {
    let (text, mut depth) = (array.to_string(), 0);
    let opens_last_subscript = |c| {
        depth += i32::from(c == ']') - i32::from(c == '[');
        depth == 0
    };
    let section = text.rfind(opens_last_subscript).filter(|&at| text[at..].contains(':'));
    array.respelled(format!("{}[{index}]", &text[..section.unwrap_or(text.len())]))
}

impl<'a> Planning<'a> {
    pub(super) fn add_array(
        &mut self,
        scope: &mut Scope,
        array: &Located,
        subject: Subject<'_>,
        mapper: Option<&'a Mapper>,
    ) -> Result<()> {
        let (ty, along) = (array.ty, array.dimensions[0]);
        let size = self.types.size_of(ty)? as i64;
        let first = self.address(array);
        let (index, name) = self.counter();
        let current = self.terms.advance(first, index, along.stride);
        let mut body = Scope::default();
        // With a stride of 0, the element's own ranges could not be told from those around it.
        if size > 0 {
            let Block { depth, read_only, .. } = array.block;
            let block = Block { depth, read_only, ..Block::at(current) };
            if let Some(&is_part) = self.partly_present.get(&array.block.base) {
                self.partly_present.insert(current, is_part);
            }
            let element = Located::new(block, ty, self.types.get(ty)?.align());
            let item = &element_of(subject.item, name);
            self.add_value(&mut body, element, Subject { item, ..subject }, mapper)?;
        }
        self.note_footprints(&body.ranges);

        let (own, varying): (Vec<_>, Vec<_>) = body
            .ranges
            .extract_if(.., |range| range.block.base == current)
            .partition(|range| range.end().is_some_and(|end| end.term.is_none()));
        let mut whole = self.range(array, subject)?;
        whole.request.flags |=
            own.iter().chain(&varying).map(|range| range.request.flags - Flags::IMPLICIT).collect();
        let elements = Elements { whole, size, first, along, current, own };
        if self.kind() == DirectiveKind::Update {
            body.ranges.extend(varying);
            self.update_elements(scope, &elements);
        } else {
            self.map_elements(scope, &mut body, &elements, &varying);
        }
        let count = self.terms.guarded(array.block.guard, along.count);
        self.repeat(scope, index, count, body);
        Ok(())
    }

    fn map_elements(
        &mut self,
        scope: &mut Scope,
        body: &mut Scope,
        elements: &Elements,
        varying: &[Range],
    ) {
        let whole = &elements.whole;
        // What the array's own entry can move, and the members for the rest.
        let (mut moved_whole, mut members) = (Motion::empty(), Vec::new());
        for motion in Motion::all() {
            let gaps = if motion == Motion::TO { Gaps::Small } else { Gaps::Padding };
            let runs = self.runs_of(elements, motion, gaps);
            if elements.is_covered_by(&runs) {
                moved_whole |= motion;
            } else {
                let flags =
                    motion.flags() | Flags::MEMBER_OF | (whole.request.flags & Flags::OF_MEMBERS);
                members.extend(self.in_each_element(elements, &runs, flags));
            }
        }
        let piece = |range: &Range| {
            let motion = range.request.motion - (moved_whole & Motion::TO);
            self.element_piece(elements, range.start, range.size, motion.flags())
        };
        let pieces = varying.iter().map(piece).collect();
        body.steps.extend(self.append(pieces));

        // One element on its own gets only the bytes that the mapper lists, and may be present so.
        let listed = self.merge_runs(elements.own.iter(), None, Gaps::Padding);
        let mut range = Range { request: whole.request.with_motion(moved_whole), ..whole.clone() };
        if !elements.is_covered_by(&listed) {
            range.request.flags |= Flags::IMPLICIT;
            range.unlisted_prefix = listed.first().map_or(0, |first| first.start.constant);
            members.extend(self.listed_part(elements, &listed));
        }
        scope.steps.extend(self.append(members));
        scope.ranges.push(range);
    }

    /// A member from the first listed byte to the last, which must not be present only in part.
    fn listed_part(&mut self, elements: &Elements, listed: &[Run]) -> Option<Entry> {
        let (first, end) = (listed.first()?.start.constant, listed.last()?.end().constant);
        let size = Size::bytes(self.span_of(elements, end - first));
        (self.enters() && !elements.whole.request.flags.contains(Flags::IMPLICIT))
            .then(|| self.piece(&elements.whole, elements.first.plus(first), size, Flags::empty()))
    }

    fn update_elements(&mut self, scope: &mut Scope, elements: &Elements) {
        let (whole, runs) = (&elements.whole, self.runs_of(elements, Motion::all(), Gaps::Padding));
        let is_dense =
            elements.is_covered_by(&runs) && elements.along.stride == elements.size.into();
        if is_dense && !self.is_stock() {
            return scope.ranges.push(whole.clone());
        }
        let mut entries = self.in_each_element(elements, &runs, whole.request.update_flags());
        if is_dense {
            entries = self.update_whole_or_each(elements, entries.remove(0));
        }
        scope.steps.extend(self.append(entries));
    }

    fn in_each_element(&mut self, elements: &Elements, runs: &[Run], flags: Flags) -> Vec<Entry> {
        let entry = |run: &Run| {
            let begin = elements.first.plus(run.start.constant);
            self.strided(&elements.whole, begin, run.len.into(), vec![elements.along], flags)
        };
        runs.iter().map(entry).collect()
    }
}
