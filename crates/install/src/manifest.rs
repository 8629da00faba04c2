//! What setup wrote where, kept in the registry so that uninstalling takes out exactly that.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use switch_linker::Entry;
use switch_plan::{PlanBuilder, PlanError};
use switch_profile::{Profile, Shell};
use switch_registry::StateDir;

use crate::python::Inheritance;

/// The registry's `setup` key. It is there from setup until uninstall.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct InstallManifest {
    profiles: Vec<StoredProfile>,
    /// The login files that were given our block.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub login_files: BTreeSet<Utf8PathBuf>,
    /// The user's own `claude` script, which stays ahead of ours on PATH.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wrapper: Option<Utf8PathBuf>,
    /// The dirs that were put on the user's PATH on Windows.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub on_path: BTreeSet<Utf8PathBuf>,
    /// The real paths of the settings files that have our entries.
    pub settings: BTreeSet<Utf8PathBuf>,
    /// The user's files and dirs that did not exist before us.
    created: BTreeSet<Utf8PathBuf>,
    /// The user asked us to leave settings alone, which holds for accounts added later too.
    pub no_settings: bool,
    /// The user named the profiles, so none are searched for. Version 0.1.0 did not record it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub named_profiles: Option<bool>,
    /// The commands of the editors that were given the VS Code extension.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub vscode: BTreeSet<String>,
    /// What was taken over from the Python skill, if anything was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub python: Option<Inheritance>,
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

impl InstallManifest {
    /// The manifest, if setup has run.
    pub fn of(builder: &PlanBuilder) -> Result<Option<Self>, PlanError> {
        Option::deserialize(&builder.registry().setup).map_err(|cause| {
            let hint = "delete the `setup` key there, then run `switchctl setup`";
            PlanError::unusable(&builder.state().registry_path(), cause, hint)
        })
    }

    /// The manifest as it is stored, for deciding what to ask other programs before a plan is made.
    pub fn stored(state: &StateDir) -> Option<Self> {
        Option::deserialize(&state.readable_registry().setup).ok().flatten()
    }

    /// Puts this in the registry of `builder`.
    pub fn store(&self, builder: &mut PlanBuilder) -> Result<(), PlanError> {
        builder.registry_mut().setup = serde_json::to_value(self).map_err(std::io::Error::from)?;
        Ok(())
    }

    /// Changes the manifest, if there is one.
    pub fn update<T>(
        builder: &mut PlanBuilder,
        change: impl FnOnce(&mut Self) -> T,
    ) -> Result<(), PlanError> {
        let Some(mut manifest) = Self::of(builder)? else { return Ok(()) };
        change(&mut manifest);
        manifest.store(builder)
    }

    /// The profiles that were given our block, and the dirs that were given cmd's shims.
    pub fn profiles(&self) -> Vec<Profile> {
        let known =
            |it: &StoredProfile| Some(Profile::new(it.shell.parse().ok()?, it.path.clone()));
        self.profiles.iter().filter_map(known).collect()
    }

    /// The profiles that take a block, which cmd's dirs do not.
    pub fn with_blocks(&self) -> impl Iterator<Item = Profile> + use<> {
        self.profiles().into_iter().filter(|profile| profile.shell != Shell::Cmd)
    }

    /// Notes that `profile` gets our block.
    pub fn add_profile(&mut self, profile: &Profile) {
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

    /// Undoes [`InstallManifest::add_profile`].
    pub fn forget_profile(&mut self, path: &Utf8Path) {
        self.profiles.retain(|known| known.path != path);
    }
}

/// Notes the file at `path` and the dirs above it as ours, where they do not exist yet.
pub fn note_creation(builder: &mut PlanBuilder, path: &Utf8Path) -> Result<(), PlanError> {
    let real = builder.resolve(path)?;
    if real.starts_with(builder.resolve(builder.state().root())?) {
        return Ok(());
    }
    let missing = real.ancestors().take_while(|it| matches!(builder.entry(it), Ok(Entry::Missing)));
    let missing: Vec<_> = missing.map(Utf8Path::to_owned).collect();
    InstallManifest::update(builder, |manifest| manifest.created.extend(missing))
}

/// Whether we created `real`, and no account has come to share it since.
pub fn is_creation(builder: &PlanBuilder, real: &Utf8Path) -> Result<bool, PlanError> {
    let links_to_it = |dir: Utf8PathBuf| {
        let item = dir.join(real.file_name().unwrap_or_default());
        item.is_symlink() && builder.resolve(&item).is_ok_and(|target| target == real)
    };
    let mut sharers = builder.registry().accounts().iter().filter(|it| it.sharing.is_some());
    let shared =
        sharers.any(|account| links_to_it(account.config_dir.path(builder.state().home())));
    Ok(!shared
        && InstallManifest::of(builder)?.is_some_and(|manifest| manifest.created.contains(real)))
}

/// Removes the dirs at and above `real` that we created, as far as they are empty by now.
pub fn undo_creation(builder: &mut PlanBuilder, real: &Utf8Path) -> Result<(), PlanError> {
    for path in real.ancestors() {
        if is_creation(builder, path)? {
            builder.remove_dir_if_empty(path)?;
        }
        if builder.entry(path)? != Entry::Missing {
            break;
        }
    }
    Ok(())
}
