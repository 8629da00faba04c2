//! Holding back a request that would take a conversation to another pool, or out from under its
//! restrictions.
//!
//! The one consent is the user's sending the same prompt again. The notes about that are kept with
//! the records of conversations, under keys that count for one Claude only.

use std::time::{Duration, SystemTime};

use switch_claude::args::Args;
use switch_claude::hook::{Answer, Input, Kind};
use switch_claude::settings::{InForce, Settings};
use switch_claude::transcript;
use switch_logins::gate::{self, Gate, Stop, Verdict};
use switch_protocol::Origin;
use switch_registry::{Account, Recipient, Registry, StateDir};
use switch_select::inherited;
use switch_types::{AccountId, AccountName, Env, Hint, describe, vars};

/// A scheduled prompt comes again too, but no sooner than in a minute.
const CONSENT_MAX_AGE: Duration = Duration::from_secs(30);

/// How long Claude may take to start a hook, on a busy machine.
const HOOK_DELAY: Duration = Duration::from_secs(10);

/// A conversation that Claude has opened from its own list, when its settings were fixed already.
#[derive(Debug, thiserror::Error)]
#[error("this conversation is under restrictions of {from} that this Claude was not started with")]
struct Unrestricted {
    from: AccountName,
    to: AccountName,
    id: String,
}

impl Hint for Unrestricted {
    fn hint(&self) -> Option<String> {
        Some(format!("leave Claude and run `claude-{} --resume {}`", self.to, self.id))
    }
}

/// One hook, whose Claude may be about to send its conversation.
pub(crate) struct Hold<'a> {
    pub(crate) state: &'a StateDir,
    pub(crate) env: &'a Env,
    pub(crate) input: &'a Input,
}

impl Hold<'_> {
    /// Why the prompt must not go, if it must not.
    pub(crate) fn of_prompt(&self, registry: &Registry) -> Option<String> {
        let verdict = self.check(registry)?;
        match &verdict.stop {
            Some(stop @ Stop::SharesAcrossPools { .. }) => return Some(not_sent(stop)),
            Some(stop) if !self.is_from_a_person() => return Some(not_sent(stop)),
            Some(stop) if !self.is_sent_again(&verdict.recipient) => return Some(question(stop)),
            _ => {}
        }
        if let Some(unrestricted) = self.unrestricted(registry, &verdict.recipient.account) {
            return Some(not_sent(&unrestricted));
        }
        self.record(&verdict);
        None
    }

    /// The answer that stops a request which no prompt has announced, if it must be stopped.
    pub(crate) fn of_other_hook(&self) -> Option<Answer> {
        let stop = || {
            let verdict = self.check(&self.state.readable_registry())?;
            if verdict.stop.is_none() {
                self.record(&verdict);
            }
            verdict.stop
        };
        let dir = inherited::config_dir(self.env);
        match self.input.kind {
            Kind::PreCompact => Some(Answer::BlockCompaction(not_sent(&stop()?))),
            Kind::PostToolBatch
                if gate::has_login_changed(self.state, &dir, &self.input.session_id) =>
            {
                Some(Answer::Pause(not_sent(&stop()?)))
            }
            Kind::SessionStart => {
                self.follow_fork();
                let _ = self.state.record_past(&self.input.session_id, &self.restricted_by());
                None
            }
            _ => None,
        }
    }

    /// Notes that the conversation has been let through. Without the record, its next request is
    /// judged by the account's owner.
    fn record(&self, verdict: &Verdict) {
        let id = &self.input.session_id;
        if !verdict.is_recorded {
            let _ = self.state.record_recipient(id, &verdict.recipient);
        }
        // A copy, and what follows `/clear` or a handoff, have new ids and the same restrictions.
        let _ = self.state.record_past(id, &self.restricted_by());
    }

    /// The other accounts whose restrictions this Claude was started with.
    fn restricted_by(&self) -> Vec<AccountId> {
        let ids = self.env.text(vars::CLAUDE_SWITCH_RESTRICTED_BY).unwrap_or_default();
        ids.split(',').filter_map(|id| id.parse().ok()).collect()
    }

    /// An account that the conversation was on, and whose restrictions this Claude on `here` lacks.
    fn unrestricted(&self, registry: &Registry, here: &AccountId) -> Option<Unrestricted> {
        let (id, here, given) = (&self.input.session_id, registry.get(here)?, self.restricted_by());
        let in_force = |account: &Account| {
            let dir = account.config_dir.path(self.state.home());
            InForce::on(&dir, &self.input.cwd, &Args::default(), &Settings::default())
        };
        let past = self.state.conversation_past(id);
        let others = past.iter().filter(|it| **it != here.id && !given.contains(it));
        let from = others
            .filter_map(|it| registry.get(it))
            .find(|from| !in_force(from).names_missing_from(&in_force(here)).is_empty())?;
        Some(Unrestricted { from: from.name.clone(), to: here.name.clone(), id: id.clone() })
    }

    fn check(&self, registry: &Registry) -> Option<Verdict> {
        let Self { state, env, input } = self;
        let account = registry.at(&inherited::config_dir(env), state.home())?;
        let conversation = Some(input.session_id.as_str());
        Some(Gate { state, env, registry, account, cwd: &input.cwd, conversation }.check())
    }

    fn is_from_a_person(&self) -> bool {
        Origin::of(self.env).is_none_or(|origin| origin.attended)
            && !self.input.is_task_notification()
    }

    /// Whether this very prompt has just been held back from `recipient`. If not, it is now.
    fn is_sent_again(&self, recipient: &Recipient) -> bool {
        let hash = switch_files::stable_hash((&self.input.session_id, &self.input.prompt));
        let key = format!("held-{}-{hash:x}", self.claude_pid());
        let age = || {
            self.state.conversations().join(&key).metadata().ok()?.modified().ok()?.elapsed().ok()
        };
        if self.state.recipient(&key).as_ref() == Some(recipient)
            && age().is_some_and(|age| age < CONSENT_MAX_AGE)
        {
            return true;
        }
        // If this fails the prompt is held again, and `/switch` remains.
        let _ = self.state.record_recipient(&key, recipient);
        false
    }

    /// A copy of a conversation has a new id, and belongs where the original does.
    fn follow_fork(&self) -> Option<()> {
        let (id, resumed) = (&self.input.session_id, format!("resumed-{}", self.claude_pid()));
        if self.input.is_resume() {
            return self.state.copy_conversation_record(id, &resumed).ok();
        }
        if !self.input.is_fork() {
            return None;
        }
        let registry = self.state.readable_registry();
        let account = registry.at(&inherited::config_dir(self.env), self.state.home())?;
        let resumed = self.state.recipient(&resumed).map(|_| resumed);
        if let Some(original) = resumed.or_else(|| self.original_of_fork(account)) {
            return self.state.copy_conversation_record(&original, id).ok();
        }
        // The copy is not on disk yet, so with no record it would pass for an empty conversation.
        let mut recipient = Recipient::new(account.id.clone());
        recipient.login.clone_from(&account.owner);
        self.state.record_recipient(id, &recipient).ok()
    }

    /// Claude does not say what it has copied, only when that was last answered. Where several
    /// conversations fit, one that was last sent to somebody else counts.
    fn original_of_fork(&self, here: &Account) -> Option<String> {
        let age = Duration::from_secs(self.input.seconds_since_last_response?);
        let at = SystemTime::now().checked_sub(age)?;
        let range = at.checked_sub(HOOK_DELAY)?..at + Duration::from_secs(1);
        let fitting = transcript::last_answered_in(self.input.transcript_path.parent()?, range);
        let ids = fitting.iter().filter_map(|path| path.file_stem());
        let (id, _) = ids
            .filter_map(|id| Some((id, self.state.recipient(id)?)))
            .min_by_key(|(_, it)| it.account == here.id && it.login == here.owner)?;
        Some(id.to_owned())
    }

    fn claude_pid(&self) -> u32 {
        Origin::of(self.env).map_or(0, |origin| origin.claude_pid)
    }
}

fn not_sent(stop: &impl Hint) -> String {
    switch_protocol::words::not_sent(&describe(stop))
}

fn question(stop: &Stop) -> String {
    let otherwise = match stop {
        Stop::OtherPool { .. } => "go back with `/switch NAME`".to_owned(),
        _ => stop.hint().unwrap_or_default(),
    };
    format!("{stop}\nsend the prompt again to go ahead, or {otherwise}")
}
