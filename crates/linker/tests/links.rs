//! Links and deletes on the real file system.
#![cfg(test)]

use camino::{Utf8Path, Utf8PathBuf};
use switch_linker::{Entry, Error, Linked, delete, inspect, is_same, link, survey, unlink};

/// A scratch dir that holds `shared/history` and an empty `account`.
fn scratch() -> (tempfile::TempDir, Utf8PathBuf) {
    let guard = tempfile::tempdir().unwrap();
    let root = switch_files::resolve(Utf8Path::from_path(guard.path()).unwrap()).unwrap();
    switch_files::write(&root.join("shared/history"), b"precious").unwrap();
    fs_err::create_dir(root.join("account")).unwrap();
    (guard, root)
}

#[test]
fn a_dir_link_is_a_junction_on_windows_and_names_the_final_target() {
    let (_guard, root) = scratch();
    let expected = if cfg!(windows) { Linked::Junction } else { Linked::Symlink };
    assert_eq!(link(&root.join("hop"), &root.join("shared")).unwrap(), expected);
    link(&root.join("account/projects"), &root.join("hop")).unwrap();
    unlink(&root.join("hop")).unwrap();
    let entry = inspect(&root.join("account/projects")).unwrap();
    assert_eq!(entry, Entry::Link { target: Some(root.join("shared")) });
}

#[test]
fn a_file_link_is_the_same_file() {
    let (_guard, root) = scratch();
    link(&root.join("account/history"), &root.join("shared/history")).unwrap();
    assert!(is_same(&root.join("account/history"), &root.join("shared/history")));
}

#[test]
fn real_files_are_neither_replaced_nor_unlinked() {
    let (_guard, root) = scratch();
    let file = root.join("shared/history");
    assert!(matches!(link(&file, &root.join("account")), Err(Error::Occupied(_))));
    assert!(matches!(unlink(&file), Err(Error::NotALink(_))));
    assert!(matches!(link(&root.join("new"), &root.join("missing")), Err(Error::Io(_))));
    assert_eq!(fs_err::read(file).unwrap(), b"precious");
}

#[test]
fn deleting_a_dir_link_leaves_its_target_however_it_is_spelled() {
    let (_guard, root) = scratch();
    for spelling in ["account/projects", "account/projects/", "account/projects/.", "account"] {
        link(&root.join("account/projects"), &root.join("shared")).unwrap();
        assert_eq!(survey(&root.join(spelling)).unwrap().files, 0);
        delete(&root.join(spelling)).unwrap();
        assert_eq!(inspect(&root.join("account/projects")).unwrap(), Entry::Missing);
        assert!(root.join("shared/history").exists(), "{spelling}");
    }
}

#[test]
fn a_dangling_dir_link_is_seen_and_removed() {
    let (_guard, root) = scratch();
    link(&root.join("account/projects"), &root.join("shared")).unwrap();
    delete(&root.join("shared")).unwrap();
    assert_eq!(inspect(&root.join("account/projects")).unwrap(), Entry::Link { target: None });
    unlink(&root.join("account/projects")).unwrap();
    assert_eq!(inspect(&root.join("account/projects")).unwrap(), Entry::Missing);
}

#[cfg(unix)]
proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config::with_cases(64))]

    /// Each node is a dir, a file or a link under an earlier dir. A link leads to any node, so
    /// there are links to ancestors, to links and to themselves.
    #[test]
    fn nothing_outside_a_deleted_tree_changes(
        nodes in proptest::collection::vec((0..3u8, 0..99usize, 0..99usize), 0..40),
    ) {
        let (_guard, root) = scratch();
        let doomed = root.join("account");
        let mut dirs = vec![doomed.clone(), root.join("shared")];
        let mut paths = Vec::new();
        for (name, &(kind, parent, _)) in nodes.iter().enumerate() {
            paths.push(dirs[parent % dirs.len()].join(name.to_string()));
            dirs.extend(paths.last().filter(|_| kind == 0).cloned());
        }
        let targets = [&paths[..], &dirs[..2], std::slice::from_ref(&root)].concat();
        for (path, &(kind, _, target)) in paths.iter().zip(&nodes) {
            match kind {
                0 => fs_err::create_dir(path).unwrap(),
                1 => fs_err::write(path, "data").unwrap(),
                _ => std::os::unix::fs::symlink(&targets[target % targets.len()], path).unwrap(),
            }
        }
        let inside = |wanted| {
            let nodes = paths.iter().zip(&nodes);
            nodes.filter(|(path, node)| path.starts_with(&doomed) && node.0 == wanted).count()
        };
        let found = survey(&doomed).unwrap();
        assert_eq!((found.files as usize, found.links.len()), (inside(1), inside(2)));

        delete(&doomed).unwrap();
        for (path, node) in paths.iter().zip(&nodes) {
            let outside = !path.starts_with(&doomed);
            assert_eq!(path.symlink_metadata().is_ok(), outside, "{path}");
            assert!(!outside || node.0 != 1 || fs_err::read(path).unwrap() == b"data");
        }
        assert!(!doomed.exists() && root.join("shared/history").exists());
    }
}
