//! Just enough of a lexer to find pragmas, brackets and columns.

/// A range of bytes in the preprocessor's output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    /// The first byte.
    pub start: usize,
    /// One past the last byte.
    pub end: usize,
}

impl Span {
    pub(crate) fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// An identifier or a keyword.
    Word,
    /// A number, a string or a character constant.
    Literal,
    /// One character of an operator.
    Punctuation,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub span: Span,
}

#[derive(Clone)]
pub struct Lexer<'a> {
    text: &'a str,
    position: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, position: 0 }
    }

    /// Reads only `span` of `text`; the tokens' spans still count from the start of `text`.
    pub fn within(text: &'a str, span: Span) -> Self {
        Self { text: &text[..span.end], position: span.start }
    }

    /// Skips the rest of the line, and returns where it ends.
    pub fn skip_line(&mut self) -> usize {
        self.position += self.rest().find('\n').unwrap_or(self.rest().len());
        self.position
    }

    fn rest(&self) -> &'a str {
        &self.text[self.position..]
    }

    fn skip_blanks(&mut self) {
        loop {
            match self.rest().as_bytes() {
                [b' ' | b'\t'..=b'\r', ..] | [b'\\', b'\r' | b'\n', ..] => self.position += 1,
                [b'/', b'/', ..] => drop(self.skip_line()),
                [b'/', b'*', body @ ..] => {
                    self.position += 2 + self.rest()[2..].find("*/").map_or(body.len(), |n| n + 2);
                }
                _ => return,
            }
        }
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        self.skip_blanks();
        let rest = self.rest().as_bytes();
        let (kind, length) = match *rest.first()? {
            b'"' | b'\'' => (TokenKind::Literal, quoted_length(rest)),
            b'0'..=b'9' => (TokenKind::Literal, word_length(rest, b".")),
            _ => match word_length(rest, b"") {
                0 => (TokenKind::Punctuation, 1),
                length => (TokenKind::Word, length),
            },
        };
        let span = Span { start: self.position, end: self.position + length };
        self.position = span.end;
        Some(Token { kind, text: &self.text[span.start..span.end], span })
    }
}

fn word_length(text: &[u8], also: &[u8]) -> usize {
    let belongs = |i: usize| match text[i] {
        b'\\' => matches!(text.get(i + 1), Some(b'u' | b'U')),
        b'_' | b'$' | 0x80.. => true,
        byte => byte.is_ascii_alphanumeric() || also.contains(&byte),
    };
    (0..text.len()).find(|&i| !belongs(i)).unwrap_or(text.len())
}

/// An unterminated literal ends with its line.
fn quoted_length(text: &[u8]) -> usize {
    let mut escaped = false;
    for (i, &byte) in text.iter().enumerate().skip(1) {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'\n' => return i,
            _ if byte == text[0] => return i + 1,
            _ => {}
        }
    }
    text.len()
}
