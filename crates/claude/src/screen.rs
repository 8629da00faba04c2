//! What Claude prints, and what it takes from the keyboard and from its environment.

use crate::claude_mod::CommandLine;

/// How the lines begin in which Claude, as it exits, says how to resume the conversation.
pub const RESUME_ADVICE: &str = "Resume this session with:";

/// With this variable set, a resumed Claude continues a turn that was cut short, with no new prompt.
pub const RESUME_TURN_VARIABLE: &str = "CLAUDE_CODE_RESUME_INTERRUPTED_TURN";

/// How the question begins with which `claude auth login` asks for a code.
pub const CODE_PROMPT: &str = "Paste code";

/// The command that begins a new conversation.
pub fn clear_command() -> CommandLine {
    CommandLine { name: "clear".to_owned(), args: String::new() }
}

/// The command that gives a conversation this `colour`.
pub fn colour_command(colour: &str) -> CommandLine {
    CommandLine { name: "color".to_owned(), args: colour.to_owned() }
}

/// The command that opens the menu of Claude's own choices at a limit.
pub const LIMIT_MENU: &str = "/rate-limit-options";

/// The key that, in an empty input box, begins a line for the shell.
pub const SHELL_KEY: char = '!';

/// Esc, as a terminal sends it.
pub const ESCAPE_KEY: char = '\x1b';

/// `text` as a terminal pastes it.
pub fn paste(text: &str) -> String {
    format!("\x1b[200~{}\x1b[201~", text.replace('\x1b', ""))
}

/// Whether `prompt` is the pasted `line` alone. Claude wraps a long one in tags.
pub fn is_pasted_line(prompt: &str, line: &str) -> bool {
    let prompt = prompt.trim_start();
    prompt.starts_with(line) || (prompt.starts_with('<') && prompt.contains(line))
}
