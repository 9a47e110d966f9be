//! An executable model of the device data environment of OpenMP 5.2 (sections 5.8 and 13.5 to
//! 13.9), which shares no code with the planner. It works on bytes and plain addresses.
//!
//! Where more than one outcome is right, the model takes the one that the runtime shows. Besides
//! the choices that OpenMP leaves open, it grants the library these liberties:
//!
//! 1. A directive whose list is built at run time (a mapper on an array, an iterator, a recursive
//!    mapper) may attach a pointer when pointer and pointee were both present already.
//! 2. On `target`, each pointer on the way to a listed pointee of a variable that the region uses
//!    is mapped `to`.
//! 3. A pointer that a mapper follows gets storage even if the mapper does not list it. An array
//!    with a mapper is one block, which may hold its unlisted members too.
//! 4. The bytes between listed members of one struct are present, with unspecified values. On
//!    `target`, so are those between listed parts of one array.
//! 5. Disjoint or empty list items that lie in one block, which was present already, may each
//!    change its count. If that frees the block they need not be copied back, except by
//!    `target exit data` from a count of 1.
//! 6. In a list that is built at run time, adjacent pieces may share a block.
//! 7. An update that copies the same bytes back twice may read bounds after it has overwritten them.
//! 8. A pointer that a mapper follows at run time need not be copied back, attached or not.
//!
//! Programs that break OpenMP's rules are left out, and so are those in which an unrelated item
//! starts between two parts that the library joins at run time. It leaves such parts apart.

mod captures;
mod environment;
mod mapping;
mod paths;
mod pieces;

pub use captures::{Expected, expected_capture};
pub use environment::{Block, Bytes, Environment, Taken};
pub use mapping::Mapping;
pub use pieces::fits_the_data;
