//! What the model says of directives that start or end at once, in each serial order.
//!
//! Only the state after all of them can be seen. So they must leave the runtime no choice that the
//! model would have to read from a state in between.

use omp_map::clause::DirectiveKind::{Data, EnterData, Target};

use super::state::{Model, Open, State};
use crate::machine::Tables;
use crate::program::{Construct, Role};
use crate::spec::{Block, Environment, Expected, Mapping, overlap};

/// What one thread does in one round.
#[derive(Clone)]
pub enum Turn {
    /// The start of a region, or all of another directive. The mapping is that before the round.
    Start(Construct, Mapping),
    End(Open),
}

impl Turn {
    pub fn mapping(&self) -> &Mapping {
        match self {
            Self::Start(_, mapping) | Self::End(Open { mapping, .. }) => mapping,
        }
    }

    pub fn starts_region(&self) -> bool {
        matches!(self, Self::Start(construct, _) if matches!(construct.kind, Target | Data))
    }

    pub fn enters(&self) -> bool {
        self.starts_region() || self.mapping().kind == EnterData
    }
}

/// A region that started in a round.
pub struct Started {
    pub turn: usize,
    pub open: Open,
    pub captures: Vec<Expected>,
    /// The device just after its start.
    pub device: Environment,
}

pub struct Outcome {
    pub model: Model,
    pub started: Vec<Started>,
}

/// Every order of so many turns.
pub fn orders(count: usize) -> Vec<Vec<usize>> {
    (0..count).fold(vec![Vec::new()], |shorter, next| {
        let insert = |order: &Vec<_>, at| [&order[..at], &[next], &order[at..]].concat();
        shorter.iter().flat_map(|order| (0..=next).map(|at| insert(order, at))).collect()
    })
}

impl State<'_> {
    /// Whether the turns can be taken in any order, and then their regions ended in any.
    pub fn can_run_at_once(&self, before: &Model, turns: &[Turn]) -> bool {
        orders(turns.len()).iter().all(|order| {
            self.play(before, turns, order, &Tables::default()).is_some_and(|outcome| {
                let Outcome { mut model, started } = outcome;
                let ends: Vec<_> =
                    started.into_iter().map(|region| Turn::End(region.open)).collect();
                // The next round starts after a repaint, which gives every byte a value.
                for block in &mut model.devices[0].blocks {
                    block.copy_in(&block.range.clone(), &model.host);
                }
                ends.is_empty() || self.can_run_at_once(&model, &ends)
            })
        })
    }

    /// `None` if this order does not conform, races on the host, or leaves a choice.
    pub fn play(
        &self,
        first: &Model,
        turns: &[Turn],
        order: &[usize],
        tables: &Tables,
    ) -> Option<Outcome> {
        let (mut model, mut started) = (first.clone(), Vec::<Started>::new());
        model.devices[0].had_choice = false;
        let first_new = model.devices[0].serial;
        for (position, &turn) in order.iter().enumerate() {
            let before = model.devices[0].clone();
            let mut open = match &turns[turn] {
                Turn::Start(construct, _) => Open::new(construct, self.mapping(construct, &model)?),
                Turn::End(open) => open.clone(),
            };
            model.advance(&mut open, turns[turn].starts_region(), tables);

            let device = &model.devices[0];
            let others = || order.iter().filter(|&&other| other != turn).map(|&at| &turns[at]);
            // Where a new block may be larger than it must, nothing else may depend on that.
            let has_unknown_extent = |block: &Block| {
                let reach = open.mapping.reach.iter().find(|own| overlap(own, &block.range));
                let depends = |other: &Turn, reach| {
                    let is_alike =
                        other.enters() && other.mapping().storage == open.mapping.storage;
                    !is_alike && other.mapping().reach.iter().any(|own| overlap(own, reach))
                };
                reach.is_some_and(|reach| {
                    !open.mapping.storage.contains(reach) && others().any(|o| depends(o, reach))
                })
            };
            let mut new = device.blocks.iter().filter(|block| block.serial >= before.serial);

            let ending = order[position + 1..].iter().filter_map(|&at| match &turns[at] {
                Turn::End(open) => Some(open),
                Turn::Start(..) => None,
            });
            let running: Vec<_> = started.iter().map(|region| &region.open).chain(ending).collect();
            // Nothing shows where a block lay that comes and goes, so no address may lead to it.
            let is_needed = |block: &Block| {
                let mut pieces = turns.iter().flat_map(|turn| &turn.mapping().pieces);
                let is_held = |pointer| before.block_at(pointer).is_some();
                let is_translated = !started.is_empty()
                    || pieces.any(|piece| piece.origin.pointer.is_some_and(is_held));
                let mut in_use = running.iter().flat_map(|open| &open.mapping.storage);
                (block.serial >= first_new && is_translated)
                    || in_use.any(|range| overlap(range, &block.range))
            };
            let is_gone = |old: &&Block| device.blocks.iter().all(|b| b.serial != old.serial);
            if device.had_choice
                || new.any(has_unknown_extent)
                || before.blocks.iter().filter(is_gone).any(is_needed)
                || self.changes_what_is_read([first, &model], turns)
            {
                return None;
            }
            if let Turn::Start(construct, _) = &turns[turn]
                && turns[turn].starts_region()
            {
                let captures = model.captures(&self.world, construct, &open);
                started.push(Started { turn, open, captures, device: device.clone() });
            }
        }
        Some(Outcome { model, started })
    }

    /// Whether a copy back has changed a bound, a pointer, or a variable that gets a private copy.
    fn changes_what_is_read(&self, [before, after]: [&Model; 2], turns: &[Turn]) -> bool {
        let memory = &self.world.memory;
        let private = || {
            turns
                .iter()
                .filter(|turn| turn.starts_region())
                .flat_map(|turn| &turn.mapping().private)
        };
        let is_read =
            |at| memory.role(at) == Role::Structure || private().any(|own| own.contains(&at));
        let (old, new) = (&before.host.values, &after.host.values);
        old != new
            && memory
                .range()
                .zip(old.iter().zip(new))
                .any(|(at, (old, new))| old != new && is_read(at))
    }
}
