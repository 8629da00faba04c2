//! Reading and writing `accounts.json`.

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use switch_files::Lock;

use crate::registry::VERSION;
use crate::{Error, Registry, StateDir};

/// The right to write `accounts.json`, held until dropped. [`StateDir::update`] is the short way.
#[derive(Debug)]
pub struct RegistryLock<'a> {
    state: &'a StateDir,
    _lock: Lock,
}

impl StateDir {
    fn last_good_path(&self) -> Utf8PathBuf {
        self.root().join("accounts.json.good")
    }

    /// The registry, which is empty until the first account is added.
    pub fn registry(&self) -> Result<Registry, Error> {
        let path = self.registry_path();
        match read(&path)? {
            Some(registry) => Ok(registry),
            // The copy is written second, so the file is there if both have just been created.
            None if self.last_good_path().exists() => read(&path)?
                .ok_or_else(|| Error::Damaged { path, cause: "it is missing".to_owned() }),
            None => Ok(Registry::default()),
        }
    }

    /// The registry as we last wrote it, for when [`StateDir::registry`] finds it damaged.
    pub fn last_good_registry(&self) -> Option<Registry> {
        read(&self.last_good_path()).ok()?
    }

    /// The registry, or its last good copy if it cannot be read, or else an empty one. It is for
    /// work that has to go on through damage, such as drawing a statusline.
    pub fn readable_registry(&self) -> Registry {
        self.registry().ok().or_else(|| self.last_good_registry()).unwrap_or_default()
    }

    /// Refuses a registry that must not be saved: one in a newer format, or with an account twice.
    pub fn check_registry(&self, registry: &Registry) -> Result<(), Error> {
        let path = self.registry_path();
        if registry.version > VERSION {
            return Err(Error::Newer { path, version: registry.version });
        }
        registry.contradiction().map_or(Ok(()), |cause| Err(Error::Damaged { path, cause }))
    }

    /// Waits for the right to write the registry, for a change that spans other files too. It fails
    /// if another process keeps the lock for too long.
    pub fn lock_registry(&self) -> Result<RegistryLock<'_>, Error> {
        let lock = Lock::acquire(&self.root().join("accounts.json.lock"))?;
        Ok(RegistryLock { state: self, _lock: lock })
    }

    /// Reads, changes and writes the registry under its lock. After an error nothing is written.
    pub fn update<T, E: From<Error>>(
        &self,
        change: impl FnOnce(&mut Registry) -> Result<T, E>,
    ) -> Result<T, E> {
        let lock = self.lock_registry()?;
        let before = self.registry()?;
        let mut registry = before.clone();
        let outcome = change(&mut registry)?;
        if registry != before {
            lock.save(&registry)?;
        }
        Ok(outcome)
    }
}

impl RegistryLock<'_> {
    /// Replaces `accounts.json` and its last good copy.
    pub fn save(&self, registry: &Registry) -> Result<(), Error> {
        self.state.check_registry(registry)?;
        let mut json = serde_json::to_vec_pretty(registry).map_err(std::io::Error::from)?;
        json.push(b'\n');
        switch_files::write(&self.state.registry_path(), &json)?;
        Ok(switch_files::write(&self.state.last_good_path(), &json)?)
    }
}

fn read(path: &Utf8Path) -> Result<Option<Registry>, Error> {
    let Some(bytes) = switch_files::read_optional(path)? else { return Ok(None) };
    let json = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes);
    let registry: Registry =
        serde_json::from_slice(json).map_err(|why| diagnose(path, json, &why))?;
    match registry.contradiction() {
        Some(cause) => Err(Error::Damaged { path: path.to_owned(), cause }),
        None => Ok(Some(registry)),
    }
}

/// Tells another format from damage, which alone may be overwritten by a repair.
fn diagnose(path: &Utf8Path, json: &[u8], why: &serde_json::Error) -> Error {
    #[derive(Deserialize)]
    struct Outline {
        version: Option<u64>,
        #[serde(default)]
        accounts: serde_json::Value,
    }
    let path = path.to_owned();
    match serde_json::from_slice(json) {
        Ok(Outline { version: Some(version), .. }) if version > VERSION => {
            Error::Newer { path, version }
        }
        Ok(Outline { version: None, accounts })
            if accounts.is_array() && accounts[0].get("id").is_none() =>
        {
            Error::Legacy { path }
        }
        _ => Error::Damaged { path, cause: why.to_string() },
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ConfigDir;
    use crate::state_dir::scratch;

    fn add(state: &StateDir, name: &str) -> Result<(), Error> {
        state.update(|it| it.add(name.parse().unwrap(), ConfigDir::Explicit(name.into())).map(drop))
    }

    fn names(registry: &Registry) -> Vec<&str> {
        registry.accounts().iter().map(|account| account.name.as_str()).collect()
    }

    #[test]
    fn concurrent_updates_lose_nothing() {
        let (_home, state) = scratch();
        std::thread::scope(|scope| {
            for n in 0..32 {
                let state = &state;
                scope.spawn(move || add(state, &format!("a{n}")).unwrap());
            }
        });
        assert_eq!(state.registry().unwrap().accounts().len(), 32);
    }

    #[test]
    fn unknown_keys_survive_a_rewrite() {
        let (_home, state) = scratch();
        let stored = "\u{feff}{\"version\": 1, \"later\": [1],\r\n\"accounts\": [{\"id\": \"x\", \
            \"name\": \"a\", \"config_dir\": null, \"colour\": \"red\", \"mood\": \"calm\"}]}";
        fs_err::write(state.registry_path(), stored).unwrap();
        add(&state, "b").unwrap();
        let json: serde_json::Value =
            serde_json::from_slice(&fs_err::read(state.registry_path()).unwrap()).unwrap();
        assert_eq!(json["later"][0], 1);
        assert_eq!(json["accounts"][0]["mood"], "calm");
        assert_eq!(json["accounts"][1]["name"], "b");
    }

    #[test]
    fn a_newer_format_is_read_if_it_can_be_and_never_written() {
        let (_home, state) = scratch();
        for (stored, readable) in [
            (r#"{"version": 2, "accounts": []}"#, true),
            (r#"{"version": 2, "accounts": 0}"#, false),
        ] {
            fs_err::write(state.registry_path(), stored).unwrap();
            assert_eq!(state.registry().is_ok(), readable);
            assert!(matches!(add(&state, "a"), Err(Error::Newer { version: 2, .. })));
            assert_eq!(fs_err::read_to_string(state.registry_path()).unwrap(), stored);
        }
    }

    #[test]
    fn damage_is_never_taken_for_an_empty_registry() {
        let (_home, state) = scratch();
        add(&state, "a").unwrap();
        let no_dir = r#"{"version": 1, "accounts": [{"id": "x", "name": "a", "colour": "red"}]}"#;
        for damaged in ["", "{", "{}", no_dir] {
            fs_err::write(state.registry_path(), damaged).unwrap();
            assert!(matches!(add(&state, "b"), Err(Error::Damaged { .. })), "{damaged}");
        }
        fs_err::remove_file(state.registry_path()).unwrap();
        assert!(matches!(state.registry(), Err(Error::Damaged { .. })));
        assert_eq!(names(&state.last_good_registry().unwrap()), ["a"]);
    }

    #[test]
    fn the_python_registry_is_recognised() {
        let (_home, state) = scratch();
        fs_err::write(state.registry_path(), r#"{"accounts": [{"name": "a", "dir": "/a"}]}"#)
            .unwrap();
        assert!(matches!(state.registry(), Err(Error::Legacy { .. })));
    }
}
