//! A user's own `claude` alias or function, which ours replaces.

use crate::block::{BEGIN, END};

/// A definition of `claude` in a profile.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Alias {
    /// Its line's number, counted from 1.
    pub number: usize,
    /// That line.
    pub line: String,
    /// What it stands for, as written. A function has none.
    pub command: Option<String>,
    /// Whether it follows our block, and so wins over our `claude`.
    pub follows_block: bool,
}

/// The last definition of `claude` in `profile` outside our block.
pub fn claude_alias(profile: &[u8]) -> Option<Alias> {
    let (mut in_block, mut follows_block) = (false, false);
    let mut last = None;
    for (number, line) in (1..).zip(crate::encoding::text(profile).lines().map(str::trim)) {
        in_block = line == BEGIN || (in_block && line != END);
        follows_block |= in_block;
        if !in_block && line.contains("claude") {
            let alias = definition(line).map(|command| Alias {
                number,
                line: line.to_owned(),
                command,
                follows_block,
            });
            last = alias.or(last);
        }
    }
    last
}

/// If `line` defines `claude`, the command that it gives, if any.
fn definition(line: &str) -> Option<Option<String>> {
    let first = line.split_whitespace().next()?.to_ascii_lowercase();
    // A backslash is no escape in PowerShell.
    let powershell = matches!(first.as_str(), "set-alias" | "new-alias");
    let words = shlex::split(&if powershell { line.replace('\\', "/") } else { line.to_owned() })?;
    let mut words = words.iter().skip(1).filter(|word| !word.starts_with('-'));
    let name = words.next().map_or("", String::as_str);
    let is_function = |word: &str| word.trim_end_matches(['(', ')', '{']) == "claude";
    match first.as_str() {
        "alias" if name.starts_with("claude=") => {
            Some(name.strip_prefix("claude=").map(Into::into))
        }
        _ if powershell || first == "alias" => (name == "claude").then(|| words.next().cloned()),
        "function" => is_function(name).then_some(None),
        _ => {
            (is_function(&first) && (first.contains('(') || name.starts_with("()"))).then_some(None)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_shell_s_definitions_are_found() {
        for (line, command) in [
            ("alias claude=\"~/.claude/local/claude --ide\"", Some("~/.claude/local/claude --ide")),
            ("  alias claude 'claude -c' # fish", Some("claude -c")),
            (r"Set-Alias -Name claude -Value C:\bin\claude.exe", Some("C:/bin/claude.exe")),
            ("claude() {", None),
            ("function claude", None),
        ] {
            let found = claude_alias(format!("# a\n{line}\n").as_bytes()).unwrap();
            assert_eq!((found.number, found.command.as_deref()), (2, command), "{line}");
        }
    }

    #[test]
    fn comments_other_names_and_our_block_are_not() {
        let profile = format!(
            "# alias claude=x\nalias c=claude\nclaude-work() {{\nclaude -v\n{BEGIN}\nclaude() {{\n{END}\n"
        );
        assert_eq!(claude_alias(profile.as_bytes()), None);
    }
}
