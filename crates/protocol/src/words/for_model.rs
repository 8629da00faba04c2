//! What the model is told of a move.

/// What a subagent is told.
pub const GO_ON: &str = "You were paused for a usage limit or a change of account. Carry on with your task. \
    A subagent of yours that has not reported was paused too, and SendMessage to its id resumes it. \
    A background command of yours may have been stopped.";

/// The subagents have been stopped for a pause.
pub const AGENTS_PAUSED: &str = "A limit paused this conversation, and stopped its subagents. \
    They are resumed for you and will report, so do not start them again.";

/// The model reads this later, so it must not sound like an order to stop.
pub const PAUSED: &str = "switchctl paused this turn between steps; it will be carried on.";

/// The result of a call that a move has ended, which `only_waited` for subagents or did work itself.
pub fn tool_ended(only_waited: bool) -> &'static str {
    if only_waited {
        return "This call stopped waiting because of a usage limit or a change of account. Any \
                subagent that it started goes on in the background and will report, so do not start \
                it again.";
    }
    "The user ended this call to move the conversation to another account. It may have partly run, \
     so check before you repeat it."
}

/// This `work` was running when Claude was ended.
pub fn cut_short(work: &str) -> String {
    format!("A move to another account ended {work}. It may have partly run.")
}

/// This `prompt`, which nobody typed, began no turn.
pub fn held_back(prompt: &str) -> String {
    format!("This arrived while the conversation was paused:\n{prompt}")
}

/// The conversation's plan is kept at `path` on this account.
pub fn plan_moved(path: &str) -> String {
    format!("The plan file is now {path}.")
}

/// Claude learns only from its next command that the shell is in `folder`.
pub fn shell_stays(folder: &str) -> String {
    format!(
        "Your next command still runs in {folder}, whatever an environment update says before it."
    )
}

/// The shell could not be taken back to `folder`.
pub fn shell_left(folder: &str) -> String {
    format!(
        "Your shell is no longer in {folder}. Change to it again before a command that needs it."
    )
}

/// A job has come under a daemon in which the variables `names` differ.
pub fn other_variables(names: &[String]) -> String {
    format!(
        "This session has been restarted, and these environment variables are no longer as they were: {}. \
         Check any that a command depends on before you run it.",
        names.join(", ")
    )
}

/// The idle teammate `name`, whose agent id is `id`, does not run in the next Claude.
pub fn teammate_rests(name: &str, id: &str) -> String {
    format!(
        "The teammate {name} was idle and is no longer running, so its name does not reach it. \
         SendMessage to {id} starts it again with all that it knew."
    )
}

/// The teammate `name` ran in a pane of its own.
pub fn teammate_ended(name: &str) -> String {
    format!("The teammate {name} has ended with its pane. Start it again if it is needed.")
}
