//! `cc-statusline`: takes in Claude's figures, and prints the line.

mod earlier;
mod format;
mod line;
mod standard;
mod status;

use std::io::{Read, Write};

use jiff::Timestamp;
use switch_claude::entries::earlier_in_args;
use switch_claude::sources::override_in_use;
use switch_claude::statusline::Input;
use switch_protocol::job::with_own_launcher;
use switch_protocol::{LauncherRecord, Origin, Report, launcher_file, launcher_pid};
use switch_registry::StateDir;
use switch_registry::config::Statusline;
use switch_select::billed::own_credential;
use switch_types::text::printable;
use switch_types::{ConfigDir, Env, vars};
use switch_usage::{Usage, record_report};

use self::earlier::Earlier;
pub use self::format::{Icons, misspelled_placeholders};
pub use self::line::{Line, NEAR, VERY_NEAR, heat};
pub use self::status::{Status, age};

impl Status<'_> {
    /// The forms of the line, from the longest to the shortest.
    pub fn lines(&self, settings: &Statusline, icons: Icons) -> Vec<Line> {
        match &settings.format {
            Some(template) => vec![format::fill(template, self, settings.countdown_units, icons)],
            None => standard::forms(self, settings.countdown_units),
        }
    }

    /// The line for VS Code's status bar, which has one short row and no colours.
    pub fn for_status_bar(&self, settings: &Statusline) -> String {
        let units = settings.countdown_units;
        let Some(template) = &settings.format else {
            let line = standard::for_status_bar(self, units);
            return format!("$(account) {}", Icons::Drawn.escape(line.paint(false)));
        };
        format::fill(template, self, units, Icons::Drawn).paint(false).replace('\n', GAP)
    }
}

/// Claude's input is about 2 KB. More than this is not read.
const LONGEST_INPUT: u64 = 1 << 20;

/// What Claude keeps free on the two sides of the line.
const MARGINS: usize = 4;

const GAP: &str = "  ";

/// Prints the statusline. Nothing here fails: what cannot be known is left out.
pub fn run(env: &Env, args: &[String], input: impl Read, output: impl Write) {
    let mut json = Vec::with_capacity(4096);
    let _ = input.take(LONGEST_INPUT).read_to_end(&mut json);
    print(env, &Call { args, json: &json, is_repeated: false }, output);
}

/// Prints the statusline of this launcher's Claude as it would be now, given what Claude last said.
pub(crate) fn run_again(env: &Env, output: impl Write) -> Option<()> {
    let file = launcher_file(&StateDir::locate(env).ok()?, launcher_pid(env)?, LAST_CALL);
    let (args, json): (Vec<String>, String) =
        serde_json::from_slice(&fs_err::read(file).ok()?).ok()?;
    print(env, &Call { args: &args, json: json.as_bytes(), is_repeated: true }, output);
    Some(())
}

/// What Claude has started the statusline with.
struct Call<'a> {
    args: &'a [String],
    json: &'a [u8],
    is_repeated: bool,
}

/// The kind of a launcher's file that holds the last [`Call`] which had news.
const LAST_CALL: &str = "statusline";

fn print(env: &Env, call: &Call<'_>, mut output: impl Write) {
    let earlier = earlier_in_args(call.args).and_then(|it| Earlier::start(env, &it, call.json));
    let ours = if earlier::is_above(env) { Vec::new() } else { our_lines(env, call) };
    let theirs = earlier.map(|it| it.finish(earlier::PATIENCE)).unwrap_or_default();

    let columns = env.text(vars::COLUMNS).and_then(|columns| columns.parse::<usize>().ok());
    let room = columns.filter(|&it| it > 0).map(|columns| columns.saturating_sub(MARGINS).max(1));
    let taken = theirs.lines().next().map_or(0, |first| line::width(first) + GAP.len());
    let beside = room.map(|room| room.saturating_sub(taken));
    // An earlier line that fills the row keeps it, and ours takes the row above. Neither is cut.
    let shares_row = ours.last().zip(beside).is_none_or(|(least, room)| least.width() <= room);
    let (room, gap) = if shares_row { (beside, GAP) } else { (room, "\n") };
    let mut text = Line::fitting(ours, room).undimmed().paint(env.get(vars::NO_COLOR).is_none());
    if !text.is_empty() && !theirs.is_empty() {
        text.push_str(gap);
    }
    text.push_str(&theirs);
    if !text.is_empty() {
        text.push('\n');
        let _ = output.write_all(text.as_bytes()).and_then(|()| output.flush());
    }
}

/// Our part of the line, from its longest form to its shortest. There is none off our accounts.
fn our_lines(env: &Env, call: &Call<'_>) -> Vec<Line> {
    let Ok(state) = StateDir::locate(env) else { return Vec::new() };
    let input: Input = serde_json::from_slice(call.json).unwrap_or_default();
    let registry = state.readable_registry();
    let dir = env.text(vars::CLAUDE_CONFIG_DIR);
    let dir = dir.map_or(ConfigDir::Default, |dir| ConfigDir::Explicit(dir.into()));
    let (account, now) = (registry.at(&dir, state.home()), Timestamp::now());

    let other_login = account.and_then(|it| override_in_use(env, own_credential(&state, it)));

    // The figures are saved first, because the launcher judges by them when it hears of a reply.
    let account = account.filter(|_| other_login.is_none());
    let usage = account.map(|account| match call.is_repeated {
        true => Usage::load(&state, &account.id),
        false => record_report(&state, &account.id, &input, now),
    });
    let report = Report::from(&input);
    let launcher = tell_launcher(&state, env, &report, call);
    if account.is_none() && other_login.is_none() {
        return Vec::new();
    }

    let marks = launcher.map(|record| record.marks()).unwrap_or_default();
    let reading = state.remember_config();
    let mut lines = match account.zip(usage) {
        Some((account, usage)) => {
            let (model, context) = (report.model.as_deref(), report.context);
            let (state, registry) = (&state, &registry);
            Status { state, registry, account, usage, model, context, marks, now }
                .lines(&reading.config.statusline, Icons::Dropped)
        }
        None => vec![without_account(&other_login.unwrap_or_default(), &marks)],
    };
    if reading.is_broken {
        // In front, where a narrow terminal does not cut it off.
        lines.iter_mut().for_each(|line| line.prepend(line::ALARM, "config.json is broken  "));
    }
    lines
}

/// The line of a Claude that runs on `credential` in place of its account's login.
fn without_account(credential: &str, marks: &str) -> Line {
    let mut line = Line::default();
    line.push(line::PLAIN, format!("no account: on {}", printable(credential)));
    if !marks.is_empty() {
        line.push(line::DIM, format!("{GAP}{}", printable(marks)));
    }
    line
}

/// The record of the launcher that supervises this conversation, once it has heard `report`.
fn tell_launcher(
    state: &StateDir,
    env: &Env,
    report: &Report,
    call: &Call<'_>,
) -> Option<LauncherRecord> {
    let env = with_own_launcher(state, env, Origin::of(env).map(|it| it.claude_pid));
    let mut record = LauncherRecord::of_launcher(state, &env)?;
    let has_news = !call.is_repeated && record.report != *report && !report.session_id.is_empty();
    if has_news {
        record = switch_protocol::report(state, record.pid, report.clone()).unwrap_or(record);
    } else if call.is_repeated {
        // The file may be behind. A report of no conversation changes nothing, and is answered.
        record = switch_protocol::report(state, record.pid, Report::default()).unwrap_or(record);
    }
    // A Claude that runs below another keeps the launcher's variables.
    if record.conversation.as_ref().is_some_and(|id| *id != report.session_id) {
        return None;
    }
    if has_news
        && let Ok(saved) = serde_json::to_vec(&(call.args, String::from_utf8_lossy(call.json)))
    {
        // Without it the line is only redrawn later.
        let _ = switch_files::write_cache(&launcher_file(state, record.pid, LAST_CALL), &saved);
    }
    Some(record)
}
