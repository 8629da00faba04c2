//! A file of records of one size: 64-bit words, little end first, of which the last is a checksum.

use std::io::{self, Read};

use camino::Utf8Path;

/// What a table holds.
pub(crate) trait Record {
    /// How many words it has, before its checksum.
    const WORDS: usize;

    fn to_words(&self) -> impl IntoIterator<Item = u64>;

    fn from_words(next: impl FnMut() -> u64) -> Self;
}

pub(super) const fn size<R: Record>() -> usize {
    (R::WORDS + 1) * 8
}

/// Each step can be undone, so no change of a single word goes unseen.
fn checksum(words: &[[u8; 8]]) -> [u8; 8] {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let step = |sum: u64, word| (sum ^ u64::from_le_bytes(word)).wrapping_mul(ODD).rotate_left(29);
    words.iter().copied().fold(ODD, step).to_le_bytes()
}

pub(super) fn encode<'a, R: Record + 'a>(records: impl IntoIterator<Item = &'a R>) -> Vec<u8> {
    let mut words = Vec::new();
    for record in records {
        let start = words.len();
        words.extend(record.to_words().into_iter().map(u64::to_le_bytes));
        debug_assert_eq!(words.len() - start, R::WORDS);
        words.push(checksum(&words[start..]));
    }
    words.into_flattened()
}

/// After damage, or a write that was cut short, the next record may begin at any byte.
pub(super) fn read<R: Record>(path: &Utf8Path, mut visit: impl FnMut(R)) -> io::Result<()> {
    let Some(mut file) = switch_files::if_present(fs_err::File::open(path))? else { return Ok(()) };
    let (mut buffer, mut kept) = (vec![0; 64 << 10], 0);
    loop {
        let filled = kept + file.read(&mut buffer[kept..])?;
        if filled == kept {
            return Ok(());
        }
        let mut at = 0;
        while let Some(bytes) = buffer[..filled].get(at..at + size::<R>()) {
            let (words, sum) = bytes.as_chunks().0.split_at(R::WORDS);
            if checksum(words) != sum[0] {
                at += 1;
                continue;
            }
            let mut words = words.iter();
            visit(R::from_words(|| words.next().map_or(0, |word| u64::from_le_bytes(*word))));
            at += size::<R>();
        }
        buffer.copy_within(at..filled, 0);
        kept = filled - at;
    }
}
