//! The caveats for what a new Claude does not have, on any host: all that the table of Claude's
//! holdings says to name or lacks, and what a resume itself changes.

use std::collections::BTreeSet;

use switch_claude::holds::LeftBehind;
use switch_claude::session::Session;
use switch_claude::state_file::StateFile;
use switch_claude::transcript;
use switch_machine::{Caveat, Move};
use switch_registry::Account;

use super::leaving::Leaving;
use crate::context::LaunchContext;

/// Those of `planned`, whose Claude is `source` and says `session` of itself.
pub(super) fn caveats(
    context: &LaunchContext,
    planned: &Move,
    session: &Session,
    source: &dyn Leaving,
) -> Vec<Caveat> {
    let since = source.restrictions().started_at;
    let mut left = LeftBehind::default();
    let mut caveats = Vec::new();
    left.add_options(context.args.unknown_names());
    if let Some(resume) = &planned.resume {
        if left.add_tools(&resume.transcript, since).is_err() {
            left.unknown.insert("what this conversation's tools have set up".to_owned());
        }
        let [from, to] = [&planned.from, &planned.to].map(|it| context.dir(it));
        left.add_folders(&from, &to, &resume.id);
        left.add_task_list(&context.sources(&planned.from).applied_to(&context.env), &from, &to);
        // An older message may be from a Claude that was started in another folder.
        if let Some(own) = &planned.folder
            && let Some((folder, at)) = transcript::shell_folder(&resume.transcript)
            && folder != *own
            && (folder.starts_with(own) || at >= Some(since))
        {
            let returns = !context.is_piped && context.may_load_mod(&planned.to);
            caveats.push(Caveat::ShellLeaves { folder: folder.into(), returns });
        }
        let failed =
            transcript::subagents_at_a_limit(&resume.transcript, since) + source.stopped_agents();
        caveats.extend((failed > 0).then_some(Caveat::SubagentsFailed(failed)));
    }
    let has_failed = context.is_piped && source.restrictions().is_in_turn;
    let hooks = context.hooks_at_a_resume(&planned.to, has_failed);
    let is_other = |other: &Session| other.pid != session.pid;
    let loses_peers = (left.has_peers || session.is_named())
        && planned.from.id != planned.to.id
        && Session::live(&context.dir(&planned.from)).iter().any(is_other);
    left.servers.retain(|server| !source.is_served_by_client(server));
    let named = |names: BTreeSet<String>, caveat: fn(Vec<String>) -> Caveat| {
        (!names.is_empty()).then(|| caveat(names.into_iter().collect()))
    };
    let more = [
        (!hooks.is_empty()).then_some(Caveat::HooksRunAgain(hooks)),
        named(not_shared(context, &planned.from, &planned.to), Caveat::NotShared),
        context.has_async_hook(&planned.from).then_some(Caveat::AsyncHooksEnd),
        left.has_read_notebook.then_some(Caveat::NotebooksUnread),
        loses_peers.then_some(Caveat::PeersStay),
        named(left.tools, Caveat::WorkStays),
        named(left.servers, Caveat::ServersRestart),
        named(left.unknown, Caveat::Unknown),
    ];
    caveats.extend(more.into_iter().flatten());
    caveats
}

/// What a conversation can use on `from`, and not on `to`.
fn not_shared(context: &LaunchContext, from: &Account, to: &Account) -> BTreeSet<String> {
    let servers = |account: &Account| {
        let servers = StateFile::of(&account.config_dir, context.state.home()).servers();
        let servers = servers.ok().flatten().unwrap_or_default();
        BTreeSet::from_iter(servers.as_object().into_iter().flat_map(|it| it.keys().cloned()))
    };
    let missing = &servers(from) - &servers(to);
    let mut things =
        BTreeSet::from_iter(missing.iter().map(|name| format!("the MCP server {name}")));
    let [old, new] = [from, to].map(|account| transcript::history(&context.dir(account)));
    if old != new && !context.settings_on(to).names_memory() {
        things.insert("memory".to_owned());
    }
    things
}
