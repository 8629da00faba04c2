//! The launchers above this process that have not reached a real Claude yet.
//!
//! What a launcher takes for Claude Code may be another tool's wrapper, which runs the first `claude`
//! on PATH other than itself. That is ours again.

use std::path::{Path, PathBuf};
use std::process::Command;

use switch_types::{Env, vars};

#[derive(Debug, Default)]
pub(super) struct Chain {
    /// How many launchers there are.
    pub(super) depth: u32,
    /// The pid of the nearest.
    launcher: u32,
    /// The programs that they ran.
    tried: Vec<PathBuf>,
}

/// What changes once a real Claude has run. A chain ends there, so honest nesting makes none.
fn session(env: &Env) -> String {
    let marks = [vars::CLAUDE_PID, vars::CLAUDE_CODE_SESSION_ID, vars::CLAUDE_CODE_ENTRYPOINT];
    marks.map(|name| env.text(name).unwrap_or_default()).join(",")
}

impl Chain {
    pub(super) fn of(env: &Env) -> Self {
        let read = || {
            let mut parts = env.text(vars::CLAUDE_SWITCH_DEPTH)?.splitn(3, ':');
            let (depth, launcher) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
            let tried =
                std::env::split_paths(env.get(vars::CLAUDE_SWITCH_TRIED).unwrap_or_default());
            (parts.next()? == session(env)).then(|| Self {
                depth,
                launcher,
                tried: tried.collect(),
            })
        };
        read().unwrap_or_default()
    }

    pub(super) fn has_tried(&self, program: &Path) -> bool {
        self.tried.iter().any(|it| super::is_same(it, program))
    }

    /// Whether the nearest launcher runs this process. A tmux server keeps its variables for longer.
    pub(super) fn is_live(&self) -> bool {
        self.depth > 0 && switch_process::is_within(std::process::id(), self.launcher)
    }

    /// Adds this process to the chain of `env`, for the `command` that runs `program`.
    pub(super) fn extend(env: &Env, program: &Path, command: &mut Command) {
        let Self { depth, mut tried, .. } = Self::of(env);
        tried.push(program.into());
        let mark = format!("{}:{}:{}", depth + 1, std::process::id(), session(env));
        command.env(vars::CLAUDE_SWITCH_DEPTH, mark);
        command.env(vars::CLAUDE_SWITCH_TRIED, std::env::join_paths(tried).unwrap_or_default());
    }
}
