//! Which accounts a conversation may move between by itself.

use std::fmt;

use switch_types::text::printable;

use crate::{Account, Login};

/// A set of accounts between which a conversation may move by itself.
///
/// It displays as people know it; [`Pool::key`] is what tells two pools apart.
#[derive(Clone, Debug, Eq)]
pub struct Pool {
    key: String,
    label: Option<String>,
}

impl Pool {
    /// The pool that `login` is in by itself: its organisation's, `individual`, or one apart if it
    /// is billed.
    pub fn of(login: &Login) -> Self {
        if let Some(credential) = &login.credential {
            return Self::billed(login.org_id.as_deref().unwrap_or(credential));
        }
        if !login.is_organisational() {
            return Self::individual();
        }
        let id = login.org_id.as_deref().or(login.email.as_deref()).unwrap_or_default();
        Self { key: format!("org:{id}"), label: login.org_name.clone() }
    }

    fn billed(id: impl fmt::Display) -> Self {
        Self { key: format!("billed:{id}"), label: Some("billed".to_owned()) }
    }

    fn individual() -> Self {
        Self { key: "individual".to_owned(), label: None }
    }

    /// `individual`, `org:<id>`, `isolated:<account id>`, `billed:<account id>`, or the name that
    /// the user chose.
    pub fn key(&self) -> &str {
        &self.key
    }
}

impl PartialEq for Pool {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl fmt::Display for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&printable(self.label.as_deref().unwrap_or(&self.key)))
    }
}

impl Account {
    /// The pool that the user chose; else one of its own if it is billed; else its organisation's
    /// for a Team or Enterprise login; else one of its own if it is isolated; else `individual`.
    pub fn pool(&self) -> Pool {
        self.pool_with(None)
    }

    /// The pool that it would be in with `login` in place of its owner.
    pub fn pool_with(&self, login: Option<&Login>) -> Pool {
        let (key, label) = match (&self.chosen_pool, login.or(self.owner.as_ref())) {
            (Some(chosen), _) => (chosen.clone(), None),
            _ if self.billed => return Pool::billed(&self.id),
            // An organisation that is not named is nobody else's.
            (None, Some(login)) if login.is_organisational() && login.org_id.is_none() => {
                (format!("org:{}", self.id), login.org_name.clone())
            }
            (None, Some(login)) if login.is_organisational() => return Pool::of(login),
            _ if self.is_isolated() => {
                (format!("isolated:{}", self.id), Some("isolated".to_owned()))
            }
            _ => return Pool::individual(),
        };
        Pool { key, label }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Colour, ConfigDir, Login, ShareLevel, Sharing};

    fn account(plan: &str, org: &str) -> Account {
        let mut account = Account::new("a".parse().unwrap(), ConfigDir::Default, Colour::Red);
        let login = Login::new(None, Some(org.into()), Some("Acme".into()), Some(plan.into()));
        account.owner = Some(login);
        account
    }

    #[test]
    fn organisations_are_pools_and_individuals_are_one() {
        assert_eq!(account("max", "1").pool(), account("pro", "2").pool());
        assert_eq!(account("team", "1").pool(), account("enterprise", "1").pool());
        assert_ne!(account("team", "1").pool(), account("team", "2").pool());
        assert_ne!(account("team", "1").pool(), account("max", "1").pool());
        assert_eq!(account("team", "1").pool().to_string(), "Acme");
    }

    #[test]
    fn an_isolated_account_is_alone_until_the_user_says_otherwise() {
        let [mut one, mut other] = [account("max", "1"), account("max", "2")];
        one.sharing = Some(Sharing::new(ShareLevel::None, other.id.clone()));
        other.sharing = one.sharing.clone();
        assert_ne!(one.pool(), other.pool());
        one.chosen_pool = Some("individual".into());
        assert_eq!(one.pool(), account("max", "3").pool());
    }
}
