//! An executable model of the device data environment of OpenMP 5.2 (sections 5.8 and 13.5 to
//! 13.9), which shares no code with the planner. It works on bytes and plain addresses.
//!
//! OpenMP does not say which unlisted bytes get storage. The model holds the library to these:
//!
//! - The bytes between listed members of one struct. On `target`, those between parts of one array.
//! - On `target`, each pointer on the way to a listed pointee of a variable that the region uses.
//!   The other pointers on the way may get storage.
//! - Each pointer that a mapper follows, and the unlisted members in an array that has a mapper.
//! - A struct that enters without some of its pointers keeps room. What later directives add there
//!   becomes blocks of their own, which lie on the device as they do on the host.
//!
//! Nor does it say whether a zero-length section changes a count, whether a block between listed
//! members does, or whether adjacent pieces of a run-time list share a block. Wherever more than one
//! outcome is right, the model takes the one that the runtime shows. Programs that break OpenMP's
//! rules are left out, but updates and releases act on whatever parts of their items are present.

mod captures;
mod directives;
mod environment;
mod mapping;
mod paths;
mod pieces;
mod ranges;

pub use captures::{Expected, expected_capture};
pub use directives::Taken;
pub use environment::{Block, Bytes, Environment, INFINITE};
pub use mapping::Mapping;
pub use pieces::fits_the_data;
pub use ranges::overlap;
