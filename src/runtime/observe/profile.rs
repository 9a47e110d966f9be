//! The totals of each directive.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use super::event::{Action, Call, Parcel};
use super::history::Verdict;
use super::lock;
use super::text::{Item, Place};
use crate::device::Direction;
use crate::tuning::{PROFILED_DIRECTIVES, PROFILED_ITEMS};

/// What the source has, where a [`Call`] is what runs. A region's start and end are one.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Site {
    At(Place, Family),
    Marked(usize, Family),
    /// All those that came too late for a row of their own.
    Others,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    Data,
    Update,
    Launch,
}

#[derive(Clone, Copy, Default)]
pub struct Traffic {
    pub bytes: usize,
    pub transfers: usize,
}

/// That of one call.
#[derive(Default)]
pub struct Cost {
    pub time: Duration,
    /// By direction.
    pub traffic: [Traffic; 2],
    compared: Vec<(Arc<Item>, Direction, usize, Verdict)>,
}

#[derive(Default)]
pub struct Row {
    /// From 1, in the order of their first calls.
    pub number: usize,
    /// Of the calls, those that are exits, and the others.
    pub ends: usize,
    pub starts: usize,
    pub time: Duration,
    pub traffic: [Traffic; 2],
    /// By direction.
    pub items: [BTreeMap<Label, Tally>; 2],
}

/// How the report refers to an item.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Label {
    Text(String),
    /// `earlier` counts the call's items of that size before this one.
    Unnamed {
        size: usize,
        earlier: usize,
    },
}

/// The copies of one item of one directive, in one direction.
#[derive(Default)]
pub struct Tally {
    pub copies: usize,
    pub unchanged: usize,
    pub unchanged_bytes: usize,
    /// Whether the same bytes have gone three times in a row.
    pub is_habit: bool,
}

pub struct Profile(pub BTreeMap<Site, Row>);

static PROFILE: Mutex<Profile> = Mutex::new(Profile(BTreeMap::new()));

pub fn profile() -> MutexGuard<'static, Profile> {
    lock(&PROFILE)
}

impl Profile {
    pub fn site_of(&self, call: &Call) -> Site {
        let family = match call.action {
            Action::Enter | Action::Exit => Family::Data,
            Action::Update => Family::Update,
            Action::Launch => Family::Launch,
        };
        let marked = Site::Marked(call.mark, family);
        let site = call.place.clone().map_or(marked, |place| Site::At(place, family));
        let has_row = self.0.len() < PROFILED_DIRECTIVES || self.0.contains_key(&site);
        if has_row { site } else { Site::Others }
    }
}

impl Label {
    pub fn new(item: &Item, size: usize, earlier: usize) -> Self {
        item.text.clone().map_or(Self::Unnamed { size, earlier }, Self::Text)
    }
}

impl Cost {
    pub fn add(&mut self, parcel: &Parcel, verdict: Option<Verdict>) {
        let (direction, len) = (parcel.direction, parcel.len());
        self.traffic[direction as usize].bytes += len;
        self.compared.extend(verdict.map(|verdict| (parcel.item.clone(), direction, len, verdict)));
    }
}

pub fn add(call: &Call, cost: Cost) {
    let mut profile = profile();
    let (site, number) = (profile.site_of(call), profile.0.len() + 1);
    let row = profile.0.entry(site).or_insert_with(|| Row { number, ..Row::default() });
    *(if call.action == Action::Exit { &mut row.ends } else { &mut row.starts }) += 1;
    row.time += cost.time;
    for (total, own) in row.traffic.iter_mut().zip(cost.traffic) {
        total.bytes += own.bytes;
        total.transfers += own.transfers;
    }
    let mut sizes = BTreeMap::new();
    for (item, direction, len, verdict) in cost.compared {
        let earlier = *sizes.entry((direction as usize, len)).and_modify(|n| *n += 1).or_default();
        let (items, label) = (&mut row.items[direction as usize], Label::new(&item, len, earlier));
        if items.len() == PROFILED_ITEMS && !items.contains_key(&label) {
            continue;
        }
        let tally = items.entry(label).or_default();
        tally.copies += 1;
        if verdict != Verdict::Needed {
            tally.unchanged += 1;
            tally.unchanged_bytes += len;
            tally.is_habit |= verdict == Verdict::UnchangedAgain;
        }
    }
}
