//! One step of a plan: how it is shown, and how it is done.

use std::{fmt, io};

use camino::Utf8PathBuf;
use switch_files::{Backup, Edit};
use switch_registry::{Registry, RegistryLock, StateDir};
use switch_types::text::printable;

use crate::PlanError;

/// One changed path. It displays as a line that is safe to print.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Change {
    /// What is done, such as `create` or `link`.
    pub verb: &'static str,
    /// What it is done to.
    pub path: Utf8PathBuf,
    /// The rest of the line, if there is more to say.
    pub detail: String,
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = format!("{:<7} {} {}", self.verb, self.path, self.detail);
        f.write_str(&printable(line.trim_end()))
    }
}

/// Whose file an edit changes. Only the user's are shown in full and backed up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Whose {
    Users,
    /// The user's, but it may hold a billed account's key, of which no copy is made.
    Billed,
    Ours,
}

pub(crate) type Action = Box<dyn FnOnce() -> io::Result<()> + Send>;

pub(crate) enum Step {
    Edit(Edit, Whose),
    Link { path: Utf8PathBuf, target: Utf8PathBuf },
    Unlink(Utf8PathBuf),
    DeleteTree(Utf8PathBuf),
    SaveRegistry { registry: Box<Registry>, why: String },
    Run(Change, Action),
}

impl Step {
    pub(crate) fn edit(&self) -> Option<&Edit> {
        if let Self::Edit(edit, _) = self { Some(edit) } else { None }
    }

    pub(crate) fn change(&self, state: &StateDir) -> Change {
        let (verb, path, detail) = match self {
            Self::Edit(edit, _) => {
                let detail = edit.destination().map(|to| format!("to {to}"));
                (edit.verb(), edit.path.clone(), detail.unwrap_or_default())
            }
            Self::Link { path, target } => ("link", path.clone(), format!("-> {target}")),
            Self::Unlink(path) => ("unlink", path.clone(), String::new()),
            Self::DeleteTree(path) => ("delete", path.clone(), "and all in it".to_owned()),
            Self::SaveRegistry { why, .. } => ("update", state.registry_path(), format!("({why})")),
            Self::Run(change, _) => return change.clone(),
        };
        Change { verb, path, detail }
    }

    pub(crate) fn diff(&self) -> Option<String> {
        let Self::Edit(edit, Whose::Users | Whose::Billed) = self else { return None };
        let text = |bytes: Option<_>| switch_profile::text(bytes.unwrap_or_default());
        let hunks = switch_files::diff(&text(edit.before()), &text(edit.after()));
        let name = |bytes: Option<_>| printable(bytes.map_or("/dev/null", |_| edit.path.as_str()));
        let mut shown = format!("--- {}\n+++ {}\n", name(edit.before()), name(edit.after()));
        for line in hunks.lines() {
            shown += &line.split('\t').map(printable).collect::<Vec<_>>().join("\t");
            shown.push('\n');
        }
        (!hunks.is_empty()).then_some(shown)
    }

    pub(crate) fn back_up(&self, backup: &Backup) -> Result<(), PlanError> {
        if let Self::Edit(edit, Whose::Users) = self
            && let Some(bytes) = edit.before()
        {
            backup.keep(&edit.path, bytes)?;
        }
        Ok(())
    }

    pub(crate) fn commit_edit(&self) -> Result<(), PlanError> {
        match self.edit() {
            Some(edit) if !edit.commit()? => {
                Err(PlanError::Stale { path: Some(edit.path.clone()) })
            }
            _ => Ok(()),
        }
    }

    /// Does the step.
    pub(crate) fn commit(self, lock: &RegistryLock<'_>) -> Result<(), PlanError> {
        match self {
            Self::Edit(..) => self.commit_edit()?,
            Self::Link { path, target } => {
                path.parent().map_or(Ok(()), switch_files::create_private_dir)?;
                switch_linker::link(&path, &target)?;
            }
            Self::Unlink(path) => switch_linker::unlink(&path)?,
            Self::DeleteTree(path) => switch_linker::delete(&path)?,
            Self::SaveRegistry { registry, .. } => lock.save(&registry)?,
            Self::Run(_, action) => action()?,
        }
        Ok(())
    }
}
