//! The marked block in a profile.

use std::ops::Range;

use crate::encoding::{Encoding, decode};
use crate::{Error, Shell};

pub(crate) const BEGIN: &str = "# >>> claude-switch >>>";
pub(crate) const END: &str = "# <<< claude-switch <<<";

/// Kept in the block, so that removing it needs no other record to restore the file exactly.
const ENDED_A_LINE: &str = "# (The last line above had no line end.)";

fn has_line(content: &[u8], wanted: &str) -> bool {
    content.split(|&byte| byte == b'\n').any(|line| line.trim_ascii() == wanted.as_bytes())
}

/// Where each block is, from the start of its first line to the end of its last.
fn blocks(content: &[u8]) -> Result<Vec<Range<usize>>, Error> {
    let mut found = Vec::new();
    let mut open = None;
    let mut offset = 0;
    for (number, line) in (1..).zip(content.split_inclusive(|&byte| byte == b'\n')) {
        if line.trim_ascii() == BEGIN.as_bytes() {
            if let Some((unclosed, _)) = open.replace((number, offset)) {
                return Err(Error::Unbalanced(unclosed));
            }
        } else if line.trim_ascii() == END.as_bytes() {
            let (_, start) = open.take().ok_or(Error::Unbalanced(number))?;
            found.push(start..offset + line.len());
        }
        offset += line.len();
    }
    open.map_or(Ok(found), |(unclosed, _)| Err(Error::Unbalanced(unclosed)))
}

fn line_end(content: &[u8]) -> &'static str {
    let first = content.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
    if first.ends_with(b"\r\n") { "\r\n" } else { "\n" }
}

/// Takes out one block, with the line ends that were added before it.
fn cut(content: &mut Vec<u8>, block: Range<usize>) {
    let eol = line_end(&content[block.clone()]).as_bytes();
    let mut before = &content[..block.start];
    before = before.strip_suffix(eol).filter(|rest| rest.ends_with(b"\n")).unwrap_or(before);
    if block.end == content.len() && has_line(&content[block.clone()], ENDED_A_LINE) {
        before = before.strip_suffix(eol).unwrap_or(before);
    }
    content.drain(before.len()..block.end);
}

/// `profile` with one block that holds `line`: where the first block was, or else at the end.
///
/// Its encoding and all its other bytes stay. A profile that the edit would break is an error.
pub fn with_block(profile: &[u8], shell: Shell, line: &str) -> Result<Vec<u8>, Error> {
    let (encoding, mut content) = decode(profile)?;
    if matches!(encoding, Encoding::Utf16 { .. }) && shell != Shell::PowerShell {
        return Err(Error::Encoding("UTF-16, which only PowerShell reads"));
    }
    let signed = has_line(&content, "# SIG # Begin signature block");
    let mut found = blocks(&content)?.into_iter();
    let first = found.next();
    found.rev().for_each(|extra| cut(&mut content, extra));

    // The other shells take a carriage return for part of the last word.
    let model = first.clone().map_or(&content[..], |block| &content[block]);
    let eol = if shell == Shell::PowerShell { line_end(model) } else { "\n" };
    let (place, ended_a_line) = match first {
        Some(block) => (block.clone(), has_line(&content[block], ENDED_A_LINE)),
        None => {
            let unended = content.last().is_some_and(|&byte| byte != b'\n');
            let gaps = usize::from(unended) + usize::from(!content.is_empty());
            content.extend(eol.repeat(gaps).bytes());
            (content.len()..content.len(), unended)
        }
    };
    let lines = [Some(BEGIN), ended_a_line.then_some(ENDED_A_LINE), Some(line), Some(END)];
    content.splice(place, lines.into_iter().flatten().flat_map(|it| it.bytes().chain(eol.bytes())));

    let edited = encoding.encode(&content);
    if signed && edited != profile { Err(Error::Signed) } else { Ok(edited) }
}

/// `profile` with no block. This undoes [`with_block`] byte for byte.
pub fn without_block(profile: &[u8]) -> Result<Vec<u8>, Error> {
    let (encoding, mut content) = decode(profile)?;
    blocks(&content)?.into_iter().rev().for_each(|block| cut(&mut content, block));
    Ok(encoding.encode(&content))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn insert(profile: &str) -> String {
        String::from_utf8(with_block(profile.as_bytes(), Shell::Bash, "new").unwrap()).unwrap()
    }

    fn remove(profile: &str) -> String {
        String::from_utf8(without_block(profile.as_bytes()).unwrap()).unwrap()
    }

    #[test]
    fn nothing_is_glued_to_an_unended_last_line_before_or_after() {
        let edited = insert("last");
        assert_eq!(edited, format!("last\n\n{BEGIN}\n{ENDED_A_LINE}\nnew\n{END}\n"));
        assert_eq!(remove(&format!("{edited}later\n")), "last\nlater\n");
    }

    #[test]
    fn an_old_block_is_replaced_where_it_stands_and_a_second_one_goes() {
        let old = format!("a\n{BEGIN}\nold\n{END}\nb\n  {BEGIN}\nold\n{END} \r\nc\n");
        assert_eq!(insert(&old), format!("a\n{BEGIN}\nnew\n{END}\nb\nc\n"));
        assert_eq!(remove(&format!("a\n{BEGIN}\n{END}\n")), "a\n");
    }

    #[test]
    fn unbalanced_markers_are_refused_with_their_line() {
        for (profile, line) in [
            (format!("a\n{BEGIN}\nmine\n"), 2),
            (format!("{END}\n"), 1),
            (format!("{BEGIN}\nmine\n{BEGIN}\n{END}\n"), 1),
        ] {
            assert_eq!(without_block(profile.as_bytes()), Err(Error::Unbalanced(line)));
            assert_eq!(
                with_block(profile.as_bytes(), Shell::Zsh, ""),
                Err(Error::Unbalanced(line))
            );
        }
    }

    #[test]
    fn a_powershell_profile_keeps_utf16_and_crlf() {
        let utf16 = |text: &str| Encoding::Utf16 { little_endian: true }.encode(text.as_bytes());
        let edited = with_block(&utf16("é\r\n"), Shell::PowerShell, "new").unwrap();
        assert_eq!(edited, utf16(&format!("é\r\n\r\n{BEGIN}\r\nnew\r\n{END}\r\n")));
        assert!(edited.starts_with(b"\xff\xfe\xe9\0"));
    }

    #[test]
    fn what_an_edit_would_break_is_refused() {
        let signed = b"a\n# SIG # Begin signature block\n";
        assert_eq!(with_block(signed, Shell::PowerShell, "new"), Err(Error::Signed));
        for (bytes, shell) in [(&b"a\0b\0"[..], Shell::PowerShell), (b"\xff\xfea\0", Shell::Bash)] {
            assert!(matches!(with_block(bytes, shell, "new"), Err(Error::Encoding(_))));
        }
    }

    fn any_profile() -> impl Strategy<Value = (Vec<u8>, Shell)> {
        let text = "(\r|\n|\r\n| |#|a|é|\\\\|\u{feff}){0,8}";
        prop_oneof![
            (text, any::<bool>()).prop_map(|(text, little_endian)| {
                (Encoding::Utf16 { little_endian }.encode(text.as_bytes()), Shell::PowerShell)
            }),
            (
                text.prop_map(String::into_bytes)
                    .boxed()
                    .prop_union(proptest::collection::vec(1..0xfeu8, 0..40).boxed()),
                proptest::sample::select(&[Shell::Bash, Shell::PowerShell][..])
            ),
        ]
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(2000))]

        #[test]
        fn install_then_uninstall_is_the_identity((profile, shell) in any_profile()) {
            let edited = with_block(&profile, shell, "old").unwrap();
            prop_assert!(edited.starts_with(&profile) && crate::encoding::text(&edited).contains(BEGIN));
            prop_assert_eq!(&with_block(&edited, shell, "old").unwrap(), &edited);
            let upgraded = with_block(&edited, shell, "new").unwrap();
            prop_assert_eq!(without_block(&upgraded).unwrap(), profile);
        }
    }
}
