//! The boxes that open over the rows.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Modifier, Style, Stylize};
use ratatui::text::Line;
use ratatui::widgets::{Block, BorderType, Clear, Padding, Paragraph};

use super::text::{height, wrap};
use crate::Outcome;
use crate::model::{Mode, Model};

const WIDEST: u16 = 96;
/// The borders and the padding inside them.
const EDGES: u16 = 4;

const HELP: [(&str, &str); 17] = [
    ("↑ ↓  k j", "Move the cursor"),
    ("enter", "On an account: start Claude on it, in this folder"),
    ("", "On a terminal: choose an account to move it to"),
    ("g", "Go to the terminal's tmux pane"),
    ("d", "Make the account the default, or clear the default"),
    ("r", "Rename the account"),
    ("x", "Remove the account, after showing what would change"),
    ("l", "Sign the account in"),
    ("n", "Add an account"),
    ("p", "Turn the page, to the report on the last seven days"),
    ("u", "Ask Claude for fresh usage figures"),
    ("a  c", "Turn the usage or the context manager on or off"),
    ("q  esc", "Quit"),
    ("", ""),
    ("42% ↻ 2h", "After each bar: the share spent, and the time until it resets"),
    ("week ▁▄█", "The weekly limit over the last days, a mark for each 12 hours"),
    ("context", "How full a conversation's context is"),
];

pub(super) fn draw(frame: &mut Frame<'_>, model: &mut Model, over: Rect) {
    let width = over.width.min(WIDEST);
    let room = width.saturating_sub(EDGES).into();
    // The head stays while the lines scroll.
    let (title, head, lines) = match &model.mode {
        Mode::Help => ("Keys".to_owned(), vec![], HELP.iter().map(help_line).collect()),
        Mode::Message => {
            let lines = model.message.iter().flat_map(|it| said(it, room)).collect();
            ("Message".to_owned(), vec![], lines)
        }
        Mode::Remove { name, delete_dir, plan } => {
            let choice = "Also sign it out and delete its dir";
            let choice = if *delete_dir {
                format!("[x] {choice}").red()
            } else {
                format!("[ ] {choice}").into()
            };
            let plan = plan.as_ref().map(|plan| said(plan, room)).unwrap_or_default();
            (format!("Remove {name}?"), vec![choice.bold().into(), Line::default()], plan)
        }
        Mode::ConfirmMove { to, question, .. } => {
            (format!("Move to {to}?"), vec![], said(&Ok(question.clone()), room))
        }
        Mode::Browse | Mode::Report | Mode::Move(_) | Mode::Name { .. } => return,
    };

    let faded = Style::new().fg(Color::Reset).dim().remove_modifier(Modifier::BOLD);
    frame.buffer_mut().set_style(over, faded);
    let wanted = u16::try_from(head.len() + lines.len() + 2).unwrap_or(u16::MAX);
    let area = over.centered(Constraint::Length(width), Constraint::Length(wanted));
    let mut block = Block::bordered()
        .border_type(BorderType::Rounded)
        .padding(Padding::horizontal(1))
        .title(format!(" {title} ").bold());
    if wanted > area.height {
        block = block.title_bottom(Line::from(" ↑↓ scroll ").right_aligned());
    }
    let [top, rest] =
        Layout::vertical([height(&head), Constraint::Fill(1)]).areas(block.inner(area));
    frame.render_widget(Clear, area);
    frame.render_widget(block, area);
    frame.render_widget(Paragraph::new(head), top);
    if !lines.is_empty() {
        model.scroll = model.scroll.min(lines.len().saturating_sub(rest.height.into()));
        super::scrolled(frame, lines, model.scroll, rest);
    }
}

fn help_line(&(keys, does): &(&'static str, &'static str)) -> Line<'static> {
    vec![format!("{keys:<10}").bold(), does.into()].into()
}

fn said(outcome: &Outcome, room: usize) -> Vec<Line<'static>> {
    let (style, text) = match outcome {
        Ok(text) => (Style::new(), text),
        Err(text) => (Style::new().red(), text),
    };
    // A plan has one step a line, so what runs over is indented.
    let parts =
        text.lines().flat_map(|line| wrap(line, room.saturating_sub(2)).into_iter().enumerate());
    parts
        .map(|(n, part)| Line::styled(if n == 0 { part } else { format!("  {part}") }, style))
        .collect()
}
