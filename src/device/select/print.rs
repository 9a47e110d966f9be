//! Prints a selection in the form that parses back to it.

use std::fmt::{Display, Formatter, Result};

use super::{Chain, Item, Selection, Selector, Term, Test};

impl Display for Selection {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        separated(f, &self.items, ", ")
    }
}

impl Display for Item {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Item::Number(number) => write!(f, "{number}"),
            Item::All(None) => write!(f, "*"),
            Item::All(Some(selector)) => write!(f, "*{selector}"),
            Item::Chain(chain) => write!(f, "{chain}"),
        }
    }
}

impl Display for Chain {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        separated(f, &self.terms, &format!(" {} ", self.join.token()))
    }
}

impl Display for Term {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        if self.negated {
            write!(f, "!")?;
        }
        match &self.test {
            Test::Trait(name, word) => write!(f, "{}({word})", name.name())?,
            Test::Group(chain) => write!(f, "({chain})")?,
        }
        self.selector.map_or(Ok(()), |selector| write!(f, "{selector}"))
    }
}

impl Display for Selector {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let start = self.start;
        match (self.length, self.stride) {
            (Some(1), 1) => write!(f, "[{start}]"),
            (Some(length), 1) => write!(f, "[{start}:{length}]"),
            (Some(length), stride) => write!(f, "[{start}:{length}:{stride}]"),
            (None, 1) => write!(f, "[{start}:]"),
            (None, stride) => write!(f, "[{start}::{stride}]"),
        }
    }
}

fn separated(f: &mut Formatter<'_>, parts: &[impl Display], separator: &str) -> Result {
    for (index, part) in parts.iter().enumerate() {
        write!(f, "{}{part}", if index == 0 { "" } else { separator })?;
    }
    Ok(())
}
