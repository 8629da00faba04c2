//! The steps of a plan so far, and the file system as they would leave it.

mod accounts;
mod actions;
mod overlay;

use std::collections::{BTreeSet, HashSet};
use std::fmt;

use camino::{Utf8Path, Utf8PathBuf};
use switch_files::Edit;
use switch_linker::Entry;
use switch_registry::{Account, Registry, StateDir};

use self::overlay::{Overlay, Planned};
use crate::step::{Action, Step, Whose};
use crate::{Change, PlanError};

/// A plan in the making. Its reads see the steps added so far, and a step that is already true adds
/// nothing, so a command that was cut short plans only what is left.
///
/// Steps run in the order that they are added. Add last whatever tells a later run that the job is
/// done, which is usually [`PlanBuilder::save_registry`].
pub struct PlanBuilder {
    state: StateDir,
    registry: Registry,
    /// `None` while the files on disk do not hold a registry.
    saved: Option<Registry>,
    accounts_before: Vec<Account>,
    planned: Overlay,
    /// Moves a file out of the state dir's way, so it runs before the lock in that dir is taken.
    pub(crate) obstacle: Option<Step>,
    pub(crate) steps: Vec<Step>,
    /// What runs once the lock has been given up.
    pub(crate) last: Vec<(Change, Action)>,
    pub(crate) notes: Remarks,
    pub(crate) warnings: Remarks,
}

/// Texts for the user, each once, in the order that they were first said.
#[derive(Default)]
pub(crate) struct Remarks {
    pub(crate) texts: Vec<String>,
    said: HashSet<String>,
}

impl Remarks {
    fn add(&mut self, text: &str) {
        let text = switch_types::text::printable_lines(text);
        if self.said.insert(text.clone()) {
            self.texts.push(text);
        }
    }
}

impl PlanBuilder {
    /// An empty plan. When `repairing`, a registry that cannot be read starts out empty.
    pub fn new(state: &StateDir, repairing: bool) -> Result<Self, PlanError> {
        let saved = if repairing { state.registry().ok() } else { Some(state.registry()?) };
        // A run that died between the file and its last good copy has not finished saving.
        let whole = |it: &Registry| {
            *it == Registry::default() || state.last_good_registry().as_ref() == Some(it)
        };
        Ok(Self {
            state: state.clone(),
            registry: saved.clone().unwrap_or_default(),
            accounts_before: saved.iter().flat_map(Registry::accounts).cloned().collect(),
            saved: saved.filter(whole),
            planned: Overlay::default(),
            obstacle: None,
            steps: Vec::new(),
            last: Vec::new(),
            notes: Remarks::default(),
            warnings: Remarks::default(),
        })
    }

    /// The state dir.
    pub fn state(&self) -> &StateDir {
        &self.state
    }

    /// The registry, with the changes made to it so far.
    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    /// The registry, to change. Changes last only if [`PlanBuilder::save_registry`] follows.
    pub fn registry_mut(&mut self) -> &mut Registry {
        &mut self.registry
    }

    /// Saves the registry at this point, if it has changed. `why` is a phrase such as "add work".
    pub fn save_registry(&mut self, why: impl Into<String>) {
        self.save_registry_at(self.steps.len(), why.into());
    }

    /// A place in the order of steps, for [`PlanBuilder::save_registry_at`].
    pub fn position(&self) -> usize {
        self.steps.len()
    }

    /// Saves the registry as it is now, but ahead of the steps added since `position`.
    pub fn save_registry_at(&mut self, position: usize, why: String) {
        if self.saved.as_ref() != Some(&self.registry) {
            self.saved = Some(self.registry.clone());
            let registry = Box::new(self.registry.clone());
            self.steps.insert(position, Step::SaveRegistry { registry, why });
        }
    }

    /// The changes so far.
    pub fn changes(&self) -> impl Iterator<Item = Change> {
        let steps = self.obstacle.iter().chain(&self.steps).map(|step| step.change(&self.state));
        steps.chain(self.last.iter().map(|(change, _)| change.clone()))
    }

    /// Tells the user something.
    pub fn note(&mut self, text: impl Into<String>) {
        self.notes.add(&text.into());
    }

    /// Tells the user something to act on.
    pub fn warn(&mut self, text: impl Into<String>) {
        self.warnings.add(&text.into());
    }

    /// `path` with the links above it resolved, but not one at its end.
    fn place(&self, path: &Utf8Path) -> Result<Utf8PathBuf, PlanError> {
        Ok(self.planned.place(path)?)
    }

    /// Where `path` will lead.
    pub fn resolve(&self, path: &Utf8Path) -> Result<Utf8PathBuf, PlanError> {
        Ok(self.planned.resolve(path)?)
    }

    /// What will be at `path`, without following a link there.
    pub fn entry(&self, path: &Utf8Path) -> Result<Entry, PlanError> {
        let place = self.place(path)?;
        Ok(match self.planned.get(&place) {
            Some(Planned::Gone) => Entry::Missing,
            Some(Planned::Dir) => Entry::Dir,
            Some(Planned::File(_) | Planned::Moved(_)) => Entry::File,
            Some(Planned::Link(target)) => Entry::Link { target: Some(target.clone()) },
            None => switch_linker::inspect(&place)?,
        })
    }

    /// What the file at `path` will hold, or `None` if it will be missing.
    pub fn read(&self, path: &Utf8Path) -> Result<Option<Vec<u8>>, PlanError> {
        let real = self.resolve(path)?;
        Ok(match self.planned.get(&real) {
            Some(Planned::File(bytes)) => Some(bytes.clone()),
            Some(Planned::Moved(from)) => switch_files::read_optional(from)?,
            Some(_) => None,
            None => switch_files::read_optional(&real)?,
        })
    }

    fn plan(&mut self, place: Utf8PathBuf, becomes: Planned, step: Step) {
        self.planned.replace(&place, becomes);
        self.steps.push(step);
    }

    /// Writes one of the user's files, through any link. It is shown as a diff and backed up.
    pub fn write(&mut self, path: &Utf8Path, bytes: impl Into<Vec<u8>>) -> Result<(), PlanError> {
        self.set_content(path, Some(bytes.into()), Whose::Users)
    }

    /// Writes a file that holds nothing of the user's, with no diff or backup.
    pub fn write_own(
        &mut self,
        path: &Utf8Path,
        bytes: impl Into<Vec<u8>>,
    ) -> Result<(), PlanError> {
        self.set_content(path, Some(bytes.into()), Whose::Ours)
    }

    /// Removes the user's file that `path` leads to. It is shown as a diff and backed up.
    pub fn remove(&mut self, path: &Utf8Path) -> Result<(), PlanError> {
        self.set_content(path, None, Whose::Users)
    }

    /// Removes a file that holds nothing of the user's.
    pub fn remove_own(&mut self, path: &Utf8Path) -> Result<(), PlanError> {
        self.set_content(path, None, Whose::Ours)
    }

    fn set_content(
        &mut self,
        path: &Utf8Path,
        new: Option<Vec<u8>>,
        whose: Whose,
    ) -> Result<(), PlanError> {
        let real = self.resolve(path)?;
        let old = self.read(&real)?;
        if old == new {
            return Ok(());
        }
        if new.is_some() {
            self.create_parent(&real)?;
        }
        let is_billed = whose == Whose::Users && self.billed_settings().any(|it| it == real);
        let whose = if is_billed { Whose::Billed } else { whose };
        let becomes = new.clone().map_or(Planned::Gone, Planned::File);
        // Two writes to one file are one step, so that it never holds the text in between.
        let is_rewritten =
            new.is_some() && matches!(self.planned.get(&real), Some(Planned::File(_)));
        let steps = if is_rewritten { &mut self.steps[..] } else { &mut [] };
        let earlier = steps.iter_mut().rev().find_map(|step| match step {
            Step::Edit(edit, whose) if edit.path == real => Some((edit, whose)),
            _ => None,
        });
        match earlier.filter(|(edit, _)| edit.after().is_some()) {
            Some((edit, owner)) => {
                *edit = Edit::content(real.clone(), edit.before().map(<[u8]>::to_vec), new);
                *owner = if whose == Whose::Ours { *owner } else { whose };
                self.planned.insert(&real, becomes);
            }
            None => {
                self.plan(real.clone(), becomes, Step::Edit(Edit::content(real, old, new), whose))
            }
        }
        Ok(())
    }

    /// The real settings files of the billed accounts, with any that this plan removes.
    fn billed_settings(&self) -> impl Iterator<Item = Utf8PathBuf> {
        let accounts = self.registry.accounts().iter().chain(&self.accounts_before);
        let billed = accounts.filter(|account| account.billed);
        billed
            .filter_map(|it| self.resolve(&self.path_in(it, switch_claude::layout::SETTINGS)).ok())
    }

    fn create_parent(&mut self, place: &Utf8Path) -> Result<(), PlanError> {
        place.parent().map_or(Ok(()), |dir| self.create_dir(dir))
    }

    /// Creates a private dir, and any missing above it.
    pub fn create_dir(&mut self, path: &Utf8Path) -> Result<(), PlanError> {
        let real = self.resolve(path)?;
        match self.entry(&real)? {
            Entry::Dir => return Ok(()),
            Entry::Missing => self.create_parent(&real)?,
            _ => return Err(switch_linker::Error::Occupied(real).into()),
        }
        // Our own dirs come with the lock or their first file. As steps they would make a first
        // plan differ from its repeat under the lock.
        if self.is_in_state_dir(&real)? {
            self.planned.insert(&real, Planned::Dir);
        } else {
            self.plan(real.clone(), Planned::Dir, Step::Edit(Edit::create_dir(real), Whose::Ours));
        }
        Ok(())
    }

    fn is_in_state_dir(&self, real: &Utf8Path) -> Result<bool, PlanError> {
        let root = self.resolve(self.state.root())?;
        Ok(real.starts_with(&root) || root.starts_with(real))
    }

    /// Removes a real dir, if the steps so far leave it empty.
    pub fn remove_dir_if_empty(&mut self, path: &Utf8Path) -> Result<(), PlanError> {
        let place = self.place(path)?;
        if self.entry(&place)? == Entry::Dir && self.children(&place)?.is_empty() {
            self.plan(
                place.clone(),
                Planned::Gone,
                Step::Edit(Edit::remove_dir(place), Whose::Ours),
            );
        }
        Ok(())
    }

    /// What the dir at `path` will hold, in order.
    pub fn children(&self, path: &Utf8Path) -> Result<Vec<Utf8PathBuf>, PlanError> {
        let dir = self.resolve(path)?;
        let mut names = BTreeSet::new();
        if self.planned.get(&dir).is_none() {
            for entry in switch_files::if_present(fs_err::read_dir(&dir))?.into_iter().flatten() {
                names.insert(entry?.file_name().to_string_lossy().into_owned());
            }
        }
        for (name, planned) in self.planned.children(&dir) {
            match planned {
                Planned::Gone => names.remove(name),
                _ => names.insert(name.to_owned()),
            };
        }
        Ok(names.iter().map(|name| dir.join(name)).collect())
    }

    /// Gives a file or dir a name that nothing has yet. Later reads see only a file's content.
    pub fn rename(&mut self, from: &Utf8Path, to: &Utf8Path) -> Result<(), PlanError> {
        let (from, to) = (self.place(from)?, self.place(to)?);
        let moved = match self.entry(&from)? {
            Entry::Missing => return Ok(()),
            Entry::Dir => Planned::Dir,
            Entry::File => self.planned.get(&from).cloned().unwrap_or(Planned::Moved(from.clone())),
            Entry::Link { .. } => Planned::Link(self.resolve(&from)?),
        };
        if self.entry(&to)? != Entry::Missing {
            return Err(switch_linker::Error::Occupied(to).into());
        }
        self.create_parent(&to)?;
        self.planned.insert(&to, moved);
        self.plan(from.clone(), Planned::Gone, Step::Edit(Edit::rename(from, to), Whose::Ours));
        Ok(())
    }

    /// Moves the file that stands where the state dir belongs to `to`.
    pub fn clear_state_dir(&mut self, to: Utf8PathBuf) -> Result<(), PlanError> {
        let root = self.place(self.state.root())?;
        self.planned.insert(&root, Planned::Gone);
        self.obstacle = Some(Step::Edit(Edit::rename(root, to), Whose::Ours));
        Ok(())
    }

    /// Puts a copy of the program `source` at `path`, without harm to processes that run it.
    pub fn install(&mut self, source: &Utf8Path, path: &Utf8Path) -> Result<(), PlanError> {
        let (place, from) = (self.place(path)?, self.place(source)?);
        // A source that this plan installs is not there yet, or is still the old program.
        let origin = self.steps.iter().find_map(|step| match step {
            Step::Edit(edit, _) if edit.path == from => edit.source(),
            _ => None,
        });
        if let Some(edit) = Edit::install(origin.unwrap_or(source).to_owned(), place.clone())? {
            self.create_parent(&place)?;
            self.plan(place, Planned::File(Vec::new()), Step::Edit(edit, Whose::Ours));
        }
        Ok(())
    }

    /// Removes a program that [`PlanBuilder::install`] put in place.
    pub fn uninstall(&mut self, path: &Utf8Path) -> Result<(), PlanError> {
        let place = self.place(path)?;
        if self.entry(&place)? != Entry::Missing {
            let step = Step::Edit(Edit::remove_program(place.clone()), Whose::Ours);
            self.plan(place, Planned::Gone, step);
        }
        Ok(())
    }

    /// Makes `path` a link to `target`, in place of any other link. A real file or dir is refused.
    pub fn link(&mut self, path: &Utf8Path, target: &Utf8Path) -> Result<(), PlanError> {
        let (path, target) = (self.place(path)?, self.resolve(target)?);
        match self.entry(&path)? {
            Entry::Missing => self.create_parent(&path)?,
            Entry::Link { .. } if self.resolve(&path).is_ok_and(|it| it == target) => return Ok(()),
            Entry::Link { .. } => self.unlink(&path)?,
            _ if switch_linker::is_same(&path, &target) => return Ok(()),
            _ => return Err(switch_linker::Error::Occupied(path).into()),
        }
        self.plan(path.clone(), Planned::Link(target.clone()), Step::Link { path, target });
        Ok(())
    }

    /// Removes the link at `path`. Anything else there is left alone.
    pub fn unlink(&mut self, path: &Utf8Path) -> Result<(), PlanError> {
        let place = self.place(path)?;
        if matches!(self.entry(&place)?, Entry::Link { .. }) {
            self.plan(place.clone(), Planned::Gone, Step::Unlink(place));
        }
        Ok(())
    }

    /// Deletes a tree without following any link. Nothing of it is backed up.
    pub fn delete_tree(&mut self, path: &Utf8Path) -> Result<(), PlanError> {
        let place = self.place(path)?;
        if self.entry(&place)? != Entry::Missing {
            self.plan(place.clone(), Planned::Gone, Step::DeleteTree(place));
        }
        Ok(())
    }
}

impl fmt::Debug for PlanBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.changes()).finish()
    }
}
