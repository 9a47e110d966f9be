//! Quantities in terms of the source's names.

use rustc_hash::FxHashMap;

use crate::clause::BinaryOp::{Add, Mul, Sub};
use crate::layout::Scalar;
use crate::plan::data::{Plan, Quantity, Size, Term, TermId};

/// A term whose text is longer gets a name. Terms share parts, so text could otherwise double at
/// each level.
const LONGEST_TERM: usize = 32;

pub(super) struct Names<'a> {
    plan: &'a Plan,
    known: FxHashMap<TermId, Text>,
    /// The `let` lines that are not yet shown. With `None`, long parts are elided instead.
    definitions: Option<Vec<String>>,
    named: usize,
}

#[derive(Clone)]
struct Text {
    text: String,
    /// Whether it needs no parentheses inside another.
    is_atom: bool,
}

impl Plan {
    /// A quantity in terms of the source's names. Long parts of it are elided.
    pub fn describe(&self, quantity: Quantity) -> String {
        let mut names = Names { definitions: None, ..Names::new(self) };
        if let Some(id) = quantity.term {
            let text = names.spell(id);
            names.known.insert(id, text);
        }
        names.of(quantity)
    }
}

impl<'a> Names<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        Self { plan, known: FxHashMap::default(), definitions: Some(Vec::new()), named: 0 }
    }

    /// The definitions of the names that have been given since the last call.
    pub fn take_definitions(&mut self) -> Vec<String> {
        self.definitions.as_mut().map(std::mem::take).unwrap_or_default()
    }

    /// As `n+1`.
    pub fn of(&mut self, quantity: Quantity) -> String {
        self.text(quantity).text
    }

    /// As `(n+1)`, to stand inside something else.
    pub fn inner(&mut self, quantity: Quantity) -> String {
        let Text { text, is_atom } = self.text(quantity);
        if is_atom { text } else { format!("({text})") }
    }

    pub fn size(&mut self, size: Size) -> String {
        match size.as_constant() {
            Some(bytes) => bytes.to_string(),
            None if size.unit == 1 => self.of(size.count),
            None => format!("{}*{}", self.inner(size.count), size.unit),
        }
    }

    fn text(&mut self, quantity: Quantity) -> Text {
        let atom = |text| Text { text, is_atom: true };
        match (quantity.term, quantity.constant) {
            (None, i64::MAX) => atom("MAX".into()),
            (None, i64::MIN) => atom("MIN".into()),
            (None, constant) => atom(constant.to_string()),
            (Some(id), 0) => self.term(id),
            (Some(id), constant) => {
                let is_sum = matches!(self.plan.term(id), Some(Term::Binary(Add | Sub | Mul, ..)));
                let term = if is_sum { self.of(id.into()) } else { self.inner(id.into()) };
                Text { text: format!("{term}{constant:+}"), is_atom: false }
            }
        }
    }

    fn term(&mut self, id: TermId) -> Text {
        if let Some(known) = self.known.get(&id) {
            return known.clone();
        }
        let mut text = self.spell(id);
        let is_users = self.plan.terms.label_of(id).is_some()
            || matches!(self.plan.term(id), Some(Term::Operand(_) | Term::Symbol(_)));
        if text.text.chars().count() > LONGEST_TERM && !is_users {
            self.named += 1;
            let name = self.definitions.as_mut().map_or("…".into(), |definitions| {
                definitions.push(format!("let %{} = {}", self.named, text.text));
                format!("%{}", self.named)
            });
            text = Text { text: name, is_atom: true };
        }
        self.known.insert(id, text.clone());
        text
    }

    fn spell(&mut self, id: TermId) -> Text {
        let (plan, mut is_atom) = (self.plan, true);
        let text = match (plan.terms.label_of(id), plan.term(id)) {
            (Some(label), _) => label.to_string(),
            (_, None) => "?".into(),
            (_, Some(&Term::Operand(index))) => {
                let operand = &plan.operands[index];
                is_atom = operand.is_address || !operand.name.contains(' ');
                format!("{}{}", if operand.is_address { "&" } else { "" }, operand.name)
            }
            (_, Some(Term::Local(_, name))) => name.to_string(),
            (_, Some(Term::Symbol(name))) => format!("&{name}"),
            (_, Some(&Term::Load(scalar, address))) => {
                format!("{}_at({})", type_name(scalar), self.of(address))
            }
            (_, Some(&Term::Convert(scalar, word))) => {
                format!("{}({})", type_name(scalar), self.of(word))
            }
            (_, Some(&Term::Binary(op, a, b))) => {
                is_atom = false;
                format!("{}{op}{}", self.inner(a), self.inner(b))
            }
            (_, Some(Term::Select(parts))) => {
                is_atom = false;
                let [condition, then, otherwise] = parts.map(|part| self.inner(part));
                format!("{condition} ? {then} : {otherwise}")
            }
            (_, Some(Term::Call(parts))) => {
                let arguments: Vec<_> = parts[1..].iter().map(|&part| self.of(part)).collect();
                format!("({})({})", self.of(parts[0]), arguments.join(", "))
            }
            (_, Some(&Term::PresentBytes(begin, end))) => {
                format!("present_bytes({}, {})", self.of(begin), self.of(end))
            }
            (_, Some(&Term::Lowest(base))) => format!("lowest({})", self.of(base)),
        };
        Text { text, is_atom }
    }
}

fn type_name(scalar: Scalar) -> String {
    format!("{scalar:?}").to_lowercase()
}
