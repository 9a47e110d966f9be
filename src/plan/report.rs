//! The errors of one directive. Planning goes on after each, to find the others.

use rustc_hash::FxHashSet;

use crate::Span;
use crate::clause::Item;
use crate::error::{Error, Errors, Result};

pub(super) struct Report {
    /// Where an error is that has no place of its own.
    directive: Option<Span>,
    errors: Vec<Error>,
}

impl Report {
    pub fn new(directive: Option<Span>) -> Self {
        Self { directive, errors: Vec::new() }
    }

    pub fn add(&mut self, error: Error, item: Option<&Item>) {
        let span = item.and_then(Item::span).or(self.directive.as_ref());
        self.errors.push(error.with_span(span.cloned()));
    }

    /// Adds the error, if there is one.
    pub fn note<T>(&mut self, result: Result<T>, item: Option<&Item>) -> Option<T> {
        result.map_err(|error| self.add(error, item)).ok()
    }

    /// Fails with the errors, each once, in source order.
    pub fn finish(self) -> Result<(), Errors> {
        let (mut errors, mut seen) = (self.errors, FxHashSet::default());
        errors.retain(|error| seen.insert(error.clone()));
        errors.sort_by_key(|error| error.span().map(|span| (span.line, span.column)));
        if errors.is_empty() { Ok(()) } else { Err(Errors(errors)) }
    }
}
