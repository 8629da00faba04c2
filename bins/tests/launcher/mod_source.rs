//! The mod's source, as the real Claude Code judges it.

use std::collections::BTreeSet;

use serde_json::json;
use switch_testkit::home;

use crate::rig::*;

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../crates/claude/mod");

/// All that the mod may use. It may delay Claude's requests, but makes none, and the only program that
/// it starts is `cc-guard`, also under the name `cc-keeper`.
const ALLOWED: [(&str, &str); 5] = [
    (
        "hooks",
        "classic.SessionEnd classic.Stop classic.StopFailure command.run http.fetch http.fetch? prompt.autocomplete prompt.change prompt.edit prompt.submit session.append session.start session.state \
         state.set tool.call tool.check tool.run turn.complete turn.start turn.step ui.close ui.focus ui.key ui.render vcs.status",
    ),
    (
        "calls",
        "$.agent.limits $.agent.list $.clock.sleep $.command.list $.command.register $.command.run $.env.get $.env.set $.fs.exists $.fs.write $.process.close $.process.open $.process.read \
         $.process.run $.process.send $.process.spawn $.prompt.fill $.prompt.read $.prompt.submit \
         $.session.append $.session.cwd $.session.id $.session.info $.session.model $.session.send $.session.usage $.state.get \
         $.tool.call $.tool.check $.turn.abort $.ui.close $.ui.invalidate $.ui.log $.ui.open $.ui.place $.ui.resolve $.ui.status",
    ),
    (
        "env reads",
        "CLAUDE_CODE_RETRY_WATCHDOG CLAUDE_CODE_SHELL_PREFIX CLAUDE_JOB_DIR CLAUDE_SWITCH_END_NOTE CLAUDE_SWITCH_LEAVING CLAUDE_SWITCH_PIPES_RELAY CLAUDE_SWITCH_PREFIX CLAUDE_SWITCH_RELAY",
    ),
    (
        "env writes",
        "CLAUDE_CODE_SHELL_PREFIX CLAUDE_SWITCH_ANNOUNCED CLAUDE_SWITCH_END_NOTE CLAUDE_SWITCH_PIPES_RELAY CLAUDE_SWITCH_PREFIX",
    ),
    ("state reads", "engine.mode engine.plugins engine.rules engine.servers"),
];

#[test]
fn it_is_valid_and_uses_only_what_is_allowed() {
    let Some(home) = home!().with_real_claude() else { return };
    let report =
        home.command("claude").args(["plugin", "validate", "--strict", SOURCE]).run().ok().stdout;
    for (kind, allowed) in ALLOWED {
        let heading = format!("register.ts {kind}: ");
        // A long list takes several lines.
        let lines = report.lines().filter_map(|line| Some(line.split_once(&heading)?.1));
        let list = Vec::from_iter(lines).join(",").replace(r"\\{", "");
        // What is in brackets says how a name is used. A pattern's escaped one opens nothing.
        let mut depth = 0;
        let is_outside = |c: &char| {
            depth += i32::from(matches!(c, '(' | '{'));
            let is_outside = depth == 0;
            depth -= i32::from(matches!(c, ')' | '}'));
            is_outside
        };
        let outside: String = list.chars().filter(is_outside).collect();
        let used = BTreeSet::from_iter(outside.split(',').map(str::trim));
        assert_eq!(used, BTreeSet::from_iter(allowed.split_whitespace()), "{kind}");
    }
}

#[test]
fn its_own_tests_pass() {
    let Some(home) = home!().with_real_claude() else { return };
    home.command("claude").args(["plugin", "test", SOURCE]).run().ok().says(" 0 fail");
}

#[test]
fn a_request_that_it_has_held_is_what_claude_sends_without_it() {
    let Some(home) = real(Route::Mod, &["personal"]) else { return };
    let [with, without] = [true, false].map(|has_mod| {
        configure(&home, json!({"launcher": {"mod": has_mod}}));
        let prompt = format!("the mod is loaded: {has_mod}");
        talk(&home, &start(&home, "claude"), "work", &prompt);
        let mut request = wait_sent(&home, "work", &prompt);
        request.headers.retain(|name, _| name != "content-length" && !name.ends_with("-id"));
        let body = ["model", "max_tokens", "stream", "thinking", "tools"]
            .map(|key| request.body[key].clone());
        (request.host, request.path, request.headers, body)
    });
    assert!(with.2.contains_key("authorization"));
    assert_eq!(with, without);
}
