//! Whether there is a terminal to take over.

use std::io::{self, IsTerminal};

/// Whether standard input and output are both a terminal.
pub fn is_attended() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal()
}
