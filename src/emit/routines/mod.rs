//! The logic that directives share at run time. It is written once, over [`Builder`], and emitted
//! into each module that needs it, so there is no support library to ship.

mod aliases;
mod attach;
mod build;
mod gather;
mod joins;
mod launch;
mod present;
mod queue;
mod release;
mod repeats;
mod report;
mod sort;
mod transfer;
mod update;

use super::Builder;
use super::list::List;
use super::word::{Code, Word};
use crate::abi::Signature;
use crate::layout::Scalar::{I64, Pointer};

pub(super) use build::DEFAULT_DEVICE;
pub(super) use joins::{WHEN_ABSENT, WHEN_PRESENT};
pub(super) use queue::drain;
pub(super) use transfer::PREPARATIONS;

/// What a routine's body gives back: a word, or nothing.
trait Outcome<B: Builder> {
    fn into_value(self, builder: &B) -> B::Value;
}

impl<B: Builder> Outcome<B> for () {
    fn into_value(self, builder: &B) -> B::Value {
        builder.int(0)
    }
}

impl<B: Builder> Outcome<B> for Word<'_, B> {
    fn into_value(self, _: &B) -> B::Value {
        self.value
    }
}

macro_rules! routines {
    ($($routine:ident = $module:ident::$body:ident($wrap:expr $(, $parameter:ident: $scalar:ident)*);)+) => {
        /// A function that the emitter calls, and whose body it can supply. A back end needs to
        /// know nothing of what each one does.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Routine {
            $(#[doc(hidden)] $routine,)+
        }

        impl Routine {
            /// The symbol to define it under, locally to the module.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$routine => concat!("omp_map.", stringify!($body)),)+
                }
            }

            /// Its parameters. Every routine returns a word.
            pub fn signature(self) -> Signature<'static> {
                let parameters: &[_] = match self {
                    $(Self::$routine => &[Pointer $(, $scalar)*],)+
                };
                Signature { parameters, result: Some(I64) }
            }

            /// Emits its body, given a word for each parameter, and gives the word to return.
            ///
            /// # Panics
            /// If there are fewer words than the signature has parameters.
            pub fn body<B: Builder>(self, builder: &B, words: &[B::Value]) -> B::Value {
                let mut words = words.iter().map(|&value| builder.word(value));
                let mut next = || words.next().expect("a word for each parameter");
                match self {
                    $(Self::$routine => {
                        let first = $wrap(next());
                        $(let $parameter = next();)*
                        $module::$body(&first $(, $parameter)*).into_value(builder)
                    })+
                }
            }
        }
    };
}

use std::convert::identity as name;

routines! {
    Open = build::open(List::at, shape: Pointer, text: Pointer, device: I64);
    Append = build::append(List::at, offset: I64, count: I64);
    Grow = build::grow(List::at, needed: I64, item: Pointer);
    Close = build::close(List::at);
    Visit = queue::visit(List::at, walk: I64, address: Pointer, count: I64, item: I64);
    Sort = sort::sort(List::at, positions: Pointer, count: I64, keys: Pointer);
    JoinSiblings = joins::join_siblings(List::at, when: I64);
    JoinPieces = joins::join_pieces(List::at);
    FindAliases = aliases::find_aliases(List::at);
    Covers = aliases::covers(List::at, entering: I64);
    DecideAttachments = attach::decide_attachments(List::at);
    Attach = attach::attach(List::at);
    CheckPresent = present::check_present(List::at);
    ForgetPresent = present::forget_present(List::at);
    AnyPresent = present::any_present(List::at, first: Pointer, count: I64, stride: I64);
    LookUp = launch::look_up(List::at);
    Enter = transfer::enter(List::at);
    Exit = transfer::exit(List::at);
    ExitShared = release::exit_shared(List::at);
    Launch = launch::launch(List::at, kernel: Pointer, teams: I64, threads: I64, trips: I64);
    LaunchEntered = launch::launch_entered(List::at, kernel: Pointer, teams: I64, threads: I64, trips: I64);
    Translate = transfer::translate(List::at, base: Pointer, inside: Pointer);
    LowestListed = transfer::lowest_listed(List::at, base: Pointer, aim: I64);
    Gather = gather::gather(List::at);
    Scatter = gather::scatter(List::at);
    Update = update::update(List::at);
    DropRepeats = repeats::drop_repeats(List::at);
    BypassTable = update::bypass_table(List::at);
    Refresh = update::refresh(List::at);
    InOneBlock = update::in_one_block(List::at, begin: Pointer, end: Pointer);
    UpdateStrided = update::update_strided(List::at, begin: Pointer, dimensions: Pointer, rank: I64, flags: I64, item: I64);
    UpdateDirect = update::update_direct(List::at, begin: Pointer, dimensions: Pointer, flags: I64, item: I64);
    Report = report::report(name, problem: Pointer);
    Stop = report::stop(name, problem: Pointer);
}
