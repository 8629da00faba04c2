//! The escape sequences that we send on our own account.

pub(crate) const SAVE_TITLE: &str = "\x1b[22;0t";
pub(crate) const RESTORE_TITLE: &str = "\x1b[23;0t";

/// Switches off whatever a full-screen program may have left on, when nobody saw what that was.
pub(crate) const RESET_UNSEEN: &str = concat!(
    "\x18\x1b\\\x1b[?2026l\x1b[<99u",
    // Leaving the alternate screen moves the cursor, unless it has just been saved by entering.
    "\x1b[?1049h\x1b[?1049l",
    "\x1b[<99u\x1b[>4m\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1004l\x1b[?1006l\x1b[?1016l",
    "\x1b[?2004l\x1b[?2031l\x1b[?25h\x1b7\x1b[r\x1b8\x1b[0m",
);

/// `text` without the characters that could end the sequence that it is put in.
pub(crate) fn inert(text: &str) -> String {
    text.replace(['\n', '\t'], " ").replace(char::is_control, "")
}

pub(crate) fn title(text: &str) -> String {
    format!("\x1b]0;{}\x07", inert(text))
}

pub(crate) fn notification(text: &str) -> String {
    let text = inert(text);
    // After OSC 9, a number and a semicolon make a command, such as one to run a program.
    let gap = if text.starts_with(|c: char| c.is_ascii_digit()) { " " } else { "" };
    format!("\x07\x1b]9;{gap}{text}\x07")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        assert_eq!(title("a\x07\x1b[2J\u{9c}\nb"), "\x1b]0;a[2J b\x07");
        assert_eq!(notification("7;calc\x07"), "\x07\x1b]9; 7;calc\x07");
    }
}
