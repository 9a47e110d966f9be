//! Short ways to write directives.

use crate::abi::MapType;
use crate::bytes::{Bytes, Rows};
use crate::context::Directive;
use crate::fault::Name;
use crate::request::{Argument, Attach, Map, Requests, Strided, When};

pub const ALLOC: MapType = MapType::NONE;
pub const TO: MapType = MapType::TO;
pub const FROM: MapType = MapType::FROM;
pub const TOFROM: MapType = MapType(TO.0 | FROM.0);

pub fn maps(all: impl IntoIterator<Item = Bytes>, ty: MapType) -> Requests {
    all.into_iter().fold(Requests::default(), |requests, bytes| requests.map(bytes, ty))
}

pub fn map(bytes: Bytes, ty: MapType) -> Requests {
    maps([bytes], ty)
}

impl Requests {
    pub fn map(mut self, bytes: Bytes, ty: MapType) -> Self {
        self.maps.push(Map { bytes, base: bytes.begin, ty, name: Name(bytes.begin) });
        self
    }

    pub fn rows(mut self, rows: Rows, ty: MapType) -> Self {
        self.strided.push(Strided { rows, ty, name: Name(rows.first.begin) });
        self
    }

    pub fn attach(mut self, pointer: usize, pointee: Bytes) -> Self {
        self.attaches.push(Attach { pointer, pointee, when: When::New });
        self
    }

    pub fn argument(mut self, inside: Bytes) -> Self {
        self.arguments.push(Argument::Translated { base: inside.begin, inside });
        self
    }

    pub fn room(mut self, bytes: Bytes) -> Self {
        self.rooms.push(bytes);
        self
    }

    pub fn directive(&self) -> Directive {
        Directive { requests: self.clone(), ..Directive::default() }
    }
}
