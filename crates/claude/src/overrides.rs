//! The variables that outrank the login stored in a config dir, and those that belong with them.

use camino::Utf8PathBuf;
use serde_json::Value;
use switch_types::{Env, vars};

use crate::args::Args;
use crate::lenient::without_bom;

/// The server that model requests go to, with whichever credential is in use.
pub const ADDRESS: &str = "ANTHROPIC_BASE_URL";

/// The one credential that Claude asks about before it uses it in a terminal.
pub const API_KEY: &str = "ANTHROPIC_API_KEY";

/// The config dir whose login is used. Unlike any other, this counts when it is empty, and then
/// means `~/.claude`.
pub const LOGIN_DIR: &str = "CLAUDE_SECURESTORAGE_CONFIG_DIR";

const AUTH_TOKEN: &str = "ANTHROPIC_AUTH_TOKEN";
const HEADERS: &str = "ANTHROPIC_CUSTOM_HEADERS";
pub(crate) const FEDERATION_RULE: &str = "ANTHROPIC_FEDERATION_RULE_ID";
pub(crate) const FEDERATION_ORG: &str = "ANTHROPIC_ORGANIZATION_ID";

/// Each of these is a credential, or says where one is.
const TOKENS: &[&str] = &[
    API_KEY,
    AUTH_TOKEN,
    "ANTHROPIC_PROFILE",
    "CLAUDE_CODE_API_KEY_FILE_DESCRIPTOR",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CLAUDE_CODE_OAUTH_TOKEN_FILE_DESCRIPTOR",
    LOGIN_DIR,
    "CLAUDE_CODE_GATEWAY_TOKEN_FILE_DESCRIPTOR",
];

/// Each of these, when it is on, sends requests to a cloud provider.
const PROVIDERS: &[&str] = &[
    "CLAUDE_CODE_USE_ANTHROPIC_AWS",
    "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD",
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_FOUNDRY",
    "CLAUDE_CODE_USE_MANTLE",
    "CLAUDE_CODE_USE_VERTEX",
];

/// Where a credential is sent, and what is sent with it.
const ROUTE: &[&str] = &[ADDRESS, "ANTHROPIC_UNIX_SOCKET", HEADERS, "CLAUDE_CODE_USE_GATEWAY"];

/// Another server has its own names for models.
const MODELS: &[&str] = &[
    "ANTHROPIC_DEFAULT_FABLE_MODEL",
    "ANTHROPIC_DEFAULT_HAIKU_MODEL",
    "ANTHROPIC_DEFAULT_MODEL",
    "ANTHROPIC_DEFAULT_OPUS_MODEL",
    "ANTHROPIC_DEFAULT_SONNET_MODEL",
    "ANTHROPIC_MODEL",
    "ANTHROPIC_SMALL_FAST_MODEL",
    "CLAUDE_CODE_SUBAGENT_MODEL",
];

/// Every variable that can choose a credential, or the server that gets it.
pub fn names() -> impl Iterator<Item = &'static str> {
    TOKENS.iter().chain(&[FEDERATION_RULE]).chain(PROVIDERS).chain(ROUTE).copied()
}

/// The variables in `env` that outrank a stored login.
pub fn in_env(env: &Env) -> Vec<&'static str> {
    let mut found: Vec<_> = set_in(env, TOKENS).chain(providers(env)).collect();
    if env.get(FEDERATION_RULE).and(env.get(FEDERATION_ORG)).is_some() {
        found.push(FEDERATION_RULE);
    }
    let is_credential = |header: &str| {
        let name = header.split(':').next().unwrap_or_default().trim();
        ["authorization", "x-api-key"].iter().any(|it| name.eq_ignore_ascii_case(it))
    };
    if env.text(HEADERS).is_some_and(|headers| headers.lines().any(is_credential)) {
        found.push(HEADERS);
    }
    found
}

/// Those of [`in_env`] with which each request is paid for, from the one that Claude prefers.
pub(crate) fn billed_in_env(env: &Env) -> impl Iterator<Item = &'static str> {
    providers(env).chain(set_in(env, &[AUTH_TOKEN, API_KEY]))
}

/// Whether a variable that outranks a login may be part of a billed account's own credential. The
/// others may be a subscription's token, or name what every config dir of the user can reach.
pub(crate) fn can_be_billed(name: &str) -> bool {
    PROVIDERS.contains(&name) || [AUTH_TOKEN, API_KEY, HEADERS].contains(&name)
}

/// Whether `env` sends model requests to another server than Anthropic's.
pub fn names_a_server(env: &Env) -> bool {
    env.get(ADDRESS).is_some() || providers(env).next().is_some()
}

/// What has to leave `env` when its credential does: the credential itself, the address and the
/// headers that were meant for it, and that server's names for models.
pub fn with_companions(env: &Env) -> Vec<&'static str> {
    let mut found = in_env(env);
    found.retain(|name| !ROUTE.contains(name));
    found.extend(set_in(env, ROUTE));
    found.extend(set_in(env, MODELS).filter(|_| names_a_server(env)));
    found
}

/// Whether a run with `args` may make requests, so that it matters whose they are. Those that only
/// manage Claude make none.
pub fn matter_to(args: &Args) -> bool {
    const MANAGING: &[&str] = &[
        "auth", "doctor", "install", "kill", "logs", "mcp", "plugin", "plugins", "rm", "stop",
        "update", "upgrade",
    ];
    let manages = args.words().first().is_some_and(|word| MANAGING.iter().any(|it| word == it));
    !(manages || args.has("--version") || args.has("--help"))
}

fn set_in(env: &Env, names: &'static [&'static str]) -> impl Iterator<Item = &'static str> {
    names.iter().copied().filter(|name| env.get(name).is_some())
}

fn providers(env: &Env) -> impl Iterator<Item = &'static str> {
    let is_on = |value: &str| {
        ["1", "true", "yes", "on"].iter().any(|on| value.trim().eq_ignore_ascii_case(on))
    };
    PROVIDERS.iter().copied().filter(move |name| env.text(name).is_some_and(is_on))
}

/// The file of the active Anthropic profile, if it is for federation. That kind outranks a login
/// with no variable set.
pub(crate) fn federation_profile(env: &Env) -> Option<Utf8PathBuf> {
    let path = |name| env.text(name).map(Utf8PathBuf::from);
    let usual = || {
        if cfg!(windows) {
            return Some(path("APPDATA")?.join("Anthropic"));
        }
        let config = path(vars::XDG_CONFIG_HOME).or_else(|| Some(env.home()?.join(".config")))?;
        Some(config.join("anthropic"))
    };
    let dir = path("ANTHROPIC_CONFIG_DIR").or_else(usual).filter(|dir| dir.is_dir())?;
    let read = |path: &Utf8PathBuf| switch_files::read_optional(path).ok().flatten();
    let active = read(&dir.join("active_config")).unwrap_or_default();
    let active = String::from_utf8_lossy(without_bom(&active));
    let name = Some(active.trim()).filter(|name| !name.is_empty()).unwrap_or("default");
    let file = dir.join("configs").join(format!("{name}.json"));
    let profile: Value = serde_json::from_slice(without_bom(&read(&file)?)).ok()?;
    (profile["authentication"]["type"] == "oidc_federation").then_some(file)
}

#[test]
fn half_a_pair_a_switch_that_is_off_and_a_plain_header_outrank_nothing() {
    let harmless =
        [(FEDERATION_RULE, "r"), ("CLAUDE_CODE_USE_VERTEX", "0"), (HEADERS, "X-Team: a")];
    let env: Env = harmless.into_iter().collect();
    assert_eq!(in_env(&env), [""; 0]);
    let env = env.with(FEDERATION_ORG, "o").with(HEADERS, "X-Team: a\r\nAuthorization: Bearer k");
    assert_eq!(in_env(&env), [FEDERATION_RULE, HEADERS]);
}
