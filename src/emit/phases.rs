//! Chooses the routines that a plan needs around the runtime's call, so that a plain directive
//! pays for none of the others.

use super::routines::{PREPARATIONS, WHEN_ABSENT, WHEN_PRESENT};
use super::steps::ListBuilder;
use super::word::{Code, Word};
use super::{Builder, Routine};
use crate::OffloadMappingFlags as Flags;
use crate::clause::DirectiveKind::{ExitData, Target, Update};
use crate::plan::{Handling, Plan};

/// What a plan's entries ask for, taken together.
#[derive(Clone, Debug)]
pub(super) struct Phases {
    flags: Flags,
    handling: Handling,
    attaches_itself: bool,
    may_grow: bool,
    /// Whether the exit can free a block that several entries copy back from.
    may_share: bool,
}

impl Phases {
    pub fn of(plan: &Plan) -> Self {
        let flags: Flags = plan.entries.iter().map(|entry| entry.flags).collect();
        Self {
            flags,
            handling: plan.entries.iter().map(|entry| entry.handling).collect(),
            attaches_itself: flags.contains(Flags::ATTACH) && !plan.runtime.has_attach_entries(),
            may_grow: !plan.is_fixed(),
            may_share: plan.may_alias && plan.kind != Target && flags.contains(Flags::FROM),
        }
    }

    /// A bit for each routine that entering the list must run first.
    pub fn preparations(&self, plan: &Plan) -> i64 {
        let is_wanted = |routine| match routine {
            Routine::LookUp => self.handling.contains(Handling::LOOK_UP),
            Routine::FindAliases => plan.may_alias,
            _ => self.flags.contains(Flags::ATTACH),
        };
        (0..).zip(PREPARATIONS).map(|(bit, routine)| i64::from(is_wanted(routine)) << bit).sum()
    }

    /// The rarer work on a finished list that comes before the runtime sees it.
    pub fn prepare<B: Builder>(&self, list: &ListBuilder<'_, B>) {
        let plan = list.values.plan;
        self.join_siblings(list);
        let wanted = [
            (
                self.handling.intersects(Handling::JOIN_ADJACENT | Handling::JOIN_ABSENT),
                Routine::JoinPieces,
            ),
            // Under unified memory the runtime accepts what is absent.
            (self.flags.contains(Flags::PRESENT) && !plan.unified_memory, Routine::CheckPresent),
            (self.handling.contains(Handling::REFRESH), Routine::Refresh),
            (plan.kind == Update && !plan.walks.is_empty(), Routine::DropRepeats),
            (self.handling.contains(Handling::DIRECT), Routine::BypassTable),
            (plan.kind == ExitData && plan.may_alias, Routine::FindAliases),
        ];
        wanted.into_iter().for_each(|(wanted, routine)| run_if(wanted, routine, list.frame));
    }

    /// Absent parts are joined to get one block, and present ones to change its count once.
    fn join_siblings<B: Builder>(&self, list: &ListBuilder<'_, B>) {
        let when = match list.values.plan.kind {
            Target => WHEN_ABSENT,
            ExitData => WHEN_PRESENT,
            _ => WHEN_ABSENT | WHEN_PRESENT,
        };
        if self.handling.contains(Handling::JOIN_SIBLINGS) {
            let builder = list.frame.builder;
            builder.run(Routine::JoinSiblings, &[list.frame, builder.number(when)]);
        }
    }

    pub fn enter<B: Builder>(&self, frame: Word<'_, B>) {
        frame.builder.run(Routine::Enter, &[frame]);
        run_if(self.attaches_itself, Routine::Attach, frame);
    }

    pub fn forget_present<B: Builder>(&self, frame: Word<'_, B>) {
        run_if(self.flags.contains(Flags::PRESENT), Routine::ForgetPresent, frame);
    }

    pub fn exit<B: Builder>(&self, frame: Word<'_, B>) {
        run_if(self.gathers(), Routine::Gather, frame);
        frame
            .builder
            .run(if self.may_share { Routine::ExitShared } else { Routine::Exit }, &[frame]);
        run_if(self.gathers(), Routine::Scatter, frame);
    }

    /// One call of the runtime, unless there is work between it and the kernel.
    pub fn launch<'b, B: Builder>(&self, words: [Word<'b, B>; 5]) -> Word<'b, B> {
        let frame = words[0];
        if !self.attaches_itself && !self.gathers() {
            return frame.builder.run(Routine::Launch, &words);
        }
        self.enter(frame);
        let status = frame.builder.run(Routine::LaunchEntered, &words);
        self.exit(frame);
        status
    }

    pub fn close<B: Builder>(&self, frame: Word<'_, B>) {
        run_if(self.may_grow, Routine::Close, frame);
    }

    fn gathers(&self) -> bool {
        self.handling.contains(Handling::GATHER)
    }
}

fn run_if<B: Builder>(wanted: bool, routine: Routine, frame: Word<'_, B>) {
    if wanted {
        frame.builder.run(routine, &[frame]);
    }
}
