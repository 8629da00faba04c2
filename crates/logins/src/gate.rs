//! Whether a conversation may be sent to whoever is signed in to an account now.
//!
//! A start that resumes and each hook before a request both ask [`Gate::check`]. They differ only in
//! what they take for the user's consent.

use camino::Utf8Path;
use jiff::Timestamp;
use switch_claude::{config_dir, fingerprint, project, transcript};
use switch_registry::{Account, AccountName, Basis, Login, Pool, Recipient, Registry, StateDir};
use switch_select::billed;
use switch_select::choose::binding;
use switch_select::sharing::{MEMORY_APART, Shares, follows_its_pool};
use switch_types::text::printable;
use switch_types::{ConfigDir, Env, Hint, vars};

use crate::identity;

/// A Claude that is about to send a conversation.
#[derive(Clone, Copy, Debug)]
pub struct Gate<'a> {
    /// Where the records are.
    pub state: &'a StateDir,
    /// The environment in which Claude is asked about a login that is new to us.
    pub env: &'a Env,
    /// All accounts.
    pub registry: &'a Registry,
    /// The account that it is on.
    pub account: &'a Account,
    /// The folder that it is in.
    pub cwd: &'a Utf8Path,
    /// The id of the conversation, unless it has none yet.
    pub conversation: Option<&'a str>,
}

/// What [`Gate::check`] finds.
#[derive(Debug)]
pub struct Verdict {
    /// Who would get the conversation. It is to be recorded once the conversation is let through.
    pub recipient: Recipient,
    /// Whether that is on record already.
    pub is_recorded: bool,
    /// Why it must not go without more.
    pub stop: Option<Stop>,
}

/// Why a conversation is not sent.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message says what its fields are")]
pub enum Stop {
    #[error(
        "this conversation was last on {from} (pool {from_pool}), and all of it would go to {to} (pool {to_pool})"
    )]
    OtherPool { from: String, from_pool: Pool, to: AccountName, to_pool: Pool },
    #[error(
        "{account} is now signed in as {who}, outside the pool {pool} that this conversation belongs to"
    )]
    LoginChanged { account: AccountName, who: String, pool: Pool },
    #[error(
        "{account} shares the files of {holder}, and one of them is now signed in to another pool"
    )]
    SharesAcrossPools { account: AccountName, holder: AccountName },
}

impl Hint for Stop {
    fn hint(&self) -> Option<String> {
        Some(match self {
            Self::OtherPool { to, .. } => format!(
                "open it with plain `claude` and type `/switch {to}`, or outside another pool's \
                 bound folder with `claude-{to}`"
            ),
            Self::LoginChanged { account, .. } => format!(
                "sign in again with `switchctl login {account}`, or keep the new login with \
                 `switchctl login {account} --accept`"
            ),
            Self::SharesAcrossPools { account, .. } => {
                format!("leave Claude and run `claude-{account}`, which parts them")
            }
        })
    }
}

/// Who is signed in to an account now.
enum Present {
    Known(Login),
    /// Nobody is, or something else is used in place of the login.
    Nobody,
    /// Somebody new is, and Claude did not say who.
    Stranger,
}

impl Present {
    fn login(&self) -> Option<&Login> {
        match self {
            Self::Known(login) => Some(login),
            Self::Nobody | Self::Stranger => None,
        }
    }
}

impl Gate<'_> {
    /// Decides. It starts Claude only to ask about a login that is new to us.
    pub fn check(self) -> Verdict {
        let before = self.conversation.and_then(|id| self.state.recipient(id));
        let present = self.present(self.account);

        let mut recipient = Recipient::new(self.account.id.clone());
        recipient.login = present.login().cloned();
        recipient.is_overridden = self.is_overridden();
        let stop = self
            .shares_across_pools(&present)
            .or_else(|| self.leaves_its_pool(before.as_ref(), &present));
        Verdict { is_recorded: before.as_ref() == Some(&recipient), recipient, stop }
    }

    /// The accounts whose files this one uses, unless the user chose that whatever the pools.
    fn holders(&self) -> Vec<&Account> {
        if self.account.sharing_basis() == Some(Basis::Chosen) {
            return Vec::new();
        }
        let mut holders: Vec<_> =
            Shares::new(self.state, self.registry).holders(self.account).collect();
        holders.dedup_by_key(|it| &it.id);
        holders
    }

    fn is_overridden(self) -> bool {
        self.env.get(vars::CLAUDE_SWITCH_OVERRIDE).is_some()
    }

    fn present(self, account: &Account) -> Present {
        let known = self.state.identity(&account.id).and_then(|it| it.login);
        let known = known.or_else(|| account.owner.clone());
        let seat = fingerprint::seat(&account.config_dir, self.state.home());
        match known {
            // Its settings can change its login, which the seat does not show.
            _ if account.billed => {
                let stored = billed::fingerprint(self.state, account);
                let identity = self.state.identity(&account.id);
                if let Some(identity) = identity.filter(|it| identity::is_about(it, stored)) {
                    return identity.login.map_or(Present::Nobody, Present::Known);
                }
            }
            Some(login) if seat.as_ref().is_none_or(|seat| is_seat(&login, seat)) => {
                return Present::Known(login);
            }
            None if seat.is_none() || self.is_overridden() => return Present::Nobody,
            _ => {}
        }
        match identity::current(self.state, self.env, account, Timestamp::now()) {
            Ok(identity) => identity.login.map_or(Present::Nobody, Present::Known),
            Err(identity::Error::Claude(switch_claude::Error::Overridden { .. })) => {
                Present::Nobody
            }
            Err(_) => Present::Stranger,
        }
    }

    fn shares_across_pools(self, present: &Present) -> Option<Stop> {
        let holder = self.holders().into_iter().find(|holder| {
            let theirs = self.present(holder);
            // Older links were made on purpose or not, and a start has kept their memory apart.
            let is_settled = !follows_its_pool(self.account)
                && is_accepted(self.account, present)
                && is_accepted(holder, &theirs);
            let is_unknown = [present, &theirs].iter().any(|it| matches!(it, Present::Stranger));
            !is_settled
                && (is_unknown
                    || Shares::new(self.state, self.registry).differ(self.account, holder))
        })?;
        Some(Stop::SharesAcrossPools {
            account: self.account.name.clone(),
            holder: holder.name.clone(),
        })
    }

    fn leaves_its_pool(self, before: Option<&Recipient>, present: &Present) -> Option<Stop> {
        let account = self.account;
        let stays = before.is_none_or(|it| it.account == account.id);
        let from = before.map_or(Some(account), |it| self.registry.get(&it.account));
        let recorded = before.and_then(|it| it.login.as_ref());
        // An account has no owner until Claude has been asked about its first login.
        let owner = |it: &Account| it.owner.clone().or_else(|| self.present(it).login().cloned());
        let login_before = recorded.cloned().or_else(|| owner(from?));
        let login_before = login_before.as_ref();
        let login_now = present.login();

        let (from_pool, to_pool) = match from {
            // A pool that the user chose was chosen for the login that the account had.
            Some(_) if stays => (Pool::of(login_before?), login_now.map(Pool::of)),
            Some(from) => (from.pool_with(login_before), Some(account.pool_with(login_now))),
            None => (Pool::of(login_before?), Some(account.pool_with(login_now))),
        };
        let is_same_seat =
            login_before.zip(login_now).is_some_and(|(one, other)| one.is_same_seat(other));
        let is_safe = match present {
            Present::Stranger => false,
            Present::Nobody if stays => true,
            _ if stays => {
                is_same_seat || (to_pool.as_ref() == Some(&from_pool) && !account.is_isolated())
            }
            _ => to_pool.as_ref() == Some(&from_pool),
        };
        if is_safe || (stays && recorded.is_none() && self.has_nothing_to_send()) {
            return None;
        }
        let name = account.name.clone();
        Some(match to_pool {
            Some(to_pool) if is_accepted(account, present) => {
                let from = match from {
                    Some(from) if !stays => from.name.to_string(),
                    _ => who(login_before),
                };
                Stop::OtherPool { from, from_pool, to: name, to_pool }
            }
            _ => Stop::LoginChanged { account: name, who: who(login_now), pool: from_pool },
        })
    }

    /// Whether the conversation is new, brings none of the account's memory or instructions, and is
    /// not in a folder that is bound to the account.
    fn has_nothing_to_send(self) -> bool {
        // It may have been resumed from another account's history.
        let has_messages = |account: &Account| {
            let dir = account.config_dir.path(self.state.home());
            let path = self.conversation.and_then(|id| transcript::find(&dir, self.cwd, id));
            path.is_some_and(|path| !matches!(transcript::ending(&path), Ok(None)))
        };
        let (dir, root) =
            (self.account.config_dir.path(self.state.home()), project::root(self.cwd));
        let is_kept_apart = dir.join(MEMORY_APART).join(project::folder_name(&root)).exists();
        !self.registry.accounts().iter().any(has_messages)
            && !is_kept_apart
            && !config_dir::has_memory_or_instructions(&dir, &root)
            && binding(self.registry, self.cwd).is_none_or(|it| it.account != self.account.id)
    }
}

/// Whether somebody else has signed in to `dir` since `conversation` was let through. It is the part
/// of [`Gate::check`] that is quick enough to ask between the steps of a turn.
pub fn has_login_changed(state: &StateDir, dir: &ConfigDir, conversation: &str) -> bool {
    let Some(login) = state.recipient(conversation).and_then(|it| it.login) else { return false };
    fingerprint::seat(dir, state.home()).is_some_and(|seat| !is_seat(&login, &seat))
}

fn is_seat(login: &Login, [email, organisation]: &[Option<String>; 2]) -> bool {
    login.email == *email && login.org_id == *organisation
}

/// Whether the login is the one that the user accepted for `account`, as its first one is.
fn is_accepted(account: &Account, present: &Present) -> bool {
    match present {
        Present::Known(login) => {
            account.can_have(login)
                && account.owner.as_ref().is_none_or(|it| it.is_same_seat(login))
        }
        Present::Nobody => true,
        Present::Stranger => false,
    }
}

fn who(login: Option<&Login>) -> String {
    let email = login.and_then(|login| login.email.as_deref().or(login.setting()));
    email.map_or_else(|| "somebody else".to_owned(), |email| printable(email).to_string())
}
