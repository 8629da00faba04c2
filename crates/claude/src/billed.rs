//! The credential in a billed account's own `settings.json`. Only its names leave this file.

use camino::{Utf8Path, Utf8PathBuf};
use switch_types::Env;

use crate::cause::Cause;
use crate::settings::Settings;
use crate::state_file::StateFile;
use crate::{layout, overrides};

pub(crate) const KEY_HELPER: &str = "apiKeyHelper";

/// A key helper, a key or a cloud provider that the settings of a config dir have.
#[derive(Clone, Debug)]
pub struct OwnCredential {
    /// The setting or variable that Claude prefers, such as `apiKeyHelper`.
    pub name: &'static str,
    /// The variables of those settings that make it up or go with it.
    pub variables: Vec<&'static str>,
    pub(crate) file: Utf8PathBuf,
}

impl OwnCredential {
    /// That of the config dir `dir`, if it has one.
    pub fn of(dir: &Utf8Path) -> Option<Self> {
        let file = dir.join(layout::SETTINGS);
        let settings = Settings::read(&file).ok()?;
        let mut env = Env::default();
        settings.apply_to(&mut env);
        let helper = settings.get(KEY_HELPER).is_some_and(|it| it != "").then_some(KEY_HELPER);
        let name = overrides::billed_in_env(&env).next().or(helper)?;
        Some(Self { name, variables: overrides::with_companions(&env), file })
    }

    /// Whether it is an API key that the user has not approved in `state`. On a terminal Claude asks
    /// before it uses one, and only once.
    pub fn lacks_approval(&self, state: &StateFile) -> bool {
        let mut env = Env::default();
        Settings::read(&self.file).unwrap_or_default().apply_to(&mut env);
        self.name == overrides::API_KEY
            && env.text(self.name).is_some_and(|key| !state.has_approved_key(key))
    }

    /// Whether `cause` is a part of it.
    pub(crate) fn includes(&self, cause: &Cause) -> bool {
        let variable = cause.key.strip_prefix("env.");
        cause.source == self.file
            && (cause.key == KEY_HELPER || variable.is_some_and(overrides::can_be_billed))
    }
}
