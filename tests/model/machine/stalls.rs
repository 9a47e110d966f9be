//! Stops a thread every few microseconds, now and then for long enough that others overtake it. A
//! small directive is otherwise over before another can meet it, and on one core it always is.

use std::cell::Cell;
use std::ptr::null_mut;
use std::thread;
use std::time::Duration;

/// Each interval is an eighth longer than the last, since the executor takes a hundred times as long
/// as compiled code.
const FIRST_INTERVAL: Duration = Duration::from_micros(6);
const STALL: Duration = Duration::from_micros(300);

thread_local! {
    static TIMER: Cell<Option<libc::timer_t>> = const { Cell::new(None) };
 static INTERVAL: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

fn start_timer() {
    let Some(timer) = TIMER.get() else { return };
    // SAFETY: zero is a valid setting, and the timer exists.
    unsafe {
        let mut setting: libc::itimerspec = std::mem::zeroed();
        setting.it_value.tv_nsec = INTERVAL.replace(INTERVAL.get() * 9 / 8).subsec_nanos().into();
        libc::timer_settime(timer, 0, &setting, null_mut());
    }
}

extern "C" fn on_timer(_: libc::c_int) {
    if fastrand::u8(..4) == 0 {
        thread::sleep(STALL);
    }
    start_timer();
}

/// This thread stalls until the value is dropped.
pub struct Stalls(());

impl Stalls {
    pub fn start() -> Self {
        fastrand::bool(); // Its first use allocates, which a handler must not.
        // SAFETY: zero is valid for the event, and the handler only sleeps.
        unsafe {
            let (mut event, mut timer): (libc::sigevent, _) = (std::mem::zeroed(), null_mut());
            (event.sigev_notify, event.sigev_signo) = (libc::SIGEV_THREAD_ID, libc::SIGUSR1);
            event.sigev_notify_thread_id = libc::gettid();
            libc::signal(libc::SIGUSR1, on_timer as *const () as usize);
            assert_eq!(libc::timer_create(libc::CLOCK_MONOTONIC, &mut event, &mut timer), 0);
            TIMER.set(Some(timer));
        }
        INTERVAL.set(FIRST_INTERVAL);
        start_timer();
        Self(())
    }
}

impl Drop for Stalls {
    fn drop(&mut self) {
        // SAFETY: the timer exists.
        TIMER.take().map(|timer| unsafe { libc::timer_delete(timer) });
    }
}
