//! The few keys that an account's `.claude.json` is given, since that file cannot be linked.

use std::collections::BTreeSet;
use std::io;

use switch_claude::state_file::{Answer, Copies, Kind};
use switch_plan::{PlanBuilder, PlanError};
use switch_registry::{Account, ShareLevel, Sharing};
use switch_types::text::{count, quoted};

use super::items::SETTINGS;
use super::links::source;

fn copies(builder: &PlanBuilder, account: &Account) -> Copies {
    Copies::of(&account.config_dir, builder.state().home())
}

fn unusable(copies: &Copies, error: switch_claude::Error) -> PlanError {
    let (path, cause) = match error {
        switch_claude::Error::Invalid { path, cause } => (path, cause),
        error => (copies.file().path().to_owned(), error.to_string()),
    };
    PlanError::unusable(&path, cause, "fix the file, then run the command again")
}

fn is_copied(answer: &Answer, sharing: &Sharing) -> bool {
    match answer.kind {
        Kind::Onboarding => false,
        Kind::Machine => true,
        Kind::Preference => sharing.level >= ShareLevel::Config,
        Kind::Off if answer.project().is_some() => sharing.level >= ShareLevel::Config,
        Kind::Off | Kind::Seen => !sharing.is_isolated(),
        Kind::Trust | Kind::Approval | Kind::Server => sharing.level == ShareLevel::All,
    }
}

/// Skips Claude's onboarding on `account`, and repeats there what the user has told the account
/// that it shares from.
pub(crate) fn copy_answers(builder: &mut PlanBuilder, account: &Account) -> Result<(), PlanError> {
    let (Some((from, _)), Some(sharing)) = (source(builder, account), &account.sharing) else {
        return Ok(());
    };
    let mut offered = vec![Answer::onboarded()];
    match copies(builder, &from).file().answers(|_| !sharing.is_isolated()) {
        Ok(all) => offered.extend(all.into_iter().filter(|it| is_copied(it, sharing))),
        Err(_) if sharing.is_isolated() => {}
        Err(error) => builder.warn(format!("no MCP server or trusted folder is copied: {error}")),
    }
    give(builder, account, from, offered)
}

/// Repeats on `account` what its source has been told since. A server that the source has changed or
/// dropped goes from `account` too, and a copy that the user has taken off `account` stays off.
pub(super) fn follow(builder: &mut PlanBuilder, account: &Account) -> Result<(), PlanError> {
    let (Some((from, _)), Some(sharing)) = (source(builder, account), &account.sharing) else {
        return Ok(());
    };
    let (own, theirs) = (copies(builder, account), copies(builder, &from));
    let answers = |it: &Copies| it.file().answers(|_| true).map_err(|error| unusable(it, error));
    if !theirs.file().path().exists() || !own.file().path().exists() {
        return Ok(());
    }
    let mut offered = answers(&theirs)?;
    // An imported account with settings of its own was never meant to have the source's servers.
    let is_apart = sharing.basis.is_none() && sharing.own.contains(SETTINGS);
    offered.retain(|it| is_copied(it, sharing) && (!is_apart || it.kind == Kind::Machine));
    let received = own.received(Some(&from.id)).map_err(|error| unusable(&own, error))?;
    let current: BTreeSet<_> = offered.iter().map(Answer::digest).collect();
    let servers = answers(&own)?.into_iter().filter(|it| it.kind == Kind::Server);
    let outdated = servers.map(|it| it.digest()).filter(|it| {
        sharing.level == ShareLevel::All
            && !is_apart
            && received.contains(it)
            && !current.contains(it)
    });
    remove(builder, own, outdated.collect())?;
    offered.retain(|it| !received.contains(&it.digest()));
    give(builder, account, from, offered)
}

fn give(
    builder: &mut PlanBuilder,
    account: &Account,
    from: Account,
    offered: Vec<Answer>,
) -> Result<(), PlanError> {
    let copies = copies(builder, account);
    let path = copies.file().path().to_owned();
    let lacking = copies.lacking(&offered).map_err(|error| unusable(&copies, error))?;
    // What a step before this one takes back is still in the file, and may be due again.
    let follows_an_edit = builder.changes().any(|it| it.path == path);
    if lacking.is_empty() && !(follows_an_edit && account.share_level() == ShareLevel::All) {
        return Ok(());
    }
    let mut detail = format!("({})", summary(&lacking));
    if lacking.iter().any(|it| Copies::is_recorded(it.kind)) {
        detail += &format!(", noted in {}", copies.record_path());
    }
    let verb = if path.exists() { "edit" } else { "create" };
    builder.run(verb, &path, detail, move || {
        copies.give(&from.id, &offered).map_err(io::Error::other)
    });
    Ok(())
}

/// Takes back what `account` was given, and what it gave to others, before it shares only `next`.
pub(super) fn take_back(
    builder: &mut PlanBuilder,
    account: &Account,
    next: &Sharing,
) -> Result<(), PlanError> {
    let own = copies(builder, account);
    let mut digests = own.received(None).map_err(|error| unusable(&own, error))?;
    let is_lowered = account.share_level() > next.level || next.level == ShareLevel::All;
    let unrecorded = unrecorded(builder, account)?;
    let unrecorded = unrecorded.iter().filter(|it| is_lowered || it.kind == Kind::Server);
    digests.extend(unrecorded.map(Answer::digest));
    warn_of_changed_servers(builder, account, &digests);
    remove(builder, own, digests)?;

    for other in builder.registry().accounts().to_vec() {
        let still_shares = other.sharing.as_ref().is_some_and(|it| it.from == account.id);
        let theirs = copies(builder, &other);
        if let (false, Ok(digests)) = (still_shares, theirs.received(Some(&account.id))) {
            remove(builder, theirs, digests)?;
        }
    }
    Ok(())
}

fn remove(
    builder: &mut PlanBuilder,
    copies: Copies,
    digests: BTreeSet<String>,
) -> Result<(), PlanError> {
    if digests.is_empty() {
        return Ok(());
    }
    let present = copies.file().answers(|_| true).map_err(|error| unusable(&copies, error))?;
    let gone: Vec<_> = present.iter().filter(|it| digests.contains(&it.digest())).collect();
    let (path, detail) =
        (copies.file().path().to_owned(), format!("(takes back {})", summary(&gone)));
    builder
        .run("edit", &path, detail, move || copies.take_back(&digests).map_err(io::Error::other));
    Ok(())
}

/// Version 0.1.0 kept no record. There a copy is what the source has too, word for word, so that
/// nothing is lost when it goes.
fn unrecorded(builder: &PlanBuilder, account: &Account) -> Result<Vec<Answer>, PlanError> {
    let has_no_record = account.sharing.as_ref().is_some_and(|it| !it.copies_recorded);
    let Some((from, _)) = source(builder, account).filter(|_| has_no_record && !account.borrowed)
    else {
        return Ok(Vec::new());
    };
    let read = |copies: &Copies| copies.file().answers(|_| true).map_err(|it| unusable(copies, it));
    let theirs = copies(builder, &from);
    let given_to_it = theirs.received(Some(&account.id)).unwrap_or_default();
    let theirs: BTreeSet<_> = read(&theirs)?.iter().map(Answer::digest).collect();
    let mut own = read(&copies(builder, account))?;
    own.retain(|it| {
        let digest = it.digest();
        Copies::is_recorded(it.kind) && theirs.contains(&digest) && !given_to_it.contains(&digest)
    });
    Ok(own)
}

/// The names of the servers that `account` still has from a level that it has left.
pub(crate) fn leftover_servers(builder: &PlanBuilder, account: &Account) -> Vec<String> {
    if account.share_level() == ShareLevel::All {
        return Vec::new();
    }
    let found = unrecorded(builder, account).unwrap_or_default().into_iter();
    found.filter(|it| it.kind == Kind::Server).map(|it| it.name().to_owned()).collect()
}

/// A server that differs from the source's of that name may be the user's own, and so stays.
fn warn_of_changed_servers(builder: &mut PlanBuilder, account: &Account, gone: &BTreeSet<String>) {
    let Some((from, ShareLevel::All)) = source(builder, account) else { return };
    let servers = |it: &Account| {
        let all = copies(builder, it).file().answers(|_| true).unwrap_or_default();
        all.into_iter().filter(|it| it.kind == Kind::Server).collect::<Vec<_>>()
    };
    let (own, theirs) = (servers(account), servers(&from));
    let is_changed = |it: &&Answer| {
        let mut namesakes = theirs
            .iter()
            .filter(|other| (other.project(), other.name()) == (it.project(), it.name()));
        !gone.contains(&it.digest()) && namesakes.any(|other| other != *it)
    };
    let changed = quoted(own.iter().filter(is_changed).map(Answer::name));
    if !changed.is_empty() {
        let (name, from) = (&account.name, &from.name);
        builder.warn(format!(
            "`{name}` keeps MCP servers that differ from those of `{from}` with the same name: \
             {changed}; if one began as a copy, run `claude-{name} mcp remove SERVER`"
        ));
    }
}

fn summary(answers: &[&Answer]) -> String {
    let number = |kind| answers.iter().filter(|it| it.kind == kind).count();
    let nouns = [
        (Kind::Server, "MCP server"),
        (Kind::Trust, "trusted folder"),
        (Kind::Approval, "approval"),
        (Kind::Off, "opt-out"),
    ];
    let counts = nouns.into_iter().filter(|&(kind, _)| number(kind) > 0);
    let counts = counts.map(|(kind, noun)| count(number(kind), noun));
    let skipped = (number(Kind::Onboarding) > 0).then(|| "onboarding skipped".to_owned());
    let parts: Vec<_> = skipped.into_iter().chain(counts).collect();
    if parts.is_empty() { "earlier answers".to_owned() } else { parts.join(", ") }
}
