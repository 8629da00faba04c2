//! The model as cells. Nothing is told by colour alone.

mod accounts;
mod body;
mod dialog;
mod footer;
pub(crate) mod text;

use std::ops::Range;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::style::{Color, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Scrollbar, ScrollbarOrientation, ScrollbarState};

use self::body::{Body, Density};
use crate::model::{Mode, Model};
use crate::{Ink, Intent, Piece};

/// Past this, a row's two ends are too far apart to read as one.
const WIDEST: u16 = 132;
/// The title and the keys, each with its blank line.
const FRAME_LINES: usize = 4;
const SPINNER: [&str; 10] = ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"];

#[derive(Debug)]
pub(crate) struct View {
    colour: bool,
    /// The first line of the body that is on the screen.
    top: usize,
    /// The spinner's step.
    pub(crate) tick: usize,
}

impl View {
    pub(crate) fn new(colour: bool) -> Self {
        Self { colour, top: 0, tick: 0 }
    }

    /// Draws the model, and holds its `scroll` to what there is to scroll.
    pub(crate) fn draw(&mut self, frame: &mut Frame<'_>, model: &mut Model) {
        let whole = Rect { width: frame.area().width.min(WIDEST), ..frame.area() };
        let page = whole.inner(Margin::new(1, 0));
        let width = page.width.into();
        model.fit_page(width);
        let footer = footer::lines(model, width);
        let heights = [Constraint::Length(2), Constraint::Fill(1), text::height(&footer)];
        let [head, body, foot] = Layout::vertical(heights).areas(page);

        frame.render_widget(text::spread(vec!["switchctl".bold()], self.work(model), width), head);
        if model.mode == Mode::Report {
            draw_page(frame, model, body);
        } else {
            self.draw_body(frame, model, body);
        }
        if let Some(column) = footer::caret(model) {
            frame.set_cursor_position((foot.x + column, foot.y + 1));
        }
        frame.render_widget(Paragraph::new(footer), foot);
        dialog::draw(frame, model, Rect { height: foot.y - page.y, ..page });

        if !self.colour {
            frame.buffer_mut().content.iter_mut().for_each(|cell| cell.fg = Color::Reset);
        }
    }

    /// The spinner, and the newest work that it stands for.
    fn work(&self, model: &Model) -> Vec<Span<'static>> {
        let Some(intent) = model.pending.last() else { return Vec::new() };
        let what = match intent {
            Intent::Poll | Intent::Refresh => "asking Claude".to_owned(),
            Intent::Report { .. } => "reading transcripts".to_owned(),
            Intent::Move { to, .. } => format!("moving to {to}"),
            Intent::Remove { name, dry_run: false, .. } => format!("removing {name}"),
            _ => "working".to_owned(),
        };
        vec![format!("{} {what}", SPINNER[self.tick % SPINNER.len()]).dim()]
    }

    fn draw_body(&mut self, frame: &mut Frame<'_>, model: &Model, area: Rect) {
        let (width, height) = (area.width.into(), area.height.into());
        // By the whole screen, so that a message at its foot does not make the rows jump.
        let fits = |body: &Body| body.lines.len() + FRAME_LINES <= frame.area().height.into();
        let densities = [Density::Roomy, Density::Close, Density::Tight, Density::Tightest];
        let body = densities.into_iter().map(|it| body::lay_out(model, width, it)).find(fits);
        let body = body.unwrap_or_else(|| body::lay_out(model, width, Density::Close));
        self.top =
            follow(self.top, &body.cursor, height).min(body.lines.len().saturating_sub(height));
        scrolled(frame, body.lines, self.top, area);
    }
}

fn draw_page(frame: &mut Frame<'_>, model: &mut Model, area: Rect) {
    let span = |Piece { ink, text }: &Piece| {
        let text = text::clip(text, usize::MAX);
        match ink {
            Ink::Plain => text.into(),
            Ink::Bold => text.bold(),
            Ink::Dim => text.dim(),
            Ink::Account(colour) => Span::styled(text, text::paint(*colour)),
        }
    };
    let lines: Vec<Line<'_>> =
        model.page.iter().flatten().map(|it| it.iter().map(span).collect()).collect();
    model.scroll = model.scroll.min(lines.len().saturating_sub(area.height.into()));
    scrolled(frame, lines, model.scroll, area);
}

/// The `top` nearest to this one that has `cursor` on the screen, and the heading above it.
fn follow(top: usize, cursor: &Range<usize>, height: usize) -> usize {
    top.min(cursor.start.saturating_sub(1)).max(cursor.end.saturating_sub(height)).min(cursor.start)
}

/// Draws `lines` from `top`, with a scroll bar just outside `area` when they do not all fit.
fn scrolled(frame: &mut Frame<'_>, lines: Vec<Line<'static>>, top: usize, area: Rect) {
    let hidden = lines.len().saturating_sub(area.height.into());
    frame.render_widget(Paragraph::new(lines.into_iter().skip(top).collect::<Vec<_>>()), area);
    if hidden > 0 && !area.is_empty() {
        let bar = Scrollbar::new(ScrollbarOrientation::VerticalRight);
        let bar = bar.begin_symbol(None).end_symbol(None).track_symbol(None).thumb_symbol("▐");
        let edge = Rect { width: area.width + 1, ..area };
        frame.render_stateful_widget(bar, edge, &mut ScrollbarState::new(hidden + 1).position(top));
    }
}
