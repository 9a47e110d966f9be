//! What a clause asks for its items, after defaults and a mapper's decay.

use crate::OffloadMappingFlags as Flags;
use crate::clause::{DirectiveKind, MapClause, MapType, Modifiers};
use crate::plan::check::map_types;

bitflags::bitflags! {
    /// The copies that some bytes need. The runtime has one ALWAYS for both directions, but two
    /// clauses can ask for it in only one.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub(in crate::plan) struct Motion: u8 {
        const TO = 1;
        const FROM = 2;
        const ALWAYS_TO = 4;
        const ALWAYS_FROM = 8;
    }
}

impl Motion {
    pub fn moves_in(self) -> bool {
        self.intersects(Self::TO | Self::ALWAYS_TO)
    }

    pub fn moves_out(self) -> bool {
        self.intersects(Self::FROM | Self::ALWAYS_FROM)
    }

    pub fn flags(self) -> Flags {
        let mut flags = Flags::empty();
        flags.set(Flags::TO, self.moves_in());
        flags.set(Flags::FROM, self.moves_out());
        flags.set(Flags::ALWAYS, self.intersects(Self::ALWAYS_TO | Self::ALWAYS_FROM));
        flags
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::plan) struct Request {
    pub motion: Motion,
    /// DELETE, PRESENT, CLOSE, OMPX_HOLD and IMPLICIT.
    pub flags: Flags,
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
        let inherited = outer
            .map_or(Flags::empty(), |outer| outer.flags | (outer.motion.flags() & Flags::ALWAYS));
        let always = (clause.modifiers.contains(Modifiers::ALWAYS)
            && kind != DirectiveKind::Update)
            || inherited.contains(Flags::ALWAYS);

        let mut motion = Motion::empty();
        motion.set(
            if always { Motion::ALWAYS_TO } else { Motion::TO },
            may_in && matches!(ty, MapType::To | MapType::ToFrom),
        );
        motion.set(
            if always { Motion::ALWAYS_FROM } else { Motion::FROM },
            may_out && matches!(ty, MapType::From | MapType::ToFrom),
        );
        let mut flags = inherited - Flags::ALWAYS;
        for (modifier, flag) in [
            (Modifiers::PRESENT, Flags::PRESENT),
            (Modifiers::CLOSE, Flags::CLOSE),
            (Modifiers::OMPX_HOLD, Flags::OMPX_HOLD),
        ] {
            if clause.modifiers.contains(modifier) {
                flags |= flag;
            }
        }
        if ty == MapType::Delete {
            flags |= Flags::DELETE;
        }
        Self {
            motion,
            flags,
            may_be_empty: outer.is_some_and(|outer| outer.may_be_empty),
            attach_always: clause.modifiers.contains(Modifiers::ATTACH_ALWAYS)
                || outer.is_some_and(|outer| outer.attach_always),
        }
    }

    /// For storage that no clause lists, but that this request's item needs.
    pub fn supporting(self, copy_in: bool) -> Self {
        let flags =
            (self.flags & (Flags::OMPX_HOLD | Flags::CLOSE | Flags::DELETE)) | Flags::IMPLICIT;
        Self {
            motion: if copy_in { Motion::TO } else { Motion::empty() },
            flags,
            may_be_empty: false,
            attach_always: false,
        }
    }

    /// For a mapper's pointee.
    pub fn maybe_empty(self) -> Self {
        Self { may_be_empty: true, ..self }
    }

    /// The type of an entry of `target update`.
    pub fn update_flags(self) -> Flags {
        self.motion.flags() | (self.flags & Flags::PRESENT)
    }

    pub fn without_copy_back(self) -> Self {
        self.with_motion(self.motion - Motion::FROM - Motion::ALWAYS_FROM)
    }

    pub fn with_motion(self, motion: Motion) -> Self {
        Self { motion, ..self }
    }
}
