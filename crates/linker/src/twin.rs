//! Files that stand in for a symlink where Windows denies one.
//!
//! A twin is a copy. Beside it is a record of what it and its target last held, which tells which of
//! them has changed. Only a log is a hard link: an edit through one would leave the record behind.

use camino::{Utf8Path, Utf8PathBuf};
use switch_files::read_optional;

use crate::is_same;

/// The dir that holds the records of the twins beside it.
const RECORDS: &str = ".switchctl-common";

/// Where the record of the twin at `path` is. A file is a twin while it has one.
pub fn record(path: &Utf8Path) -> Utf8PathBuf {
    path.with_file_name(RECORDS).join(path.file_name().unwrap_or_default())
}

/// The names in `dir` that have a record, in order.
pub fn names(dir: &Utf8Path) -> Vec<String> {
    let records = dir.join(RECORDS).read_dir_utf8().into_iter().flatten().flatten();
    let mut names: Vec<_> = records.map(|it| it.file_name().to_owned()).collect();
    names.sort();
    names
}

/// Whether `path` is only ever appended to. Its record is empty, since it may be large.
pub fn is_log(path: &Utf8Path) -> bool {
    path.extension() == Some("jsonl")
}

/// Whether the twin at `path` or its `target` has changed since the record was made.
pub fn has_changed(path: &Utf8Path, target: &Utf8Path) -> bool {
    let read = |path: &Utf8Path| read_optional(path).ok();
    if !path.exists() {
        return target.exists() || record(path).metadata().is_ok_and(|it| it.len() > 0);
    }
    if is_log(path) {
        let size = |path: &Utf8Path| path.metadata().ok().map(|it| it.len());
        return !is_same(path, target)
            && (size(path) != size(target) || read(path) != read(target));
    }
    let [own, theirs, common] = [path, target, &record(path)].map(read);
    own != common || theirs != common
}
