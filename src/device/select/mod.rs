//! Choosing devices by their traits, in the syntax of `OMP_AVAILABLE_DEVICES`.

mod parse;
mod print;

use target_lexicon::Triple;

use super::{Arch, Family};

/// What a [`Selection`] can ask about one device.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Device {
    /// What `omp_get_uid_from_device` returns.
    pub uid: String,
    /// The words that `kind(…)` matches, such as `gpu` and `nohost`. `any` matches every device.
    pub kinds: Vec<String>,
    /// The word that `vendor(…)` matches.
    pub vendor: String,
    /// The words that `arch(…)` matches, such as `nvptx64` and `sm_90`.
    pub archs: Vec<String>,
}

impl Device {
    /// The device with this `uid`, which runs images for `arch` in a program for `host`.
    pub fn new(uid: impl Into<String>, arch: Arch, host: &Triple) -> Device {
        let (kind, vendor) = match arch.family() {
            Family::Host => ("cpu", "llvm"),
            Family::Nvptx => ("gpu", "nvidia"),
            Family::Amdgpu => ("gpu", "amd"),
        };
        Device {
            uid: uid.into(),
            kinds: vec![kind.into(), "nohost".into()],
            vendor: vendor.into(),
            archs: vec![arch.triple(host).architecture.to_string(), arch.name().into()],
        }
    }
}

/// A list of device numbers and trait expressions.
///
/// ```text
/// list     = [item {"," item} [","]]
/// item     = number | "*" [selector] | chain
/// chain    = term {"&&" term} | term {"||" term}
/// term     = ["!"] (trait "(" word ")" | "(" chain ")") [selector]
/// trait    = "uid" | "kind" | "vendor" | "arch"
/// selector = "[" number "]" | "[" [start] ":" [length] [":" [stride]] "]"
/// ```
///
/// A selector picks among the matches of what it follows, and `!` applies after it.
///
/// ```
/// use omp_map::device::{Arch, Device, Selection};
///
/// let host = target_lexicon::HOST;
/// let devices = [
///     Device::new("a", "sm_90".parse()?, &host),
///     Device::new("b", "gfx942".parse()?, &host),
///     Device::new("c", Arch::HOST, &host),
/// ];
/// let selection: Selection = "2, (kind(gpu) && !vendor(nvidia))[0]".parse()?;
/// assert_eq!(selection.matches(&devices), [1, 2]);
/// # Ok::<(), omp_map::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selection {
    items: Vec<Item>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Item {
    Number(usize),
    All(Option<Selector>),
    Chain(Chain),
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Chain {
    join: Join,
    terms: Vec<Term>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Join {
    And,
    Or,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Term {
    negated: bool,
    test: Test,
    selector: Option<Selector>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Test {
    Trait(Trait, String),
    Group(Chain),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Trait {
    Uid,
    Kind,
    Vendor,
    Arch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Selector {
    start: usize,
    length: Option<usize>,
    /// Never zero.
    stride: usize,
}

impl Selection {
    /// How deep brackets may nest.
    pub const MAX_NESTING: usize = 64;

    /// The positions in `devices` that the list names, ascending and without repeats.
    pub fn matches(&self, devices: &[Device]) -> Vec<usize> {
        let mut chosen = vec![false; devices.len()];
        for item in &self.items {
            let matched = match item {
                Item::Number(number) => (0..devices.len()).map(|index| index == *number).collect(),
                Item::All(selector) => narrow(vec![true; devices.len()], *selector),
                Item::Chain(chain) => chain.matches(devices),
            };
            Join::Or.apply(&mut chosen, &matched);
        }
        (0..devices.len()).filter(|&index| chosen[index]).collect()
    }
}

impl Chain {
    fn matches(&self, devices: &[Device]) -> Vec<bool> {
        let mut matched = vec![self.join == Join::And; devices.len()];
        for term in &self.terms {
            self.join.apply(&mut matched, &term.matches(devices));
        }
        matched
    }
}

impl Join {
    fn token(self) -> &'static str {
        match self {
            Join::And => "&&",
            Join::Or => "||",
        }
    }

    fn apply(self, left: &mut [bool], right: &[bool]) {
        for (left, right) in left.iter_mut().zip(right) {
            match self {
                Join::And => *left &= right,
                Join::Or => *left |= right,
            }
        }
    }
}

impl Term {
    fn matches(&self, devices: &[Device]) -> Vec<bool> {
        let matched = match &self.test {
            Test::Trait(name, word) => {
                devices.iter().map(|device| name.holds(word, device)).collect()
            }
            Test::Group(chain) => chain.matches(devices),
        };
        narrow(matched, self.selector)
            .into_iter()
            .map(|is_match| is_match != self.negated)
            .collect()
    }
}

impl Trait {
    const ALL: [Trait; 4] = [Trait::Uid, Trait::Kind, Trait::Vendor, Trait::Arch];

    fn name(self) -> &'static str {
        match self {
            Trait::Uid => "uid",
            Trait::Kind => "kind",
            Trait::Vendor => "vendor",
            Trait::Arch => "arch",
        }
    }

    /// OpenMP's environment variables ignore case. A uid is the runtime's own string, and does not.
    fn holds(self, word: &str, device: &Device) -> bool {
        let is_word = |value: &String| value.eq_ignore_ascii_case(word);
        match self {
            Trait::Uid => device.uid == word,
            Trait::Kind => word.eq_ignore_ascii_case("any") || device.kinds.iter().any(is_word),
            Trait::Vendor => is_word(&device.vendor),
            Trait::Arch => device.archs.iter().any(is_word),
        }
    }
}

/// Keeps the matches that `selector` picks, counting matches only.
fn narrow(mut matched: Vec<bool>, selector: Option<Selector>) -> Vec<bool> {
    if let Some(Selector { start, length, stride }) = selector {
        for (rank, keep) in matched.iter_mut().filter(|is_match| **is_match).enumerate() {
            *keep = rank.checked_sub(start).is_some_and(|past| {
                past % stride == 0 && length.is_none_or(|length| past / stride < length)
            });
        }
    }
    matched
}
