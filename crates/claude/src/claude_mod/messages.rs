//! The lines of JSON that the mod and the launcher exchange.
//!
//! The mod reports, asks and obeys. The launcher answers each [`Question`], and the mod each
//! [`Order`]. `mod/hooks/messages.ts` is written from these types by a test.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use switch_types::Colour;
#[cfg(test)]
use ts_rs::TS;

use super::{Draft, KeyMatcher, Permissions, Server, Session};
use crate::background;

/// What the mod says.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(test, derive(TS))]
#[serde(tag = "type", rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum FromMod {
    /// Something in Claude waits for the answer to `id`.
    Ask { id: u64, question: Question },
    /// What asked the question `id` waits no longer, or is a tool that has ended.
    Left { id: u64 },
    /// The order `id` has been carried out.
    Done { id: u64, outcome: Outcome },
    /// The order `id` could not be carried out.
    Failed { id: u64, cause: String },
    /// The input box has changed.
    Input { draft: Draft },
    /// The input box has entered or left the mode in which Enter runs a shell line.
    ShellMode { is_on: bool },
    /// The user has entered a shell line that has not finished, or no longer has.
    ShellLine { is_open: bool },
    /// The user has pressed Enter while Claude was idle.
    Entered,
    /// The user has pressed Enter on this text while Claude was at work.
    EnteredBehind { text: String },
    /// A reply has just brought these figures.
    Figures { limits: Vec<Window> },
    /// A reply's `headers` tell of a model's own limit, which is not among those figures.
    ModelFigures { headers: BTreeMap<String, String> },
    /// The conversation has now cost this many dollars, with its subagents.
    Cost { usd: f64 },
    /// A subagent that the mod has resumed has ended with this `text`, which Claude gives to nobody.
    Report { agent: String, text: String },
    /// The MCP servers now stand thus.
    Servers { servers: Vec<Server> },
    /// Over pipes: the permissions now stand thus.
    Permissions { permissions: Permissions },
    /// This text has joined the queue, and not as a prompt.
    Queued { text: String },
    /// The user has pressed the key that puts the draft aside, or brings it back.
    Stash,
    /// The whole draft, with its pastes written out. It follows Enter after [`Order::PrepareSpelling`].
    Spelled { text: String },
    /// The mod needs this key pressed, for what Claude does only at a key.
    Press { key: WantedKey },
    /// The picker has its accounts and the keyboard.
    PickerReady,
    /// The picker no longer has the keyboard, and what was picked has been asked for.
    PickerLeft,
    /// The user has interrupted the turn.
    Interrupted,
    /// The user has pressed Esc, which [`Order::TakeEscape`] keeps from Claude.
    Escape,
    /// The model has scheduled the next round of a self-paced loop, or ended the loop.
    Wakeup { wakeup: Option<Wakeup> },
    /// Claude was about to open its limit menu by itself.
    LimitMenu,
    /// The turn has gone on into the allowance for wrapping up at a limit.
    WrappingUp,
    /// An organisation hides requests from the mod, which holds each step of a turn instead.
    HoldsSteps,
    /// A turn was answered although the mod saw no request of it.
    RequestsHidden,
    /// The model has called TaskStop for this command of an earlier Claude's.
    StopCommand { task: String },
    /// A line that is none of these. If it was a question, this is its id.
    #[serde(skip)]
    Garbled { question: Option<u64> },
}

impl FromMod {
    /// Reads one line.
    pub fn parse(line: &[u8]) -> Self {
        #[derive(Deserialize)]
        struct Head {
            r#type: String,
            id: u64,
        }
        serde_json::from_slice(line).unwrap_or_else(|_| {
            let head = serde_json::from_slice::<Head>(line).ok();
            Self::Garbled { question: head.filter(|it| it.r#type == "ask").map(|it| it.id) }
        })
    }
}

/// A key that the mod cannot press itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(TS))]
#[serde(rename_all = "snake_case")]
pub enum WantedKey {
    /// One that opens the picker. Below 144 columns Claude draws a pane only in answer to a key.
    OpenPicker,
    /// The one that gives a pane the keyboard although there is a draft.
    FocusPane,
}

impl WantedKey {
    /// The key as a terminal sends it.
    pub fn bytes(self) -> &'static str {
        match self {
            // Ctrl+Alt+Shift+F12, which means nothing to Claude.
            Self::OpenPicker => "\x1b[24;8~",
            // Ctrl+X Tab.
            Self::FocusPane => "\x18\t",
        }
    }
}

/// What the mod asks.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(test, derive(TS))]
#[serde(tag = "kind", rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum Question {
    /// A prompt is about to run its hooks. `origin` is Claude's word for who submitted it.
    Prompt { origin: String },
    /// A request is about to be sent.
    Request { sender: Sender, model: String, limits: Vec<Window> },
    /// A request was refused at a limit. These are the `headers` of the reply that tell of limits.
    Refused { subagent: bool, headers: BTreeMap<String, String> },
    /// `model` is about to be asked whether a Stop hook should keep the turn going, or a job is done.
    Check { model: String },
    /// A Stop hook's request to `model` was refused with these `headers`, or with none was denied.
    CheckLost { model: String, headers: Option<BTreeMap<String, String>> },
    /// A request that the mod cannot see has failed, or is `retrying` by itself.
    Failed { subagent: bool, limits: Vec<Window>, retrying: bool },
    /// A tool is about to run. `detail` is its command, or what the model says that it does.
    Tool { name: String, detail: String },
    /// A tool that makes a request of its own has been called.
    PaidTool,
    /// One of Claude's commands is about to run. Unless it `is_builtin`, a file or a plugin gave it.
    Command { command: CommandLine, is_builtin: bool },
    /// The picker or the completion of a name wants the accounts.
    Accounts,
    /// The user has picked the account called `name` from the list.
    Pick { name: String },
}

/// What a request belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(TS))]
#[serde(rename_all = "snake_case")]
pub enum Sender {
    /// The conversation's own turn.
    Turn,
    /// A subagent's turn.
    Subagent,
    /// No turn, as with `/compact` or a suggestion for the next prompt.
    Aside,
}

/// What has come of an order.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(test, derive(TS))]
#[serde(tag = "kind", rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum Outcome {
    /// There is nothing to tell.
    Nothing,
    /// The input box now holds this.
    Input { draft: Draft },
    /// These subagents were at work.
    Agents { agents: Vec<String> },
    /// Claude holds this. Its transcript is whole once it has the row `mark`.
    Collected { session: Box<Session>, mark: Option<String> },
}

/// What the mod is told.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(TS))]
#[serde(tag = "type", rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum ToMod {
    /// The first message: Claude's `pid`, the key of the picker, how `commands` are kept, and the
    /// calls of which one has its shell `enter` the folder that it was in before a move. In a
    /// background session, which `is_job`, the mod only asks before each request.
    Welcome {
        pid: u32,
        picker_key: KeyMatcher,
        commands: background::State,
        enter: Vec<ShellCall>,
        is_job: bool,
    },
    /// The answer to the question `id`.
    Answer { id: u64, answer: Answer },
    /// Something to do, and to answer as `id`.
    Order { id: u64, order: Order },
}

/// A call of one of Claude's shell tools.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(TS))]
pub struct ShellCall {
    /// `Bash` or `PowerShell`.
    pub tool: &'static str,
    /// What it runs.
    pub command: String,
}

/// The answer to a question.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(TS))]
#[serde(tag = "kind", rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum Answer {
    /// Go on. After a failure, that shows the failure.
    Proceed,
    /// Send the request that failed again.
    Retry,
    /// Do not send the request, and end its turn. Or do not run the command.
    Skip,
    /// Do not send this request or prompt, and give this `reason`.
    Deny { reason: String },
    /// The accounts.
    Rows { rows: Vec<Row> },
    /// The user has to say yes to this first.
    Confirm { text: String },
}

/// What the mod is to do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(TS))]
#[serde(tag = "kind", rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum Order {
    /// Show a line to the user, and not to the model.
    Show { text: String },
    /// Show these lines as one message. Unlike a line that is shown, it is gone after a resume.
    Place { lines: Vec<Vec<Piece>> },
    /// Run the statusline again.
    RedrawStatusline,
    /// End the turn, of which Claude then shows nothing.
    EndTurn,
    /// Open the picker unless it is open, and say [`FromMod::PickerReady`] once it is. Claude drops
    /// a chord whose keys it reads at once.
    OpenPicker,
    /// Submit a prompt, as soon as Claude is idle.
    Submit { text: String },
    /// Run one of Claude's commands, as soon as it is idle.
    Run { command: CommandLine },
    /// Add a row to the transcript, so that it holds the conversation as it now stands.
    Mark,
    /// Say what Claude holds, and if the conversation `has_messages`, do as for [`Order::Mark`].
    Collect { has_messages: bool },
    /// Say what the input box holds. In its first moments Claude reports no change by itself.
    Read,
    /// Put this draft in the input box.
    Fill { draft: Draft },
    /// Put this in front of what the input box holds. If it holds anything, the cursor goes to the end.
    Prepend { draft: Draft },
    /// Answer once the shell is back in its folder, or cannot be.
    AwaitFolder,
    /// Make the draft the argument of a command of the mod's, which Enter then runs.
    PrepareSpelling,
    /// End the tool that asked the question `tool`, with `reason` as its result. Say which
    /// subagents were at work just before.
    EndTool { tool: u64, reason: String },
    /// Stop these `workflows` and the subagents that are at work, and say which those were.
    StopAgents { workflows: Vec<String> },
    /// Keep Esc from Claude and report it, or no longer.
    TakeEscape { is_on: bool },
    /// Tell a subagent to go on.
    Resume { agent: String, text: String },
    /// Schedule the next round of a self-paced loop.
    Wake { wakeup: Wakeup },
    /// The commands of earlier Claudes now stand thus. Show those that run.
    UpdateCommands { state: background::State },
    /// Tell the model of those commands. It may be done only at the user's next prompt.
    Notify { text: String },
}

/// One of Claude's commands, as it was entered.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(TS))]
pub struct CommandLine {
    /// Its name, without the slash.
    pub name: String,
    /// What follows it.
    pub args: String,
}

impl std::fmt::Display for CommandLine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(format!("/{} {}", self.name, self.args).trim_end())
    }
}

/// One usage limit, as Claude last heard of it.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(test, derive(TS))]
#[serde(rename_all = "camelCase")]
pub struct Window {
    /// `five_hour` or `seven_day`.
    pub kind: String,
    /// How much is used.
    pub percent_used: f64,
    /// When it resets.
    #[cfg_attr(test, ts(optional, as = "Option<String>"))]
    pub resets_at: Option<Timestamp>,
}

impl From<&[Window]> for crate::statusline::RateLimits {
    fn from(windows: &[Window]) -> Self {
        let limit = |kind| {
            let window = windows.iter().find(|window| window.kind == kind)?;
            let resets_at = window.resets_at.map(|at| at.as_second() as f64);
            Some(crate::statusline::RateLimit { used_percentage: window.percent_used, resets_at })
        };
        Self { five_hour: limit("five_hour"), seven_day: limit("seven_day") }
    }
}

/// The next round of a self-paced loop.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(TS))]
pub struct Wakeup {
    /// What the model is to be told.
    pub prompt: String,
    /// When, in milliseconds since 1970.
    pub at: i64,
}

/// One line of the picker.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(TS))]
pub struct Row {
    /// The account.
    pub name: String,
    /// The heading of its group.
    pub group: String,
    /// The line in several forms, from the widest to the narrowest. Each account has as many.
    pub forms: Vec<Vec<Piece>>,
    /// What is shown beside the name where it is completed.
    pub description: String,
    /// The picker opens on this line.
    pub is_first_choice: bool,
}

/// Text in one style.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(TS))]
pub struct Piece {
    /// The text, with no control characters.
    pub text: String,
    /// Its colour, if it has one.
    #[cfg_attr(test, ts(as = "Option<String>"))]
    pub colour: Option<Colour>,
    /// It is bold.
    pub is_bold: bool,
    /// It is dim.
    pub is_dim: bool,
}

impl Piece {
    /// `text` in no style.
    pub fn plain(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// `text`, dim.
    pub fn dim(text: impl Into<String>) -> Self {
        Self { is_dim: true, ..Self::plain(text) }
    }

    /// The pieces of a `line` that may have parts from [`Colour::paint`].
    pub fn all_in(line: &str) -> Vec<Self> {
        let mut parts = line.split("\x1b[3");
        let first = parts.next().map(Self::plain);
        let piece = |part: &str| {
            let (digit, text) = part.split_once('m').unwrap_or(("", part));
            let colour = Colour::ALL.iter().find(|it| digit.parse() == Ok(it.ansi_index()));
            Self { colour: colour.copied(), ..Self::plain(text) }
        };
        first.into_iter().chain(parts.map(piece)).collect()
    }

    /// `text` in `colour`.
    pub fn coloured(text: impl Into<String>, colour: Colour) -> Self {
        Self { colour: Some(colour), ..Self::plain(text) }
    }
}

#[cfg(test)]
mod tests {
    use super::super::session::{Directory, Rule, Teammate};
    use super::*;

    const HEADING: &str = "// Written by switchctl from `switch_claude::claude_mod`, which says what each message means.\n";

    /// `INSTA_UPDATE=always` writes the file.
    #[test]
    fn the_mods_types_are_these() {
        let config = ts_rs::Config::new().with_large_int("number");
        macro_rules! declare {
            ($($name:ty),+) => { [$(<$name>::decl(&config)),+] };
        }
        let declarations = declare![
            FromMod,
            WantedKey,
            Question,
            Sender,
            Outcome,
            ToMod,
            Answer,
            Order,
            CommandLine,
            Window,
            Wakeup,
            Row,
            Piece,
            Draft,
            KeyMatcher,
            Session,
            Teammate,
            Server,
            ShellCall,
            Permissions,
            Rule,
            Directory,
            background::State,
            background::Carried
        ];
        let mut wanted = HEADING.to_owned();
        for declaration in declarations {
            let is_code = |line: &&str| !line.starts_with("/**") && !line.starts_with(" *");
            let code: String = declaration.lines().filter(is_code).collect();
            wanted += &format!("\nexport {}\n", code.replace(" | { \"", "\n  | { \""));
        }
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/mod/hooks/messages.ts");
        if std::env::var_os("INSTA_UPDATE").is_some_and(|it| it == "always") {
            fs_err::write(path, &wanted).unwrap();
        }
        assert_eq!(fs_err::read_to_string(path).unwrap().replace("\r\n", "\n"), wanted);
    }

    #[test]
    fn a_question_that_is_not_understood_can_still_be_answered() {
        let garbled = |question| FromMod::Garbled { question };
        let unknown = br#"{"type": "ask", "id": 4, "question": {"kind": "new"}}"#;
        assert_eq!(FromMod::parse(unknown), garbled(Some(4)));
        assert_eq!(FromMod::parse(br#"{"type": "done", "id": 4}"#), garbled(None));
        assert_eq!(FromMod::parse(b"{\"type\": \"inp"), garbled(None));
    }
}
