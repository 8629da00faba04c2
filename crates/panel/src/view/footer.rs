//! The foot of the screen: a question or the last message, and the keys that work now.

use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use switch_types::AccountName;

use super::text::{self, clip, clip_start, wrap};
use crate::model::{Mode, Model, Row};

/// More of a message than this is read in a dialog.
const MESSAGE_LINES: usize = 3;

type Keys = Vec<(&'static str, &'static str)>;

pub(super) fn lines(model: &Model, width: usize) -> Vec<Line<'static>> {
    let mut lines = vec![Line::default()];
    let mut keys = keys(model);
    match &model.mode {
        _ if model.is_leaving() => lines.push("Finishing a change first.".into()),
        Mode::Name { old, typed } => {
            let mut line = question(old.as_ref(), typed);
            let is_old = old.as_ref().is_some_and(|old| old.as_str().eq_ignore_ascii_case(typed));
            let problem = model.free_name(typed).err().filter(|_| !typed.is_empty() && !is_old);
            let room = width.saturating_sub(text::width(&line));
            line.extend(problem.map(|problem| clip(&format!("   {problem}"), room).red()));
            lines.push(line.into());
        }
        Mode::Move(pid) => {
            let folder = model.snapshot.terminal(*pid).map_or("", |terminal| &terminal.folder);
            let folder = clip_start(folder, width.saturating_sub(40));
            lines.push(format!("Move the terminal in {folder} to which account?").bold().into());
        }
        Mode::Browse => {
            let problem = model.problem.clone().map(Err);
            let (style, text) = match model.message.as_ref().or(problem.as_ref()) {
                Some(Ok(text)) => (Style::new(), text.as_str()),
                Some(Err(text)) => (Style::new().red(), text.as_str()),
                None => (Style::new(), ""),
            };
            let mut message = wrap(text, width);
            // A command ends with its conclusion, and an error with its hint.
            let unseen = message.drain(..message.len().saturating_sub(MESSAGE_LINES)).count();
            if unseen > 0 && model.message.is_some() {
                keys.insert(0, ("m", "whole message"));
            }
            lines.extend(message.into_iter().map(|line| Line::styled(line, style)));
        }
        _ => {}
    }
    lines.push(key_line(keys, width));
    lines
}

fn question(old: Option<&AccountName>, typed: &str) -> Vec<Span<'static>> {
    let question = old.map_or("Name the new account: ".into(), |old| format!("Rename {old} to: "));
    vec![question.bold(), clip(typed, usize::MAX).into()]
}

/// The column of the text cursor, while a name is being typed.
pub(super) fn caret(model: &Model) -> Option<u16> {
    let Mode::Name { old, typed } = &model.mode else { return None };
    text::width(&question(old.as_ref(), typed)).try_into().ok()
}

fn keys(model: &Model) -> Keys {
    match &model.mode {
        _ if model.is_leaving() => vec![("ctrl+c", "leave now")],
        Mode::Browse => [row_keys(model), vec![("?", "help"), ("q", "quit")]].concat(),
        Mode::Report => vec![("p", "accounts"), ("↑↓", "scroll"), ("u", "refresh"), ("q", "quit")],
        Mode::Move(_) => vec![("↑↓", "choose"), ("enter", "move"), ("esc", "cancel")],
        Mode::ConfirmMove { .. } => vec![("enter", "cancel"), ("y", "move")],
        Mode::Name { old: Some(_), .. } => vec![("enter", "rename"), ("esc", "cancel")],
        Mode::Name { old: None, .. } => vec![("enter", "add and sign in"), ("esc", "cancel")],
        Mode::Remove { plan, delete_dir, .. } => {
            let yes = matches!(plan, Some(Ok(_))).then_some(("y", "remove"));
            let dir = ("space", if *delete_dir { "keep the dir" } else { "delete the dir too" });
            yes.into_iter().chain([dir, ("esc", "cancel")]).collect()
        }
        Mode::Help | Mode::Message => vec![("esc", "close")],
    }
}

fn row_keys(model: &Model) -> Keys {
    let snapshot = &model.snapshot;
    let turn = |on| if on { "turn off" } else { "turn on" };
    let enter = match &model.cursor {
        Row::Account(name) => {
            let changes = [("d", "default"), ("r", "rename"), ("x", "remove")];
            return if snapshot.account(name).is_some_and(|account| account.needs_sign_in()) {
                [&[("enter", "sign in"), ("p", "report")], &changes[..]].concat()
            } else {
                [
                    &[("enter", "start"), ("p", "report")],
                    &changes[..],
                    &[("u", "refresh"), ("l", "login")],
                ]
                .concat()
            };
        }
        Row::Terminal(pid) if snapshot.terminal(*pid).is_some_and(|it| it.pane.is_some()) => {
            return vec![("enter", "move to another account"), ("g", "go there"), ("p", "report")];
        }
        Row::Terminal(_) => "move to another account",
        Row::Auto => turn(snapshot.auto),
        Row::Context => turn(snapshot.context),
        Row::Add if snapshot.accounts.is_empty() => return vec![("enter", "set up")],
        Row::Add => "add",
    };
    vec![("enter", enter), ("p", "report"), ("u", "refresh")]
}

/// Where they do not all fit, those before the last two go, from the right.
fn key_line(mut keys: Keys, width: usize) -> Line<'static> {
    loop {
        let spans = keys.iter().flat_map(|(key, does)| [key.bold(), format!(" {does}  ").dim()]);
        let line: Line<'static> =
            spans.map(|it| Span::styled(it.content.into_owned(), it.style)).collect();
        if line.width() <= width + 2 || keys.len() <= 2 {
            return line;
        }
        keys.remove(keys.len() - 3);
    }
}
