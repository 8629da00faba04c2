//! One account's limits, as far as they bear on one conversation.

use jiff::Timestamp;
use switch_registry::config::Auto;
use switch_registry::{Percent, Role};
use switch_types::text::span;

use crate::billing::{FABLE, is_fable};
use crate::situation::Candidate;
use crate::{LimitKind, Situation, Window};

#[derive(Debug)]
pub(crate) struct Figure {
    pub(super) kind: LimitKind,
    pub(super) window: Window,
    label: String,
    /// The account's own threshold for it.
    threshold: Option<Percent>,
    /// The share of it that the user does not let unattended work pass.
    cap: Option<Percent>,
}

impl Figure {
    pub(super) fn threshold(&self, auto: &Auto) -> Percent {
        let threshold = self.threshold.unwrap_or(match self.kind {
            LimitKind::FiveHour => auto.five_hour_threshold,
            _ => auto.weekly_threshold,
        });
        threshold.min(self.cap.unwrap_or(Percent::FULL))
    }

    pub(super) fn is_capped(&self) -> bool {
        self.cap.is_some_and(|cap| self.window.percent.reaches(cap))
    }

    /// Why it leaves no room, in a word or three.
    pub(super) fn state(&self) -> &'static str {
        if self.is_capped() { "at its cap" } else { "spent" }
    }

    /// Such as `session 91% (2h13m left)`.
    pub(super) fn describe(&self, now: Timestamp) -> String {
        let left = self.window.left(now).map(|left| format!(" ({} left)", span(left, 2)));
        format!("{} {}{}", self.label, self.window.percent, left.unwrap_or_default())
    }
}

#[derive(Debug)]
pub(crate) struct Figures(Vec<Figure>);

impl Situation {
    /// Whether the conversation's account has reached a threshold for leaving it. A reserve and a
    /// billed account always have.
    pub fn is_over_threshold(&self, auto: &Auto, now: Timestamp) -> bool {
        self.current.account.auto.role == Role::Reserve
            || self.current.account.billed
            || Figures::of(&self.current, self, now).over(auto).next().is_some()
    }
}

impl Figures {
    pub(crate) fn of(candidate: &Candidate, situation: &Situation, now: Timestamp) -> Self {
        let usage = &candidate.usage;
        let mut kinds: Vec<_> = usage.kinds_for(situation.model.as_deref()).collect();
        kinds.extend(limit_hit(situation).filter(|kind| !kinds.contains(kind)));
        let figure = |kind| {
            let own = &candidate.account.auto;
            let threshold = if kind == LimitKind::FiveHour { own.five_hour } else { own.weekly };
            Some(Figure {
                window: usage.window(&kind, now)?,
                label: usage.label(&kind),
                cap: candidate.weekly_cap().filter(|_| kind == LimitKind::SevenDay),
                kind,
                threshold,
            })
        };
        let day = candidate.daily_cap(now).map(|window| Figure {
            kind: LimitKind::Other("cap".to_owned()),
            window,
            label: "today's dollars".to_owned(),
            threshold: Some(Percent::FULL),
            cap: Some(Percent::FULL),
        });
        let is_billed = candidate.account.id == situation.current.account.id
            && situation.model.as_deref().is_some_and(is_fable)
            && situation.bills_fable_needlessly(now);
        let fable = is_billed.then(|| Figure {
            kind: LimitKind::Model(FABLE.to_owned()),
            window: Window::new(Percent::FULL, None),
            label: "Fable, which its plan lacks,".to_owned(),
            threshold: None,
            cap: None,
        });
        Self(kinds.into_iter().filter_map(figure).chain(day).chain(fable).collect())
    }

    pub(super) fn get(&self, kind: &LimitKind) -> Option<Window> {
        self.0.iter().find(|figure| figure.kind == *kind).map(|figure| figure.window)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Figure> {
        self.0.iter()
    }

    /// Whether the account has said how it stands. A limit that it did not name is not in the way.
    pub(super) fn are_known(&self) -> bool {
        self.0.iter().any(|figure| !matches!(figure.kind, LimitKind::Model(_)))
    }

    pub(super) fn tightest(&self) -> Option<Percent> {
        self.0.iter().map(|figure| figure.window.percent).max()
    }

    /// The limits that have reached their thresholds.
    pub(crate) fn over(&self, auto: &Auto) -> impl Iterator<Item = &Figure> {
        self.0.iter().filter(|figure| figure.window.percent >= figure.threshold(auto))
    }

    /// The spent or capped limit that resets last, and so says when the account has room again.
    pub(super) fn spent(&self) -> Option<&Figure> {
        let spent = self.0.iter().filter(|figure| figure.window.is_spent() || figure.is_capped());
        spent.max_by_key(|figure| figure.window.resets_at.unwrap_or(Timestamp::MAX))
    }

    pub(super) fn describe(&self, now: Timestamp) -> String {
        if self.0.is_empty() {
            return "usage unknown".to_owned();
        }
        self.0.iter().map(|figure| figure.describe(now)).collect::<Vec<_>>().join(", ")
    }
}

/// The limit that stopped the conversation. It need not be that of its own model: a subagent may
/// run another, and a limit's name may be no model's.
pub(super) fn limit_hit(situation: &Situation) -> Option<LimitKind> {
    let tracks = situation.current.usage.tracks().filter(|_| situation.at_limit);
    let refusals = tracks.filter_map(|(kind, track)| Some((kind, track.refusal()?.at)));
    refusals.max_by_key(|&(_, at)| at).map(|(kind, _)| kind)
}
