//! Ending the program with a message. Nothing here allocates, since memory may be what ran out.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::fmt::{self, Display};
use std::io::Write;
use std::ptr::with_exposed_provenance;

use crate::abi::Location;
use crate::fault::{Fault, Name};

/// What a message falls back on: the running directive, and one of its items.
#[derive(Clone, Copy)]
pub struct Subject {
    pub location: *const Location,
    pub item: Name,
}

thread_local! {
    static SUBJECT: Cell<Subject> =
        const { Cell::new(Subject { location: std::ptr::null(), item: Name(0) }) };
}

/// # Safety
/// Both must be null or valid until the entry point returns.
pub unsafe fn set_subject(subject: Subject) {
    SUBJECT.set(subject);
}

/// A field of a name or a location, which is the user's text.
struct Field<'a>(&'a [u8]);

impl Display for Field<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for chunk in self.0.utf8_chunks() {
            write!(f, "{}{}", chunk.valid(), chunk.invalid().escape_ascii())?;
        }
        Ok(())
    }
}

/// The four fields of `;a;b;c;d;;`.
fn fields(text: *const c_char) -> Option<[Field<'static>; 4]> {
    // SAFETY: names and locations are C strings, and last until the program has stopped.
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })?;
    let mut parts = text.to_bytes().split(|&byte| byte == b';').skip(1).map(Field);
    Some([parts.next()?, parts.next()?, parts.next()?, parts.next()?])
}

pub fn on_fault(fault: Fault) -> ! {
    at_item(fault.item, format_args!("{}", fault.problem))
}

/// For a fault of the running directive. The item may stand elsewhere, as a mapper's does.
pub fn in_directive(fault: Fault) -> ! {
    match directive_place().filter(|_| fault.item != Name(0)) {
        Some([file, _, line, column]) => at_item(
            fault.item,
            format_args!("{}\n{file}:{line}:{column}: note: in this directive", fault.problem),
        ),
        None => on_fault(fault),
    }
}

fn directive_place() -> Option<[Field<'static>; 4]> {
    // SAFETY: see `set_subject`.
    let location = unsafe { SUBJECT.get().location.as_ref() }?;
    fields(location.source).filter(|[file, ..]| file.0 != b"unknown")
}

/// Prints `file:line:column: error: 'item' problem`.
pub fn at_item(item: Name, problem: fmt::Arguments<'_>) -> ! {
    let name = if item == Name(0) { SUBJECT.get().item } else { item };
    if let Some([first, second, line, column]) = fields(with_exposed_provenance(name.0)) {
        let (text, file) = Name::text_and_file(first.0, second.0);
        let place = format_args!("{}:{line}:{column}", Field(file));
        match text.map(Field) {
            Some(text) => abort(format_args!("{place}: error: '{text}' {problem}")),
            None => abort(format_args!("{place}: error: a list item {problem}")),
        }
    }
    match directive_place() {
        Some([file, _, line, column]) => {
            abort(format_args!("{file}:{line}:{column}: error: a list item {problem}"))
        }
        None => with(format_args!("a list item {problem}; compile with -g to see which")),
    }
}

/// For a problem of the whole program.
pub fn with(problem: impl Display) -> ! {
    abort(format_args!("omp-map: error: {problem}"))
}

/// Aborts as libomptarget does, but without losing the program's buffered output.
fn abort(message: fmt::Arguments<'_>) -> ! {
    unsafe extern "C" {
        fn fflush(stream: *mut c_void) -> c_int;
    }
    // SAFETY: null stands for every stream.
    unsafe { fflush(std::ptr::null_mut()) };
    _ = writeln!(std::io::stderr(), "{message}");
    std::process::abort()
}
