//! Names and locations, copied, since the library that has them may be unloaded.

use std::collections::HashMap;
use std::fmt::{self, Write};
use std::sync::Arc;

use crate::fault::Name;
use crate::host;

/// A position in a source file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

/// A list item. The default is that of a compiler that passes no names.
#[derive(Debug, Default)]
pub struct Item {
    pub text: Option<String>,
    /// Clang gives that of the variable's declaration.
    pub place: Option<Place>,
}

impl Place {
    /// From the address of `;file;function;line;column;;`, or 0.
    pub fn of_location(source: usize) -> Option<Self> {
        let text = printable(&host::read_text(source));
        let (fields, line, column) = split_position(&text)?;
        Self::new(fields.rsplit_once(';')?.0, line, column)
    }

    fn new(path: &str, line: u32, column: u32) -> Option<Self> {
        (line > 0).then(|| Self { file: path.into(), line, column })
    }

    /// As libomptarget prints one, with no folder.
    pub fn brief(place: Option<&Self>) -> String {
        let Some(Self { file, line, column }) = place else { return "unknown:0:0".into() };
        format!("{}:{line}:{column}", file.rsplit('/').next().unwrap_or(file))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

impl Item {
    fn read(name: Name) -> Option<Self> {
        let text = printable(&host::read_text(name.0));
        let (fields, line, column) = split_position(&text)?;
        let (first, second) = fields.split_once(';')?;
        let (text, file) = Name::text_and_file(first.as_bytes(), second.as_bytes());
        let text = text.filter(|&text| !matches!((text, line), (b"", _) | (b"unknown", 0)));
        let [text, file] = [text, Some(file)].map(|field| field.map(String::from_utf8_lossy));
        Some(Self { text: text.map(Into::into), place: Place::new(&file?, line, column) })
    }
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text.as_deref().unwrap_or("unknown"))
    }
}

/// The items of one directive, by the addresses that their names have while it runs.
#[derive(Default)]
pub struct Names(HashMap<usize, Arc<Item>>);

impl Names {
    pub fn item(&mut self, name: Name) -> Arc<Item> {
        self.0.entry(name.0).or_insert_with(|| Item::read(name).unwrap_or_default().into()).clone()
    }
}

/// Splits `;fields;line;column;;` from the right, since Clang leaves a `;` in a file's name.
fn split_position(text: &str) -> Option<(&str, u32, u32)> {
    let mut parts = text.strip_prefix(';')?.trim_end_matches(';').rsplitn(3, ';');
    let (column, line) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
    Some((parts.next()?, line, column))
}

/// Escapes what is not UTF-8, and what would move a terminal's cursor or turn the line around.
fn printable(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        for each in chunk.valid().chars() {
            if each.is_control()
                || matches!(each, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
            {
                text.extend(each.escape_default());
            } else {
                text.push(each);
            }
        }
        _ = write!(text, "{}", chunk.invalid().escape_ascii());
    }
    text
}
