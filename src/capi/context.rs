//! The owner of everything else.

use std::any::type_name_of_val;
use std::hash::{BuildHasher, RandomState};
use std::ptr;

use bumpalo::Bump;
use omp_map::clause::Mappers;
use omp_map::layout::Types;
use omp_map::plan::Planner;
use omp_map::{Error, ErrorCode, Result, RuntimeVersion, TargetRuntime};

use crate::argument::invalid;
use crate::boundary::{Trace, call};
use crate::draft::Draft;
use crate::errors::{Interner, NULL_CONTEXT, OmpMapStatus, UNSUPPORTED_HOST};
use crate::ids::{Table, not_a};
use crate::offload::Module;
use crate::plans::Planned;
use crate::run::{Loaded, Running};
use crate::types::TypeTable;
use crate::{OmpMapId, OmpMapText};

/// Owns types, mappers, errors and all that an id names. Use it on one thread at a time, and not
/// from code that one of its own calls runs. Contexts share nothing.
pub struct OmpMapContext {
    pub(crate) errors: Interner,
    pub(crate) types: TypeTable,
    pub(crate) mappers: Mappers,
    pub(crate) outer_mappers: Vec<Mappers>,
    pub(crate) runtime: TargetRuntime,
    pub(crate) unified_memory: bool,
    pub(crate) link_arguments: Bump,
    in_use: bool,
    /// Starts at random, so that contexts do not know each other's ids.
    serial: u32,

    pub(crate) drafts: Table<Draft>,
    pub(crate) plans: Table<Box<Planned>>,
    #[cfg(feature = "llvm")]
    pub(crate) emitted: Table<crate::llvm::Emitted>,
    pub(crate) running: Table<Running>,
    pub(crate) modules: Table<Module>,
    /// Last, because the two before it borrow from it.
    pub(crate) runtimes: Table<Loaded>,
}

impl OmpMapContext {
    fn new(types: Types) -> Self {
        let serial = RandomState::new().hash_one(()) as u32 | 1;
        Self {
            errors: Interner::default(),
            types: TypeTable::new(OmpMapId::object(serial), types),
            mappers: Mappers::default(),
            outer_mappers: Vec::new(),
            runtime: TargetRuntime::default(),
            unified_memory: false,
            link_arguments: Bump::new(),
            in_use: false,
            serial,
            drafts: Table::new("a directive or mapper that is being built, nor a part of one"),
            plans: Table::new("a plan"),
            #[cfg(feature = "llvm")]
            emitted: Table::new("an emitted region"),
            running: Table::new("a running region"),
            modules: Table::new("an offload table"),
            runtimes: Table::new("a runtime"),
        }
    }

    /// An id for a new object. Serial numbers come round again only after 2^32 objects.
    pub(crate) fn fresh(&mut self) -> OmpMapId {
        self.in_use = true;
        loop {
            self.serial = self.serial.wrapping_add(1).max(1);
            let id = OmpMapId::object(self.serial);
            if !self.is_taken(id) {
                return id;
            }
        }
    }

    fn is_taken(&self, id: OmpMapId) -> bool {
        #[cfg(feature = "llvm")]
        if self.emitted.contains(id) {
            return true;
        }
        id == self.types.owner
            || self.drafts.contains(id)
            || self.plans.contains(id)
            || self.running.contains(id)
            || self.modules.contains(id)
            || self.runtimes.contains(id)
    }

    pub(crate) fn planner(&self) -> Planner<'_> {
        Planner::new(&self.types.table)
            .mappers(&self.mappers)
            .runtime(self.runtime)
            .unified_memory(self.unified_memory)
    }

    fn configure(&mut self, options: &OmpMapOptions) -> Result<()> {
        if self.in_use || !self.types.is_empty() || !self.mappers.is_empty() {
            return Err(invalid("a context is configured before anything is made in it".into()));
        }
        let types = options.triple.optional("triple")?.map_or_else(Types::host, |triple| {
            Types::new(&triple.parse().map_err(|cause| {
                Error::new(ErrorCode::UnsupportedTarget, format!("`{triple}`: {cause}"))
            })?)
        })?;
        let version = match options.runtime {
            0 => RuntimeVersion::default(),
            number => number.to_string().parse()?,
        };
        self.runtime = TargetRuntime { version, is_stock: options.stock_runtime };
        self.types = TypeTable::new(self.types.owner, types);
        self.unified_memory = options.unified_memory;
        Ok(())
    }

    fn release(&mut self, id: OmpMapId) -> Result<()> {
        #[cfg(feature = "llvm")]
        if self.emitted.remove(id).is_some() {
            return Ok(());
        }
        let released = self.plans.remove(id).is_some()
            || self.drafts.remove(id).is_some()
            || self.modules.remove(id).is_some();
        if released { Ok(()) } else { Err(not_a("anything that can be released")) }
    }
}

/// What a context compiles for. Zeros give the defaults.
#[derive(Debug)]
#[repr(C)]
pub struct OmpMapOptions {
    /// The host's target triple; by default, this machine's.
    pub triple: OmpMapText,
    /// The version of libomptarget: 22, the default, or 19.
    pub runtime: u32,
    /// Whether the program `requires unified_shared_memory`.
    pub unified_memory: bool,
    /// Whether to plan, emit and run for libomptarget alone, without omp-map's runtime.
    pub stock_runtime: bool,
}

/// Makes a context with the default options. Its errors, like those of any call on a null context,
/// are static.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_context_new(context: *mut *mut OmpMapContext) -> OmpMapStatus {
    let trace = Trace::is_on().then(|| Trace::start(type_name_of_val(&|| ()), &context, &[]));
    let result = match Types::host() {
        _ if context.is_null() => Err(&NULL_CONTEXT),
        Ok(types) => Ok(Box::into_raw(Box::new(OmpMapContext::new(types)))),
        Err(_) => Err(&UNSUPPORTED_HOST),
    };
    crate::boundary::leave(result, context, trace)
}

/// Frees a context with its errors and all that its ids name, and unregisters its images. First end
/// its running regions. On the stock runtime, which points to the items' names, also unmap its data.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_context_free(context: *mut OmpMapContext) -> OmpMapStatus {
    let trace = Trace::is_on().then(|| Trace::start(type_name_of_val(&|| ()), &context, &[]));
    let result = if context.is_null() { Err(&NULL_CONTEXT) } else { Ok(Box::from_raw(context)) };
    crate::boundary::leave(result.map(drop), ptr::dangling_mut(), trace)
}

/// Sets the options, before anything is made in the context.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_configure(
    context: *mut OmpMapContext,
    options: Option<&OmpMapOptions>,
) -> OmpMapStatus {
    call!(context, (options), context.configure(options)?)
}

/// Frees a plan, an emitted region, an unfinished directive or mapper, or an offload table, whose
/// images it unregisters. Freeing the context does this for whatever is left.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_release(
    context: *mut OmpMapContext,
    id: OmpMapId,
) -> OmpMapStatus {
    call!(context, (id), context.release(id)?)
}
