//! The briefs, drafts, titles and paths that an account has left in the state dir.

use std::io::{self, BufRead, BufReader};

use camino::{Utf8Path, Utf8PathBuf};
use switch_claude::transcript;
use switch_plan::{PlanBuilder, PlanError};
use switch_registry::{Account, StateDir};
use switch_report::Ledger;

/// Adds the step that counts what `account` has sent while its `dir` is still there, and then takes
/// its titles and paths out of the counts.
pub(super) fn forget_in_reports(builder: &mut PlanBuilder, account: &Account, dir: &Utf8Path) {
    let (state, id) = (builder.state().clone(), account.id.clone());
    let has_history = transcript::history(dir)
        .is_some_and(|it| it.read_dir().is_ok_and(|mut it| it.next().is_some()));
    if has_history || state.ledger().exists() {
        builder.run(
            "forget",
            &state.ledger(),
            "(its titles and paths; the counts stay)",
            move || Ledger::open(&state).and_then(|it| it.forget(&id)).map_err(io::Error::other),
        );
    }
}

/// Adds the steps that delete the briefs and drafts of `account`, whose own dir holds `transcripts`.
pub(super) fn delete(
    builder: &mut PlanBuilder,
    account: &Account,
    transcripts: &[Utf8PathBuf],
) -> Result<(), PlanError> {
    let state = builder.state().clone();
    for brief in builder.children(&state.briefs())? {
        if brief.is_file() && is_brief_of(&state, &brief, account, transcripts) {
            builder.remove_after("delete", &brief, "(a brief)", || Ok(()))?;
        }
    }
    let ending = format!(".{}.draft.md", account.id);
    for draft in builder.children(&state.requests())? {
        if draft.as_str().ends_with(&ending) {
            builder.remove_after("delete", &draft, "(a draft)", || Ok(()))?;
        }
    }
    Ok(())
}

/// A brief names its conversation in its first line, and its account in the second. Those of
/// version 0.1.0 have only the first.
fn is_brief_of(
    state: &StateDir,
    brief: &Utf8Path,
    account: &Account,
    transcripts: &[Utf8PathBuf],
) -> bool {
    let Ok(file) = fs_err::File::open(brief) else { return false };
    let mut lines = BufReader::new(file).lines().map_while(Result::ok);
    let mut header = |key: &str| {
        let line = lines.next()?;
        let comment = line.trim_start_matches('\u{feff}').strip_prefix("<!-- ")?;
        Some(comment.strip_prefix(key)?.strip_suffix("-->")?.trim().to_owned())
    };
    match (header("conversation:"), header("account:")) {
        (_, Some(id)) => id == account.id.as_str(),
        (Some(conversation), None) => {
            state.conversation_account(&conversation).as_ref() == Some(&account.id)
                || transcripts.iter().any(|it| it.file_stem() == Some(&conversation))
        }
        (None, None) => false,
    }
}
