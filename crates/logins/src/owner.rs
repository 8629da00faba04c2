//! Taking a login as an account's owner, and what to tell the user about it.

use jiff::Timestamp;
use switch_registry::{Account, Login, Registry, StateDir};
use switch_select::sharing::Shares;
use switch_types::Env;
use switch_types::text::{printable, quoted};

use crate::identity;

/// An account's login, once it has been taken as the right one. Its text is safe to print.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SignedIn {
    /// Who it is.
    pub login: Login,
    /// A sentence with the account's name, email and plan.
    pub summary: String,
    /// What the user may not have meant.
    pub warnings: Vec<String>,
}

/// Asks Claude who is signed in to the account, and makes them its owner. `None` if nobody is.
pub fn take_as_owner(
    state: &StateDir,
    env: &Env,
    before: &Account,
) -> Result<Option<SignedIn>, identity::Error> {
    let (name, now) = (&before.name, Timestamp::now());
    let Some(login) = identity::accept(state, env, before, now)?.login else { return Ok(None) };
    // The others' logins decide whether this one is a duplicate, and which pools they are in.
    let registry = state.registry()?;
    std::thread::scope(|scope| {
        for other in registry.accounts().iter().filter(|it| it.id != before.id) {
            scope.spawn(move || identity::current(state, env, other, now));
        }
    });
    let mut signed_in = SignedIn::new(state, &state.registry()?, before, login);
    if let Some(owner) = before.owner.as_ref().filter(|it| !it.is_same_seat(&signed_in.login)) {
        signed_in.warnings.insert(0, format!("until now `{name}` was {}", describe(owner)));
    }
    Ok(Some(signed_in))
}

impl SignedIn {
    /// What the last sign-in of `account` reported, for a program that did not run it itself.
    /// Claude is not asked.
    pub fn last(state: &StateDir, registry: &Registry, account: &Account) -> Option<Self> {
        Some(Self::new(state, registry, account, state.identity(&account.id)?.login?))
    }

    fn new(state: &StateDir, registry: &Registry, account: &Account, login: Login) -> Self {
        let account = registry.get(&account.id).unwrap_or(account);
        let warnings = [
            duplicate(state, registry, account, &login),
            sharing_across_pools(state, registry, account),
        ];
        Self {
            summary: match login.setting() {
                Some(_) => format!("`{}` is billed through {}", account.name, describe(&login)),
                None => format!("`{}` is signed in as {}", account.name, describe(&login)),
            },
            warnings: warnings.into_iter().flatten().collect(),
            login,
        }
    }
}

fn duplicate(
    state: &StateDir,
    registry: &Registry,
    account: &Account,
    login: &Login,
) -> Option<String> {
    let is_twin = |other: &&Account| {
        let theirs = state.identity(&other.id).and_then(|it| it.login);
        other.id != account.id && theirs.is_some_and(|theirs| theirs.is_same_seat(login))
    };
    let twins = registry.accounts().iter().filter(is_twin);
    let (name, twins) = (&account.name, quoted(twins.map(|it| &it.name)));
    (!twins.is_empty() && !account.billed).then(|| {
        format!(
            "`{name}` has the same login as {twins}, and so the same limits; \
             to be someone else there, run `switchctl login {name}`"
        )
    })
}

fn sharing_across_pools(
    state: &StateDir,
    registry: &Registry,
    account: &Account,
) -> Option<String> {
    let crossing = *Shares::new(state, registry).questions(account).first()?;
    let (name, holder) = (&crossing.account.name, &crossing.holder.name);
    Some(format!(
        "`{name}` shares with `{holder}`, which is in another pool; \
         the next start of either asks whether to part them"
    ))
}

/// A login as people know it: `sam@example.com (team, Acme)`.
pub fn describe(login: &Login) -> String {
    if let Some(setting) = login.setting() {
        return format!("the `{}` in its settings", printable(setting));
    }
    let is_named = login.is_organisational() || login.credential.is_some();
    let organisation = login.org_name.as_deref().filter(|_| is_named);
    let kind = login.credential.as_deref().or(login.plan.as_deref());
    let details: Vec<_> = [kind, organisation].into_iter().flatten().collect();
    let email = login.email.as_deref().unwrap_or("someone whom Claude does not name");
    let details =
        if details.is_empty() { String::new() } else { format!(" ({})", details.join(", ")) };
    printable(&format!("{email}{details}")).into_owned()
}
