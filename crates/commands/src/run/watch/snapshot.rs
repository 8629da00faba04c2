//! How the accounts and launchers stand, and the events that lead from one such state to the next.

use camino::Utf8PathBuf;
use serde::Serialize;
use serde_json::{Value, json};
use switch_claude::layout::SESSIONS;
use switch_protocol::LauncherRecord;
use switch_registry::Registry;

use crate::context::Context;
use crate::run::{list, terminals};

/// One line of output. Its keys are a promise.
#[derive(Serialize)]
pub(super) struct Event {
    version: u32,
    event: &'static str,
    #[serde(flatten)]
    fields: Value,
}

fn event(event: &'static str, fields: Value) -> Event {
    Event { version: 1, event, fields }
}

pub(super) struct Snapshot {
    accounts: Vec<Value>,
    launchers: Vec<Value>,
    bar: Option<Value>,
    folders: Vec<Utf8PathBuf>,
}

/// The one of `items` that has the same `key` as `item`.
fn counterpart<'a>(items: &'a [Value], item: &Value, key: &str) -> Option<&'a Value> {
    items.iter().find(|it| it[key] == item[key])
}

impl Snapshot {
    pub(super) fn take(context: &Context<'_>, registry: &Registry, with_bar: bool) -> Self {
        let (state, records) = (&context.state, LauncherRecord::all(&context.state));
        let launcher = |record: &LauncherRecord| {
            let mut json = terminals::session_json(record, registry);
            json["status"] = json!(record.status);
            json
        };
        let ours = [state.root().to_owned(), state.identities(), state.usage(), state.requests()];
        let claudes = records.iter().map(|record| record.dir.join(SESSIONS));
        Self {
            accounts: list::cached_json(context, registry),
            launchers: records.iter().map(launcher).collect(),
            bar: with_bar.then(|| super::bar::json(context, registry, &records)),
            folders: ours.into_iter().chain(claudes).collect(),
        }
    }

    /// The folders whose files this was read from.
    pub(super) fn folders(&self) -> &[Utf8PathBuf] {
        &self.folders
    }

    pub(super) fn has_launchers(&self) -> bool {
        !self.launchers.is_empty()
    }

    /// All of it, for a reader that has just begun.
    pub(super) fn events(&self) -> impl Iterator<Item = Event> {
        let whole = json!({"accounts": self.accounts, "launchers": self.launchers});
        [event("snapshot", whole)].into_iter().chain(self.bar_event())
    }

    fn bar_event(&self) -> Option<Event> {
        self.bar.clone().map(|bar| event("status_bar", bar))
    }

    /// What is new or different.
    pub(super) fn changes_since(&self, old: &Self) -> Vec<Event> {
        let accounts = self.accounts.iter().filter_map(|account| {
            let Some(before) = counterpart(&old.accounts, account, "id") else {
                return Some(event("account_added", json!({"account": account})));
            };
            let mut with_new_usage = before.clone();
            with_new_usage["usage"] = account["usage"].clone();
            let name = if with_new_usage == *account { "usage_changed" } else { "account_changed" };
            (before != account).then(|| event(name, json!({"account": account})))
        });
        let launchers = self.launchers.iter().filter_map(|launcher| {
            let before = counterpart(&old.launchers, launcher, "pid");
            let name = if before.is_some() { "launcher_changed" } else { "launcher_started" };
            (before != Some(launcher))
                .then(|| event(name, json!({"pid": launcher["pid"], "launcher": launcher})))
        });
        let bar = self.bar_event().filter(|_| self.bar != old.bar);
        accounts.chain(launchers).chain(bar).collect()
    }

    /// What is gone.
    pub(super) fn endings_since(&self, old: &Self) -> Vec<Event> {
        let ended =
            old.launchers.iter().filter(|it| counterpart(&self.launchers, it, "pid").is_none());
        let removed =
            old.accounts.iter().filter(|it| counterpart(&self.accounts, it, "id").is_none());
        let ended = ended.map(|it| event("launcher_ended", json!({"pid": it["pid"]})));
        ended.chain(removed.map(|it| event("account_removed", json!({"account": it})))).collect()
    }
}
