//! Linking emitted code with the runtimes.

use std::path::PathBuf;

use omp_map::link;

use crate::argument::null;
use crate::boundary::call;
use crate::errors::OmpMapStatus;
use crate::{OmpMapContext, OmpMapText, steps};

/// Arguments for a command. They last as long as their context, and need not be UTF-8.
#[derive(Debug)]
#[repr(C)]
pub struct OmpMapArguments {
    /// The arguments, unquoted.
    pub values: *const OmpMapText,
    /// How many.
    pub count: usize,
}

/// The arguments for `cc` that link a program or a shared library with the context's runtimes. The
/// result needs no `LD_LIBRARY_PATH`. Put them before any library that needs libomptarget.
///
/// `folders` are searched first. If none holds `libomp_map_rt.so`, this library writes its own copy
/// to `$XDG_DATA_HOME/omp-map` or `~/.local/share/omp-map`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_link_arguments(
    context: *mut OmpMapContext,
    folders: *const OmpMapText,
    count: usize,
    arguments: *mut OmpMapArguments,
) -> OmpMapStatus {
    call!(context, (folders[count]) -> arguments, {
        let folders = folders.iter().map(|folder| folder.path().map(PathBuf::from));
        let folders: Vec<_> = folders.collect::<Option<_>>().ok_or_else(|| null("folders"))?;
        let (arena, all) = (&context.link_arguments, link::arguments(context.config.target_runtime(), &folders)?);
        let (values, count) = steps::each(arena, all, |each| OmpMapText::keep_path(arena, &each));
        OmpMapArguments { values, count }
    })
}
