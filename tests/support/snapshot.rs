//! Snapshots, all of which live under the top-level `snapshots/`.

use std::path::Path;

use crate::root;

/// Compares `text` with `snapshots/FOLDER/NAME.snap`. `input` is the file that it came from.
///
/// # Panics
/// If they differ. `make snapshots` accepts the new text.
pub fn assert_snapshot(folder: &str, name: &str, input: Option<&Path>, text: &str) {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(root().join("snapshots").join(folder));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    if let Some(input) = input {
        settings.set_input_file(root().join(input));
    }
    settings.bind(|| insta::assert_snapshot!(name, text));
}
