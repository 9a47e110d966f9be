//! Decides whether a copy was needed, from the digests of earlier copies of the same bytes.
//!
//! A kernel may write to anything, so the device's bytes are read before they are overwritten or
//! freed. Whatever is not known counts as changed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use super::digest::Digest;
use super::event::{Content, Parcel, Part};
use super::lock;
use crate::device::Device;
use crate::environment::{Block, Environment};
use crate::tuning::{COMPARED_BYTES, REMEMBERED_PARTS};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Needed,
    /// The bytes were the same as the time before.
    Unchanged,
    /// And as the time before that.
    UnchangedAgain,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    device: usize,
    begin: usize,
    len: usize,
}

#[derive(Default)]
struct Seen {
    /// What was last copied in, unless the device is known to have changed it.
    sent: Option<Digest>,
    /// Whether that was a repeat.
    was_unchanged: bool,
    /// Until its block is freed, the last copy either way.
    resident: Option<(Parcel, Digest)>,
}

struct History {
    seen: BTreeMap<Key, Seen>,
    /// The sum of their weights.
    weight: usize,
}

/// It is not locked while bytes are read. Claims keep two threads off the same ones.
static HISTORY: Mutex<History> = Mutex::new(History::EMPTY);

impl History {
    const EMPTY: Self = Self { seen: BTreeMap::new(), weight: 0 };
}

impl Key {
    fn of(device: usize, parcel: &Parcel) -> Self {
        Self { device, begin: parcel.begin(), len: parcel.len() }
    }

    fn take(self) -> Seen {
        let mut history = lock(&HISTORY);
        let seen = history.seen.remove(&self);
        history.weight -= seen.as_ref().map_or(0, Seen::weight);
        seen.unwrap_or_default()
    }

    fn put(self, seen: Seen) {
        let mut history = lock(&HISTORY);
        if history.weight > REMEMBERED_PARTS {
            *history = History::EMPTY;
        }
        history.weight += seen.weight();
        history.weight -= history.seen.insert(self, seen).as_ref().map_or(0, Seen::weight);
    }
}

impl Seen {
    /// Roughly its memory, in parts.
    fn weight(&self) -> usize {
        let parcel = self.resident.as_ref().map(|(parcel, _)| parcel);
        8 + parcel.map_or(0, |parcel| parcel.parts.len() + parcel.pointers.len())
    }
}

fn is_compared(parcel: &Parcel) -> bool {
    parcel.content == Content::Mapped && parcel.len() >= COMPARED_BYTES
}

/// The copy has not been made yet.
pub fn copy_in(number: usize, parcel: &Parcel, device: &impl Device) -> Option<Verdict> {
    let key = is_compared(parcel).then(|| Key::of(number, parcel))?;
    let (seen, digest) = (key.take(), Digest::on_host(parcel));
    let is_unchanged = seen.sent == Some(digest)
        && (seen.resident.is_none() || Digest::on_device(parcel, device) == Some(digest));
    let resident = Some((parcel.clone(), digest));
    key.put(Seen { sent: Some(digest), was_unchanged: is_unchanged, resident });
    Some(match (is_unchanged, seen.was_unchanged) {
        (false, _) => Verdict::Needed,
        (true, false) => Verdict::Unchanged,
        (true, true) => Verdict::UnchangedAgain,
    })
}

/// What the host has before a copy back.
pub fn before_copy_back(parcel: &Parcel) -> Option<Digest> {
    is_compared(parcel).then(|| Digest::on_host(parcel))
}

/// A result that a kernel works out afresh in a new block is needed, even if the host has it.
pub fn after_copy_back(number: usize, parcel: &Parcel, before: Digest, is_last: bool) -> Verdict {
    let key = Key::of(number, parcel);
    let (seen, digest) = (key.take(), Digest::on_host(parcel));
    let last_copied = seen.resident.as_ref().map(|&(_, digest)| digest);
    let is_unchanged = digest == before && last_copied == Some(digest);
    let sent = seen.sent.filter(|&sent| sent == digest);
    key.put(Seen { sent, resident: (!is_last).then(|| (parcel.clone(), digest)), ..seen });
    if is_unchanged { Verdict::Unchanged } else { Verdict::Needed }
}

/// What holds attached pointers often has one map type with their pointees, through a mapper. So
/// its copy back is needless only if all of the directive's are.
pub fn excuse_holders(back: &[Parcel], verdicts: &mut [Option<Verdict>]) {
    if verdicts.iter().any(|&verdict| verdict != Some(Verdict::Unchanged)) {
        let holders = back.iter().zip(verdicts).filter(|(parcel, _)| !parcel.pointers.is_empty());
        holders.for_each(|(_, verdict)| *verdict = verdict.and(Some(Verdict::Needed)));
    }
}

/// Looks at what the device has made of the parcels that begin in these ascending blocks, except
/// those that are `coming_back`. The blocks have left the environment, and have their memory.
pub fn before_free(
    number: usize,
    freed: &[Block],
    coming_back: &[Parcel],
    environment: &Environment,
    device: &impl Device,
) {
    let coming_back: BTreeSet<_> = coming_back.iter().map(|each| Key::of(number, each)).collect();
    let (history, mut keys) = (lock(&HISTORY), Vec::new());
    for block in freed {
        let key = |begin| Key { device: number, begin, len: 0 };
        let inside = history.seen.range(key(block.bytes.begin)..key(block.bytes.end));
        keys.extend(inside.filter(|(_, seen)| seen.resident.is_some()).map(|(&key, _)| key));
    }
    drop(history);

    // Other blocks of a deep copy may have gone earlier.
    let is_in_place = |part: &Part| {
        let span = part.host.span();
        let next = freed.get(freed.partition_point(|block| block.bytes.end <= span.begin));
        next.into_iter()
            .chain(environment.find(span))
            .any(|block| block.bytes.contains(span) && block.translate(span.begin) == part.device)
    };
    for key in keys.into_iter().filter(|key| !coming_back.contains(key)) {
        let mut seen = key.take();
        let resident = seen.resident.take().filter(|(it, _)| it.parts.iter().all(is_in_place));
        seen.sent = seen.sent.filter(|&sent| {
            resident.is_some_and(|(parcel, _)| Digest::on_device(&parcel, device) == Some(sent))
        });
        key.put(seen);
    }
}
