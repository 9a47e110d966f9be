//! Copies that are too long for one window.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread;

use super::Batch;
use crate::device::{Device, Direction, Failed};
use crate::host;
use crate::schedule::Piece;
use crate::tuning::{BYTES_PER_STAGING_THREAD, STAGING_THREADS, WINDOW};

impl<D: Device> Batch<'_, D> {
    /// A driver stages pageable memory on one thread. Several of ours, each with a window, do it
    /// faster; fewer do not. Nothing may be queued.
    pub(super) fn copy_large(&mut self, direction: Direction, piece: &Piece) -> Result<(), Failed> {
        let (device, windows, bytes) = (self.device, &mut self.staging.windows, piece.rows.first);
        let threads = (bytes.len() / BYTES_PER_STAGING_THREAD).min(*STAGING_THREADS.end());
        let threads = threads.min(device.staging_threads());
        if STAGING_THREADS.contains(&threads) {
            windows.extend((windows.len()..threads).map_while(|_| device.open_window()));
        }
        if !STAGING_THREADS.contains(&threads.min(windows.len())) {
            return device.copy(direction, piece.host, bytes.begin, bytes.len());
        }

        let (next, has_failed) = (AtomicUsize::new(0), AtomicBool::new(false));
        let work = |staged: usize| {
            let offsets = std::iter::repeat_with(|| next.fetch_add(WINDOW, Relaxed));
            for offset in offsets.take_while(|&offset| offset < bytes.len()) {
                let (host, len) = (piece.host + offset, WINDOW.min(bytes.len() - offset));
                if direction == Direction::In {
                    host::copy(staged, host, len);
                }
                if device.copy(direction, staged, bytes.begin + offset, len).is_err() {
                    return has_failed.store(true, Relaxed);
                }
                if direction == Direction::Back {
                    host::copy(host, staged, len);
                }
            }
        };
        thread::scope(|scope| {
            for window in windows.iter().take(threads).skip(1) {
                // If a thread cannot start, the others take its share.
                _ = thread::Builder::new().spawn_scoped(scope, || work(window.host));
            }
            work(windows[0].host);
        });
        if has_failed.into_inner() { Err(Failed) } else { Ok(()) }
    }
}
