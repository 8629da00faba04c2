//! A profile's encoding, which an edit keeps.
//!
//! Our lines are ASCII wherever they can be, so any encoding that extends ASCII is edited as bytes.
//! UTF-16, which Windows PowerShell writes by default, is the one that needs converting.

use crate::Error;

const UTF8_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    Bytes { mark: &'static [u8] },
    Utf16 { little_endian: bool },
}

/// A profile's encoding, and its content without the byte order mark.
pub(crate) fn decode(bytes: &[u8]) -> Result<(Encoding, Vec<u8>), Error> {
    let (encoding, content) = match bytes {
        [first @ 0xff, 0xfe, rest @ ..] | [first @ 0xfe, 0xff, rest @ ..] => {
            let little_endian = *first == 0xff;
            let unit = if little_endian { u16::from_le_bytes } else { u16::from_be_bytes };
            let (pairs, odd) = rest.as_chunks();
            let text =
                char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<String, _>>();
            let text =
                text.ok().filter(|_| odd.is_empty()).ok_or(Error::Encoding("damaged UTF-16"))?;
            (Encoding::Utf16 { little_endian }, text.into_bytes())
        }
        _ => {
            let mark = if bytes.starts_with(UTF8_MARK) { UTF8_MARK } else { &[] };
            (Encoding::Bytes { mark }, bytes[mark.len()..].to_vec())
        }
    };
    if content.contains(&0) {
        return Err(Error::Encoding("not plain text (it holds NUL bytes)"));
    }
    Ok((encoding, content))
}

impl Encoding {
    pub(crate) fn encode(self, content: &[u8]) -> Vec<u8> {
        match self {
            Self::Bytes { mark } => [mark, content].concat(),
            Self::Utf16 { little_endian } => {
                let pair = if little_endian { u16::to_le_bytes } else { u16::to_be_bytes };
                format!("\u{feff}{}", String::from_utf8_lossy(content))
                    .encode_utf16()
                    .flat_map(pair)
                    .collect()
            }
        }
    }
}

/// A file's bytes as text to show or search: UTF-16 is converted, a byte order mark is dropped, and
/// what is not valid becomes U+FFFD.
pub fn text(bytes: &[u8]) -> String {
    let decoded = decode(bytes).ok();
    String::from_utf8_lossy(decoded.as_ref().map_or(bytes, |(_, content)| content)).into_owned()
}
