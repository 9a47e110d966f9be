//! Shows a diagnostic under the line that the user wrote.

use std::ops::Range;
use std::time::{Duration, Instant};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use similar::{Algorithm, DiffTag};

use super::lexer::{Lexer, Span, Token};
use super::literal::{decode_identifiers, encode_identifier};
use super::source::Source;
use crate::diagnostic::{Diagnostic, Diagnostics};

/// Each one reads its file again, and nobody reads more than this.
const MAX_SHOWN: usize = 50;

impl Source {
    pub fn render(&self, diagnostics: &Diagnostics) -> String {
        let shown = diagnostics.0.iter().take(MAX_SHOWN);
        let mut reports: Vec<_> = shown.map(|diagnostic| self.render_one(diagnostic)).collect();
        if diagnostics.0.len() > MAX_SHOWN {
            reports.push(format!("and {} more errors", diagnostics.0.len() - MAX_SHOWN));
        }
        reports.join("\n\n")
    }

    fn render_one(&self, diagnostic: &Diagnostic) -> String {
        let span = self.span(diagnostic.origin);
        let position = self.position(span);
        // `#line` can name anything, and only a plain file is sure to end.
        let file = position.path.is_file().then(|| std::fs::read(position.path).ok()).flatten();
        let file = file.unwrap_or_default();
        let file = String::from_utf8_lossy(&file);
        let file = file.trim_start_matches('\u{feff}');

        let snippet = match self.find_in_file(span, file, position.line) {
            Some(range) => Snippet::source(file).annotation(AnnotationKind::Primary.span(range)),
            None => {
                let start = (span.start + 1).saturating_sub(position.column);
                let line = self.text.get(start..).and_then(|rest| rest.lines().next());
                let line = line.unwrap_or_default();
                let column = line.floor_char_boundary(position.column - 1);
                Snippet::source(line)
                    .line_start(position.line)
                    .annotation(AnnotationKind::Primary.span(column..column))
            }
        };
        let mut title = Level::ERROR.primary_title(decode_identifiers(&diagnostic.message));
        if let Some(code) = &diagnostic.code {
            title = title.id(code);
        }
        let help = diagnostic.help.iter().map(|help| Level::HELP.message(decode_identifiers(help)));
        let notes = diagnostic.note.iter().map(|note| Level::NOTE.message(note)).chain(help);
        let snippet = snippet.path(position.path.to_string_lossy());
        Renderer::plain().render(&[Group::with_title(title).element(snippet).elements(notes)])
    }

    /// The preprocessor drops comments and spaces, joins lines and expands macros, so columns come
    /// from matching the tokens of its line with those of the file's.
    fn find_in_file(&self, span: Span, file: &str, line: usize) -> Option<Range<usize>> {
        let expanded: Vec<Token> = self
            .pieces_of_line(span.start)
            .flat_map(|piece| Lexer::within(&self.text, piece))
            .collect();
        let written = logical_line(file, line);
        let spellings = |tokens: &[Token]| -> Vec<String> {
            tokens.iter().map(|token| encode_identifier(token.text).into_owned()).collect()
        };
        let deadline = Instant::now() + Duration::from_millis(100);
        let edits = similar::capture_diff_slices_deadline(
            Algorithm::Myers,
            &spellings(&expanded),
            &spellings(&written),
            Some(deadline),
        );
        let counterpart = |index: usize| {
            let edit = edits.iter().find(|edit| edit.old_range().contains(&index))?;
            let new = edit.new_range().start;
            let index = match edit.tag() {
                DiffTag::Equal => new + index - edit.old_range().start,
                DiffTag::Delete => new.saturating_sub(1),
                DiffTag::Insert | DiffTag::Replace => new,
            };
            Some(written.get(index)?.span)
        };
        let last_token = expanded.len().checked_sub(1)?;
        let first = expanded.partition_point(|token| token.span.end <= span.start).min(last_token);
        let last = expanded.partition_point(|token| token.span.start < span.end).saturating_sub(1);
        let (first, last) = (counterpart(first)?, counterpart(last)?);
        Some(first.start..last.end.max(first.end))
    }
}

/// The tokens of a line, and of the lines that backslashes join to it.
fn logical_line(file: &str, number: usize) -> Vec<Token<'_>> {
    let mut lines = file.split_inclusive('\n');
    let start: usize = lines.by_ref().take(number.saturating_sub(1)).map(str::len).sum();
    let mut end = start;
    for line in lines {
        end += line.len();
        if !line.trim_end().ends_with('\\') {
            break;
        }
    }
    Lexer::new(&file[..end]).filter(|token| token.span.start >= start).collect()
}
