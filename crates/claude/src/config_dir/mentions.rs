//! Finding the names in a text that may stand for something at the top of a config dir.
//!
//! This errs on the side of too many: a name counts only if the dir has something called so.

use std::collections::BTreeSet;

const SEPARATORS: [char; 2] = ['/', '\\'];
const QUOTES: [char; 3] = ['"', '\'', '`'];
const LONGEST_NAME: usize = 80;

/// Names, in lower case.
#[derive(Debug, Default)]
pub(super) struct Mentions {
    /// Those that are looked for in the config dir of the running account.
    pub(super) relative: BTreeSet<String>,
    /// Those under a path such as `~/.claude`, which leads to the same place on every account.
    pub(super) absolute: BTreeSet<String>,
}

impl Mentions {
    /// Adds those in `text`, a file of the config dir called `dir_name`.
    pub(super) fn find(&mut self, text: &str, dir_name: &str) {
        for (at, _) in text.match_indices(SEPARATORS) {
            let (before, after) = (&text[..at], text[at..].trim_start_matches(SEPARATORS));
            if before.ends_with(dir_name) {
                self.absolute.extend(names_at(after));
            } else if ends_in_unknown_dir(before) {
                self.relative.extend(names_at(after));
            }
        }
        for (at, _) in text.match_indices('@') {
            self.relative.extend(names_at(&text[at + 1..]));
        }
    }

    /// Adds each string of a program that builds paths from parts, as `join(dir, "lib")` does.
    pub(super) fn find_parts(&mut self, program: &str) {
        let signs = ["CLAUDE_CONFIG_DIR", "__file__", "__dirname", "PSScriptRoot"];
        if signs.iter().any(|sign| program.contains(sign)) {
            for (at, _) in program.match_indices(QUOTES) {
                self.relative.extend(names_at(&program[at + 1..]));
            }
        }
    }

    /// Adds the start of each word that looks like a path, for prose at the top of the config dir.
    pub(super) fn find_paths(&mut self, prose: &str) {
        let words = prose.split(|c: char| c.is_whitespace() || c == '(' || QUOTES.contains(&c));
        for word in words.filter(|it| it.trim_end_matches('.').contains(['/', '.'])) {
            self.relative.extend(names_at(word));
        }
    }
}

/// Whether `text` ends in a variable, a command's output, `.` or `..`.
fn ends_in_unknown_dir(text: &str) -> bool {
    let word = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == ':';
    let is_home = ["$HOME", "${HOME}"].iter().any(|home| text.ends_with(home));
    !is_home
        && (text.ends_with(['}', ')', '%', '.', '"', '\''])
            || text.trim_end_matches(word).ends_with('$'))
}

/// The name that `text` starts with. It may end at a space, or have spaces in it.
fn names_at(text: &str) -> impl Iterator<Item = String> {
    let ends = |c: char| SEPARATORS.contains(&c) || QUOTES.contains(&c) || c.is_control();
    let whole: String = text.chars().take_while(|&c| !ends(c)).take(LONGEST_NAME).collect();
    let first = whole.split(|c: char| c.is_whitespace() || "),;:|&<>]}*#".contains(c)).next();
    let first = first.unwrap_or_default().trim_end_matches(['.', '!', '?']).to_lowercase();
    let spaced = (!first.is_empty() && whole.split(' ').count() <= 3).then(|| whole.to_lowercase());
    [first].into_iter().chain(spaced).filter(|name| name.contains(char::is_alphanumeric))
}

#[test]
fn every_way_to_name_the_config_dir_is_known() {
    let is_found = |text: &str| {
        let mut found = Mentions::default();
        found.find(text, ".claude");
        found.find_parts(text);
        found.relative.contains("my lib") || found.relative.contains("lib")
    };
    for text in [
        r#"python3 \"${CLAUDE_CONFIG_DIR:-$HOME/.claude}/lib/x.py\""#,
        r#"sh "$CLAUDE_CONFIG_DIR"/lib; true"#,
        r#". "$(dirname "$0")/../My Lib/x""#,
        r"%CLAUDE_CONFIG_DIR%\\lib\\x.cmd",
        r"$env:CLAUDE_CONFIG_DIR\lib",
        "See @lib.",
        "@./lib/a.md",
        "join(environ['CLAUDE_CONFIG_DIR'], 'lib')",
    ] {
        assert!(is_found(text), "{text}");
    }
    for text in ["/usr/lib", "~/.claude/lib", "$HOME/lib", "print('lib')", "$X/library"] {
        assert!(!is_found(text), "{text}");
    }
}
