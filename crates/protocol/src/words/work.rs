//! What the user is told of their text and of Claude's work in a move.

use switch_claude::screen;
use switch_machine::{Move, Obstacle};
use switch_types::AccountName;
use switch_types::text::{count, printable};

use super::answer::waiting_for;
use super::moves::{headline, switch_to};

/// A running line of the user's, where a tool would be named.
pub const SHELL_LINE: &str = "the line that the user ran with `!`";

/// A compaction was blocked.
pub const NOT_COMPACTED: &str =
    "switchctl has held this back, since the account is spent or being left";

/// The picker's chord was typed while Claude asked something.
pub const NO_PICKER_UNDER_DIALOG: &str = "answer Claude's question before you open the picker";

/// Prompts or commands were left in the queue.
pub const QUEUE_NOT_SENT: &str = "part of your queue could not keep its place, and was not sent";

/// The next Claude turned out to have no mod.
pub const COMMANDS_NOT_KEPT: &str =
    "the background commands could not be kept after all, and have ended";

/// A prompt that nobody typed was turned away.
pub const HELD_BACK: &str =
    "switchctl holds this back, since its request would be refused, or cost more than is allowed.";

/// The next Claude may not find the editor that the last was connected to.
pub const EDITOR_DISCONNECTED: &str = "the editor was disconnected; /ide connects it again";

/// A brief is the last reply of its turn, whatever other Stop hooks want.
pub const BRIEF_IS_WRITTEN: &str = "switchctl is handing this conversation off";

/// The idle teammate `name` does not run in the next Claude.
pub fn teammate_rests(name: &str) -> String {
    format!(
        "the idle teammate {} has stopped, and starts again when Claude writes to it",
        printable(name)
    )
}

/// A subagent has been stopped, and its background `command` with it.
pub fn ended_with_its_agent(command: &str) -> String {
    format!("a subagent is paused, which has ended its background command ({})", printable(command))
}

/// The teammate `name` ran in a pane of its own.
pub fn teammate_ended(name: &str) -> String {
    format!("the teammate {} ended with its pane; ask Claude to start it again", printable(name))
}

/// The MCP `server` worked on the last account, and has no login on `account`.
pub fn server_needs_sign_in(server: &str, account: &AccountName) -> String {
    format!("the MCP server {} needs a sign-in on {account}; run /mcp", printable(server))
}

/// The answer to a `/switch` that has to wait for `obstacle`, while these `tools` run.
pub fn draining(planned: &Move, obstacle: Obstacle, tools: &[String]) -> String {
    let headline = headline(planned, false);
    match obstacle {
        Obstacle::Tool | Obstacle::ShellLine => format!(
            "{headline}, {}; Esc cancels, and `/switch {} now` ends it",
            waiting_with(obstacle, tools),
            planned.to.name
        ),
        _ => format!("{headline}, before the next request; Esc cancels"),
    }
}

/// That a move `to` an account has begun to wait for `obstacle`, while these `tools` run.
pub fn waiting_for_work(
    to: Option<&AccountName>,
    obstacle: Obstacle,
    tools: &[String],
    can_cancel: bool,
) -> String {
    let escape = if can_cancel { "Esc cancels" } else { "Esc stops the turn" };
    let (switch, name) = (switch_to(to), to.map_or("NAME", AccountName::as_str));
    format!(
        "{switch}: {}; {escape}, and `/switch {name} now` ends it",
        waiting_with(obstacle, tools)
    )
}

fn waiting_with(obstacle: Obstacle, tools: &[String]) -> String {
    if tools.is_empty() {
        return waiting_for(obstacle).to_owned();
    }
    format!("{} ({})", waiting_for(obstacle), tools.join(", "))
}

/// A move has ended this `tool`.
pub fn tool_ended(tool: &str) -> String {
    let tool = if tool == SHELL_LINE { "your `!` line" } else { tool };
    format!("the switch ended {tool}")
}

/// This `number` of subagents and teammates are resumed by a message.
pub fn agents_go_on(number: usize) -> String {
    format!("{} interrupted, and told to go on", count(number, "agent"))
}

/// The mod calls ScheduleWakeup again, which the user's hooks see.
pub const WAKEUP_SET_AGAIN: &str = "the loop's next round was scheduled again";

/// The plan could not be copied, for this `cause`.
pub fn plan_stays(cause: &str) -> String {
    format!("the plan stays on the other account: {}", printable(cause))
}

/// This queued `line` could not keep its place.
pub fn not_run(line: &str) -> String {
    format!("you had queued `{}`, which was not run", printable(line))
}

/// What stands behind the chip with this `label` is not known.
pub fn chip_unknown(label: &str) -> String {
    format!("{label} in your draft could not be read, so paste it again")
}

/// Text of the user's is in the file at `path`.
pub fn typed_saved(path: &str) -> String {
    format!("what you had typed is saved in {path}")
}

/// This `text` of the user's could not be saved.
pub fn typed_unsaved(text: &str) -> String {
    format!("you had typed: {}", printable(text))
}

/// The mod did not say what Claude holds, for this `cause`.
pub fn cannot_collect(cause: &str) -> String {
    format!("Claude did not say what it holds: {}\nhint: try again", printable(cause))
}

/// What is shown in the place of Claude's limit menu.
pub fn limit_menu_hint() -> String {
    format!("/switch goes on with another account; {} has Claude's own choices", screen::LIMIT_MENU)
}

/// The `line` of a pause, and the way to what Claude offers at a limit, such as a banked reset.
pub fn with_limit_menu(line: &str) -> String {
    format!("{line} · see {}", screen::LIMIT_MENU)
}

/// The resume note of a switch is at `path`.
pub fn resume_note(path: &str) -> String {
    format!("what was running at the switch is listed in {path}")
}

/// A handoff is done, and its brief is at `path`.
pub fn handed_off(path: &str) -> String {
    format!("handed off; the old conversation is still under /resume, and its brief is {path}")
}

/// A request was held back, for this `reason`.
pub fn not_sent(reason: &str) -> String {
    format!("this was not sent, because {reason}")
}

/// Why a prompt that was entered during a restart is put back.
pub const SENT_BEFORE_DRAFT: &str =
    "your draft was not back yet, so nothing was sent. Check the box, and press Enter again";
