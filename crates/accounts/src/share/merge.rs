//! Joining one account's history to another's. Files are moved, and none is overwritten.

use std::collections::HashSet;
use std::io::{self, BufRead, BufReader, Write};

use camino::{Utf8Path, Utf8PathBuf};
use switch_claude::config_dir::AGENT_MEMORY;
use switch_linker::Entry;
use switch_plan::{PlanBuilder, PlanError};
use switch_registry::{Account, ShareLevel};
use switch_select::sharing::MEMORY_APART;

use super::items::{HISTORY, ITEMS};

/// Moves the history that `account` has of its own into that of `from`.
pub(super) fn histories(
    builder: &mut PlanBuilder,
    account: &Account,
    from: &Account,
) -> Result<(), PlanError> {
    for item in ITEMS.iter().filter(|it| it.level == ShareLevel::All) {
        let own = builder.path_in(account, &item.name);
        let theirs = builder.resolve(&builder.path_in(from, &item.name))?;
        let entry = builder.entry(&own)?;
        if !matches!(entry, Entry::Dir | Entry::File)
            || super::shared::is_shared(builder, &own, &theirs)
        {
            continue;
        }
        let mut others = builder.registry().accounts().iter().filter(|it| it.id != account.id);
        if let Some(user) =
            others.find(|it| builder.lead_to_one(&own, &builder.path_in(it, &item.name)))
        {
            let (user, from) = (&user.name, &from.name);
            let hint = format!("run `switchctl share {user} all --from {from}` first");
            return Err(PlanError::unusable(&own, format!("`{user}` links to it"), hint));
        }
        if entry == Entry::File && builder.entry(&theirs)? == Entry::File {
            let (file, detail) = (own.clone(), format!("to {theirs}"));
            builder.remove_after("append", &own, detail, move || append_lines(&file, &theirs))?;
        } else {
            join(builder, account, &own, &theirs)?;
        }
    }
    Ok(())
}

/// Moves the memory that `account` kept apart into whichever history it has by now.
pub(super) fn memory_kept_apart(
    builder: &mut PlanBuilder,
    account: &Account,
) -> Result<(), PlanError> {
    let apart = builder.path_in(account, MEMORY_APART);
    if builder.entry(&apart)? != Entry::Dir {
        return Ok(());
    }
    for own in builder.children(&apart)? {
        let project = builder.path_in(account, HISTORY).join(own.file_name().unwrap_or_default());
        join(builder, account, &own, &project.join("memory"))?;
    }
    builder.remove_dir_if_empty(&apart)
}

/// Moves `own` to `theirs`, dir by dir. Where two files differ, both stay, under two names.
fn join(
    builder: &mut PlanBuilder,
    account: &Account,
    own: &Utf8Path,
    theirs: &Utf8Path,
) -> Result<(), PlanError> {
    match (builder.entry(own)?, builder.entry(theirs)?) {
        (_, Entry::Missing) => builder.rename(own, theirs),
        _ if is_the_only_copy(builder, own, theirs)? => {
            let cause = format!("{theirs} is only another name for it");
            Err(PlanError::unusable(own, cause, "undo that link or mount, and try again"))
        }
        (Entry::Dir, Entry::Dir) => {
            for child in builder.children(own)? {
                join(
                    builder,
                    account,
                    &child,
                    &theirs.join(child.file_name().unwrap_or_default()),
                )?;
            }
            builder.remove_dir_if_empty(own)
        }
        (Entry::File, Entry::File) if are_equal(own, theirs) => {
            builder.remove_after("remove", own, format!("({theirs} is the same)"), || Ok(()))
        }
        _ => {
            let kept = free_name(builder, account, theirs)?;
            builder.note(format!("{theirs} stays, and that of `{}` becomes {kept}", account.name));
            builder.rename(own, &kept)
        }
    }
}

/// Whether `theirs` would go with `own`, because it is a mount of it or a link to it.
fn is_the_only_copy(
    builder: &PlanBuilder,
    own: &Utf8Path,
    theirs: &Utf8Path,
) -> Result<bool, PlanError> {
    Ok(matches!(builder.entry(own)?, Entry::Dir | Entry::File)
        && builder.lead_to_one(own, theirs)
        && !switch_linker::is_hard_link(own, theirs))
}

/// Whether two files can be read and hold the same bytes. Either may be too large to hold.
fn are_equal(one: &Utf8Path, other: &Utf8Path) -> bool {
    let compare = || -> io::Result<bool> {
        if fs_err::metadata(one)?.len() != fs_err::metadata(other)?.len() {
            return Ok(false);
        }
        let open = |path| fs_err::File::open(path).map(|it| BufReader::with_capacity(64 << 10, it));
        let (mut one, mut other) = (open(one)?, open(other)?);
        loop {
            let (ours, theirs) = (one.fill_buf()?, other.fill_buf()?);
            let length = ours.len().min(theirs.len());
            if length == 0 || ours[..length] != theirs[..length] {
                return Ok(ours.is_empty() && theirs.is_empty());
            }
            one.consume(length);
            other.consume(length);
        }
    };
    compare().unwrap_or(false)
}

/// `MEMORY.from-NAME.md` for `MEMORY.md`, with a number if that is taken too.
fn free_name(
    builder: &PlanBuilder,
    account: &Account,
    taken: &Utf8Path,
) -> Result<Utf8PathBuf, PlanError> {
    let ending = taken.extension().map(|it| format!(".{it}")).unwrap_or_default();
    let mut path = taken.with_extension(format!("from-{}{ending}", account.name));
    let mut number = 1;
    while builder.entry(&path)? != Entry::Missing {
        number += 1;
        path = taken.with_extension(format!("from-{}-{number}{ending}", account.name));
    }
    Ok(path)
}

/// Appends the lines of `own` that `theirs` lacks. A running Claude may be appending there too.
pub(super) fn append_lines(own: &Utf8Path, theirs: &Utf8Path) -> io::Result<()> {
    let (own, present) = (fs_err::read(own)?, fs_err::read(theirs)?);
    let known: HashSet<_> = present.split(|&byte| byte == b'\n').collect();
    let mut new = Vec::from_iter(present.last().filter(|&&last| last != b'\n').map(|_| b'\n'));
    for line in own.split(|&byte| byte == b'\n').filter(|it| !it.is_empty() && !known.contains(it))
    {
        new.extend(line.iter().chain(b"\n"));
    }
    let mut file = fs_err::OpenOptions::new().append(true).open(theirs)?;
    file.write_all(&new)?;
    file.sync_all()
}

/// Moves what the agents of `account` remembered while memory stayed apart into that of `holder`.
pub(super) fn agent_memory_kept_apart(
    builder: &mut PlanBuilder,
    account: &Account,
    holder: &Account,
) -> Result<(), PlanError> {
    let [own, theirs] = [account, holder].map(|it| builder.path_in(it, AGENT_MEMORY));
    let is_kept = account.sharing.as_ref().is_none_or(|it| it.own.contains(AGENT_MEMORY));
    if account.share_level() < ShareLevel::All || is_kept {
        return Ok(());
    }
    if builder.entry(&own)? == Entry::Dir && !builder.lead_to_one(&own, &theirs) {
        join(builder, account, &own, &builder.resolve(&theirs)?)?;
    }
    Ok(())
}
