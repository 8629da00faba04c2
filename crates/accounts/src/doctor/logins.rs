//! Each account's login, and whether its usage can be polled.

use std::collections::HashMap;

use jiff::Timestamp;
use switch_logins::owner;
use switch_logins::parallel::side_by_side;
use switch_registry::{Account, Registry, Standing, StateDir};
use switch_types::Env;
use switch_types::text::{quoted, span};
use switch_usage::Schedule;

use super::Finding;
use crate::{identity, poll};

/// What is wrong with the login of `account`, going by what Claude last said.
fn login_trouble(state: &StateDir, account: &Account, now: Timestamp) -> Option<Finding> {
    let (name, identity) = (&account.name, state.identity(&account.id)?);
    let sign_in = format!("run `switchctl login {name}`");
    match account.standing(Some(&identity), now) {
        Standing::SignedOut => Some(Finding::warning(format!("`{name}` is signed out"), sign_in)),
        Standing::Expired => {
            Some(Finding::problem(format!("the login of `{name}` has expired"), sign_in))
        }
        Standing::Changed if account.billed => {
            let login = identity.login.as_ref()?;
            let is = owner::describe(login);
            if !account.can_have(login) {
                let problem = format!("`{name}` is billed, but holds the subscription of {is}");
                return Some(Finding::problem(problem, format!("run `switchctl logout {name}`")));
            }
            let was = owner::describe(account.owner.as_ref()?);
            let problem = format!("`{name}` is now billed through {is}, not {was}");
            Some(Finding::problem(
                problem,
                format!("keep it with `switchctl login {name} --accept`"),
            ))
        }
        Standing::Changed => {
            let who = |login: Option<&switch_registry::Login>| {
                let (email, org) =
                    login.map_or((None, None), |it| (it.email.as_deref(), it.org_name.as_deref()));
                format!("{} ({})", email.unwrap_or("somebody"), org.unwrap_or("no organisation"))
            };
            let (is, was) = (who(identity.login.as_ref()), who(account.owner.as_ref()));
            let hint = format!("{sign_in}, or keep it with `switchctl login {name} --accept`");
            Some(Finding::problem(format!("`{name}` is now signed in as {is}, not {was}"), hint))
        }
        _ => {
            let left = span(identity.expires_soon(now)?, 2);
            Some(Finding::warning(format!("the login of `{name}` expires in {left}"), sign_in))
        }
    }
}

pub(super) fn check(
    state: &StateDir,
    env: &Env,
    registry: &Registry,
    now: Timestamp,
    found: &mut Vec<Finding>,
) {
    // Asked about a dir that is missing, Claude would create it.
    let present = |it: &&Account| it.config_dir.path(state.home()).is_dir();
    let accounts: Vec<_> = registry.accounts().iter().filter(present).collect();
    let mut answers = HashMap::new();
    side_by_side(
        &accounts,
        |account| one(state, env, account, now),
        |account, findings| {
            answers.insert(&account.id, findings);
        },
    );
    found.extend(accounts.iter().filter_map(|it| answers.remove(&it.id)).flatten());
    duplicates(state, &accounts, found);
}

fn one(state: &StateDir, env: &Env, account: &Account, now: Timestamp) -> Vec<Finding> {
    let name = &account.name;
    if let Err(error) = identity::refresh(state, env, account, now) {
        if let identity::Error::Claude(switch_claude::Error::Overridden { cause }) = &error {
            // The check of the settings has named any cause that it can see.
            if !cause.is_reported() {
                return Vec::new();
            }
            let problem = format!(
                "on `{name}`, {error}, so a start by name or binding and a move there are refused"
            );
            return vec![Finding::warning(problem, cause.hint())];
        }
        let hint = format!("run `claude-{name} auth status` to see why");
        return vec![Finding::problem(format!("the login of `{name}` is unknown: {error}"), hint)];
    }
    login_trouble(state, account, now)
        .into_iter()
        .chain(polling(state, env, account, now))
        .collect()
}

/// Tries a poll only if one is due, since the usage service punishes retries.
fn polling(state: &StateDir, env: &Env, account: &Account, now: Timestamp) -> Option<Finding> {
    let standing = account.standing(state.identity(&account.id).as_ref(), now);
    if account.billed || standing != Standing::SignedIn || !state.config().usage.poll {
        return None;
    }
    if Schedule::load(state, &account.id).due_at(now) <= now {
        poll::refresh(state, env, std::slice::from_ref(&account.id), |_| {});
    }
    let (name, cause) = (&account.name, poll::last_failure(state, &account.id)?);
    let problem = format!(
        "the usage of `{name}` comes only from its own turns, since polling fails: {cause}"
    );
    let hint = "try again with `switchctl list --refresh`, or stop with `switchctl config set usage.poll false`";
    Some(Finding::warning(problem, hint))
}

fn duplicates(state: &StateDir, accounts: &[&Account], found: &mut Vec<Finding>) {
    let login = |account: &&Account| {
        let login = state.identity(&account.id)?.login?;
        Some((account.name.clone(), login.email.clone()?, login))
    };
    let logins: Vec<_> = accounts.iter().filter(|it| !it.billed).filter_map(login).collect();
    for (_, email, seat) in &logins {
        let same = logins.iter().filter(|(.., login)| login.is_same_seat(seat));
        let names: Vec<_> = same.map(|(name, ..)| name).collect();
        if let [_, second, ..] = names[..] {
            let problem = format!("{} hold one login ({email}), and so one limit", quoted(&names));
            found.push(Finding::warning(
                problem,
                format!("run `switchctl login {second}` as someone else"),
            ));
        }
    }
}
