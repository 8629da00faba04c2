//! Settings and variables that switch our hooks off, or outrank an account's login.

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value;
use switch_claude::settings::Settings;
use switch_registry::{Account, Registry, StateDir};
use switch_types::{Env, vars};

use super::Finding;

const WITHOUT_HOOKS: &str = "so `/switch` and automatic moves cannot work";

/// The files that Claude reads for `account` in `cwd`, weakest first, less those it cannot read.
fn layers(
    state: &StateDir,
    account: &Account,
    cwd: Option<&Utf8Path>,
) -> Vec<(Utf8PathBuf, Settings)> {
    let own = account.config_dir.path(state.home()).join("settings.json");
    let paths = [own].into_iter().chain(cwd.into_iter().flat_map(Settings::project_paths));
    // Named by their real paths, a file that accounts share is one finding.
    let read =
        |path: Utf8PathBuf| Some((switch_files::resolve(&path).ok()?, Settings::read(&path).ok()?));
    paths.filter_map(read).collect()
}

/// Why no hook runs in a Claude that is started on `account` in `cwd`, if none does.
fn hooks_off(state: &StateDir, account: &Account, cwd: Option<&Utf8Path>) -> Option<Finding> {
    let policy = Settings::read(Settings::policy_path()).unwrap_or_default();
    by_policy(&policy).or_else(|| by_user(&layers(state, account, cwd)))
}

fn by_policy(policy: &Settings) -> Option<Finding> {
    let keys = ["disableAllHooks", "allowManagedHooksOnly"];
    let key = keys.into_iter().find(|key| policy.get(key) == Some(&Value::Bool(true)))?;
    let problem = format!("{} sets `{key}`, {WITHOUT_HOOKS}", Settings::policy_path());
    Some(Finding::problem(problem, "ask whoever manages this machine to allow your hooks"))
}

fn by_user(layers: &[(Utf8PathBuf, Settings)]) -> Option<Finding> {
    let (path, strongest) = layers.iter().rfind(|(_, it)| it.get("disableAllHooks").is_some())?;
    let problem = format!("{path} sets `disableAllHooks`, {WITHOUT_HOOKS}");
    strongest.disables_hooks().then(|| Finding::problem(problem, "take that key out"))
}

pub(super) fn check(
    state: &StateDir,
    env: &Env,
    registry: &Registry,
    cwd: Option<&Utf8Path>,
    found: &mut Vec<Finding>,
) {
    for account in registry.accounts() {
        found.extend(hooks_off(state, account, cwd));
        for (path, settings) in layers(state, account, cwd) {
            found.extend(overrides_in(&settings).map(|key| {
                let problem = format!("{path} sets `{key}`, which outranks the account's login");
                Finding::warning(problem, "take it out, unless that is what you want")
            }));
        }
    }
    for name in vars::LOGIN_OVERRIDES.iter().filter(|name| env.get(name).is_some()) {
        let problem = format!(
            "{name} is set: a plain `claude` on ~/.claude uses it in place of the login, and is \
             never moved automatically"
        );
        found.push(Finding::warning(
            problem,
            "unset it, or start with `claude-NAME`, which ignores it",
        ));
    }
    for name in vars::PROVIDER_OVERRIDES.iter().filter(|name| env.text(name).is_some_and(is_on)) {
        let problem = format!("{name} is set, so every account's requests go to that provider");
        found.push(Finding::warning(problem, "unset it to use your logins"));
    }
}

fn is_on(value: &str) -> bool {
    ["1", "true", "yes", "on"].iter().any(|on| value.trim().eq_ignore_ascii_case(on))
}

/// The keys that outrank a login. Their values are secrets, and stay here.
fn overrides_in(settings: &Settings) -> impl Iterator<Item = String> {
    let value = |name: &str| match settings.get("env")?.get(name)? {
        Value::Null => None,
        Value::String(text) => Some(text.clone()).filter(|text| !text.is_empty()),
        other => Some(other.to_string()),
    };
    let logins = vars::LOGIN_OVERRIDES.iter().filter(move |name| value(name).is_some());
    let providers = vars::PROVIDER_OVERRIDES
        .iter()
        .filter(move |name| value(name).is_some_and(|it| is_on(&it)));
    let helper =
        settings.get("apiKeyHelper").filter(|it| *it != "").map(|_| "apiKeyHelper".to_owned());
    helper.into_iter().chain(logins.chain(providers).map(|name| format!("env.{name}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_policy_that_allows_only_its_own_hooks_is_named() {
        let finding = |json| by_policy(&Settings::from_argument(json).unwrap());
        let problem = finding(r#"{"allowManagedHooksOnly": true}"#).unwrap().problem;
        assert!(
            problem.contains("managed-settings.json sets `allowManagedHooksOnly`"),
            "{problem}"
        );
        assert_eq!(finding(r#"{"disableAllHooks": false}"#), None);
    }
}
