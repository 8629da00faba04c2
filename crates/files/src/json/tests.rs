use proptest::prelude::*;

use super::*;

fn edited(text: &str, edit: impl FnOnce(&mut JsonText)) -> String {
    let mut json = JsonText::new(text);
    edit(&mut json);
    json.to_string()
}

fn with(text: &str, pointer: &str) -> String {
    edited(text, |it| it.set(pointer, json!(1)))
}

#[test]
fn an_addition_follows_the_layout_around_it() {
    assert_eq!(with(r#"{"a":1.50}"#, "/b/0"), r#"{"a":1.50,"b":[1]}"#);
    assert_eq!(with("", "/b"), "{\n  \"b\": 1\n}\n");
    assert_eq!(with("// mine", "/b"), "// mine\n{\n  \"b\": 1\n}\n");
    assert_eq!(
        with("\u{feff}{\r\n\t\"é\": {}\r\n\r\n}", "/é/b/0"),
        "\u{feff}{\r\n\t\"é\": {\r\n\t\t\"b\": [\r\n\t\t\t1\r\n\t\t]\r\n\t}\r\n\r\n}"
    );
}

#[test]
fn a_key_is_found_however_it_is_written() {
    assert_eq!(with(r#"{"a":2,"a":3}"#, "/a"), r#"{"a":2,"a":1}"#);
    assert_eq!(with(r#"{"\u00e9/~": 2}"#, "/é~1~0"), r#"{"\u00e9/~": 1}"#);
    assert_eq!(with(r#"{x: '}"', 'a': 2}"#, "/a"), r#"{x: '}"', 'a': 1}"#);
    assert_eq!(with(r#"{"x": "\ud83d\\", "a": 2}"#, "/a"), r#"{"x": "\ud83d\\", "a": 1}"#);
}

#[test]
fn comments_stay_where_they_are() {
    let without = |text, pointer| edited(text, |it| it.remove(pointer));
    let (one, two) = ("{\n  \"a\": 2 // of a\n}", "{\n  \"a\": 2, // of a\n  \"b\": 1\n}");
    assert_eq!(with(one, "/b"), two);
    assert_eq!(without(two, "/b"), one);
    assert_eq!(
        without("{\n  // top\n  \"a\": 1,\n  \"b\": 2,\n}", "/a"),
        "{\n  // top\n  \"b\": 2,\n}"
    );
    assert_eq!(without("{// top\n\"a\": 1,}", "/a"), "{// top\n}");
    assert_eq!(with("{\"a\": 2, /* } */}", "/b"), "{\"a\": 2, /* } */\"b\":1,}");
}

#[test]
fn a_merge_leaves_every_other_byte() {
    let stored = "\u{feff}{\r\n\t\"n\": 1.0e3,\r\n\t\"\\u00e9\": {\"a\": false}\r\n}\r\n";
    assert_eq!(edited(stored, |it| it.merge(&json!({}))), stored);
    assert_eq!(
        edited(stored, |it| it.merge(&json!({"é": {"a": true}, "new": 1}))),
        "\u{feff}{\r\n\t\"n\": 1.0e3,\r\n\t\"\\u00e9\": {\"a\": true},\r\n\t\"new\": 1\r\n}\r\n"
    );
}

#[test]
fn a_key_goes_with_its_comma_and_with_an_object_that_held_nothing_else() {
    let merged = |patch| edited(r#"{"a": 1, "b": {"c": 2}, "d": {}}"#, |it| it.merge(&patch));
    assert_eq!(merged(json!({"a": null, "b": {"c": null}})), r#"{"d": {}}"#);
    assert_eq!(merged(json!({"d": null})), r#"{"a": 1, "b": {"c": 2}}"#);
}

proptest! {
    #[test]
    fn an_edit_changes_one_key_and_loses_no_comment(
        gaps in prop::collection::vec(prop::sample::select(&["", " ", "\r\n\t", "//#\n", "/*#*/"][..]), 10),
        count in 0..4_usize,
        key in "[abcd]",
        sets in any::<bool>(),
    ) {
        let member = |(at, key): (usize, &str)| format!("{}\"{key}\":{}[0]{}", gaps[3 * at], gaps[3 * at + 1].replace('#', ""), gaps[3 * at + 2]);
        let members: Vec<_> = ["a", "b", "c"].into_iter().take(count).enumerate().map(member).collect();
        let before = format!("{{{}{}}}", members.join(","), gaps[9]);
        let pointer = format!("/{key}");
        let after = edited(&before, |it| if sets { it.set(&pointer, json!(1)) } else { it.remove(&pointer) });

        let value = |text: &str| {
            let bare: String = Tokens::from(text, 0).map(|token| &text[token]).collect();
            serde_json::from_str::<Map<String, Value>>(&bare).unwrap()
        };
        let mut expected = value(&before);
        if sets { expected.insert(key, json!(1)) } else { expected.remove(&key) };
        prop_assert_eq!(value(&after), expected);
        prop_assert_eq!(after.matches('#').count(), before.matches('#').count());
    }

    #[test]
    fn no_text_makes_it_panic(text in r#"[{}\[\]",:'/*\\aé \n]{0,14}"#) {
        edited(&text, |it| it.set("/a/0", json!(1)));
        edited(&text, |it| it.remove("/a"));
    }
}
