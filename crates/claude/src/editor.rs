//! The editor that a Claude in a terminal is connected to.

use camino::Utf8Path;

/// The option with which Claude connects to an editor, if it finds exactly one.
pub const OPTION: &str = "--ide";

/// The variable by which an editor has the Claudes in its own terminals connect to it.
pub const PORT_VARIABLE: &str = "CLAUDE_CODE_SSE_PORT";

/// Whether exactly one editor has announced itself in the config dir `dir`.
pub fn is_alone_in(dir: &Utf8Path) -> bool {
    let files = dir.join("ide").read_dir_utf8().into_iter().flatten().flatten();
    files.filter(|file| file.file_name().ends_with(".lock")).count() == 1
}
