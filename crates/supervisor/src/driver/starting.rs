//! Starting the children of a launcher: each Claude, and a sign-in between two.

use std::process::Command;

use jiff::Timestamp;
use switch_claude::transcript;
use switch_logins::login::SignedIn;
use switch_registry::Registry;
use switch_select::choose::Rule;
use switch_select::environment::Environment;
use switch_select::find_claude;
use switch_terminal::Hosting;
use switch_types::text::{printable_lines, short_path};
use switch_types::{AccountId, describe, vars};

use super::{Driver, Opening, jobs, words};
use crate::Error;
use crate::machine::{Cause, ESC_FIRST, Event, Mark, Resume, Start};

impl Driver {
    pub(super) fn open(&mut self, opening: Opening) -> Result<(), Error> {
        let Opening { account, rule, registry, claude, environment, notices } = opening;
        let (mut command, settings) = self
            .context
            .command(&claude, environment.env, &registry, &account)
            .map_err(switch_claude::Error::from)?;
        command.args(self.context.args.for_first_start(settings.as_os_str()));
        self.spawn_claude(command)?;
        self.run.greeting = notices;
        if !matches!(rule, Rule::Bound(_) | Rule::Enclosing | Rule::Conversation) {
            self.mark_used(rule == Rule::Named);
        }
        Ok(())
    }

    pub(super) fn start(&mut self, start: &Start) {
        let registry = self.context.registry();
        let signed_in = self.signing_in.take().filter(|_| start.setback.is_none());
        let last = |id| SignedIn::last(&self.context.state, &registry, registry.get(&id)?);
        if let Some(SignedIn { summary, warnings, .. }) = signed_in.and_then(last) {
            self.untold.extend([summary].iter().chain(&warnings).map(|it| printable_lines(it)));
        }
        if let Some(context) = self.context.following(start.of.folder.as_deref()) {
            self.context = context.into();
        }
        if let Err(error) = self.resume(&registry, start) {
            self.terminal.print(&describe(&error));
            return self.consequences.push_back(Event::Exited(error.exit_code()));
        }
        (self.run.news, self.run.greeting) =
            words::greeting(&self.context.env, &registry, start, &self.standing);
        self.run.unwatched = start.of.cause != Cause::Asked;
    }

    fn resume(&mut self, registry: &Registry, start: &Start) -> Result<(), Error> {
        let context = &self.context;
        let gone = || switch_registry::Error::UnknownAccount {
            typed: start.account.to_string(),
            known: Vec::new(),
        };
        let account = registry
            .get(&start.account)
            .or(Some(&self.account).filter(|it| it.id == start.account));
        let account = account.ok_or_else(gone)?.clone();
        let claude = find_claude(&context.state, &context.env)?;
        let environment = Environment::of(&context.state, &context.env, registry, &account);
        let notice = environment.notice().filter(|_| self.machine.overrides_login());
        let (mut command, settings) = context
            .command(&claude, environment.env, registry, &account)
            .map_err(switch_claude::Error::from)?;
        if let Some(Resume { id, transcript }) = &start.of.resume {
            let by_id = transcript::is_in_history(transcript, &context.dir(&account));
            command.args(["--resume", if by_id { id } else { transcript.as_str() }]);
            // Before Claude is up, or its first prompt could be held as another pool's.
            let _ = context.state.record_conversation(id, &account.id);
        } else {
            command.args(context.for_fresh_start(start.of.folder.as_deref()));
        }
        let mut changes = start.changes.clone();
        // Those two come and go with the permission mode, and neither is the user's choice.
        changes.model.take_if(|model| {
            ["opus", "sonnet"].iter().any(|it| model.contains(it))
                && context.alternates_models(&account)
        });
        command.args(context.args.for_resume(&changes, settings.as_os_str()));
        if let Some(prompt) = &start.prompt {
            command.args(["--", prompt]);
        }
        self.account = account;
        self.untold.extend(notice);
        self.spawn_claude(command)
    }

    fn spawn_claude(&mut self, mut command: Command) -> Result<(), Error> {
        if self.terminal.hosting() == Hosting::Inherit {
            command.env(vars::CLAUDE_CODE_DISABLE_TERMINAL_TITLE, "1");
        }
        let title = self.title();
        self.run.child = Some(self.terminal.spawn(command, Some(&title))?);
        self.run.title = Some(title);
        Ok(())
    }

    /// On a PTY this goes in front of Claude's own title. Elsewhere it is the whole title.
    ///
    /// It has what cannot wait for Claude to run the statusline again, or is hidden by a menu.
    fn title(&self) -> String {
        let name = &self.account.name;
        let text = match self.machine.auto_mark(&self.config) {
            Some(mark @ Mark::Paused(_)) => {
                format!("{name} ({})", words::mark(mark, Timestamp::now()))
            }
            _ if self.machine.menu_is_in_the_way() => format!("{name} ({ESC_FIRST})"),
            _ => name.to_string(),
        };
        if self.terminal.hosting() == Hosting::Pty {
            format!("{text}: ")
        } else {
            format!("claude: {text}")
        }
    }

    pub(super) fn retitle(&mut self) {
        let title = self.title();
        if let Some(shown) = self.run.title.as_mut().filter(|shown| **shown != title) {
            self.terminal.set_title_prefix(&title);
            *shown = title;
        }
    }

    pub(super) fn sign_in(&mut self, account: &AccountId, flags: &[String]) {
        self.signing_in = Some(account.clone());
        let mut command = Command::new(self.context.program("switchctl"));
        command.env_clear().envs(self.context.env.iter()).arg("login");
        command
            .args(self.context.registry().get(account).map(|account| account.name.as_str()))
            .args(flags);
        match self.terminal.spawn(command, None) {
            Ok(child) => self.run.child = Some(child),
            Err(error) => {
                self.terminal.print(&describe(&Error::from(error)));
                self.consequences.push_back(Event::Exited(1));
            }
        }
    }

    pub(super) fn arrived(&mut self, by_hand: bool) {
        self.run.greeting.append(&mut self.untold);
        self.run.greeting.push(format!(
            "note: {}",
            short_path(&self.context.file("note.md"), self.context.state.home())
        ));
        self.chosen_over_threshold = false;
        if by_hand {
            self.mark_used(true);
        }
        if self.run.unwatched { self.notify(&self.run.news) } else { self.log(&self.run.news) }
    }

    fn mark_used(&mut self, by_name: bool) {
        let id = self.account.id.clone();
        self.chosen_over_threshold =
            by_name && jobs::is_over_threshold(&self.context, &self.config, &id);
        let now = Timestamp::now();
        self.chore(move |context| {
            context.state.update(|registry| {
                registry.get_mut(&id).into_iter().for_each(|account| account.last_used = Some(now));
                Ok::<_, switch_registry::Error>(())
            })
        });
    }

    pub(super) fn stranded(&self, resume: Option<&Resume>, code: i32) -> Error {
        self.log("no Claude could resume the conversation");
        let selector = resume.map(|Resume { id, transcript }| {
            if transcript::is_in_history(transcript, &self.context.dir(&self.account)) {
                format!(" --resume {id}")
            } else {
                format!(" --resume '{}'", transcript.as_str().replace('\'', r"'\''"))
            }
        });
        Error::Stranded {
            command: format!("claude-{}{}", self.account.name, selector.unwrap_or_default()),
            code,
        }
    }
}
