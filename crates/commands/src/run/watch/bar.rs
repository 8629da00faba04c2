//! The `status_bar` event: all that an editor shows, in words, so that it has nothing to work out.

use std::env::consts::EXE_SUFFIX;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};
use switch_accounts::{choose, identity};
use switch_hooks::statusline::{Icons, Line, NEAR, Status, VERY_NEAR};
use switch_machine::{AutoStatus, HandoffStatus, NoHandoff};
use switch_protocol::{LauncherRecord, Report, Route, words};
use switch_registry::config::Statusline;
use switch_registry::{Account, Config, Registry};
use switch_types::text::printable;
use switch_types::{AccountName, Percent};
use switch_usage::Usage;

use crate::context::Context;
use crate::run::list::{self, Row};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Level {
    Normal,
    Warning,
    Error,
}

#[derive(Debug, Serialize)]
struct Item {
    /// `$(name)` in it is an icon.
    text: String,
    detail: Option<String>,
    level: Level,
}

pub(super) fn json(
    context: &Context<'_>,
    registry: &Registry,
    records: &[LauncherRecord],
) -> Value {
    let (state, reading) = (&context.state, context.state.remember_config());
    let config = reading.config;
    let items = |account: Option<&Account>,
                 status: &switch_machine::Status,
                 to: Option<&AccountName>,
                 report: &Report| {
        json!({
            "account": account.map(|it| &it.name),
            "usage": usage_item(context, registry, &config, account, status, to, report),
            "context": context_item(status.handoff, report.context),
        })
    };
    let conversation = |it: &LauncherRecord| {
        let folder = it.cwd.as_ref().map(|cwd| context.short_path(cwd));
        let title = it.title().map(|title| printable(&title).into_owned());
        let label = [Some(it.pid.to_string()), folder, title].into_iter().flatten();
        let mut json =
            items(registry.get(&it.account), &it.status, it.switch_to.as_ref(), &it.report);
        json["pid"] = json!(it.pid);
        json["ancestors"] = switch_process::ancestors(it.pid).collect();
        json["piped"] = json!(it.route == Route::Pipes);
        json["suspended"] = json!(it.is_suspended());
        json["folder"] = json!(it.cwd);
        json["moving_to"] =
            json!(it.switch_to.as_ref().filter(|_| it.status.switch_waiting_for.is_some()));
        json["pause"] = match it.status.auto {
            AutoStatus::Paused(until) => json!(words::pause(until, Timestamp::now())),
            _ => Value::Null,
        };
        json["label"] = json!(Vec::from_iter(label).join("  "));
        json
    };
    let account = |row: &Row| {
        let summary = format!("session {} · week {}", row.session, row.week);
        let command = state.bin().join(format!("claude-{}{EXE_SUFFIX}", row.name));
        json!({"name": row.name, "summary": summary, "login": row.login, "pool": row.pool, "command": command})
    };
    let rows = list::cached_rows(context, registry);
    let bound = context.cwd().ok().and_then(|cwd| choose::binding(registry, &cwd));
    let binding = bound.map(|it| {
        let account = registry.get(&it.account).map(|account| &account.name);
        json!({"account": account, "dir": it.dir, "label": context.short_path(&it.dir)})
    });
    let problem = config.problems.first().filter(|_| reading.is_broken).map(ToString::to_string);
    let here = context.choice(registry).ok().and_then(|choice| choice.account);
    json!({
        "auto": config.auto.enabled,
        "context": config.context.enabled,
        "binding": binding,
        "config_problem": problem,
        "wrapper": state.binary("process-wrapper"),
        "accounts": Vec::from_iter(rows.iter().map(account)),
        "table": table(rows),
        "jobs": jobs_table(context, registry, records),
        "here": items(here.as_ref(), &at_a_start(&config), None, &Report::default()),
        "conversations": Vec::from_iter(records.iter().map(conversation)),
    })
}

/// How a conversation would stand that began now.
fn at_a_start(config: &Config) -> switch_machine::Status {
    switch_machine::Status {
        auto: if config.auto.enabled { AutoStatus::On } else { AutoStatus::Off },
        handoff: if config.context.enabled { HandoffStatus::On } else { HandoffStatus::Off },
        ..Default::default()
    }
}

/// It has a column for the pool if there are several.
fn table(rows: Vec<Row>) -> Vec<Vec<String>> {
    let columns = if rows.windows(2).any(|pair| pair[0].pool != pair[1].pool) { 5 } else { 4 };
    let heading = ["Account", "Session", "Week", "Login", "Pool"].map(str::to_owned);
    let row = |it: Row| [it.name, it.session, it.week, it.login, it.pool];
    let rows = [heading].into_iter().chain(rows.into_iter().map(row));
    rows.map(|cells| cells[..columns].to_vec()).collect()
}

/// The background sessions under a heading, or nothing if there are none.
fn jobs_table(
    context: &Context<'_>,
    registry: &Registry,
    records: &[LauncherRecord],
) -> Vec<[String; 4]> {
    let row = |it: &LauncherRecord| {
        let account = registry.get(&it.account).map(|it| it.name.to_string());
        let folder = it.cwd.as_ref().map(|cwd| context.short_path(cwd));
        let title = it.title().map(|title| printable(&title).into_owned());
        [title, account, folder, Some(it.state().to_owned())].map(Option::unwrap_or_default)
    };
    let mut rows = Vec::from_iter(records.iter().filter(|it| it.job.is_some()).map(row));
    if !rows.is_empty() {
        rows.insert(0, ["In the background", "Account", "Folder", "State"].map(str::to_owned));
    }
    rows
}

fn usage_item(
    context: &Context<'_>,
    registry: &Registry,
    config: &Config,
    account: Option<&Account>,
    status: &switch_machine::Status,
    to: Option<&AccountName>,
    report: &Report,
) -> Item {
    let Some(account) = account else {
        let detail = Some("`switchctl which` says why.".to_owned());
        return Item { text: "$(account) no account".to_owned(), detail, level: Level::Normal };
    };
    let (state, now, model) = (&context.state, Timestamp::now(), report.model.as_deref());
    let marks = words::moves_mark(status, to, now).unwrap_or_else(|| "auto off".to_owned());
    let usage = Usage::load(state, &account.id);
    let level = match usage.tightest(model, now) {
        Some(used) if used >= VERY_NEAR => Level::Error,
        Some(used) if used >= NEAR => Level::Warning,
        _ => Level::Normal,
    };
    let line =
        Status { state, registry, account, usage, model, context: report.context, marks, now };
    let mut text = line.for_status_bar(&config.statusline);
    let is_as_usual = status.auto == AutoStatus::On && status.switch_waiting_for.is_none();
    let lacks_marks = config.statusline.format.as_ref().is_some_and(|it| !it.contains("{auto}"));
    if lacks_marks && !is_as_usual {
        text = format!("{text}  {}", line.marks);
    }
    let standing = account.standing(state.identity(&account.id).as_ref(), now);
    if let Some(trouble) = identity::trouble(account, standing) {
        return Item { text, detail: Some(trouble), level: Level::Error };
    }
    // The whole statusline has the forecast too, and the account to move to.
    let whole = Line::fitting(line.lines(&Statusline::default(), Icons::Dropped), None);
    Item { text, detail: Some(whole.paint(false).replace("  ", " · ")), level }
}

fn context_item(handoff: HandoffStatus, used: Option<Percent>) -> Item {
    let share = |otherwise: &str| used.map_or_else(|| otherwise.to_owned(), |it| it.to_string());
    let (text, level) = match handoff {
        HandoffStatus::Off => ("context off".to_owned(), Level::Normal),
        HandoffStatus::UnderWay => ("handing off".to_owned(), Level::Normal),
        HandoffStatus::On | HandoffStatus::LeftAlone(NoHandoff::Unable(_)) => {
            (format!("context {}", share("-")), Level::Normal)
        }
        HandoffStatus::Waiting(_) => (format!("context {}, waiting", share("-")), Level::Warning),
        HandoffStatus::LeftAlone(_) => ("context flagged".to_owned(), Level::Warning),
    };
    let manager = match handoff {
        HandoffStatus::Off => "off".to_owned(),
        HandoffStatus::On => "on".to_owned(),
        _ => words::handoff_mark(handoff).unwrap_or_default(),
    };
    let detail = format!("Context used: {}. Context manager: {manager}.", share("not known"));
    Item { text: format!("$(fold) {text}"), detail: Some(detail), level }
}

#[cfg(test)]
mod tests {
    use switch_machine::{Inability, Obstacle};

    use super::*;

    #[test]
    fn only_what_a_reset_would_clear_is_flagged() {
        for (handoff, text, level) in [
            (HandoffStatus::Off, "context off", Level::Normal),
            (HandoffStatus::On, "context 48%", Level::Normal),
            (HandoffStatus::UnderWay, "handing off", Level::Normal),
            (HandoffStatus::Waiting(Obstacle::Draft), "context 48%, waiting", Level::Warning),
            (
                HandoffStatus::LeftAlone(NoHandoff::FailedTooOften),
                "context flagged",
                Level::Warning,
            ),
            (
                HandoffStatus::LeftAlone(NoHandoff::StartsAboveMark),
                "context flagged",
                Level::Warning,
            ),
            (
                HandoffStatus::LeftAlone(NoHandoff::Unable(Inability::Piped)),
                "context 48%",
                Level::Normal,
            ),
        ] {
            let item = context_item(handoff, Some(Percent::whole(48)));
            assert_eq!((item.text, item.level), (format!("$(fold) {text}"), level));
        }
    }
}
