//! Which way bytes are copied, and when.

bitflags::bitflags! {
    /// The copies that some bytes need. Each direction has its own `always`, since
    /// `map(always, to: a) map(from: a)` asks for it in only one.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub(crate) struct Motion: u8 {
        const TO = 1;
        const FROM = 2;
        const ALWAYS_TO = 4;
        const ALWAYS_FROM = 8;
    }
}

impl Motion {
    pub fn moves_in(self) -> bool {
        self.intersects(Self::TO | Self::ALWAYS_TO)
    }

    pub fn moves_out(self) -> bool {
        self.intersects(Self::FROM | Self::ALWAYS_FROM)
    }

    pub fn is_always(self) -> bool {
        self.intersects(Self::ALWAYS_TO | Self::ALWAYS_FROM)
    }
}
