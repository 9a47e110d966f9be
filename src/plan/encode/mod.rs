//! From units to entries, and the steps that put them in the list. Only this stage knows the flag
//! bits and MEMBER_OF positions.

mod directive;
mod encoder;
mod entries;
mod stock;
mod tables;
#[cfg(test)]
mod tests;

pub(super) use directive::directive;
pub(crate) use tables::failure_text;
