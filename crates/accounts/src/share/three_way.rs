//! Joining two versions of a file that have both changed since they were the same.

use serde_json::{Map, Value};
use switch_files::JsonText;

/// What two versions come to.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Joined {
    pub(super) bytes: Vec<u8>,
    /// It has every change of both. If not, the version that gave way is named here.
    pub(super) loser: Option<Side>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    Older,
    Newer,
}

/// Joins JSON objects by key and their lists as sets, and text where both only added to its end.
/// Where they disagree the newer one counts, unless it has stopped being JSON.
pub(super) fn join(common: &[u8], older: &[u8], newer: &[u8]) -> Joined {
    let whole = |bytes: &[u8]| Joined { bytes: bytes.to_vec(), loser: None };
    if older == common || older == newer {
        return whole(newer);
    } else if newer == common {
        return whole(older);
    }
    match [common, older, newer].map(object) {
        [common, Some(old), Some(new)] => {
            let mut text = JsonText::new(String::from_utf8_lossy(newer));
            let is_whole = join_objects(&mut text, "", &common.unwrap_or_default(), &old, &new);
            Joined { bytes: text.as_str().into(), loser: (!is_whole).then_some(Side::Older) }
        }
        [_, Some(_), None] => Joined { bytes: older.to_vec(), loser: Some(Side::Newer) },
        [None, None, None] if ends_a_line(common) && ends_a_line(older) => {
            match (older.starts_with(common), newer.strip_prefix(common)) {
                _ if newer.starts_with(older) && older.starts_with(common) => whole(newer),
                (true, Some(added)) => whole(&[older, added].concat()),
                _ => Joined { bytes: newer.to_vec(), loser: Some(Side::Older) },
            }
        }
        _ => Joined { bytes: newer.to_vec(), loser: Some(Side::Older) },
    }
}

fn ends_a_line(text: &[u8]) -> bool {
    text.last().is_none_or(|&last| last == b'\n')
}

type Object = Map<String, Value>;

fn object(bytes: &[u8]) -> Option<Object> {
    serde_json::from_str(str::from_utf8(bytes).ok()?.trim_start_matches('\u{feff}')).ok()
}

/// Makes the changes from `common` to `old` in `text`, which has `new` at `pointer`. Returns
/// whether all of them could be made.
fn join_objects(
    text: &mut JsonText,
    pointer: &str,
    common: &Object,
    old: &Object,
    new: &Object,
) -> bool {
    let mut is_whole = true;
    for key in old.keys().chain(common.keys().filter(|key| !old.contains_key(*key))) {
        let pointer = format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"));
        let [common, old, new] = [common, old, new].map(|it| it.get(key));
        let all_are = |is_kind: fn(&Value) -> bool| [old, new].into_iter().flatten().all(is_kind);
        if old == common || old == new {
            continue;
        } else if new == common {
            match old {
                Some(value) => text.set(&pointer, value.clone()),
                None => text.remove(&pointer),
            }
        } else if all_are(Value::is_object) {
            let [common, old, new] = [common, old, new]
                .map(|it| it.and_then(Value::as_object).cloned().unwrap_or_default());
            is_whole &= join_objects(text, &pointer, &common, &old, &new);
        } else if all_are(Value::is_array) {
            let [common, old, mut new] = [common, old, new]
                .map(|it| it.and_then(Value::as_array).cloned().unwrap_or_default());
            new.retain(|it| old.contains(it) || !common.contains(it));
            let is_added = |it: &&Value| !common.contains(it) && !new.contains(it);
            let added: Vec<_> = old.iter().filter(is_added).cloned().collect();
            text.set(&pointer, [new, added].concat().into());
        } else {
            is_whole = false;
        }
    }
    is_whole
}

#[cfg(test)]
mod tests {
    use super::*;

    fn joined(common: &str, older: &str, newer: &str) -> (String, Option<Side>) {
        let Joined { bytes, loser } = join(common.as_bytes(), older.as_bytes(), newer.as_bytes());
        (String::from_utf8(bytes).unwrap(), loser)
    }

    #[test]
    fn lists_get_what_either_added_and_lose_what_either_removed() {
        let [common, older, newer] = [r#""a","b""#, r#""b","c""#, r#""a","b","d""#]
            .map(|rules| format!(r#"{{"p/q":{{"deny":[{rules}]}}}}"#));
        let expected = r#"{"p/q":{"deny":["b","d","c"]}}"#;
        assert_eq!(joined(&common, &older, &newer), (expected.into(), None));
    }

    #[test]
    fn a_rule_outlives_the_removal_of_the_object_that_it_was_added_to() {
        let (common, added) = (r#"{"p":{"deny":["a"]}}"#, r#"{"p":{"deny":["a","b"]}}"#);
        for (older, newer) in [(added, "{}"), ("{}", added)] {
            let (text, loser) = joined(common, older, newer);
            assert_eq!((JsonText::new(text).get("/p/deny"), loser), (["b"].into(), None));
        }
    }

    #[test]
    fn the_newer_value_counts_and_its_layout_stays() {
        let newer = "\u{feff}{\r\n\t\"a\": 3\r\n}";
        let expected = "\u{feff}{\r\n\t\"a\": 3,\r\n\t\"b\": 1\r\n}";
        let found = joined(r#"{"a":1}"#, r#"{"a":2,"b":1}"#, newer);
        assert_eq!(found, (expected.into(), Some(Side::Older)));
    }

    #[test]
    fn a_broken_version_gives_way_to_a_whole_one() {
        assert_eq!(joined("{}", r#"{"a":1}"#, "{,"), (r#"{"a":1}"#.into(), Some(Side::Newer)));
    }

    #[test]
    fn text_is_joined_only_where_both_added_lines() {
        assert_eq!(joined("a\n", "a\nb\n", "a\nc"), ("a\nb\nc".into(), None));
        assert_eq!(joined("a\n", "a\nb\n", "a\nb\nc\n"), ("a\nb\nc\n".into(), None));
        assert_eq!(joined("a\n", "b\n", "a\nc\n"), ("a\nc\n".into(), Some(Side::Older)));
    }
}
