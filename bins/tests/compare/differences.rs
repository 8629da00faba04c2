//! The differences that a move makes. Any other fails the comparison, and so does one of these that
//! the user was not told of.

use std::collections::BTreeMap;

use regex_lite::Regex;
use similar::{Algorithm, ChangeTag, capture_diff_slices};

use crate::record::Aspect::{self, *};
use crate::record::Record;

/// Patterns for the lines of two records. One that only the direct run has begins with `-`, and one
/// that only the moved run has with `+`.
type Lines = &'static [(Aspect, &'static str)];

struct Difference {
    /// The two cells of its row in the manual.
    what: &'static str,
    why: &'static str,
    /// A pattern for what the user is told at the move.
    told: &'static str,
    /// The lines that it accounts for.
    lines: Lines,
    /// After one of these the conversation goes another way, so that only its setup can be compared.
    turning_points: Lines,
}

/// What the user is told when a move over pipes ends background work, or lets it all end first.
pub(crate) const WORK_ENDS: &str = "ask Claude to (run|resume) each|waiting for background work to end|failed at the limit|workflow paused|idle teammate pip has stopped";

/// This accounts for nothing in a script whose program sets no folder.
const PROGRAMS_NOTES: &str = "Claude's notes on what a program has set";

const LIST: &[Difference] = &[
    Difference {
        what: "The account",
        why: "The model and commands see another email address and config dir, and switchctl's own variables, skill and hooks. With `auto` on, `-p` reads the stream, so it asks for thinking to be shown.",
        told: "work -> personal",
        lines: &[
            (
                Setup,
                r"^.safeguards.*(flagSettings|tool-results|allow.root|/workflows|text_provenance.instructions)",
            ),
            (
                Setup,
                r#"^.(beta: thinking-display-updates|thinking: ."display":"(omitted|updates)")"#,
            ),
            (Messages, r"^\+user: The plan file is now "),
            (Reminders, r"^\+system: The session context was re-read"),
            (
                Reminders,
                r"^\+system: (Instruction files were re-read|These instruction files changed)",
            ),
            (
                Reminders,
                r"^\+system: SessionStart hook additional context: The plan file is now [^\n]*$",
            ),
            (Commands, r"^\+(CLAUDE_CONFIG_DIR|CLAUDE_CODE_PLUGIN_CACHE_DIR|CLAUDE_SWITCH_\w+)="),
            (Commands, r"^.PATH="),
            (Received, r"^\+rate_limit_event"),
            (
                Received,
                r"^\+(system/init|answer/reload_\w+\.response)\.(plugin\w+|skills|slash_commands|commands)",
            ),
            (
                Received,
                r"^\+answer/list_permission_rules.*(flagSettings|tool-results|/workflows|readonly|allow)",
            ),
            (Received, r"^\+system/hook_\w+/(UserPromptSubmit|PostToolBatch)\."),
        ],
        turning_points: &[],
    },
    Difference {
        what: "Claude's reminders and counters",
        why: "A new Claude counts from zero, connects its MCP servers again, and tells the model to go on. If a prompt had no reply yet, it submits that again, and a later resume shows it twice. It no longer vouches to auto mode that earlier prompts were typed. An empty conversation gets a new id.",
        told: "work -> personal",
        lines: &[
            (Setup, r"^-(safeguards.*text_provenance.typed|beta: dangerous-tool-use)"),
            (Messages, r"^\+assistant: No response requested.$"),
            (
                Messages,
                r"^\+user: (Continue from where you left off|Your last turn was interrupted)",
            ),
            (
                Reminders,
                r"^.system: (The user hasn't heard from you|The task tools haven't been used|USD budget)",
            ),
            (
                Reminders,
                r"^.system: (Auto-memory is shown below|## Auto mode rules|This is ambient context)",
            ),
            (
                Reminders,
                r"^.system: (\d+ deferred tools? \w+ available again|The following deferred tools are no longer available)",
            ),
            (
                Received,
                r"^.result/success\.(subagent_stats|first_request_|model_usage_since_last_result|tool_calls|begun_message_ids)",
            ),
            (Received, r"^\+(system/status|(assistant|stream_event)\.user_message_uuid)"),
            (
                Received,
                r"^.(system/ui_invalidate|system/init\.(capabilities|served_by|tools: .*McpResource))",
            ),
            (Received, r"^.(answer/export_conversation|system/hook_\w+/SessionStart.session_id)"),
            (Received, r"^.answer/list_permission_rules.*workspaceDirectories.source"),
            (Received, r"^\+answer/rewind_conversation.response.\w+Uuids"),
            (Received, r"^-system/init.additional_directories: .*/shed"),
            (Received, r"^-result/success\.modelUsage.*(canonicalModel|costBasis|provider)"),
        ],
        turning_points: &[],
    },
    Difference {
        what: PROGRAMS_NOTES,
        why: "The settings hold. A note to the model of a new model or folder is lost or worded differently if the move comes before the next prompt.",
        told: "work -> personal",
        lines: &[
            (Messages, r"^-user: (<command-name>/model|<local-command-(caveat|stdout))"),
            (
                Messages,
                r"^-user: (Codebase and user instructions|Contents of \S*/shed/CLAUDE.md|Tools live here)",
            ),
            (
                Reminders,
                r"^.system: (The session's working directory has changed|Contents of \S*/shed/CLAUDE.md)",
            ),
            (Hooks, r"^-InstructionsLoaded \S*/shed/CLAUDE.md"),
            (Received, r#"^-system/init.mcp_servers.\w+: "(notes|project|disabled)""#),
        ],
        turning_points: &[],
    },
    Difference {
        what: "How long a script's background work may run",
        why: "The next Claude is driven as by an SDK, and allows 30 minutes where `-p` allows 10.",
        told: "work -> personal",
        lines: &[
            (Tools, r"^.Bash.*in the background.*\(default (600000|1800000)\b"),
            (Messages, r"^.result of .Monitor.: Monitor started .*expires in 1[05]m"),
        ],
        turning_points: &[],
    },
    Difference {
        what: "Your `SessionStart` and `InstructionsLoaded` hooks",
        why: "Claude runs them at any resume. Over pipes a limit also runs `StopFailure` and `UserPromptSubmit`.",
        told: "the restart ran your hooks for SessionStart, InstructionsLoaded",
        lines: &[
            (Hooks, r"^\+(in .*: )?(SessionStart|InstructionsLoaded|StopFailure)"),
            (
                Hooks,
                r"^\+(in .*: UserPromptSubmit$|UserPromptSubmit (\w+ )?( \w+ \[SESSION\]$|Your last turn|The plan file))",
            ),
        ],
        turning_points: &[],
    },
    Difference {
        what: "Your `SessionEnd` hooks",
        why: "Only the mod can hold them back, and it does not see them under policy.",
        told: "your SessionEnd hooks ran",
        lines: &[(Hooks, r"^\+(in .*: )?SessionEnd")],
        turning_points: &[],
    },
    Difference {
        what: "What an MCP server has in memory",
        why: "It is Claude's child, and is started again. Its resources are missing until it has connected.",
        told: "MCP servers were restarted, .*notes",
        lines: &[
            (Messages, r"^.result of .mcp__notes__count"),
            (Received, r"^.user/.mcp__notes__count.*call number"),
        ],
        turning_points: &[(Messages, r"^\+error of .(List|Read)McpResources?Tool.*No such tool")],
    },
    Difference {
        what: "Memory and your own MCP servers",
        why: "Accounts that share only `config` keep them apart. The model still knows the old memory folder, and Claude asks before it goes there.",
        told: "does not share these with work: memory, the MCP server diary",
        lines: &[
            (Received, r"^-.*(diary|mcp_servers|mcpServers)"),
            (Received, r"^.user/.ToolSearch.*total_deferred_tools"),
            (Reminders, r"^\+system: # Environment update\n - Scratchpad directory: [^\n]*$"),
            (
                Reminders,
                r"(?s)^.system: # Environment update.*(This is|is no longer) a git worktree",
            ),
            (Reminders, r"^.system: \d+ deferred tools? .*diary"),
        ],
        turning_points: &[
            (Messages, r"^\+error of .mcp__diary__count"),
            (Hooks, r"^\+PermissionRequest (Read|Write) "),
        ],
    },
    Difference {
        what: "That a notebook has been read",
        why: "A resumed Claude remembers that only of other files.",
        told: "has to read a notebook again",
        lines: &[],
        turning_points: &[(Messages, r"^\+error of .NotebookEdit.*has not been read yet")],
    },
    Difference {
        what: "The folder of Claude's shell",
        why: "Nothing but a command can set it. The mod runs a `cd`, which your hooks see, and over pipes it is lost.",
        told: r"Claude's shell returns to \S*/shed",
        lines: &[
            (
                Reminders,
                r"^.system: (# Environment update|SessionStart hook additional context: Your next command)",
            ),
            (Hooks, r"^.in |^\+(CwdChanged|(Pre|Post)ToolUse Bash)"),
            (Commands, r"^.OLDPWD="),
        ],
        turning_points: &[],
    },
    Difference {
        what: "The folder of Claude's shell",
        why: "Nothing but a command can set it. The mod runs a `cd`, which your hooks see, and over pipes it is lost.",
        told: r"Claude's shell is no longer in \S*/shed",
        lines: &[],
        turning_points: &[(Hooks, r#"^-in ".*/shed""#)],
    },
    Difference {
        what: "A kept command",
        why: "The next Claude did not start it, so the mod tells of its end, and answers `TaskStop` with no hook.",
        told: "switchctl: still running",
        lines: &[
            (
                Messages,
                r"^\+user: (The switchctl plugin sent a message|This is how Claude Code surfaces)",
            ),
            (
                Reminders,
                r"^\+system: (SessionStart hook additional context: )?The conversation has moved to another account. These tasks were kept",
            ),
            (
                Reminders,
                r"(?s)^.system: .*(didn't finish before the previous session|<status>completed|did not stop)",
            ),
            (Reminders, r"^\+system: \[SYSTEM NOTIFICATION[^<]*$"),
            (Hooks, r"^.UserPromptSubmit <task-notification>.*<status>completed"),
            (Messages, r"^.result of .TaskStop.*Successfully stopped"),
            (Hooks, r"^-((Pre|Post)ToolUse TaskStop|in .*: (Pre|Post)ToolUse$)"),
        ],
        turning_points: &[],
    },
    Difference {
        what: "An agent at work",
        why: "The mod resumes it with `SendMessage`. One that the turn waited for goes on in the background.",
        told: "agent interrupted, and told to go on",
        lines: &[
            (Messages, r"^\+user: (Address this before|.*\nYou were paused for a usage limit)"),
            (Reminders, r"(?s)^.system: .SYSTEM NOTIFICATION.*<task-id>.AGENT"),
            (Reminders, r"^-system: (Available agent types|When you launch multiple agents)"),
            (Requests, r"^\+request \d of (pick|guard|rest)$"),
            (Hooks, r"^\+((Pre|Post)ToolUse SendMessage|SubagentStart)|^-PostToolBatch picker"),
            (
                Hooks,
                r"^.(UserPromptSubmit <task-notification> <task-id>.AGENT|in .*: (\w+Tool\w+|SubagentStart))",
            ),
        ],
        turning_points: &[(Messages, r"^\+error of .Agent.: This call stopped waiting")],
    },
    Difference {
        what: "The next round of a `/loop`",
        why: "The mod schedules it again with `ScheduleWakeup`, which your hooks see.",
        told: "next round was scheduled again",
        lines: &[
            (Hooks, r"^\+((Pre|Post)ToolUse ScheduleWakeup|in .*: (Pre|Post)ToolUse$)"),
            (Received, r"^\+callback/ScheduleWakeup"),
        ],
        turning_points: &[],
    },
    Difference {
        what: "Workflows, idle teammates, and any background work over pipes",
        why: "Only the model can resume the first two, and over pipes there is no mod to carry the rest.",
        told: WORK_ENDS,
        lines: &[
            (
                Reminders,
                r"^\+system: SessionStart hook additional context: The teammate pip was idle",
            ),
            (Hooks, r"^\+UserPromptSubmit .*idle_notification"),
        ],
        turning_points: &[(Requests, r"^\+no news of the background work|^-request")],
    },
];

/// Each line that only one of two records has, after `-` or `+`, with the first place that has it.
fn between(direct: &Record, moved: &Record) -> BTreeMap<(Aspect, String), String> {
    let mut found = BTreeMap::new();
    for key in direct.lines.keys().chain(moved.lines.keys()) {
        let [old, new] = [direct, moved].map(|it| it.lines.get(key).map_or(&[][..], Vec::as_slice));
        for op in capture_diff_slices(Algorithm::Myers, old, new) {
            for change in op.iter_changes(old, new).filter(|it| it.tag() != ChangeTag::Equal) {
                let line = format!("{}{}", change.tag(), change.value());
                found.entry((key.0, line)).or_insert_with(|| key.1.clone());
            }
        }
    }
    found
}

/// Takes the lines that match out of `found`, and returns whether there were any.
fn take(found: &mut BTreeMap<(Aspect, String), String>, lines: Lines) -> bool {
    let before = found.len();
    for (aspect, pattern) in lines {
        let pattern = Regex::new(pattern).unwrap();
        found.retain(|(it, line), _| it != aspect || !pattern.is_match(line));
    }
    found.len() < before
}

/// The differences between two runs that are not listed, or that the user was not told of.
pub(crate) fn unaccounted(direct: &Record, moved: &Record) -> Vec<String> {
    let mut found = between(direct, moved);
    let mut has_turned = false;
    let sets_folder = direct.of(Received).any(|line| line.starts_with("answer/set_cwd"));
    let possible = LIST.iter().filter(|it| sets_folder || it.what != PROGRAMS_NOTES);
    for difference in possible.filter(|it| Regex::new(it.told).unwrap().is_match(&moved.told)) {
        has_turned |= take(&mut found, difference.turning_points);
        take(&mut found, difference.lines);
    }
    if has_turned {
        // An agent's play may by now be taken for the conversation's own.
        let is_agents = |place: &str| {
            let setup = direct.lines.get(&(Setup, place.to_owned()));
            setup.is_none_or(|lines| lines.iter().any(|line| line.contains("cc_is_subagent")))
        };
        found.retain(|(aspect, _), place| {
            let is_in_both = moved.lines.contains_key(&(*aspect, place.clone()));
            matches!(aspect, Setup | Tools) && is_in_both && !is_agents(place)
        });
    }
    let describe = |((aspect, line), place): ((_, String), _)| {
        format!("{aspect:?} ({place}) {}", line.replace('\n', " / "))
    };
    found.into_iter().map(describe).collect()
}

#[test]
fn the_manual_has_the_same_list() {
    let manual = include_str!("../../../docs/everyday.md");
    let (_, section) = manual.split_once("### What a switch changes").unwrap();
    let rows = section.lines().skip_while(|it| !it.starts_with("|--")).skip(1);
    let mut listed: Vec<_> =
        LIST.iter().map(|it| format!("| {} | {} |", it.what, it.why)).collect();
    listed.dedup();
    assert_eq!(Vec::from_iter(rows.take_while(|it| it.starts_with('|'))), listed);
}

#[test]
fn a_difference_counts_unless_it_is_listed_and_named() {
    let record = |hooks: &[&str], told: &str| {
        let lines = [((Hooks, String::new()), hooks.iter().map(|it| it.to_string()).collect())];
        Record { lines: lines.into(), told: told.to_owned(), hooks: vec![], folders: vec![] }
    };
    let (direct, told) = (record(&["Stop"], ""), "your SessionEnd hooks ran at this switch");
    assert_eq!(unaccounted(&direct, &record(&["SessionEnd", "Stop"], told)), [""; 0]);
    assert_eq!(
        unaccounted(&direct, &record(&["SessionEnd", "Stop"], "")),
        ["Hooks () +SessionEnd"]
    );
    assert_eq!(unaccounted(&direct, &record(&[], told)), ["Hooks () -Stop"]);
}
