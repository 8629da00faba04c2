//! Repeating the user's rules about one config dir for another that shares its configuration.
//!
//! Claude matches a rule against a path as it is spelled, and a sharing account reaches the same
//! skills and scripts under its own dir.

use camino::Utf8Path;
use serde_json::{Value, json};

use super::anchor::{PATH_TOOLS, anchor, pattern};
use super::{Settings, Source, merge};
use crate::args::Args;

/// Each list of rules or paths, and whether it lets Claude do more.
const LISTS: &[(&str, bool)] = &[
    ("/permissions/allow", true),
    ("/permissions/additionalDirectories", true),
    ("/permissions/ask", false),
    ("/permissions/deny", false),
    ("/sandbox/filesystem/allowRead", true),
    ("/sandbox/filesystem/allowWrite", true),
    ("/sandbox/filesystem/denyRead", false),
    ("/sandbox/filesystem/denyWrite", false),
    ("/sandbox/credentials/files", false),
];

/// Two config dirs, of which one shares the other's configuration.
#[derive(Clone, Copy, Debug)]
pub struct Respelling<'a> {
    /// The user's home.
    pub home: &'a Utf8Path,
    /// The dir that the rules were written for.
    pub from: &'a Utf8Path,
    /// The dir that Claude will run on.
    pub to: &'a Utf8Path,
}

impl Respelling<'_> {
    /// The rules to add for a Claude in `cwd` with `args` and the settings `passed`. What a project
    /// allows is repeated only if it `is_trusted`, since passed settings always count.
    pub fn rules(
        self,
        cwd: &Utf8Path,
        args: &Args,
        passed: &Settings,
        is_trusted: impl Fn() -> bool,
    ) -> Settings {
        let mut added = Value::Null;
        let user = Source::all(self.to, None, |source| args.loads(source)).pop();
        if let Some(Source { settings: Settings(user), .. }) = user {
            // Claude takes `/path` as inside the running account's dir, even in a linked file.
            let mut as_written = user.clone();
            let [own, theirs] = [self.to, self.from].map(|dir| dir.join(crate::layout::SETTINGS));
            if same_file::is_same_file(own, theirs).unwrap_or(false) {
                anchor(&mut as_written, self.from);
            }
            let is_new = |at: &str, item: &Value| !items(&user, at).any(|it| it == item);
            let anchored = |at: &str, item: &Value| is_new(at, item).then(|| item.clone());
            merge(&mut added, mapped(&as_written, || true, anchored));
            merge(&mut added, mapped(&user, || true, |_, item| self.item(item)));
        }
        for users in [&passed.0, &of_options(args)] {
            merge(&mut added, mapped(users, || true, |_, item| self.item(item)));
        }
        for project in Source::all(self.to, Some(cwd), |it| it != "user" && args.loads(it)) {
            merge(&mut added, mapped(&project.settings.0, &is_trusted, |_, item| self.item(item)));
        }
        Settings(added)
    }

    /// A rule, a path or an object with a `path`, respelled, if it is about `from`.
    fn item(self, item: &Value) -> Option<Value> {
        if let Some(path) = item.get("path") {
            let mut item = item.clone();
            item["path"] = self.item(path)?;
            return Some(item);
        }
        let text = item.as_str()?;
        let is_pattern = text.split_once('(').is_some_and(|(tool, _)| PATH_TOOLS.contains(&tool));
        let spell = |dir: &Utf8Path| if is_pattern { pattern(dir) } else { dir.to_string() };
        let mut new = replaced(text, &spell(self.from), &spell(self.to));
        for home in ["~", "$HOME", "${HOME}"] {
            let under_home = |dir: &Utf8Path| {
                let rest = dir.strip_prefix(self.home).ok()?;
                let rest = if is_pattern { pattern(rest) } else { format!("/{rest}") };
                Some(format!("{home}{rest}"))
            };
            if let Some(from) = under_home(self.from) {
                new = replaced(&new, &from, &under_home(self.to).unwrap_or_else(|| spell(self.to)));
            }
        }
        (new != text).then(|| new.into())
    }
}

/// `text` with `to` wherever a path in it starts with the dir `from`.
fn replaced(text: &str, from: &str, to: &str) -> String {
    let (mut new, mut done) = (String::new(), 0);
    for (at, _) in text.match_indices(from) {
        let starts = text[..at].chars().next_back().is_none_or(|c| " (\"'=".contains(c));
        let ends = text[at + from.len()..].chars().next().is_none_or(|c| "/\\) \"':".contains(c));
        if starts && ends {
            new.extend([&text[done..at], to]);
            done = at + from.len();
        }
    }
    new + &text[done..]
}

fn items<'a>(settings: &'a Value, at: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    settings.pointer(at).and_then(Value::as_array).into_iter().flatten()
}

/// Settings with what `change` makes of each item in the [`LISTS`] of `settings`.
fn mapped(
    settings: &Value,
    may_grant: impl Fn() -> bool,
    change: impl Fn(&str, &Value) -> Option<Value>,
) -> Value {
    let mut new = Value::Null;
    for &(at, grants) in LISTS {
        let changed: Vec<_> = items(settings, at).filter_map(|item| change(at, item)).collect();
        if !changed.is_empty() && (!grants || may_grant()) {
            *at.split('/').skip(1).fold(&mut new, |above, key| &mut above[key]) = changed.into();
        }
    }
    new
}

/// The rules and dirs on the command line, as settings.
fn of_options(args: &Args) -> Value {
    let values = |option| args.values(option).filter_map(|it| it.to_str());
    // One value can hold several rules, and only those with brackets name a path.
    let rules = |option| -> Vec<String> {
        let ends = values(option).flat_map(|value| value.split_inclusive(')'));
        let rule = |text: &str| {
            let (before, rest) = text.split_once('(')?;
            Some(format!("{}({rest}", before.rsplit([' ', ',']).next()?))
        };
        ends.filter_map(rule).collect()
    };
    json!({"permissions": {
        "allow": rules("--allowed-tools"),
        "deny": rules("--disallowed-tools"),
        "additionalDirectories": values("--add-dir").collect::<Vec<_>>(),
    }})
}

#[cfg(unix)]
#[test]
fn only_a_path_in_the_first_dir_is_respelled() {
    let dirs = Respelling { home: "/h".into(), from: "/h/.claude".into(), to: "/h/[b]".into() };
    for (rule, respelled) in [
        ("Read(~/.claude/skills/**)", Some(r"Read(~/\[b\]/skills/**)")),
        ("Edit(//h/.claude)", Some(r"Edit(//h/\[b\])")),
        ("Bash(sh /h/.claude/a $HOME/.claude/b:*)", Some("Bash(sh /h/[b]/a $HOME/[b]/b:*)")),
        ("~/.claude/skills", Some("~/[b]/skills")),
        ("Read(~/.claude.json)", None),
        ("Read(~/.claude-work/**)", None),
        ("Bash(cat /x/h/.claude/a)", None),
    ] {
        assert_eq!(dirs.item(&rule.into()), respelled.map(Value::from), "{rule}");
    }
}
