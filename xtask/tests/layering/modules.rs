//! What the files of a crate import from each other.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use syn::visit::{self, Visit};
use syn::{Item, UseTree};

use crate::graph::Graph;
use crate::root;

type Words = Vec<String>;

/// One file, without its tests.
#[derive(Default)]
struct Module {
    /// Every path that it spells, in an import or elsewhere.
    paths: Vec<Words>,
    /// The path behind each name that it imports.
    imports: BTreeMap<String, Words>,
}

impl Module {
    fn parse(source: &str) -> Self {
        let mut module = Self::default();
        module.visit_file(&syn::parse_file(source).unwrap());
        module
    }

    fn import(&mut self, mut path: Words, tree: &UseTree) {
        let (item, name) = match tree {
            UseTree::Path(it) => {
                path.push(it.ident.to_string());
                return self.import(path, &it.tree);
            }
            UseTree::Group(it) => {
                return it.items.iter().for_each(|it| self.import(path.clone(), it));
            }
            UseTree::Glob(_) => return self.paths.push(path),
            UseTree::Name(it) => (&it.ident, &it.ident),
            UseTree::Rename(it) => (&it.ident, &it.rename),
        };
        path.push(item.to_string());
        self.imports.insert(name.to_string(), path.clone());
        self.paths.push(path);
    }
}

impl Visit<'_> for Module {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Use(it) => self.import(Words::new(), &it.tree),
            Item::Mod(it) if it.ident == "tests" => {}
            item => visit::visit_item(self, item),
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.paths.push(path.segments.iter().map(|it| it.ident.to_string()).collect());
        }
        visit::visit_path(self, path);
    }
}

/// A crate's files, by their module paths.
struct Crate(BTreeMap<Words, Module>);

impl Crate {
    fn read(src: &Path) -> Self {
        let module = |file: PathBuf| {
            let path = file.strip_prefix(src).unwrap().with_extension("");
            let mut path: Words = path.iter().map(|it| it.to_str().unwrap().to_owned()).collect();
            path.pop_if(|last| last == "mod" || last == "lib");
            (path, Module::parse(&fs_err::read_to_string(file).unwrap()))
        };
        Self(sources(src).into_iter().map(module).collect())
    }

    /// The file that defines what `path` names in `from`. Re-exports are followed.
    fn resolve(&self, from: &Words, path: &[String], depth: u8) -> Option<Words> {
        let mut at = from.clone();
        for (index, word) in path.iter().enumerate() {
            let child = [at.clone(), vec![word.clone()]].concat();
            match word.as_str() {
                "crate" => at.clear(),
                "super" => drop(at.pop()),
                "self" => {}
                _ if self.0.contains_key(&child) => at = child,
                // It is another crate's, or an import that counts by itself.
                _ if index == 0 => return None,
                _ => match self.0.get(&at)?.imports.get(word).filter(|_| depth < 8) {
                    Some(source) => return self.resolve(&at, source, depth + 1),
                    None => break,
                },
            }
        }
        Some(at)
    }

    /// Which module uses which of its siblings. A module counts as one with all below it, so a
    /// parent may share a type's methods out among its children.
    fn graph(&self) -> Graph {
        let mut graph = Graph::default();
        for (from, module) in &self.0 {
            for to in module.paths.iter().filter_map(|path| self.resolve(from, path, 0)) {
                if let Some(fork) = from.iter().zip(&to).position(|(one, other)| one != other) {
                    let [from, to] = [from, &to].map(|path| path[..=fork].join("::"));
                    graph.0.entry(from).or_default().insert(to);
                }
            }
        }
        graph
    }
}

/// The source files below `dir`, except for tests and binaries.
fn sources(dir: &Path) -> Vec<PathBuf> {
    let paths = fs_err::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    let wanted = paths.filter(|it| it.file_stem().is_some_and(|it| it != "tests" && it != "bin"));
    let all = wanted.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] });
    all.filter(|path| path.extension().is_some_and(|it| it == "rs")).collect()
}

fn libraries() -> Vec<(String, Crate)> {
    let dirs = fs_err::read_dir(root().join("crates")).unwrap().map(Result::unwrap);
    let read = |dir: fs_err::DirEntry| {
        (dir.file_name().into_string().unwrap(), Crate::read(&dir.path().join("src")))
    };
    dirs.filter(|dir| dir.file_name() != "testkit").map(read).collect()
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    let circles = libraries().into_iter().map(|(name, it)| (name, it.graph().circles()));
    let found: Vec<_> = circles.filter(|(_, circles)| !circles.is_empty()).collect();
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn a_circle_is_found_through_a_child_and_a_re_export() {
    let files = [
        ("", "pub use b::B;"),
        ("a", "use self::inner::Inner;"),
        ("a inner", "use super::A; fn f(_: crate::B) {}"),
        ("b", "use crate::{a::{self, A}, c};"),
        ("c", "mod tests { use crate::a; }"),
    ];
    let module = |(path, source): (&str, &str)| {
        (path.split_whitespace().map(str::to_owned).collect(), Module::parse(source))
    };
    assert_eq!(Crate(files.map(module).into()).graph().circles(), ["a -> b", "b -> a"]);
}

#[test]
fn no_library_opens_an_output_stream_except_those_that_host_a_program() {
    // The keeper's streams are those of the command that it stands in for.
    let may_open = |name: &str| name == "terminal" || name == "keeper";
    for (name, library) in libraries().iter().filter(|(name, _)| !may_open(name)) {
        for (file, module) in &library.0 {
            let opens =
                |path: &Words| path.last().is_some_and(|it| it == "stdout" || it == "stderr");
            assert!(!module.paths.iter().any(opens), "{name}: {file:?}");
        }
    }
}
