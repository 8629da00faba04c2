//! An account's line in the picker, in forms for each width.

use jiff::Timestamp;
use switch_claude::claude_mod::Piece;
use switch_registry::{Account, Standing};
use switch_types::text::{bar, span};
use switch_types::{Colour, Dollars, Percent};
use switch_usage::{LimitKind, Usage, Window};

/// A longer name is cut short in the narrow forms.
const SHORT_NAME: usize = 12;

/// How much a line shows.
#[derive(Clone, Copy)]
struct Form {
    /// It has the session limit beside the tightest other one, and not just the tightest of all.
    has_two_limits: bool,
    bar: usize,
    has_times: bool,
    longest_name: usize,
}

/// From the widest to the narrowest.
const FORMS: [Form; 9] = {
    const fn two(bar: usize) -> Form {
        Form { has_two_limits: true, bar, has_times: true, longest_name: usize::MAX }
    }
    const fn one(bar: usize) -> Form {
        Form { has_two_limits: false, ..two(bar) }
    }
    const fn least(bar: usize) -> Form {
        Form { has_times: false, longest_name: SHORT_NAME, ..one(bar) }
    }
    [two(16), two(10), two(7), two(5), one(16), one(10), one(6), least(6), least(0)]
};

struct Meter {
    label: String,
    used: Percent,
    /// When it runs out if that is before its reset, and else when it resets.
    time: Piece,
}

/// What is shown of one account.
pub(super) struct Entry {
    name: String,
    colour: Colour,
    is_current: bool,
    /// What stands in the place of its limits.
    note: Option<Piece>,
    session: Option<Meter>,
    /// The tightest of its other limits.
    other: Option<Meter>,
    /// The session limit is the one that is most in the way.
    is_session_tightest: bool,
}

impl Entry {
    pub(super) fn new(
        account: &Account,
        is_current: bool,
        standing: Standing,
        usage: &Usage,
        model: Option<&str>,
        now: Timestamp,
    ) -> Self {
        // Of two spent limits, the one that resets last is in the way.
        let tightness =
            |(.., window): &(LimitKind, String, Window)| (window.percent, window.resets_at);
        let (mut session, others): (Vec<_>, Vec<_>) =
            usage.limits(model, now).partition(|(kind, ..)| *kind == LimitKind::FiveHour);
        let (session, other) = (session.pop(), others.into_iter().max_by_key(tightness));
        let is_session_tightest = session.as_ref().map(tightness) > other.as_ref().map(tightness);
        let meter = |(kind, label, window): (LimitKind, String, Window)| {
            let time = match (usage.runs_out_in(&kind, now), window.left(now)) {
                (Some(left), _) if !window.is_spent() => {
                    Piece::coloured(format!("out in {}", span(left, 1)), Colour::Yellow)
                }
                (_, Some(left)) => Piece::dim(format!("↻ {}", span(left, 2))),
                _ => Piece::default(),
            };
            Meter { label, used: window.percent, time }
        };
        let note = match standing {
            Standing::SignedOut => Some(Piece::coloured("signed out", Colour::Red)),
            Standing::Expired => Some(Piece::coloured("login expired", Colour::Red)),
            Standing::Changed => Some(Piece::coloured("login changed", Colour::Yellow)),
            _ if account.billed => {
                let today = Dollars::new(usage.dollars_today(now));
                Some(Piece::coloured(format!("billed {today} today"), Colour::Yellow))
            }
            _ if session.is_none() && other.is_none() => Some(Piece::dim("no figures yet")),
            _ => None,
        };
        let (name, colour) = (account.name.to_string(), account.colour);
        let [session, other] =
            if note.is_some() { [None, None] } else { [session.map(meter), other.map(meter)] };
        Self { name, colour, is_current, note, session, other, is_session_tightest }
    }

    /// The meter for each column of `form`.
    fn meters(&self, form: Form) -> Vec<Option<&Meter>> {
        let (session, other) = (self.session.as_ref(), self.other.as_ref());
        match (form.has_two_limits, self.is_session_tightest) {
            (true, _) => vec![session, other],
            (false, true) => vec![session],
            (false, false) => vec![other],
        }
    }

    /// The figures in a few plain words.
    pub(super) fn summary(&self) -> String {
        let meter = |Meter { label, used, time }: &Meter| format!("{label} {used} {}", time.text);
        let meters = self.session.iter().chain(&self.other).map(meter);
        Vec::from_iter(self.note.iter().map(|it| it.text.clone()).chain(meters)).join("  ")
    }

    /// The line in each form, with its columns in line with those of `all` entries.
    pub(super) fn forms(&self, all: &[Self]) -> Vec<Vec<Piece>> {
        FORMS.iter().map(|form| self.line(*form, all)).collect()
    }

    fn line(&self, form: Form, all: &[Self]) -> Vec<Piece> {
        let longest = all.iter().map(|it| it.name.len()).max().unwrap_or_default();
        let width = longest.min(form.longest_name);
        let name = match self.name.len() > width {
            true => format!("{:.1$}…", self.name, width - 1),
            false => format!("{:width$}", self.name),
        };
        let mut line = vec![
            Piece { is_bold: true, ..Piece::coloured(name, self.colour) },
            Piece::coloured(if self.is_current { " ● " } else { "   " }, Colour::Green),
        ];
        if let Some(note) = &self.note {
            line.push(note.clone());
            return line;
        }
        for (column, meter) in self.meters(form).into_iter().enumerate() {
            let widest = |text: fn(&Meter) -> &str| {
                let meters = all.iter().filter_map(|it| it.meters(form)[column]);
                meters.map(|it| text(it).chars().count()).max().unwrap_or_default()
            };
            if column > 0 {
                line.push(Piece::plain("  "));
            }
            line.extend(cells(meter, form, widest(|it| &it.label), widest(|it| &it.time.text)));
        }
        line
    }
}

/// Such as `session ━━━┄┄┄┄  42% ↻ 2h13m`, or as many spaces where there is no `meter`.
fn cells(meter: Option<&Meter>, form: Form, label_width: usize, time_width: usize) -> Vec<Piece> {
    let blank = Meter { label: String::new(), used: Percent::ZERO, time: Piece::default() };
    let Meter { label, used, time } = meter.unwrap_or(&blank);
    let [filled, free] = bar(*used, form.bar);
    let gap = if form.bar > 0 { " " } else { "" };
    let mut cells = vec![
        Piece::dim(format!("{label:label_width$}{gap}")),
        Piece::coloured(filled, Colour::heat(*used)),
        Piece::dim(free),
        Piece::coloured(format!(" {used:>4}"), Colour::heat(*used)),
    ];
    if form.has_times {
        cells.push(Piece { text: format!(" {:time_width$}", time.text), ..time.clone() });
    }
    if meter.is_none() {
        let width = cells.iter().map(|it| it.text.chars().count()).sum();
        return vec![Piece::plain(" ".repeat(width))];
    }
    cells
}
