//! What the checks before a move need to know of a Claude on pipes.

use std::collections::HashSet;

use camino::Utf8PathBuf;
use jiff::Timestamp;
use switch_claude::args::{CONTINUE, RESUME};
use switch_claude::session::Session;
use switch_claude::transcript;
use switch_machine::{Caveat, Resume, Tasks};
use switch_registry::Account;

use super::{PipesHost, Services};
use crate::context::LaunchContext;
use crate::jobs;
use crate::jobs::leaving::{Leaving, Problem};
use crate::jobs::restrictions::Restrictions;

pub(super) struct Source {
    claude_pid: u32,
    id: Option<String>,
    transcript: Option<Utf8PathBuf>,
    /// Where to look, if the transcript has yet to appear: the config dir and the folder.
    place: (Utf8PathBuf, Utf8PathBuf),
    saved_since: Option<Timestamp>,
    /// Claude was not told to keep no transcript.
    is_saved: bool,
    model: Option<String>,
    tasks: Tasks,
    stopped_agents: usize,
    clients_servers: HashSet<String>,
    restrictions: Restrictions,
}

impl Leaving for Source {
    fn claude_pid(&self) -> u32 {
        self.claude_pid
    }

    fn conversation(&self) -> Option<&str> {
        self.id.as_deref()
    }

    fn model(&self) -> Option<&str> {
        self.model.as_deref()
    }

    fn saved(&self) -> Result<Option<Resume>, Problem> {
        if !self.is_saved {
            return Err(Problem::NotSaved);
        }
        let (Some(id), (dir, cwd)) = (&self.id, &self.place) else { return Ok(None) };
        let on_disk = || {
            let path = self.transcript.clone().or_else(|| transcript::find(dir, cwd, id))?;
            let (_, at) = transcript::ending(&path).ok()??;
            Some((Resume { id: id.clone(), transcript: path }, at))
        };
        let Some(since) = self.saved_since else { return Ok(on_disk().map(|(resume, _)| resume)) };
        match jobs::await_write(|| on_disk().filter(|(_, at)| jobs::is_since(*at, since))) {
            Some((resume, _)) => Ok(Some(resume)),
            None if on_disk().is_some() => Err(Problem::PartlySaved),
            None => Err(Problem::NotSaved),
        }
    }

    fn restrictions(&self) -> &Restrictions {
        &self.restrictions
    }

    fn stopped_agents(&self) -> usize {
        self.stopped_agents
    }

    fn is_served_by_client(&self, server: &str) -> bool {
        self.clients_servers.contains(server)
    }

    fn what_ends(&self, _: &LaunchContext, _: &Account, session: &Session) -> Vec<Caveat> {
        let Tasks { subagents, commands, .. } = self.tasks;
        let subagents = (subagents > 0).then_some(Caveat::SubagentsPause(subagents));
        subagents
            .into_iter()
            .chain((commands > 0).then_some(Caveat::CommandsEnd(commands)))
            .chain(session.bridge_session_id.is_some().then_some(Caveat::RemoteControlEnds))
            .collect()
    }
}

impl PipesHost<'_> {
    /// The conversation's id. The stream names it only from the first turn on.
    pub(super) fn session(&self, services: &Services) -> Option<String> {
        let said = || {
            Session::of(&services.context.dir(&services.account), self.claude.pid()?)?.session_id
        };
        self.relay.session().map(str::to_owned).or_else(said)
    }

    pub(super) fn describe_leaving(&self, services: &Services) -> Source {
        let args = &services.context.args;
        // Before the first turn, only the same options give the same fork, or cut at the same place.
        let is_plain_resume = (args.has(RESUME) || args.has(CONTINUE))
            && !args.has("--fork-session")
            && !args.has("--resume-session-at");
        let id =
            self.session(services).filter(|_| is_plain_resume || self.relay.session().is_some());
        Source {
            claude_pid: self.claude.pid().unwrap_or_default(),
            transcript: id.as_ref().and_then(|id| self.transcript(id, services)),
            id,
            place: (
                services.context.dir(&services.account),
                services.context.cwd.clone().unwrap_or_default(),
            ),
            saved_since: self.ledger.saved_since,
            is_saved: args.is_saved(),
            model: self.relay.model().map(str::to_owned),
            tasks: self.relay.tasks(),
            stopped_agents: self.claude.checkpoints.stopped_agents(),
            clients_servers: self.relay.clients_servers.clone(),
            restrictions: Restrictions {
                started_at: self.claude.started_at,
                unrepeatable: self.relay.unrepeatable().map(str::to_owned),
                has_rules: self.relay.has_restrictions(),
                is_in_turn: self.relay.is_withholding(),
                carries_turns_settings: true,
            },
        }
    }
}
