//! `find`.

use serde_json::{Value, json};
use switch_testkit::Home;

use crate::rig::*;

fn hits(home: &Home, words: &str) -> Vec<Value> {
    let json = home.switchctl(["find", "--json"].into_iter().chain(words.split(' '))).ok().json();
    json["hits"].as_array().unwrap().clone()
}

#[test]
fn every_accounts_titles_and_prompts_are_searched_newest_first() {
    let mut home = two_accounts();
    home.set_env("TZ", "JST-9");
    add_client(&home);
    let folder = home.mkdir("sam's app");
    let mut oldest = Transcript::in_folder(
        &home,
        (".claude-client", "sam's app"),
        1,
        "2026-11-01T09:00:00Z".parse().unwrap(),
    );
    oldest.cwd.push("src");
    oldest.prompt("first\nthe ÉLAN \"Walrus\" parser\u{1b}[2J\nlast");
    Transcript::new(&home, 2, ago(5)).title("A parser for a walrus").prompt("hello").on("work");
    Transcript::new(&home, 3, ago(3))
        .on("work")
        .prompt("walrus parser")
        .on("personal")
        .prompt("parser, walrus");
    Transcript::new(&home, 4, ago(1)).prompt("walrus").prompt("parser");

    let found = hits(&home, "WALRUS parser");
    let each =
        |key: &str| Vec::from_iter(found.iter().map(|hit| hit[key].as_str().unwrap().to_owned()));
    assert_eq!(each("conversation"), [id(3), id(2), id(1)]);
    assert_eq!(each("account"), ["personal", "work", "client"]);
    assert_eq!(each("line")[..2], ["parser, walrus", "A parser for a walrus"]);
    let command = format!("cd \"{folder}\" && claude-client --resume {}", id(1));
    let expected = format!(
        "client  ~/sam's app  2026-11-01 18:00\n  the ÉLAN \"Walrus\" parser\\u{{1b}}[2J\n  {command}\n"
    );
    assert_eq!(home.switchctl(["find", "élan", "\"walrus\""]).ok().stdout, expected);
    home.switchctl(["find", "narwhal"]).ok().says("No title or prompt has narwhal");
}

#[test]
fn only_what_was_typed_is_found() {
    let home = two_accounts();
    let mut one = Transcript::new(&home, 1, ago(3));
    let user =
        |content: Value| json!({"type": "user", "message": {"role": "user", "content": content}});
    one.line(user(json!([{"type": "tool_result", "content": "secret"}]))).reply(1);
    one.line(json!({"type": "user", "isMeta": true, "message": {"content": "secret"}}));
    one.line(json!({"type": "user", "isCompactSummary": true, "message": {"content": "secret"}}));
    one.prompt("<task-notification>secret").beside("agent-a.jsonl").prompt("secret");
    one.line(user(json!([{"type": "image", "source": {"data": "secret".repeat(50_000)}}, {"type": "text", "text": "pasted"}])));
    one.line(
        json!({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "queued"}}),
    );
    one.prompt("<command-name>/bake</command-name>\n<command-args>quince</command-args>");
    one.prompt(&format!("{} needle {}", "é".repeat(5000), "x".repeat(5000)));
    let lines = |word| {
        Vec::from_iter(hits(&home, word).iter().map(|hit| hit["line"].as_str().unwrap().to_owned()))
    };
    assert_eq!(
        ["secret", "pasted", "queued", "quince"].map(lines),
        [&[][..], &["pasted"], &["queued"], &["/bake quince"]]
    );
    let long = lines("needle").remove(0);
    assert!(long.contains(" needle ") && long.len() < 300, "{long}");
}
