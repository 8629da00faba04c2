//! Reading Claude's JSON so that one field that changes shape does not cost us the others.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

/// A field's value, or its default if it has another shape than we know.
pub(crate) fn or_default<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    let raw = <&RawValue>::deserialize(deserializer)?;
    Ok(serde_json::from_str(raw.get()).unwrap_or_default())
}

/// The first 64 KiB or so of the JSON string `raw`, if it is one. The whole may be too long to copy.
pub(crate) fn start_of(raw: &RawValue) -> Option<String> {
    const LONGEST: usize = 64 << 10;
    /// The length of an escaped pair of surrogates, inside which no cut can be made.
    const LONGEST_ESCAPE: usize = 12;
    let text = raw.get();
    if text.len() <= LONGEST {
        return serde_json::from_str(text).ok();
    }
    let mut cuts = LONGEST - LONGEST_ESCAPE..=LONGEST;
    cuts.find_map(|end| serde_json::from_str(&format!("{}\"", text.get(..end)?)).ok())
}

/// An object whose keys are not all known beforehand.
pub(crate) type Fields = BTreeMap<String, serde_json::Value>;

/// Takes a field out, or gives its default if it is missing or has another shape than we know.
pub(crate) fn take<T: DeserializeOwned + Default>(fields: &mut Fields, key: &str) -> T {
    fields.remove(key).and_then(|value| serde_json::from_value(value).ok()).unwrap_or_default()
}

/// `bytes` without the mark that some editors put first.
pub(crate) fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes)
}

#[test]
fn a_long_string_is_cut_between_its_characters_however_they_are_written() {
    for (written, read) in [("é", 'é'), (r"\n", '\n'), (r"\ud83e\udd80", '🦀')] {
        for offset in 0..12 {
            let json = format!("\"{}{}\"", "/".repeat(offset), written.repeat(40_000));
            let start = start_of(&RawValue::from_string(json).unwrap()).unwrap();
            assert!(start.len() < 64 << 10 && start.ends_with(read), "{written} at {offset}");
        }
    }
}
