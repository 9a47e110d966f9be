//! What a clause asks for its items, after defaults and a mapper's decay.

use crate::clause::{DirectiveKind, MapClause, MapType, Modifiers};
use crate::plan::check::map_types;
use crate::plan::data::Motion;

bitflags::bitflags! {
    /// What a clause asks of its items' storage.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub(in crate::plan) struct Marks: u8 {
        const DELETE = 1;
        const PRESENT = 2;
        const CLOSE = 4;
        const HOLD = 8;
        /// No clause lists it, so it makes do with whatever part of it is present.
        const IMPLICIT = 16;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::plan) struct Request {
    pub motion: Motion,
    pub marks: Marks,
    /// As in [`Entry`](crate::plan::Entry).
    pub may_be_empty: bool,
    pub attach_always: bool,
}

impl Request {
    /// For a clause of the directive, or of a mapper that is applied under the request `outer`.
    pub fn new(clause: &MapClause, kind: DirectiveKind, outer: Option<Self>) -> Self {
        let ty = clause.map_type.unwrap_or(map_types(outer.map_or(Some(kind), |_| None))[0]);
        let (may_in, may_out) = match outer {
            Some(outer) => (outer.motion.moves_in(), outer.motion.moves_out()),
            None => (kind != DirectiveKind::ExitData, kind != DirectiveKind::EnterData),
        };
        let always = (clause.modifiers.contains(Modifiers::ALWAYS)
            && kind != DirectiveKind::Update)
            || outer.is_some_and(|outer| outer.motion.is_always());

        let mut motion = Motion::empty();
        motion.set(
            if always { Motion::ALWAYS_TO } else { Motion::TO },
            may_in && matches!(ty, MapType::To | MapType::ToFrom),
        );
        motion.set(
            if always { Motion::ALWAYS_FROM } else { Motion::FROM },
            may_out && matches!(ty, MapType::From | MapType::ToFrom),
        );
        let mut marks = outer.map_or(Marks::empty(), |outer| outer.marks);
        for (modifier, mark) in [
            (Modifiers::PRESENT, Marks::PRESENT),
            (Modifiers::CLOSE, Marks::CLOSE),
            (Modifiers::OMPX_HOLD, Marks::HOLD),
        ] {
            if clause.modifiers.contains(modifier) {
                marks |= mark;
            }
        }
        if ty == MapType::Delete {
            marks |= Marks::DELETE;
        }
        Self {
            motion,
            marks,
            may_be_empty: outer.is_some_and(|outer| outer.may_be_empty),
            attach_always: clause.modifiers.contains(Modifiers::ATTACH_ALWAYS)
                || outer.is_some_and(|outer| outer.attach_always),
        }
    }

    /// For storage that no clause lists, but that this request's item needs.
    pub fn supporting(self, copy_in: bool) -> Self {
        let marks = (self.marks & (Marks::HOLD | Marks::CLOSE | Marks::DELETE)) | Marks::IMPLICIT;
        Self {
            motion: if copy_in { Motion::TO } else { Motion::empty() },
            marks,
            may_be_empty: false,
            attach_always: false,
        }
    }

    /// For a mapper's pointee.
    pub fn maybe_empty(self) -> Self {
        Self { may_be_empty: true, ..self }
    }

    pub fn without_copy_back(self) -> Self {
        self.with_motion(self.motion - Motion::FROM - Motion::ALWAYS_FROM)
    }

    pub fn with_motion(self, motion: Motion) -> Self {
        Self { motion, ..self }
    }
}
