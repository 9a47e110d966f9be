//! From byte ranges to units. Ranges that must share a block on the device form a [`Unit`]: one
//! combined piece that takes the count, and as few members as will make the copies.

mod arguments;
mod attach;
mod copies;
mod directive;
mod group;
mod merged;
mod merger;
mod placement;
mod siblings;
mod stock;
#[cfg(test)]
pub(super) mod tests;
mod unit;
mod update;

pub(super) use directive::directive;
pub(super) use merged::{Argument, ArgumentKind, Attachment, Merged, MergedScope, Unit};
