//! Lowers and compiles a module's definitions on several threads, to the same bytes for any number.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use anyhow::Result;
use cranelift_module::Module;
use cranelift_object::ObjectModule;
use omp_map::backend::cranelift::Fragment;
use omp_map::device::PerThread;

use super::{Outline, Worker};

/// Defines everything in `outline`, which was declared in `module`.
pub fn define(outline: &Outline, module: &mut ObjectModule, threads: NonZeroUsize) -> Result<()> {
    let (mut workers, next) = (PerThread::default(), AtomicUsize::new(0));
    let (shared, all) = (module.declarations(), &outline.definitions);
    let define = |definition| -> Result<()> {
        workers.local(|| Worker::new(outline, shared))?.define(definition)
    };
    // Definitions start in order and each runs to its end, so the first failure is always found.
    let work = || {
        let mut taken = std::iter::repeat_with(|| next.fetch_add(1, Relaxed))
            .map_while(|index| Some((index, *all.get(index)?)));
        let failure = taken.find_map(|(index, each)| Some((index, define(each).err()?)));
        next.store(all.len(), Relaxed);
        failure
    };
    let failure = thread::scope(|scope| {
        // A thread that the system refuses leaves its share to the others.
        let others: Vec<_> = (1..threads.get().min(all.len()))
            .map_while(|_| thread::Builder::new().spawn_scoped(scope, work).ok())
            .collect();
        let joined = others
            .into_iter()
            .map(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        [work()].into_iter().chain(joined).flatten().min_by_key(|(index, _)| *index)
    });
    match failure {
        Some((_, error)) => Err(error),
        None => Ok(Fragment::merge(workers.iter().map(|each| &each.module), module)?),
    }
}
