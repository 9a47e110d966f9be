//! Bounds the depth of the syntax tree before anything recurses over it.

use super::lexer::{Lexer, Token, TokenKind};
use crate::diagnostic::{Result, error};

/// How deeply `(`, `[` and `{` may nest.
const MAX_BRACKETS: usize = 256;
/// How many operators and statements may enclose a token, as in `a + b + …` or `else if … else if`.
const MAX_CHAIN: usize = 10_000;
/// How deeply `sizeof(…)` may nest. Each level doubles the time that lang-c takes.
const MAX_SIZEOF: usize = 8;

/// What has been chained since the last statement ended, inside one pair of brackets.
#[derive(Clone, Copy, Default)]
struct Level {
    enclosing: usize,
    statements: usize,
    operators: usize,
    open_do_loops: usize,
    enclosing_sizeofs: usize,
}

impl Level {
    fn chain(&self) -> usize {
        self.enclosing + self.statements + self.operators
    }

    /// Whether `token` belongs to the statement that seemed to end at `previous`.
    fn continues(&mut self, previous: &str, token: &Token) -> bool {
        match token.text {
            "else" => true,
            "while" if self.open_do_loops > 0 => {
                self.open_do_loops -= 1;
                true
            }
            // A compound literal's brace is followed by an operator.
            _ => previous == "}" && token.kind == TokenKind::Punctuation && token.text != "{",
        }
    }
}

/// Checks the text that the C parser is about to read.
pub fn check(text: &str) -> Result<()> {
    let mut outer: Vec<Level> = Vec::new();
    let mut level = Level::default();
    let mut previous = "";
    for token in Lexer::new(text) {
        if matches!(previous, ";" | "}") && !level.continues(previous, &token) {
            (level.statements, level.operators) = (0, 0);
        }
        match token.text {
            "(" | "[" | "{" => {
                level.operators += 1;
                outer.push(level);
                let enclosing_sizeofs = level.enclosing_sizeofs + usize::from(previous == "sizeof");
                level = Level { enclosing: level.chain(), enclosing_sizeofs, ..Level::default() };
            }
            ")" | "]" | "}" => level = outer.pop().unwrap_or_default(),
            "," | ";" => level.operators = 0,
            "if" | "for" | "while" | "switch" | "?" | ":" => level.statements += 1,
            "do" => {
                level.statements += 1;
                level.open_do_loops += 1;
            }
            "sizeof" | "__extension__" => level.operators += 1,
            _ => level.operators += usize::from(token.kind == TokenKind::Punctuation),
        }
        let depths = [
            (outer.len(), MAX_BRACKETS, "brackets"),
            (level.chain(), MAX_CHAIN, "operators and statements"),
            (level.enclosing_sizeofs, MAX_SIZEOF, "uses of `sizeof`"),
        ];
        if let Some((_, limit, what)) = depths.iter().find(|(depth, limit, _)| depth > limit) {
            let span = lang_c::span::Span::span(token.span.start, token.span.end);
            return error(span, format!("{what} nest deeper than the limit of {limit}"));
        }
        previous = token.text;
    }
    Ok(())
}
