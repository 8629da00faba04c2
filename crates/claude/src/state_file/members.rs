//! Skimming one object of a large file.

use std::borrow::Cow;
use std::collections::HashMap;

use serde_json::value::RawValue;

/// The members of `object`, with their values unparsed.
pub(super) fn members(object: &str) -> serde_json::Result<HashMap<Cow<'_, str>, &RawValue>> {
    serde_json::from_str(object.trim_start_matches('\u{feff}'))
}
