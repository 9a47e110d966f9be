//! libomptarget, loaded into this process.

use std::ffi::{OsStr, c_void};
use std::mem::ManuallyDrop;
use std::sync::{Mutex, PoisonError};

use libloading::Library;
use rustc_hash::FxHashMap;

use super::Executor;
use crate::abi::{RuntimeVersion, functions};
use crate::emit::Constant;
use crate::error::{Result, error};

/// A handle on libomptarget. The library stays loaded and initialised until the process ends.
///
/// The runtime keeps pointers to the names of what is mapped, and this value owns those names. Keep
/// it until all data that its executors mapped has been unmapped.
#[derive(Debug)]
pub struct Runtime {
    library: ManuallyDrop<Library>,
    version: RuntimeVersion,
    symbols: FxHashMap<Box<str>, u64>,
    constants: Mutex<FxHashMap<Box<str>, Vec<u64>>>,
}

impl Runtime {
    /// Loads this version from the system's library path.
    pub fn load(version: RuntimeVersion) -> Result<Self> {
        // SAFETY: that name is libomptarget's, whose initialisers ask nothing of us.
        unsafe { Self::load_from(format!("libomptarget.so.{version}.1"), version) }
    }

    /// Loads it from a file.
    ///
    /// # Safety
    /// The file must be libomptarget of that version.
    pub unsafe fn load_from(path: impl AsRef<OsStr>, version: RuntimeVersion) -> Result<Self> {
        // SAFETY: the caller vouches for the file.
        let library = unsafe { Library::new(path) }.map_err(|cause| {
            error!(RuntimeUnavailable, "cannot load libomptarget: {cause}").with_help(format!(
                "install LLVM {version}'s offload runtime (on Debian, liboffload-{version}-dev)"
            ))
        })?;
        let library = ManuallyDrop::new(library);
        let mut runtime =
            Self { library, version, symbols: FxHashMap::default(), constants: Mutex::default() };
        for name in functions::ALL.iter().map(|function| function.name).chain([functions::STDERR]) {
            runtime.define_symbol(name, runtime.address_of(name)?);
        }
        // SAFETY: it takes nothing, and may be called any number of times.
        unsafe { runtime.function::<extern "C" fn()>("__tgt_rtl_init")?() };
        Ok(runtime)
    }

    /// The version that was loaded, for which plans must be made.
    pub fn version(&self) -> RuntimeVersion {
        self.version
    }

    /// Says what [`Expr::symbol`](crate::clause::Expr::symbol) means for this name.
    pub fn define_symbol(&mut self, name: &str, address: u64) {
        self.symbols.insert(name.into(), address);
    }

    /// The address of a defined symbol, or of one in libomptarget or a library that it needs.
    pub fn address_of(&self, name: &str) -> Result<u64> {
        if let Some(&known) = self.symbols.get(name) {
            return Ok(known);
        }
        // SAFETY: only the address is taken.
        let symbol = unsafe { self.library.get::<*mut c_void>(name.as_bytes()) };
        symbol
            .map(|symbol| *symbol as u64)
            .map_err(|_| error!(RuntimeUnavailable, "the symbol `{name}` is not defined"))
    }

    /// An executor for one directive. That of a data region must last until the region ends.
    ///
    /// # Safety
    /// The executor reads, writes and calls whatever addresses it is given. Each plan's operands
    /// must lead to live values of the types that it was planned for. What it maps must be
    /// unmapped before this `Runtime` is dropped.
    pub unsafe fn executor(&self) -> Executor<'_> {
        Executor::new(self)
    }

    pub(super) fn intern(&self, constant: &Constant) -> u64 {
        let mut constants = self.constants.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = constants.get(constant.name()) {
            return known.as_ptr() as u64;
        }
        constants.entry(constant.name().into()).or_insert(aligned(constant.bytes())).as_ptr() as u64
    }

    /// # Safety
    /// `F` must be the type of a pointer to that function.
    pub(super) unsafe fn function<F: Copy>(&self, name: &str) -> Result<F> {
        // SAFETY: a function pointer is an address.
        Ok(unsafe { std::mem::transmute_copy(&self.address_of(name)?) })
    }
}

/// A copy of `bytes` that is aligned to a word.
pub(super) fn aligned(bytes: &[u8]) -> Vec<u64> {
    let word = |bytes: &[u8]| {
        u64::from_ne_bytes(std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0)))
    };
    bytes.chunks(8).map(word).collect()
}
