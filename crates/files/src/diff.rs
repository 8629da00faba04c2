//! Unified diffs that are safe to show.

use std::fmt::Write;
use std::time::Duration;

use similar::{ChangeTag, TextDiff};

use crate::mask::mask;

/// Every line of context is one more chance to show something private.
const CONTEXT: usize = 1;

/// The hunks that lead from `old` to `new`, with secrets masked and `\n` for every line end.
pub fn diff(old: &str, new: &str) -> String {
    fn lines(text: &str) -> Vec<&str> {
        text.split_inclusive('\n').collect()
    }
    // The real texts are compared, or a change to a secret would not show at all.
    let (old_lines, new_lines) = (lines(old), lines(new));
    let changes =
        TextDiff::configure().timeout(Duration::from_secs(1)).diff_slices(&old_lines, &new_lines);
    let (old_masked, new_masked) = (mask(old), mask(new));

    let mut shown = String::new();
    for hunk in changes.unified_diff().context_radius(CONTEXT).iter_hunks() {
        let _ = writeln!(shown, "{}", hunk.header());
        for change in hunk.iter_changes() {
            let line = match change.tag() {
                ChangeTag::Insert => change.new_index().and_then(|at| new_masked.get(at)),
                _ => change.old_index().and_then(|at| old_masked.get(at)),
            };
            let _ = writeln!(shown, "{}{}", change.tag(), line.map_or("", String::as_str));
            if !change.value().ends_with('\n') {
                shown.push_str("\\ No newline at end of file\n");
            }
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn context_is_one_masked_line() {
        let old = "far\r\nexport A=hunter2\r\n";
        assert_eq!(diff(old, &format!("{old}new\r\n")), "@@ -2 +2,2 @@\n export A=***\n+new\n");
    }
}
