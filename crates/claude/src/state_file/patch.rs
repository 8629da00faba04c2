//! Changing a few keys of a JSON object, and none of its other bytes.

use std::borrow::Cow;
use std::collections::HashMap;

use serde_json::Value;
use serde_json::value::RawValue;

/// The members of `object`, with their values unparsed.
pub(super) fn members(object: &str) -> serde_json::Result<HashMap<Cow<'_, str>, &RawValue>> {
    serde_json::from_str(object.trim_start_matches('\u{feff}'))
}

/// The JSON text `object` with `patch` merged into it. Objects merge, a null removes its key, and
/// any other value replaces what is there. An inner object that loses its last key goes too.
pub fn patched(object: &str, patch: &Value) -> serde_json::Result<String> {
    let present = members(object)?;
    let mut in_order: Vec<_> = present.iter().map(|(key, value)| (key, value.get())).collect();
    in_order.sort_by_key(|(_, value)| value.as_ptr());

    let inside = object.find('{').unwrap_or_default() + 1;
    let (mut kept, mut end, mut indent) = (Vec::new(), inside, "");
    for (key, old) in in_order {
        let start = old.as_ptr().addr() - object.as_ptr().addr();
        let label = &object[end..start];
        let label = label.trim_start().strip_prefix(',').unwrap_or(label);
        indent = &label[..label.len() - label.trim_start().len()];
        end = start + old.len();
        let new = match patch.get(key.as_ref()) {
            None => Cow::Borrowed(old),
            Some(Value::Null) => continue,
            Some(inner @ Value::Object(_)) if old.starts_with('{') => {
                let new = patched(old, inner)?;
                if new != old && new[1..].trim_start() == "}" {
                    continue;
                }
                new.into()
            }
            Some(value) => value.to_string().into(),
        };
        kept.push(format!("{label}{new}"));
    }
    for (key, value) in patch.as_object().into_iter().flatten() {
        if !value.is_null() && !present.contains_key(key.as_str()) {
            kept.push(format!("{indent}{}: {value}", Value::from(key.as_str())));
        }
    }
    Ok([&object[..inside], &kept.join(","), &object[end..]].concat())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_other_byte_stays() {
        let stored = "\u{feff}{\r\n\t\"n\": 1.0e3,\r\n\t\"\\u00e9\": {\"a\": false}\r\n}\r\n";
        assert_eq!(patched(stored, &json!({})).unwrap(), stored);
        assert_eq!(
            patched(stored, &json!({"é": {"a": true}, "new": 1})).unwrap(),
            "\u{feff}{\r\n\t\"n\": 1.0e3,\r\n\t\"\\u00e9\": {\"a\": true},\r\n\t\"new\": 1\r\n}\r\n"
        );
    }

    #[test]
    fn a_key_goes_with_its_comma_and_with_an_object_that_held_nothing_else() {
        let stored = r#"{"a": 1, "b": {"c": 2}, "d": {}}"#;
        assert_eq!(
            patched(stored, &json!({"a": null, "b": {"c": null}})).unwrap(),
            r#"{ "d": {}}"#
        );
        assert_eq!(patched(stored, &json!({"d": null})).unwrap(), r#"{"a": 1, "b": {"c": 2}}"#);
    }
}
