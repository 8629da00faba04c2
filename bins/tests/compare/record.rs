//! All that a run has done, as lines of text that are the same from one run to the next.

use std::collections::BTreeMap;

use camino::Utf8Path;
use regex_lite::Regex;
use serde_json::Value;
use switch_testkit::{Entry, Home, Request, Tree};

use crate::hosts::Seen;
use crate::lived_in::{self, HOOKS, PROBES};
use crate::model::Model;
use crate::script::Play;

/// What is compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Aspect {
    /// The system prompt, the model and its settings, in each request.
    Setup,
    /// The tools that each request offers.
    Tools,
    /// The prompts, replies, calls and results in each request.
    Messages,
    /// What Claude adds to those. A repetition does not count.
    Reminders,
    /// How often each request was answered.
    Requests,
    /// The hooks that fired, which includes each time that Claude asked for permission.
    Hooks,
    /// Each command's folder and environment.
    Commands,
    /// The files of the project, the plan and the task list.
    Files,
    /// What a script or an SDK received.
    Received,
}

pub(crate) struct Record {
    /// The lines of each aspect, for each request, command or file that has them.
    pub(crate) lines: BTreeMap<(Aspect, String), Vec<String>>,
    /// What the user was shown.
    pub(crate) told: String,
    /// The input of each hook.
    pub(crate) hooks: Vec<Value>,
    /// The folders that Claude has made in `~/.claude`.
    pub(crate) folders: Vec<String>,
}

const UNORDERED: &str = "in any order";

/// What differs between any two runs, and what stands for it.
const RANDOM: &[(&str, &str)] = &[
    (r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "[UUID]"),
    (r"\b(toolu|msg|req)_\w+", "[ID]"),
    (r"127\.0\.0\.1:\d+", "[MOCK]"),
    (r"\d{4}-\d\d-\d\d(T[\d:.]+Z)?", "[DATE]"),
    (r"/plans/[\w-]+\.md", "/plans/[PLAN].md"),
    (r"^(TESTKIT_\w+|CLAUDE_PID|CLAUDE_CODE_MESSAGING_TOKEN)=.*", "$1"),
    (r"\b[0-9a-f]{32}\b", "[HASH]"),
    (r"\[(work|personal)\] heard", "heard"),
    (r"scheduled for [\d:]+ \(in \d+s\)", "scheduled for [TIME]"),
    (r"\[SESSION\]/tasks/", "[UUID]/tasks/"),
    (r"\[[0-9a-f]{6}\]|started \d+s ago|-[0-9a-f]{16}\b", "[NAME]"),
    (r"This session is [\w-]+", "This session is [NAME]"),
    (r"wf_[\w-]+", "[RUN]"),
    (r"\d+\.sock", "[PID].sock"),
    (r"\ba[0-9a-f]{16}\b", "[AGENT]"),
    (r"(duration_ms\W+)\d+", "$1[TIME]"),
];

/// Whether this field of a frame holds a time, the length of a text with one, or something random.
fn is_unsteady(field: &str) -> bool {
    let names = [
        "default_filename",
        "length",
        "request_id",
        "runId",
        "run_id",
        "scheduledFor",
        "timestamp",
        "uuid",
    ];
    let endings = ["At", "Ms", "Seconds", "_at", "_ms", "_time"];
    names.contains(&field) || endings.iter().any(|it| field.ends_with(it))
}

/// Claude reports a task's progress by the clock. Under policy, where the mod holds steps, it also
/// begins a tool's input with an empty piece.
fn is_filler(frame: &Value) -> bool {
    frame["subtype"] == "task_progress" || frame["event"]["delta"]["partial_json"] == ""
}

fn files_in(dir: &Utf8Path) -> Vec<(String, String)> {
    let text = |(path, entry)| match entry {
        Entry::File(_, bytes) => Some((path, String::from_utf8_lossy(&bytes).into_owned())),
        _ => None,
    };
    if dir.exists() { Tree::of(dir).0.into_iter().filter_map(text).collect() } else { Vec::new() }
}

fn hooks(home: &Home) -> Vec<Value> {
    let files = files_in(&home.root().join(HOOKS));
    files.iter().filter_map(|(_, text)| serde_json::from_str(text).ok()).collect()
}

pub(crate) fn forget_hooks(home: &Home) {
    fs_err::remove_dir_all(home.root().join(HOOKS)).unwrap();
    home.mkdir(home.root().join(HOOKS));
}

/// Whether the conversation's own turn has ended with the last words of `play`.
pub(crate) fn has_stopped(home: &Home, play: &Play) -> bool {
    let is_it = |hook: &Value| {
        hook["hook_event_name"] == "Stop" && hook["last_assistant_message"] == play.last_words()
    };
    hooks(home).iter().any(is_it)
}

impl Record {
    pub(crate) fn of(&self, aspect: Aspect) -> impl Iterator<Item = &str> {
        let lists = self.lines.iter().filter(move |((it, _), _)| *it == aspect);
        lists.flat_map(|(_, lines)| lines).map(String::as_str)
    }

    pub(crate) fn take(home: &Home, model: &Model, seen: Seen) -> Self {
        let hooks = hooks(home);
        let mut all: Vec<(Aspect, String, Vec<String>)> = Vec::new();
        let mut last_requests = BTreeMap::new();
        for (position, request) in model.answered() {
            let place = match position {
                Some((play, calls)) => format!("request {calls} of {play}"),
                None => "a request outside the script".to_owned(),
            };
            all.push((Aspect::Requests, String::new(), vec![place.clone()]));
            last_requests.insert(place, request);
        }
        for (place, request) in last_requests {
            let (reminders, messages): (Vec<_>, _) =
                messages(&request).into_iter().partition(|it| is_reminder(it));
            all.push((Aspect::Setup, place.clone(), setup(&request)));
            all.push((Aspect::Tools, place.clone(), tools(&request)));
            all.push((Aspect::Messages, place.clone(), messages));
            all.push((
                Aspect::Reminders,
                place,
                reminders.iter().flat_map(|it| steady_part(it)).collect(),
            ));
        }
        all.push((Aspect::Hooks, String::new(), hooks.iter().flat_map(hook).collect()));
        if seen.is_cut_short {
            all.push((
                Aspect::Requests,
                String::new(),
                vec!["no news of the background work".to_owned()],
            ));
        }
        let lines_of = |text: &str| text.lines().map(str::to_owned).collect();
        for (name, text) in files_in(&home.root().join(PROBES)) {
            all.push((Aspect::Commands, name, lines_of(&text)));
        }
        for (path, text) in files_in(home.project()) {
            if !path.split('/').any(|part| part == ".git") {
                all.push((Aspect::Files, path, lines_of(&text)));
            }
        }
        // The files that Claude keeps for the conversation are on the account that it is on.
        let dir =
            home.join(if home.exists(".claude-personal") { ".claude-personal" } else { ".claude" });
        for folder in ["plans", "tasks"] {
            for (path, text) in
                files_in(&dir.join(folder)).into_iter().filter(|it| !it.1.is_empty())
            {
                all.push((Aspect::Files, format!("/{folder}/{path}"), lines_of(&text)));
            }
        }
        for it in seen.received.iter().filter(|it| !is_filler(it)) {
            all.push((Aspect::Received, channel(it), frame(it)));
        }

        let mut steady = steadier(home, model, &hooks);
        let mut lines = BTreeMap::<_, Vec<String>>::new();
        for (aspect, place, texts) in all {
            let is_ordered = matches!(aspect, Aspect::Setup | Aspect::Messages | Aspect::Files)
                || (aspect == Aspect::Received && place != UNORDERED);
            let list = lines.entry((aspect, steady(&place))).or_default();
            list.extend(texts.iter().map(|text| steady(text)));
            if !is_ordered {
                list.sort();
            }
            if aspect == Aspect::Reminders {
                list.dedup();
            }
        }
        let dirs = home.join(".claude").read_dir_utf8().unwrap().flatten();
        let used = dirs.filter(|it| it.path().is_dir() && !lived_in::has_folder(it.file_name()));
        let folders = used.map(|it| it.file_name().to_owned()).collect();
        Self { lines, told: seen.told, hooks, folders }
    }
}

/// A function that takes what is random out of a text of this run's.
fn steadier(home: &Home, model: &Model, hooks: &[Value]) -> impl FnMut(&str) -> String + use<> {
    let scratch = home.root().file_name().unwrap().to_owned();
    let first = model.answered().remove(0).1;
    let session = first.headers["x-claude-code-session-id"].clone();
    let mut ids = BTreeMap::new();
    for hook in hooks {
        let tasks = hook["background_tasks"].as_array().into_iter().flatten().map(|it| &it["id"]);
        let made = ["backgroundTaskId", "taskId", "id"].map(|key| &hook["tool_response"][key]);
        let random =
            tasks.chain(made).filter_map(Value::as_str).filter(|id| (8..12).contains(&id.len()));
        ids.extend(random.map(|id| (id.to_owned(), "[TASK]".to_owned())));
    }
    for request in home.mock().turns() {
        let messages = request.body["messages"].as_array().unwrap().iter();
        for block in messages.filter_map(|it| it["content"].as_array()).flatten() {
            if let Some((id, name)) = block["id"].as_str().zip(block["name"].as_str()) {
                ids.insert(id.to_owned(), format!("[{name}]"));
            }
        }
    }
    let patterns: Vec<_> = RANDOM.iter().map(|(it, to)| (Regex::new(it).unwrap(), *to)).collect();
    let replace = move |text: &str| {
        let text = text.replace(&scratch, "[SCRATCH]").replace(&session, "[SESSION]");
        // That the account changes is the first of the known differences.
        let text = text.replace(".claude-personal", ".claude").replace("personal@", "work@");
        let text = ids.iter().fold(text, |text, (id, name)| text.replace(id, name));
        patterns.iter().fold(text, |text, (pattern, to)| pattern.replace_all(&text, *to).into())
    };
    // Each request repeats nearly all of the one before.
    let mut known = BTreeMap::new();
    move |text| known.entry(text.to_owned()).or_insert_with(|| replace(text)).clone()
}

fn setup(request: &Request) -> Vec<String> {
    let mut lines = Vec::new();
    for (key, value) in request.body.as_object().unwrap() {
        match key.as_str() {
            "messages" | "tools" | "metadata" => {}
            "safeguards" => leaves(key, value, &mut lines),
            "system" => lines.extend(blocks("system", value)),
            _ => lines.push(format!("{key}: {value}")),
        }
    }
    let betas = request.headers.get("anthropic-beta").into_iter().flat_map(|it| it.split(','));
    lines.extend(betas.map(|beta| format!("beta: {beta}")));
    lines
}

fn tools(request: &Request) -> Vec<String> {
    let mut lines = Vec::new();
    for tool in request.body["tools"].as_array().unwrap() {
        let name = tool["name"].as_str().unwrap();
        let description = tool["description"].as_str().unwrap_or_default();
        lines.extend(description.lines().map(|line| format!("{name}: {line}")));
        leaves(name, &tool["input_schema"], &mut lines);
    }
    lines
}

fn messages(request: &Request) -> Vec<String> {
    let messages = request.body["messages"].as_array().unwrap();
    messages.iter().flat_map(|it| blocks(it["role"].as_str().unwrap(), &it["content"])).collect()
}

/// A reminder, less what depends on how soon the MCP servers have connected. That they have shows
/// in the results of their tools.
fn steady_part(reminder: &str) -> Vec<String> {
    let begins = |text: &str| reminder["system: ".len()..].starts_with(text);
    if begins("The following deferred tools are now available") {
        let names = reminder.lines().skip(1).filter(|name| !name.to_lowercase().contains("mcp"));
        return names.map(|name| format!("system: deferred tool {name}")).collect();
    }
    let of_connecting = [
        "The following MCP servers are still connecting",
        "If the user's request might be served by one of these servers",
    ];
    if of_connecting.into_iter().any(begins) { Vec::new() } else { vec![reminder.to_owned()] }
}

fn is_reminder(line: &str) -> bool {
    line.starts_with("system: ")
}

/// The paragraphs and reminders of a message's `content`, each after the name of its `speaker`.
fn blocks(speaker: &str, content: &Value) -> Vec<String> {
    match content {
        Value::String(text) => {
            let mut lines = Vec::new();
            for part in text.split_inclusive("</system-reminder>") {
                let (own, reminder) = part.split_once("<system-reminder>").unwrap_or((part, ""));
                let paragraphs = own.split("\n\n").map(|it| (speaker, it));
                for (speaker, text) in paragraphs.chain([("system", reminder)]) {
                    if !text.trim().is_empty() {
                        lines.push(format!("{speaker}: {}", text.trim()));
                    }
                }
            }
            lines
        }
        Value::Array(items) => items.iter().flat_map(|item| blocks(speaker, item)).collect(),
        block => match block["type"].as_str() {
            Some("text") => blocks(speaker, &block["text"]),
            Some("tool_use") => vec![format!("call: {} {}", block["name"], block["input"])],
            Some("tool_result") => {
                let outcome = if block["is_error"] == true { "error" } else { "result" };
                let call = block["tool_use_id"].as_str().unwrap();
                blocks(&format!("{outcome} of {call}"), &block["content"])
            }
            _ => vec![format!("{speaker}: {block}")],
        },
    }
}

/// What fired, and in which folder.
fn hook(input: &Value) -> [String; 2] {
    let fields = [
        "hook_event_name",
        "source",
        "reason",
        "error",
        "agent_type",
        "tool_name",
        "file_path",
        "prompt",
        "permission_mode",
        "session_id",
    ];
    let words: Vec<_> = fields.iter().filter_map(|field| input[field].as_str()).collect();
    [words.join(" ").replace('\n', " "), format!("in {}: {}", input["cwd"], words[0])]
}

/// Adds a line for each value inside `value`, after its path.
fn leaves(path: &str, value: &Value, lines: &mut Vec<String>) {
    match value {
        Value::Object(fields) => {
            for (key, value) in fields.iter().filter(|(key, _)| !is_unsteady(key)) {
                leaves(&format!("{path}.{key}"), value, lines);
            }
        }
        Value::Array(items) => items.iter().for_each(|item| leaves(path, item, lines)),
        _ => lines.push(format!("{path}: {value}")),
    }
}

/// The frames that come in a fixed order among themselves. The lists in an answer have none.
fn channel(frame: &Value) -> String {
    let subtype = frame["subtype"].as_str().unwrap_or_default();
    match (frame["type"].as_str(), subtype) {
        (Some("assistant" | "user"), _) if frame["parent_tool_use_id"].is_string() => {
            "agents".to_owned()
        }
        (None | Some("assistant" | "user" | "result"), _) => "conversation".to_owned(),
        (Some("answer" | "callback" | "command_lifecycle"), _)
        | (_, "init" | "hook_started" | "hook_response") => UNORDERED.to_owned(),
        (Some(kind), _) => format!("{kind} {subtype}"),
    }
}

fn frame(frame: &Value) -> Vec<String> {
    let names =
        ["/type", "/subtype", "/tool_name", "/message/content/0/tool_use_id", "/hook_event"];
    let kind: Vec<_> = names.iter().filter_map(|it| frame.pointer(it)?.as_str()).collect();
    let mut lines = Vec::new();
    leaves(&kind.join("/"), frame, &mut lines);
    lines
}
