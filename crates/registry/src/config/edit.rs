//! Changing one setting and no other byte of `config.json`.

use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;
use switch_files::Lock;

use super::read::{BOM, NOT_AN_OBJECT, syntax_problem};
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
        let text = stored.trim_start_matches(BOM);
        let tree = CstRootNode::parse(text, &Default::default())
            .map_err(|it| syntax_problem(&it, text))?;
        let root = tree
            .object_value_or_create()
            .ok_or_else(|| Problem { line: Some(1), message: NOT_AN_OBJECT.into() })?;
        let version = root.get("version").and_then(|it| it.value()?.to_string().parse().ok());
        if let Some(version) = version.filter(|&version| version > VERSION) {
            return Err(Error::Newer { path: self.config_path(), version });
        }
        set(&root, key.name(), &value);
        let bom = &stored[..stored.len() - text.len()];
        switch_files::write(&self.config_path(), format!("{bom}{tree}").as_bytes())?;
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

/// Changes the key wherever it stands, since the last one counts, or else adds it to its section.
fn set(root: &CstObject, name: &str, value: &Value) {
    let (section, key) = name.split_once('.').unwrap_or_default();
    let named = |object: &CstObject, wanted: &str| {
        let mut properties = object.properties();
        properties.retain(|it| {
            it.name().and_then(|it| it.decoded_value().ok()).as_deref() == Some(wanted)
        });
        properties
    };
    let mut places = named(root, name);
    for section in named(root, section).iter().filter_map(|it| it.object_value()) {
        places.extend(named(&section, key));
    }
    for place in &places {
        place.set_value(input(value));
    }
    if places.is_empty() {
        root.object_value_or_set(section).append(key, input(value));
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(words) => CstInputValue::Array(words.iter().map(input).collect()),
        // No setting is an object.
        Value::Null | Value::Object(_) => CstInputValue::Null,
    }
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
