//! What a plan lays over the file system. No question or change costs more as the plan grows.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;

use camino::{Utf8Path, Utf8PathBuf};

/// What a path will be. Nothing that is below it on disk now counts any more.
#[derive(Clone)]
pub(super) enum Planned {
    Gone,
    Dir,
    File(Vec<u8>),
    /// The file that is now at this path, which may be too large to read.
    Moved(Utf8PathBuf),
    Link(Utf8PathBuf),
}

/// The planned paths. Each is known by its place: the path with the links above it resolved.
#[derive(Default)]
pub(super) struct Overlay {
    root: Node,
    ways: RefCell<Ways>,
}

#[derive(Default)]
struct Node {
    planned: Option<Planned>,
    below: BTreeMap<String, Node>,
}

/// The dirs that have been resolved, since most of a plan's paths are in the same few.
#[derive(Default)]
struct Ways {
    /// Where each leads, by its spelling.
    ends: HashMap<String, Utf8PathBuf>,
    /// The places at which a change could send one of them elsewhere.
    passed: HashSet<Utf8PathBuf>,
}

impl Overlay {
    /// What `place` will be, unless it stays as it is on disk.
    pub(super) fn get(&self, place: &Utf8Path) -> Option<&Planned> {
        let mut node = &self.root;
        let mut hidden = None;
        for name in place {
            if node.planned.is_some() {
                hidden = Some(&Planned::Gone);
            }
            let Some(next) = node.below.get(name) else { return hidden };
            node = next;
        }
        node.planned.as_ref().or(hidden)
    }

    /// The name of each thing that is planned in the dir at `place`, and what it will be.
    pub(super) fn children(&self, place: &Utf8Path) -> impl Iterator<Item = (&str, &Planned)> {
        let dir = place.iter().try_fold(&self.root, |node, name| node.below.get(name));
        let below = dir.into_iter().flat_map(|dir| &dir.below);
        below.filter_map(|(name, node)| Some((name.as_str(), node.planned.as_ref()?)))
    }

    /// Plans `place`, and keeps what is planned below it.
    pub(super) fn insert(&mut self, place: &Utf8Path, planned: Planned) {
        self.node_to_change(place).planned = Some(planned);
    }

    /// Plans `place`, and drops what is planned below it.
    pub(super) fn replace(&mut self, place: &Utf8Path, planned: Planned) {
        *self.node_to_change(place) = Node { planned: Some(planned), below: BTreeMap::new() };
    }

    fn node_to_change(&mut self, place: &Utf8Path) -> &mut Node {
        let ways = self.ways.get_mut();
        if ways.passed.contains(place) {
            *ways = Ways::default();
        }
        place.iter().fold(&mut self.root, |node, name| node.below.entry(name.into()).or_default())
    }

    /// `path` with the links above it resolved, but not one at its end.
    pub(super) fn place(&self, path: &Utf8Path) -> io::Result<Utf8PathBuf> {
        match (path.parent(), path.file_name()) {
            (Some(dir), Some(name)) if !dir.as_str().is_empty() => {
                Ok(self.resolve_dir(dir)?.join(name))
            }
            _ => switch_files::resolve(path),
        }
    }

    /// Where `path` will lead.
    pub(super) fn resolve(&self, path: &Utf8Path) -> io::Result<Utf8PathBuf> {
        self.follow(self.place(path)?)
    }

    fn follow(&self, place: Utf8PathBuf) -> io::Result<Utf8PathBuf> {
        match self.get(&place) {
            Some(Planned::Link(target)) => Ok(target.clone()),
            None if place.is_symlink() => switch_files::resolve(&place),
            _ => Ok(place),
        }
    }

    fn resolve_dir(&self, dir: &Utf8Path) -> io::Result<Utf8PathBuf> {
        if let Some(end) = self.ways.borrow().ends.get(dir.as_str()) {
            return Ok(end.clone());
        }
        let place = self.place(dir)?;
        let end = self.follow(place.clone())?;
        let mut ways = self.ways.borrow_mut();
        for above in place.ancestors() {
            if !ways.passed.insert(above.to_owned()) {
                break;
            }
        }
        ways.ends.insert(dir.as_str().to_owned(), end.clone());
        Ok(end)
    }
}

#[test]
fn a_path_follows_each_change_to_a_dir_above_it() {
    let top = switch_files::resolve(env!("CARGO_MANIFEST_DIR").into()).unwrap().join("planned");
    let (dir, elsewhere) = (top.join("dir"), top.with_file_name("elsewhere"));
    let file = dir.join("inner").join("file");
    let mut overlay = Overlay::default();
    assert_eq!(overlay.resolve(&file).unwrap(), file);
    assert!(overlay.get(&file).is_none());

    overlay.replace(&dir, Planned::Link(elsewhere.clone()));
    assert_eq!(overlay.resolve(&file).unwrap(), elsewhere.join("inner").join("file"));
    assert_eq!(Vec::from_iter(overlay.children(&top).map(|(name, _)| name)), ["dir"]);

    overlay.replace(&top, Planned::Dir);
    assert_eq!(overlay.resolve(&file).unwrap(), file);
    assert!(matches!(overlay.get(&file), Some(Planned::Gone)));
}
