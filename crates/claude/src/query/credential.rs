//! Reading from Claude's answers whether it would use something other than the stored login.
//!
//! Only the kinds that are known to be the stored login pass, so a new kind is noticed.

use serde_json::Value;

/// What Claude calls a subscription's login, the key that a Console sign-in stores, and no login.
const STORED: [&str; 3] = ["claude.ai", "/login managed key", "none"];

/// The other credential that the output of `claude auth status` names, if it names one.
pub(super) fn in_status(status: &Value) -> Option<&str> {
    let method = match status["authMethod"].as_str() {
        Some("api_key") => "apiKeySource",
        _ => "authMethod",
    };
    provider(status).or_else(|| other(&status[method]))
}

/// The other credential that `account` in the answer to `initialize` names, if it names one.
pub(super) fn in_account(account: &Value) -> Option<&str> {
    provider(account)
        .or_else(|| other(&account["tokenSource"]))
        .or_else(|| other(&account["apiKeySource"]))
}

fn provider(answer: &Value) -> Option<&str> {
    answer["apiProvider"].as_str().filter(|&provider| provider != "firstParty")
}

fn other(source: &Value) -> Option<&str> {
    source.as_str().filter(|source| !STORED.contains(source))
}

#[test]
fn only_a_stored_login_passes() {
    use serde_json::json;
    let console = json!({"authMethod": "api_key", "apiKeySource": "/login managed key"});
    let key = json!({"authMethod": "api_key", "apiKeySource": "ANTHROPIC_API_KEY"});
    let gateway = json!({"authMethod": "none", "apiProvider": "gateway"});
    assert_eq!(in_status(&console), None);
    assert_eq!(in_status(&key), Some("ANTHROPIC_API_KEY"));
    assert_eq!(in_status(&gateway), Some("gateway"));
    assert_eq!(in_status(&json!({"authMethod": "retina"})), Some("retina"));
    let beside_a_login = json!({"tokenSource": "claude.ai", "apiKeySource": "ANTHROPIC_API_KEY"});
    assert_eq!(in_account(&beside_a_login), Some("ANTHROPIC_API_KEY"));
}
