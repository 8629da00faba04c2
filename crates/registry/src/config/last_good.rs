//! The settings as they were when `config.json` was last right, to stand in for what is wrong now.

use serde_json::{Map, Value};

use super::{Config, KEYS};
use crate::StateDir;

fn stored(state: &StateDir) -> Option<Vec<u8>> {
    switch_files::read_optional(&state.last_good_config()).ok()?
}

/// The last good settings, or the defaults if there are none.
pub(super) fn load(state: &StateDir) -> Config {
    let values = stored(state).and_then(|it| serde_json::from_slice(&it).ok());
    let (values, mut config): (Value, _) = (values.unwrap_or_default(), Config::default());
    for key in KEYS {
        // A value that another release wrote and this one refuses leaves the default.
        let _ = key.assign(&mut config, &values[key.name()]);
    }
    config
}

/// Records the values in `config` that are not defaults, unless they are on record already.
/// Failing to is no reason to stop anything.
pub(super) fn save(state: &StateDir, config: &Config) {
    let defaults = Config::default();
    let changed: Map<_, _> = KEYS
        .iter()
        .map(|key| (key, key.value(config)))
        .filter(|(key, value)| *value != key.value(&defaults))
        .map(|(key, value)| (key.name().to_owned(), value))
        .collect();
    let json = (!changed.is_empty()).then(|| Value::Object(changed).to_string().into_bytes());
    if json != stored(state) {
        let _ = match json {
            Some(json) => switch_files::write_cache(&state.last_good_config(), &json),
            None => fs_err::remove_file(state.last_good_config()),
        };
    }
}
