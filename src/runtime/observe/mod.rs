//! Shows a program's author what its directives do.
//!
//! While anything is to be shown, a directive carries a [`Record`]. `Context` fills it with events,
//! and `info` and `profile` read those. Otherwise it carries `()`, which compiles to nothing.
//!
//! | module | its one job |
//! |---|---|
//! | `switches` | What has been asked for. |
//! | `record`, `event` | Turns schedules into events, and hands them on. |
//! | `items` | Which list item each copied byte belongs to. |
//! | `counting` | Counts a device's transfers. |
//! | `origins` | Which directive and item made each block. |
//! | `text` | Names and locations, as text of our own. |
//! | `info` | The lines of `LIBOMPTARGET_INFO`. |
//! | `digest`, `history` | Whether a copy changed anything. |
//! | `profile`, `report` | The totals of `OMP_MAP_PROFILE`, and their printed form. |

mod counting;
mod digest;
mod event;
mod history;
pub mod info;
mod items;
mod origins;
mod profile;
mod record;
mod report;
pub mod switches;
mod text;

pub use event::{Action, Call};
pub use origins::remove_reached;
pub use record::Record;
pub use report::print_report;
pub use text::Place;

use std::io::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::device::{Device, Failed, Kernel};
use crate::environment::Environment;
use crate::request::Requests;
use crate::schedule::Schedule;
use crate::transfer::Staging;

/// What `Context` tells of a directive. The device is locked, except during the copies.
pub trait Observer {
    fn entered(&mut self, _: &Requests, _: &Schedule, _: &Environment) {}

    fn exiting(&mut self, _: &Requests, _: &Environment) {}

    /// The removed blocks still have their device memory, and their copies back may be yet to come.
    fn exited(&mut self, _: &Requests, _: &Schedule, _: &Environment, _: &impl Device) {}

    /// Makes the schedule's copies, around the kernel if there is one.
    #[inline(always)]
    fn transfer(
        &mut self,
        _: &Requests,
        schedule: &mut Schedule,
        kernel: Option<&Kernel>,
        staging: &mut Staging,
        device: &impl Device,
    ) -> Result<(), Failed> {
        transfer(schedule, kernel, staging, device)
    }
}

impl Observer for () {}

#[inline(always)]
fn transfer(
    Schedule { inward, back, arguments, .. }: &mut Schedule,
    kernel: Option<&Kernel>,
    staging: &mut Staging,
    device: &impl Device,
) -> Result<(), Failed> {
    staging.run(device, inward, kernel.map(|kernel| (kernel, &arguments[..])), back)
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// In one piece, so that other threads' lines do not get in between.
fn print(text: &str) {
    _ = std::io::stderr().write_all(text.as_bytes());
}
