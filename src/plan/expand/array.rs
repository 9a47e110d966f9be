//! Applies a mapper to an array, in the shape that the runtime handles in linear time: one entry
//! for the whole array, and a loop only for what cannot be said of all elements at once.

use super::elements::Elements;
use super::{Motion, Range, Scope, Subject};
use crate::OffloadMappingFlags as Flags;
use crate::clause::{DirectiveKind, Item, Mapper};
use crate::error::Result;
use crate::plan::lower::{Gaps, Run};
use crate::plan::planning::Planning;
use crate::plan::resolve::{Block, Located};
use crate::plan::{Entry, Handling, Size, Step, Term};

/// Larger elements are not worth copying back whole for the sake of a few members.
const GATHERED_ELEMENT_BYTES: i64 = 4096;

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
        let elements = Elements { whole, ty, size, first, along, current, own };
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
        // One element on its own gets only the bytes that the mapper lists, and may be present so.
        let listed = self.merge_runs(elements.own.iter(), None, Gaps::Padding);
        let is_all_listed = elements.is_covered_by(&listed);
        // What the array's own entry can move, and the pieces of each element for the rest.
        let mut moved_whole = Motion::empty();
        let mut pieces = Vec::new();
        for motion in [Motion::ALWAYS_TO, Motion::TO, Motion::ALWAYS_FROM, Motion::FROM] {
            // `always` pieces are refreshed where the array is present, and copied as usual where not.
            let runs = if motion == Motion::TO && !moved_whole.contains(Motion::ALWAYS_TO) {
                self.runs_of(elements, Motion::TO | Motion::ALWAYS_TO, Gaps::Small)
            } else {
                self.runs_of(elements, motion, Gaps::Padding)
            };
            if elements.is_covered_by(&runs) && (is_all_listed || motion == Motion::TO) {
                moved_whole |= motion;
            } else if let ([inner], true) = (&listed[..], elements.is_covered_by(&runs)) {
                let entry = self.without_outer_padding(elements, inner, motion);
                scope.steps.extend(self.append_one(entry));
            } else if motion == Motion::ALWAYS_TO {
                let then = self.strided_runs(elements, &runs, Flags::TO, whole.holds_pointer);
                scope.last.extend(self.if_in_one_block(elements, then, Vec::new()));
            } else if motion.moves_out() && elements.size <= GATHERED_ELEMENT_BYTES {
                for run in &runs {
                    self.gather(scope, body, elements, run, motion.flags());
                }
            } else {
                for run in &runs {
                    let size = Size::bytes(run.len);
                    pieces.push(self.element_piece(elements, run.start, size, motion.flags()));
                }
            }
        }
        for range in varying {
            let motion = range.request.motion - (moved_whole & Motion::TO);
            let mut piece = self.element_piece(elements, range.start, range.size, motion.flags());
            let is_refreshed = motion.contains(Motion::ALWAYS_TO) && range.holds_pointer;
            piece.handling.set(Handling::REFRESH, is_refreshed);
            pieces.push(piece);
        }
        self.copies_in_late |=
            whole.holds_pointer && pieces.iter().any(|piece| piece.flags.contains(Flags::TO));
        body.steps.extend(self.append(pieces));

        let mut range = Range { request: whole.request.with_motion(moved_whole), ..whole.clone() };
        if !is_all_listed {
            range.request.flags |= Flags::IMPLICIT;
            range.unlisted_prefix = listed.first().map_or(0, |first| first.start.constant);
        }
        scope.ranges.push(range);
    }

    /// A member that moves the array but for the padding at its two ends, which may be absent.
    fn without_outer_padding(
        &mut self,
        elements: &Elements,
        listed: &Run,
        motion: Motion,
    ) -> Entry {
        let (whole, begin) = (&elements.whole, elements.first.plus(listed.start.constant));
        let size = Size::bytes(self.span_of(elements, listed.len));
        if motion == Motion::ALWAYS_TO {
            return Entry {
                handling: Handling::REFRESH,
                ..self.piece(whole, begin, size, Flags::LITERAL)
            };
        }
        let guard = self.member_guard(whole.block.base, motion.flags()).or(whole.block.guard);
        Entry { guard, ..self.piece(whole, begin, size, motion.flags()) }
    }

    fn update_elements(&mut self, scope: &mut Scope, elements: &Elements) {
        let whole = &elements.whole;
        let flags = whole.request.update_flags();
        let merged = self.runs_of(elements, Motion::all(), Gaps::Padding);
        let mut separate: Vec<_> = elements.own.iter().filter_map(Run::of).collect();
        separate.sort_unstable_by_key(|run| (run.start, run.len));
        separate.dedup_by_key(|run| (run.start, run.len));

        let is_whole =
            elements.is_covered_by(&merged) && elements.along.stride == elements.size.into();
        if is_whole && whole.owner.is_some() {
            scope.ranges.push(whole.clone());
            return;
        }
        let otherwise = self.strided_runs(elements, &separate, flags, false);
        if !is_whole && merged.len() == separate.len() && !whole.holds_pointer {
            scope.last.extend(otherwise);
            return;
        }
        let then = if is_whole {
            let entry = self.update_entry(whole, whole.start, whole.size, [whole.source]);
            self.append_one(entry)
        } else {
            self.strided_runs(elements, &merged, flags, whole.holds_pointer)
        };
        scope.last.extend(self.if_in_one_block(elements, then, otherwise));
    }

    fn strided_runs(
        &mut self,
        elements: &Elements,
        runs: &[Run],
        flags: Flags,
        direct: bool,
    ) -> Vec<Step> {
        let step = |run: &Run| {
            let begin = elements.first.plus(run.start.constant);
            self.strided(&elements.whole, begin, run.len.into(), &[elements.along], flags, direct)
        };
        runs.iter().map(step).collect()
    }

    /// Merged pieces that are only partly present would not be copied at all.
    fn if_in_one_block(
        &mut self,
        elements: &Elements,
        then: Vec<Step>,
        otherwise: Vec<Step>,
    ) -> Option<Step> {
        let runs = || elements.own.iter().filter_map(Run::of);
        let low = runs().map(|run| run.start.constant).min().filter(|_| !then.is_empty())?;
        let high = runs().map(|run| run.start.constant + run.len).max()?;
        // A whole array is copied with the padding at its ends.
        let (low, high) =
            if matches!(then[..], [Step::Append(_)]) { (0, elements.size) } else { (low, high) };
        let (begin, span) = (elements.first.plus(low), self.span_of(elements, high - low));
        let end = self.terms.add(begin, span);
        let whole = self.terms.intern(Term::InOneBlock(begin, end));
        Some(Step::If {
            condition: self.terms.guarded(elements.whole.block.guard, whole),
            then,
            otherwise,
        })
    }
}
