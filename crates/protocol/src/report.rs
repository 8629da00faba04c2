//! What the statusline tells its launcher.

use serde::{Deserialize, Serialize};
use switch_claude::statusline;
use switch_types::Percent;

/// What the statusline knows and the hooks do not.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    /// The conversation.
    pub session_id: String,
    /// Claude Code's version.
    pub version: Option<String>,
    /// The model's id.
    pub model: Option<String>,
    /// The effort.
    pub effort: Option<String>,
    /// How full the context is.
    pub context: Option<Percent>,
    /// This moves with each reply, and so with each new usage figure.
    pub api_time: u64,
}

impl From<&statusline::Input> for Report {
    fn from(input: &statusline::Input) -> Self {
        // The context can outgrow the auto-compact window, but not tenfold.
        let context = input.context_window.used_percentage.filter(|&used| used < 1000.0);
        Self {
            session_id: input.session_id.clone(),
            version: input.version.clone(),
            model: input.model.as_ref().map(|model| model.id.clone()),
            effort: input.effort.as_ref().map(|effort| effort.level.clone()),
            context: context.and_then(|used| Percent::new(used.min(100.0))),
            api_time: input.cost.total_api_duration_ms.unwrap_or_default() as u64,
        }
    }
}
