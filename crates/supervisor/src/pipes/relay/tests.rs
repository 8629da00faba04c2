use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;

const LIMIT: &str = include_str!("../../../../../fixtures/claude/stream-limit-mid-task.jsonl");
const RESUMED: &str =
    include_str!("../../../../../fixtures/claude/stream-resume-empty-message.jsonl");
/// The ids of the message in each.
const THEIRS: &str = "984f591b-54a6-47b5-987c-827f21dd0a77";
const OURS: &str = "15b87e09-e3cd-4a08-a144-eb3b06f58121";

fn frames(bytes: &mut Vec<u8>) -> Vec<Value> {
    let bytes = std::mem::take(bytes);
    serde_json::Deserializer::from_slice(&bytes).into_iter().map(Result::unwrap).collect()
}

fn say(relay: &mut Relay, frame: Value) {
    relay.hear_client(format!("{frame}\n").into());
    relay.pump(Gate::Open);
}

fn play(relay: &mut Relay, stream: &str) {
    stream.lines().for_each(|line| relay.hear_claude(format!("{line}\n").into(), true));
}

/// A relay whose next Claude has been told to carry on, and the id of that message.
fn retrying() -> (Relay, String) {
    let mut relay = Relay::default();
    say(&mut relay, json!({"type": "user", "uuid": THEIRS}));
    play(&mut relay, LIMIT);
    relay.leave();
    relay.lose_claude();
    relay.arrive(Arrival::default());
    let mode = frames(&mut relay.to_claude).remove(0);
    assert_eq!(mode["request"]["mode"], "default");
    let answer =
        json!({"type": "control_response", "response": {"request_id": mode["request_id"]}});
    play(&mut relay, &answer.to_string());
    relay.carry_on(None);
    let id = frames(&mut relay.to_claude)[0]["uuid"].as_str().unwrap().to_owned();
    (relay, id)
}

fn results(frames: &[Value]) -> Vec<&Value> {
    frames.iter().filter(|frame| frame["type"] == "result").collect()
}

#[test]
fn two_limits_in_one_turn_leave_one_turn() {
    let (mut relay, id) = retrying();
    play(&mut relay, &LIMIT.replace(THEIRS, &id));
    relay.carry_on(None);
    let last = frames(&mut relay.to_claude)[0]["uuid"].as_str().unwrap().to_owned();
    let (_, resumed) = RESUMED.split_once('\n').unwrap();
    play(&mut relay, &resumed.replace(OURS, &last));

    let text = String::from_utf8(relay.to_client.clone()).unwrap();
    for unseen in [&id, &last, "hit your", "cancelled", "supersedes"] {
        assert!(!text.contains(unseen), "{unseen} in {text}");
    }
    for once in ["\"init\"", "\"idle\"", "isReplay", "\"state\":\"completed\""] {
        assert_eq!(text.matches(once).count(), 1, "{once} in {text}");
    }
    let frames = frames(&mut relay.to_client);
    let [result] = results(&frames)[..] else { panic!("{text}") };
    assert_eq!(result["user_message_uuids"], json!([THEIRS]));
    assert_eq!((&result["num_turns"], &result["usage"]["input_tokens"]), (&json!(3), &json!(3000)));
}

#[test]
fn a_refusal_to_carry_on_leaves_the_limit_to_be_shown() {
    let (mut relay, _) = retrying();
    play(&mut relay, r#"{"type":"result","is_error":true,"errors":["not on this account"]}"#);
    assert!(
        relay
            .events
            .iter()
            .any(|it| matches!(it, Event::Complaint(it) if it == "not on this account"))
    );
    relay.give_up();
    let frames = frames(&mut relay.to_client);
    assert_eq!(
        Vec::from_iter(results(&frames).iter().map(|it| &it["api_error"])),
        ["usage_limit_reached"]
    );
}

#[test]
fn an_interrupt_ends_the_wait_for_another_account() {
    let mut relay = Relay::default();
    play(&mut relay, LIMIT);
    say(&mut relay, json!({"type": "user", "uuid": "next"}));
    assert!(relay.to_claude.is_empty() && results(&frames(&mut relay.to_client)).is_empty());
    say(&mut relay, json!({"type": "control_request", "request": {"subtype": "interrupt"}}));
    assert_eq!(results(&frames(&mut relay.to_client)).len(), 1);
}

#[test]
fn an_id_that_we_gave_a_message_does_not_reach_the_client() {
    let mut relay = Relay::default();
    say(&mut relay, json!({"type": "user"}));
    let id = frames(&mut relay.to_claude)[0]["uuid"].as_str().unwrap().to_owned();
    assert!(relay.is_busy());
    let turn =
        RESUMED.lines().filter(|line| !line.contains("isReplay") && !line.contains("control_"));
    turn.for_each(|line| play(&mut relay, &line.replace(OURS, &id)));
    let text = String::from_utf8(relay.to_client.clone()).unwrap();
    assert!(!relay.is_busy() && text.contains("tool finished") && !text.contains(&id), "{text}");
}

/// Frames that Claude or a client has written, damaged ones, unknown ones and noise.
fn lines(known: Vec<String>) -> impl Strategy<Value = Vec<Vec<u8>>> {
    let known = proptest::sample::select(known).prop_map(String::into_bytes);
    let line = prop_oneof![
        4 => known.clone(),
        1 => (known, any::<prop::sample::Index>()).prop_map(|(it, at)| it[..at.index(it.len())].to_vec()),
        1 => "[a-z_]{1,9}".prop_map(|kind| format!(r#"{{ "type": "x{kind}", "n": 1.0e3 }}"#).into_bytes()),
        1 => prop::collection::vec(11_u8.., 0..200),
        1 => Just(vec![b'x'; 100_000]),
    ];
    prop::collection::vec(line.prop_map(|line| [&line[..], b"\n"].concat()), 0..40)
}

fn of_claude(wanted: impl Fn(&&str) -> bool) -> Vec<String> {
    LIMIT.lines().chain(RESUMED.lines()).filter(wanted).map(str::to_owned).collect()
}

fn of_client() -> Vec<String> {
    let request = |subtype| json!({"type": "control_request", "request_id": "1", "request": {"subtype": subtype}});
    let frames = [
        json!({"type": "user", "uuid": THEIRS, "message": {"content": "switch on"}}),
        json!({"type": "control_response", "response": {"request_id": "2"}}),
        request("initialize"),
        request("interrupt"),
    ];
    frames.iter().map(Value::to_string).collect()
}

fn assert_transparent(client: &[Vec<u8>], claude: &[Vec<u8>], may_move: bool) {
    let mut relay = Relay::default();
    for at in 0..client.len().max(claude.len()) {
        client.get(at).into_iter().for_each(|line| relay.hear_client(line.clone()));
        relay.pump(Gate::Open);
        claude.get(at).into_iter().for_each(|line| relay.hear_claude(line.clone(), may_move));
    }
    assert!(relay.to_claude == client.concat() && relay.to_client == claude.concat());
}

proptest! {
    #[test]
    fn with_no_move_the_output_is_the_input(
        client in lines(of_client()),
        anything in lines(of_claude(|_| true)),
        no_limit in lines(of_claude(|line| !line.contains(r#"_info":{"status":"rejected"#) && !line.contains("usage_limit"))),
    ) {
        assert_transparent(&client, &anything, false);
        assert_transparent(&client, &no_limit, true);
    }
}

/// The client makes `request`, and Claude accepts it.
fn set(relay: &mut Relay, request: Value) {
    say(relay, json!({"type": "control_request", "request_id": "1", "request": request}));
    play(relay, r#"{"type":"control_response","response":{"request_id":"1"}}"#);
}

/// Claude asks for a permission, and the client gives this answer.
fn permit(relay: &mut Relay, answer: Value) {
    play(relay, r#"{"type":"control_request","request_id":"2"}"#);
    let response = json!({"request_id": "2", "response": answer});
    say(relay, json!({"type": "control_response", "response": response}));
}

/// The requests that the next Claude gets, and accepts.
fn replayed(relay: &mut Relay) -> Vec<Value> {
    relay.leave();
    relay.lose_claude();
    relay.arrive(Arrival::default());
    let mut requests = Vec::new();
    while let Some(mut frame) = frames(&mut relay.to_claude).pop() {
        let response = json!({"request_id": frame["request_id"]});
        play(relay, &json!({"type": "control_response", "response": response}).to_string());
        requests.push(frame["request"].take());
    }
    requests
}

#[test]
fn every_request_is_made_again_unless_it_is_known_to_pass_or_was_undone() {
    let toggle = |name, on| json!({"subtype": "mcp_toggle", "serverName": name, "enabled": on});
    let servers = |servers| json!({"subtype": "mcp_set_servers", "servers": servers});
    let flags = |settings| json!({"subtype": "apply_flag_settings", "settings": settings});
    let [initialize, unknown, query, action] =
        ["initialize", "forbid_the_network", "get_anything", "rewind_files"]
            .map(|name| json!({"subtype": name}));
    let mut relay = Relay::default();
    for request in [
        initialize.clone(),
        servers(json!({"a": {}, "b": {}})),
        toggle("a", true),
        toggle("b", false),
        query,
        unknown.clone(),
        unknown.clone(),
        action,
        toggle("a", false),
        flags(json!({"language": "Sami", "model": "opus"})),
        servers(json!({"a": {}})),
    ] {
        set(&mut relay, request);
    }
    let settings = flags(json!({"language": "Sami"}));
    let expected = [initialize, settings, servers(json!({"a": {}})), toggle("a", false), unknown];
    assert_eq!(replayed(&mut relay), expected);
    assert_eq!((relay.changed_model(), relay.unrepeatable()), (Some("opus"), None));
    set(&mut relay, json!({"subtype": "claim_session", "novel": 1}));
    assert_eq!(relay.unrepeatable(), Some("`novel` in its claim of a spare"));
}

#[test]
fn a_rule_from_a_hooks_answer_is_carried_until_the_client_takes_it_back() {
    let answer = |behavior, kind| {
        let rules = json!([{"toolName": "Bash"}]);
        let update =
            json!({"type": kind, "behavior": "ask", "destination": "session", "rules": rules});
        json!({"behavior": behavior, "updatedPermissions": [update]})
    };
    let mut relay = Relay::default();
    permit(&mut relay, json!({"hookSpecificOutput": {"decision": answer("allow", "addRules")}}));
    permit(&mut relay, answer("deny", "removeRules"));
    assert_eq!(replayed(&mut relay)[0]["settings"], json!({"permissions": {"ask": ["Bash"]}}));
    permit(&mut relay, answer("allow", "removeRules"));
    assert_eq!(
        frames(&mut relay.to_claude)[1]["request"]["settings"],
        json!({"permissions": null})
    );
}
