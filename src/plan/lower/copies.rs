//! The fewest copies that move what the ranges of one unit ask for.

use super::runs::{Gaps, SMALL_GAP};
use crate::OffloadMappingFlags as Flags;
use crate::plan::expand::{Motion, Range};
use crate::plan::planning::Planning;
use crate::plan::{Quantity, Size, Sources};

pub(super) struct Transfer {
    pub start: Quantity,
    pub size: Size,
    pub flags: Flags,
    pub sources: Sources,
}

/// What a transfer is for. The ranges that want one for the same purpose are merged.
#[derive(Clone, Copy)]
enum Purpose {
    In,
    Out,
    AlwaysIn,
    AlwaysOut,
    /// Moves nothing. A length that no entry carried would go unchecked.
    CheckLength,
}

impl Purpose {
    const ALL: [Self; 5] =
        [Self::In, Self::Out, Self::AlwaysIn, Self::AlwaysOut, Self::CheckLength];

    fn is_wanted_by(self, range: &Range, hull: (Quantity, Size)) -> bool {
        let motion = range.request.motion;
        match self {
            Self::In => motion.contains(Motion::TO),
            Self::Out => motion.contains(Motion::FROM),
            Self::AlwaysIn => motion.contains(Motion::ALWAYS_TO),
            Self::AlwaysOut => motion.contains(Motion::ALWAYS_FROM),
            Self::CheckLength => {
                range.end().is_none() && (range.start, range.size) != hull && !motion.moves_out()
            }
        }
    }

    fn gaps(self) -> Gaps {
        if matches!(self, Self::In) { Gaps::Small } else { Gaps::Padding }
    }

    fn transfer(self, start: Quantity, size: Size, sources: Sources) -> Transfer {
        let flags = match self {
            Self::In => Flags::TO,
            Self::Out => Flags::FROM,
            Self::AlwaysIn => Flags::TO | Flags::ALWAYS,
            Self::AlwaysOut => Flags::FROM | Flags::ALWAYS,
            Self::CheckLength => Flags::empty(),
        };
        Transfer { start, size, flags, sources }
    }
}

impl Planning<'_> {
    /// The transfers for these ranges, given the start and size of their hull.
    pub(super) fn copies(&self, ranges: &[&Range], hull: (Quantity, Size)) -> Vec<Transfer> {
        let (start, size) = hull;
        let whole = size.as_constant().map(|len| (start, len));
        let mut copies = Vec::new();
        for purpose in Purpose::ALL {
            let is_wanted = |range: &Range| purpose.is_wanted_by(range, hull);
            let chosen = || ranges.iter().copied().filter(|range| is_wanted(range));
            if chosen().next().is_none() {
                continue;
            }
            if purpose.gaps() == Gaps::Small
                && whole.is_none()
                && self.can_copy_hull_in(ranges, is_wanted)
            {
                copies.push(purpose.transfer(start, size, Sources::new()));
                continue;
            }
            for run in self.merge_runs(chosen(), whole, purpose.gaps()) {
                copies.push(purpose.transfer(run.start, Size::bytes(run.len), run.sources));
            }
            for range in chosen().filter(|range| range.end().is_none()) {
                let sources = Sources::from_slice(&[range.source]);
                copies.push(purpose.transfer(range.start, range.size, sources));
            }
        }
        join_directions(&mut copies);
        copies
    }

    /// Whether a hull of run-time size holds little besides what is to be copied in.
    fn can_copy_hull_in(&self, ranges: &[&Range], wanted: impl Fn(&Range) -> bool) -> bool {
        let is_small = |range: &Range| {
            range.owner.is_some_and(|owner| {
                self.types.size_of(owner.ty).is_ok_and(|size| size as i64 <= SMALL_GAP)
            })
        };
        ranges.iter().all(|range| is_small(range) && (wanted(range) || range.end().is_some()))
    }
}

/// Makes one transfer of those that move the same bytes in and out.
fn join_directions(copies: &mut Vec<Transfer>) {
    let key = |copy: &Transfer| {
        (copy.start, copy.size.count, copy.size.unit, copy.flags.contains(Flags::ALWAYS))
    };
    copies.sort_unstable_by_key(key);
    copies.dedup_by(|later, kept| {
        let same = key(later) == key(kept);
        if same {
            kept.flags |= later.flags;
            kept.sources.append(&mut later.sources);
        }
        same
    });
}
