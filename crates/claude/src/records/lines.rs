//! Picking lines out of a transcript by their `"type"`, in one pass and a fixed amount of memory.
//!
//! Inside a JSON string a quote is escaped, so `"type":` is only ever found as a key.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::LazyLock;

use memchr::memmem::{self, Finder};
use memchr::{memchr, memrchr};
use serde::Deserialize;

/// Small enough to stay in the processor's cache between the read and the search.
const BLOCK: usize = 128 << 10;

/// How much of a block is read again with the next, so that no key and value are cut in two.
const OVERLAP: usize = 256;

static TYPE: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(br#""type":"#));

/// What is given the lines.
pub trait Visitor {
    /// Whether it wants a line that has this text, and perhaps more, after some `"type":"`.
    fn wants(&self, kind: &[u8]) -> bool;

    /// A line that it wants, for the `kind` in it.
    fn line(&mut self, kind: &[u8], line: &[u8]);

    /// All lines that end before `offset` have been given. What follows the last call has no line
    /// break yet, and may be half written.
    fn reached(&mut self, _offset: u64) -> io::Result<()> {
        Ok(())
    }
}

/// Gives `visitor` the lines of `file` from `offset`, which is the start of one. `buffer` can be
/// used again for the next file.
pub fn read(
    file: &mut (impl Read + Seek),
    mut offset: u64,
    buffer: &mut Vec<u8>,
    visitor: &mut impl Visitor,
) -> io::Result<()> {
    buffer.resize(BLOCK, 0);
    if offset > 0 {
        file.seek(SeekFrom::Start(offset))?;
    }
    let mut kept = 0;
    loop {
        let filled = kept + fill(file, &mut buffer[kept..])?;
        let whole = memrchr(b'\n', &buffer[..filled]).map_or(0, |at| at + 1);
        if whole == 0 && filled == BLOCK {
            let Some(length) = long_line(file, offset, buffer, visitor)? else { return Ok(()) };
            offset = file.seek(SeekFrom::Start(offset + length))?;
            visitor.reached(offset)?;
            kept = 0;
            continue;
        }
        visit(&buffer[..whole], visitor);
        offset += whole as u64;
        visitor.reached(offset)?;
        if filled < BLOCK {
            visit(&buffer[whole..filled], visitor);
            return Ok(());
        }
        buffer.copy_within(whole.., 0);
        kept = BLOCK - whole;
    }
}

/// Reads until `buffer` is full or the file ends.
fn fill(file: &mut impl Read, buffer: &mut [u8]) -> io::Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        match file.read(&mut buffer[filled..]) {
            Ok(0) => break,
            Ok(more) => filled += more,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(filled)
}

/// Where the first type in `text` begins that `visitor` wants.
fn wanted(text: &[u8], visitor: &impl Visitor) -> Option<usize> {
    TYPE.find_iter(text).find_map(|at| {
        let kind = text[at + TYPE.needle().len()..].trim_ascii_start().strip_prefix(b"\"")?;
        visitor.wants(kind).then(|| text.len() - kind.len())
    })
}

fn visit(mut lines: &[u8], visitor: &mut impl Visitor) {
    while let Some(at) = wanted(lines, visitor) {
        let start = memrchr(b'\n', &lines[..at]).map_or(0, |at| at + 1);
        let end = memchr(b'\n', &lines[at..]).map_or(lines.len(), |length| at + length);
        visitor.line(&lines[at..end], &lines[start..end]);
        lines = &lines[end..];
    }
}

/// Deals with the line at `start`, whose beginning fills `buffer`. Only a wanted one is ever held
/// whole. Returns its length, unless the file ends in it.
fn long_line(
    file: &mut (impl Read + Seek),
    start: u64,
    buffer: &mut [u8],
    visitor: &mut impl Visitor,
) -> io::Result<Option<u64>> {
    let (mut passed, mut filled, mut is_wanted) = (0, BLOCK, false);
    let (length, is_ended) = loop {
        let end = memchr(b'\n', &buffer[..filled]);
        let part = &buffer[..end.map_or(filled, |at| at + 1)];
        is_wanted = is_wanted || wanted(part, visitor).is_some();
        if end.is_some() || filled < BLOCK {
            break (passed + part.len() as u64, end.is_some());
        }
        buffer.copy_within(BLOCK - OVERLAP.., 0);
        passed += (BLOCK - OVERLAP) as u64;
        filled = OVERLAP + fill(file, &mut buffer[OVERLAP..])?;
    };
    if is_wanted {
        let mut line = Vec::with_capacity(length as usize);
        file.seek(SeekFrom::Start(start))?;
        file.take(length).read_to_end(&mut line)?;
        visit(&line, visitor);
    }
    Ok(is_ended.then_some(length))
}

/// The JSON of a line. After a write that was cut short, the next line stands behind its remains.
pub(super) fn parse<'a, T: Deserialize<'a>>(line: &'a [u8]) -> Option<T> {
    /// Each try can cost as much as the line is long.
    const MOST_TRIES: usize = 256;
    if let Ok(value) = serde_json::from_slice(line) {
        return Some(value);
    }
    let starts = memmem::rfind_iter(line, b"{\"").take(MOST_TRIES);
    starts.into_iter().find_map(|start| serde_json::from_slice(&line[start..]).ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Default)]
    struct Collector(Vec<String>, u64);

    impl Visitor for Collector {
        fn wants(&self, kind: &[u8]) -> bool {
            kind.starts_with(b"yes\"")
        }

        fn line(&mut self, _: &[u8], line: &[u8]) {
            self.0.push(String::from_utf8_lossy(line).trim_end().to_owned());
        }

        fn reached(&mut self, offset: u64) -> io::Result<()> {
            self.1 = offset;
            Ok(())
        }
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config::with_cases(40))]
        #[test]
        fn wanted_lines_are_found_wherever_a_block_ends(
            shapes in proptest::collection::vec((0..3_usize, 0..40_usize, 0..2_usize, 0..2_usize), 0..6),
            is_ended: bool,
        ) {
            let line = |&(blocks, less, kind, after): &(usize, usize, usize, usize)| {
                let pad = |length| "x".repeat(length);
                let (before, kind) = (pad((blocks * BLOCK).saturating_sub(less)), ["yes", "no"][kind]);
                format!(r#"{{"a":"{before}","type": "{kind}","b":"{}"}}"#, pad(after * BLOCK))
            };
            let mut lines: Vec<_> = shapes.iter().map(line).collect();
            let text = lines.join("\n") + if is_ended { "\n" } else { "" };
            let mut seen = Collector::default();
            read(&mut io::Cursor::new(&text), 0, &mut Vec::new(), &mut seen).unwrap();
            lines.retain(|line| line.contains("yes"));
            assert!(seen.0 == lines);
            assert_eq!(seen.1 as usize, text.rfind('\n').map_or(0, |at| at + 1));
        }
    }
}
