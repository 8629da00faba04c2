//! Copying the user's answers about a folder between accounts that share.

use camino::Utf8Path;
use switch_claude::state_file::{Answer, Copies, Kind, StateFile};
use switch_claude::{Error, layout, project};
use switch_registry::{Account, Basis};

/// Gives `target` the answers that `source` has about `cwd`, and switches off there what is off on
/// `source`, if the two share.
pub fn repeat_answers(
    home: &Utf8Path,
    cwd: &Utf8Path,
    source: &Account,
    target: &Account,
) -> Result<(), Error> {
    let shares_history = share(home, source, target, layout::PROJECTS);
    if !shares_history && !share(home, source, target, layout::SKILLS) {
        return Ok(());
    }
    let was_chosen = |one: &Account, other: &Account| {
        one.sharing
            .as_ref()
            .is_some_and(|it| it.basis == Some(Basis::Chosen) && it.from == other.id)
    };
    // A server's definition holds secrets, which go to another pool only if the user agrees.
    let are_joined =
        source.pool() == target.pool() || was_chosen(source, target) || was_chosen(target, source);
    let keys = keys(cwd);
    let mut offered = answers(home, source, &keys)?;
    let is_trusted =
        |key: &str| offered.iter().any(|it| it.kind == Kind::Trust && it.project() == Some(key));
    let trusted = keys.iter().map(String::as_str).find(|key| is_trusted(key));
    offered.retain(|it| match it.kind {
        Kind::Onboarding | Kind::Machine | Kind::Preference => false,
        Kind::Seen | Kind::Off => true,
        Kind::Trust => it.project() == trusted,
        Kind::Approval | Kind::Server => {
            shares_history && are_joined && it.project() == keys.first().map(String::as_str)
        }
    });
    let copies = Copies::of(&target.config_dir, home);
    if !copies.lacking(&offered)?.is_empty() {
        copies.give(&source.id, &offered)?;
    }
    Ok(())
}

/// Whether Claude would ask about `cwd` after a move from `source` to `target`.
pub fn would_ask(home: &Utf8Path, cwd: &Utf8Path, source: &Account, target: &Account) -> bool {
    let trusts = |account: &Account| {
        answers(home, account, &keys(cwd))
            .is_ok_and(|all| all.iter().any(|it| it.kind == Kind::Trust))
    };
    let shares =
        [layout::PROJECTS, layout::SKILLS].iter().any(|item| share(home, source, target, item));
    !(trusts(target) || (shares && trusts(source)))
}

fn answers(home: &Utf8Path, account: &Account, keys: &[String]) -> Result<Vec<Answer>, Error> {
    StateFile::of(&account.config_dir, home).answers(|key| keys.iter().any(|it| it == key))
}

/// The project's key, then those above it: trust covers the folders below its own.
fn keys(cwd: &Utf8Path) -> Vec<String> {
    project::root(cwd).ancestors().map(project::key).collect()
}

fn share(home: &Utf8Path, one: &Account, other: &Account, item: &str) -> bool {
    let [one, other] = [one, other].map(|it| it.config_dir.path(home).join(item));
    switch_linker::is_same(&one, &other)
}
