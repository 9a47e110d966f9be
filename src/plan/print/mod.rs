//! A plan as a table that a person can read.

mod names;
mod table;
