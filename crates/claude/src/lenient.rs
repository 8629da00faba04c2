//! Reading Claude's JSON so that one field that changes shape does not cost us the others.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};

/// A field's value, or its default if it has another shape than we know.
pub(crate) fn or_default<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: DeserializeOwned + Default,
{
    let raw = <&serde_json::value::RawValue>::deserialize(deserializer)?;
    Ok(serde_json::from_str(raw.get()).unwrap_or_default())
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
