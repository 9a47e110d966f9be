//! The rules for libomptarget with no runtime of ours in front of it. It takes a list one entry at
//! a time and knows nothing of placement, so order and counts matter here and nowhere else.

mod adapt;
mod axes;
mod order;

pub(super) use adapt::adapt;
