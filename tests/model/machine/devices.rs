//! The runtime's devices: their kernels, their tables and their memory.

use std::cell::Cell;
use std::ffi::c_void;
use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::{Read, Seek};
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::process::Command;

use omp_map::RuntimeVersion;
use omp_map::clause::{Directive, MapType, Place};
use omp_map::device::{Arch, Image, Offload, Requires};
use omp_map::exec::Runtime;
use omp_map::layout::{CHAR, Scalar, Types};
use omp_map::plan::{Plan, Planner};
use omp_map_tests::{Program, Result, runtime_19};

use crate::program::ARENA;
use crate::spec::{Block, Bytes, INFINITE};

/// How many of the host plugin's devices the programs use.
pub const DEVICES: usize = 2;

const MOST_PARAMETERS: usize = 8;

type KernelBody<'a> = &'a dyn Fn(*const u64);

/// What every kernel calls, with its parameters.
extern "C" fn in_kernel(body: &Cell<*const c_void>, parameters: *const u64) {
    // SAFETY: `Machine::with_kernel` set it, and has not returned.
    unsafe { (*body.get().cast::<KernelBody<'_>>())(parameters) }
}

/// Host or device memory. The host plugin's devices are in this process.
pub fn memory_at(range: Range<u64>) -> &'static mut [u8] {
    // SAFETY: callers name only the arena and what the runtime allocated, and drop the slice before
    // they call the runtime again.
    unsafe {
        std::slice::from_raw_parts_mut(range.start as *mut u8, (range.end - range.start) as usize)
    }
}

pub struct Machine {
    pub runtime: &'static Runtime,
    /// Whether programs require unified shared memory.
    pub is_unified: bool,
    /// The id of the kernel for each number of parameters.
    kernels: Vec<u64>,
    body: &'static Cell<*const c_void>,
    /// Where the C library's standard output goes.
    output: File,
    /// Deletes the block at an address from a device.
    delete: Plan,
}

impl Machine {
    /// Takes over standard output, to which the runtime prints its tables.
    pub fn new(version: RuntimeVersion, is_unified: bool) -> Result<Self> {
        let runtime = &*Box::leak(Box::new(match version {
            // SAFETY: `make test` puts that version there.
            RuntimeVersion::V19 => unsafe {
                Runtime::load_from(runtime_19().join("libomptarget.so"), version)
            },
            _ => Runtime::load(version),
        }?));
        let body = &*Box::leak(Box::new(Cell::new(std::ptr::null())));
        let mut offload = Offload::new("model", &target_lexicon::HOST, version);
        if is_unified {
            offload.require(Requires::UNIFIED_SHARED_MEMORY)?;
        }
        let kernels: omp_map::Result<Vec<_>> =
            (0..=MOST_PARAMETERS).map(|n| offload.named_kernel(&format!("kernel{n}"), n)).collect();
        // SAFETY: the image holds only those kernels, and there is no other thread.
        let registration = unsafe { runtime.register(&offload, &[image(body)?]) }?;
        let registration = Box::leak(Box::new(registration));
        let kernels =
            kernels?.iter().map(|k| registration.kernel_id(k)).collect::<omp_map::Result<_>>()?;

        let (output, size) = (tempfile::tempfile()?, (ARENA.end - ARENA.start) as usize);
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED_NOREPLACE;
        // SAFETY: the mapping replaces nothing, and nothing else here prints to standard output.
        unsafe {
            let arena = libc::mmap(
                ARENA.start as _,
                size,
                libc::PROT_READ | libc::PROT_WRITE,
                flags,
                -1,
                0,
            );
            assert_eq!(arena as u64, ARENA.start, "the arena's addresses are taken");
            libc::dup2(output.as_raw_fd(), libc::STDOUT_FILENO);
        }

        let mut delete = Directive::exit_data();
        let (address, device) =
            (delete.operand("a", Scalar::Pointer), delete.operand("d", Scalar::I32));
        delete.map(MapType::Delete, Place::at("block", address, CHAR)).device(device);
        let delete = Planner::new(&Types::host()?).runtime(version).plan(&delete)?;
        let machine = Self { runtime, is_unified, kernels, body, output, delete };
        // The first use of a device loads the image, which is better done before any fork.
        (0..DEVICES).for_each(|device| machine.delete(device, ARENA.start));
        Ok(machine)
    }

    /// Calls one of the runtime's routines, all of whose parameters fit in a register.
    fn call(&self, name: &str, [a, b, c, d, e]: [u64; 5]) -> u64 {
        type Routine = extern "C" fn(u64, u64, u64, u64, u64) -> u64;
        let address = self.runtime.address_of(name).unwrap() as usize;
        // SAFETY: a routine with fewer parameters ignores the other registers.
        unsafe { std::mem::transmute::<usize, Routine>(address)(a, b, c, d, e) }
    }

    /// Gives host storage a copy with an infinite count, as an image does for a global, and says where.
    pub fn associate(&self, device: usize, range: &Range<u64>) -> u64 {
        let (device, size) = (device as u64, range.end - range.start);
        let copy = self.call("omp_target_alloc", [size, device, 0, 0, 0]);
        assert_eq!(
            self.call("omp_target_associate_ptr", [range.start, copy, size, 0, device]) as i32,
            0
        );
        copy
    }

    /// Removes a block, whatever its count.
    pub fn remove(&self, device: usize, block: &Block) {
        if block.counts[0] != INFINITE {
            return self.delete(device, block.range.start);
        }
        self.call("omp_target_disassociate_ptr", [block.range.start, device as u64, 0, 0, 0]);
        self.call("omp_target_free", [block.device, device as u64, 0, 0, 0]);
    }

    fn delete(&self, device: usize, address: u64) {
        // SAFETY: nothing is copied.
        let executor = unsafe { self.runtime.executor() };
        omp_map::emit::standalone(&executor, &self.delete, &[address, device as u64]).unwrap();
    }

    /// Gives `launch` the id of a kernel for `plan`, whose code is `body`.
    pub fn with_kernel(&self, plan: &Plan, body: KernelBody<'_>, launch: impl FnOnce(u64)) {
        self.body.set((&raw const body).cast());
        launch(self.kernels[plan.kernel_parameters()]);
    }

    /// Each device's table as the runtime prints it, with the bytes of each block.
    pub fn tables(&self) -> [Vec<Block>; DEVICES] {
        let (mut output, mut text) = (&self.output, String::new());
        output.set_len(0).and_then(|()| output.rewind()).unwrap();
        self.call("ompx_dump_mapping_tables", [0; 5]);
        // SAFETY: null stands for every stream.
        unsafe { libc::fflush(std::ptr::null_mut()) };
        output.rewind().and_then(|()| output.read_to_string(&mut text)).unwrap();

        let mut tables: [Vec<Block>; DEVICES] = Default::default();
        for line in text.lines().filter(|line| line.contains("info: 0x")) {
            let number = |word: &str| match word.strip_prefix("0x") {
                Some(digits) => u64::from_str_radix(digits, 16).ok(),
                None if word == "INF" => Some(INFINITE),
                None => word.parse().ok(),
            };
            let numbers: Vec<_> = line.split_whitespace().filter_map(number).collect();
            let [table, start, device, size, count, holds, ..] = numbers[..] else {
                panic!("cannot read this row of the runtime's table: {line}");
            };
            let values = memory_at(device..device + size).iter().copied().map(Some).collect();
            let (range, counts, bytes) =
                (start..start + size, [count, holds], Bytes { start, values });
            tables[table as usize].push(Block { range, device, counts, bytes, ..Block::default() });
        }
        tables
    }
}

fn image(body: *const Cell<*const c_void>) -> Result<Image> {
    let mut source = String::new();
    let callback = format!("((void (*)(long, long *)){:p})", in_kernel as *const ());
    for count in 0..=MOST_PARAMETERS {
        let parameters: String = (0..count).map(|n| format!(", long p{n}")).collect();
        let words: String = (0..count).map(|n| format!("p{n}, ")).collect();
        let call = format!("{callback}({body:p}, (long[]){{{words}0}})");
        writeln!(source, "void kernel{count}(void *environment{parameters}) {{ {call}; }}")?;
    }
    let file = tempfile::Builder::new().suffix(".c").tempfile()?;
    fs::write(&file, source)?;
    let library =
        Program::build_with(Command::new("cc").args(["-shared", "-fPIC"]).arg(file.path()))?;
    Ok(Image::new(Arch::HOST, fs::read(library.path())?)?)
}
