//! The marked block in a profile.

use std::ops::Range;

use crate::encoding::{Encoding, decode};
use crate::{Error, Shell};

const BEGIN: &str = "# >>> claude-switch >>>";
const END: &str = "# <<< claude-switch <<<";

/// Kept in the block, so that removing it needs no other record to restore the file exactly.
const ENDED_A_LINE: &str = "# (The last line above had no line end.)";

fn has_line(content: &[u8], wanted: &str) -> bool {
    content.split(|&byte| byte == b'\n').any(|line| line.trim_ascii() == wanted.as_bytes())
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

/// The two comment lines around one program's block. The default is switchctl's.
///
/// ```
/// use switch_profile::{Markers, Shell};
///
/// let markers = Markers::new("# >>> my-tool >>>", "# <<< my-tool <<<")?;
/// let edited = markers.with_block(b"", Shell::Bash, ". ~/.my-tool")?;
/// assert_eq!(edited, b"# >>> my-tool >>>\n. ~/.my-tool\n# <<< my-tool <<<\n");
/// assert_eq!(markers.without_block(&edited)?, b"");
/// # Ok::<(), switch_profile::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Markers {
    begin: String,
    end: String,
}

impl Default for Markers {
    fn default() -> Self {
        Self { begin: BEGIN.to_owned(), end: END.to_owned() }
    }
}

impl Markers {
    /// A block from the line `begin` to the line `end`, which must be two different comments.
    pub fn new(begin: &str, end: &str) -> Result<Self, Error> {
        let (begin, end) = (begin.trim_ascii(), end.trim_ascii());
        for line in [begin, end] {
            let is_comment = line.starts_with('#') && !line.contains(char::is_control);
            if !is_comment || line == ENDED_A_LINE || begin == end {
                return Err(Error::Marker(line.to_owned()));
            }
        }
        Ok(Self { begin: begin.to_owned(), end: end.to_owned() })
    }

    /// `profile` with one block that holds `line`: where the first block was, or else at the end.
    ///
    /// Its encoding and all its other bytes stay. A profile that the edit would break is an error.
    pub fn with_block(&self, profile: &[u8], shell: Shell, line: &str) -> Result<Vec<u8>, Error> {
        let (encoding, mut content) = decode(profile)?;
        if matches!(encoding, Encoding::Utf16 { .. }) && shell != Shell::PowerShell {
            return Err(Error::Encoding("UTF-16, which only PowerShell reads"));
        }
        let signed = has_line(&content, "# SIG # Begin signature block");
        let mut found = self.blocks(&content)?.into_iter();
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
        let lines = [
            Some(self.begin.as_str()),
            ended_a_line.then_some(ENDED_A_LINE),
            Some(line),
            Some(self.end.as_str()),
        ];
        content.splice(
            place,
            lines.into_iter().flatten().flat_map(|it| it.bytes().chain(eol.bytes())),
        );

        let edited = encoding.encode(&content);
        if signed && edited != profile { Err(Error::Signed) } else { Ok(edited) }
    }

    /// `profile` with no block. This undoes [`Markers::with_block`] byte for byte.
    pub fn without_block(&self, profile: &[u8]) -> Result<Vec<u8>, Error> {
        let (encoding, mut content) = decode(profile)?;
        self.blocks(&content)?.into_iter().rev().for_each(|block| cut(&mut content, block));
        Ok(encoding.encode(&content))
    }

    /// Where each block is, from the start of its first line to the end of its last.
    fn blocks(&self, content: &[u8]) -> Result<Vec<Range<usize>>, Error> {
        let mut found = Vec::new();
        let mut open = None;
        let mut offset = 0;
        for (number, line) in (1..).zip(content.split_inclusive(|&byte| byte == b'\n')) {
            if line.trim_ascii() == self.begin.as_bytes() {
                if let Some((unclosed, _)) = open.replace((number, offset)) {
                    return Err(Error::Unbalanced(unclosed));
                }
            } else if line.trim_ascii() == self.end.as_bytes() {
                let (_, start) = open.take().ok_or(Error::Unbalanced(number))?;
                found.push(start..offset + line.len());
            }
            offset += line.len();
        }
        open.map_or(Ok(found), |(unclosed, _)| Err(Error::Unbalanced(unclosed)))
    }
}

/// [`Markers::with_block`] with switchctl's markers.
pub fn with_block(profile: &[u8], shell: Shell, line: &str) -> Result<Vec<u8>, Error> {
    Markers::default().with_block(profile, shell, line)
}

/// [`Markers::without_block`] with switchctl's markers.
pub fn without_block(profile: &[u8]) -> Result<Vec<u8>, Error> {
    Markers::default().without_block(profile)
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
    fn blocks_with_different_markers_leave_each_other_alone() {
        let theirs = Markers::new("# a {", "# } a").unwrap();
        let ours = insert("mine\n");
        let both = theirs.with_block(ours.as_bytes(), Shell::Bash, "theirs").unwrap();
        assert_eq!(without_block(&both).unwrap(), b"mine\n\n# a {\ntheirs\n# } a\n");
        assert_eq!(theirs.without_block(&both).unwrap(), ours.as_bytes());
    }

    #[test]
    fn markers_that_would_run_or_could_not_be_told_apart_are_refused() {
        for (begin, end) in [("begin", "# b"), ("# a", "# b\nrm x"), ("# a", "# a "), ("", "#")] {
            assert!(matches!(Markers::new(begin, end), Err(Error::Marker(_))), "{begin} {end}");
        }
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
