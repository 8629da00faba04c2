//! Deleting an account's dir: what forbids it, and what would be lost.

use std::collections::{BTreeSet, HashSet};
use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use switch_claude::layout;
use switch_install::manifest::InstallManifest;
use switch_linker::{Entry, Survey};
use switch_plan::{PlanBuilder, PlanError};
use switch_registry::Account;
use switch_select::find_claude;
use switch_types::text::count;
use switch_types::{ConfigDir, Env};

use crate::in_use::refuse_if_history_is_open;
use crate::{Refusal, identity};

/// Adds the steps that sign `account` out and delete its dir. It has left the plan's registry.
pub(super) fn plan(
    builder: &mut PlanBuilder,
    env: &Env,
    account: &Account,
) -> Result<(), PlanError> {
    let spelled = account.config_dir.path(builder.state().home());
    let dir = place(&spelled).unwrap_or(spelled);
    let conversations = conversations(&dir);
    let precious =
        |reason| Refusal::Precious { name: account.name.clone(), dir: dir.clone(), reason };
    let mut ways = Ways { dir: &dir, clear: HashSet::new() };
    if let Some(reason) = what_it_is(builder, account, &mut ways) {
        return Err(precious(reason.to_owned()).into());
    }
    let survey = switch_linker::survey(&dir)?;
    if let Some(mount) = survey.mounts.first() {
        return Err(precious(format!("something is mounted at {}", mount.display())).into());
    }
    if let Some(reason) = who_needs_it(builder, &mut ways)? {
        return Err(precious(reason).into());
    }
    refuse_if_history_is_open(builder, account)?;
    super::take_entries_out(builder, account, |real| !real.starts_with(&dir))?;
    InstallManifest::update(builder, |manifest| {
        manifest.settings.retain(|it| !it.starts_with(&dir))
    })?;
    super::texts::forget_in_reports(builder, account, &dir);
    sign_out(builder, env, account, &dir);
    super::texts::delete(builder, account, &conversations)?;

    match builder.entry(&dir)? {
        Entry::Missing => builder.note(format!("{dir} is gone already")),
        Entry::Link { .. } => builder.note(format!("{dir} is a link, so what it leads to stays")),
        _ => {
            let real = builder.children(&dir).unwrap_or_default();
            let real = real.iter().filter(|it| !it.is_symlink()).filter_map(|it| it.file_name());
            builder.note(format!(
                "deleted for good: {} ({} KB) in {}",
                count(survey.files as usize, "file"),
                survey.bytes.div_ceil(1000),
                Some(real.collect::<Vec<_>>().join(", "))
                    .filter(|it| !it.is_empty())
                    .unwrap_or("it".into()),
            ));
        }
    }
    let only_here = without_a_copy(builder, &dir, &conversations);
    if only_here == 0 {
        builder.note("no conversation is lost");
    } else {
        let lost = count(only_here, "conversation");
        builder.warn(format!("this deletes {lost} of which there is no other copy"));
        // As a step the count is part of what the user agrees to.
        builder.run("lose", &dir.join(layout::PROJECTS), format!("({lost})"), || Ok(()));
    }
    // The deletion itself takes care of a link whose name is not UTF-8.
    for link in survey.links.iter().filter_map(|link| Utf8Path::from_path(link)) {
        builder.unlink(link)?;
    }
    builder.delete_tree(&dir)
}

fn sign_out(builder: &mut PlanBuilder, env: &Env, account: &Account, dir: &Utf8Path) {
    if !dir.is_dir() {
        return;
    }
    if let Err(error) = find_claude(builder.state(), env) {
        builder.warn(format!("`{}` cannot be signed out first: {error}", account.name));
        return;
    }
    let (state, env, account) = (builder.state().clone(), env.clone(), account.clone());
    builder.run("logout", dir, "", move || {
        identity::ask(&state, &env, &account, |claude| claude.logout()).map_err(io::Error::other)
    });
}

/// How many of the `conversations` in `dir` no other account has in full.
fn without_a_copy(builder: &PlanBuilder, dir: &Utf8Path, conversations: &[Utf8PathBuf]) -> usize {
    let others = builder.registry().accounts().iter();
    let histories = others.map(|it| builder.path_in(it, layout::PROJECTS));
    let histories: BTreeSet<_> =
        histories.filter_map(|it| switch_files::resolve(&it).ok()).collect();
    let size = |path: &Utf8Path| fs_err::metadata(path).map(|it| it.len()).ok();
    let own = dir.join(layout::PROJECTS);
    let has_a_copy = |path: &Utf8Path| {
        let Ok(rest) = path.strip_prefix(&own) else { return false };
        // A shorter copy lacks the end of the conversation.
        let whole = size(path);
        histories.iter().any(|history| size(&history.join(rest)) >= whole)
    };
    conversations.iter().filter(|it| !has_a_copy(it)).count()
}

/// Why the dir must stay whatever it holds, if it must.
fn what_it_is(
    builder: &PlanBuilder,
    account: &Account,
    ways: &mut Ways<'_>,
) -> Option<&'static str> {
    let (state, home) = (builder.state(), builder.state().home());
    let fixed = [
        (home.to_owned(), "your home is in it"),
        (ConfigDir::Default.path(home), "Claude Code uses it without switchctl too"),
        (state.root().to_owned(), "switchctl's own dir is in it"),
    ];
    for (path, reason) in fixed {
        if ways.leads_through(&path) || switch_linker::is_same(&path, ways.dir) {
            return Some(reason);
        }
    }
    account.borrowed.then_some("the tool that it was imported from still uses it")
}

/// How another account depends on the dir, if one does.
fn who_needs_it(builder: &PlanBuilder, ways: &mut Ways<'_>) -> Result<Option<String>, PlanError> {
    let (dir, home) = (ways.dir, builder.state().home());
    for other in builder.registry().accounts() {
        let (name, theirs) = (&other.name, other.config_dir.path(home));
        if ways.leads_through(&theirs) {
            return Ok(Some(format!("it holds the account `{name}`")));
        }
        let Survey { links, mounts, .. } = switch_linker::survey(&builder.resolve(&theirs)?)?;
        for mount in mounts {
            if switch_linker::holds(dir, &mount)? {
                return Ok(Some(format!(
                    "`{name}` has a part of it mounted at {}",
                    mount.display()
                )));
            }
        }
        let links = links.iter().filter_map(|link| Utf8Path::from_path(link));
        if let Some(link) =
            links.filter(|it| !it.starts_with(dir)).find(|it| ways.leads_through(it))
        {
            return Ok(Some(format!(
                "`{name}` links into it, at {link} \
                 (`switchctl share {name} LEVEL --from ACCOUNT` moves what it shares)"
            )));
        }
    }
    Ok(None)
}

/// As many links as the system follows in one path.
const HOPS: u32 = 40;

/// `path` with the links above it resolved, but not one at its end.
fn place(path: &Utf8Path) -> Option<Utf8PathBuf> {
    Some(switch_files::resolve(path.parent()?).ok()?.join(path.file_name()?))
}

/// Follows paths to see whether they lead through `dir`.
struct Ways<'a> {
    dir: &'a Utf8Path,
    /// The paths that do not. Thousands of links have the same few above them.
    clear: HashSet<Utf8PathBuf>,
}

impl Ways<'_> {
    /// Whether the way to what `path` names leads through the dir, even if it comes out again.
    fn leads_through(&mut self, path: &Utf8Path) -> bool {
        let mut hops = HOPS;
        let mut waiting = vec![path.to_owned()];
        let mut seen = Vec::new();
        while let Some(path) = waiting.pop() {
            for above in path.ancestors().take_while(|it| !self.clear.contains(*it)) {
                seen.push(above.to_owned());
                let Some(step) = place(above) else { continue };
                if step.starts_with(self.dir) {
                    return true;
                }
                if let (1.., Ok(target), Some(holder)) =
                    (hops, step.read_link_utf8(), step.parent())
                {
                    hops -= 1;
                    waiting.push(holder.join(target));
                }
            }
        }
        // With the hops used up, some of them have not been followed to their end.
        if hops > 0 {
            self.clear.extend(seen);
        }
        false
    }
}

/// The transcripts that are really in `dir`, and not behind a link.
fn conversations(dir: &Utf8Path) -> Vec<Utf8PathBuf> {
    let real_children = |dir: Utf8PathBuf| {
        let entries = dir.read_dir_utf8().into_iter().flatten().flatten();
        entries.map(camino::Utf8DirEntry::into_path).filter(|it| !it.is_symlink())
    };
    let history =
        Some(dir.join(layout::PROJECTS)).filter(|it| !dir.is_symlink() && !it.is_symlink());
    let files = history.into_iter().flat_map(real_children).flat_map(real_children);
    files.filter(|it| it.extension() == Some("jsonl")).collect()
}
