//! The TypeScript SDK's session store and `listSessions`, which look at its own config dir.

use serde_json::json;

use crate::rig::{bind_to_a_client, log, real, with_sdk};

/// Begins a conversation, resumes it from the store, and prints the results and what is stored.
const TWO_TURNS: &str = r#"
    const sessionStore = new sdk.InMemorySessionStore();
    const say = async (prompt, resume) =>
      (await results(sdk.query({ prompt, options: { ...options, sessionStore, resume } })))[0];
    const first = await say("one");
    const second = await say("two", first.session_id);
    const stored = JSON.stringify(await sdk.getSessionMessages(first.session_id, { sessionStore }));
    const listed = (await sdk.listSessions({ sessionStore })).length;
    const replies = [first.result, second.result];
    console.log(JSON.stringify([replies, replies.map((it) => stored.includes(it)), listed]));"#;

#[test]
fn the_store_follows_a_move_and_a_stored_conversation_returns_to_its_account() {
    let Some(home) = real() else { return };
    home.mock().account("work", |it| it.reject("five_hour"));
    let Some(seen) = with_sdk(&home, &[], TWO_TURNS) else { return };
    let replies = ["[personal] heard: one", "[personal] heard: two"];
    assert_eq!(seen, json!([replies, [true, true], 1]), "{}", log(&home));
}

#[test]
fn an_isolated_account_fills_the_store_and_is_listed_from_its_own_dir() {
    let Some(home) = real() else { return };
    bind_to_a_client(&home, home.project().as_str());
    let Some(seen) = with_sdk(&home, &[], TWO_TURNS) else { return };
    assert_eq!(seen, json!([["[acme] heard: one", "[acme] heard: two"], [true, true], 1]));
    assert!(home.transcripts(".claude").is_empty());
    let list = "console.log((await sdk.listSessions({ dir: process.cwd() })).length)";
    assert_eq!(with_sdk(&home, &["switchctl", "exec", "acme", "--"], list), Some(json!(1)));
}
