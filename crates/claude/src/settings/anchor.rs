//! Making a settings file's relative paths absolute, so that its content can move to another file.

use camino::Utf8Path;
use serde_json::Value;

/// The tools whose rules take a path. In `Bash(/bin/ls)` the slash means something else.
pub(super) const PATH_TOOLS: &[&str] = &[
    "Cd",
    "Edit",
    "Glob",
    "Grep",
    "LSP",
    "MultiEdit",
    "NotebookEdit",
    "NotebookRead",
    "Read",
    "Write",
];

/// Rewrites each path in `settings` that Claude would take as relative to `dir`, the file's folder.
///
/// In a permission rule that is `/path`. In the sandbox it is `path` and `./path`. Every other
/// relative path is relative to the working folder, which stays the same.
pub(super) fn anchor(settings: &mut Value, dir: &Utf8Path) {
    for kind in ["allow", "ask", "deny"] {
        for rule in items(settings, &format!("/permissions/{kind}")) {
            rewrite(rule, |rule| anchored_rule(rule, dir));
        }
    }
    for kind in ["allow", "allowRead", "allowWrite", "ask", "deny", "denyRead", "denyWrite"] {
        for paths in items(settings, &format!("/sandbox/filesystem/{kind}")) {
            anchor_paths(paths, dir);
        }
    }
    for paths in items(settings, "/sandbox/credentials/files") {
        anchor_paths(paths, dir);
    }
}

/// `paths` is a path, a list of them, or an object with either as its `path`.
fn anchor_paths(paths: &mut Value, dir: &Utf8Path) {
    match paths {
        Value::Array(list) => list.iter_mut().for_each(|it| anchor_paths(it, dir)),
        Value::Object(members) => {
            if let Some(paths) = members.get_mut("path") {
                anchor_paths(paths, dir);
            }
        }
        path => rewrite(path, |path| anchored_path(path, dir)),
    }
}

fn items<'a>(settings: &'a mut Value, at: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    settings.pointer_mut(at).and_then(Value::as_array_mut).into_iter().flatten()
}

fn rewrite(value: &mut Value, change: impl Fn(&str) -> Option<String>) {
    if let Some(changed) = value.as_str().and_then(change) {
        *value = changed.into();
    }
}

pub(crate) fn anchored_rule(rule: &str, dir: &Utf8Path) -> Option<String> {
    let (tool, rest) = rule.split_once('(')?;
    let is_anchored =
        PATH_TOOLS.contains(&tool) && rest.starts_with('/') && !rest.starts_with("//");
    is_anchored.then(|| format!("{tool}({}{rest}", pattern(dir)))
}

fn anchored_path(path: &str, dir: &Utf8Path) -> Option<String> {
    let is_relative = !(path.is_empty()
        || path == "~"
        || path.starts_with("~/")
        || Utf8Path::new(path).has_root());
    is_relative.then(|| dir.join(path).components().collect::<camino::Utf8PathBuf>().into())
}

/// The absolute path `dir` as a rule spells it. Rules are gitignore patterns over POSIX paths,
/// where `C:\a` is `//c/a`.
pub(super) fn pattern(dir: &Utf8Path) -> String {
    let path = match dir.as_str().split_once(':').filter(|_| cfg!(windows)) {
        Some((drive, rest)) => format!("/{}{}", drive.to_lowercase(), rest.replace('\\', "/")),
        None if cfg!(windows) => dir.as_str().replace('\\', "/"),
        None => dir.to_string(),
    };
    let mut pattern = String::from("/");
    for c in path.trim_end_matches('/').chars() {
        match c {
            // Escaped once for the rule and once for the pattern.
            '\\' => pattern.push_str(r"\\\"),
            '*' | '?' | '[' | ']' | '(' | ')' => pattern.push('\\'),
            _ => {}
        }
        pattern.push(c);
    }
    pattern
}

#[cfg(unix)]
#[test]
fn only_what_is_relative_to_the_file_changes() {
    let settings = |rule: &str, ask: &str, path: &str, key: &str| {
        serde_json::json!({
            "permissions": {
                "allow": ["Bash(/bin/ls)", "Read", "Read(//a)", "Read(~/a)", "Edit(./a)", 7],
                "ask": [ask],
                "deny": [rule],
                "additionalDirectories": ["../docs"],
            },
            "sandbox": {
                "filesystem": {"denyRead": [path, "/a", "~/a"], "deny": [path, {"path": [key]}]},
                "credentials": {"files": [{"path": key, "mode": "deny"}]},
            },
        })
    };
    let mut anchored = settings("Read(/s/**)", "Edit(/a(1))", "./s", "key");
    anchor(&mut anchored, "/c".into());
    assert_eq!(anchored, settings("Read(//c/s/**)", "Edit(//c/a(1))", "/c/s", "/c/key"));
    assert_eq!(anchored_rule("Read(/s)", "/".into()).unwrap(), "Read(//s)");
}
