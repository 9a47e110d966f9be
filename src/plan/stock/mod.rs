//! The rules for libomptarget with no runtime of ours in front of it. It takes a list one entry at
//! a time and knows nothing of placement, so order and counts matter here and nowhere else.
//!
//! `units` decides what shares a block. The rest is a pass over the finished entries and steps.

mod order;
mod units;

use rustc_hash::FxHashMap;

use self::units::renumber_parents;
use super::expand::Elements;
use super::planning::Planning;
use super::step::{in_list_order, retain};
use super::{
    Axis, CapturePlan, Entry, Local, Passing, Placement, Plan, Quantity, Size, Step, Walk,
};
use crate::OffloadMappingFlags as Flags;
use crate::abi::RuntimeVersion;
use crate::abi::structs::DEFAULT_ALIGN;
use crate::clause::{BinaryOp, DirectiveKind};
use crate::error::{Errors, error};

/// libomptarget drops a dimension whose stride is the next one's count times stride, and does not
/// lengthen the pieces. This one never is, nor makes another so.
const SEPARATOR: Axis = Axis {
    count: Quantity { term: None, constant: 1 },
    stride: Quantity { term: None, constant: i64::MIN },
};

/// What a member must have if its block's entry does, or it misjudges which count is the last.
const COUNTING: Flags = Flags::OMPX_HOLD.union(Flags::DELETE);

impl Entry {
    fn is_member(&self) -> bool {
        self.flags.intersects(Flags::MEMBER_OF) && !self.flags.contains(Flags::PTR_AND_OBJ)
    }
}

impl Plan {
    /// Whether it has `always, to` on the stock 19, which overwrites attached pointers.
    pub(crate) fn may_overwrite_pointers(&self) -> bool {
        self.runtime == RuntimeVersion::V19.stock()
            && self.kind != DirectiveKind::Update
            && self.entries.iter().any(|entry| entry.flags.contains(Flags::ALWAYS | Flags::TO))
    }

    /// Whether emitted code attaches pointers in a call of its own, as it must on the stock 19.
    pub(crate) fn attaches_apart(&self) -> bool {
        let is_passed_over = |entry: &Entry| entry.flags.contains(Flags::ATTACH | Flags::LITERAL);
        self.runtime.is_stock
            && (self.entries.iter().any(is_passed_over) || self.may_overwrite_pointers())
    }

    /// The size of a private copy that the kernel moves to its stack, to align it.
    pub(crate) fn realigned_bytes(&self, passing: Passing) -> Option<u32> {
        let Passing::Private { size, align, initialised: true } = passing else { return None };
        Passing::stack_bytes(size, align).filter(|_| self.runtime.is_stock && align > DEFAULT_ALIGN)
    }
}

impl Planning<'_> {
    /// Rewrites the finished entries and steps, and leaves the entries in the list's order.
    pub fn adapt_to_stock(
        &mut self,
        steps: &mut Vec<Step>,
        walks: &mut [Walk],
        captures: &[CapturePlan],
    ) -> Result<(), Errors> {
        self.share_counting_flags();
        self.adapt_steps(steps, None);
        for walk in walks.iter_mut() {
            self.adapt_steps(&mut walk.body, Some(walk.address));
        }
        // These walks map part of a struct whose own entry has taken the count.
        for walk in walks.iter().filter(|walk| walk.is_of_member) {
            let own = |entry: &&mut Entry| {
                entry.base == walk.address.into() && !entry.flags.contains(Flags::ATTACH)
            };
            self.entries.iter_mut().filter(own).for_each(|entry| entry.flags |= Flags::MEMBER_OF);
        }
        self.order_as_clang(steps, captures);
        self.entries = in_list_order(std::mem::take(&mut self.entries), steps, walks);
        renumber_parents(&mut self.entries);
        walks.iter_mut().map(|walk| &mut walk.body).chain([steps]).for_each(join_appends);
        self.take_errors()
    }

    /// The pieces of an array that has a mapper were made before the entry for their block.
    fn share_counting_flags(&mut self) {
        let mut by_item = FxHashMap::default();
        for head in self.entries.iter().filter(|entry| !entry.is_member()) {
            for &item in &head.sources {
                *by_item.entry(item).or_insert(Flags::empty()) |= head.flags & COUNTING;
            }
        }
        for member in self.entries.iter_mut().filter(|entry| entry.is_member()) {
            member
                .flags
                .extend(member.sources.iter().filter_map(|item| by_item.get(item)).copied());
        }
    }

    /// Leaves each entry in a step of its own. `outermost` is of the loops around these steps.
    fn adapt_steps(&mut self, steps: &mut Vec<Step>, outermost: Option<Local>) {
        for mut step in std::mem::take(steps) {
            match &mut step {
                Step::Append(rows) => {
                    steps.extend(rows.map(|row| self.adapt_entry(row, outermost.is_some())));
                    continue;
                }
                Step::Loop { index, body, .. } => {
                    self.adapt_steps(body, outermost.or(Some(*index)))
                }
                &mut Step::Place(Placement::Span(base) | Placement::Adjoin(base)) => {
                    outermost.into_iter().for_each(|local| self.refuse_pieces_of(base, local))
                }
                _ => {}
            }
            steps.push(step);
        }
        // Clang's programs do without the other placements too.
        retain(steps, &|step| !matches!(step, Step::Place(_)));
    }

    fn adapt_entry(&mut self, row: usize, is_repeated: bool) -> Step {
        let (is_update, config) = (self.kind() == DirectiveKind::Update, self.config);
        let entry = &mut self.entries[row];
        if entry.flags.contains(Flags::ATTACH) {
            if !config.runtime.version.has_attach_entries() {
                // 19 passes over it, and emitted code attaches the pointer in a second call.
                (entry.flags, entry.size) = (Flags::ATTACH | Flags::LITERAL, Size::bytes(0));
            } else if is_repeated {
                // Otherwise each one searches all that is new.
                entry.flags |= Flags::ALWAYS;
            }
        }
        if entry.carries.is_some() {
            // As a member, a look-up would make 22 forget that the block is new, and not attach.
            entry.flags -= Flags::MEMBER_OF;
        }
        if is_update {
            // Even an update of no bytes rewrites the attached pointers of the block that it hits.
            entry.may_be_empty = true;
            if config.unified_memory {
                // What is shared counts as absent there.
                entry.flags -= Flags::PRESENT;
            }
        }

        let mut step = Step::Append(row..row + 1);
        if entry.axes.is_empty() {
            entry.flags -= Flags::NON_CONTIG;
        } else if is_update && !is_repeated {
            entry.axes = separated(&entry.axes, entry.size.count);
        } else {
            // Only an update takes dimensions, and those of a loop would need memory for each round.
            let (axes, guard) = (std::mem::take(&mut entry.axes), entry.guard.take());
            entry.flags -= Flags::NON_CONTIG;
            for Axis { count, stride } in axes.into_iter().rev() {
                let index = self.terms.local("piece");
                entry.begin = self.terms.advance(entry.begin, index, stride);
                let count = self.terms.guarded(guard, count);
                step = Step::Loop { index, count, body: vec![step] };
            }
        }
        step
    }

    /// Pieces that differ from round to round would each get a block of their own.
    fn refuse_pieces_of(&mut self, base: Quantity, outermost: Local) {
        let moves = |entry: &&Entry| {
            entry.base == base
                && entry.begin.beyond(base).is_none()
                && self.terms.varies_with(entry.begin, outermost)
        };
        let piece = self.entries.iter().find(moves);
        let Some(&source) = piece.and_then(|piece| piece.sources.first()) else { return };
        let item = self.items[source as usize].clone();
        let error = error!(
            InvalidModifier,
            "the stock runtime cannot put the pieces that an iterator takes for `{item}` in one block"
        );
        let help = "map one section that covers them, or compile without the stock runtime option";
        self.report(error.with_help(help), Some(&item));
    }

    /// An update of what is present in part does nothing, so an array moves at once only if it lies
    /// in one block. Otherwise each element moves that is present.
    pub fn update_whole_or_each(&mut self, elements: &Elements, each: Entry) -> Vec<Entry> {
        let len = self.terms.bytes(elements.whole.size);
        let present = self.terms.present_bytes(elements.first, len);
        let is_split = self.terms.binary(BinaryOp::Equal, present, 0.into());
        let [if_whole, if_split] =
            [present, is_split].map(|test| Some(self.terms.guarded(each.guard, test)));
        let (size, flags) = (elements.whole.size, each.flags - Flags::NON_CONTIG);
        vec![
            Entry { size, flags, axes: Vec::new(), guard: if_whole, ..each.clone() },
            Entry { guard: if_split, ..each },
        ]
    }
}

fn join_appends(steps: &mut Vec<Step>) {
    steps.dedup_by(|later, kept| match (later, kept) {
        (Step::Append(later), Step::Append(kept)) => {
            kept.end = later.end;
            true
        }
        _ => false,
    });
    for step in steps {
        if let Step::Loop { body, .. } = step {
            join_appends(body);
        }
    }
}

/// These axes of pieces of `len` bytes, with a separator wherever libomptarget might merge two.
fn separated(axes: &[Axis], len: Quantity) -> Vec<Axis> {
    let piece = Axis { count: 1.into(), stride: len };
    let may_fill = |outer: &Axis, inner: &Axis| match [outer.stride, inner.count, inner.stride]
        .map(Quantity::as_constant)
    {
        [Some(outer), Some(count), Some(stride)] => count.wrapping_mul(stride) == outer,
        _ => true,
    };
    let pairs = axes.iter().zip(axes[1..].iter().chain([&piece]));
    pairs
        .flat_map(|(outer, inner)| [Some(*outer), may_fill(outer, inner).then_some(SEPARATOR)])
        .flatten()
        .collect()
}
