//! A recursive-descent parser for the grammar shown at [`Selection`].

use std::str::FromStr;

use super::{Chain, Item, Join, Selection, Selector, Term, Test, Trait};
use crate::{Error, ErrorCode, Result, Span};

impl FromStr for Selection {
    type Err = Error;

    /// An error's span gives the column, counted in characters, and the bytes of `text`.
    fn from_str(text: &str) -> Result<Selection> {
        let mut parser = Parser { text, rest: text.trim_start() };
        let mut items = Vec::new();
        while !parser.rest.is_empty() {
            items.push(parser.item()?);
            if !parser.rest.is_empty() {
                parser.expect(",")?;
            }
        }
        Ok(Selection { items })
    }
}

struct Parser<'a> {
    text: &'a str,
    /// The end of `text`. It never starts with white space.
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn item(&mut self) -> Result<Item> {
        if let Some(number) = self.number() {
            Ok(Item::Number(number))
        } else if self.eat("*") {
            Ok(Item::All(self.selector()?))
        } else {
            Ok(Item::Chain(self.chain(0)?))
        }
    }

    fn chain(&mut self, depth: usize) -> Result<Chain> {
        let mut terms = vec![self.term(depth)?];
        let join = self.peek_join().unwrap_or(Join::And);
        while self.eat(join.token()) {
            terms.push(self.term(depth)?);
        }
        if self.peek_join().is_some() {
            let error = self.error("`&&` and `||` cannot be mixed without brackets");
            return Err(error.with_help("write `(a && b) || c` or `a && (b || c)`"));
        }
        Ok(Chain { join, terms })
    }

    fn peek_join(&self) -> Option<Join> {
        [Join::And, Join::Or].into_iter().find(|join| self.rest.starts_with(join.token()))
    }

    fn term(&mut self, depth: usize) -> Result<Term> {
        let negated = self.eat("!");
        if self.rest.starts_with('(') && depth == Selection::MAX_NESTING {
            return Err(self.error(&format!("brackets nest more than {depth} deep")));
        }
        let test =
            if self.eat("(") { Test::Group(self.chain(depth + 1)?) } else { self.device_trait()? };
        self.expect(")")?;
        Ok(Term { negated, test, selector: self.selector()? })
    }

    /// A trait up to its closing bracket.
    fn device_trait(&mut self) -> Result<Test> {
        let word = self.peek_while(is_word_character);
        let Some(name) = Trait::ALL.into_iter().find(|name| name.name().eq_ignore_ascii_case(word))
        else {
            return Err(self.expected("`uid`, `kind`, `vendor`, `arch` or `(`"));
        };
        self.skip(word);
        self.expect("(")?;
        let value = self.peek_while(is_word_character);
        if value.is_empty() {
            return Err(self.expected("a word of letters, digits, `-` and `_`"));
        }
        self.skip(value);
        Ok(Test::Trait(name, value.into()))
    }

    fn selector(&mut self) -> Result<Option<Selector>> {
        if !self.eat("[") {
            return Ok(None);
        }
        let start = self.number();
        let mut selector = Selector { start: start.unwrap_or(0), length: Some(1), stride: 1 };
        if self.eat(":") {
            selector.length = self.number();
            if self.eat(":") {
                let before = Parser { ..*self };
                selector.stride = self.number().unwrap_or(1);
                if selector.stride == 0 {
                    return Err(before.error("a stride must be at least 1"));
                }
            }
        } else if start.is_none() {
            return Err(self.expected("a number or `:`"));
        }
        self.expect("]")?;
        Ok(Some(selector))
    }

    /// A number too large to hold is out of every range, like the largest that can be held.
    fn number(&mut self) -> Option<usize> {
        let digits = self.peek_while(|c| c.is_ascii_digit());
        self.skip(digits);
        (!digits.is_empty()).then(|| digits.parse().unwrap_or(usize::MAX))
    }

    fn peek_while(&self, accept: impl Fn(char) -> bool) -> &'a str {
        &self.rest[..self.rest.find(|c| !accept(c)).unwrap_or(self.rest.len())]
    }

    fn skip(&mut self, prefix: &str) {
        self.rest = self.rest[prefix.len()..].trim_start();
    }

    fn eat(&mut self, token: &str) -> bool {
        let found = self.rest.starts_with(token);
        if found {
            self.skip(token);
        }
        found
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    fn expected(&self, what: &str) -> Error {
        match self.rest.chars().next() {
            Some(found) => self.error(&format!("expected {what}, found {found:?}")),
            None => self.error(&format!("expected {what}, found the end")),
        }
    }

    fn error(&self, problem: &str) -> Error {
        let start = self.text.len() - self.rest.len();
        let end = start + self.rest.chars().next().map_or(0, char::len_utf8);
        let column = self.text[..start].chars().count() + 1;
        let span = Span::new("device specification", 1, column.try_into().unwrap_or(u32::MAX));
        Error::new(ErrorCode::InvalidSelection, problem)
            .with_span(Span { bytes: start..end, ..span })
    }
}

fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() || c == '-' || c == '_'
}
