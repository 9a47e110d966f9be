//! A plan as a table that a person can read.

use std::fmt::{self, Display, Formatter, Write};

use super::{Entry, Passing, Placement, Plan, Quantity, Size, Step, Term, TermId};
use crate::OffloadMappingFlags as Flags;
use crate::clause::DirectiveKind;

/// How many of an entry's list items the table spells out.
const SHOWN_ITEMS: usize = 6;
/// Deeper terms are elided. They can share parts, so their text could grow exponentially.
const SHOWN_DEPTH: u32 = 4;

/// An entry's cells, or a line that stands alone.
enum Line {
    Row([String; 6]),
    Note(String),
}

impl Plan {
    /// A quantity in terms of the source's names.
    pub fn describe(&self, quantity: Quantity) -> String {
        self.quantity(quantity, 0)
    }

    /// Appends the text of the first `most` of these list items.
    pub(crate) fn write_items(&self, text: &mut String, sources: &[u32], most: usize) {
        for (position, &source) in sources.iter().take(most).enumerate() {
            *text += if position > 0 { ", " } else { "" };
            _ = write!(text, "{}", self.items[source as usize]);
        }
        if sources.len() > most {
            _ = write!(text, " and {} more", sources.len() - most);
        }
    }

    fn quantity(&self, quantity: Quantity, depth: u32) -> String {
        match (quantity.term, quantity.constant) {
            (None, i64::MAX) => "MAX".into(),
            (None, i64::MIN) => "MIN".into(),
            (None, constant) => constant.to_string(),
            (Some(term), 0) => self.term_text(term, depth),
            (Some(term), constant) if depth == 0 => {
                format!("{}{constant:+}", self.term_text(term, depth))
            }
            (Some(term), constant) => format!("({}{constant:+})", self.term_text(term, depth)),
        }
    }

    fn term_text(&self, id: TermId, depth: u32) -> String {
        let inner = |quantity| self.quantity(quantity, depth + 1);
        if let Some(label) = self.terms.label_of(id) {
            return label.to_string();
        }
        match self.terms.get(id) {
            Some(&Term::Operand(index)) => {
                let operand = &self.operands[index];
                match &operand.name {
                    name if operand.is_address => format!("&{name}"),
                    name if depth > 0 && name.contains(' ') => format!("({name})"),
                    name => name.to_string(),
                }
            }
            Some(Term::Local(_, name)) => name.to_string(),
            Some(Term::Symbol(name)) => format!("&{name}"),
            None => "?".into(),
            _ if depth >= SHOWN_DEPTH => "…".into(),
            Some(&Term::Load(_, address)) => format!("*{}", inner(address)),
            Some(&Term::Convert(_, word)) => inner(word),
            Some(&Term::Binary(op, a, b)) if depth == 0 => format!("{}{op}{}", inner(a), inner(b)),
            Some(&Term::Binary(op, a, b)) => format!("({}{op}{})", inner(a), inner(b)),
            Some(&Term::Select([condition, then, otherwise])) => {
                format!("({} ? {} : {})", inner(condition), inner(then), inner(otherwise))
            }
            Some(Term::Call(parts)) => format!("({})(…)", inner(parts[0])),
            Some(&Term::PresentBytes(begin, end)) => {
                format!("present_bytes({}, {})", self.describe(begin), self.describe(end))
            }
            Some(&Term::Lowest(base)) => format!("lowest({})", self.describe(base)),
        }
    }

    fn size(&self, size: Size) -> String {
        match size.as_constant() {
            Some(bytes) => bytes.to_string(),
            None if size.unit == 1 => self.describe(size.count),
            None => format!("{}*{}", self.quantity(size.count, 1), size.unit),
        }
    }

    /// As `8`, or for a strided entry as `8 × 3 by 128`: three pieces, 128 bytes apart.
    fn shape(&self, entry: &Entry) -> String {
        let axes = entry.axes.iter().rev().map(|axis| {
            format!(" × {} by {}", self.quantity(axis.count, 1), self.quantity(axis.stride, 1))
        });
        [self.size(entry.size)].into_iter().chain(axes).collect()
    }

    fn row(&self, label: String, entry: &Entry) -> Line {
        let mut items = String::new();
        self.write_items(&mut items, &entry.sources, SHOWN_ITEMS);
        let [base, begin] = [entry.base, entry.begin].map(|address| self.describe(address));
        Line::Row([label, entry.flags.to_string(), base, begin, self.shape(entry), items])
    }

    fn placement(&self, placement: Placement) -> String {
        let text = |quantity| self.describe(quantity);
        match placement {
            Placement::Extent { begin, end } => {
                format!("one block for what is new from {} to {}", text(begin), text(end))
            }
            Placement::Span(base) => format!("one block for what is new of {}", text(base)),
            Placement::Adjoin(base) => {
                format!("one block for what is new of {} and touches", text(base))
            }
            Placement::Room { begin, end } => {
                format!("keep room from {} to {}", text(begin), text(end))
            }
            Placement::Align { address, align } => {
                format!("keep {} aligned to {align}", text(address))
            }
        }
    }

    fn lines(&self, steps: &[Step], depth: usize, lines: &mut Vec<Line>) {
        let indent = "  ".repeat(depth);
        let heading = |text: String, body: &[Step], lines: &mut Vec<Line>| {
            lines.push(Line::Note(format!("{indent}{text}")));
            self.lines(body, depth + 1, lines);
        };
        for step in steps {
            match step {
                Step::Append(rows) => lines.extend(
                    rows.clone().map(|row| self.row(format!("{indent}{row}"), &self.entries[row])),
                ),
                Step::Loop { index, count, body } => heading(
                    format!(
                        "for {} in 0..{}:",
                        self.term_text(*index, 0),
                        self.quantity(*count, 1)
                    ),
                    body,
                    lines,
                ),
                Step::Visit { walk, address, count } => {
                    heading(
                        format!(
                            "queue walk {walk} over {} at {}",
                            self.describe(*count),
                            self.describe(*address)
                        ),
                        &[],
                        lines,
                    );
                }
                Step::Walks => {
                    for (number, walk) in self.walks.iter().enumerate() {
                        heading(
                            format!("for each walk {number}, over `count` at `node`:"),
                            &walk.body,
                            lines,
                        );
                        lines.push(self.movement(&walk.body, &format!("{indent}  ")));
                    }
                }
                Step::Place(placement) => heading(self.placement(*placement), &[], lines),
                &Step::Section { base, begin, size } => {
                    let [base, begin] = [base, begin].map(|address| self.describe(address));
                    heading(
                        format!("lowest({base}) may be {begin}, unless {} is 0", self.size(size)),
                        &[],
                        lines,
                    )
                }
                Step::Compute(_) => {}
            }
        }
    }

    /// The most bytes that the steps move one way, as a sum.
    fn moved(&self, steps: &[Step], direction: Flags) -> Vec<String> {
        let (mut known, mut parts) = (0_i64, Vec::new());
        for step in steps {
            match step {
                Step::Append(rows) => {
                    for entry in self.entries[rows.clone()]
                        .iter()
                        .filter(|entry| entry.flags.contains(direction))
                    {
                        let counts =
                            entry.axes.iter().map(|axis| self.quantity(axis.count, 1) + "*");
                        match entry.size.as_constant().filter(|_| entry.axes.is_empty()) {
                            Some(bytes) => known = known.saturating_add(bytes),
                            None => parts.push(counts.chain([self.size(entry.size)]).collect()),
                        }
                    }
                }
                Step::Loop { index, count, body } => {
                    let each = self.moved(body, direction).join(" + ");
                    parts.extend((!each.is_empty()).then(|| {
                        format!(
                            "sum({each} for {} in 0..{})",
                            self.term_text(*index, 0),
                            self.quantity(*count, 1)
                        )
                    }));
                }
                Step::Visit { walk, .. } => parts.push(format!("walk {walk}")),
                _ => {}
            }
        }
        (known > 0).then(|| known.to_string()).into_iter().chain(parts).collect()
    }

    fn movement(&self, steps: &[Step], indent: &str) -> Line {
        let moves = |flag| self.entries.iter().any(|entry| entry.flags.contains(flag));
        let [inward, outward] = [Flags::TO, Flags::FROM].map(|direction| {
            let parts = if moves(direction) { self.moved(steps, direction) } else { Vec::new() };
            if parts.is_empty() { "0".into() } else { parts.join(" + ") }
        });
        Line::Note(format!("{indent}bytes in: {inward}; bytes out: {outward}"))
    }

    fn variables(&self) -> Option<Line> {
        let described = self.captures.iter().map(|capture| {
            let how = match capture.passing {
                Passing::Value(_) => "value",
                Passing::Address => "address",
                Passing::Private { initialised: true, .. } => "copy",
                Passing::Private { .. } => "private",
                Passing::Translated { .. } => "device address",
            };
            let parameter = capture.parameter.filter(|_| self.kind == DirectiveKind::Target);
            let parameter =
                parameter.map_or(String::new(), |number| format!(", parameter {number}"));
            format!("{} ({how}{parameter})", self.operands[capture.variable.index].name)
        });
        (!self.captures.is_empty()).then(|| {
            Line::Note(format!("region gets: {}", described.collect::<Vec<_>>().join(", ")))
        })
    }
}

impl Display for Plan {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.kind)?;
        for (clause, value) in [("device", self.device), ("if", self.condition)] {
            value.map_or(Ok(()), |value| write!(f, " {clause}({})", self.describe(value)))?;
        }
        self.span.as_ref().map_or(Ok(()), |span| write!(f, " at {span}"))?;

        let mut lines = vec![Line::Row(
            ["#", "flags", "base", "begin", "size", "list items"].map(String::from),
        )];
        self.lines(&self.steps, 0, &mut lines);
        lines.push(self.movement(&self.steps, ""));
        lines.extend(self.variables());

        let rows = || {
            lines
                .iter()
                .filter_map(|line| if let Line::Row(cells) = line { Some(cells) } else { None })
        };
        let widths: [usize; 5] = std::array::from_fn(|column| {
            rows().map(|cells| cells[column].chars().count().min(60)).max().unwrap_or(0)
        });
        for line in &lines {
            f.write_str("\n  ")?;
            match line {
                Line::Note(text) => f.write_str(text)?,
                Line::Row(cells) => {
                    cells
                        .iter()
                        .zip(widths)
                        .try_for_each(|(cell, width)| write!(f, "{cell:width$}  "))?;
                    f.write_str(&cells[5])?;
                }
            }
        }
        writeln!(f)
    }
}
