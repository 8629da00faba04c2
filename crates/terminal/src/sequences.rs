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

/// A program that stands between us and the user's terminal.
#[derive(Clone, Copy)]
enum Multiplexer {
    Tmux,
    Screen,
}

/// The bell and a desktop notification, for the terminal of this process.
pub(crate) fn notification(text: &str) -> String {
    let marks = [("TMUX", Multiplexer::Tmux), ("STY", Multiplexer::Screen)];
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    notification_through(marks.into_iter().find_map(|(name, it)| is_set(name).then_some(it)), text)
}

fn notification_through(multiplexer: Option<Multiplexer>, text: &str) -> String {
    let text = inert(text);
    // After OSC 9, a number and a semicolon make a command, such as one to run a program.
    let gap = if text.starts_with(|c: char| c.is_ascii_digit()) { " " } else { "" };
    let sequence = format!("\x1b]9;{gap}{text}\x07");
    // A multiplexer understands the bell, and drops OSC 9 unless it is asked to pass that on.
    match multiplexer {
        None => format!("\x07{sequence}"),
        Some(Multiplexer::Tmux) => format!("\x07\x1bPtmux;\x1b{sequence}\x1b\\"),
        Some(Multiplexer::Screen) => format!("\x07\x1bP{sequence}\x1b\\"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        assert_eq!(title("a\x07\x1b[2J\u{9c}\nb"), "\x1b]0;a[2J b\x07");
        assert_eq!(notification_through(None, "7;calc\x07"), "\x07\x1b]9; 7;calc\x07");
    }
}
