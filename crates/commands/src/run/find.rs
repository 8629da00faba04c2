//! `find`: which conversation was that?

use jiff::tz::TimeZone;
use serde_json::json;
use switch_claude::transcript;
use switch_registry::{Account, Registry};
use switch_report::{Hit, Ledger};
use switch_types::text::{count, printable};

use super::report::warn_of;
use crate::console::{BOLD, DIM, name, styled};
use crate::context::Context;
use crate::error::{Error, Result};

/// As many as are worth showing inside Claude.
const MOST_IN_CLAUDE: usize = 10;

pub(super) fn run(context: &Context<'_>, words: &[String], json: bool) -> Result {
    if words.iter().any(|word| word.trim().is_empty()) {
        return Err(Error::usage("an empty word would match everything", "leave it out"));
    }
    let (registry, console) = (context.state.registry()?, context.console);
    let (mut hits, unreadable) = Ledger::open(&context.state)?.find(words)?;
    warn_of(context, &unreadable);
    if let Some(visible) = context.visible_accounts()? {
        hits.retain(|hit| hit.account.as_ref().is_some_and(|it| visible.contains(&it.id)));
    }
    let account = |hit: &Hit| registry.get(&hit.account.as_ref()?.id);
    let command =
        |hit: &Hit| command(hit, account(hit).or_else(|| holder(context, &registry, hit)));
    if json {
        let object = |hit: &Hit| {
            json!({
                "conversation": hit.conversation,
                "title": hit.title,
                "account": hit.account.as_ref().map(|it| &it.name),
                "folder": hit.folder,
                "time": hit.at,
                "line": hit.line,
                "prompts": hit.prompts,
                "command": command(hit),
            })
        };
        console.json(&json!({"version": 1, "hits": Vec::from_iter(hits.iter().map(object))}));
        return Ok(());
    }
    if hits.is_empty() {
        console.say(format_args!("No title or prompt has {}.", printable(&words.join(" and "))));
    }
    let shown = if context.is_in_claude() { MOST_IN_CLAUDE } else { usize::MAX };
    let zone = TimeZone::system();
    for hit in hits.iter().take(shown) {
        let head = [
            Some(account(hit).map_or("(unknown)".to_owned(), name)),
            hit.folder.as_ref().map(|it| context.short_path(it)),
            Some(styled(DIM, hit.at.to_zoned_datetime(zone.clone()).strftime("%F %R"))),
            hit.title.as_ref().map(|it| styled(BOLD, printable(it))),
        ];
        let head = Vec::from_iter(head.into_iter().flatten()).join("  ");
        let more = if hit.prompts > 1 {
            styled(DIM, format_args!(" (and {})", count(hit.prompts - 1, "earlier prompt")))
        } else {
            String::new()
        };
        console.print(format_args!(
            "{head}\n  {}{more}\n  {}",
            printable(&hit.line),
            printable(&command(hit))
        ));
    }
    if hits.len() > shown {
        console.say(format_args!("`switchctl find` in a shell shows {} more.", hits.len() - shown));
    }
    Ok(())
}

/// An account whose history has the transcript, if all such accounts are in one pool.
fn holder<'a>(context: &Context<'_>, registry: &'a Registry, hit: &Hit) -> Option<&'a Account> {
    let has_it = |it: &&Account| {
        transcript::is_in_history(&hit.transcript, &it.config_dir.path(context.state.home()))
    };
    let mut holders = registry.accounts().iter().filter(has_it);
    holders.next().filter(|first| holders.all(|it| it.pool() == first.pool()))
}

/// The line that resumes it. With no account, the launcher finds one or asks. To name a billed
/// account would be to choose it, although the usage manager may have.
fn command(hit: &Hit, account: Option<&Account>) -> String {
    let account = account.filter(|it| !it.billed);
    let program = account.map_or("claude".to_owned(), |it| format!("claude-{}", it.name));
    let resume = format!("{program} --resume {}", word(&hit.conversation));
    match hit.folder.as_ref().filter(|it| it.is_dir()) {
        // Windows PowerShell has no `&&`.
        Some(folder) => format!(
            "cd {}{} {resume}",
            word(folder.as_str()),
            if cfg!(windows) { ";" } else { " &&" }
        ),
        None => resume,
    }
}

/// `text` as one word of the system's usual shell.
fn word(text: &str) -> String {
    if cfg!(windows) {
        return format!("'{}'", text.replace('\'', "''"));
    }
    shlex::try_quote(text).unwrap_or_default().into_owned()
}
