//! Errors that the caller reads and never frees.

use std::ffi::CStr;
use std::ptr;

use bumpalo::Bump;
use omp_map::{Error, ErrorCode, Errors};
use rustc_hash::FxHashMap;

use crate::{OmpMapSpan, OmpMapText};

/// One mistake, in the user's program or in a call. It lasts as long as its context, and equal
/// errors of one context have the same address.
#[repr(C)]
pub struct OmpMapError {
    /// An `OMP_MAP_ERROR_*` constant.
    pub code: u32,
    /// What is wrong.
    pub message: OmpMapText,
    /// What to write instead, or null.
    pub help: OmpMapText,
    /// Where it is wrong, if the front end said.
    pub span: OmpMapSpan,
    /// All of the above, ready to print.
    pub text: OmpMapText,
    /// The next error of the same directive or mapper, or null.
    pub next: *const OmpMapError,
}

/// What every call returns: null, or the reason why it failed and wrote no result.
pub type OmpMapStatus = *const OmpMapError;

// SAFETY: an error never changes, nor does anything that it points to.
unsafe impl Sync for OmpMapError {}

const fn fixed(code: ErrorCode, message: &'static CStr, text: &'static CStr) -> OmpMapError {
    OmpMapError {
        code: code as u32,
        message: OmpMapText::of(message),
        help: OmpMapText::NULL,
        span: OmpMapSpan::NONE,
        text: OmpMapText::of(text),
        next: ptr::null(),
    }
}

pub(crate) static NULL_CONTEXT: OmpMapError =
    fixed(ErrorCode::NullArgument, c"`context` is null", c"error[OM0900]: `context` is null");

pub(crate) static UNSUPPORTED_HOST: OmpMapError = fixed(
    ErrorCode::UnsupportedTarget,
    c"no layout rules for this machine",
    c"error[OM0003]: no layout rules for this machine",
);

#[derive(Default)]
pub(crate) struct Interner {
    arena: Bump,
    /// By an error and the rest of its list.
    known: FxHashMap<(Error, OmpMapStatus), OmpMapStatus>,
}

impl Interner {
    /// The result lasts as long as the interner.
    #[cold]
    pub fn intern<'a>(&mut self, errors: Errors) -> &'a OmpMapError {
        let arena = &self.arena;
        let first = errors.into_iter().rfold(ptr::null(), |next, error| {
            *self.known.entry((error, next)).or_insert_with_key(|(error, _)| {
                arena.alloc(OmpMapError {
                    code: error.code() as u32,
                    message: OmpMapText::keep(arena, error.message()),
                    help: error.help().map_or(OmpMapText::NULL, |h| OmpMapText::keep(arena, h)),
                    span: OmpMapSpan::keep(arena, error.span()),
                    text: OmpMapText::keep(arena, error),
                    next,
                })
            })
        });
        // SAFETY: `Errors` is never empty, and the arena never moves what it holds.
        unsafe { &*first }
    }
}
