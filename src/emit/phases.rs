//! Chooses the routines that a plan needs around the runtime's call, so that a plain directive
//! pays for none of the others.

use super::routines::PREPARATIONS;
use super::steps::ListBuilder;
use super::word::{Code, Word};
use super::{Builder, Routine};
use crate::OffloadMappingFlags as Flags;
use crate::clause::DirectiveKind;
use crate::plan::{Handling, Plan};

/// What a plan's entries ask for, taken together.
#[derive(Clone, Debug)]
pub(super) struct Phases {
    flags: Flags,
    handling: Handling,
    attaches_itself: bool,
    may_grow: bool,
}

impl Phases {
    pub fn of(plan: &Plan) -> Self {
        let flags: Flags = plan.entries.iter().map(|entry| entry.flags).collect();
        Self {
            flags,
            handling: plan.entries.iter().map(|entry| entry.handling).collect(),
            attaches_itself: flags.contains(Flags::ATTACH) && !plan.runtime.has_attach_entries(),
            may_grow: !plan.is_fixed(),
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
        let is_exit = plan.kind == DirectiveKind::ExitData;
        let wanted = [
            // Under unified memory the runtime accepts what is absent.
            (self.flags.contains(Flags::PRESENT) && !plan.unified_memory, Routine::CheckPresent),
            (is_exit && self.may_grow && self.flags.contains(Flags::FROM), Routine::CopyBackFirst),
            (self.handling.contains(Handling::REFRESH), Routine::Refresh),
            (is_exit && plan.may_alias, Routine::FindAliases),
        ];
        wanted.into_iter().for_each(|(wanted, routine)| run_if(wanted, routine, list.frame));
    }

    pub fn enter<B: Builder>(&self, frame: Word<'_, B>) {
        frame.builder.run(Routine::Enter, &[frame]);
        run_if(self.attaches_itself, Routine::Attach, frame);
    }

    pub fn forget_present<B: Builder>(&self, frame: Word<'_, B>) {
        run_if(self.flags.contains(Flags::PRESENT), Routine::ForgetPresent, frame);
    }

    pub fn exit<B: Builder>(&self, frame: Word<'_, B>) {
        frame
            .builder
            .run(if self.gathers() { Routine::ExitGathering } else { Routine::Exit }, &[frame]);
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
