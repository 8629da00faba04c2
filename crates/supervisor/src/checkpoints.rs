//! Asking the machine before each request of a Claude that nobody types in, and stopping the turn
//! there if it says so. The mod asks where it has loaded, and setup's hooks do elsewhere.

use jiff::Timestamp;
use switch_claude::claude_mod::{
    self, FromMod, KeyMatcher, Order, Question, Sender, ShellCall, ToMod,
};
use switch_claude::hook::{self, Input, Kind};
use switch_machine::{Checkpoint, Observation, RequestId, Source};
use switch_protocol::{Link, Reply, words};

use crate::host::Services;

/// Where one Claude waits for the machine.
#[derive(Default)]
pub(crate) struct Checkpoints {
    link: Option<Link>,
    /// The mod sees no request, so the hooks have to ask.
    are_requests_hidden: bool,
    /// How many subagents have failed because their request was stopped.
    pub(crate) stopped_agents: usize,
    waiting: Vec<Waiting>,
}

/// Whose request has waited.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Whose {
    /// The conversation's own turn's.
    Turn,
    /// A subagent's.
    Subagent,
    /// A tool's or a compaction's.
    Other,
}

struct Waiting {
    id: RequestId,
    asker: Asker,
    whose: Whose,
}

enum Asker {
    Mod { question: u64 },
    Hook(Kind),
}

impl Checkpoints {
    pub(crate) fn on_link(&mut self, pid: u32, link: Link, is_job: bool, enter: Vec<ShellCall>) {
        let (picker_key, commands) = (KeyMatcher::default(), Default::default());
        link.send(ToMod::Welcome { pid, picker_key, commands, enter, is_job });
        self.link = Some(link);
    }

    pub(crate) fn has_mod(&self) -> bool {
        self.link.is_some()
    }

    pub(crate) fn mod_asks(&self) -> bool {
        self.has_mod() && !self.are_requests_hidden
    }

    /// Gives the mod an order, which it answers as `id`.
    pub(crate) fn order(&self, id: u64, order: Order) {
        if let Some(link) = &self.link {
            link.send(ToMod::Order { id, order });
        }
    }

    fn answer_mod(&self, id: u64, answer: claude_mod::Answer) {
        if let Some(link) = &self.link {
            link.send(ToMod::Answer { id, answer });
        }
    }

    /// Takes in the mod's questions and its going, in a conversation on `own_model`. Any other
    /// message is the host's.
    pub(crate) fn hear_mod<E: Send + 'static>(
        &mut self,
        message: Option<&FromMod>,
        own_model: Option<&str>,
        services: &mut Services<E>,
    ) {
        match message {
            None => self.link = None,
            Some(FromMod::RequestsHidden) => self.are_requests_hidden = true,
            Some(FromMod::Ask { id, question })
                if let Some(denial) = services.deny(question, own_model) =>
            {
                self.answer_mod(*id, denial);
            }
            Some(&FromMod::Ask { id, question: Question::Request { sender, .. } }) => {
                services.asked_at = Some(Timestamp::now());
                let whose = match sender {
                    Sender::Turn => Whose::Turn,
                    Sender::Subagent => Whose::Subagent,
                    Sender::Aside => Whose::Other,
                };
                let asker = Asker::Mod { question: id };
                self.reach(Waiting { id: services.ids.next(), asker, whose }, services);
            }
            Some(&(FromMod::Ask { id, .. } | FromMod::Garbled { question: Some(id) })) => {
                self.answer_mod(id, claude_mod::Answer::Proceed);
            }
            Some(_) => {}
        }
    }

    /// Takes in a hook that waits as `id`.
    pub(crate) fn hear_hook<E: Send + 'static>(
        &mut self,
        id: RequestId,
        input: &Input,
        services: &mut Services<E>,
    ) {
        let whose = match input.kind {
            // Under an organisation's policy the mod does not see this request.
            Kind::PreCompact => Whose::Other,
            Kind::UserPromptSubmit | Kind::PostToolBatch if !self.mod_asks() => {
                if input.agent_id.is_none() { Whose::Turn } else { Whose::Subagent }
            }
            _ => return services.reply(id, Reply::Done),
        };
        self.reach(Waiting { id, asker: Asker::Hook(input.kind), whose }, services);
    }

    /// Nobody is known to have asked for these requests. The machine answers both checkpoints at
    /// once, and waits for the end of a turn that it stops at either.
    fn reach<E: Send + 'static>(&mut self, waiting: Waiting, services: &mut Services<E>) {
        let checkpoint = match waiting.whose {
            Whose::Turn => Checkpoint::BeforeTurn { source: Source::Schedule, turn: None },
            Whose::Subagent | Whose::Other => Checkpoint::AfterTools { subagent: true },
        };
        services.observe(Observation::Reached { id: waiting.id, checkpoint });
        self.waiting.push(waiting);
    }

    fn take(&mut self, id: RequestId) -> Option<Waiting> {
        let at = self.waiting.iter().position(|it| it.id == id)?;
        Some(self.waiting.remove(at))
    }

    /// Lets the request that waits as `id` go, if one does.
    pub(crate) fn proceed<E: Send + 'static>(
        &mut self,
        id: RequestId,
        services: &mut Services<E>,
    ) -> Option<Whose> {
        let Waiting { asker, whose, .. } = self.take(id)?;
        match asker {
            Asker::Mod { question } => self.answer_mod(question, claude_mod::Answer::Proceed),
            Asker::Hook(_) => services.reply(id, Reply::Done),
        }
        Some(whose)
    }

    /// Keeps the request that waits as `id` from going, if one does.
    pub(crate) fn stop<E: Send + 'static>(
        &mut self,
        id: RequestId,
        services: &mut Services<E>,
    ) -> Option<Whose> {
        let Waiting { asker, whose, .. } = self.take(id)?;
        self.stopped_agents += usize::from(whose == Whose::Subagent);
        let answer = match asker {
            Asker::Mod { question } => {
                self.answer_mod(question, claude_mod::Answer::Skip);
                return Some(whose);
            }
            Asker::Hook(Kind::PreCompact) => {
                hook::Answer::BlockCompaction(words::NOT_COMPACTED.to_owned())
            }
            // Unlike a block, this leaves a prompt in the conversation, with its images.
            Asker::Hook(_) => hook::Answer::Pause(words::pipes::STOPPED_FOR_MODEL.to_owned()),
        };
        services.reply(id, Reply::Answer(answer));
        Some(whose)
    }
}
