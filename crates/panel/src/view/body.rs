//! The rows that the cursor moves over.

use std::ops::Range;

use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use switch_types::Percent;

use super::accounts::{self, Columns};
use super::text::{self, clip, clip_start, column, heat, paint, widest};
use crate::model::{Mode, Model, Row};
use crate::{Snapshot, Terminal};

/// The width of the cursor's bar and the space after it.
const GUTTER: usize = 2;

pub(super) struct Body {
    pub(super) lines: Vec<Line<'static>>,
    /// The lines that the cursor is on.
    pub(super) cursor: Range<usize>,
}

/// How much is given up for the rows to fit, from nothing to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Density {
    Roomy,
    /// No blank line between accounts.
    Close,
    /// No blank line at all.
    Tight,
    /// No second line for a terminal either.
    Tightest,
}

/// Every row, in `width` columns.
pub(super) fn lay_out(model: &Model, width: usize, density: Density) -> Body {
    let (snapshot, room) = (&model.snapshot, width.saturating_sub(GUTTER));
    let mut body = Body { lines: Vec::new(), cursor: 0..0 };
    if snapshot.accounts.is_empty() {
        let welcome = "There are no accounts yet. Setup registers the Claude Code login that you \
            have, and shows each change before it makes it.";
        body.lines.extend(text::wrap(welcome, width).into_iter().map(Line::from));
        body.blank();
        body.row(model, &Row::Add, vec!["+ Set up".into()]);
        return body;
    }

    let gap = |body: &mut Body| {
        if density < Density::Tight {
            body.blank();
        }
    };
    body.heading("Accounts", width);
    let columns = Columns::new(snapshot, room);
    for (index, account) in snapshot.accounts.iter().enumerate() {
        if density == Density::Roomy && index > 0 {
            body.blank();
        }
        let lines = accounts::lines(snapshot, account, &columns);
        body.row(model, &Row::Account(account.name.clone()), lines);
    }

    gap(&mut body);
    body.heading("Terminals", width);
    for it in &snapshot.terminals {
        let subtitle = subtitle(it, room).filter(|_| density < Density::Tightest);
        let lines = [terminal(snapshot, it, room)].into_iter().chain(subtitle);
        body.row(model, &Row::Terminal(it.pid), lines.collect());
    }
    if snapshot.terminals.is_empty() {
        body.lines.push("  none is running".dim().into());
    }

    gap(&mut body);
    body.heading("Managers", width);
    let auto = ("auto", "moves a conversation at", "of its session limit");
    let context = ("context", "hands a conversation off at", "of its context");
    body.row(model, &Row::Auto, vec![manager(auto, snapshot.auto, snapshot.auto_mark, room)]);
    let context = manager(context, snapshot.context, snapshot.context_mark, room);
    body.row(model, &Row::Context, vec![context]);
    gap(&mut body);
    body.row(model, &Row::Add, vec!["+ Add an account".into()]);
    body
}

impl Body {
    fn blank(&mut self) {
        self.lines.push(Line::default());
    }

    fn heading(&mut self, title: &'static str, width: usize) {
        let rule = "─".repeat(width.saturating_sub(title.len() + 1));
        self.lines.push(vec![title.bold(), " ".into(), rule.dim()].into());
    }

    fn row(&mut self, model: &Model, row: &Row, lines: Vec<Line<'static>>) {
        let gutter = match (row, &model.mode) {
            _ if *row == model.cursor => {
                self.cursor = self.lines.len()..self.lines.len() + lines.len();
                let account = match row {
                    Row::Account(name) => model.snapshot.account(name),
                    _ => None,
                };
                Span::styled("▌ ", account.map_or(Style::new(), |it| paint(it.colour)))
            }
            (Row::Terminal(pid), Mode::Move(moving)) if pid == moving => "↑ ".bold(),
            _ => "  ".into(),
        };
        for mut line in lines {
            line.spans.insert(0, gutter.clone());
            self.lines.push(line);
        }
    }
}

fn terminal(snapshot: &Snapshot, terminal: &Terminal, room: usize) -> Line<'static> {
    fn name(terminal: &Terminal) -> &str {
        terminal.account.as_ref().map_or("?", |name| name.as_str())
    }
    let all = || snapshot.terminals.iter();
    let account = terminal.account.as_ref().and_then(|name| snapshot.account(name));
    let left = Span::styled(
        format!("{:1$}  ", clip(name(terminal), room / 4), accounts::name_width(snapshot)),
        account.map_or(Style::new(), |account| paint(account.colour)),
    );
    let state = column(&terminal.state, widest(all().map(|it| &*it.state)).clamp(6, 20) + 2);
    let state = match terminal.state.as_str() {
        "idle" => state.dim(),
        "busy" => state.green(),
        _ => state.yellow(),
    };
    // It is not known before the first reply.
    let (label, context) = match terminal.context {
        Some(used) => ("context ".dim(), Span::styled(format!("{used:>4}"), heat(used))),
        None => ("        ".into(), "    ".into()),
    };
    let marks = match widest(all().map(|it| &*it.marks)).min(room / 4) {
        0 => String::new(),
        most => format!("  {}", column(&terminal.marks, most)),
    };
    let mut right = vec![state, label, context, marks.dim()];
    // The pid is what `switchctl switch --launcher` takes, and tells two terminals in one folder apart.
    if room >= 70 {
        right.push(format!(" {:>7}", terminal.pid).dim());
    }
    let folder_room = room.saturating_sub(left.width() + text::width(&right) + 2);
    let folder = column(&clip_start(&terminal.folder, folder_room), folder_room + 2);
    [vec![left, folder.into()], right].concat().into()
}

/// What tells a terminal from others in the same folder, if anything is known.
fn subtitle(terminal: &Terminal, room: usize) -> Option<Line<'static>> {
    let pane = terminal.pane.as_ref().map(|pane| format!("pane {pane}"));
    let parts: Vec<_> = pane.into_iter().chain(terminal.title.clone()).collect();
    (!parts.is_empty()).then(|| clip(&format!("  {}", parts.join(" · ")), room).dim().into())
}

fn manager(words: (&str, &str, &str), on: bool, mark: Percent, room: usize) -> Line<'static> {
    let (name, before, after) = words;
    let state = if on { "● on   ".green() } else { "○ off  ".dim() };
    let about = clip(&format!("{before} {mark} {after}"), room.saturating_sub(16));
    vec![format!("{name:<9}").into(), state, about.dim()].into()
}
