//! Turns what `Context` tells of a directive into events, and hands those to whoever is watching.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::counting::Counting;
use super::event::{Call, Change, Event, Parcel};
use super::history::{self, Verdict};
use super::origins::{self, Origin};
use super::profile::{self, Cost};
use super::switches::{EXISTS, PROFILE, Switches};
use super::text::{Item, Names};
use super::{Observer, info, items};
use crate::abi::MapType;
use crate::bytes::first_overlap;
use crate::device::{Device, Direction, Failed, Kernel};
use crate::environment::{Block, Environment};
use crate::request::{Map, Requests};
use crate::schedule::{Schedule, each_block};
use crate::transfer::Staging;

pub struct Record {
    call: Arc<Call>,
    switches: Switches,
    names: Names,
    /// Each item of an exit, with each block that it reaches, as that was before.
    reached: Vec<(Map, Block)>,
    /// The blocks that an exit has removed, ascending. They are shown after their copies back.
    removed: Vec<(Block, Arc<Item>)>,
    cost: Cost,
    start: Instant,
    /// The time spent on watching, which is not the directive's.
    overhead: Duration,
}

impl Record {
    pub fn open(call: Call) -> Self {
        Self {
            call: call.into(),
            switches: Switches::now(),
            names: Names::default(),
            reached: Vec::new(),
            removed: Vec::new(),
            cost: Cost::default(),
            start: Instant::now(),
            overhead: Duration::ZERO,
        }
    }

    pub fn close(mut self) {
        self.cost.time = self.start.elapsed().saturating_sub(self.overhead);
        let freed = self.removed.into_iter().map(|(block, item)| Event::Freed { block, item });
        info::print_events(self.switches, self.call.device, &freed.collect::<Vec<_>>());
        if self.switches.has(PROFILE) {
            profile::add(&self.call, self.cost);
        }
    }

    fn off_the_clock<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let start = Instant::now();
        let result = body(self);
        self.overhead += start.elapsed();
        result
    }

    fn counted(&mut self, map: &Map, block: &Block, change: Change) -> Option<Event> {
        self.switches.has(EXISTS).then(|| Event::Counted {
            block: block.clone(),
            bytes: if map.bytes.is_empty() { map.bytes } else { map.bytes.within(block.bytes) },
            ty: map.ty,
            change,
            item: self.names.item(map.name),
        })
    }

    /// Nothing is compared unless the profile is on.
    fn judge<T>(&self, parcels: &[Parcel], judge: impl Fn(&Parcel) -> T) -> Vec<T> {
        parcels.iter().filter(|_| self.switches.has(PROFILE)).map(judge).collect()
    }

    fn has_removed(&self, parcel: &Parcel) -> bool {
        let address = parcel.begin();
        let next = self.removed.partition_point(|(block, _)| block.bytes.end <= address);
        self.removed.get(next).is_some_and(|(block, _)| block.bytes.begin <= address)
    }

    fn copied(&mut self, parcels: Vec<Parcel>, verdicts: Vec<Option<Verdict>>) {
        parcels.iter().zip(verdicts).for_each(|(parcel, verdict)| self.cost.add(parcel, verdict));
        let events: Vec<_> = parcels.into_iter().map(Event::Copied).collect();
        info::print_events(self.switches, self.call.device, &events);
    }
}

impl Observer for Record {
    fn entered(&mut self, requests: &Requests, schedule: &Schedule, environment: &Environment) {
        self.off_the_clock(|this| {
            let (mut events, mut made) = (Vec::new(), Vec::new());
            for (block, name) in schedule.made_blocks() {
                let block = environment.find(block.bytes).unwrap_or(block).clone();
                made.push(block.bytes);
                let item = this.names.item(name);
                origins::add(Origin {
                    call: this.call.clone(),
                    item: item.clone(),
                    bytes: block.bytes,
                });
                events.push(Event::Made { block, item });
            }
            each_block(&requests.maps, &environment.blocks, |map, block| {
                if first_overlap(&made, block.bytes).is_none() {
                    events.extend(this.counted(map, block, Change::Incremented));
                }
            });
            let is_absent = |map: &&Map| {
                let is_listed = !map.ty.has(MapType::IMPLICIT | MapType::MEMBER_OF);
                is_listed && !environment.shares_memory && environment.find(map.bytes).is_none()
            };
            let absent = requests.maps.iter().filter(|map| map.bytes.is_empty()).filter(is_absent);
            events.extend(absent.map(|map| Event::Absent { item: this.names.item(map.name) }));
            info::print_events(this.switches, this.call.device, &events);
        });
    }

    fn exiting(&mut self, requests: &Requests, environment: &Environment) {
        self.off_the_clock(|this| {
            each_block(&requests.maps, &environment.blocks, |map, block| {
                this.reached.push((*map, block.clone()));
            });
        });
    }

    fn exited(
        &mut self,
        requests: &Requests,
        schedule: &Schedule,
        environment: &Environment,
        device: &impl Device,
    ) {
        self.off_the_clock(|this| {
            let (mut counted, mut freed) = (Vec::new(), Vec::new());
            for (map, before) in std::mem::take(&mut this.reached) {
                let gone = Block { count: 0.into(), holds: 0.into(), ..before };
                let kept = environment.find(gone.bytes);
                counted.extend(this.counted(&map, kept.unwrap_or(&gone), Change::Decremented));
                freed.extend(kept.is_none().then_some(gone));
            }
            freed.sort_by_key(|block| block.bytes);
            freed.dedup_by_key(|block| block.bytes);
            info::print_events(this.switches, this.call.device, &counted);
            if this.switches.has(PROFILE) {
                let back = items::parcels(Direction::Back, requests, schedule, &mut this.names);
                history::before_free(this.call.device, &freed, &back, environment, device);
            }
            for block in freed {
                let item = origins::remove(this.call.device, block.bytes);
                this.removed.push((block, item));
            }
        });
    }

    fn transfer(
        &mut self,
        requests: &Requests,
        schedule: &mut Schedule,
        kernel: Option<&Kernel>,
        staging: &mut Staging,
        device: &impl Device,
    ) -> Result<(), Failed> {
        let (back, before) = self.off_the_clock(|this| {
            let [inward, back] = [Direction::In, Direction::Back]
                .map(|direction| items::parcels(direction, requests, schedule, &mut this.names));
            let verdicts =
                this.judge(&inward, |parcel| history::copy_in(this.call.device, parcel, device));
            this.copied(inward, verdicts);
            let before = this.judge(&back, history::before_copy_back);
            (back, before)
        });
        let counting = Counting::new(device);
        super::transfer(schedule, kernel, staging, &counting)?;
        self.off_the_clock(|this| {
            for direction in [Direction::In, Direction::Back] {
                this.cost.traffic[direction as usize].transfers += counting.transfers(direction);
            }
            let judge = |(parcel, before): (_, Option<_>)| {
                let is_last = this.has_removed(parcel);
                Some(history::after_copy_back(this.call.device, parcel, before?, is_last))
            };
            let mut verdicts: Vec<_> = back.iter().zip(before).map(judge).collect();
            history::excuse_holders(&back, &mut verdicts);
            this.copied(back, verdicts);
        });
        Ok(())
    }
}
