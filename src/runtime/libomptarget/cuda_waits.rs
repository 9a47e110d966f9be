//! libomptarget makes waits sleep in each CUDA context that it starts, over whatever flags the
//! context had. CUDA's default spins, which makes a small directive more than twice as fast.

use std::ffi::{c_int, c_uint};

use super::loader;

const SUCCESS: c_int = 0;

/// The driver's functions. Each fails harmlessly until someone has initialised it.
struct Driver {
    device_count: extern "C" fn(&mut c_int) -> c_int,
    device: extern "C" fn(&mut c_int, c_int) -> c_int,
    state: extern "C" fn(c_int, &mut c_uint, &mut c_int) -> c_int,
    set_flags: extern "C" fn(c_int, c_uint) -> c_int,
}

/// The state of a device's primary context. The default is that of one that nobody has touched.
#[derive(Clone, Copy, Default)]
struct Primary {
    device: c_int,
    flags: c_uint,
    is_active: bool,
}

impl Driver {
    fn loaded() -> Option<Self> {
        let handle = loader::open_loaded("libcuda.so")?;
        // SAFETY: those are the functions' types from CUDA 11 on.
        unsafe {
            Some(Self {
                device_count: handle.function(c"cuDeviceGetCount")?,
                device: handle.function(c"cuDeviceGet")?,
                state: handle.function(c"cuDevicePrimaryCtxGetState")?,
                set_flags: handle.function(c"cuDevicePrimaryCtxSetFlags_v2")?,
            })
        }
    }

    fn primaries(&self) -> Vec<Primary> {
        let mut count = 0;
        (self.device_count)(&mut count);
        let primary = |ordinal| {
            let (mut device, mut flags, mut active) = (0, 0, 0);
            let is_known = (self.device)(&mut device, ordinal) == SUCCESS
                && (self.state)(device, &mut flags, &mut active) == SUCCESS;
            is_known.then_some(Primary { device, flags, is_active: active != 0 })
        };
        (0..count).filter_map(primary).collect()
    }
}

/// Runs `start`, and gives each context that it started the flags that it had before.
pub fn keeping_flags(start: impl FnOnce()) {
    if std::env::var_os("OMP_MAP_WAIT").is_some_and(|wait| wait == "sleep") {
        return start();
    }
    let before = Driver::loaded().map(|driver| driver.primaries()).unwrap_or_default();
    start();
    let Some(driver) = Driver::loaded() else { return };
    for now in driver.primaries() {
        let then = before.iter().find(|then| then.device == now.device).copied();
        let then = then.unwrap_or_default();
        if now.is_active && !then.is_active {
            (driver.set_flags)(now.device, then.flags);
        }
    }
}
