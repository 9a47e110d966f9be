//! Runs directives at once, each on a thread of its own, in two rounds.
//!
//! In the first they start, and each region waits in its body. In the second the regions end. After
//! each, everything must be as some serial order leaves it.

use std::cell::Cell;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Barrier, OnceLock};
use std::thread;

use omp_map::clause::DirectiveKind::Target;
use omp_map::emit::Capture;

use super::Run;
use super::orders::{Outcome, Started, Turn, orders};
use super::state::State;
use crate::compare::{self, Verdict};
use crate::features;
use crate::machine::{Captured, Job, Machine, Stalls, memory_at};
use crate::program::{Construct, Draw, Role};
use crate::spec::Bytes;

/// What a region finds as it starts, while other threads may still be copying.
struct Sight {
    turn: usize,
    captured: Captured,
    /// The device's bytes of the items that a kernel's variables lead straight to.
    bytes: Vec<Bytes>,
}

impl Sight {
    fn new(turn: usize, all: &[Turn], captured: Captured) -> Self {
        let Turn::Start(construct, mapping) = &all[turn] else { unreachable!("it has a body") };
        let mut bytes = Vec::new();
        for &(position, capture) in captured.iter().filter(|_| construct.kind == Target) {
            let own =
                (construct.uses[position].variable, matches!(capture, Capture::Value(_)).into());
            for piece in mapping.pieces.iter().filter(|piece| !piece.is_implicit) {
                if (piece.origin.variable, piece.origin.depth) == own && !piece.bytes.is_empty() {
                    let on_device =
                        |at: u64| capture.into_inner().wrapping_add(at - piece.origin.base);
                    let seen = memory_at(on_device(piece.bytes.start)..on_device(piece.bytes.end));
                    let values = seen.iter().copied().map(Some).collect();
                    bytes.push(Bytes { start: piece.bytes.start, values });
                }
            }
        }
        Self { turn, captured, bytes }
    }
}

/// Lets the threads of one round go at once, and hears from each when its turn is over.
struct Round {
    start: Barrier,
    done: Sender<Option<Sight>>,
}

impl Round {
    fn new(turns: usize) -> (Self, Receiver<Option<Sight>>) {
        let (done, results) = channel();
        (Self { start: Barrier::new(turns), done }, results)
    }

    fn join(&self) -> Stalls {
        self.start.wait();
        Stalls::start()
    }

    /// A region's body waits for the `second` round.
    fn take_turn(
        &self,
        machine: &Machine,
        job: &Job,
        (turn, all): (usize, &[Turn]),
        second: &OnceLock<Self>,
    ) {
        let (round, stalls) = (Cell::new(self), Cell::new(Some(self.join())));
        job.run(machine, &|_, captured| {
            stalls.take();
            self.done.send(Some(Sight::new(turn, all, captured))).unwrap();
            round.set(second.wait());
            stalls.set(Some(round.get().join()));
        });
        stalls.take();
        round.get().done.send(None).unwrap();
    }
}

impl Run<'_> {
    pub(super) fn threads(&self, first: &[Draw], last: Option<&Draw>) {
        let machine = self.engine.machine;
        // A copy back then leaves bounds and pointers as they are, for other threads to read.
        let repaint = || self.state.borrow_mut().repaint_with(|role| role != Role::Structure);
        repaint();
        (self.log)(format_args!("threads start"));
        let mut turns = Vec::new();
        let jobs: Vec<_> =
            first.iter().filter_map(|draw| self.add_turn(&mut turns, draw, true)).collect();
        let ((round, results), second) = (Round::new(turns.len()), &OnceLock::new());

        thread::scope(|scope| {
            for (turn, job) in jobs.iter().enumerate() {
                let (round, turns) = (&round, &turns[..]);
                scope.spawn(move || round.take_turn(machine, job, (turn, turns), second));
            }
            let started = self.judge(&turns, &results);
            repaint();
            (self.log)(format_args!("threads end"));
            let mut turns: Vec<_> =
                started.into_iter().map(|region| Turn::End(region.open)).collect();
            let job = last.and_then(|draw| self.add_turn(&mut turns, draw, false));
            let (round, results) = Round::new(turns.len());
            let round = second.get_or_init(|| round);
            if let Some(job) = job {
                scope.spawn(move || round.take_turn(machine, &job, (0, &[]), second));
            }
            self.judge(&turns, &results);
        });
        let mut state = self.state.borrow_mut();
        state.spoil_pool();
        state.repaint();
    }

    /// Adds as much of a directive as can run beside `turns`.
    fn add_turn(&self, turns: &mut Vec<Turn>, draw: &Draw, may_be_region: bool) -> Option<Job> {
        let state = self.state.borrow();
        let with = |construct: &Construct| {
            let turn = Turn::Start(construct.clone(), state.mapping(construct, &state.model)?);
            let is_allowed = may_be_region || !turn.starts_region();
            Some([&turns[..], &[turn]].concat())
                .filter(|all| is_allowed && state.can_run_at_once(&state.model, all))
        };
        let construct = draw.construct(&state.world, |construct| with(construct).is_some())?;
        let all = with(&construct)?;
        let job = self.compile(&construct, all.last()?.mapping())?;
        *turns = all;
        Some(job)
    }

    /// Waits for a round, and takes the model on by an order that explains it.
    fn judge(&self, turns: &[Turn], results: &Receiver<Option<Sight>>) -> Vec<Started> {
        let sights: Vec<_> = results.iter().take(turns.len()).flatten().collect();
        let mut state = self.state.borrow_mut();
        let (tables, mut explained, mut objections) = (state.tables(), Vec::new(), String::new());
        for order in orders(turns.len()) {
            let Some(outcome) = state.play(&state.model, turns, &order, &tables) else { continue };
            let verdict = outcome.model.compare(&state.world, &tables);
            match verdict.and_then(|()| state.compare_regions(turns, &outcome, &sights)) {
                Ok(()) => explained.push(outcome),
                Err(objection) => objections += &format!("\nin the order {order:?}, {objection}"),
            }
        }
        let Some(Outcome { mut model, started }) = explained.pop() else {
            panic!("no serial order explains what the threads did:{objections}")
        };
        // Which thread made a block does not show, so it keeps only what all of them would give it.
        for other in &explained {
            for (own, other) in
                model.devices[0].blocks.iter_mut().zip(&other.model.devices[0].blocks)
            {
                let [may, must] = other.extensions;
                own.extensions = [own.extensions[0].max(may), own.extensions[1].min(must)];
                own.room.take_if(|room| Some(&*room) != other.room.as_ref());
            }
        }
        state.model = model;
        self.note(features::of_threads(turns.iter().map(|turn| (turn.mapping(), turn.enters()))));
        started
    }
}

impl State<'_> {
    fn compare_regions(&self, turns: &[Turn], outcome: &Outcome, sights: &[Sight]) -> Verdict {
        assert_eq!(sights.len(), outcome.started.len(), "how many bodies ran");
        for Started { turn, captures, device, .. } in &outcome.started {
            let Turn::Start(construct, _) = &turns[*turn] else { unreachable!("it has a body") };
            let sight = sights.iter().find(|sight| sight.turn == *turn).unwrap();
            compare::captures(&self.world, construct, captures, &sight.captured)?;
            // A later turn may have changed a byte before or after the kernel read it.
            let settled = |at| {
                let [early, late] = [device, &outcome.model.devices[0]]
                    .map(|each| each.block_at(at)?.bytes.get(at));
                early.filter(|_| early == late)
            };
            for Bytes { start, values } in &sight.bytes {
                let expected = (*start..).take(values.len()).map(settled).collect();
                let seen: Vec<_> = values.iter().flatten().copied().collect();
                let expected = Bytes { start: *start, values: expected };
                compare::bytes("a kernel's entry", &self.world.memory, &expected, &seen)?;
            }
        }
        Ok(())
    }
}
