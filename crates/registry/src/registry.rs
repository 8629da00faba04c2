//! The contents of `accounts.json`.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use switch_types::{AccountId, AccountName, Colour, ConfigDir};

use crate::{Account, Error, Pool, UnknownKeys};

/// The format that this release writes.
pub(crate) const VERSION: u64 = 1;

/// The accounts, in the order that they were added, and how one is chosen.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Registry {
    pub(crate) version: u64,
    accounts: Vec<Account>,
    default: Option<AccountId>,
    #[serde(default)]
    bindings: Vec<Binding>,
    /// The account that each project was last started on by name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    projects: BTreeMap<Utf8PathBuf, AccountId>,
    /// Setup's manifest of what it wrote where, or null before setup. Keep it as it is: only
    /// `switch-accounts` knows its shape, and an uninstall relies on it.
    #[serde(default, skip_serializing_if = "serde_json::Value::is_null")]
    pub setup: serde_json::Value,
    #[serde(flatten)]
    unknown: UnknownKeys,
}

/// A folder in and below which plain `claude` starts on one account.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Binding {
    /// The folder, with links resolved.
    pub dir: Utf8PathBuf,
    /// The account.
    pub account: AccountId,
    #[serde(flatten)]
    unknown: UnknownKeys,
}

impl Default for Registry {
    fn default() -> Self {
        Self {
            version: VERSION,
            accounts: Vec::new(),
            default: None,
            bindings: Vec::new(),
            projects: BTreeMap::new(),
            setup: serde_json::Value::Null,
            unknown: UnknownKeys::new(),
        }
    }
}

impl Registry {
    /// Every account.
    pub fn accounts(&self) -> &[Account] {
        &self.accounts
    }

    /// The account with this id.
    pub fn get(&self, id: &AccountId) -> Option<&Account> {
        self.accounts.iter().find(|account| account.id == *id)
    }

    /// The account with this id, to change.
    pub fn get_mut(&mut self, id: &AccountId) -> Option<&mut Account> {
        self.accounts.iter_mut().find(|account| account.id == *id)
    }

    /// The account that somebody typed, in any letter case.
    pub fn named(&self, typed: &str) -> Result<&Account, Error> {
        let found = self.accounts.iter().find(|it| it.name.as_str().eq_ignore_ascii_case(typed));
        found.ok_or_else(|| Error::UnknownAccount {
            typed: typed.to_owned(),
            known: self.accounts.iter().map(|account| account.name.clone()).collect(),
        })
    }

    /// The account that Claude runs on when it is given `dir`.
    ///
    /// The exact spelling comes first. Another spelling of the same folder is found too.
    pub fn at(&self, dir: &ConfigDir, home: &Utf8Path) -> Option<&Account> {
        self.accounts.iter().find(|account| account.config_dir == *dir).or_else(|| {
            let real = |dir: &ConfigDir| switch_files::resolve(&dir.path(home)).ok();
            let wanted = real(dir)?;
            self.accounts.iter().find(|account| real(&account.config_dir).as_ref() == Some(&wanted))
        })
    }

    /// Registers `dir` as `name`, in the first colour that is free or least used.
    pub fn add(&mut self, name: AccountName, dir: ConfigDir) -> Result<&mut Account, Error> {
        if self.named(name.as_str()).is_ok() {
            return Err(Error::NameTaken { name });
        }
        if let Some(holder) = self.accounts.iter().find(|account| account.config_dir == dir) {
            return Err(Error::DirTaken { name: holder.name.clone() });
        }
        let wearers = |colour| self.accounts.iter().filter(|it| it.colour == colour).count();
        let colour = Colour::ALL.iter().copied().min_by_key(|&colour| wearers(colour));
        Ok(self.accounts.push_mut(Account::new(name, dir, colour.unwrap_or(Colour::Cyan))))
    }

    /// Unregisters an account, with its bindings and its being the default. Its projects stay in
    /// its pool, if that has another account.
    pub fn remove(&mut self, id: &AccountId) -> Option<Account> {
        let index = self.accounts.iter().position(|account| account.id == *id)?;
        self.bindings.retain(|binding| binding.account != *id);
        self.default.take_if(|default| default == id);
        let removed = self.accounts.remove(index);
        match self.accounts.iter().find(|it| it.pool() == removed.pool()) {
            Some(heir) => {
                for account in self.projects.values_mut().filter(|it| *it == id) {
                    account.clone_from(&heir.id);
                }
            }
            None => self.projects.retain(|_, account| account != id),
        }
        Some(removed)
    }

    /// The account that the user made the default.
    pub fn default_account(&self) -> Option<&Account> {
        self.get(self.default.as_ref()?)
    }

    /// Sets or clears the default.
    pub fn set_default(&mut self, account: Option<AccountId>) {
        self.default = account;
    }

    /// The first account. An isolated or a billed one counts only if there is no other.
    pub fn first(&self) -> Option<&Account> {
        self.accounts.iter().min_by_key(|account| (account.billed, account.is_isolated()))
    }

    /// The account that the user chose last in the pool of the [first](Self::first).
    pub fn last_used(&self) -> Option<&Account> {
        self.by_last_use(&self.first()?.pool()).into_iter().next()
    }

    /// The accounts of `pool`, from the one that the user chose last. Those that were never chosen
    /// follow in the order that they were added, and isolated ones come last of all. Billed ones
    /// are left out.
    pub fn by_last_use(&self, pool: &Pool) -> Vec<&Account> {
        let is_member = |it: &&Account| !it.billed && it.pool() == *pool;
        let mut members: Vec<_> = self.accounts.iter().filter(is_member).collect();
        members.sort_by_key(|it| (it.is_isolated(), std::cmp::Reverse(it.last_used)));
        members
    }

    /// The account that the project at `root` was last started on by name.
    pub fn project_account(&self, root: &Utf8Path) -> Option<&Account> {
        self.get(self.projects.get(root)?)
    }

    /// Notes that the project at `root`, which has its links resolved, was started on `account`.
    pub fn set_project_account(&mut self, root: Utf8PathBuf, account: AccountId) {
        self.projects.insert(root, account);
    }

    /// Every bound folder.
    pub fn bindings(&self) -> &[Binding] {
        &self.bindings
    }

    /// The binding of `dir` or of the nearest folder above it. `dir` has its links resolved.
    pub fn binding_for(&self, dir: &Utf8Path) -> Option<&Binding> {
        let above = self.bindings.iter().filter(|binding| dir.starts_with(&binding.dir));
        above.max_by_key(|binding| binding.dir.components().count())
    }

    /// Binds `dir`, which has its links resolved, in place of any earlier binding of it.
    pub fn bind(&mut self, dir: Utf8PathBuf, account: AccountId) {
        match self.bindings.iter_mut().find(|binding| binding.dir == dir) {
            Some(binding) => binding.account = account,
            None => self.bindings.push(Binding { dir, account, unknown: UnknownKeys::new() }),
        }
    }

    /// Removes the binding of exactly `dir`.
    pub fn unbind(&mut self, dir: &Utf8Path) -> Option<Binding> {
        let index = self.bindings.iter().position(|binding| binding.dir == dir)?;
        Some(self.bindings.remove(index))
    }

    /// What makes this registry unsafe to act on, if anything does.
    pub(crate) fn contradiction(&self) -> Option<String> {
        let twice = self.accounts.iter().enumerate().find(|&(index, account)| {
            self.accounts[..index].iter().any(|it| it.id == account.id || it.name == account.name)
        });
        twice.map(|(_, account)| format!("the name or id of `{}` is there twice", account.name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(names: &[&str]) -> Registry {
        let mut registry = Registry::default();
        for name in names {
            registry.add(name.parse().unwrap(), ConfigDir::Explicit(name.into())).unwrap();
        }
        registry
    }

    #[test]
    fn colours_go_to_the_first_free_and_then_round_again() {
        let mut registry = with(&["a", "b", "c", "d", "e", "f", "g"]);
        let colours: Vec<_> = registry.accounts().iter().map(|it| it.colour.name()).collect();
        assert_eq!(colours, ["cyan", "magenta", "yellow", "green", "blue", "red", "cyan"]);
        registry.remove(&registry.named("c").unwrap().id.clone());
        let added = registry.add("h".parse().unwrap(), ConfigDir::Default).unwrap();
        assert_eq!(added.colour, Colour::Yellow);
    }

    #[test]
    fn the_nearest_binding_wins_and_goes_with_its_account() {
        let mut registry = with(&["a", "b"]);
        let [a, b] = ["a", "b"].map(|name| registry.named(name).unwrap().id.clone());
        registry.bind("/src/deep".into(), b.clone());
        registry.bind("/src".into(), a.clone());
        let bound = |registry: &Registry, dir: &str| {
            registry.binding_for(dir.into()).map(|binding| binding.account.clone())
        };
        assert_eq!(bound(&registry, "/src/deep/er"), Some(b.clone()));
        assert_eq!(bound(&registry, "/src/deeper"), Some(a.clone()));
        registry.remove(&b);
        assert_eq!(bound(&registry, "/src/deep"), Some(a));
    }

    #[test]
    fn a_project_stays_in_its_pool_when_its_account_is_removed() {
        let mut registry = with(&["a", "b", "c"]);
        let [b, c] = ["b", "c"].map(|name| registry.named(name).unwrap().id.clone());
        for id in [&b, &c] {
            registry.get_mut(id).unwrap().chosen_pool = Some("acme".into());
        }
        registry.set_project_account("/src".into(), b.clone());
        registry.remove(&b);
        assert_eq!(registry.project_account("/src".into()).unwrap().id, c);
        registry.remove(&c);
        assert!(registry.projects.is_empty());
    }

    #[test]
    fn before_any_use_the_first_account_is_the_last_used() {
        assert_eq!(with(&["a", "b"]).last_used().unwrap().name.as_str(), "a");
    }
}
