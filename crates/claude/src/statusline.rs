//! What Claude tells its statusline.

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;

use crate::hook::Effort;
use crate::lenient::{Fields, or_default, take};
use crate::transcript::{Limit, LimitKind};

/// The statusline's input, less everything that we have no use for. The figures are as Claude gave
/// them, and have been absurd.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Input {
    /// The conversation.
    pub session_id: String,
    /// Its title: the name that the user gave it, or else the one that Claude made up.
    #[serde(deserialize_with = "or_default")]
    pub session_name: Option<String>,
    /// Claude Code's version.
    pub version: Option<String>,
    /// The model.
    #[serde(deserialize_with = "or_default")]
    pub model: Option<Model>,
    /// The effort.
    #[serde(deserialize_with = "or_default")]
    pub effort: Option<Effort>,
    /// What the conversation has cost.
    #[serde(deserialize_with = "or_default")]
    pub cost: Cost,
    /// How full the context is.
    #[serde(deserialize_with = "or_default")]
    pub context_window: Context,
    /// How much of it is cached.
    #[serde(deserialize_with = "or_default")]
    pub prompt_cache: PromptCache,
    /// The limits, as of this session's last reply, however long ago that was.
    #[serde(deserialize_with = "or_default")]
    pub rate_limits: AllLimits,
}

/// Every limit that a statusline is told of.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "Fields")]
pub struct AllLimits {
    /// The two that most subscriptions have.
    pub usual: RateLimits,
    rest: Fields,
}

impl From<Fields> for AllLimits {
    fn from(mut rest: Fields) -> Self {
        let five_hour = take(&mut rest, "five_hour");
        let seven_day = take(&mut rest, "seven_day");
        Self { usual: RateLimits { five_hour, seven_day }, rest }
    }
}

impl AllLimits {
    /// The others, such as a gateway's `spend_limit`.
    pub fn others(&self) -> impl Iterator<Item = (LimitKind, RateLimit)> {
        let limits = self.rest.iter();
        limits.filter_map(|(key, it)| Some((kind_of(key), RateLimit::deserialize(it).ok()?)))
    }
}

/// The limit that Claude reports under `key`, which is neither `five_hour` nor `seven_day`.
pub(crate) fn kind_of(key: &str) -> LimitKind {
    match key.strip_prefix("seven_day_") {
        Some("overage_included") => LimitKind::Model("fable".to_owned()),
        Some(scope) => LimitKind::Model(scope.replace('_', " ")),
        None => LimitKind::Other(key.to_owned()),
    }
}

/// A model.
#[derive(Clone, Debug, Deserialize)]
pub struct Model {
    /// The value for `--model`, such as `claude-opus-5-6`.
    pub id: String,
}

/// What a conversation has cost.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub struct Cost {
    /// This moves only when there is news, and so tells fresh figures from repeated ones.
    pub total_api_duration_ms: Option<f64>,
    /// In dollars at API prices, with that of its subagents.
    pub total_cost_usd: Option<f64>,
}

/// How full the context is.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub struct Context {
    /// Measured against the auto-compact window. Missing before the first reply.
    pub used_percentage: Option<f64>,
    /// The size of the last request. It is 0 before the first reply.
    pub total_input_tokens: Option<f64>,
}

/// The service's cache of the conversation.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct PromptCache {
    /// When it expires, in seconds since 1970. Missing until a reply has shown that there is one.
    pub expires_at: Option<f64>,
    /// What the next request sends uncached, once it has.
    pub recache_tokens_if_cold: Option<f64>,
    /// How long it lasts after a request, such as `1h`.
    pub ttl: Option<String>,
}

impl PromptCache {
    /// When the last request renewed it.
    pub fn renewed_at(&self) -> Option<Timestamp> {
        let ttl: SignedDuration = self.ttl.as_deref()?.parse().ok()?;
        Timestamp::from_second(self.expires_at? as i64).ok()?.checked_sub(ttl).ok()
    }
}

/// The limits. Each is missing before the first reply, and disappears at its reset.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default)]
pub struct RateLimits {
    /// The session limit.
    #[serde(deserialize_with = "or_default")]
    pub five_hour: Option<RateLimit>,
    /// The weekly limit.
    #[serde(deserialize_with = "or_default")]
    pub seven_day: Option<RateLimit>,
}

impl RateLimits {
    /// The limit that is used up, if one is. The week's outlasts the session's.
    pub fn spent(self) -> Option<Limit> {
        let limits = [(LimitKind::SevenDay, self.seven_day), (LimitKind::FiveHour, self.five_hour)];
        limits.into_iter().find_map(|(kind, limit)| {
            let resets_at = limit.filter(|limit| limit.used_percentage >= 100.0)?.resets_at;
            let resets_at = resets_at.and_then(|at| Timestamp::from_second(at as i64).ok());
            Some(Limit { kind, resets_at })
        })
    }
}

/// One limit.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct RateLimit {
    /// How much is used.
    pub used_percentage: f64,
    /// When it resets, in seconds since 1970.
    pub resets_at: Option<f64>,
}
