//! What the user has answered about a folder goes along between accounts that share.

use camino::Utf8Path;
use serde_json::{Value, json};
use switch_claude::state_file::StateFile;
use switch_claude::{Error, project};
use switch_registry::Account;

const TRUSTED: &str = "hasTrustDialogAccepted";
const NUDGED: &str = "hasSeenAutoDefaultNudge";

/// Gives `target` the answers that `source` has about `cwd`, if the two share.
pub fn repeat_answers(
    home: &Utf8Path,
    cwd: &Utf8Path,
    source: &Account,
    target: &Account,
) -> Result<(), Error> {
    let shares_history = share(home, source, target, "projects");
    if !shares_history && !share(home, source, target, "skills") {
        return Ok(());
    }
    let keys = keys(cwd);
    let (nudged, answers) = StateFile::of(&source.config_dir, home).answers(NUDGED, &keys)?;
    let mut additions = json!({NUDGED: nudged});
    if let Some((key, _)) = keys.iter().zip(&answers).find(|(_, answers)| gives_trust(answers)) {
        additions["projects"][key] = json!({TRUSTED: true});
    }
    if let Some(own) = answers.into_iter().next().filter(|it| shares_history && it.is_object()) {
        additions["projects"][&keys[0]] = own;
    }
    let file = StateFile::of(&target.config_dir, home);
    if file.lacks(&additions)? {
        file.add(&additions)?;
    }
    Ok(())
}

/// Whether Claude would ask about `cwd` after a move from `source` to `target`.
pub fn would_ask(home: &Utf8Path, cwd: &Utf8Path, source: &Account, target: &Account) -> bool {
    let trusts = |account: &Account| {
        let answers = StateFile::of(&account.config_dir, home).answers(NUDGED, &keys(cwd));
        answers.is_ok_and(|(_, answers)| answers.iter().any(gives_trust))
    };
    let shares = ["projects", "skills"].iter().any(|item| share(home, source, target, item));
    !(trusts(target) || (shares && trusts(source)))
}

/// The project's key, then those above it: trust covers the folders below its own.
fn keys(cwd: &Utf8Path) -> Vec<String> {
    project::root(cwd).ancestors().map(project::key).collect()
}

fn gives_trust(answers: &Value) -> bool {
    answers[TRUSTED] == true
}

fn share(home: &Utf8Path, one: &Account, other: &Account, item: &str) -> bool {
    let [one, other] = [one, other].map(|it| it.config_dir.path(home).join(item));
    switch_linker::is_same(&one, &other)
}
