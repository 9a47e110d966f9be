//! An executable model of the device data environment of OpenMP 5.2 (sections 5.8 and 13.5 to
//! 13.9), which shares no code with the planner. It works on bytes and plain addresses.
//!
//! It grants the library one liberty. A list that is built at run time (a mapper on an array, an
//! iterator, a recursive mapper) may take a pointer for attached when pointer and pointee are both
//! present already. So an exit need not copy such a pointer back.
//!
//! In two places the runtime cannot be made to do as OpenMP says, and the model allows what it does:
//!
//! - Disjoint items in one block that was present already may each change its count.
//! - A copy back may give its old value to an attached pointer that the host has changed since.
//!
//! OpenMP does not say which unlisted bytes get storage. The model holds the library to these:
//!
//! - The bytes between listed members of one struct. On `target`, those between parts of one array.
//! - On `target`, each pointer on the way to a listed pointee of a variable that the region uses.
//! - Each pointer that a mapper follows, and the unlisted members in an array that has a mapper.
//!
//! Adjacent pieces of a run-time list may share a block. Wherever else more than one outcome is
//! right, the model takes the one that the runtime shows. Programs that break OpenMP's rules are
//! left out.

mod captures;
mod environment;
mod mapping;
mod paths;
mod pieces;

pub use captures::{Expected, expected_capture};
pub use environment::{Block, Bytes, Environment, INFINITE, Taken};
pub use mapping::Mapping;
pub use pieces::fits_the_data;
