//! The resume note: what somebody picking the work up after a switch needs to know.

use std::process::{Command, Stdio};

use switch_claude::holds;
use switch_claude::hook::Task;
use switch_machine::Move;
use switch_types::text::printable;

use crate::context::LaunchContext;

/// What the model is told of the `tasks` that a switch or a pause ends. The mod sees to agents.
pub(super) fn ended_tasks(tasks: &[Task], has_mod: bool) -> Option<String> {
    let is_agent = |task: &Task| task.is_subagent() || task.rule() == holds::Task::Teammate;
    let ended = tasks.iter().filter(|task| !(has_mod && is_agent(task)));
    let lines: Vec<_> = ended.map(task_line).collect();
    (!lines.is_empty())
        .then(|| format!("A usage limit or a change of account has stopped:\n{}", lines.join("\n")))
}

pub(super) fn write(
    context: &LaunchContext,
    planned: &Move,
    tasks: &[Task],
) -> std::io::Result<()> {
    let git = |args: &str| {
        let mut git = Command::new("git");
        git.env_clear().envs(context.env.iter()).args(args.split(' ')).stdin(Stdio::null());
        git.current_dir(planned.folder.as_ref()?);
        let output = git.output().ok().filter(|output| output.status.success())?;
        Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
            .filter(|line| !line.is_empty())
    };
    let facts = [
        ("Session", planned.resume.as_ref().map(|resume| resume.id.clone())),
        ("Transcript", planned.resume.as_ref().map(|resume| resume.transcript.to_string())),
        ("Folder", planned.folder.as_ref().map(ToString::to_string)),
        ("Branch", git("branch --show-current")),
        ("Last commit", git("log -1 --no-show-signature --format=%h%x20%s")),
    ];
    let mut lines = vec!["# Resume note".to_owned(), String::new()];
    lines.extend(
        facts.iter().filter_map(|(name, fact)| Some(format!("- {name}: {}", fact.as_ref()?))),
    );
    if !tasks.is_empty() {
        lines.extend(["", "## Running at the switch", ""].map(str::to_owned));
        lines.extend(tasks.iter().map(task_line));
    }
    let text: String = lines.iter().map(|line| printable(line).into_owned() + "\n").collect();
    switch_files::write_cache(&context.file("note.md"), text.as_bytes())
}

fn task_line(task: &Task) -> String {
    let Task { id, description, .. } = task;
    let label = [task.agent_type.as_deref().unwrap_or_default(), description].join(" ");
    match &task.command {
        _ if task.can_resume() => format!(
            "- Subagent {id} ({}): a message resumes it (SendMessage to {id}).",
            label.trim()
        ),
        _ if task.is_workflow() => format!(
            "- Workflow {id} ({}): resume it now. Call Workflow with its scriptPath, the same \
             args, and its run id as resumeFromRunId.",
            label.trim()
        ),
        Some(command) => {
            let kind = if task.is_monitor() { "Monitor" } else { "Command" };
            let folder = task.folder.as_ref().map(|it| format!(" in {it}")).unwrap_or_default();
            format!("- {kind} ({description}){folder}, to be run again: {command}")
        }
        None => format!("- Task {id} ({}): it cannot be resumed, so start it again.", label.trim()),
    }
}
