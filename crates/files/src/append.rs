//! Adding to the end of one of our own files, which several processes may do at once.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use camino::Utf8Path;

use crate::{create_private_dir, failed, if_present, parent, platform};

/// Adds `bytes` to the file at `path`, which is created with its dirs if need be.
pub fn append(path: &Utf8Path, bytes: &[u8]) -> io::Result<File> {
    let mut file = open(path)?;
    file.write_all(bytes).map_err(|cause| failed("write", path, cause))?;
    Ok(file)
}

/// As [`append`], for `lines` that each end in a line break. They never join a half-written one.
pub fn append_lines(path: &Utf8Path, lines: &str) -> io::Result<File> {
    let mut file = open(path)?;
    let mut last = *b"\n";
    // An empty file has no last byte.
    let _ = file.seek(SeekFrom::End(-1)).and_then(|_| file.read_exact(&mut last));
    let text = if last == *b"\n" { lines } else { &format!("\n{lines}") };
    file.write_all(text.as_bytes()).map_err(|cause| failed("write", path, cause))?;
    Ok(file)
}

fn open(path: &Utf8Path) -> io::Result<File> {
    let open = || {
        let file = platform::private_file().read(true).append(true).create(true).open(path);
        file.map_err(|cause| failed("open", path, cause))
    };
    if_present(open())?.map_or_else(|| create_private_dir(parent(path)).and_then(|()| open()), Ok)
}

#[test]
fn a_line_does_not_join_one_that_was_cut_short() {
    let (_guard, dir) = crate::scratch();
    let path = dir.join("new/lines");
    append_lines(&path, "one\n").unwrap();
    append(&path, b"tw").unwrap();
    append_lines(&path, "three\n").unwrap();
    assert_eq!(fs_err::read_to_string(&path).unwrap(), "one\ntw\nthree\n");
}
