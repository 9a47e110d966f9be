//! Draws a [`Picture`] as SVG: the struct from top to bottom, and its pointers' targets beside it.

use super::rows::{Picture, Row};

/// The advance of a 13-pixel monospaced character, rounded up.
const CHARACTER: usize = 8;
const MARGIN: usize = 16;
/// Between a box's edge and its text.
const INSET: usize = 10;
const LINE: usize = 24;
const ARROW: usize = 48;
const INK: &str = "#222222";

/// Leaves room for the wide characters of East Asian scripts.
fn width(text: &str) -> usize {
    text.chars().map(|c| if c < '\u{2e80}' { CHARACTER } else { 2 * CHARACTER }).sum()
}

/// More bytes make a taller row, but not in proportion, or an array would dwarf the rest.
fn height(row: &Row) -> usize {
    LINE + 3 * (row.bytes.end - row.bytes.start).ilog2().min(8) as usize
}

fn text(x: usize, middle: usize, anchor: &str, words: &str) -> String {
    let words = words.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    format!("<text x='{x}' y='{}' text-anchor='{anchor}'>{words}</text>\n", middle + 4)
}

fn rectangle([x, y, width, height]: [usize; 4], fill: &str) -> String {
    format!(
        "<rect x='{x}' y='{y}' width='{width}' height='{height}' fill='{fill}' stroke='{INK}'/>\n"
    )
}

impl Picture {
    /// The picture as a standalone SVG document.
    pub fn svg(&self) -> String {
        let size = self.rows.last().map_or(0, |row| row.bytes.end).to_string();
        let widest = |of: fn(&Row) -> usize| self.rows.iter().map(of).max().unwrap_or(0);
        let left = MARGIN + width(&size) + INSET;
        let right = left + widest(|row| width(&row.name) + width(row.fate.style().1)) + 5 * INSET;
        let targets =
            widest(|row| row.target.as_ref().map_or(0, |to| ARROW + width(to) + 2 * INSET));

        let mut body = text(MARGIN, MARGIN + 6, "start", &self.title);
        let mut top = 2 * MARGIN + 14;
        for row in &self.rows {
            let ((_, words, colour), middle) = (row.fate.style(), top + height(row) / 2);
            body += &rectangle([left, top, right - left, height(row)], colour);
            body += &text(left - INSET, top, "end", &row.bytes.start.to_string());
            body += &text(left + INSET, middle, "start", &row.name);
            body += &text(right - INSET, middle, "end", words);
            if let Some(target) = &row.target {
                let tip = right + ARROW;
                body += &format!(
                    "<circle cx='{right}' cy='{middle}' r='4'/>\n\
                     <path d='M{right} {middle}H{tip}l-9 -4v8l9 -4' stroke='{INK}'/>\n"
                );
                body +=
                    &rectangle([tip, middle - LINE / 2, width(target) + 2 * INSET, LINE], "none");
                body += &text(tip + INSET, middle, "start", target);
            }
            top += height(row);
        }
        body += &text(left - INSET, top, "end", &size);

        let (wide, high) =
            ((right + targets).max(MARGIN + width(&self.title)) + MARGIN, top + MARGIN);
        format!(
            "<svg xmlns='http://www.w3.org/2000/svg' width='{wide}' height='{high}' \
             viewBox='0 0 {wide} {high}' font-family='monospace' font-size='13' fill='{INK}'>\n\
             <rect width='100%' height='100%' fill='#ffffff'/>\n{body}</svg>\n"
        )
    }
}
