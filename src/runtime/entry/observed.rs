//! Runs a directive with a record, while `LIBOMPTARGET_INFO` or `OMP_MAP_PROFILE` wants one.

use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};

use super::decode::{Decoder, Phase, entry_at};
use super::{registry, this_thread};
use crate::abi::{Arrays, Location, MapType};
use crate::bytes::Bytes;
use crate::context::{Context, Directive};
use crate::fault::{Name, Result};
use crate::libomptarget::{Target, device_count};
use crate::observe::info::{self, Argument};
use crate::observe::{self, Action, Call, Place, Record, switches};

/// What an entry point was given.
pub struct Passed {
    pub phase: Phase,
    pub location: *const Location,
    pub count: usize,
    pub arrays: Arrays,
    /// A launch's.
    pub kernel: Option<usize>,
}

/// # Safety
/// The location must be null or valid, and the arrays valid.
#[cold]
#[inline(never)]
pub unsafe fn run(
    passed: Passed,
    context: &Context<Target>,
    decoder: &mut Decoder,
    body: impl FnOnce(&mut Directive<Record>) -> Result,
) -> Result {
    // SAFETY: as for the caller.
    let source = unsafe { passed.location.as_ref() }.map(|it| it.source.expose_provenance());
    let call = Call {
        action: match passed.phase {
            _ if passed.kernel.is_some() => Action::Launch,
            Phase::Enter => Action::Enter,
            Phase::Exit => Action::Exit,
            Phase::Update => Action::Update,
        },
        device: context.device.number(),
        place: source.and_then(Place::of_location),
        // The start and the end of a region pass the same constants.
        mark: match passed.arrays.names.addr() {
            0 => passed.kernel.unwrap_or(passed.arrays.types.addr()),
            names => names,
        },
    };
    // SAFETY: as for the caller.
    info::print_arguments(&call, || unsafe { arguments(&passed, decoder) });

    let Directive { requests, schedule, .. } = std::mem::take(&mut decoder.directive);
    let mut directive = Directive { requests, schedule, observer: Record::open(call.clone()) };
    let done = body(&mut directive);
    let Directive { requests, schedule, observer: record } = directive;
    record.close();
    decoder.directive = Directive { requests, schedule, observer: () };

    if info::wants_table() {
        let print = |environment: &mut _| info::print_table_after(&call, environment);
        context.with_settled(Bytes::default(), this_thread(), print);
    }
    done
}

/// A destructor's exit can come after the devices have shut down. Its items are no leaks.
///
/// # Safety
/// The arrays must be valid.
#[cold]
pub unsafe fn after_shutdown(phase: Phase, count: usize, arrays: Arrays) {
    if phase != Phase::Exit || !switches::any_is_on() {
        return;
    }
    let mut decoder = Decoder::open(phase);
    // SAFETY: as for the caller.
    unsafe { Decoder::add_arrays(&raw mut *decoder, count, arrays, false) };
    let requests = &mut decoder.directive.requests;
    requests.sort();
    observe::remove_reached(&requests.maps.iter().map(|map| map.bytes.begin).collect::<Vec<_>>());
    decoder.close();
}

/// The entries of the arrays. In place of a list, which is the last, come the totals of its items.
unsafe fn arguments(passed: &Passed, decoder: &Decoder) -> Vec<Argument> {
    let (requests, has_list) = (&decoder.directive.requests, decoder.has_list());
    let strided_len = |name| {
        let own = requests.strided.iter().filter(|each| each.name == name);
        own.map(|each| each.rows.first.len() * each.rows.count).sum()
    };
    let argument = |position| {
        // SAFETY: the caller vouches for the arrays.
        let entry = unsafe { entry_at(passed.arrays, position) };
        let (name, ty) = (entry.name, entry.ty);
        let size =
            if ty.has(MapType::NON_CONTIG) { strided_len(name) } else { entry.size as usize };
        Argument { name, ty, size }
    };
    let mut arguments: Vec<_> = (0..passed.count - usize::from(has_list)).map(argument).collect();
    if has_list {
        let maps = requests.maps.iter().map(|map| (map.name, map.ty, map.bytes.len()));
        let strided = (requests.strided.iter())
            .map(|each| (each.name, each.ty, each.rows.first.len() * each.rows.count));
        let shown = MapType::TO | MapType::FROM | MapType::IMPLICIT;
        let mut totals = BTreeMap::<_, usize>::new();
        for (name, ty, len) in maps.chain(strided) {
            *totals.entry((name.0, ty.only(shown).0)).or_default() += len;
        }
        arguments.iter().for_each(|it| _ = totals.remove(&(it.name.0, it.ty.only(shown).0)));
        let total = |((name, ty), size)| Argument { name: Name(name), ty: MapType(ty), size };
        arguments.extend(totals.into_iter().map(total));
    }
    arguments
}

#[unsafe(no_mangle)]
extern "C" fn __tgt_set_info_flag(bits: u32) {
    switches::set_info(bits);
    if device_count() > 0 {
        pass_on_info();
    }
}

/// libomptarget has read the variable for itself, mapping bits and all.
pub fn pass_on_info() {
    (registry::library().set_info)(switches::libomptarget_info());
}

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = on_load;

extern "C" fn on_load() {
    switches::read_environment();
}

#[used]
#[unsafe(link_section = ".fini_array")]
static ON_UNLOAD: extern "C" fn() = on_unload;

/// Other libraries' destructors may yet unmap their data. A handler that is registered this late
/// runs after them all.
extern "C" fn on_unload() {
    unsafe extern "C" {
        safe fn __cxa_atexit(
            handler: extern "C" fn(usize),
            argument: usize,
            library: usize,
        ) -> c_int;
        fn fflush(stream: *mut c_void) -> c_int;
    }
    extern "C" fn report(_: usize) {
        // SAFETY: null stands for every stream. The program's own output comes first.
        unsafe { fflush(std::ptr::null_mut()) };
        observe::print_report();
    }
    // A shell that starts the program may have this library preloaded too.
    if switches::is_profiled_process()
        && registry::has_been_used()
        && __cxa_atexit(report, 0, 0) != 0
    {
        report(0);
    }
}
