//! Parting and joining lines. One may be hundreds of megabytes, so the longest is never copied.

use std::ops::Range;

/// The lines of `bytes`, each with its end. The last may lack one.
pub fn split(mut bytes: Vec<u8>) -> Vec<Vec<u8>> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for end in memchr::memchr_iter(b'\n', &bytes).map(|at| at + 1).chain([bytes.len()]) {
        let start = ranges.last().map_or(0, |last| last.end);
        if start < end {
            ranges.push(start..end);
        }
    }
    let Some(longest) = (0..ranges.len()).max_by_key(|&index| ranges[index].len()) else {
        return Vec::new();
    };
    let kept = ranges.remove(longest);
    let mut lines: Vec<_> = ranges.into_iter().map(|range| bytes[range].to_vec()).collect();
    bytes.truncate(kept.end);
    bytes.drain(..kept.start);
    lines.insert(longest, bytes);
    lines
}

/// Adds `more` to the end of `bytes`, in the memory of whichever is longer.
pub fn append(bytes: &mut Vec<u8>, mut more: Vec<u8>) {
    if more.len() > bytes.len() {
        replace_start(&mut more, 0, bytes);
        *bytes = more;
    } else {
        bytes.append(&mut more);
    }
}

/// Puts `new` in place of the first `length` of `bytes`.
pub(super) fn replace_start(bytes: &mut Vec<u8>, length: usize, new: &[u8]) {
    bytes.splice(..length, new.iter().copied());
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn lines_that_are_parted_and_joined_are_as_they_were(text in "[ab\n]{0,40}") {
            let lines = split(text.clone().into_bytes());
            assert_eq!(lines, Vec::from_iter(text.split_inclusive('\n').map(str::as_bytes)));
            let mut joined = Vec::new();
            lines.into_iter().for_each(|line| append(&mut joined, line));
            assert_eq!(joined, text.as_bytes());
        }
    }
}
