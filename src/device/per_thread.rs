//! A table for each thread of a parallel code generator.

use std::cell::{RefCell, RefMut};

use thread_local::ThreadLocal;

use crate::error::{Error, Result, error};

/// One `T` for each thread that asks: an [`Offload`](super::Offload), a Cranelift `Fragment`, or a
/// front end's struct of both. Threads reach theirs without a lock, and the owner merges them.
///
/// Adding takes `&self` and the owner's methods take `&mut self`, so this does not compile:
///
/// ```compile_fail,E0502
/// let mut tables = omp_map::device::PerThread::<Vec<u32>>::default();
/// std::thread::scope(|scope| {
///     scope.spawn(|| tables.local(|| omp_map::Result::<_>::Ok(Vec::new())).unwrap().push(1));
///     tables.clear();
/// });
/// ```
#[derive(Debug)]
pub struct PerThread<T: Send>(ThreadLocal<RefCell<T>>);

impl<T: Send> Default for PerThread<T> {
    fn default() -> Self {
        Self(ThreadLocal::new())
    }
}

impl<T: Send> PerThread<T> {
    /// This thread's table, which `make` makes if there is none. A thread may inherit the table of
    /// one that has ended.
    ///
    /// # Errors
    /// Those of `make`, and if this thread still holds its table, as when a pool runs one job
    /// inside another.
    pub fn local<E: From<Error>>(
        &self,
        make: impl FnOnce() -> Result<T, E>,
    ) -> Result<RefMut<'_, T>, E> {
        let table = self.0.get_or_try(|| make().map(RefCell::new))?.try_borrow_mut();
        Ok(table.map_err(|_| error!(Backend, "this thread already holds its table"))?)
    }

    /// Every table, in no particular order.
    pub fn iter(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.iter_mut().map(RefCell::get_mut)
    }

    /// Drops every table, so that the next module starts afresh.
    pub fn clear(&mut self) {
        self.0.clear();
    }
}
