//! What this library sets up for itself when it is loaded. It has its own copy of Rust's standard
//! library, so none of it reaches a Rust program that uses it.

use super::stop;
use crate::fault::Name;
use crate::libomptarget::loader;

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = on_load;

extern "C" fn on_load() {
    loader::promote_self();
    std::panic::set_hook(Box::new(|panic| {
        stop::at_item(Name(0), format_args!("met a bug in omp-map's runtime, which {panic}"))
    }));
}
