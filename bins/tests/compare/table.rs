//! The table of what Claude holds, against the lists that Claude Code itself has.

use std::collections::BTreeSet;
use std::path::PathBuf;

use regex_lite::Regex;
use serde_json::Value;
use switch_claude::args::SUBCOMMANDS;
use switch_claude::holds::{Arity, Request, Spec, Task, Tool};
use switch_testkit::{client, eventually, home, real_version, tool};

/// What the first group of `pattern` matches in `text`.
fn found(pattern: &str, text: &str) -> BTreeSet<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|it| it[1].to_owned()).collect()
}

/// `sample` is a name that shows that the list has been read at all.
#[track_caller]
fn assert_classified(names: &BTreeSet<String>, sample: &str, is_known: impl Fn(&str) -> bool) {
    assert!(names.contains(sample), "this Claude Code keeps the list elsewhere: {names:?}");
    let new: Vec<_> = names.iter().filter(|name| !is_known(name)).collect();
    assert!(new.is_empty(), "add these to crates/claude/src/holds/table.rs: {new:?}");
}

#[test]
fn every_tool_is_classified() {
    let Some(home) = home!().with_real_claude() else { return };
    home.sign_in(".claude", "work");
    home.trust(".claude", home.project());
    // Claude declares its tools to a mod, whether this login is offered them or not.
    home.write("mod/.claude-plugin/plugin.json", r#"{"name": "idle"}"#);
    home.write("mod/hooks/hooks.json", r#"{"modules": ["./register.js"]}"#);
    home.write("mod/hooks/register.js", "export const register = () => {}");
    let _screen = home.command("claude").arg("--plugin-dir").arg(home.join("mod")).screen();
    let path = home.join("mod/.claude-plugin/types/claude-code-tools/index.d.ts");
    let mut inputs = None;
    eventually("the declarations", || {
        let text = fs_err::read_to_string(&path).unwrap_or_default();
        inputs = text.split_once("interface BuiltinToolResults").map(|it| it.0.to_owned());
        inputs.is_some()
    });
    let is_known = |name: &str| Tool::of(name) != Tool::Unknown;
    assert_classified(&found(r#"(?m)^    "?([\w-]+)"?: "#, &inputs.unwrap()), "Artifact", is_known);

    let print = ["-p", "hello", "--verbose", "--output-format=stream-json", "--json-schema={}"];
    let frames = home.command("claude").args(print).run().stdout;
    let mut frames = frames.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let init = frames.find(|it| it["subtype"] == "init").unwrap();
    assert_classified(&serde_json::from_value(init["tools"].clone()).unwrap(), "Bash", is_known);
}

/// The cases of the compiled `switch` on a string that begins at the start of `code`, if one does.
/// That is their number, and then each one's length, its position, its text and at most one zero.
fn cases(code: &[u8]) -> Option<Vec<String>> {
    let (&count, mut rest) = code.split_first()?;
    let (mut names, mut positions) = (Vec::new(), BTreeSet::new());
    for _ in 0..count {
        let [length, position, after @ ..] = rest else { return None };
        let (name, after) = after.split_at_checked(usize::from(*length))?;
        if name.is_empty() || !name.iter().all(u8::is_ascii_graphic) {
            return None;
        }
        names.push(String::from_utf8_lossy(name).into_owned());
        positions.insert(*position);
        rest = after.strip_prefix(&[0]).unwrap_or(after);
    }
    positions.into_iter().eq(0..count).then_some(names)
}

/// No interface lists the kinds of task, but the program has a `switch` over all of them.
#[test]
fn every_kind_of_task_is_classified() {
    const SAMPLE: &str = "in_process_teammate";
    let Some(program) = tool("claude") else { return };
    let grep = ["--text", "--byte-offset", "--only-matching", "--fixed-strings", SAMPLE];
    let home = home!();
    let places = home.command("grep").env("LC_ALL", "C").args(grep).arg(&program).run().ok().stdout;
    let code = fs_err::read(program).unwrap();
    let mut kinds = BTreeSet::new();
    for place in found(r"(\d+):", &places) {
        let place: usize = place.parse().unwrap();
        let switches = (place - 512..place).filter_map(|start| cases(&code[start..]));
        kinds.extend(switches.filter(|names| names.iter().any(|it| it == SAMPLE)).flatten());
    }
    assert_classified(&kinds, "mcp_task", |name| Task::of(name) != Task::Unknown);
}

/// A file of the Agent SDK that was released with the Claude Code under test.
fn sdk_file(name: &str) -> Option<String> {
    tool("claude")?;
    let fetched = std::env::var_os("SWITCHCTL_SDK").map(PathBuf::from);
    let prefix = fetched.or_else(|| client("npm-claude-agent-sdk"))?;
    let package = prefix.join("node_modules/@anthropic-ai/claude-agent-sdk");
    let read = |name| fs_err::read_to_string(package.join(name)).unwrap();
    let manifest: Value = serde_json::from_str(&read("package.json")).unwrap();
    assert_eq!(manifest["claudeCodeVersion"], real_version(), "pin the SDK of this Claude Code");
    Some(read(name))
}

/// The `length` bytes or so from each `text` on. A pattern is too slow for all of a large file.
fn excerpts(file: &str, text: &str, length: usize) -> String {
    let excerpt = |(at, _)| &file[at..file.floor_char_boundary(at + length)];
    Vec::from_iter(file.match_indices(text).map(excerpt)).join("\n")
}

#[test]
fn every_control_request_is_classified() {
    let Some((code, types)) = sdk_file("sdk.mjs").zip(sdk_file("sdk.d.ts")) else { return };
    let is_known = |name: &str| Request::of(name) != Request::Unknown;
    let sent = found(r#"\(\{subtype:"(\w+)""#, &excerpts(&code, "({subtype:", 80));
    assert_classified(&sent, "claim_session", is_known);

    let union = excerpts(&types, "type SDKControlRequestInner =", 8000);
    let mut declared = BTreeSet::new();
    for name in found(r"[=|] (\w+)", union.split(';').next().unwrap()) {
        let body = types.split_once(&format!("type {name} =")).unwrap().1;
        let subtype = body.split_once("subtype: '").unwrap().1.split('\'').next().unwrap();
        declared.insert(subtype.to_owned());
    }
    let from_claude = ["can_use_tool", "elicitation", "hook_callback", "request_user_dialog"];
    assert_classified(&declared, "initialize", |name| {
        is_known(name) || from_claude.contains(&name)
    });
}

#[test]
fn every_option_that_the_sdk_passes_is_classified() {
    let Some(code) = sdk_file("sdk.mjs") else { return };
    let passed = found(r#"push\([^"]{0,30}"(--[a-zA-Z-]+)["=]"#, &excerpts(&code, "push(", 90));
    assert_classified(&passed, "--session-mirror", |name| Spec::named(name).is_some());
}

#[test]
fn every_option_in_the_help_is_classified() {
    let Some(home) = home!().with_real_claude() else { return };
    let help = home.command("claude").arg("--help").run().ok().stdout;
    let (options, commands) =
        help.split_once("\nOptions:\n").unwrap().1.split_once("\nCommands:\n").unwrap();
    let heads = |text: &str| -> Vec<String> {
        let lines = text
            .lines()
            .filter_map(|line| line.strip_prefix("  "))
            .filter(|line| !line.starts_with(' '));
        lines.map(|line| line.split("  ").next().unwrap().to_owned()).collect()
    };
    assert!(heads(options).len() > 50);
    for head in heads(options) {
        let arity = match head.split_once(['<', '[']) {
            None => Arity::Flag,
            Some((_, value)) if value.contains("...") => Arity::Many,
            Some(_) if head.contains('[') => Arity::Optional,
            Some(_) => Arity::One,
        };
        for name in head.split([' ', ',']).filter(|word| word.starts_with('-')) {
            assert_eq!(Spec::named(name).map(|spec| spec.arity), Some(arity), "{head}");
        }
    }
    for head in heads(commands).iter().filter(|head| !head.is_empty()) {
        assert!(
            head.split(' ').next().unwrap().split('|').all(|name| SUBCOMMANDS.contains(&name)),
            "{head}"
        );
    }
}
