//! A device that counts the transfers which it passes on.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::device::{Device, Direction, Failed, Kernel, Transfer, Window};

pub struct Counting<'a, D> {
    device: &'a D,
    /// By direction. Several threads stage a large copy.
    transfers: [AtomicUsize; 2],
}

impl<'a, D> Counting<'a, D> {
    pub fn new(device: &'a D) -> Self {
        Self { device, transfers: Default::default() }
    }

    pub fn transfers(&self, direction: Direction) -> usize {
        self.transfers[direction as usize].load(Relaxed)
    }
}

impl<D: Device> Device for Counting<'_, D> {
    fn copy(
        &self,
        direction: Direction,
        host: usize,
        device: usize,
        len: usize,
    ) -> Result<(), Failed> {
        self.transfers[direction as usize].fetch_add(1, Relaxed);
        self.device.copy(direction, host, device, len)
    }

    fn run(
        &self,
        windows: &mut [Window],
        transfers: &[Transfer],
        kernel: Option<(&Kernel, &[usize])>,
    ) -> Result<(), Failed> {
        for each in transfers {
            self.transfers[each.direction as usize].fetch_add(each.rows.count, Relaxed);
        }
        self.device.run(windows, transfers, kernel)
    }

    fn allocate(&self, len: usize) -> Option<usize> {
        self.device.allocate(len)
    }

    fn free(&self, address: usize) {
        self.device.free(address);
    }

    fn open_window(&self) -> Option<Window> {
        self.device.open_window()
    }

    fn close_window(&self, window: Window) {
        self.device.close_window(window);
    }

    fn copy_rows_kernel(&self) -> Option<usize> {
        self.device.copy_rows_kernel()
    }

    fn staging_threads(&self) -> usize {
        self.device.staging_threads()
    }
}
