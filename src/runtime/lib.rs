//! OpenMP's device data environment, behind the entry points of libomptarget.
//!
//! | module | its one job |
//! |---|---|
//! | `entry` | The exported functions: they decode argument arrays into requests. |
//! | `context` | Runs requests on one device, atomically to other threads. |
//! | `environment` | Blocks, counts and attached pointers. |
//! | `schedule` | From requests and the environment to new blocks, copies and freed blocks. |
//! | `storage` | Slabs of device memory, and their pool. |
//! | `transfer` | Makes the copies, in as few transfers and waits as it can. |
//! | `observe` | `LIBOMPTARGET_INFO` and `OMP_MAP_PROFILE`. |
//! | `device` | What all that needs of a device. `libomptarget` provides it. |

#![deny(unsafe_code)]

mod abi;
mod bytes;
mod claims;
mod context;
mod device;
#[expect(unsafe_code, reason = "programs call it with raw pointers")]
mod entry;
mod environment;
#[cfg_attr(test, expect(dead_code, reason = "tests keep the system's allocator"))]
mod fault;
#[expect(unsafe_code, reason = "it reads and writes the program's memory")]
mod host;
#[expect(unsafe_code, reason = "it calls C")]
mod libomptarget;
mod observe;
mod request;
mod schedule;
mod sorted;
mod storage;
#[cfg(test)]
#[path = "../../runtime/tests/mod.rs"]
mod tests;
mod transfer;
mod tuning;
