//! Changing one setting and no other byte of `config.json`.

use serde_json::Value;
use switch_files::{JsonText, Lock};

use super::read::{BOM, root};
use super::{Config, Key, Problem, VERSION};
use crate::{Error, StateDir};

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self::Setting { problem }
    }
}

impl StateDir {
    /// Sets the key `name` to what somebody typed: JSON, or bare text where text is wanted.
    /// `null` stands for the default.
    pub fn set_config(&self, name: &str, typed: &str) -> Result<(), Error> {
        let key = Key::named(name)?;
        let value = checked_value(key, typed)?;

        let _lock = Lock::acquire(&self.root().join("config.json.lock"))?;
        let stored = self.config_text()?;
        root(stored.trim_start_matches(BOM))?;
        let mut text = JsonText::new(stored);
        let version = serde_json::from_value(text.get("/version")).ok();
        if let Some(version) = version.filter(|&version| version > VERSION) {
            return Err(Error::Newer { path: self.config_path(), version });
        }
        set(&mut text, key.name(), value);
        switch_files::write(&self.config_path(), text.as_str().as_bytes())?;
        self.remember_config();
        Ok(())
    }
}

fn checked_value(key: &Key, typed: &str) -> Result<Value, Problem> {
    let checked = |value: Value| key.assign(&mut Config::default(), &value).map(|()| value);
    match serde_json::from_str(typed) {
        Ok(json) => checked(json).or_else(|problem| checked(typed.into()).map_err(|_| problem)),
        Err(_) => checked(typed.into()),
    }
}

/// Changes the key in its section and under its dotted name, since the later of the two counts. A
/// key that is in neither place goes in its section.
fn set(text: &mut JsonText, name: &str, value: Value) {
    let (dotted, in_section) = (format!("/{name}"), format!("/{}", name.replacen('.', "/", 1)));
    let section = in_section.rsplit_once('/').unwrap_or_default().0;
    if text.has(&dotted) {
        text.set(&dotted, value.clone());
        if !text.has(section) {
            return;
        }
    }
    if text.get(section).is_array() {
        text.remove(section);
    }
    text.set(&in_section, value);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::KEYS;
    use crate::state_dir::scratch;

    #[test]
    fn only_the_value_changes() {
        let (_home, state) = scratch();
        let file = |flag| {
            format!("\u{feff}{{\r\n\t// mine\r\n\t\"auto.enabled\": {flag}, \"x\": 1,\r\n}}")
        };
        fs_err::write(state.config_path(), file(false)).unwrap();
        state.set_config("auto.enabled", "true").unwrap();
        assert_eq!(fs_err::read_to_string(state.config_path()).unwrap(), file(true));
    }

    #[test]
    fn the_change_counts_however_the_file_is_laid_out() {
        let (_home, state) = scratch();
        for stored in [
            r#"{"auto.enabled": false, "auto": {"enabled": false}, "auto": {}}"#,
            r#"{"auto": {"enabled": false}, "auto.enabled": false}"#,
            "{auto: {'enabled': false /* } */,},}",
            r#"{"auto": [1]}"#,
            r#"{"auto": 1}"#,
            "// nothing yet",
        ] {
            fs_err::write(state.config_path(), stored).unwrap();
            state.set_config("auto.enabled", "true").unwrap();
            assert!(state.config().auto.enabled, "{stored}");
        }
    }

    #[test]
    fn every_default_can_be_written_and_read_back() {
        let (_home, state) = scratch();
        for key in KEYS {
            state.set_config(key.name(), &key.value(&Config::default()).to_string()).unwrap();
        }
        assert_eq!(state.config(), Config::default());
    }

    #[test]
    fn text_needs_no_quotes() {
        let (_home, state) = scratch();
        for typed in ["{account} \"a\\b\"", "42"] {
            state.set_config("statusline.format", typed).unwrap();
            assert_eq!(state.config().statusline.format.as_deref(), Some(typed));
        }
    }

    #[test]
    fn a_refused_change_writes_nothing() {
        let (_home, state) = scratch();
        for (stored, typed) in [("{}", "maybe"), ("{\"a\": ", "true"), ("{\"version\": 2}", "true")]
        {
            fs_err::write(state.config_path(), stored).unwrap();
            assert!(state.set_config("usage.poll", typed).is_err(), "{stored}");
            assert_eq!(fs_err::read_to_string(state.config_path()).unwrap(), stored);
        }
    }
}
