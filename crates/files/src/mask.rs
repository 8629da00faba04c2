//! Hides the values in settings and profiles that may be secrets.

const MASK: &str = "***";

/// Shell words after which a line sets a variable for other programs, whatever its name.
const EXPORTS: &[&str] = &["export ", "declare -", "typeset -", "setenv ", "set -", "$env:"];

fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    matches!(name.as_str(), "env" | "headers")
        || ["key", "token", "secret", "pass", "auth", "credential"]
            .iter()
            .any(|it| name.contains(it))
}

/// The lines of `text`, without their ends.
pub(crate) fn mask(text: &str) -> Vec<String> {
    if text.trim_start_matches('\u{feff}').trim_start().starts_with('{') {
        mask_json(text).lines().map(mask_words).collect()
    } else {
        text.lines().map(mask_line).collect()
    }
}

/// A line of shell code without the values that may be secrets.
pub fn mask_line(line: &str) -> String {
    mask_words(&mask_export(line))
}

/// Masks every string that lies, at any depth, under a key with a secret name.
fn mask_json(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    let mut depth = 0usize;
    let mut secret_at = None;
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let length = if first == '"' { quoted_length(rest) } else { first.len_utf8() };
        let mut token;
        (token, rest) = rest.split_at(length);
        match first {
            '"' if rest.trim_start().starts_with(':') => {
                secret_at = secret_at.or(is_secret_name(token.trim_matches('"')).then_some(depth));
            }
            '"' if secret_at.is_some() => token = "\"***\"",
            '{' | '[' => depth += 1,
            ',' | '}' | ']' => {
                secret_at.take_if(|at| *at == depth);
                depth = depth.saturating_sub(usize::from(first != ','));
            }
            _ => {}
        }
        shown.push_str(token);
    }
    shown
}

/// The length of the quoted text that `text` starts with. It ends with its line at the latest.
fn quoted_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut escaped = false;
    for (at, &byte) in bytes.iter().enumerate().skip(1) {
        match byte {
            b'\n' => return at,
            _ if byte == bytes[0] && !escaped => return at + 1,
            _ => escaped = byte == b'\\' && !escaped,
        }
    }
    text.len()
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-')
}

/// Keeps an exporting line up to the end of its variable's name.
fn mask_export(line: &str) -> String {
    let lower = line.to_ascii_lowercase();
    let after_word = |word: &&str| Some(lower.find(word)? + word.trim_end_matches('-').len());
    let Some(start) = EXPORTS.iter().filter_map(after_word).min() else { return line.to_owned() };
    let mut rest = line[start..].trim_start();
    while rest.starts_with('-') {
        rest = rest.trim_start_matches(is_name_char).trim_start();
    }
    let value = rest.trim_start_matches(is_name_char).trim_start_matches([' ', '\t', '=']);
    if value.is_empty() {
        line.to_owned()
    } else {
        format!("{}{MASK}", &line[..line.len() - value.len()])
    }
}

/// Masks `TOKEN=value`, `--api-key value`, `Bearer value` and Anthropic's keys, wherever they are.
fn mask_words(line: &str) -> String {
    let mut shown = String::with_capacity(line.len());
    let mut rest = line;
    while let Some(start) = rest.find(is_name_char) {
        let after = rest[start..].trim_start_matches(is_name_char);
        let word = &rest[start..rest.len() - after.len()];
        let assigned = after.trim_start().starts_with('=') || word.starts_with("--");
        let value = if word.starts_with("sk-ant-") {
            &rest[start..]
        } else if word == "Bearer" || (assigned && is_secret_name(word)) {
            after.trim_start_matches([' ', '='])
        } else {
            shown.push_str(&rest[..rest.len() - after.len()]);
            rest = after;
            continue;
        };
        shown.push_str(&rest[..rest.len() - value.len()]);
        shown.push_str(MASK);
        // Quotes may be nested in others, so the value runs to the first space outside them.
        let quoted = if value.starts_with(['"', '\'']) { quoted_length(value) } else { 0 };
        rest = value[quoted..].trim_start_matches(|c: char| !c.is_whitespace());
    }
    shown + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_is_masked_under_secret_keys_only() {
        let json = r#"{"env":{"A":"x\"}","B":["y"]},"model":"opus","apiKeyHelper":"z","b":"c"}"#;
        let shown =
            r#"{"env":{"A":"***","B":["***"]},"model":"opus","apiKeyHelper":"***","b":"c"}"#;
        assert_eq!(mask(json), [shown]);
    }

    #[test]
    fn every_shell_s_way_to_set_a_variable_is_masked() {
        for (line, shown) in [
            ("export URL='https://u:p@host' # why", "export URL=***"),
            ("[ -n x ] && declare -x A=b", "[ -n x ] && declare -x A=***"),
            ("set -gx URL a b", "set -gx URL ***"),
            ("$Env:URL = 'a'", "$Env:URL = ***"),
            ("GH_TOKEN='a b' gh --api-key c", "GH_TOKEN=*** gh --api-key ***"),
            ("curl -H 'X: Bearer abc' sk-ant-api03-é", "curl -H 'X: Bearer *** ***"),
            ("alias ll='ls -l'", "alias ll='ls -l'"),
        ] {
            assert_eq!(mask(line), [shown]);
        }
    }

    proptest::proptest! {
        #[test]
        fn masking_keeps_the_number_of_lines(text in r#"\{?(["'\\{}\[\],:= é\n]|env|export |--key)*"#) {
            proptest::prop_assert_eq!(mask(&text).len(), text.lines().count());
        }
    }
}
