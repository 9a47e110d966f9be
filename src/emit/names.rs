//! The strings by which the runtime, and our own messages, refer to a directive and its items.
//! They go into one constant: a table of 32-bit offsets, then the strings.

use rustc_hash::FxHashMap;

use super::Constant;
use crate::Span;
use crate::plan::{Plan, Sources};

/// The numbers of the directive's location, which come before the names.
pub(super) const FULL_LOCATION: i64 = 0;
pub(super) const BRIEF_LOCATION: i64 = 1;

/// How many merged list items a name spells out.
const NAMED_ITEMS: usize = 8;

/// The number of the name of each set of list items.
pub(super) type Numbers = FxHashMap<Sources, u32>;

pub(super) struct Names<'p> {
    plan: &'p Plan,
    numbers: Numbers,
    text: String,
    offsets: Vec<usize>,
}

impl<'p> Names<'p> {
    /// A location has the form `;file;function;line;column;;`. The runtime copies and splits it for
    /// every entry and every transfer, whether or not it prints it, which is much of its time. So
    /// there is also a brief one, which `std::string` holds without allocating.
    pub fn new(plan: &'p Plan) -> Self {
        let count = plan.entries.len() + 2;
        let (mut text, mut offsets) =
            (String::with_capacity(64 * count), Vec::with_capacity(count));
        offsets.push(0);
        push_field(&mut text, |text| *text += file(plan.span()));
        push_field(&mut text, |text| *text += plan.function.as_deref().unwrap_or("unknown"));
        push_position(&mut text, plan.span(), ";;\0");
        offsets.push(text.len());
        text += ";;";
        push_position(&mut text, plan.span(), "\0");
        Self {
            plan,
            numbers: Numbers::with_capacity_and_hasher(count, Default::default()),
            text,
            offsets,
        }
    }

    pub fn number(&mut self, items: &Sources) -> u32 {
        let Self { plan, numbers, text, offsets } = self;
        *numbers.entry(items.clone()).or_insert_with(|| {
            let span =
                items.iter().find_map(|&item| plan.items[item as usize].span()).or(plan.span());
            offsets.push(text.len());
            push_name(text, |text| plan.write_items(text, items, NAMED_ITEMS), span);
            offsets.len() as u32 - 1
        })
    }

    pub fn finish(self) -> (Constant, Numbers) {
        let start = 4 * self.offsets.len();
        let mut bytes = Vec::with_capacity(start + self.text.len());
        self.offsets
            .iter()
            .for_each(|offset| bytes.extend_from_slice(&((start + offset) as u32).to_le_bytes()));
        bytes.extend_from_slice(self.text.as_bytes());
        (Constant::new("names", bytes), self.numbers)
    }
}

/// The name of something that is not a list item.
pub(super) fn name_of(expression: &str, span: Option<&Span>) -> String {
    let mut name = String::new();
    push_name(&mut name, |text| *text += expression, span);
    name
}

/// A name has the form `;expression;file;line;column;;`.
fn push_name(text: &mut String, expression: impl FnOnce(&mut String), span: Option<&Span>) {
    push_field(text, expression);
    push_field(text, |text| *text += file(span));
    push_position(text, span, ";;\0");
}

/// The runtime prints no folder, so the names need not repeat it.
fn file(span: Option<&Span>) -> &str {
    span.and_then(|span| span.file.rsplit('/').next()).unwrap_or("unknown")
}

/// The runtime splits at semicolons and has no escape for one.
fn push_field(text: &mut String, write: impl FnOnce(&mut String)) {
    text.push(';');
    let start = text.len();
    write(text);
    if text.as_bytes()[start..].iter().any(|byte| matches!(byte, b';' | 0)) {
        let clean = text[start..].replace([';', '\0'], ",");
        text.replace_range(start.., &clean);
    }
}

fn push_position(text: &mut String, span: Option<&Span>, end: &str) {
    for number in span.map_or([0, 0], |span| [span.line, span.column]) {
        text.push(';');
        // The runtime reads these with `std::stoi`, which throws on more.
        *text += itoa::Buffer::new().format(number.min(i32::MAX as u32));
    }
    *text += end;
}
