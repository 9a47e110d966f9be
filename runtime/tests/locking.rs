//! Two threads on one device, in every order that loom can find. It also reports a deadlock.
//!
//! The pool is off, so the device panics if a copy or a kernel touches a block that has gone.

use std::sync::Arc;

use loom::sync::Mutex;

use super::fake::{Fake, Memory, Options, with_kernel, word_at};
use super::requests::{ALLOC, FROM, TO, TOFROM, map, maps};
use crate::abi::MapType;
use crate::bytes::{Bytes, POINTER};
use crate::claims::Thread;
use crate::context::Context;
use crate::host;
use crate::request::Requests;

const WORDS: usize = 8;

impl Fake {
    fn word(&self, address: usize) -> usize {
        self.with_bytes(word_at(address), |word| usize::from_ne_bytes((*word).try_into().unwrap()))
    }

    fn set_word(&self, address: usize, value: usize) {
        self.with_bytes(word_at(address), |word| word.copy_from_slice(&value.to_ne_bytes()));
    }
}

/// One thread's view of a device, and of words that start out as their own positions.
#[derive(Clone)]
struct Caller {
    context: Arc<Context<Fake>>,
    host: Arc<Memory>,
    thread: Thread,
}

impl Caller {
    fn new(options: Options) -> Self {
        let mut host = Memory::new(WORDS * POINTER);
        host.fill(&Vec::from_iter((0..WORDS).flat_map(usize::to_ne_bytes)));
        let context = Arc::new(Context::new(Fake::new(options), false));
        Self { context, host: Arc::new(host), thread: Thread(1) }
    }

    fn words(&self, first: usize, count: usize) -> Bytes {
        Bytes::at(self.host.bytes.begin + first * POINTER, count * POINTER)
    }

    fn on_host(&self, position: usize) -> usize {
        host::read_pointer(self.words(position, 1).begin)
    }

    fn enter(&self, requests: Requests) {
        self.context.enter(&mut requests.directive(), self.thread).unwrap();
    }

    fn exit(&self, requests: Requests) {
        self.context.exit(&mut requests.directive(), self.thread).unwrap();
    }

    fn update(&self, requests: Requests) {
        self.context.update(&mut requests.directive(), self.thread).unwrap();
    }

    /// The kernel is given the device's address of the first item.
    fn launch(&self, requests: Requests, is_alone: bool, body: impl Fn(&Fake, usize)) {
        let launch = if is_alone { Context::launch_alone } else { Context::launch };
        let first = requests.maps[0].bytes;
        let mut directive = requests.argument(first).directive();
        let mut body = |arguments: &[usize]| body(&self.context.device, arguments[0]);
        with_kernel(&mut body, |id| launch(&self.context, &mut directive, id, self.thread))
            .unwrap();
    }

    fn set_on_device(&self, position: usize, value: usize) {
        let requests = map(self.words(position, 1), MapType::PRESENT);
        self.launch(requests, false, |device, at| device.set_word(at, value));
    }

    /// Runs `own` here and `other` on a second thread.
    fn race(&self, own: impl FnOnce(&Self), other: impl FnOnce(&Self) + 'static) {
        let second = Self { thread: Thread(2), ..self.clone() };
        let second = loom::thread::spawn(move || other(&second));
        own(self);
        second.join().unwrap();
    }
}

/// The test must leave nothing mapped.
fn check_with(
    options: impl Fn() -> Options + Send + Sync + 'static,
    test: impl Fn(&Caller) + Send + Sync + 'static,
) {
    loom::model(move || {
        let caller = Caller::new(options());
        test(&caller);
        assert_eq!(caller.context.device.allocated(), 0);
    });
}

fn check(test: impl Fn(&Caller) + Send + Sync + 'static) {
    check_with(Options::default, test);
}

/// Once with each kind of launch. Only one thread may launch alone.
fn check_launches(test: fn(&Caller, bool)) {
    [false, true].into_iter().for_each(|is_alone| check(move |caller| test(caller, is_alone)));
}

#[test]
fn nobody_sees_shared_data_before_its_first_copy() {
    check_launches(|caller, is_alone| {
        let read = |caller: &Caller, is_alone| {
            let requests = map(caller.words(1, 2), TO);
            caller.launch(requests, is_alone, |device, at| assert_eq!(device.word(at), 1));
        };
        caller.race(|own| read(own, is_alone), move |other| read(other, false));
    });
}

#[test]
fn nor_through_a_bare_pointer_or_a_query() {
    check(|caller| {
        caller.race(
            |own| own.enter(map(own.words(1, 2), TO)),
            |other| {
                let bytes = other.words(2, 0);
                other.launch(map(bytes, ALLOC), false, |device, at| {
                    assert!(at == bytes.begin || device.word(at) == 2);
                });
            },
        );
        caller.exit(map(caller.words(1, 2), MapType::DELETE));
    });
    check(|caller| {
        caller.race(
            |own| own.enter(map(own.words(1, 2), TO)),
            |Caller { context, host, thread }| {
                let bytes = word_at(host.bytes.begin + POINTER);
                let found = context.with_settled(bytes, *thread, |all| all.find(bytes).cloned());
                assert!(found.is_none_or(|block| context.device.word(block.device) == 1));
            },
        );
        caller.exit(map(caller.words(1, 2), ALLOC));
    });
}

#[test]
fn no_copy_back_is_lost() {
    check_launches(|caller, is_alone| {
        let write = |caller: &Caller, is_alone, position: usize| {
            caller.launch(map(caller.words(0, 2), TOFROM), is_alone, |device, at| {
                device.set_word(at + position * POINTER, 100 + position);
            });
        };
        caller.race(|own| write(own, is_alone, 0), move |other| write(other, false, 1));
        assert_eq!((caller.on_host(0), caller.on_host(1)), (100, 101));
    });
}

#[test]
fn a_launch_copies_back_if_an_exit_leaves_it_the_last_reference() {
    check_launches(|caller, is_alone| {
        let bytes = caller.words(0, 1);
        caller.enter(map(bytes, TO));
        caller.race(
            |own| own.launch(map(bytes, TOFROM), is_alone, |device, at| device.set_word(at, 100)),
            move |other| other.exit(map(bytes, FROM)),
        );
        assert_eq!(caller.on_host(0), 100);
    });
}

#[test]
fn an_entry_during_a_launch_keeps_the_result() {
    check_launches(|caller, is_alone| {
        let bytes = caller.words(0, 1);
        caller.race(
            |own| own.launch(map(bytes, TOFROM), is_alone, |device, at| device.set_word(at, 100)),
            move |other| other.enter(map(bytes, TO)),
        );
        caller.exit(map(bytes, FROM));
        assert_eq!(caller.on_host(0), 100);
    });
}

#[test]
fn each_kernel_finds_its_pointer_attached() {
    check_launches(|caller, is_alone| {
        let (holder, pointee) = (caller.words(0, 2), caller.words(4, 1));
        host::write(holder.begin, pointee.begin);
        caller.enter(map(holder, TO));
        let follow = move |caller: &Caller, is_alone| {
            let requests = map(holder, TOFROM).map(pointee, TO).attach(holder.begin, pointee);
            caller.launch(requests, is_alone, |device, at| {
                assert_eq!(device.word(device.word(at)), 4);
            });
        };
        caller.race(|own| follow(own, is_alone), move |other| follow(other, false));
        caller.exit(map(holder, FROM));
        assert_eq!(caller.on_host(0), pointee.begin);
    });
}

#[test]
fn an_update_never_undoes_an_attachment_or_brings_it_back() {
    for ty in [TO, FROM] {
        check(move |caller| {
            let (holder, pointee) = (caller.words(0, 2), caller.words(4, 1));
            host::write(holder.begin, pointee.begin);
            caller.enter(map(holder, TO));
            caller.race(
                |own| own.enter(map(pointee, TO).attach(holder.begin, pointee)),
                move |other| other.update(map(holder, ty)),
            );
            caller.launch(map(holder, ALLOC), false, |device, at| {
                assert_eq!(device.word(device.word(at)), 4);
            });
            caller.exit(maps([holder, pointee], FROM));
            assert_eq!(caller.on_host(0), pointee.begin);
        });
    }
}

/// The block is words 2 to 5 of an array, and the exit names other words than the update does.
fn check_exit_against_update(first: usize, count: usize) {
    check(move |caller| {
        let mut requests = map(caller.words(2, 4), TO);
        requests.maps[0].base = caller.words(0, 0).begin;
        caller.enter(requests);
        caller.set_on_device(5, 100);
        caller.race(
            |own| own.exit(map(own.words(first, count), ALLOC)),
            |other| other.update(map(other.words(5, 1), FROM)),
        );
        assert!([5, 100].contains(&caller.on_host(5)));
    });
}

#[test]
fn an_exit_waits_for_an_update_of_its_block() {
    check_exit_against_update(2, 1);
    check_exit_against_update(3, 0);
}

#[test]
fn so_does_an_exit_through_the_base_of_a_section() {
    check_exit_against_update(0, 0);
}

#[test]
fn a_room_outlasts_the_copies_of_all_its_blocks() {
    check(|caller| {
        caller.enter(map(caller.words(0, 1), TO).room(caller.words(0, WORDS)));
        caller.enter(map(caller.words(4, 1), TO));
        caller.set_on_device(0, 100);
        caller.race(
            |own| own.exit(map(own.words(0, 1), FROM)),
            |other| other.exit(map(other.words(4, 1), ALLOC)),
        );
        assert_eq!(caller.on_host(0), 100);
    });
}

#[test]
fn a_copy_across_a_new_room_spares_a_block_that_moves_in() {
    check(|caller| {
        let (outer, inner) = ([caller.words(0, 1), caller.words(WORDS - 1, 1)], caller.words(4, 1));
        caller.race(
            |own| own.enter(maps(outer, TO).room(own.words(0, WORDS - 1))),
            move |other| other.enter(map(inner, TO)),
        );
        caller.exit(maps(outer, FROM).map(inner, FROM));
        assert_eq!(caller.on_host(4), 4);
    });
}

loom::lazy_static! {
    /// One thread is stuck here until the other has finished.
    static ref GATE: Mutex<()> = Mutex::new(());
}

fn run_beside(caller: &Caller, stuck: impl FnOnce(&Caller) + 'static) {
    let closed = GATE.lock().unwrap();
    let separate = |own: &Caller| {
        own.launch(map(own.words(0, 1), TOFROM), false, |device, at| device.set_word(at, 100));
        drop(closed);
    };
    caller.race(separate, stuck);
    assert_eq!(caller.on_host(0), 100);
}

#[test]
fn separate_data_does_not_wait_for_a_kernel() {
    check_launches(|caller, is_alone| {
        run_beside(caller, move |stuck| {
            stuck.launch(map(stuck.words(1, 3), TOFROM), is_alone, |_, _| drop(GATE.lock()));
        });
    });
}

#[test]
fn separate_data_does_not_wait_for_a_copy() {
    for ty in [TO, FROM] {
        let before_transfer = |len| {
            drop((len == 3 * POINTER).then(|| GATE.lock()));
            Ok(())
        };
        check_with(
            move || Options { before_transfer: Box::new(before_transfer), ..Options::default() },
            move |caller| {
                run_beside(caller, move |stuck| {
                    stuck.launch(map(stuck.words(1, 3), ty), false, |_, _| ());
                });
            },
        );
    }
}
