//! What the checks before a move need to know of a background session.

use camino::Utf8PathBuf;
use switch_claude::job::{self, Job};
use switch_claude::overrides;
use switch_claude::session::Session;
use switch_claude::transcript;
use switch_machine::{Cause, Caveat, Move, Refusal, Resume};
use switch_protocol::words;
use switch_registry::Account;
use switch_select::billed::own_credential;
use switch_types::{AccountId, AccountName, Hint, describe};

use crate::context::LaunchContext;
use crate::jobs::await_write;
use crate::jobs::leaving::{Leaving, Problem};
use crate::jobs::restrictions::Restrictions;

/// Why a job cannot move as it is asked to.
#[derive(Debug, thiserror::Error)]
enum Objection {
    #[error("the options of this job, or the file of its --settings, cannot be read")]
    UnknownOptions,
    #[error("Claude did not take the prompt that was to carry this job on")]
    PromptNotTaken,
    #[error("{0} does not have this job's history, and Claude would start a copy of it there")]
    OtherHistory(AccountName),
    #[error("Claude's daemon on {0} was started with {1}, which would take the place of its login")]
    DaemonsCredential(AccountName, &'static str),
    #[error("{0}")]
    Refused(String),
}

impl Hint for Objection {
    fn hint(&self) -> Option<String> {
        Some(match self {
            Self::UnknownOptions => "stop it, and run `claude-NAME --bg --resume` with them".into(),
            Self::PromptNotTaken => "`claude attach ID` shows why".into(),
            Self::OtherHistory(name) => format!("see `switchctl share {name}`"),
            Self::DaemonsCredential(name, _) => {
                format!("once its jobs are done, run `claude-{name} daemon stop --any`")
            }
            Self::Refused(_) => "`switchctl switch NAME --job ID` asks Claude again".into(),
        })
    }
}

/// The Claude that would be ended.
pub(super) struct Source {
    pub(super) claude_pid: u32,
    pub(super) conversation: Resume,
    /// The config dir that it is on.
    pub(super) dir: Utf8PathBuf,
    pub(super) model: Option<String>,
    pub(super) restrictions: Restrictions,
    pub(super) stopped_agents: usize,
    pub(super) knows_options: bool,
    pub(super) is_prompt_untaken: bool,
    pub(super) record: Job,
    pub(super) may_hide_draft: bool,
    /// The accounts on which Claude has refused to resume it, each with what the user was told.
    pub(super) refusals: Vec<(AccountId, String)>,
}

impl Source {
    fn objection_to_target(&self, context: &LaunchContext, planned: &Move) -> Option<Objection> {
        let (to, dir) = (&planned.to, context.dir(&planned.to));
        if let Some((_, said)) = self.refusals.iter().find(|(account, _)| *account == to.id)
            && !planned.cause.is_by_hand()
        {
            return Some(Objection::Refused(said.clone()));
        }
        if !planned
            .resume
            .as_ref()
            .is_some_and(|it| transcript::is_in_history(&it.transcript, &dir))
        {
            return Some(Objection::OtherHistory(to.name.clone()));
        }
        let own = own_credential(&context.state, to);
        let is_own = |name: &&str| own.iter().any(|own| own.variables.contains(name));
        let name = overrides::in_env(&job::daemon_env(&dir)?).into_iter().find(|it| !is_own(it))?;
        Some(Objection::DaemonsCredential(to.name.clone(), name))
    }
}

impl Leaving for Source {
    fn claude_pid(&self) -> u32 {
        self.claude_pid
    }

    fn conversation(&self) -> Option<&str> {
        Some(&self.conversation.id)
    }

    fn model(&self) -> Option<&str> {
        self.model.as_deref()
    }

    fn saved(&self) -> Result<Option<Resume>, Problem> {
        let saved = || {
            let mut resume = self.conversation.clone();
            // A job that has only just started has no transcript yet.
            if !resume.transcript.exists() {
                resume.transcript =
                    transcript::find(&self.dir, self.record.cwd.as_ref()?, &resume.id)?;
            }
            transcript::ending(&resume.transcript).ok()?.map(|_| resume)
        };
        await_write(saved).map(Some).ok_or(Problem::NotSaved)
    }

    fn restrictions(&self) -> &Restrictions {
        &self.restrictions
    }

    fn stopped_agents(&self) -> usize {
        self.stopped_agents
    }

    fn check(&self, context: &LaunchContext, planned: &Move) -> Result<(), Refusal> {
        if !self.knows_options {
            return Err(Refusal::CannotLeave(describe(&Objection::UnknownOptions)));
        }
        if planned.cause == Cause::Restart && self.is_prompt_untaken {
            return Err(Refusal::CannotLeave(describe(&Objection::PromptNotTaken)));
        }
        match self.objection_to_target(context, planned) {
            Some(objection) => Err(Refusal::Host(describe(&objection))),
            None => Ok(()),
        }
    }

    fn what_ends(&self, context: &LaunchContext, to: &Account, session: &Session) -> Vec<Caveat> {
        let draft = || Caveat::Unknown(vec![words::job::UNSEEN_DRAFT.to_owned()]);
        let tasks = self.record.tasks();
        let variables = job::variables_that_differ(&context.dir(to), &context.env_of(to));
        let caveats = [
            (!variables.is_empty()).then_some(Caveat::OtherVariables(variables)),
            (tasks > 0).then_some(Caveat::CommandsEnd(tasks)),
            self.record.has_wakeup().then_some(Caveat::LoopEnds),
            session.bridge_session_id.is_some().then_some(Caveat::RemoteControlEnds),
            self.may_hide_draft.then(draft),
        ];
        caveats.into_iter().flatten().collect()
    }
}
