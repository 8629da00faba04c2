//! The line that is shown unless the user has a format.

use std::time::Duration;

use switch_types::text::{printable, span};
use switch_usage::{LimitKind, Window};

use super::line::{ALARM, DIM, Line, NEAR, PLAIN, WARNING, heat, style_of};
use super::{GAP, Status, age};

/// How much is said. Each step gives up what is least missed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Detail {
    /// `work 42% 18%`
    Figures,
    /// `work  session 42%  week 18%`
    Labels,
    /// As `Countdowns`, with no forecast and no other account.
    StatusBar,
    /// `work  session 42% 2h13m  week 18% 4d6h`
    Countdowns,
    /// `work  session 42% · 2h13m left  week 18% · 4d6h left`
    Words,
}

/// From the longest to the shortest.
pub(super) fn forms(status: &Status<'_>, units: usize) -> Vec<Line> {
    let details = [Detail::Words, Detail::Countdowns, Detail::Labels, Detail::Figures];
    details.map(drawer(status, units)).into()
}

/// VS Code cuts off an item that is much longer.
pub(super) fn for_status_bar(status: &Status<'_>, units: usize) -> Line {
    drawer(status, units)(Detail::StatusBar)
}

/// Works out once what all forms have in common.
fn drawer(status: &Status<'_>, units: usize) -> impl Fn(Detail) -> Line {
    let Status { account, usage, model, now, .. } = status;
    let tightest = usage.tightest(*model, *now).filter(|&used| used >= NEAR);
    let best = tightest.and_then(|used| status.best().filter(|room| room.used < Some(used)));
    let model = model.and_then(|model| usage.model(model, *now)).filter(|it| it.1.percent >= NEAR);
    let age = age(usage, *now).filter(|_| !account.billed);
    let login_left = status.login_expires_in().map(|left| span(left, units));
    let (dollars, is_stray) = (status.dollars(), status.has_stray_subscription());
    let [session_out, week_out] =
        [LimitKind::FiveHour, LimitKind::SevenDay].map(|kind| usage.runs_out_in(&kind, *now));

    move |detail| {
        let gap = if detail == Detail::Figures { " " } else { GAP };
        let mut line = Line::default();
        line.push(style_of(account.colour), account.name.as_str());
        if let Some(dollars) = dollars {
            line.push(WARNING, format!("{gap}billed"));
            let when = if detail >= Detail::Countdowns { " today" } else { "" };
            line.push(PLAIN, format!(" {dollars}{when}"));
        }
        if is_stray {
            line.push(ALARM, format!("{gap}has a subscription"));
        }
        let mut limit =
            |[label, least]: [&str; 2], window: Option<Window>, out: Option<Duration>| {
                let label = if detail == Detail::Figures { least } else { label };
                line.push(PLAIN, [gap, label, if label.is_empty() { "" } else { " " }].concat());
                let Some(window) = window else { return line.push(PLAIN, "-") };
                line.push(heat(window.percent), window.percent.to_string());
                match (window.left(*now).map(|left| span(left, units)), detail) {
                    (Some(left), Detail::Words) => line.push(DIM, format!(" · {left} left")),
                    (Some(left), Detail::Countdowns | Detail::StatusBar) => {
                        line.push(DIM, format!(" {left}"))
                    }
                    _ => {}
                }
                match (out.map(|out| span(out, units)), detail) {
                    (Some(out), Detail::Words) => line.push(PLAIN, format!(" · out in {out}")),
                    (Some(out), Detail::Countdowns) => line.push(PLAIN, format!(" (out in {out})")),
                    _ => {}
                }
            };
        if !account.billed && !usage.lacks(&LimitKind::FiveHour) {
            limit(["session", ""], usage.five_hour(*now), session_out);
        }
        if !account.billed && !usage.lacks(&LimitKind::SevenDay) {
            limit(["week", ""], usage.seven_day(*now), week_out);
        }
        for (name, window) in usage.others(*now) {
            limit([name.as_str(); 2], Some(window), None);
        }
        if let Some((name, window)) = model {
            limit([name; 2], Some(window), None);
        }
        if let Some(age) = &age {
            line.push(DIM, format!("{gap}({age})"));
        }
        if let Some(left) = &login_left {
            let words = if detail == Detail::Words { "login expires in" } else { "login" };
            line.push(WARNING, format!("{gap}{words} {left}"));
        }
        if let Some(room) = best.as_ref().filter(|_| detail != Detail::StatusBar) {
            line.push(PLAIN, format!("{gap}→ "));
            line.push(style_of(room.account.colour), room.account.name.as_str());
            if let Some(used) = room.used.filter(|_| detail >= Detail::Countdowns) {
                line.push(PLAIN, format!(" {used}"));
            }
        }
        if !status.marks.is_empty() {
            line.push(DIM, format!("{gap}{}", printable(&status.marks)));
        }
        line
    }
}
