//! The comments by which a C file says what is expected of it: `/* KIND */` or `/* KIND: TEXT */`.

use std::fs;
use std::path::Path;

use omp_map_tests::root;

/// One such comment.
pub struct Mark {
    pub line: usize,
    pub text: String,
}

/// The marks of one kind in `source`.
pub fn marks(source: &Path, kind: &str) -> Vec<Mark> {
    let bytes = fs::read(root().join(source)).expect("a readable source file");
    let opening = format!("/* {kind}");
    let mark = |(index, line): (usize, &str)| {
        let (rest, _) = line.split_once(&opening)?.1.split_once(" */")?;
        let text = if rest.is_empty() { rest } else { rest.strip_prefix(": ")? };
        Some(Mark { line: index + 1, text: text.to_owned() })
    };
    String::from_utf8_lossy(&bytes).lines().enumerate().filter_map(mark).collect()
}
