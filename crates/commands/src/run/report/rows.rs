//! A report as a table: in JSON, in CSV, or for people.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;
use serde::ser::{SerializeMap, Serializer};
use switch_panel::clip;
use switch_registry::Registry;
use switch_report::{Figures, Query, Report, Row, Sender};
use switch_types::text::printable;

use super::words;
use crate::console::{BOLD, DIM, styled};
use crate::context::Context;
use crate::grammar::ReportKey;
use crate::table;

pub(super) struct Table<'a> {
    pub(super) context: &'a Context<'a>,
    pub(super) keys: &'a [ReportKey],
    /// It has one table, by `keys`.
    pub(super) report: &'a Report,
    pub(super) senders: &'a [Sender],
}

/// A column's name, and its text in a row.
type Column = (&'static str, fn(&Row) -> Option<String>);

/// A column's name, and its number.
type Figure = (&'static str, fn(&Figures) -> serde_json::Value);

const FIGURES: [Figure; 9] = [
    ("requests", |it| it.requests.into()),
    ("input_tokens", |it| it.input_tokens.into()),
    ("output_tokens", |it| it.output_tokens.into()),
    ("cache_read_tokens", |it| it.cache_read_tokens.into()),
    ("cache_write_tokens", |it| it.cache_write_tokens.into()),
    ("cost_usd", |it| it.cost_usd.map(|it| rounded(it, 6)).into()),
    ("week_percent", |it| it.week_percent.map(|it| rounded(it, 2)).into()),
    ("unlisted_tokens", |it| it.unlisted_tokens.into()),
    ("unpriced_requests", |it| it.unpriced_requests.into()),
];

fn rounded(number: f64, digits: i32) -> f64 {
    (number * 10_f64.powi(digits)).round() / 10_f64.powi(digits)
}

fn columns(key: ReportKey) -> &'static [Column] {
    match key {
        ReportKey::Account => &[("account", |row| row.account.as_ref().map(words::account))],
        ReportKey::Pool => &[("pool", |row| row.pool.clone())],
        ReportKey::Project => &[("project", |row| row.project.as_ref().map(ToString::to_string))],
        ReportKey::Conversation => &[
            ("conversation", |row| Some(row.conversation.as_ref()?.id.clone())),
            ("title", |row| row.conversation.as_ref()?.title.clone()),
        ],
        ReportKey::Model => &[("model", |row| row.model.clone())],
        ReportKey::Day => &[("day", |row| Some(row.start.as_ref()?.date().to_string()))],
    }
}

/// A row, or with none the total, as an object whose keys keep their order.
struct Object<'a>(&'a Table<'a>, Option<&'a Row>);

impl Serialize for Object<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (Self(table, row), mut object) = (self, serializer.serialize_map(None)?);
        if let Some(row) = row {
            for (name, text) in table.columns() {
                object.serialize_entry(name, &text(row))?;
            }
        }
        let figures = row.map_or(&table.report.total, |row| &row.figures);
        for (name, number) in FIGURES {
            object.serialize_entry(name, &number(figures))?;
        }
        let weeks = table.senders.iter().filter_map(|sender| {
            let (_, share) = figures.weeks.iter().find(|(id, _)| *id == sender.id)?;
            Some((words::account(sender), rounded((*share)?, 2)))
        });
        object.serialize_entry("weeks", &BTreeMap::from_iter(weeks))?;
        object.end()
    }
}

impl Table<'_> {
    fn rows(&self) -> impl Iterator<Item = &Row> {
        self.report.tables.iter().flatten()
    }

    fn columns(&self) -> impl Iterator<Item = &'static Column> {
        self.keys.iter().flat_map(|key| columns(*key))
    }

    pub(super) fn print_json(&self, query: &Query) {
        #[derive(Serialize)]
        struct Json<'a> {
            version: u32,
            since: Timestamp,
            until: Option<Timestamp>,
            rows: Vec<Object<'a>>,
            total: Object<'a>,
            elsewhere: BTreeMap<String, f64>,
            managers: serde_json::Value,
        }
        let Report { elsewhere, managers, .. } = self.report;
        self.context.console.json(&Json {
            version: 1,
            since: query.times.start,
            until: Some(query.times.end).filter(|it| *it != Timestamp::MAX),
            rows: self.rows().map(|row| Object(self, Some(row))).collect(),
            total: Object(self, None),
            elsewhere: elsewhere
                .iter()
                .map(|(it, share)| (words::account(it), rounded(*share, 2)))
                .collect(),
            managers: serde_json::json!({
                "moves": managers.moves,
                "moves_by_hand": managers.moves_by_hand,
                "paused_seconds": managers.paused.as_secs(),
                "handoffs": managers.handoffs,
                "resent_tokens": managers.resent_tokens,
                "resent_usd": managers.resent_usd.map(|it| rounded(it, 6)),
            }),
        });
    }

    pub(super) fn print_csv(&self) {
        let names = self.columns().map(|it| it.0).chain(FIGURES.map(|it| it.0));
        let mut csv = names.collect::<Vec<_>>().join(",");
        for row in self.rows() {
            let text = |(name, text): &Column| match text(row) {
                Some(day) if *name == "day" => day,
                text => text.map(|it| csv_text(&it)).unwrap_or_default(),
            };
            let number = |(_, number): Figure| {
                number(&row.figures).as_f64().map(|it| it.to_string()).unwrap_or_default()
            };
            csv.push('\n');
            csv +=
                &self.columns().map(text).chain(FIGURES.map(number)).collect::<Vec<_>>().join(",");
        }
        self.context.console.print_raw(csv);
    }

    pub(super) fn print_text(&self, period: &str, registry: &Registry) {
        const HEADINGS: [&str; 6] =
            ["requests", "input", "output", "cache read", "cache write", "cost"];
        let figures = |it: &Figures| {
            let tokens =
                [it.input_tokens, it.output_tokens, it.cache_read_tokens, it.cache_write_tokens];
            let cells = [words::number(it.requests)].into_iter().chain(tokens.map(words::tokens));
            cells.chain([words::cost(it), words::weeks(it, self.senders)]).collect::<Vec<_>>()
        };
        let headings = self.keys.iter().map(|key| columns(*key)[0].0).chain(HEADINGS);
        let mut rows = vec![Vec::from_iter(headings.map(|it| styled(DIM, it)))];
        for row in self.rows() {
            rows.push(
                self.keys
                    .iter()
                    .map(|key| self.cell(*key, row, registry))
                    .chain(figures(&row.figures))
                    .collect(),
            );
        }
        let mut total = vec![String::new(); self.keys.len()];
        total[0] = styled(BOLD, "total");
        rows.push([total, figures(&self.report.total)].concat());
        table::align_right(&mut rows, self.keys.len()..self.keys.len() + HEADINGS.len());

        let console = self.context.console;
        console.print(styled(BOLD, period));
        console.print(table::align(&rows).join("\n"));
        for (sender, share) in &self.report.elsewhere {
            console.print(format_args!(
                "{} of {}'s week was used elsewhere.",
                words::percent(*share),
                sender.name
            ));
        }
        console.print(styled(DIM, words::footnote(&self.report.total)));
    }

    fn cell(&self, key: ReportKey, row: &Row, registry: &Registry) -> String {
        const LONGEST_TITLE: usize = 40;
        let text = match key {
            ReportKey::Account => row.account.as_ref().map(|it| {
                registry.get(&it.id).map_or_else(|| words::account(it), crate::console::name)
            }),
            ReportKey::Pool => row.pool.as_ref().map(|key| {
                let pool =
                    registry.accounts().iter().map(|it| it.pool()).find(|it| it.key() == key);
                pool.map_or_else(|| printable(key).into_owned(), |it| it.to_string())
            }),
            ReportKey::Project => row.project.as_ref().map(|it| self.context.short_path(it)),
            ReportKey::Conversation => {
                row.conversation.as_ref().map(|it| clip(&words::conversation(it), LONGEST_TITLE))
            }
            ReportKey::Model | ReportKey::Day => {
                columns(key)[0].1(row).map(|it| printable(&it).into_owned())
            }
        };
        text.unwrap_or_else(|| words::UNKNOWN.to_owned())
    }
}

/// A field that a spreadsheet takes for text. Quotes alone do not keep it from running a formula, or
/// from reading `1e5`, `3/4`, `March 4` or `TRUE` as something else.
fn csv_text(text: &str) -> String {
    const MONTHS: [&str; 12] = [
        "january",
        "february",
        "march",
        "april",
        "may",
        "june",
        "july",
        "august",
        "september",
        "october",
        "november",
        "december",
    ];
    let text = printable(text);
    let lower = text.trim_start().to_lowercase();
    let is_value_word = |word: &str| {
        ["", "e", "t", "z", "a", "p", "am", "pm", "true", "false"].contains(&word)
            || (word.len() >= 3 && MONTHS.iter().any(|month| month.starts_with(word)))
    };
    // A conversation's id is too long to be taken for a date.
    let is_short = lower.len() < 36 || lower.matches('-').count() < 4;
    let is_formula = lower.starts_with(['=', '+', '-', '@', '#', '\'', '＝', '＋', '－', '＠']);
    let is_value = is_short
        && !lower.starts_with('/')
        && lower.split(|c: char| !c.is_alphabetic()).all(is_value_word);
    format!("\"{}{}\"", if is_formula || is_value { "'" } else { "" }, text.replace('"', "\"\""))
}

#[test]
fn what_a_spreadsheet_would_run_or_convert_is_marked_as_text() {
    for text in
        ["=1+1", " @SUM(A1)", "-x", "007", "1e5", "3/4", "March 4", "TRUE", "12:30 pm", "#N/A"]
    {
        assert_eq!(csv_text(text), format!("\"'{text}\""));
    }
    assert_eq!(csv_text("say \"hi\",\n3 times"), r#""say ""hi"",\n3 times""#);
    assert_eq!(csv_text("/src/2"), r#""/src/2""#);
}
