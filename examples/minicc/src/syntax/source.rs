//! The preprocessor's output, and the way back from it to files and lines.

use std::ffi::OsString;
use std::fmt::Write;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use super::lexer::{Lexer, Span};
use super::literal;
use crate::diagnostic::Origin;

struct File {
    path: PathBuf,
    is_system_header: bool,
}

/// A line of the preprocessor's output that is not a line marker.
#[derive(Clone, Copy)]
struct Line {
    span: Span,
    file: usize,
    number: usize,
}

/// A run of the parser's text that starts at `parsed` and stands for `original`.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub parsed: usize,
    pub original: Span,
}

/// A position as the preprocessor reports it.
pub struct Position<'a> {
    pub path: &'a Path,
    pub line: usize,
    /// Counted in the preprocessor's output, which is cheap but only near the true column.
    pub column: usize,
    pub in_system_header: bool,
}

/// A preprocessed translation unit.
pub struct Source {
    pub(super) text: String,
    pub(super) pieces: Vec<Piece>,
    files: Vec<File>,
    lines: Vec<Line>,
}

impl Source {
    pub fn new(preprocessed: &[u8]) -> Self {
        // Comments are gone, so a byte that is not UTF-8 is in a literal, where an escape means
        // the same.
        let mut text = String::with_capacity(preprocessed.len());
        for chunk in preprocessed.utf8_chunks() {
            text.push_str(chunk.valid());
            for byte in chunk.invalid() {
                let _ = write!(text, "\\{byte:o}");
            }
        }
        let text = text.replace(super::KNOWN_NAME, "");

        let mut files = vec![File { path: PathBuf::new(), is_system_header: false }];
        let mut known = rustc_hash::FxHashMap::default();
        let mut lines = Vec::new();
        let mut line = Line { span: Span::default(), file: 0, number: 1 };
        for content in text.split('\n') {
            line.span.end = line.span.start + content.len();
            if let Some((number, name, is_system_header)) = line_marker(content) {
                line.number = number;
                line.file = *known.entry(name).or_insert_with(|| {
                    let path = OsString::from_vec(literal::bytes(name)).into();
                    files.push(File { path, is_system_header });
                    files.len() - 1
                });
            } else {
                lines.push(line);
                line.number = line.number.saturating_add(1);
            }
            line.span.start = line.span.end + 1;
        }
        Self { text, pieces: Vec::new(), files, lines }
    }

    pub fn span(&self, origin: impl Into<Origin>) -> Span {
        match origin.into() {
            Origin::Preprocessed(span) => span,
            Origin::Parsed(span) => {
                let start = self.original_offset(span.start);
                let end = self.original_offset(span.end.saturating_sub(1)) + 1;
                Span { start, end: end.clamp(start, self.text.len()) }
            }
        }
    }

    fn original_offset(&self, parsed: usize) -> usize {
        let pieces = &self.pieces[..self.pieces.partition_point(|piece| piece.parsed <= parsed)];
        pieces.last().map_or(0, |piece| {
            let last = piece.original.end.saturating_sub(1).max(piece.original.start);
            (piece.original.start + (parsed - piece.parsed)).min(last)
        })
    }

    pub fn text(&self, origin: impl Into<Origin>) -> &str {
        let span = self.span(origin);
        self.text.get(span.start..span.end).unwrap_or_default()
    }

    pub fn same_tokens(&self, a: impl Into<Origin>, b: impl Into<Origin>) -> bool {
        let tokens = |text| {
            Lexer::new(text).map(|token| token.text).filter(|text| !matches!(*text, "(" | ")"))
        };
        tokens(self.text(a)).eq(tokens(self.text(b)))
    }

    /// The paths and text of all but the system's headers, which tells this unit from any other.
    pub fn identity(&self) -> Vec<u8> {
        let own_files = self.files.iter().filter(|file| !file.is_system_header);
        let own_lines = self.lines.iter().filter(|line| !self.files[line.file].is_system_header);
        let paths = own_files.map(|file| file.path.as_os_str().as_encoded_bytes());
        paths
            .chain(own_lines.map(|line| self.text(line.span).as_bytes()))
            .collect::<Vec<_>>()
            .concat()
    }

    fn line_index(&self, offset: usize) -> usize {
        self.lines.partition_point(|line| line.span.start <= offset).saturating_sub(1)
    }

    pub fn position(&self, origin: impl Into<Origin>) -> Position<'_> {
        let offset = self.span(origin).start;
        let line = self.lines[self.line_index(offset)];
        let file = &self.files[line.file];
        Position {
            path: &file.path,
            line: line.number,
            column: offset.saturating_sub(line.span.start) + 1,
            in_system_header: file.is_system_header,
        }
    }

    /// All the output for the source line that `offset` came from. The preprocessor splits a line
    /// around a `_Pragma` or a macro of a system header.
    pub(super) fn pieces_of_line(&self, offset: usize) -> impl Iterator<Item = Span> {
        let index = self.line_index(offset);
        let Line { file, number, .. } = self.lines[index];
        let same = move |line: &&Line| (line.file, line.number) == (file, number);
        let before = self.lines[..index].iter().rev().take_while(same).count();
        self.lines[index - before..].iter().take_while(same).map(|line| line.span)
    }
}

/// Reads `# 12 "file.h" 1 3`, in which flag 3 marks a system header.
fn line_marker(line: &str) -> Option<(usize, &str, bool)> {
    let mut tokens = Lexer::new(line.strip_prefix("# ")?).map(|token| token.text);
    Some((tokens.next()?.parse().ok()?, tokens.next()?, tokens.any(|flag| flag == "3")))
}
