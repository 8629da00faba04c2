//! What reaches another pool's login without the user having asked for it.

use switch_plan::PlanBuilder;
use switch_registry::{Registry, ShareLevel};
use switch_select::sharing::{Shares, follows_its_pool};
use switch_types::text::quoted;

use super::Finding;
use crate::share::leftover_servers;

pub(super) fn check(builder: &PlanBuilder, registry: &Registry, found: &mut Vec<Finding>) {
    let shares = Shares::new(builder.state(), registry);
    for account in registry.accounts() {
        let name = &account.name;
        let level = match account.share_level() {
            ShareLevel::All => "all",
            ShareLevel::Config => "config",
            _ => "none",
        };
        if let Some(crossing) = shares.crossing(account) {
            let holder = &crossing.holder.name;
            let start =
                if follows_its_pool(account) { "parts them" } else { "asks whether to part them" };
            let keep = if level == "none" { "all" } else { level };
            found.push(Finding::problem(
                format!("`{name}` shares the files of `{holder}`, which is in another pool"),
                format!("starting `claude-{name}` {start}, and `switchctl share {name} {keep}` keeps them joined"),
            ));
        }
        let source = account.sharing.as_ref().and_then(|it| registry.get(&it.from));
        if let Some(source) = source.filter(|it| shares.differ(account, it)) {
            let servers = quoted(leftover_servers(builder, account));
            if !servers.is_empty() {
                found.push(Finding::problem(
                    format!("`{name}` still has MCP servers of `{}`, which is in another pool: {servers}", source.name),
                    format!("`switchctl share {name} {level}` takes them back"),
                ));
            }
        }
    }
}
