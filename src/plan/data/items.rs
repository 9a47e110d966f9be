//! The list items of a directive and of the mappers that it uses.

use std::fmt::Write;

use smallvec::SmallVec;

use crate::clause::Item;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ItemId(u32);

impl ItemId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

pub(crate) type ItemIds = SmallVec<[ItemId; 4]>;

#[derive(Clone, Debug)]
pub(crate) struct Items(pub Vec<Item>);

impl Items {
    pub fn add(&mut self, item: Item) -> ItemId {
        self.0.push(item);
        ItemId(self.0.len() as u32 - 1)
    }

    /// Appends the text of the first `most` of these: `a, b and 3 more`.
    pub fn write(&self, text: &mut String, ids: &[ItemId], most: usize) {
        for (position, &id) in ids.iter().take(most).enumerate() {
            *text += if position > 0 { ", " } else { "" };
            _ = write!(text, "{}", self[id]);
        }
        if ids.len() > most {
            _ = write!(text, " and {} more", ids.len() - most);
        }
    }
}

impl std::ops::Index<ItemId> for Items {
    type Output = Item;

    fn index(&self, id: ItemId) -> &Item {
        &self.0[id.index()]
    }
}
