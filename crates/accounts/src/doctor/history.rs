//! Ways in which accounts that share their history differ, so that a switch would surprise.

use serde_json::{Map, Value};
use switch_claude::layout;
use switch_claude::settings::RETENTION;
use switch_claude::state_file::StateFile;
use switch_plan::PlanBuilder;
use switch_registry::{Account, StateDir};
use switch_types::text::{count, quoted};

use super::Finding;
use crate::share::{by_history, even_out, too_short};

pub(super) fn check(builder: &PlanBuilder, found: &mut Vec<Finding>) {
    for mut group in by_history(builder).into_iter().rev() {
        group.sort_by_key(|account| builder.path_in(account, layout::PROJECTS).is_symlink());
        if let [owner, others @ ..] = &group[..]
            && !others.is_empty()
        {
            servers(builder.state(), owner, others, found);
        }
    }
}

pub(super) fn even_out_retention(builder: &mut PlanBuilder, found: &mut Vec<Finding>) {
    for group in by_history(builder) {
        for (sweeper, days, most) in too_short(builder, &group) {
            let problem = format!(
                "`{}` deletes conversations after {} from a shared history that is kept for {most}",
                sweeper.name,
                count(days as usize, "day"),
            );
            let path = builder.path_in(&sweeper, layout::SETTINGS);
            let change = format!("{RETENTION} to {most} in {path}");
            found.push(if builder.resolve(&path).is_ok_and(|it| switch_files::is_writable(&it)) {
                Finding::fixable(problem, format!("sets {change}"))
            } else {
                Finding::problem(problem, format!("set {change}"))
            });
        }
        found.extend(even_out(builder, &group).err().map(|error| Finding::of_error(&error)));
    }
}

/// Only names are shown, since a server's definition holds secrets.
fn servers(state: &StateDir, owner: &Account, others: &[Account], found: &mut Vec<Finding>) {
    let read = |account: &Account, found: &mut Vec<Finding>| match StateFile::of(
        &account.config_dir,
        state.home(),
    )
    .servers()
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
