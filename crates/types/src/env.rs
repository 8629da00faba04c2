//! A process environment as a value.

use std::ffi::{OsStr, OsString};

use camino::Utf8Path;

use crate::vars;

/// Environment variables, collected once in `main` and passed down.
///
/// Names ignore letter case on Windows. `Debug` shows no values, since they hold secrets.
///
/// ```
/// let env: switch_types::Env = std::env::vars_os().collect();
/// let quiet = env.clone().with("NO_COLOR", "1");
/// assert_eq!(quiet.text("NO_COLOR"), Some("1"));
/// ```
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Env(Vec<(OsString, OsString)>);

fn same_name(held: &OsStr, wanted: &str) -> bool {
    if cfg!(windows) { held.eq_ignore_ascii_case(wanted) } else { held == wanted }
}

impl Env {
    /// A variable's value. An empty one counts as unset, as it does for Claude Code.
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        let (_, value) = self.0.iter().find(|(held, _)| same_name(held, name))?;
        Some(value.as_os_str()).filter(|value| !value.is_empty())
    }

    /// A variable's value, if it is UTF-8.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.get(name)?.to_str()
    }

    /// The user's home: `USERPROFILE` on Windows, else `HOME`.
    pub fn home(&self) -> Option<&Utf8Path> {
        self.text(vars::HOME).map(Utf8Path::new)
    }

    /// Sets a variable.
    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.remove(name);
        self.0.push((name.into(), value.into()));
    }

    /// This environment with a variable set.
    #[must_use]
    pub fn with(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.set(name, value);
        self
    }

    /// Unsets a variable.
    pub fn remove(&mut self, name: &str) {
        self.0.retain(|(held, _)| !same_name(held, name));
    }

    /// Every variable, in the form that [`std::process::Command::envs`] takes.
    pub fn iter(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.0.iter().map(|(name, value)| (name.as_os_str(), value.as_os_str()))
    }
}

impl<K: Into<OsString>, V: Into<OsString>> FromIterator<(K, V)> for Env {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(vars: I) -> Self {
        Self(vars.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }
}

impl std::fmt::Debug for Env {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_set().entries(self.0.iter().map(|(name, _)| name)).finish()
    }
}
