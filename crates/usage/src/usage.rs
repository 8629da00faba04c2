//! One account's figures.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use switch_registry::Percent;

use crate::dollars::Day;
use crate::history::History;
use crate::track::{Reading, Source, Track};
use crate::{Limit, LimitKind, Rate, Window};

/// Enough for any plan, and a bound on what a strange answer can add.
const MOST_NAMED: usize = 16;

/// How long a window of this limit lasts. Of a kind that we do not know, the longest is a month.
pub(crate) fn length(kind: &LimitKind) -> SignedDuration {
    SignedDuration::from_hours(match kind {
        LimitKind::FiveHour => 5,
        LimitKind::SevenDay | LimitKind::Model(_) => 7 * 24,
        LimitKind::Other(_) => 31 * 24,
    })
}

/// The words of a model's id or name, in lower case.
pub(crate) fn words(model: &str) -> impl Iterator<Item = String> {
    model.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).map(str::to_lowercase)
}

/// A name that came from Claude, made fit to keep and to show.
fn tidy(name: &str) -> String {
    let name = switch_types::text::printable(name);
    name[..name.floor_char_boundary(32)].to_owned()
}

/// What a model's limit is known by. `Fable 2`, `fable` and `claude-fable-2` all give `fable`.
fn family(name: &str) -> String {
    words(name).find(|word| word != "claude").unwrap_or_else(|| name.to_lowercase())
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Model {
    /// As Claude shows it.
    name: String,
    track: Track,
}

/// What is known of one account's limits. A limit that it does not have, or that was never heard
/// of, is `None`, not 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    five_hour: Track,
    seven_day: Track,
    /// By family.
    models: BTreeMap<String, Model>,
    /// By Claude's key.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    others: BTreeMap<String, Track>,
    /// Whether usage credits pay for what the plan does not, if Claude has said.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) has_credits: Option<bool>,
    pub(crate) history: History,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) day: Option<Day>,
    /// The most used model first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) rates: Vec<Rate>,
}

impl Usage {
    /// These figures, with the limit `kind` standing at `window` as of `seen_at`. Start from
    /// [`Usage::default`], which knows nothing. Earlier figures stay as history, for forecasts.
    #[must_use]
    pub fn with(mut self, kind: &LimitKind, window: Window, seen_at: Timestamp) -> Self {
        if let Some(track) = self.track_mut(kind) {
            *track = Track::default();
            track.add(Source::Poll, Reading(seen_at, window.percent), window.resets_at);
        }
        self.remember(seen_at);
        self
    }

    /// Adds the figures as they stand to the history.
    pub(crate) fn remember(&mut self, now: Timestamp) {
        let used = [self.five_hour(now), self.seven_day(now)].map(|it| Some(it?.percent));
        self.history.add(now, used);
    }

    /// The five-hour limit, which Claude calls the session.
    pub fn five_hour(&self, now: Timestamp) -> Option<Window> {
        self.window(&LimitKind::FiveHour, now)
    }

    /// Whether the account has reported its limits, and `kind` was not among them.
    pub fn lacks(&self, kind: &LimitKind) -> bool {
        self.track(kind).is_some_and(Track::is_absent)
    }

    /// The weekly limit.
    pub fn seven_day(&self, now: Timestamp) -> Option<Window> {
        self.window(&LimitKind::SevenDay, now)
    }

    /// The weekly limits of single models, each with the name that Claude shows.
    pub fn models(&self, now: Timestamp) -> impl Iterator<Item = (&str, Window)> {
        self.models.values().filter_map(move |model| {
            Some((model.name.as_str(), model.track.window(length(&LimitKind::SevenDay), now)?))
        })
    }

    /// One of [`Usage::models`], by the model's id, name or family.
    pub fn model(&self, model: &str, now: Timestamp) -> Option<(&str, Window)> {
        let LimitKind::Model(family) = self.limit_of(model)? else { return None };
        let model = self.models.get(&family)?;
        Some((&model.name, model.track.window(length(&LimitKind::SevenDay), now)?))
    }

    /// Any other limits on all of its work, each with a name to show, such as `spend limit`.
    pub fn others(&self, now: Timestamp) -> impl Iterator<Item = (String, Window)> {
        self.other_kinds()
            .filter_map(move |kind| Some((self.label(&kind), self.window(&kind, now)?)))
    }

    fn other_kinds(&self) -> impl Iterator<Item = LimitKind> {
        self.others.keys().cloned().map(LimitKind::Other)
    }

    /// The limits that can stop a conversation on `model`.
    pub(crate) fn kinds_for(&self, model: Option<&str>) -> impl Iterator<Item = LimitKind> {
        let own = model.and_then(|model| self.limit_of(model));
        [LimitKind::FiveHour, LimitKind::SevenDay].into_iter().chain(self.other_kinds()).chain(own)
    }

    /// The known limits that can stop a conversation on `model`, each with a name to show.
    pub fn limits(
        &self,
        model: Option<&str>,
        now: Timestamp,
    ) -> impl Iterator<Item = (LimitKind, String, Window)> {
        self.kinds_for(model).filter_map(move |kind| {
            let (label, window) = (self.label(&kind), self.window(&kind, now)?);
            Some((kind, label, window))
        })
    }

    /// What the account has cost since midnight. It is counted only for a billed account.
    pub fn dollars_today(&self, now: Timestamp) -> f64 {
        self.day.map_or(0.0, |day| day.dollars(now))
    }

    /// These figures, with `dollars` as the cost of the day of `now`.
    #[must_use]
    pub fn with_dollars(mut self, dollars: f64, now: Timestamp) -> Self {
        self.day = Some(Day::new(dollars, now));
        self
    }

    /// Whether usage credits may pay for what the plan does not.
    pub fn may_have_credits(&self) -> bool {
        self.has_credits != Some(false)
    }

    /// When there was last any news.
    pub fn seen_at(&self) -> Option<Timestamp> {
        self.tracks().filter_map(|(_, track)| track.seen_at()).max()
    }

    /// When a reply on this account last brought figures, if that was in the last week or two.
    pub fn replied_at(&self) -> Option<Timestamp> {
        self.tracks().filter_map(|(_, track)| track.replied_at()).max()
    }

    /// The use of whichever limit is nearest to stopping a conversation on `model`.
    pub fn tightest(&self, model: Option<&str>, now: Timestamp) -> Option<Percent> {
        self.kinds_for(model).filter_map(|kind| Some(self.window(&kind, now)?.percent)).max()
    }

    /// The limit that stops a conversation on `model`, if one does. Of several it is the last to reset.
    pub fn spent_limit(&self, model: Option<&str>, now: Timestamp) -> Option<Limit> {
        let spent = |kind| {
            let window = self.window(&kind, now).filter(|window| window.is_spent())?;
            Some(Limit { kind, resets_at: window.resets_at })
        };
        self.kinds_for(model).filter_map(spent).max_by_key(|limit| limit.resets_at)
    }

    pub(crate) fn window(&self, kind: &LimitKind, now: Timestamp) -> Option<Window> {
        self.track(kind)?.window(length(kind), now)
    }

    /// The limit that applies to `model` alone. An id may have a provider's words before its family.
    pub(crate) fn limit_of(&self, model: &str) -> Option<LimitKind> {
        words(model).find(|word| self.models.contains_key(word)).map(LimitKind::Model)
    }

    /// How a limit is called in a sentence.
    pub(crate) fn label(&self, kind: &LimitKind) -> String {
        match kind {
            LimitKind::FiveHour => "session".to_owned(),
            LimitKind::SevenDay => "week".to_owned(),
            LimitKind::Model(family) => {
                self.models.get(family).map_or(family, |model| &model.name).clone()
            }
            LimitKind::Other(key) => key.replace('_', " "),
        }
    }

    /// `kind` as [`Usage::tracks`] names it.
    pub(crate) fn key_of(kind: &LimitKind) -> LimitKind {
        match kind {
            LimitKind::Model(name) => LimitKind::Model(family(name)),
            other => other.clone(),
        }
    }

    pub(crate) fn tracks(&self) -> impl Iterator<Item = (LimitKind, &Track)> {
        let models = self.models.iter().map(|(key, it)| (LimitKind::Model(key.clone()), &it.track));
        let others = self.other_kinds().zip(self.others.values());
        [(LimitKind::FiveHour, &self.five_hour), (LimitKind::SevenDay, &self.seven_day)]
            .into_iter()
            .chain(models)
            .chain(others)
    }

    pub(crate) fn track(&self, kind: &LimitKind) -> Option<&Track> {
        match kind {
            LimitKind::FiveHour => Some(&self.five_hour),
            LimitKind::SevenDay => Some(&self.seven_day),
            LimitKind::Model(name) => Some(&self.models.get(&family(name))?.track),
            LimitKind::Other(key) => self.others.get(key),
        }
    }

    /// The track of a limit, begun if it is new and there is room for it.
    pub(crate) fn track_mut(&mut self, kind: &LimitKind) -> Option<&mut Track> {
        let name = match kind {
            LimitKind::FiveHour => return Some(&mut self.five_hour),
            LimitKind::SevenDay => return Some(&mut self.seven_day),
            LimitKind::Model(name) => tidy(name),
            LimitKind::Other(key) => {
                let key = tidy(key);
                let has_room = self.others.len() < MOST_NAMED || self.others.contains_key(&key);
                return has_room.then(|| self.others.entry(key).or_default());
            }
        };
        let key = family(&name);
        if self.models.len() >= MOST_NAMED && !self.models.contains_key(&key) {
            return None;
        }
        let model = self.models.entry(key).or_default();
        // A limit error names the model in lower case, and a poll as Claude shows it.
        if model.name.is_empty() || name.contains(char::is_uppercase) {
            let (first, rest) = name.split_at(name.ceil_char_boundary(1));
            model.name = first.to_uppercase() + rest;
        }
        Some(&mut model.track)
    }

    /// Drops the limits that the account no longer names, once their windows are over.
    pub(crate) fn drop_unseen_limits(&mut self, now: Timestamp) {
        let is_recent = |kind, track: &Track| track.seen_at() >= Some(now - length(&kind));
        self.models.retain(|_, model| is_recent(LimitKind::SevenDay, &model.track));
        self.others.retain(|key, track| is_recent(LimitKind::Other(key.clone()), track));
    }
}
