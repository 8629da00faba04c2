//! All the settings of one start of Claude, kept apart so that a finding can name its file.

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value;
use switch_types::{ConfigDir, Env, vars};

use crate::args::Args;
use crate::billed::{KEY_HELPER, OwnCredential};
use crate::cause::Cause;
use crate::settings::{Policy, Settings, Source};
use crate::state_file::StateFile;
use crate::{overrides, project};

const GATEWAY: &str = "forceLoginGatewayUrl";
const NO_HOOKS: &str = "disableAllHooks";

/// The user's, the project's and the passed settings, and the policy above them.
#[derive(Debug, Default)]
pub struct Sources {
    /// The `env` of `.claude.json`, which is weakest of all and which no option switches off.
    state: Option<Source>,
    /// Weakest first.
    own: Vec<Source>,
    policy: Policy,
    /// What Claude has said outranks the login, although no source that we read shows it.
    reported: Option<Cause>,
    /// What a billed account has in its settings for a login.
    credential: Option<OwnCredential>,
}

impl Sources {
    /// What Claude loads by itself on the config dir `dir`, in `cwd` and with `args`.
    pub fn read(dir: &Utf8Path, cwd: Option<&Utf8Path>, args: &Args) -> Self {
        let own = Source::all(dir, cwd, |source| args.loads(source));
        Self { own, policy: Policy::read(dir), ..Self::default() }
    }

    /// These, with the variables that the `.claude.json` of `dir` sets.
    #[must_use]
    pub fn with_state_file(mut self, dir: &ConfigDir, home: &Utf8Path) -> Self {
        let file = StateFile::of(dir, home);
        self.state = file.env().and_then(|env| {
            let json = serde_json::json!({"env": env}).to_string();
            let settings = Settings::parse(json.as_bytes(), file.path()).ok()?;
            Some(Source { name: file.path().to_string(), settings })
        });
        self
    }

    /// These, with what Claude itself says outranks the login.
    #[must_use]
    pub fn reporting(self, reported: Option<Cause>) -> Self {
        Self { reported, ..self }
    }

    /// These, for an account whose login is `credential` if it has one. Then that outranks nothing,
    /// and whatever replaces or cancels it does.
    #[must_use]
    pub fn owning(self, credential: Option<OwnCredential>) -> Self {
        Self { credential, ..self }
    }

    /// What a Claude with no arguments loads in `env` and `cwd`.
    pub fn of_env(env: &Env, cwd: Option<&Utf8Path>) -> Self {
        let dir = env.text(vars::CLAUDE_CONFIG_DIR).map(Utf8PathBuf::from);
        let dir = dir.map_or(ConfigDir::Default, ConfigDir::Explicit);
        let home = env.home().unwrap_or("".into());
        Self::read(&dir.path(home), cwd, &Args::default()).with_state_file(&dir, home)
    }

    /// These, with the settings that were given to `--settings`.
    #[must_use]
    pub fn passing(mut self, settings: Settings) -> Self {
        self.own.push(Source { name: "--settings".to_owned(), settings });
        self
    }

    /// These, less what `--setting-sources` can switch off.
    pub(crate) fn without_own(&self) -> Self {
        Self { state: self.state.clone(), policy: self.policy.clone(), ..Self::default() }
    }

    /// The policy.
    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// A hash that changes whenever any of them does.
    pub fn digest(&self) -> u64 {
        switch_files::stable_hash(Vec::from_iter(self.all().map(|(it, _)| it.settings.to_json())))
    }

    /// Each source, weakest first, with whether it is policy.
    fn all(&self) -> impl DoubleEndedIterator<Item = (&Source, bool)> {
        let policy = self.policy.sources().iter().map(|source| (source, true));
        self.state.iter().chain(&self.own).map(|source| (source, false)).chain(policy)
    }

    /// The strongest source that has a value to `find`, if that value `matters`.
    fn strongest(
        &self,
        key: &str,
        find: impl Fn(&Settings) -> Option<&Value>,
        matters: impl Fn(&Value) -> bool,
    ) -> Option<Cause> {
        let (source, is_policy) = self.all().rfind(|(it, _)| find(&it.settings).is_some())?;
        let cause = || Cause { key: key.to_owned(), source: source.name.clone(), is_policy };
        find(&source.settings).is_some_and(matters).then(cause)
    }

    fn in_policy(&self, key: &str, matters: impl Fn(&Value) -> bool) -> Option<Cause> {
        let mut sources = self.policy.sources().iter();
        let source = sources.rfind(|it| it.settings.get(key).is_some_and(&matters))?;
        Some(Cause { key: key.to_owned(), source: source.name.clone(), is_policy: true })
    }

    fn variable(&self, name: &str) -> Option<Cause> {
        self.strongest(&format!("env.{name}"), |it| it.get("env")?.get(name), |it| it != "")
    }

    /// `env` as Claude has it once it has applied the `env` of each source.
    pub fn applied_to(&self, env: &Env) -> Env {
        let mut env = env.clone();
        for (source, _) in self.all() {
            source.settings.apply_to(&mut env);
        }
        env
    }

    /// The model that Claude starts on in `env`, unless `--model` names one or it is the default.
    pub fn model(&self, env: &Env) -> Option<String> {
        let env = self.applied_to(env);
        let set = self.all().rev().find_map(|(source, _)| source.settings.get("model")?.as_str());
        env.text("ANTHROPIC_MODEL").or(set).map(str::to_owned)
    }

    /// Whether Claude starts in fast mode where it can. `/fast` saves this setting.
    pub fn asks_for_fast_mode(&self) -> bool {
        self.strongest("fastMode", |it| it.get("fastMode"), |it| it == true).is_some()
    }

    /// Whether Claude runs commands in its sandbox.
    pub fn has_sandbox(&self) -> bool {
        self.strongest("sandbox", |it| it.get("sandbox")?.get("enabled"), |it| it == true).is_some()
    }

    /// Why none of our hooks would run, if none would.
    pub fn hooks_off(&self) -> Option<Cause> {
        let names_hooks = |list: &Vec<Value>| list.iter().any(|it| it == "hooks");
        let locks = |it: &Value| it == true || it.as_array().is_some_and(names_hooks);
        [NO_HOOKS, "allowManagedHooksOnly", "strictPluginOnlyCustomization"]
            .into_iter()
            .find_map(|key| self.in_policy(key, locks))
            .or_else(|| self.strongest(NO_HOOKS, |it| it.get(NO_HOOKS), |it| it == true))
    }

    /// The policy under which `--plugin-dir` would make Claude exit, if there is one.
    pub fn plugin_dirs_forbidden(&self) -> Option<Cause> {
        self.in_policy("disableSideloadFlags", |it| it == true)
    }

    /// Whether a mod of the user's would load.
    pub fn allow_mods(&self) -> bool {
        self.hooks_off().or(self.mods_forbidden()).is_none()
    }

    /// The policy under which Claude loads no mod of ours, if there is one.
    pub fn mods_forbidden(&self) -> Option<Cause> {
        self.in_policy("allowManagedModsOnly", |it| it == true)
    }

    /// What in these sources outranks the stored login of a Claude that is started in `env`. What
    /// `env` does by itself is for [`overrides::in_env`] to say.
    pub fn overrides(&self, env: &Env) -> Vec<Cause> {
        let applied = self.applied_to(env);
        let mut found = Vec::new();
        found.extend(self.strongest(KEY_HELPER, |it| it.get(KEY_HELPER), |it| it != ""));
        let of_variable = |name| self.variable(name).or_else(|| self.completing_a_pair(name));
        found.extend(overrides::in_env(&applied).into_iter().filter_map(of_variable));
        found.extend(self.in_policy("forceLoginMethod", |it| it == "gateway"));
        found.extend(self.strongest(GATEWAY, |it| it.get(GATEWAY), |it| it != ""));
        found.extend(self.in_policy("inferenceIdpOidc", Value::is_object));
        found.extend(overrides::federation_profile(&applied).map(|file| Cause {
            key: "oidc_federation".to_owned(),
            source: file.into(),
            is_policy: false,
        }));
        if let Some(own) = &self.credential {
            found.retain(|cause| !own.includes(cause));
            found.extend(self.cancelling(own).filter(|cause| !found.contains(cause)));
        }
        if found.is_empty() {
            found.extend(self.reported.clone());
        }
        found
    }

    /// What keeps Claude from using `own`: a stronger value for it, even a blank one, or the option
    /// that leaves its file out.
    fn cancelling(&self, own: &OwnCredential) -> Option<Cause> {
        if self.own.iter().all(|source| source.name != own.file) {
            let (key, source) = ("--setting-sources".to_owned(), "the command line".to_owned());
            return Some(Cause { key, source, is_policy: false });
        }
        let strongest = match own.name {
            KEY_HELPER => self.strongest(KEY_HELPER, |it| it.get(KEY_HELPER), |_| true),
            name => self.strongest(&format!("env.{name}"), |it| it.get("env")?.get(name), |_| true),
        };
        strongest.filter(|cause| !own.includes(cause))
    }

    /// Federation takes two variables, and a source may hold only the second.
    fn completing_a_pair(&self, name: &str) -> Option<Cause> {
        self.variable(overrides::FEDERATION_ORG).filter(|_| name == overrides::FEDERATION_RULE)
    }

    /// The setting that sends model requests to another address, if there is one. One that stands
    /// beside the account's own credential is part of that.
    pub fn address(&self) -> Option<Cause> {
        let is_own = |cause: &Cause| self.credential.iter().any(|own| cause.source == own.file);
        self.variable(overrides::ADDRESS).filter(|cause| !is_own(cause))
    }
}

/// What is used in place of the stored login by the Claude that set up `env`, or by one that would
/// be started in it and in the current folder.
///
/// Claude hides some tokens from the programs that it runs, so a launcher leaves word of them. It
/// also passes on the variables of `own`, the credential of a billed account.
pub fn override_in_use(env: &Env, own: Option<OwnCredential>) -> Option<String> {
    let is_own = |name: &&str| own.iter().any(|own| own.variables.contains(name));
    let by_variable = || overrides::in_env(env).into_iter().find(|name| !is_own(name));
    if let Some(name) = env.text(vars::CLAUDE_SWITCH_OVERRIDE).or_else(by_variable) {
        return Some(name.to_owned());
    }
    // A launcher has read the settings, and knew which of them its Claude loads.
    if env.get(vars::CLAUDE_SWITCH_LAUNCHER).is_some() {
        return None;
    }
    let cwd = std::env::current_dir().ok().map(|cwd| project::as_text(&cwd));
    Sources::of_env(env, cwd.as_deref())
        .owning(own)
        .overrides(env)
        .into_iter()
        .next()
        .map(|it| it.key)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sources(layers: &[&str]) -> Sources {
        let source = |(at, json): (usize, &&str)| Source {
            name: at.to_string(),
            settings: Settings::parse(json.as_bytes(), "".into()).unwrap(),
        };
        Sources { own: layers.iter().enumerate().map(source).collect(), ..Sources::default() }
    }

    fn found(layers: &[&str], env: &Env) -> Vec<String> {
        sources(layers).overrides(env).iter().map(Cause::to_string).collect()
    }

    #[test]
    fn a_stronger_source_can_blank_an_override() {
        let set = r#"{"apiKeyHelper": "key", "env": {"CLAUDE_CODE_USE_VERTEX": 1}}"#;
        let blank = r#"{"env": {"CLAUDE_CODE_USE_VERTEX": ""}}"#;
        assert_eq!(found(&[set, blank], &Env::default()), ["0 sets `apiKeyHelper`"]);
        assert_eq!(found(&[blank, set], &Env::default()).len(), 2);
    }

    #[test]
    fn federation_may_be_split_between_the_environment_and_a_file() {
        let org = r#"{"env": {"ANTHROPIC_ORGANIZATION_ID": "o"}}"#;
        assert_eq!(found(&[org], &Env::default()), [""; 0]);
        let env = Env::default().with(overrides::FEDERATION_RULE, "r");
        assert_eq!(found(&[org], &env), ["0 sets `env.ANTHROPIC_ORGANIZATION_ID`"]);
    }
}
