//! Turns the preprocessor's output into C that lang-c can parse.
//!
//! lang-c drops pragmas, so each OpenMP directive becomes a stand-in that holds its expressions.
//! They are then parsed as C, in the right scope, and the directive has a place in the tree:
//!
//! | directive | stand-in |
//! |---|---|
//! | with a statement | `switch (0, operands…)` |
//! | stand-alone | `switch (0, operands…);` |
//! | declarative | `_Static_assert((0, operands…), "");` |

use rustc_hash::FxHashMap;

use super::lexer::{Lexer, Span, Token, TokenKind};
use super::literal::encode_identifier;
use super::pragma::{self, Association, Kind, Operand, Pragma};
use super::source::Piece;
use crate::diagnostic::{Result, error, unsupported};

/// `a[lower:length:stride]` becomes `a[SECTION(lower, length, stride)]`.
pub const SECTION: &str = "__omp_section";
/// Stands for a part of a section that was left out, or for the middle of `a ?: b`.
pub const OMITTED: &str = "__omp_omitted";

/// C23 lets a label stand before a declaration or a closing brace; lang-c wants a statement there.
const FOLLOWS_ONLY_A_LABEL: [&str; 11] = [
    "}", "char", "const", "double", "float", "int", "long", "short", "static", "struct", "unsigned",
];

#[derive(Default)]
pub struct Rewriter<'a> {
    input: &'a str,
    pub output: String,
    pub pieces: Vec<Piece>,
    /// By the offset of their stand-ins in `output`.
    pub pragmas: FxHashMap<usize, Pragma>,
    /// The input before this offset has been copied or dropped.
    consumed: usize,
    /// The limit on members' alignment that `#pragma pack` has set, and those that it has saved.
    pack: Option<&'a str>,
    saved_packs: Vec<Option<&'a str>>,
}

impl<'a> Rewriter<'a> {
    pub fn new(input: &'a str) -> Self {
        let output = String::with_capacity(input.len());
        Self { input, output, ..Self::default() }
    }

    pub fn run(&mut self) -> Result<()> {
        let mut tokens = Lexer::new(self.input);
        // lang-c takes a type's attributes only after its closing brace, so they wait here.
        let mut braces: Vec<(Option<Span>, Option<&str>)> = Vec::new();
        let mut attributes: Option<Span> = None;
        let (mut before_previous, mut previous) = ("", "");
        while let Some(token) = tokens.next() {
            let before = Span { end: token.span.start, ..token.span };
            if previous == ":" && FOLLOWS_ONLY_A_LABEL.contains(&token.text) {
                self.replace(before, ";");
            } else if (previous, token.text) == ("?", ":") {
                self.replace(before, OMITTED);
            }
            match token.text {
                "#" => {
                    let line = Span { start: token.span.start, end: tokens.skip_line() };
                    self.replace(line, "");
                    self.directive_line(line, braces.is_empty(), previous)?;
                    continue;
                }
                "__attribute__" | "__attribute"
                    if matches!(previous, "struct" | "union" | "enum") =>
                {
                    let span = token.span.to(closing_bracket(&mut tokens).unwrap_or(token.span));
                    self.replace(span, " ");
                    attributes = Some(attributes.unwrap_or(span).to(span));
                    continue;
                }
                // lang-c has no attributes on statements, and this one is only a note.
                "__attribute__"
                    if tokens
                        .clone()
                        .nth(2)
                        .is_some_and(|name| name.text.trim_matches('_') == "fallthrough") =>
                {
                    self.replace(
                        token.span.to(closing_bracket(&mut tokens).unwrap_or(token.span)),
                        " ",
                    );
                }
                "{" => {
                    let is_record = [before_previous, previous]
                        .iter()
                        .any(|word| matches!(*word, "struct" | "union"));
                    braces.push((attributes.take(), self.pack.filter(|_| is_record)));
                }
                "}" => {
                    let (attributes, pack) = braces.pop().unwrap_or_default();
                    if let Some(attributes) = attributes {
                        self.copy_until(token.span.end);
                        self.write(attributes, &self.input[attributes.start..attributes.end]);
                    }
                    if let Some(pack) = pack {
                        self.copy_until(token.span.end);
                        self.write(token.span, &format!("__attribute__((__pack({pack})))"));
                    }
                }
                "__int128" | "__int128_t" | "__uint128_t" | "__auto_type" | "__label__" => {
                    return unsupported(token.span, format_args!("`{}`", token.text));
                }
                _ if token.kind == TokenKind::Word => self.word(&token),
                _ => attributes = None,
            }
            (before_previous, previous) = (previous, token.text);
        }
        self.copy_until(self.input.len());
        Ok(())
    }

    fn write(&mut self, original: Span, text: &str) {
        if !text.is_empty() {
            self.pieces.push(Piece { parsed: self.output.len(), original });
            self.output.push_str(text);
        }
    }

    fn copy_until(&mut self, end: usize) {
        self.write(Span { start: self.consumed, end }, &self.input[self.consumed..end]);
        self.consumed = end;
    }

    fn replace(&mut self, span: Span, text: &str) {
        self.copy_until(span.start);
        self.write(span, text);
        self.consumed = span.end;
    }

    fn word(&mut self, token: &Token) {
        if let std::borrow::Cow::Owned(encoded) = encode_identifier(token.text) {
            self.replace(token.span, &encoded);
        }
    }

    fn directive_line(&mut self, line: Span, at_file_scope: bool, previous: &str) -> Result<()> {
        let mut words = Lexer::within(self.input, line).skip(1).map(|token| token.text);
        match (words.next(), words.next()) {
            (Some("pragma"), Some("omp")) => self.stand_in(line, at_file_scope, previous),
            (Some("pragma"), Some("pack")) => self.pragma_pack(&words.collect::<Vec<_>>(), line),
            // Other pragmas are hints, but these change what the program means.
            (Some("pragma"), Some(name @ ("weak" | "scalar_storage_order"))) => {
                unsupported(line, format_args!("`#pragma {name}`"))
            }
            _ => Ok(()),
        }
    }

    fn pragma_pack(&mut self, words: &[&'a str], line: Span) -> Result<()> {
        if words.get(1) == Some(&"push") {
            self.saved_packs.push(self.pack);
        }
        self.pack = match words {
            ["(", ")"] => None,
            ["(", "push", ")"] => self.pack,
            ["(", "pop", ")"] => self.saved_packs.pop().flatten(),
            ["(", limit @ ("1" | "2" | "4" | "8" | "16"), ")"]
            | ["(", "push", ",", limit @ ("1" | "2" | "4" | "8" | "16"), ")"] => Some(limit),
            _ => return unsupported(line, "this form of `#pragma pack`"),
        };
        Ok(())
    }

    fn stand_in(&mut self, line: Span, at_file_scope: bool, previous: &str) -> Result<()> {
        let pragma = pragma::parse_within(self.input, line)?;
        let (open, close) = match pragma.kind.association() {
            _ if matches!(pragma.kind, Kind::Hint) => return Ok(()),
            Association::Declarative => ("_Static_assert((0", "),\"\");"),
            _ if at_file_scope => return error(line, "this directive must be inside a function"),
            Association::StandAlone if matches!(previous, ")" | "else" | "do") => {
                return error(line, "this directive is not a statement; put braces around it");
            }
            Association::StandAlone => ("switch(0", ");"),
            Association::Statement => ("switch(0", ")"),
        };
        let offset = self.output.len();
        self.write(line, open);
        for operand in &pragma.operands {
            match *operand {
                Operand::Expression(span) => self.operand(span, ",", "")?,
                Operand::Type(span) => self.operand(span, ",sizeof(", ")")?,
            }
        }
        self.write(line, close);
        self.consumed = line.end;
        self.pragmas.insert(offset, pragma);
        Ok(())
    }

    fn operand(&mut self, span: Span, before: &str, after: &str) -> Result<()> {
        self.write(span, before);
        self.consumed = span.start;
        let tokens: Vec<Token> = Lexer::within(self.input, span).collect();
        let separators = pragma::separators(&tokens);
        let mut sections = vec![false; tokens.len()];
        for separator in separators.iter().filter(|separator| separator.is_colon) {
            if let Some(open) = separator.bracket.filter(|&open| tokens[open].text == "[") {
                sections[open] = true;
                sections[separator.index] = true;
            }
        }
        let mut open_sections = Vec::new();
        for (index, token) in tokens.iter().enumerate() {
            let next = tokens.get(index + 1).map(|token| token.text);
            let part = if matches!(next, Some(":" | "]")) { OMITTED } else { "" };
            match token.text {
                "[" => {
                    open_sections.push(sections[index]);
                    if sections[index] {
                        self.replace(token.span, &format!("[{SECTION}({part}"));
                    }
                }
                // Array shaping, `([n][m])p`, becomes a cast that C has no other use for.
                "(" if next == Some("[") => self.replace(token.span, "(void"),
                ":" if sections[index] => self.replace(token.span, &format!(",{part}")),
                "]" if open_sections.pop() == Some(true) => self.replace(token.span, ")]"),
                "#" | ";" => return error(token.span, "expected an expression"),
                _ if token.kind == TokenKind::Word => self.word(token),
                _ => {}
            }
        }
        self.copy_until(span.end);
        self.write(Span { start: span.end, end: span.end }, after);
        Ok(())
    }
}

/// Skips a bracketed group that starts at the next token.
fn closing_bracket(tokens: &mut Lexer) -> Option<Span> {
    let mut depth = 0;
    let last = tokens.find(|token| {
        depth += i64::from(token.text == "(") - i64::from(token.text == ")");
        depth <= 0
    });
    last.map(|token| token.span)
}
