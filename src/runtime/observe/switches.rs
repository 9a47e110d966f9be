//! What the user has asked to see.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::origins;

/// The bits of `LIBOMPTARGET_INFO` that are about mapping, and so ours to serve.
pub(super) const ARGUMENTS: u32 = 0x01;
pub(super) const EXISTS: u32 = 0x02;
pub(super) const TABLE: u32 = 0x04;
pub(super) const CHANGED: u32 = 0x08;
pub(super) const TRANSFERS: u32 = 0x20;
pub(super) const ABSENT: u32 = 0x40;
const MAPPING: u32 = ARGUMENTS | EXISTS | TABLE | CHANGED | TRANSFERS | ABSENT;
/// It shares a word with those, so that a directive has one test to make.
pub(super) const PROFILE: u32 = 1 << 31;

static OURS: AtomicU32 = AtomicU32::new(0);
static LIBOMPTARGETS: AtomicU32 = AtomicU32::new(0);
/// The process that is profiled. A forked child must not report its parent's work.
static PROFILED: AtomicU32 = AtomicU32::new(0);

#[derive(Clone, Copy)]
pub(super) struct Switches(u32);

impl Switches {
    pub fn now() -> Self {
        Self(OURS.load(Relaxed))
    }

    pub fn has(self, bits: u32) -> bool {
        self.0 & bits != 0
    }
}

#[inline(always)]
pub fn any_is_on() -> bool {
    OURS.load(Relaxed) != 0
}

pub fn is_profiled_process() -> bool {
    PROFILED.load(Relaxed) == std::process::id()
}

pub fn read_environment() {
    if let Some(bits) = setting("LIBOMPTARGET_INFO", "a number", parse_bits) {
        set_info(bits);
    }
    let parse_switch = |text: &str| matches!(text, "0" | "1").then_some(text == "1");
    if setting("OMP_MAP_PROFILE", "0 or 1", parse_switch) == Some(true) {
        OURS.fetch_or(PROFILE, Relaxed);
        PROFILED.store(std::process::id(), Relaxed);
    }
}

fn setting<T>(name: &str, expected: &str, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
    let text = std::env::var_os(name).filter(|text| !text.is_empty())?;
    let value = text.to_str().and_then(|text| parse(text.trim()));
    if value.is_none() {
        super::print(&format!("omp-map: warning: {name} must be {expected}, not {text:?}\n"));
    }
    value
}

/// -1 is all of them.
fn parse_bits(text: &str) -> Option<u32> {
    match text.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        None => text.parse::<i64>().ok().map(|bits| bits as u32),
    }
}

pub fn set_info(bits: u32) {
    OURS.store(OURS.load(Relaxed) & PROFILE | bits & MAPPING, Relaxed);
    LIBOMPTARGETS.store(bits & !MAPPING, Relaxed);
    if !any_is_on() {
        // Nothing will say when these blocks go.
        origins::clear();
    }
}

/// The bits that libomptarget is to have. With the others it would describe our windows.
pub fn libomptarget_info() -> u32 {
    LIBOMPTARGETS.load(Relaxed)
}
