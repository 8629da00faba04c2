//! Starting the children of a launcher: each Claude, and a sign-in between two.

use std::process::Command;

use jiff::Timestamp;
use switch_accounts::choose::Rule;
use switch_accounts::environment::{Environment, find_claude};
use switch_claude::transcript;
use switch_registry::Registry;
use switch_terminal::Hosting;
use switch_types::text::printable;
use switch_types::{AccountId, describe, vars};

use super::{Driver, Opening, jobs, words};
use crate::Error;
use crate::machine::{Cause, Event, Resume, Start};

impl Driver {
    pub(super) fn open(&mut self, opening: Opening) -> Result<(), Error> {
        let Opening { account, rule, registry, claude, environment, notices } = opening;
        let (mut command, settings) = self
            .site
            .command(&claude, environment.env, &registry, &account)
            .map_err(switch_claude::Error::from)?;
        command.args(self.site.args.for_first_start(settings.as_os_str()));
        self.spawn_claude(command)?;
        self.run.greeting = notices;
        if !matches!(rule, Rule::Bound(_) | Rule::Enclosing | Rule::Conversation) {
            self.mark_used(rule == Rule::Named);
        }
        Ok(())
    }

    pub(super) fn start(&mut self, start: &Start) {
        let registry = self.site.registry();
        let left = self.account.name.clone();
        if let Err(error) = self.resume(&registry, start) {
            self.terminal.print(&describe(&error));
            return self.consequences.push_back(Event::Exited(error.exit_code()));
        }
        let (news, lines) = words::greeting(&self.site.env, &registry, start, &self.reason);
        self.run.greeting = lines;
        self.site.state.log(Timestamp::now(), &format!("{left}: starting Claude again: {news}"));
        self.run.news = (start.of.cause != Cause::Asked).then_some(news);
    }

    fn resume(&mut self, registry: &Registry, start: &Start) -> Result<(), Error> {
        let site = &self.site;
        let gone = || switch_registry::Error::UnknownAccount {
            typed: start.account.to_string(),
            known: Vec::new(),
        };
        let account = registry
            .get(&start.account)
            .or(Some(&self.account).filter(|it| it.id == start.account));
        let account = account.ok_or_else(gone)?.clone();
        let claude = find_claude(&site.state, &site.env)?;
        let environment = Environment::of(&site.state, &site.env, registry, &account);
        let notice = environment.notice().filter(|_| self.machine.overrides_login());
        let (mut command, settings) = site
            .command(&claude, environment.env, registry, &account)
            .map_err(switch_claude::Error::from)?;
        if let Some(Resume { id, transcript }) = &start.of.resume {
            let by_id = transcript::is_in_history(transcript, &site.dir(&account));
            command.args(["--resume", if by_id { id } else { transcript.as_str() }]);
            // Before Claude is up, or its first prompt could be held as another pool's.
            let _ = site.state.record_conversation(id, &account.id);
        }
        command.args(site.args.for_resume(&start.changes, settings.as_os_str()));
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
        self.run.child = Some(self.terminal.spawn(command, Some(&self.title(None)))?);
        Ok(())
    }

    /// On a PTY this goes in front of Claude's own title. Elsewhere it is the whole title.
    pub(super) fn title(&self, message: Option<&str>) -> String {
        let name = &self.account.name;
        let text =
            message.map_or_else(|| name.to_string(), |message| format!("{name} ({message})"));
        if self.terminal.hosting() == Hosting::Pty {
            format!("{text}: ")
        } else {
            format!("claude: {text}")
        }
    }

    pub(super) fn sign_in(&mut self, account: &AccountId, flags: &[String]) {
        let mut command = Command::new(self.site.program("switchctl"));
        command.env_clear().envs(self.site.env.iter()).arg("login");
        command
            .args(self.site.registry().get(account).map(|account| account.name.as_str()))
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
        self.run.greeting.push(format!("note: {}", printable(self.site.file("note.md").as_str())));
        self.chosen_over_threshold = false;
        if by_hand {
            self.mark_used(true);
        }
        if let Some(news) = self.run.news.take() {
            self.notify(&news);
        }
    }

    fn mark_used(&mut self, by_name: bool) {
        let id = self.account.id.clone();
        self.chosen_over_threshold =
            by_name && jobs::is_over_threshold(&self.site, &self.config, &id);
        let now = Timestamp::now();
        self.chore(move |site| {
            site.state.update(|registry| {
                registry.get_mut(&id).into_iter().for_each(|account| account.last_used = Some(now));
                Ok::<_, switch_registry::Error>(())
            })
        });
    }

    pub(super) fn stranded(&self, resume: Option<&Resume>, code: i32) -> Error {
        let selector = resume.map(|Resume { id, transcript }| {
            if transcript::is_in_history(transcript, &self.site.dir(&self.account)) {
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
