//! What setup wrote where, kept in the registry so that uninstalling takes out exactly that.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use switch_linker::Entry;
use switch_profile::Profile;

use crate::migrate::python::Inheritance;
use crate::plan::{Draft, PlanError};

/// The registry's `setup` key. It is there from setup until uninstall.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Record {
    profiles: Vec<StoredProfile>,
    /// The real paths of the settings files that have our entries.
    pub(crate) settings: BTreeSet<Utf8PathBuf>,
    /// The user's files and dirs that did not exist before us.
    created: BTreeSet<Utf8PathBuf>,
    /// The user asked us to leave settings alone, which holds for accounts added later too.
    pub(crate) no_settings: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) python: Option<Inheritance>,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct StoredProfile {
    shell: String,
    path: Utf8PathBuf,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

impl Record {
    /// The record, if setup has run.
    pub(crate) fn of(draft: &Draft) -> Result<Option<Self>, PlanError> {
        Option::deserialize(&draft.registry().setup).map_err(|cause| {
            let mend = "delete the `setup` key there, then run `switchctl setup`";
            PlanError::unusable(&draft.state().registry_path(), cause, mend)
        })
    }

    pub(crate) fn store(&self, draft: &mut Draft) -> Result<(), PlanError> {
        draft.registry_mut().setup = serde_json::to_value(self).map_err(std::io::Error::from)?;
        Ok(())
    }

    /// Changes the record, if there is one.
    pub(crate) fn update<T>(
        draft: &mut Draft,
        change: impl FnOnce(&mut Self) -> T,
    ) -> Result<(), PlanError> {
        let Some(mut record) = Self::of(draft)? else { return Ok(()) };
        change(&mut record);
        record.store(draft)
    }

    /// The profiles that were given our block, and the dirs that were given cmd's shims.
    pub(crate) fn profiles(&self) -> Vec<Profile> {
        let known =
            |it: &StoredProfile| Some(Profile::new(it.shell.parse().ok()?, it.path.clone()));
        self.profiles.iter().filter_map(known).collect()
    }

    pub(crate) fn add_profile(&mut self, profile: &Profile) {
        let shell = profile.shell.name().to_owned();
        match self.profiles.iter_mut().find(|known| known.path == profile.path) {
            Some(known) => known.shell = shell,
            None => self.profiles.push(StoredProfile {
                shell,
                path: profile.path.clone(),
                unknown: Map::new(),
            }),
        }
    }

    pub(crate) fn forget_profile(&mut self, path: &Utf8Path) {
        self.profiles.retain(|known| known.path != path);
    }
}

/// Notes the file at `path` and the dirs above it as ours, where they do not exist yet.
pub(crate) fn note_creation(draft: &mut Draft, path: &Utf8Path) -> Result<(), PlanError> {
    let real = draft.resolve(path)?;
    if real.starts_with(draft.resolve(draft.state().root())?) {
        return Ok(());
    }
    let missing = real.ancestors().take_while(|it| matches!(draft.entry(it), Ok(Entry::Missing)));
    let missing: Vec<_> = missing.map(Utf8Path::to_owned).collect();
    Record::update(draft, |record| record.created.extend(missing))
}

/// Whether we created `real`, and no account has come to share it since.
pub(crate) fn is_creation(draft: &Draft, real: &Utf8Path) -> Result<bool, PlanError> {
    let links_to_it = |dir: Utf8PathBuf| {
        let item = dir.join(real.file_name().unwrap_or_default());
        item.is_symlink() && draft.resolve(&item).is_ok_and(|target| target == real)
    };
    let mut sharers = draft.registry().accounts().iter().filter(|it| it.sharing.is_some());
    let shared = sharers.any(|account| links_to_it(account.config_dir.path(draft.state().home())));
    Ok(!shared && Record::of(draft)?.is_some_and(|record| record.created.contains(real)))
}

/// Removes the dirs at and above `real` that we created, as far as they are empty by now.
pub(crate) fn undo_creation(draft: &mut Draft, real: &Utf8Path) -> Result<(), PlanError> {
    for path in real.ancestors() {
        if is_creation(draft, path)? {
            draft.remove_dir_if_empty(path)?;
        }
        if draft.entry(path)? != Entry::Missing {
            break;
        }
    }
    Ok(())
}
