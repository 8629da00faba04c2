//! How Claude names the project that a folder belongs to.

use std::path::Path;

use camino::{Utf8Path, Utf8PathBuf};
use unicode_normalization::UnicodeNormalization;

/// On macOS Claude spells folders in NFC, while the file system may give an accent apart from its
/// letter. Elsewhere those are two folders.
const COMPOSES: bool = cfg!(target_os = "macos");

/// The top of the git work tree that `dir` is in. `dir` has its links resolved.
pub fn work_tree(dir: &Utf8Path) -> Option<&Utf8Path> {
    dir.ancestors().find(|above| above.join(".git").exists())
}

/// What Claude keys trust and memory on: the git root, which for a linked work tree is that of the
/// main one, or `dir` itself outside git. `dir` has its links resolved.
pub fn root(dir: &Utf8Path) -> Utf8PathBuf {
    match work_tree(dir) {
        Some(tree) => main_work_tree(tree).unwrap_or_else(|| tree.to_owned()),
        None => dir.to_owned(),
    }
}

/// Every work tree of the repository that `dir` is in. `dir` has its links resolved.
pub fn work_trees(dir: &Utf8Path) -> Vec<Utf8PathBuf> {
    let Some(root) = work_tree(dir).map(root) else { return Vec::new() };
    // A bare repository is its own `.git`.
    let git = Some(root.join(".git")).filter(|it| it.is_dir()).unwrap_or(root.clone());
    let linked = git.join("worktrees").read_dir_utf8().into_iter().flatten().flatten();
    let linked = linked.filter_map(|own| {
        let pointer = fs_err::read_to_string(own.path().join("gitdir")).ok()?;
        switch_files::resolve(own.path().join(pointer.trim()).parent()?).ok()
    });
    linked.chain([root]).collect()
}

/// The project and the name, if `dir` is a work tree that Claude made, as for `--worktree`.
pub fn made_by_claude(dir: &Utf8Path) -> Option<(&Utf8Path, &str)> {
    let holder = dir.parent().filter(|it| it.ends_with(".claude/worktrees"))?;
    Some((holder.ancestors().nth(2)?, dir.file_name()?))
}

/// `dir` as text, with a replacement character for each byte that is not UTF-8. If that would hide
/// that it is in a linked work tree, it is the same place in the main one.
pub fn as_text(dir: &Path) -> Utf8PathBuf {
    let lossy = |path: &Path| Utf8PathBuf::from(path.to_string_lossy().as_ref());
    let in_main_tree = || {
        dir.to_str().is_none().then_some(())?;
        let tree = dir.ancestors().find(|above| above.join(".git").exists())?;
        tree.to_str().is_none().then_some(())?;
        let pointer = fs_err::read(tree.join(".git")).ok()?;
        let own =
            lossy(tree).join(String::from_utf8_lossy(&pointer).strip_prefix("gitdir:")?.trim());
        let holder = own.parent().filter(|it| it.ends_with(".git/worktrees"))?;
        Some(holder.ancestors().nth(2)?.join(lossy(dir.strip_prefix(tree).ok()?)))
    };
    in_main_tree().unwrap_or_else(|| lossy(dir))
}

fn main_work_tree(tree: &Utf8Path) -> Option<Utf8PathBuf> {
    let pointer = fs_err::read_to_string(tree.join(".git")).ok()?;
    let own = tree.join(pointer.strip_prefix("gitdir:")?.trim());
    // A submodule has no `commondir`, and is a project of its own.
    let common = own.join(fs_err::read_to_string(own.join("commondir")).ok()?.trim());
    let common = switch_files::resolve(&common).ok()?;
    let bare = common.file_name() != Some(".git");
    Some(if bare { common } else { common.parent()?.to_owned() })
}

/// The key of a project under `projects` in `.claude.json`.
pub fn key(root: &Utf8Path) -> String {
    if cfg!(windows) { root.as_str().replace('\\', "/") } else { spelled(root, COMPOSES) }
}

fn spelled(path: &Utf8Path, composes: bool) -> String {
    if composes { path.as_str().nfc().collect() } else { path.to_string() }
}

/// The name of the folder under `projects/` for `path`.
pub fn folder_name(path: &Utf8Path) -> String {
    const LONGEST: usize = 200;
    let path = spelled(path, COMPOSES);
    let units = || path.encode_utf16();
    let plain =
        |unit| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from);
    let name: String = units().map(plain).collect();
    if name.len() <= LONGEST {
        return name;
    }
    let hash = units().fold(0i32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()));
    let rests = std::iter::successors(Some(hash.unsigned_abs()), |rest| {
        Some(rest / 36).filter(|&it| it > 0)
    });
    let digits: Vec<char> = rests.filter_map(|rest| char::from_digit(rest % 36, 36)).collect();
    format!("{}-{}", &name[..LONGEST], digits.iter().rev().collect::<String>())
}

/// Where Claude keeps the memory of the project at `root`, in the `projects` folder `history`.
pub fn memory(history: &Utf8Path, root: &Utf8Path) -> Utf8PathBuf {
    history.join(folder_name(root)).join("memory")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_utf16_unit_becomes_one_character() {
        assert_eq!(folder_name("/home/é 😀/a_1".into()), "-home------a-1");
    }

    #[test]
    fn an_accent_joins_its_letter_only_on_macos() {
        let apart = Utf8Path::new("/cafe\u{301}");
        assert_eq!([true, false].map(|it| spelled(apart, it)), ["/caf\u{e9}", apart.as_str()]);
        let name = if cfg!(target_os = "macos") { "-caf-" } else { "-cafe-" };
        assert_eq!(folder_name(apart), name);
        assert_eq!(key(apart) == "/caf\u{e9}", cfg!(target_os = "macos"));
    }

    /// The ending is the one that Claude Code gave this folder.
    #[test]
    fn a_long_name_is_cut_and_ends_in_a_hash() {
        let middle: String = (1..=18).map(|n| format!("dossier-é-{n}/")).collect();
        let name = folder_name(format!("/tmp/h/src/{middle}x").as_str().into());
        assert_eq!(&name[194..], "15-dos-1nbqgb");
    }

    #[test]
    fn a_linked_work_tree_belongs_to_the_main_one() {
        let dir = tempfile::tempdir().unwrap();
        let top = switch_files::resolve(Utf8Path::from_path(dir.path()).unwrap()).unwrap();
        let own = top.join("main/.git/worktrees/side");
        fs_err::create_dir_all(&own).unwrap();
        fs_err::create_dir_all(top.join("side/src")).unwrap();
        fs_err::write(own.join("commondir"), "../..\n").unwrap();
        fs_err::write(top.join("side/.git"), format!("gitdir: {own}\n")).unwrap();
        assert_eq!(root(&top.join("side/src")), top.join("main"));
        assert_eq!(root(&top.join("main")), top.join("main"));
    }
}
