//! The calls that Claude Code makes beside the Messages API.

use serde_json::{Value, json};

use super::http::Response;
use super::{Account, Request, State};
use crate::Login;

pub(super) const USAGE: &str = "/api/oauth/usage";
const FAST_MODE: &str = "/api/claude_code_penguin_mode";

pub(super) fn respond(state: &mut State, request: &Request) -> Response {
    if request.path == "/v1/oauth/token" {
        return token(state, request);
    }
    let account = state.account(&request.account);
    if let Some((status, body)) = account.routes.get(&request.path) {
        return Response::json(*status, body);
    }
    let body = match request.path.as_str() {
        path if path.ends_with("/hello") => json!({}),
        _ if account.status == Some(401) => return Response::error(401),
        USAGE => account.report(),
        FAST_MODE if account.plan.is_some() => json!({
            "enabled": account.extra_usage,
            "disabled_reason": (!account.extra_usage).then_some("extra_usage_disabled"),
        }),
        "/api/oauth/profile" => profile(account),
        "/api/oauth/claude_cli/roles" => json!({
            "organization_role": "user", "workspace_role": null, "organization_name": account.login.org,
        }),
        _ => return Response::error(404),
    };
    Response::json(200, &body)
}

/// Exchanges a pasted code, or a refresh token.
fn token(state: &mut State, request: &Request) -> Response {
    let refused = Response::json(400, &json!({"error": "invalid_grant"}));
    let refreshing =
        request.body["refresh_token"].as_str().and_then(|t| t.strip_prefix("refresh-"));
    let account = match (refreshing, request.body["code"].as_str().and_then(Login::from_code)) {
        (Some(token), _) => state.account(token.split_once('#').map_or(token, |(name, _)| name)),
        (None, Some(login)) => {
            let account = state.account(&login.name);
            account.status.take_if(|status| *status == 401);
            account.login = login;
            account
        }
        (None, None) => return refused,
    };
    if let Some((status, body)) = account.routes.get(&request.path) {
        return Response::json(*status, body);
    }
    if account.status == Some(401) {
        return refused;
    }
    let mut refresh_token = format!("refresh-{}", account.login.name);
    if account.plan.is_some() {
        if refreshing.is_some_and(|token| account.used_tokens.iter().any(|used| used == token)) {
            return refused;
        }
        account.used_tokens.extend(refreshing.map(str::to_owned));
        refresh_token += &format!("#{:x}", fastrand::u64(..));
    }
    let login = &account.login;
    let body = json!({
        "token_type": "Bearer", "expires_in": 8 * 3600, "scope": "user:inference user:profile",
        "access_token": format!("tok-{}", login.name),
        "refresh_token": refresh_token,
        "account": {"uuid": login.account_id(), "email_address": login.email},
        "organization": {"uuid": login.org_id(), "name": login.org},
    });
    Response::json(200, &body).held_by(account.refresh_gate.clone())
}

fn profile(account: &Account) -> Value {
    let login = &account.login;
    let mut profile = json!({
        "account": {"uuid": login.account_id(), "email": login.email, "display_name": login.name},
        "organization": {
            "uuid": login.org_id(), "name": login.org,
            "organization_type": format!("claude_{}", login.plan),
        },
    });
    if let Some(plan) = &account.plan {
        profile["organization"]["rate_limit_tier"] = json!(plan.tier);
    }
    profile
}
