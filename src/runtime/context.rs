//! One device's data environment, and the directives that run on it.

use std::sync::PoisonError;
#[cfg(not(loom))]
use std::sync::{Condvar, Mutex, MutexGuard};

#[cfg(loom)]
use loom::sync::{Condvar, Mutex, MutexGuard};

use crate::bytes::Bytes;
use crate::claims::{Claims, Thread};
use crate::device::{Device, Failed, Kernel};
use crate::environment::Environment;
use crate::fault::{Fault, Name, Problem, Result};
use crate::host;
use crate::observe::Observer;
use crate::request::Requests;
use crate::schedule::{self, Detour, Schedule};
use crate::storage::{GRAIN, Storage};
use crate::transfer::Staging;

/// One directive, as one thread runs it.
#[derive(Debug)]
pub struct Directive<O = ()> {
    pub requests: Requests,
    pub schedule: Schedule,
    pub observer: O,
}

impl Default for Directive {
    fn default() -> Self {
        Self { requests: Requests::default(), schedule: Schedule::default(), observer: () }
    }
}

pub struct Context<D> {
    pub device: D,
    state: Mutex<State>,
    /// Signalled when a claim ends.
    unclaimed: Condvar,
}

#[derive(Default)]
struct State {
    environment: Environment,
    storage: Storage,
    claims: Claims,
    /// How many threads wait for a claim to end.
    waiting: usize,
    /// Those that no thread is using.
    #[expect(clippy::vec_box, reason = "each directive takes one out and puts it back")]
    stagings: Vec<Box<Staging>>,
    /// How many entries and exits there have been.
    changes: u64,
}

type Locked<'a> = MutexGuard<'a, State>;

impl From<Failed> for Fault {
    fn from(_: Failed) -> Self {
        Problem::CopyFailed.of(Name(0))
    }
}

impl<D: Device> Context<D> {
    pub fn new(device: D, is_pooled: bool) -> Self {
        let mut state = State::default();
        state.storage.is_pooled = is_pooled;
        Self { device, state: Mutex::new(state), unclaimed: Condvar::new() }
    }

    /// The start of `target data`, or `target enter data`.
    pub fn enter(&self, directive: &mut Directive<impl Observer>, thread: Thread) -> Result {
        let state = self.begin(directive, thread, Kind::Data)?;
        self.finish(state, directive, thread)
    }

    /// The end of `target data`, or `target exit data`.
    pub fn exit(&self, directive: &mut Directive<impl Observer>, thread: Thread) -> Result {
        let requests = &mut directive.requests;
        requests.sort();
        let mut state = self.lock_for(requests, thread, true);
        schedule::check_present(requests, &state.environment)?;
        state.exit(directive, true, &self.device);
        self.finish(state, directive, thread)
    }

    pub fn update(&self, directive: &mut Directive<impl Observer>, thread: Thread) -> Result {
        let Directive { requests, schedule, .. } = directive;
        requests.sort();
        let state = self.lock_for(requests, thread, false);
        schedule::check_present(requests, &state.environment)?;
        schedule.update(requests, &state.environment);
        self.finish(state, directive, thread)
    }

    /// Enters, runs the kernel and exits, with a wait after each.
    pub fn launch(
        &self,
        directive: &mut Directive<impl Observer>,
        kernel: &Kernel,
        thread: Thread,
    ) -> Result {
        let state = self.begin(directive, thread, Kind::Launch)?;
        self.launch_in_steps(state, directive, kernel, thread)
    }

    fn launch_in_steps<'a>(
        &'a self,
        state: Locked<'a>,
        directive: &mut Directive<impl Observer>,
        kernel: &Kernel,
        thread: Thread,
    ) -> Result {
        self.finish(state, directive, thread)?;
        if directive.schedule.detours.is_empty() {
            self.device.run(&mut [], &[], Some((kernel, &directive.schedule.arguments)))?;
        } else {
            self.take_detours(&directive.requests, &mut directive.schedule, kernel)?;
        }
        let mut state = self.lock_for(&directive.requests, thread, true);
        state.exit(directive, true, &self.device);
        self.finish(state, directive, thread)
    }

    /// The same with one wait. Nothing says when the copies in are done, so the claim lasts until
    /// the kernel ends, and another thread that wants the new blocks would have to wait for that.
    /// At most one thread may ever launch so, since it waits for other claims while it has one.
    pub fn launch_alone(
        &self,
        directive: &mut Directive<impl Observer>,
        kernel: &Kernel,
        thread: Thread,
    ) -> Result {
        let state = self.begin(directive, thread, Kind::LaunchAlone)?;
        if !directive.schedule.detours.is_empty() {
            return self.launch_in_steps(state, directive, kernel, thread);
        }
        let changes = state.changes;
        let staging = self.copy(state, directive, Some(kernel), thread)?;
        let mut state = self.lock_for(&directive.requests, thread, true);
        self.end_claim(&mut state, staging, &mut directive.schedule, thread);
        // Another thread's exit may have left this one the last reference to a block.
        let has_changed = state.changes != changes;
        state.exit(directive, has_changed, &self.device);
        self.finish(state, directive, thread)
    }

    /// Reads or changes the environment once no copy of `bytes` is under way.
    pub fn with_settled<T>(
        &self,
        bytes: Bytes,
        thread: Thread,
        body: impl FnOnce(&mut Environment) -> T,
    ) -> T {
        body(&mut self.lock_unless(|state| state.claims.cover(thread, bytes)).environment)
    }

    /// Gives the device back what is not in use, unless that would mean waiting for the lock.
    pub fn empty_pool(&self) {
        if let Ok(mut state) = self.state.try_lock() {
            state.storage.shrink_pool(0);
            self.free_evicted(state);
        }
    }

    /// Frees everything, and says whether any data that a directive had mapped went with it.
    pub fn shut_down(&self) -> bool {
        let mut state = self.lock_unless(|_| false);
        let mut empty = Storage::default();
        empty.is_pooled = state.storage.is_pooled;
        state.stagings.drain(..).for_each(|staging| staging.close(&self.device));
        let storage = std::mem::replace(&mut state.storage, empty);
        storage.into_allocations().for_each(|address| self.device.free(address));
        std::mem::take(&mut state.environment).blocks.iter().any(|block| !block.is_foreign())
    }

    fn begin(
        &self,
        directive: &mut Directive<impl Observer>,
        thread: Thread,
        kind: Kind,
    ) -> Result<Locked<'_>> {
        let Directive { requests, schedule, observer } = directive;
        requests.sort();
        let mut state = self.lock_for(requests, thread, false);
        let State { environment, storage, changes, .. } = &mut *state;
        if kind != Kind::Data {
            schedule::add_pointers_with_room(requests, environment);
        }
        schedule.survey(requests, environment)?;
        schedule.place(requests, environment, storage, &self.device)?;
        schedule.enter(requests, environment, host::read_pointer, kind == Kind::LaunchAlone);
        observer.entered(requests, schedule, environment);
        *changes += 1;
        Ok(state)
    }

    #[cold]
    fn take_detours(
        &self,
        requests: &Requests,
        schedule: &mut Schedule,
        kernel: &Kernel,
    ) -> Result {
        let (mut state, mut leases) = (self.lock_unless(|_| false), Vec::new());
        for len in schedule.detours.iter().map(Detour::temporary_len) {
            let lease = state.storage.lease_alone(len.next_multiple_of(GRAIN), GRAIN, &self.device);
            leases.push(lease.ok_or(Problem::OutOfDeviceMemory(len).of(Name(0)))?);
        }
        let mut staging = state.stagings.pop().unwrap_or_default();
        drop(state);
        let temporaries: Vec<_> = leases.iter().map(|lease| lease.bytes.begin).collect();
        let arguments = (&requests.arguments[..], &mut schedule.arguments[..]);
        staging.run_with_detours(
            &self.device,
            kernel,
            arguments,
            (&schedule.detours, &temporaries),
        )?;
        self.lock_unless(|_| false).stagings.push(staging);
        schedule.freed.extend(leases);
        Ok(())
    }

    /// Makes the schedule's copies, and then frees what it frees.
    fn finish<'a>(
        &'a self,
        mut state: Locked<'a>,
        directive: &mut Directive<impl Observer>,
        thread: Thread,
    ) -> Result {
        if !directive.schedule.inward.is_empty() || !directive.schedule.back.is_empty() {
            let staging = self.copy(state, directive, None, thread)?;
            state = self.lock_unless(|_| false);
            self.end_claim(&mut state, staging, &mut directive.schedule, thread);
        }
        directive.schedule.freed.drain(..).for_each(|lease| state.storage.give_back(lease));
        self.free_evicted(state);
        Ok(())
    }

    /// Trades the lock for a claim, and makes the copies.
    fn copy(
        &self,
        mut state: Locked<'_>,
        Directive { requests, schedule, observer }: &mut Directive<impl Observer>,
        kernel: Option<&Kernel>,
        thread: Thread,
    ) -> Result<Box<Staging>> {
        state.claims.add(thread, std::mem::take(&mut schedule.claimed));
        let mut staging = state.stagings.pop().unwrap_or_default();
        drop(state);
        observer.transfer(requests, schedule, kernel, &mut staging, &self.device)?;
        schedule.inward.clear();
        Ok(staging)
    }

    fn end_claim(
        &self,
        state: &mut State,
        staging: Box<Staging>,
        schedule: &mut Schedule,
        thread: Thread,
    ) {
        state.stagings.push(staging);
        schedule.claimed = state.claims.take(thread);
        if state.waiting > 0 {
            self.unclaimed.notify_all();
        }
    }

    fn free_evicted(&self, mut state: Locked<'_>) {
        let evicted = std::mem::take(&mut state.storage.evicted);
        drop(state);
        evicted.into_iter().for_each(|address| self.device.free(address));
    }

    fn lock_for(&self, requests: &Requests, thread: Thread, is_exit: bool) -> Locked<'_> {
        self.lock_unless(|state| state.claims.block(thread, requests, &state.environment, is_exit))
    }

    fn lock_unless(&self, is_claimed: impl Fn(&State) -> bool) -> Locked<'_> {
        // A panic ends the process, so nothing is ever left half done.
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        while is_claimed(&state) {
            state.waiting += 1;
            state = self.unclaimed.wait(state).unwrap_or_else(PoisonError::into_inner);
            state.waiting -= 1;
        }
        state
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Data,
    Launch,
    LaunchAlone,
}

impl State {
    fn exit(
        &mut self,
        Directive { requests, schedule, observer }: &mut Directive<impl Observer>,
        copies_back: bool,
        device: &impl Device,
    ) {
        observer.exiting(requests, &self.environment);
        schedule.exit(requests, &mut self.environment, copies_back);
        observer.exited(requests, schedule, &self.environment, device);
        self.changes += 1;
    }
}
