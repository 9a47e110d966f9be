//! Makes a schedule's copies. A GPU charges for each wait and each transfer, so small pieces are
//! staged in pinned windows, neighbours move together, and everything is queued behind one wait.

mod detour;
mod large;
mod pack;
mod runs;
mod scatter;

use std::ops::Range;

use self::runs::Run;
use crate::abi::copy_rows::Record;
use crate::bytes::{Bytes, Rows};
use crate::device::{Device, Direction, Failed, Kernel, Transfer, Window};
use crate::schedule::Copies;
use crate::tuning::{
    TRANSFERS_PER_KERNEL, TRANSFERS_PER_KERNEL_AND_WAIT, WINDOW, WINDOW_GRAIN, WINDOWS,
};

/// The longest range of device addresses that a window can always be moved over.
const WINDOW_SPAN: usize = WINDOW - WINDOW_GRAIN;

/// The buffers through which one thread at a time copies to and from one device.
#[derive(Debug, Default)]
pub struct Staging {
    windows: Vec<Window>,
    /// The window to move when none fits.
    next_moved: usize,
    /// [`WINDOW_SPAN`] bytes on the device, for what is scattered and gathered.
    packed: Option<usize>,
    runs: Vec<Run>,
    records: Vec<Record>,
    queued: Vec<Transfer>,
    arriving: Vec<Arriving>,
}

/// Pieces that will be in a window once the queued transfers are done.
#[derive(Clone, Debug)]
struct Arriving {
    pieces: Range<usize>,
    /// Where the first will start.
    staged: usize,
    /// Whether its rows will follow each other, rather than lie as they do on the device.
    is_packed: bool,
}

impl Staging {
    /// Makes the copies in, runs the kernel, and makes the copies back.
    pub fn run(
        &mut self,
        device: &impl Device,
        inward: &mut Copies,
        kernel: Option<(&Kernel, &[usize])>,
        back: &mut Copies,
    ) -> Result<(), Failed> {
        runs::sort(inward);
        runs::sort(back);
        let worth_a_kernel =
            if kernel.is_some() { TRANSFERS_PER_KERNEL_AND_WAIT } else { TRANSFERS_PER_KERNEL };
        let mut batch =
            Batch { staging: self, device, back, kernel: None, busy: 0, worth_a_kernel };
        batch.add(Direction::In, inward)?;
        batch.kernel = kernel;
        batch.add(Direction::Back, back)?;
        batch.flush()
    }

    pub fn close(self, device: &impl Device) {
        self.windows.into_iter().for_each(|window| device.close_window(window));
        self.packed.into_iter().for_each(|address| device.free(address));
    }
}

/// Work that is queued for one wait.
struct Batch<'a, D> {
    staging: &'a mut Staging,
    device: &'a D,
    back: &'a Copies,
    /// It runs after the queued transfers in, and before those back.
    kernel: Option<(&'a Kernel, &'a [usize])>,
    /// A bit for each window that a queued transfer uses.
    busy: u32,
    /// How many short transfers it takes for scattering or gathering them to pay.
    worth_a_kernel: usize,
}

impl<D: Device> Batch<'_, D> {
    fn add(&mut self, direction: Direction, copies: &Copies) -> Result<(), Failed> {
        if copies.is_empty() {
            return Ok(());
        }
        let mut runs = std::mem::take(&mut self.staging.runs);
        runs::find(direction, copies, &mut runs);
        let sparse_cost: usize = runs.iter().filter_map(Run::cost_if_sparse).sum();
        let scatter = (sparse_cost >= self.worth_a_kernel).then(|| self.scatter_kernel()).flatten();
        let is_scattered = |run: &&Run| scatter.is_some() && run.cost_if_sparse().is_some();

        // Only these may write bytes that were not listed, so they go before the others.
        for run in runs.iter().filter(|run| !run.is_large() && !is_scattered(run)) {
            self.stage(direction, run, copies)?;
        }
        if let Some(scatter) = scatter {
            let pieces = runs.iter().filter(is_scattered).flat_map(|run| run.pieces.clone());
            self.scatter(direction, scatter, pieces, copies)?;
        }
        for run in runs.iter().filter(|run| run.is_large()) {
            self.flush()?;
            self.copy_large(direction, &copies.pieces[run.pieces.start])?;
        }
        self.staging.runs = runs;
        Ok(())
    }

    fn stage(&mut self, direction: Direction, run: &Run, copies: &Copies) -> Result<(), Failed> {
        let window = self.window_over(run.rows.span())?;
        let staged = self.staging.windows[window].host_address(run.rows.first.begin);
        let pieces = run.pieces.clone();
        match direction {
            Direction::In => pack::copy_run(direction, copies, pieces, staged, false),
            Direction::Back => {
                self.staging.arriving.push(Arriving { pieces, staged, is_packed: false })
            }
        }
        self.queue(direction, window, run.rows);
        Ok(())
    }

    fn queue(&mut self, direction: Direction, window: usize, rows: Rows) {
        self.staging.queued.push(Transfer { direction, window, rows });
        self.busy |= 1 << window;
    }

    /// The position of a window that stands for these device addresses.
    fn window_over(&mut self, bytes: Bytes) -> Result<usize, Failed> {
        let windows = &mut self.staging.windows;
        if let Some(fitting) =
            windows.iter().position(|w| Bytes::at(w.device, WINDOW).contains(bytes))
        {
            return Ok(fitting);
        }
        let position = match (windows.len() < WINDOWS).then(|| self.device.open_window()).flatten()
        {
            Some(new) => {
                windows.push(new);
                windows.len() - 1
            }
            None => {
                self.staging.next_moved += 1;
                self.staging.next_moved.checked_rem(windows.len()).ok_or(Failed)?
            }
        };
        if self.busy & 1 << position != 0 {
            self.flush()?;
        }
        self.staging.windows[position].device = bytes.begin - bytes.begin % WINDOW_GRAIN;
        Ok(position)
    }

    fn flush(&mut self) -> Result<(), Failed> {
        let kernel = self.kernel.take();
        self.flush_around(kernel)
    }

    fn flush_around(&mut self, kernel: Option<(&Kernel, &[usize])>) -> Result<(), Failed> {
        let Staging { windows, queued, arriving, .. } = self.staging;
        if kernel.is_some() || !queued.is_empty() {
            self.device.run(windows, queued, kernel)?;
        }
        for Arriving { pieces, staged, is_packed } in arriving.drain(..) {
            pack::copy_run(Direction::Back, self.back, pieces, staged, is_packed);
        }
        queued.clear();
        self.busy = 0;
        Ok(())
    }
}
