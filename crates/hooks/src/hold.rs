//! Holding back a request that would take a conversation to another pool.
//!
//! The one consent is the user's sending the same prompt again. The notes about that are kept with
//! the records of conversations, under keys that count for one Claude only.

use std::time::Duration;

use switch_claude::hook::{Answer, Input, Kind};
use switch_logins::gate::{self, Gate, Stop, Verdict};
use switch_protocol::Origin;
use switch_registry::{Recipient, Registry, StateDir};
use switch_select::inherited;
use switch_types::{Env, Hint, describe};

/// A scheduled prompt comes again too, but no sooner than in a minute.
const CONSENT_MAX_AGE: Duration = Duration::from_secs(30);

/// One hook, whose Claude may be about to send its conversation.
pub(crate) struct Hold<'a> {
    pub(crate) state: &'a StateDir,
    pub(crate) env: &'a Env,
    pub(crate) input: &'a Input,
}

impl Hold<'_> {
    /// Why the prompt must not go, if it must not.
    pub(crate) fn of_prompt(&self, registry: &Registry) -> Option<String> {
        let Verdict { recipient, is_recorded, stop } = self.check(registry)?;
        match stop {
            Some(stop @ Stop::SharesAcrossPools { .. }) => return Some(not_sent(&stop)),
            Some(stop) if !self.is_from_a_person() => return Some(not_sent(&stop)),
            Some(stop) if !self.is_sent_again(&recipient) => return Some(question(&stop)),
            _ => {}
        }
        if !is_recorded {
            // Without the record, the next prompt is judged by the account's owner.
            let _ = self.state.record_recipient(&self.input.session_id, &recipient);
        }
        None
    }

    /// The answer that stops a request which no prompt has announced, if it must be stopped.
    pub(crate) fn of_other_hook(&self) -> Option<Answer> {
        let stop = || self.check(&self.state.readable_registry())?.stop;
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
                None
            }
            _ => None,
        }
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

    /// A copy of a conversation has a new id, and belongs where the one that was resumed does.
    fn follow_fork(&self) -> Option<()> {
        let (id, resumed) = (&self.input.session_id, format!("resumed-{}", self.claude_pid()));
        let (from, to) = match self.input {
            input if input.is_resume() => (id, &resumed),
            input if input.is_fork() => (&resumed, id),
            _ => return None,
        };
        self.state.record_recipient(to, &self.state.recipient(from)?).ok()
    }

    fn claude_pid(&self) -> u32 {
        Origin::of(self.env).map_or(0, |origin| origin.claude_pid)
    }
}

fn not_sent(stop: &Stop) -> String {
    switch_protocol::words::not_sent(&describe(stop))
}

fn question(stop: &Stop) -> String {
    let otherwise = match stop {
        Stop::OtherPool { .. } => "go back with `/switch NAME`".to_owned(),
        _ => stop.hint().unwrap_or_default(),
    };
    format!("{stop}\nsend the prompt again to go ahead, or {otherwise}")
}
