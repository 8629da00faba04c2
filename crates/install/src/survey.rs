//! What the user's shells say that `claude` and `claude-NAME` are.

use camino::Utf8PathBuf;
use switch_plan::PlanBuilder;
use switch_profile::ask::{self, Answer, Definition, Mode, NoAnswer};
use switch_profile::{Profile, Shell};
use switch_registry::StateDir;
use switch_types::{Env, vars};

use crate::python::SCRIPT;
use crate::wrapper::{Wrapper, other_program};

/// One shell, started in one way, and what it said.
#[derive(Debug)]
pub struct Reply {
    /// The shell's profile.
    pub profile: Profile,
    /// How it was started.
    pub mode: Mode,
    /// What it said.
    pub answer: Result<Answer, NoAnswer>,
}

/// The replies of all the shells that are installed.
#[derive(Debug)]
pub struct Survey {
    /// The PATH of the process that asked.
    path: Vec<Utf8PathBuf>,
    replies: Vec<Reply>,
}

impl Survey {
    /// Asks the shell of each profile, all at once. Call it before taking a lock, as it can take seconds.
    pub fn take(profiles: &[Profile], env: &Env) -> Self {
        let mut questions: Vec<(&Profile, Mode)> = Vec::new();
        for profile in profiles {
            let modes: &[_] = match profile.shell {
                Shell::PowerShell => &[Mode::Interactive],
                // The other shells find their files themselves, so one profile stands for all.
                shell if questions.iter().any(|(asked, _)| asked.shell == shell) => &[],
                _ => &[Mode::Interactive, Mode::Login, Mode::LoginScript],
            };
            questions.extend(modes.iter().map(|&mode| (profile, mode)));
        }
        let reply = |profile: &Profile, mode| Reply {
            answer: ask::ask(profile.shell, &profile.path, mode, env, ask::DEADLINE),
            profile: profile.clone(),
            mode,
        };
        let mut replies: Vec<_> = std::thread::scope(|scope| {
            let start = |&(profile, mode)| scope.spawn(move || reply(profile, mode));
            let threads: Vec<_> = questions.iter().map(start).collect();
            threads.into_iter().filter_map(|thread| thread.join().ok()).collect()
        });
        replies.retain(|reply| !matches!(reply.answer, Err(NoAnswer::Unavailable)));
        let path = std::env::split_paths(env.get(vars::PATH).unwrap_or_default());
        Self { path: path.filter_map(|dir| dir.try_into().ok()).collect(), replies }
    }

    /// Every reply.
    pub fn replies(&self) -> &[Reply] {
        &self.replies
    }

    fn answers(&self) -> impl Iterator<Item = (Shell, &Answer)> {
        self.replies.iter().filter_map(|it| Some((it.profile.shell, it.answer.as_ref().ok()?)))
    }

    fn paths(&self) -> impl Iterator<Item = &[Utf8PathBuf]> {
        [&self.path[..]].into_iter().chain(self.answers().map(|(_, answer)| &answer.path[..]))
    }

    /// The user's own `claude` script, on the PATH of any shell.
    pub fn wrapper(&self, state: &StateDir) -> Option<Wrapper> {
        self.paths().find_map(|dirs| Wrapper::on_path(state, dirs))
    }

    /// What the user has defined `name` as in each shell. Ours and the Python skill's are left out.
    pub fn definitions(&self, name: &str) -> impl Iterator<Item = (Shell, &Definition)> {
        let is_users = move |it: &&Definition| {
            let is_ours = it.mentions("libexec") && it.mentions("launch");
            it.name == name && !is_ours && !it.mentions(SCRIPT)
        };
        self.answers()
            .filter_map(move |(shell, it)| Some((shell, it.definitions.iter().find(is_users)?)))
    }

    /// Names in the plan each command of the user's own that has the name of one of ours.
    pub fn describe(&self, builder: &mut PlanBuilder) {
        for Reply { profile, answer, .. } in &self.replies {
            if let Err(cause) = answer {
                let shell = profile.shell;
                builder.note(format!(
                    "{shell} did not say what `claude` is there, since {cause}; \
                     an alias or function of your own stays as it is"
                ));
            }
        }
        self.describe_claude(builder);
        for account in builder.registry().accounts().to_vec() {
            let name = format!("claude-{}", account.name);
            for (shell, Definition { kind, .. }) in self.definitions(&name) {
                builder.note(format!("in {shell}, `{name}` stays your own {kind}"));
            }
            let program = self.paths().find_map(|dirs| other_program(builder.state(), dirs, &name));
            match program {
                Some(path) if cfg!(windows) => {
                    builder.warn(format!("our `{name}` comes before {path}"))
                }
                Some(path) => builder.note(format!("`{name}` stays your own {path}")),
                None => {}
            }
        }
    }

    fn describe_claude(&self, builder: &mut PlanBuilder) {
        for (shell, definition) in self.definitions("claude") {
            let kept = format!("in {shell}, `claude` stays your own {}", definition.kind);
            if definition.calls_claude() {
                builder.note(format!("{kept}; the `claude` that it calls is ours"));
            } else {
                builder.warn(format!("{kept}, which cannot switch; {DEFINITION_HINT}"));
            }
        }
        if let Ok(Some(Wrapper { path, chooses_account })) = Wrapper::recorded(builder) {
            let (action, named) = if chooses_account {
                ("chooses an account", "without")
            } else {
                ("starts a sandbox", "through")
            };
            builder.warn(format!(
                "`claude` stays your own {path}, which {action} and cannot switch; \
                 `claude-NAME` starts Claude Code {named} it"
            ));
        }
    }
}

/// How to make an alias or function of the user's reach our launcher.
pub const DEFINITION_HINT: &str = "delete it, or have it call `command claude`; the setting \
    `launcher.command` can hold Claude Code's path and flags";
