//! A device that panics at anything that a real one might get wrong in silence.
//!
//! Its addresses are no host's, and are never used twice. Allocations touch, are aligned no better
//! than they must be, and start out poisoned. An access must stay inside one of them.

use std::collections::BTreeMap;
use std::ptr::{with_exposed_provenance, with_exposed_provenance_mut};
#[cfg(not(loom))]
use std::sync::Mutex;

#[cfg(loom)]
use loom::sync::Mutex;

use crate::abi::copy_rows::Record;
use crate::bytes::Bytes;
use crate::device::{Device, Direction, Failed, Kernel, Transfer, Window};
use crate::host;
use crate::storage::GRAIN;
use crate::tuning::WINDOW;

const POISON: u8 = 0xA5;
const COPY_ROWS: usize = 1;

pub struct Options {
    pub has_copy_rows: bool,
    pub memory_limit: usize,
    pub window_limit: usize,
    pub staging_threads: usize,
    /// Called with the length of each transfer before it is made. It may block, or refuse.
    pub before_transfer: Box<dyn Fn(usize) -> Result<(), Failed> + Send + Sync>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            has_copy_rows: true,
            memory_limit: usize::MAX,
            window_limit: usize::MAX,
            staging_threads: 1,
            before_transfer: Box::new(|_| Ok(())),
        }
    }
}

/// What a GPU would charge for. Each row of a transfer counts as one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Costs {
    /// Windows too.
    pub allocations: usize,
    pub frees: usize,
    pub transfers_in: usize,
    pub transfers_back: usize,
    pub copy_rows: usize,
    pub waits: usize,
}

#[derive(Default)]
struct State {
    allocations: BTreeMap<usize, Vec<u8>>,
    allocated_ever: usize,
    allocated: usize,
    windows: BTreeMap<usize, Memory>,
    costs: Costs,
}

impl State {
    fn bytes(&mut self, bytes: Bytes) -> &mut [u8] {
        let allocation = self.allocations.range_mut(..=bytes.begin).next_back();
        let inside = allocation.and_then(|(at, all)| all.get_mut(bytes.begin - at..bytes.end - at));
        inside.unwrap_or_else(|| panic!("{bytes:?} is not inside one allocation"))
    }

    fn copy_rows(&mut self, records: usize, count: usize) {
        self.costs.copy_rows += 1;
        assert!(records.is_multiple_of(align_of::<Record>()));
        let records = self.bytes(Bytes::at(records, count * size_of::<Record>())).to_vec();
        for record in records.chunks(size_of::<Record>()) {
            // SAFETY: any bytes are a record.
            let record = unsafe { record.as_ptr().cast::<Record>().read_unaligned() };
            for row in 0..record.rows {
                let at = |first: u64, stride: u64| {
                    Bytes::at((first + row * stride) as usize, record.row_bytes as usize)
                };
                let row = self.bytes(at(record.from, record.from_stride)).to_vec();
                self.bytes(at(record.to, record.to_stride)).copy_from_slice(&row);
            }
        }
    }
}

pub struct Fake {
    options: Options,
    state: Mutex<State>,
}

impl Fake {
    pub fn new(options: Options) -> Self {
        Self { options, state: Mutex::new(State::default()) }
    }

    fn with<T>(&self, body: impl FnOnce(&mut State) -> T) -> T {
        body(&mut self.state.lock().unwrap())
    }

    pub fn with_bytes<T>(&self, bytes: Bytes, body: impl FnOnce(&mut [u8]) -> T) -> T {
        self.with(|state| body(state.bytes(bytes)))
    }

    pub fn allocated(&self) -> usize {
        self.with(|state| state.allocated)
    }

    pub fn windows(&self) -> usize {
        self.with(|state| state.windows.len())
    }

    /// Those since the last call.
    pub fn take_costs(&self) -> Costs {
        self.with(|state| std::mem::take(&mut state.costs))
    }

    fn transfer(&self, direction: Direction, host: usize, on_device: Bytes) -> Result<(), Failed> {
        assert!(!on_device.is_empty());
        (self.options.before_transfer)(on_device.len())?;
        self.with(|state| {
            let device = state.bytes(on_device).as_mut_ptr().expose_provenance();
            let (count, to, from) = match direction {
                Direction::In => (&mut state.costs.transfers_in, device, host),
                Direction::Back => (&mut state.costs.transfers_back, host, device),
            };
            host::copy(to, from, on_device.len());
            *count += 1;
        });
        Ok(())
    }
}

impl Device for Fake {
    fn allocate(&self, len: usize) -> Option<usize> {
        assert!(len > 0);
        self.with(|state| {
            if len > self.options.memory_limit - state.allocated {
                return None;
            }
            let address = (1 << 60) + GRAIN + state.allocated_ever;
            state.allocations.insert(address, vec![POISON; len]);
            state.allocated_ever += len.next_multiple_of(GRAIN);
            state.allocated += len;
            state.costs.allocations += 1;
            Some(address)
        })
    }

    fn free(&self, address: usize) {
        self.with(|state| {
            state.allocated -= state.allocations.remove(&address).expect("it is allocated").len();
            state.costs.frees += 1;
        });
    }

    fn open_window(&self) -> Option<Window> {
        self.with(|state| {
            let memory =
                (state.windows.len() < self.options.window_limit).then(|| Memory::new(WINDOW))?;
            let host = memory.bytes.begin;
            state.windows.insert(host, memory);
            state.costs.allocations += 1;
            Some(Window { host, allocation: host, device: 0, announced: None })
        })
    }

    fn close_window(&self, window: Window) {
        self.with(|state| state.windows.remove(&window.host).expect("it is open"));
    }

    fn copy(&self, direction: Direction, host: usize, at: usize, len: usize) -> Result<(), Failed> {
        self.transfer(direction, host, Bytes::at(at, len))?;
        self.with(|state| state.costs.waits += 1);
        Ok(())
    }

    fn run(
        &self,
        windows: &mut [Window],
        transfers: &[Transfer],
        kernel: Option<(&Kernel, &[usize])>,
    ) -> Result<(), Failed> {
        let transfer_all = |direction| {
            transfers.iter().filter(|each| each.direction == direction).try_for_each(|each| {
                let window = windows[each.window];
                assert!(Bytes::at(window.device, WINDOW).contains(each.rows.span()));
                (each.rows.iter()).try_for_each(|row| {
                    self.transfer(direction, window.host_address(row.begin), row)
                })
            })
        };
        transfer_all(Direction::In)?;
        match kernel {
            Some((Kernel { id: COPY_ROWS, .. }, arguments)) => {
                self.with(|state| state.copy_rows(arguments[0], arguments[1]));
            }
            // SAFETY: `with_kernel` made the id, and has not returned.
            Some((kernel, arguments)) => unsafe {
                (*with_exposed_provenance_mut::<Body<'_>>(kernel.id))(arguments);
            },
            None => {}
        }
        transfer_all(Direction::Back)?;
        self.with(|state| state.costs.waits += 1);
        Ok(())
    }

    fn copy_rows_kernel(&self) -> Option<usize> {
        self.options.has_copy_rows.then_some(COPY_ROWS)
    }

    fn staging_threads(&self) -> usize {
        self.options.staging_threads
    }
}

pub type Body<'a> = &'a mut dyn FnMut(&[usize]);

/// Makes a closure a kernel for as long as `launch` runs.
pub fn with_kernel<T>(mut body: Body<'_>, launch: impl FnOnce(&Kernel) -> T) -> T {
    launch(&Kernel { id: (&raw mut body).expose_provenance(), ..Kernel::default() })
}

pub fn word_at(address: usize) -> Bytes {
    Bytes::at(address, size_of::<usize>())
}

/// Host memory that the runtime may read and write by address.
pub struct Memory {
    pub bytes: Bytes,
    _owner: Vec<u8>,
}

impl Memory {
    pub fn new(len: usize) -> Self {
        let mut owner = vec![!POISON; len];
        Self { bytes: Bytes::at(owner.as_mut_ptr().expose_provenance(), len), _owner: owner }
    }

    /// No directive may run meanwhile.
    pub fn contents(&self) -> &[u8] {
        // SAFETY: the vector is there.
        unsafe {
            std::slice::from_raw_parts(with_exposed_provenance(self.bytes.begin), self.bytes.len())
        }
    }

    pub fn fill(&mut self, contents: &[u8]) {
        assert_eq!(contents.len(), self.bytes.len());
        host::copy(self.bytes.begin, contents.as_ptr().expose_provenance(), contents.len());
    }
}
