//! A Claude with the mod, scripted. It keeps its own truth, and its replies can be late or wrong.

use std::collections::VecDeque;
use std::time::Duration;

use switch_claude::claude_mod::{
    Answer, CommandLine, Draft, FromMod, Order, Outcome, Question, Sender, Session, ToMod, Wakeup,
};
use switch_claude::queue::Item;
use switch_machine::{Activity, Queue};

const REPLY_TAKES: Duration = Duration::from_millis(300);
const TOOL_TAKES: Duration = Duration::from_millis(900);

/// What becomes of one order.
#[derive(Clone, Copy, Debug)]
pub(super) enum Fault {
    None,
    /// It is carried out, and the reply takes this many milliseconds.
    Late(u64),
    /// It is carried out, and the reply never comes.
    Lost,
    /// It is carried out, and the reply cannot be read.
    Garbled,
    /// It is not carried out, and the reply says so.
    Failed,
}

/// What outlasts a Claude: the transcript, and what has been done to the world.
#[derive(Debug, Default)]
pub(super) struct Record {
    /// Each prompt, command and shell line, as it was taken up.
    pub(super) taken: Vec<String>,
    /// Each tool that has begun to run.
    pub(super) tool_runs: Vec<String>,
    /// Each tool whose result is in the transcript.
    pub(super) tool_results: Vec<String>,
    /// The account of each request.
    pub(super) requests: Vec<usize>,
    /// How many tool steps the turn, and the subagent, take in all.
    pub(super) steps: [usize; 2],
    /// The conversation ends in something that the model has not answered.
    pub(super) is_unanswered: bool,
    pub(super) subagent_is_done: bool,
    pub(super) ran_a_line_early: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Work {
    None,
    BeforeRequest(u64),
    Streaming(Duration),
    BeforeTool(u64),
    Tool(u64, Duration),
}

#[derive(Debug)]
pub(super) struct Scripted {
    account: usize,
    now: Duration,
    last_id: u64,
    /// The turn, then the subagent.
    work: [Work; 2],
    queue: VecDeque<Item>,
    /// The command that it has taken from the queue, and asked about.
    command: Option<(u64, String)>,
    pub(super) draft: String,
    pub(super) wakeup: Option<Wakeup>,
    pub(super) has_dialog: bool,
    has_resumed: bool,
    /// What the mod has said, each with the time at which the launcher hears it.
    said: Vec<(Duration, FromMod)>,
    /// A turn has ended, which only a hook tells.
    pub(super) has_stopped: bool,
}

fn command_line(line: &str) -> CommandLine {
    CommandLine { name: line.trim_start_matches('/').to_owned(), args: String::new() }
}

impl Scripted {
    pub(super) fn new(account: usize, now: Duration) -> Self {
        Self {
            account,
            now,
            last_id: 0,
            work: [Work::None; 2],
            queue: VecDeque::new(),
            command: None,
            draft: String::new(),
            wakeup: None,
            has_dialog: false,
            has_resumed: false,
            said: Vec::new(),
            has_stopped: false,
        }
    }

    pub(super) fn activity(&self) -> Activity {
        if self.has_dialog {
            Activity::Asking
        } else if self.work == [Work::None; 2] && self.command.is_none() {
            Activity::Idle
        } else {
            Activity::Busy
        }
    }

    pub(super) fn has_subagent(&self) -> bool {
        self.work[1] != Work::None
    }

    pub(super) fn runs_a_tool(&self) -> bool {
        self.work.iter().any(|work| matches!(work, Work::Tool(..)))
    }

    /// What the transcript's rows say of the queue.
    pub(super) fn queue(&self) -> Queue {
        match self.queue.iter().find(|item| !matches!(item, Item::Command(_))) {
            _ if self.queue.is_empty() => Queue::Empty,
            Some(Item::ShellLine(_)) => Queue::ShellLineNext,
            Some(Item::Prompt(_)) if matches!(self.queue[0], Item::Command(_)) => {
                Queue::PromptBehindCommand
            }
            _ => Queue::Waiting,
        }
    }

    pub(super) fn into_queue(self) -> VecDeque<Item> {
        self.queue
    }

    pub(super) fn say(&mut self, message: FromMod) {
        self.said.push((self.now, message));
    }

    /// What the launcher hears by now.
    pub(super) fn take_said(&mut self) -> Vec<FromMod> {
        let now = self.now;
        self.said.extract_if(.., |(at, _)| *at <= now).map(|(_, message)| message).collect()
    }

    pub(super) fn enqueue(&mut self, item: Item) {
        if let Item::ShellLine(text) = &item {
            self.say(FromMod::Queued { text: text.clone() });
        }
        self.queue.push_back(item);
    }

    fn ask(&mut self, question: Question) -> u64 {
        self.last_id += 1;
        self.say(FromMod::Ask { id: self.last_id, question });
        self.last_id
    }

    /// The turn, or with `worker` 1 the subagent, is about to send a request.
    pub(super) fn request(&mut self, worker: usize) {
        let sender = [Sender::Turn, Sender::Subagent][worker];
        let id = self.ask(Question::Request { sender, model: String::new(), limits: Vec::new() });
        self.work[worker] = Work::BeforeRequest(id);
    }

    pub(super) fn begin_turn(&mut self, record: &mut Record) {
        record.is_unanswered = true;
        self.request(0);
    }

    /// The tool that the model calls next, going by the results that it has been given.
    fn next_tool(worker: usize, record: &Record) -> Option<String> {
        let mut tools = (0..record.steps[worker]).map(|step| format!("tool {worker}.{step}"));
        tools.find(|tool| !record.tool_results.contains(tool))
    }

    fn end_tool(&mut self, worker: usize, record: &mut Record) {
        let Work::Tool(id, _) = self.work[worker] else { return };
        record.tool_results.extend(Self::next_tool(worker, record));
        self.say(FromMod::Left { id });
        self.request(worker);
    }

    pub(super) fn pass_time(&mut self, now: Duration, record: &mut Record) {
        self.now = now;
        for worker in 0..2 {
            match self.work[worker] {
                Work::Streaming(until) if now >= until => self.reply(worker, record),
                Work::Tool(_, until) if now >= until => self.end_tool(worker, record),
                _ => {}
            }
        }
        if self.work[0] != Work::None || self.command.is_some() || self.has_dialog {
            return;
        }
        match self.queue.pop_front() {
            Some(Item::Command(line)) => {
                self.command = Some((
                    self.ask(Question::Command { command: command_line(&line), is_builtin: true }),
                    line,
                ));
            }
            Some(Item::ShellLine(text)) => {
                record.ran_a_line_early |= record.is_unanswered;
                record.taken.push(text);
                self.begin_turn(record);
            }
            Some(Item::Prompt(text) | Item::Notice(text)) => {
                record.taken.push(text);
                self.begin_turn(record);
            }
            None => {}
        }
    }

    fn reply(&mut self, worker: usize, record: &mut Record) {
        if let Some(detail) = Self::next_tool(worker, record) {
            self.work[worker] =
                Work::BeforeTool(self.ask(Question::Tool { name: "Bash".into(), detail }));
            return;
        }
        self.work[worker] = Work::None;
        if worker == 0 {
            record.is_unanswered = false;
            self.has_stopped = true;
        } else {
            record.subagent_is_done = true;
        }
    }

    pub(super) fn hear(&mut self, message: ToMod, fault: Fault, record: &mut Record) {
        match message {
            ToMod::Answer { id, answer } => self.on_answer(id, &answer, record),
            ToMod::Order { id, .. } if matches!(fault, Fault::Failed) => {
                self.say(FromMod::Failed { id, cause: "it was scripted to".into() });
            }
            ToMod::Order { id, order } => {
                let Some(outcome) = self.obey(order, record) else { return };
                let done = FromMod::Done { id, outcome };
                match fault {
                    Fault::Late(ms) => self.said.push((self.now + Duration::from_millis(ms), done)),
                    Fault::Garbled => self.say(FromMod::Garbled { question: None }),
                    Fault::Lost => {}
                    Fault::None | Fault::Failed => self.say(done),
                }
            }
            ToMod::Welcome { .. } => {}
        }
    }

    fn on_answer(&mut self, id: u64, answer: &Answer, record: &mut Record) {
        if let Some((_, line)) = self.command.take_if(|(asked, _)| *asked == id)
            && *answer == Answer::Proceed
        {
            record.ran_a_line_early |= record.is_unanswered;
            record.taken.push(line);
        }
        for worker in 0..2 {
            if self.work[worker] == Work::BeforeRequest(id) && *answer == Answer::Skip {
                self.work[worker] = Work::None;
            } else if self.work[worker] == Work::BeforeRequest(id) {
                record.requests.push(self.account);
                self.work[worker] = Work::Streaming(self.now + REPLY_TAKES);
            } else if self.work[worker] == Work::BeforeTool(id) {
                record.tool_runs.extend(Self::next_tool(worker, record));
                self.work[worker] = Work::Tool(id, self.now + TOOL_TAKES);
            }
        }
    }

    /// The outcome of `order`, unless that is told only later.
    fn obey(&mut self, order: Order, record: &mut Record) -> Option<Outcome> {
        let draft = |text: &str| Draft { text: text.to_owned(), cursor: 0 };
        match order {
            Order::Collect { .. } => {
                let agents = Vec::from_iter(self.has_subagent().then(|| "the-agent".to_owned()));
                let session = Session { draft: draft(&self.draft), agents, ..Session::default() };
                return Some(Outcome::Collected {
                    session: session.into(),
                    mark: Some("m".into()),
                });
            }
            Order::Read => return Some(Outcome::Input { draft: draft(&self.draft) }),
            Order::Fill { draft } => {
                self.draft.clone_from(&draft.text);
                self.say(FromMod::Input { draft: draft.clone() });
                return Some(Outcome::Input { draft });
            }
            Order::Prepend { draft: first } => {
                self.draft.insert_str(0, &first.text);
                self.say(FromMod::Input { draft: draft(&self.draft) });
                return Some(Outcome::Input { draft: draft(&self.draft) });
            }
            Order::Run { command } => {
                self.queue.push_back(Item::Command(command.to_string()));
                return None;
            }
            Order::Submit { .. } => self.queue.push_front(Item::Notice("carry on".into())),
            Order::Resume { .. } => {
                // One that finished just as the last Claude was ended only gives its report again.
                assert!(
                    !std::mem::replace(&mut self.has_resumed, true),
                    "a subagent resumed twice"
                );
                self.request(1);
            }
            Order::Wake { wakeup } => {
                assert!(self.wakeup.replace(wakeup.clone()).is_none(), "a wake-up set twice");
                self.say(FromMod::Wakeup { wakeup: Some(wakeup) });
            }
            Order::EndTool { tool, .. } => {
                let is_it = |work: &Work| matches!(work, Work::Tool(id, _) if *id == tool);
                if let Some(worker) = self.work.iter().position(is_it) {
                    self.end_tool(worker, record);
                }
            }
            _ => {}
        }
        Some(Outcome::Nothing)
    }
}
