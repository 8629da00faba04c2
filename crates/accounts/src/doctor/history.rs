//! Ways in which accounts that share their history differ, so that a switch would surprise.

use serde_json::{Map, Value};
use switch_claude::state_file::StateFile;
use switch_plan::PlanBuilder;
use switch_registry::{Account, StateDir};
use switch_types::text::quoted;

use super::Finding;
use crate::share::uneven_retention;

pub(super) fn check(builder: &PlanBuilder, found: &mut Vec<Finding>) {
    // The links decide, not the registry: people make and break them by hand.
    let history = |account: &Account| builder.path_in(account, "projects");
    let mut rest: Vec<_> = builder.registry().accounts().iter().collect();
    while let Some(first) = rest.pop() {
        let shares = |it: &mut &Account| builder.lead_to_one(&history(it), &history(first));
        let mut group: Vec<_> = rest.extract_if(.., shares).chain([first]).collect();
        group.sort_by_key(|account| history(account).is_symlink());
        if let [owner, others @ ..] = &group[..]
            && !others.is_empty()
        {
            found.extend(uneven_retention(builder, owner).map(|said| {
                let (problem, hint) = said.split_once("; ").unwrap_or((&said, ""));
                Finding::problem(problem, hint)
            }));
            servers(builder.state(), owner, others, found);
        }
    }
}

/// Only names are shown, since a server's definition holds secrets.
fn servers(state: &StateDir, owner: &Account, others: &[&Account], found: &mut Vec<Finding>) {
    let read = |account: &Account, found: &mut Vec<Finding>| match StateFile::of(
        &account.config_dir,
        state.home(),
    )
    .get(&["mcpServers"])
    {
        Ok(Some(Value::Object(servers))) => Some(servers),
        Ok(_) => Some(Map::new()),
        Err(error) => {
            found.push(Finding::of_error(&error));
            None
        }
    };
    let Some(theirs) = read(owner, found) else { return };
    let from = &owner.name;
    for other in others {
        let (name, Some(own)) = (&other.name, read(other, found)) else { continue };
        let only = |one: &Map<_, _>, other: &Map<_, _>| {
            quoted(one.keys().filter(|it| !other.contains_key(*it)))
        };
        let differing =
            own.iter().filter(|(key, it)| theirs.get(*key).is_some_and(|theirs| theirs != *it));
        for (servers, problem, hint) in [
            (
                only(&theirs, &own),
                format!("`{name}` lacks MCP servers that `{from}` has"),
                format!("run `switchctl share {name} all --from {from}` to copy them"),
            ),
            (
                only(&own, &theirs),
                format!("`{from}` lacks MCP servers that `{name}` has"),
                format!("add them with `claude-{from} mcp add --scope user`"),
            ),
            (
                quoted(differing.map(|(key, _)| key)),
                format!("`{from}` and `{name}` define MCP servers differently"),
                format!(
                    "compare `claude-{from} mcp get SERVER` with `claude-{name} mcp get SERVER`"
                ),
            ),
        ] {
            if !servers.is_empty() {
                found.push(Finding::warning(format!("{problem}: {servers}"), hint));
            }
        }
    }
}
