//! From the preprocessor's output to a syntax tree with OpenMP directives in it.

mod lexer;
mod limits;
pub(crate) mod literal;
pub mod pragma;
mod render;
mod rewrite;
mod source;

use lang_c::ast::{Expression, TranslationUnit};
use lang_c::driver::{Config, SyntaxError, parse_preprocessed};
use lang_c::span::Node;
use rustc_hash::FxHashMap;

pub use lexer::Span;
pub(crate) use rewrite::{OMITTED, SECTION};
pub(crate) use source::Source;

use crate::diagnostic::{Diagnostics, Result};
use pragma::Pragma;

/// Macros that respell what lang-c cannot parse. `sizeof` takes a type and an expression alike.
pub(crate) const RESPELLINGS: [&str; 5] = [
    "_Static_assert(test,...)=_Static_assert(test,\"\" __VA_ARGS__)",
    "_Alignas(...)=__attribute__((__alignas(sizeof(__VA_ARGS__))))",
    "_Alignof(...)=__builtin_alignof(sizeof(__VA_ARGS__))",
    "__alignof__(...)=_Alignof(__VA_ARGS__)",
    "__alignof(...)=_Alignof(__VA_ARGS__)",
];

/// Put before a directive's name, it makes GCC expand the macros in the directive.
pub(crate) const KNOWN_NAME: &str = "target __minicc_known ";

pub(crate) struct Unit {
    pub tree: TranslationUnit,
    pragmas: FxHashMap<usize, Pragma>,
}

/// A pragma together with its expressions, as the C parser read them.
#[derive(Clone, Copy)]
pub(crate) struct Directive<'a> {
    pub pragma: &'a Pragma,
    /// That of its stand-in.
    pub span: lang_c::span::Span,
    operands: &'a [Node<Expression>],
}

impl<'a> Directive<'a> {
    pub fn operand(&self, id: pragma::OperandId) -> &'a Node<Expression> {
        &self.operands[id.0]
    }

    /// A clause's expressions or list items.
    pub fn operands(
        self,
        clause: &'a pragma::Clause,
    ) -> impl Iterator<Item = &'a Node<Expression>> {
        clause.operands.iter().map(move |&id| self.operand(id))
    }

    /// The expression in a clause that has only one.
    pub fn argument(self, clause: &str) -> Option<&'a Node<Expression>> {
        self.operands(self.pragma.clause(clause)?).next()
    }
}

impl Unit {
    /// The directive for which the `switch` or `_Static_assert` at `span` stands, if any.
    pub fn directive<'a>(
        &'a self,
        span: lang_c::span::Span,
        expression: &'a Node<Expression>,
    ) -> Option<Directive<'a>> {
        let operands = match &expression.node {
            Expression::Comma(list) => &list[1..],
            _ => &[],
        };
        let span = lang_c::span::Span::span(span.start, span.start + 1);
        Some(Directive { pragma: self.pragmas.get(&span.start)?, span, operands })
    }

    pub fn pragmas(&self) -> impl Iterator<Item = &Pragma> {
        self.pragmas.values()
    }
}

pub(crate) fn parse(source: &mut Source) -> Result<Unit> {
    let mut rewriter = rewrite::Rewriter::new(&source.text);
    rewriter.run()?;
    let rewrite::Rewriter { output, pieces, pragmas, .. } = rewriter;
    source.pieces = pieces;
    limits::check(&output)?;
    let parsed = parse_preprocessed(&Config::with_gcc(), output);
    Ok(Unit { tree: parsed.map_err(|error| syntax_error(source, &error))?.unit, pragmas })
}

fn syntax_error(source: &Source, error: &SyntaxError) -> Diagnostics {
    // At the end of the file, point at its last token.
    let last = error.source.trim_end().len().saturating_sub(1);
    let at = lang_c::span::Span::span(error.offset.min(last), error.offset.min(last) + 1);
    let rest = source.text.get(source.span(at).start..).unwrap_or_default();
    let found = match lexer::Lexer::new(rest).next() {
        Some(token) if error.offset <= last => format!("`{}`", literal::spelling(token.text)),
        _ => "the end of the file".to_owned(),
    };
    let expected = [";", ")", "]", "}"].into_iter().find(|closer| error.expected.contains(closer));
    let hint = expected.map(|closer| format!(", where `{closer}` could stand")).unwrap_or_default();
    Diagnostics::new(at, format!("syntax error at {found}{hint}"))
}
