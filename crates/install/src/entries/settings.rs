//! Our statusline and hook in the text of a settings file.

use serde_json::{Value, json};
use switch_claude::entries::pointer::{COMMAND, HOOKS, INTERVAL, KIND, STATUSLINE};
use switch_claude::entries::{
    REFRESH_INTERVAL, earlier_statusline, guard_hook, is_our_guard, is_our_statusline,
    statusline_command,
};
use switch_claude::hook::GUARDED;
use switch_registry::StateDir;

use super::document::Document;
use crate::python::is_pythons;

fn is_ours(hook: &Value) -> bool {
    hook["command"].as_str().is_some_and(is_our_guard)
}

/// The pointer of each list of groups that our hook goes in.
fn guarded_lists() -> [String; GUARDED.len()] {
    GUARDED.map(|kind| format!("{HOOKS}/{kind:?}"))
}

impl Document {
    /// The pointer of every hook that `matches`, in order.
    fn hooks(&self, matches: fn(&Value) -> bool) -> Vec<String> {
        let items =
            |list: &Value| list.as_array().cloned().unwrap_or_default().into_iter().enumerate();
        let mut found = Vec::new();
        for (event, groups) in self.get(HOOKS).as_object().into_iter().flatten() {
            for (outer, group) in items(groups) {
                let hooks = items(&group["hooks"]).filter(|(_, hook)| matches(hook));
                found.extend(
                    hooks.map(|(inner, _)| format!("{HOOKS}/{event}/{outer}/hooks/{inner}")),
                );
            }
        }
        found
    }

    /// Removes hooks, and the groups and lists that held nothing else.
    fn remove_hooks(&mut self, pointers: &[String]) {
        for pointer in pointers.iter().rev() {
            let cuts: Vec<_> = pointer.match_indices('/').map(|(at, _)| &pointer[..at]).collect();
            let [_, all, event, group, list] = cuts[..] else { continue };
            self.remove(pointer);
            let emptied =
                [(list, json!([]), group), (event, json!([]), event), (all, json!({}), all)];
            for (holder, empty, doomed) in emptied {
                if self.get(holder) != empty {
                    break;
                }
                self.remove(doomed);
            }
        }
    }

    pub(super) fn has_statusline(&self) -> bool {
        self.get(COMMAND).as_str().is_some_and(is_our_statusline)
    }

    /// The pointer of each hook of ours in the list of groups at `list`.
    fn our_hooks_in(&self, list: &str) -> Vec<String> {
        let mut found = self.hooks(is_ours);
        found.retain(|pointer| pointer.starts_with(&format!("{list}/")));
        found
    }

    pub(super) fn has_hook(&self) -> bool {
        !self.hooks(is_ours).is_empty()
    }

    pub(super) fn has_every_hook(&self) -> bool {
        guarded_lists().iter().all(|list| !self.our_hooks_in(list).is_empty())
    }

    pub(super) fn has_python_entries(&self) -> bool {
        is_pythons(&self.get(STATUSLINE)) || !self.hooks(is_pythons).is_empty()
    }

    /// Takes out the Python skill's entries, and puts back the statusline that it had recorded.
    pub(super) fn remove_python_entries(&mut self, original: Option<&Value>) {
        self.remove_hooks(&self.hooks(is_pythons));
        if is_pythons(&self.get(STATUSLINE)) {
            match original {
                Some(original) => self.set(STATUSLINE, original.clone()),
                None => self.remove(STATUSLINE),
            }
        }
    }

    /// Adds our entries, or brings them up to date. An error says what is in their way.
    pub(super) fn add_entries(&mut self, state: &StateDir) -> Result<(), String> {
        let fits = |pointer: &str, wanted: fn(&Value) -> bool, kind: &str| match self.get(pointer) {
            found if found.is_null() || wanted(&found) => Ok(()),
            _ => Err(format!("`{}` is not {kind}", pointer[1..].replace('/', "."))),
        };
        fits(STATUSLINE, Value::is_object, "an object")?;
        fits(KIND, |kind| kind == "command", "\"command\"")?;
        fits(COMMAND, Value::is_string, "a string")?;
        fits(HOOKS, Value::is_object, "an object")?;
        for list in guarded_lists() {
            fits(&list, Value::is_array, "an array")?;
        }

        let wrapped = self.has_statusline();
        let earlier = match self.get(COMMAND).as_str() {
            Some(command) if wrapped => earlier_statusline(command),
            command => command.filter(|it| !it.is_empty()).map(str::to_owned),
        };
        let command =
            statusline_command(&state.binary("cc-statusline"), state.home(), earlier.as_deref());
        self.set(KIND, json!("command"));
        self.set(COMMAND, json!(command));
        if !wrapped && self.get(INTERVAL).is_null() {
            self.set(INTERVAL, json!(REFRESH_INTERVAL));
        }

        let hook = guard_hook(&state.binary("cc-guard"), state.home());
        for list in guarded_lists() {
            match self.our_hooks_in(&list).split_first() {
                Some((first, repeats)) => {
                    self.remove_hooks(repeats);
                    if self.get(first)["command"] != hook["command"] {
                        self.set(first, hook.clone());
                    }
                }
                None => {
                    let end = self.get(&list).as_array().map_or(0, Vec::len);
                    self.set(&format!("{list}/{end}"), json!({"hooks": [hook]}));
                }
            }
        }
        Ok(())
    }

    /// Takes our entries out. `original` is the file from before they went in, if that is known.
    pub(super) fn remove_entries(&mut self, original: Option<&Self>) {
        self.remove_hooks(&self.hooks(is_ours));
        let command = self.get(COMMAND);
        let Some(command) = command.as_str().filter(|it| is_our_statusline(it)) else { return };
        let Some(earlier) = earlier_statusline(command) else { return self.remove(STATUSLINE) };
        self.set(COMMAND, json!(earlier));
        let theirs = original.is_some_and(|it| !it.get(INTERVAL).is_null());
        if !theirs && self.get(INTERVAL) == REFRESH_INTERVAL {
            self.remove(INTERVAL);
        }
    }

    /// Whether this is `original` with our entries in it and nothing else changed.
    pub(super) fn is_just(&self, original: &Self, state: &StateDir) -> bool {
        // Both are brought up to date, since an earlier release may have worded the entries.
        let installed = |mut it: Self| it.add_entries(state).ok().map(|()| it.to_bytes());
        installed(original.clone()).is_some_and(|it| Some(it) == installed(self.clone()))
    }
}

#[cfg(test)]
mod tests {
    use switch_types::{Env, vars};

    use super::*;

    fn installed(text: &str) -> Document {
        let home = if cfg!(windows) { "C:/sam" } else { "/home/sam" };
        let state = StateDir::locate(&Env::default().with(vars::HOME, home)).unwrap();
        let mut document = Document::parse(text.as_bytes()).unwrap();
        document.add_entries(&state).unwrap();
        let once = document.to_bytes();
        document.add_entries(&state).unwrap();
        assert_eq!(document.to_bytes(), once);
        assert!(document.has_every_hook() && document.has_statusline());
        document
    }

    #[test]
    fn removal_alone_gives_back_ordinary_files() {
        for text in [
            "{}",
            "{\r\n\t\"model\": \"opus\"\r\n}\r\n",
            r#"{"statusLine": {"type": "command", "command": "echo 'it'", "padding": 0}}"#,
            r#"{"statusLine": {"type": "command", "command": "a", "refreshInterval": 5}}"#,
            r#"{"hooks": {"UserPromptSubmit": [{"hooks": [{"command": "mine"}]}], "Stop": []}}"#,
        ] {
            let mut document = installed(text);
            document.remove_entries(None);
            assert_eq!(String::from_utf8(document.to_bytes()).unwrap(), text);
        }
    }

    #[test]
    fn a_hook_that_joined_our_group_stays() {
        let mut document = installed("{}");
        document.set("/hooks/UserPromptSubmit/0/hooks/1", json!({"command": "mine"}));
        document.remove_entries(None);
        assert_eq!(
            document.get(""),
            json!({"hooks": {"UserPromptSubmit": [{"hooks": [{"command": "mine"}]}]}})
        );
    }
}
