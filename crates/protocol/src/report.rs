//! What the statusline tells its launcher.

use serde::{Deserialize, Serialize};
use switch_claude::statusline;
use switch_types::{Dollars, Percent};

/// What the statusline knows and the hooks do not.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    /// The conversation.
    pub session_id: String,
    /// Its title.
    pub title: Option<String>,
    /// Claude Code's version.
    pub version: Option<String>,
    /// The model's id.
    pub model: Option<String>,
    /// The effort.
    pub effort: Option<String>,
    /// How full the context is.
    pub context: Option<Percent>,
    /// Its size in tokens.
    pub tokens: Option<u64>,
    /// How many tokens a move would send again.
    pub tokens_to_resend: Option<u64>,
    /// The conversation was cached, and that has expired.
    pub is_cold: bool,
    /// This moves with each reply, and so with each new usage figure.
    pub api_time: u64,
    /// What the conversation has cost.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost: Option<Dollars>,
}

impl From<&statusline::Input> for Report {
    fn from(input: &statusline::Input) -> Self {
        // The context can outgrow the auto-compact window, but not tenfold.
        let context = input.context_window.used_percentage.filter(|&used| used < 1000.0);
        let count = |tokens: Option<f64>| tokens.filter(|&it| it >= 1.0).map(|it| it as u64);
        let (tokens, cache) = (count(input.context_window.total_input_tokens), &input.prompt_cache);
        Self {
            title: input.session_name.as_ref().map(|name| name.chars().take(200).collect()),
            tokens,
            tokens_to_resend: count(cache.recache_tokens_if_cold).or(tokens),
            is_cold: cache
                .expires_at
                .is_some_and(|at| at as i64 <= jiff::Timestamp::now().as_second()),
            session_id: input.session_id.clone(),
            version: input.version.clone(),
            model: input.model.as_ref().map(|model| model.id.clone()),
            effort: input.effort.as_ref().map(|effort| effort.level.clone()),
            context: context.and_then(|used| Percent::new(used.min(100.0))),
            cost: input.cost.total_cost_usd.map(Dollars::new),
            api_time: input.cost.total_api_duration_ms.unwrap_or_default() as u64,
        }
    }
}
