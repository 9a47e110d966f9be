//! Gives each copied byte back to its list item. Pieces have no names, and neighbours are merged.

use std::collections::HashMap;

use super::event::{Content, Parcel, Part};
use super::text::Names;
use crate::bytes::{Bytes, Rows};
use crate::device::Direction;
use crate::fault::Name;
use crate::request::Requests;
use crate::schedule::{Piece, Schedule};

/// Tells an item from the directive's others. Where there are no names, its base does.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Owner {
    content: Content,
    name: usize,
    base: usize,
}

impl Owner {
    const NONE: Self = Self { content: Content::Pointers, name: 0, base: 0 };

    fn new(content: Content, name: Name, base: usize) -> Self {
        Self { content, name: name.0, base: if name == Name(0) { base } else { 0 } }
    }
}

struct Owners {
    /// Disjoint, ascending host bytes. Of items that overlap, the first has the common bytes.
    spans: Vec<(Bytes, Owner)>,
    /// By their first bytes, since the spans of strided items interleave.
    strided: HashMap<usize, Owner>,
    /// By device bytes.
    privates: Vec<(Bytes, Owner)>,
}

impl Owners {
    fn new(direction: Direction, requests: &Requests, schedule: &Schedule) -> Self {
        let maps = requests.maps.iter().filter(|map| map.ty.has(direction.bit()));
        let maps = maps.map(|map| (map.bytes, Owner::new(Content::Mapped, map.name, map.base)));
        let strided = (requests.strided.iter().filter(|each| each.ty.has(direction.bit())))
            .map(|each| (each.rows.span(), Owner::new(Content::Mapped, each.name, 0)));
        let (mut spans, mut done): (Vec<_>, _) = (maps.chain(strided.clone()).collect(), 0);
        spans.sort_by_key(|(bytes, _)| bytes.begin);
        spans.retain_mut(|(bytes, _)| {
            bytes.begin = bytes.begin.max(done);
            done = done.max(bytes.end);
            !bytes.is_empty()
        });
        let privates = schedule.private_copies().map(|(block, name)| {
            let owner = Owner::new(Content::Private, name, block.base);
            (Bytes::at(block.device, block.bytes.len()), owner)
        });
        let strided = strided.map(|(span, owner)| (span.begin, owner)).collect();
        Self { spans, strided, privates: privates.collect() }
    }

    /// Calls `add` with the piece's host bytes, item by item.
    fn split(&self, piece: &Piece, mut add: impl FnMut(Owner, Rows)) {
        let rows = Rows { first: Bytes::at(piece.host, piece.rows.first.len()), ..piece.rows };
        if let Some(&(_, owner)) = self.privates.iter().find(|it| it.0.contains(piece.rows.first)) {
            return add(owner, rows);
        }
        let later = &self.spans[self.spans.partition_point(|(span, _)| span.end <= piece.host)..];
        if rows.count > 1 {
            let owner = self.strided.get(&piece.host).or(later.first().map(|(_, owner)| owner));
            return add(*owner.unwrap_or(&Owner::NONE), rows);
        }
        let mut rest = rows.first;
        let mut add_until = |end: usize, owner| {
            let bytes = Bytes { end: end.min(rest.end), ..rest };
            if !bytes.is_empty() {
                add(owner, Rows::one(bytes));
                rest.begin = bytes.end;
            }
        };
        for &(span, owner) in later.iter().take_while(|(span, _)| span.begin < rows.first.end) {
            add_until(span.begin, Owner::NONE);
            add_until(span.end, owner);
        }
        add_until(rows.first.end, Owner::NONE);
    }
}

pub fn parcels(
    direction: Direction,
    requests: &Requests,
    schedule: &Schedule,
    names: &mut Names,
) -> Vec<Parcel> {
    let copies = if direction == Direction::In { &schedule.inward } else { &schedule.back };
    if copies.is_empty() {
        return Vec::new();
    }
    let owners = Owners::new(direction, requests, schedule);
    let (mut parcels, mut positions) = (Vec::new(), HashMap::new());
    for piece in &copies.pieces {
        let pointers = &copies.pointers[piece.pointers.start as usize..piece.pointers.end as usize];
        owners.split(piece, |owner, host| {
            let position = *positions.entry(owner).or_insert_with(|| {
                let (content, item) = (owner.content, names.item(Name(owner.name)));
                parcels.push(Parcel { direction, content, item, parts: vec![], pointers: vec![] });
                parcels.len() - 1
            });
            let parcel: &mut Parcel = &mut parcels[position];
            let device = piece.rows.first.begin + (host.first.begin - piece.host);
            parcel.parts.push(Part { host, device, allocation: piece.allocation });
            let own = &pointers[pointers.partition_point(|each| each.pointer < host.first.begin)..];
            let own = own.iter().map(|each| each.pointer);
            parcel.pointers.extend(own.take_while(|&pointer| pointer < host.first.end));
        });
    }
    for parcel in &mut parcels {
        parcel.parts.sort_by_key(|part| part.device);
        parcel.pointers.sort_unstable();
    }
    parcels
}
