//! Applies a mapper to an array, in the shape that the runtime handles in linear time: one entry
//! for the whole array, and a loop only for what cannot be said of all elements at once.

use super::{Motion, Range, Role, Scope, Subject};
use crate::OffloadMappingFlags as Flags;
use crate::clause::{BinaryOp, DirectiveKind, Item, Mapper};
use crate::error::Result;
use crate::layout::TypeId;
use crate::plan::lower::{Gaps, Run};
use crate::plan::planning::Planning;
use crate::plan::resolve::{Block, Dimension, Located};
use crate::plan::{Entry, Handling, Quantity, Size, Step, Term};

/// Larger elements are not worth copying back whole for the sake of a few members.
const GATHERED_ELEMENT_BYTES: i64 = 4096;

/// An array, with what its mapper asks of each element's own bytes.
struct Elements {
    whole: Range,
    ty: TypeId,
    size: i64,
    first: Quantity,
    along: Dimension,
    /// The address of the loop's element.
    current: Quantity,
    /// The ranges that are the same in every element.
    own: Vec<Range>,
}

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
        let (along, first, (index, name)) =
            (array.dimensions[0], self.address(array), self.counter());
        let advance = self.terms.mul(index.into(), along.stride);
        let current = self.terms.add(first, advance);
        let (mut body, ty) = (Scope::default(), array.ty);
        // With a stride of 0, the element's own ranges could not be told from those around it.
        let size = self.types.size_of(ty)? as i64;
        if size > 0 {
            let element = Located::new(
                Block {
                    depth: array.block.depth,
                    read_only: array.block.read_only,
                    ..Block::at(current)
                },
                ty,
                self.types.get(ty)?.align(),
            );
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
            self.map_elements(scope, &mut body, elements, &varying);
        }
        let count = self.terms.guarded(array.block.guard, along.count);
        self.repeat(scope, index, count, body);
        Ok(())
    }

    /// The merged runs of each element that have `motion`.
    fn runs_of(&self, elements: &Elements, motion: Motion, gaps: Gaps) -> Vec<Run> {
        let moving = elements.own.iter().filter(|range| range.request.motion.intersects(motion));
        self.merge_runs(moving, Some((0.into(), elements.size)), gaps).into_vec()
    }

    fn map_elements(
        &mut self,
        scope: &mut Scope,
        body: &mut Scope,
        elements: Elements,
        varying: &[Range],
    ) {
        let (mut moved_whole, mut each) = (Motion::empty(), Vec::new());
        let (whole, is_whole) =
            (&elements.whole, |runs: &[Run]| matches!(runs, [only] if only.len == elements.size));
        for motion in [Motion::ALWAYS_TO, Motion::TO, Motion::ALWAYS_FROM, Motion::FROM] {
            // `always` pieces are refreshed where the array is present, and copied as usual where not.
            let plain_in = motion == Motion::TO && !moved_whole.contains(Motion::ALWAYS_TO);
            let runs = if plain_in {
                self.runs_of(&elements, Motion::TO | Motion::ALWAYS_TO, Gaps::Small)
            } else {
                self.runs_of(&elements, motion, Gaps::Padding)
            };
            if is_whole(&runs) {
                moved_whole |= motion;
            } else if motion == Motion::ALWAYS_TO {
                let then = self.strided_runs(&elements, &runs, Flags::TO, whole.holds_pointer);
                scope.last.extend(self.if_in_one_block(&elements, then, Vec::new()));
            } else if motion.moves_out() && elements.size <= GATHERED_ELEMENT_BYTES {
                runs.iter().for_each(|run| self.gather(scope, body, &elements, run, motion));
            } else {
                each.extend(runs.iter().map(|run| {
                    self.element_piece(&elements, run.start, Size::bytes(run.len), motion.flags())
                }));
            }
        }
        for range in varying {
            let mut motion = range.request.motion;
            if moved_whole.contains(Motion::TO) {
                motion -= Motion::TO;
            }
            let (flags, refresh) =
                (motion.flags(), motion.contains(Motion::ALWAYS_TO) && range.holds_pointer);
            let piece = self.element_piece(&elements, range.start, range.size, flags);
            each.push(Entry {
                handling: if refresh { Handling::REFRESH } else { Handling::empty() },
                ..piece
            });
        }
        self.copies_in_late |=
            whole.holds_pointer && each.iter().any(|piece| piece.flags.contains(Flags::TO));
        body.steps.extend(self.append(each));

        let mut range = Range { request: whole.request.with_motion(moved_whole), ..whole.clone() };
        // One element on its own gets only the bytes that the mapper lists, and may be present so.
        if !is_whole(&self.merge_runs(elements.own.iter(), None, Gaps::Padding)) {
            range.request.flags |= Flags::IMPLICIT;
        }
        scope.ranges.push(range);
    }

    fn element_piece(
        &mut self,
        elements: &Elements,
        start: Quantity,
        size: Size,
        flags: Flags,
    ) -> Entry {
        let begin = self.terms.add(elements.current, start);
        Entry { guard: None, ..self.piece(&elements.whole, begin, size, flags) }
    }

    /// Copies one run of every element back. Pointers must go through the runtime, which knows
    /// whether they are attached, except where this very list attaches them.
    fn gather(
        &mut self,
        scope: &mut Scope,
        body: &mut Scope,
        elements: &Elements,
        run: &Run,
        motion: Motion,
    ) {
        let (start, end) = (run.start.constant, run.start.constant + run.len);
        let mut followed: Vec<_> = body
            .ranges
            .iter()
            .filter(|range| range.role != Role::Supporting)
            .filter_map(|range| {
                let pointer = range
                    .block
                    .holder
                    .as_ref()
                    .filter(|pointer| pointer.block.base == elements.current)?;
                Some((
                    pointer
                        .offset
                        .as_constant()
                        .filter(|offset| (start..=end - 8).contains(offset))?,
                    range.block.base,
                    range.size.count,
                ))
            })
            .collect();
        followed.sort_unstable();
        followed.dedup_by_key(|&mut (offset, ..)| offset);

        let starts = [start].into_iter().chain(followed.iter().map(|&(offset, ..)| offset + 8));
        let ends = followed.iter().map(|&(offset, ..)| offset).chain([end]);
        for (from, to) in starts.zip(ends).filter(|(from, to)| from < to) {
            if self.types.holds_pointer_in(elements.ty, from as u64..to as u64) {
                let piece = self.element_piece(
                    elements,
                    from.into(),
                    Size::bytes(to - from),
                    motion.flags(),
                );
                body.steps.extend(self.append(vec![piece]));
                continue;
            }
            let span = self.span_of(elements, to - from);
            let piece = self.piece(
                &elements.whole,
                elements.first.plus(from),
                Size::bytes(span),
                motion.flags() | Flags::LITERAL,
            );
            let base = (elements.size << 32 | (to - from)).into();
            scope.steps.extend(self.append(vec![Entry {
                base,
                handling: Handling::GATHER,
                ..piece
            }]));
        }
        for (offset, pointer, count) in followed {
            let piece = self.element_piece(elements, offset.into(), Size::bytes(8), motion.flags());
            let condition = self.terms.guarded(Some(pointer), count);
            let otherwise = self.append(vec![piece]).into_iter().collect();
            body.steps.push(Step::If { condition, then: Vec::new(), otherwise });
        }
    }

    /// The bytes from the start of the first element's piece to the end of the last one's.
    fn span_of(&mut self, elements: &Elements, len: i64) -> Quantity {
        let Dimension { count, stride } = elements.along;
        let (to_last, any) = (
            self.terms.mul(count.plus(-1), stride),
            self.terms.binary(BinaryOp::Less, 0.into(), count),
        );
        self.terms.guarded(Some(any), to_last.plus(len))
    }

    fn update_elements(&mut self, scope: &mut Scope, elements: &Elements) {
        let whole = &elements.whole;
        let flags = whole.request.motion.flags() | (whole.request.flags & Flags::PRESENT);
        let merged = self.runs_of(elements, Motion::all(), Gaps::Padding);
        let mut separate: Vec<_> = elements.own.iter().filter_map(Run::of).collect();
        separate.sort_unstable_by_key(|run| (run.start, run.len));
        separate.dedup_by_key(|run| (run.start, run.len));

        let is_whole = matches!(&merged[..], [only] if only.len == elements.size)
            && elements.along.stride == elements.size.into();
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
            self.append(vec![entry]).into_iter().collect()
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
            self.strided(
                &elements.whole,
                elements.first.plus(run.start.constant),
                run.len.into(),
                &[elements.along],
                flags,
                direct,
            )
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
