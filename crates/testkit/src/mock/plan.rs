//! A subscription whose figures move with the tokens that it is sent.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value, json};

use super::tokens::{Cache, Tokens, Weights};
use super::{Account, Request};
use crate::epoch;

const SESSION: i64 = 5 * 3600;
const WEEK: i64 = 7 * 86_400;

/// What the service calls Fable's own limit.
const FABLE_CLAIM: &str = "seven_day_overage_included";
const FABLE: &str = "Fable";

/// A subscription. Its limits are in input tokens; nothing tells Claude or switchctl what they are.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The five-hour limit, if it has one.
    pub session: Option<f64>,
    /// The weekly limit.
    pub week: f64,
    /// Fable's own weekly limit. Without one, Fable is billed from its first token.
    pub fable: Option<f64>,
    /// How much a running turn may still use at a limit, so that it can wrap up. 0 at first.
    pub wrap_up: f64,
    /// What each token counts for.
    pub weights: Weights,
    /// The name of its tier in the profile.
    pub tier: &'static str,
}

impl Plan {
    /// A million tokens a session and ten million a week. Fable is not included.
    pub fn pro() -> Self {
        Self {
            session: Some(1e6),
            week: 1e7,
            fable: None,
            wrap_up: 0.0,
            weights: Weights::default(),
            tier: "default_claude_ai",
        }
    }

    /// Five times Pro, with Fable for up to half of the week.
    pub fn max() -> Self {
        let tier = "default_claude_max_5x";
        Self { session: Some(5e6), week: 5e7, fable: Some(2.5e7), tier, ..Self::pro() }
    }

    /// No five-hour limit and ten times Pro's week, although its tier says twenty.
    pub fn ultra() -> Self {
        let tier = "default_claude_max_20x";
        Self { session: None, week: 1e8, fable: Some(5e7), tier, ..Self::pro() }
    }
}

/// What pays for a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Payer {
    /// The plan's limits.
    Plan,
    /// The allowance for wrapping up a turn at a limit.
    WrapUp,
    /// Usage credits: money.
    Credits,
}

/// A model call that an account with a [`Plan`] has answered.
#[derive(Clone, Debug)]
pub struct Charge {
    /// The call.
    pub request: Request,
    /// Its tokens, as the reply gave them.
    pub tokens: Tokens,
    /// What they count for, in input tokens.
    pub weight: f64,
    /// What paid for it.
    pub payer: Payer,
}

/// What the service keeps for an account with a plan, beside its figures.
#[derive(Clone, Debug, Default)]
pub(super) struct Meter {
    cache: Cache,
    /// How much of the wrap-up allowance is gone.
    wrapped_up: f64,
}

fn is_fable(request: &Request) -> bool {
    request.model().contains("fable")
}

impl Account {
    /// Gives it a plan, of which nothing is used. From now on its figures move with its requests,
    /// it refuses them at 100 unless it has [credits](Self::extra_usage), and each of its refresh
    /// tokens works once. A test can still set any figure in [`usage`](Self::usage).
    pub fn subscribe(&mut self, plan: Plan) {
        self.plan = Some(plan);
        self.usage.five_hour_reset = epoch();
        self.reset_early();
    }

    /// Lifts every limit before its time, as a banked reset does. The windows keep their dates.
    pub fn reset_early(&mut self) {
        self.usage.reject = None;
        self.reset_session();
        self.reset_week();
    }

    /// Lets `time` go by for this account alone: its windows and its cache end that much sooner.
    pub fn pass(&mut self, time: Duration) {
        let seconds = time.as_secs() as i64;
        self.usage.five_hour_reset -= seconds;
        self.usage.seven_day_reset -= seconds;
        self.meter.cache.age(seconds);
        self.end_windows();
    }

    fn reset_session(&mut self) {
        let has_one = self.plan.as_ref().is_none_or(|plan| plan.session.is_some());
        self.usage.five_hour = has_one.then_some(0.0);
        self.meter.wrapped_up = 0.0;
    }

    fn reset_week(&mut self) {
        self.usage.seven_day = Some(0.0);
        self.usage.scoped.clear();
        if self.plan.as_ref().is_some_and(|plan| plan.fable.is_some()) {
            self.usage.scoped.insert(FABLE.into(), 0.0);
        }
        self.meter.wrapped_up = 0.0;
    }

    /// Empties the windows whose time has come. A session that has ended has a reset of 0.
    pub(super) fn end_windows(&mut self) {
        if self.plan.is_none() {
            return;
        }
        if (1..=epoch()).contains(&self.usage.five_hour_reset) {
            self.reset_session();
            self.usage.five_hour_reset = 0;
        }
        while self.usage.seven_day_reset <= epoch() {
            self.reset_week();
            self.usage.seven_day_reset += WEEK;
        }
        // A session starts at its first use, which a test may have made up by setting its figure.
        if self.usage.five_hour_reset == 0 && self.usage.five_hour > Some(0.0) {
            self.usage.five_hour_reset = epoch() + SESSION;
        }
    }

    /// The limit of the plan that `request` finds used up. Of several it is the last to reset.
    pub(super) fn spent_limit(&self, request: &Request) -> Option<&'static str> {
        let usage = &self.usage;
        let fable = usage.scoped.get(FABLE).copied().filter(|_| is_fable(request));
        let limits =
            [("seven_day", usage.seven_day), (FABLE_CLAIM, fable), ("five_hour", usage.five_hour)];
        limits.into_iter().find(|(_, used)| *used >= Some(100.0)).map(|(claim, _)| claim)
    }

    /// What would pay for `request`. With nothing, it is refused.
    pub(super) fn payer(&self, request: &Request) -> Option<Payer> {
        let Some(plan) = &self.plan else { return Some(Payer::Plan) };
        let credits = self.extra_usage.then_some(Payer::Credits);
        if request.body["speed"] == "fast" || (is_fable(request) && plan.fable.is_none()) {
            return credits;
        }
        if self.spent_limit(request).is_none() {
            return Some(Payer::Plan);
        }
        let may_wrap_up = request.tool_result().is_some() && self.meter.wrapped_up < plan.wrap_up;
        credits.or(may_wrap_up.then_some(Payer::WrapUp))
    }

    /// Counts `request`, whose reply has `content`. It does nothing without a plan.
    pub(super) fn charge(&mut self, request: &Request, content: &[Value]) -> Option<Charge> {
        let plan = self.plan.clone()?;
        // A script can answer a request that the service would have refused.
        let payer = self.payer(request).unwrap_or(Payer::Plan);
        let tokens = self.meter.cache.count(request, content);
        let weight = plan.weights.of(tokens, request.model());
        let add = |used: &mut f64, limit: f64| *used = (*used + 100.0 * weight / limit).min(100.0);
        match payer {
            Payer::Plan => {
                add(self.usage.seven_day.get_or_insert(0.0), plan.week);
                if let Some(limit) = plan.session {
                    add(self.usage.five_hour.get_or_insert(0.0), limit);
                }
                if let Some(limit) = plan.fable.filter(|_| is_fable(request)) {
                    add(self.usage.scoped.entry(FABLE.into()).or_default(), limit);
                }
            }
            Payer::WrapUp => self.meter.wrapped_up += weight,
            Payer::Credits => {}
        }
        self.end_windows();
        let charge = Charge { request: request.clone(), tokens, weight, payer };
        self.charges.push(charge.clone());
        Some(charge)
    }

    /// The limit headers of an account with a plan, less their common prefix. A request that has no
    /// `payer` was refused.
    pub(super) fn plan_headers(
        &self,
        plan: &Plan,
        request: &Request,
        payer: Option<Payer>,
    ) -> BTreeMap<String, String> {
        let mut headers = BTreeMap::new();
        let mut set = |name: &str, value: &dyn ToString| {
            headers.insert(name.to_owned(), value.to_string());
        };
        let usage = &self.usage;
        // The request that fills a window is still an ordinary one.
        let spent = self.spent_limit(request).filter(|_| payer != Some(Payer::Plan));
        let is_rejected = matches!(payer, None | Some(Payer::Credits));
        let windows = [
            ("5h", "five_hour", usage.five_hour.filter(|_| usage.five_hour_reset > 0)),
            ("7d", "seven_day", usage.seven_day),
            ("7d_oi", FABLE_CLAIM, usage.scoped.get(FABLE).copied().filter(|_| is_fable(request))),
        ];
        let (mut claim, mut most, mut overall) = ("seven_day", -1.0, "allowed");
        for (short, name, used) in windows {
            let Some(used) = used else { continue };
            let status = match used {
                100.0.. if is_rejected => "rejected",
                90.0.. => "allowed_warning",
                _ => "allowed",
            };
            set(&format!("{short}-status"), &status);
            set(&format!("{short}-utilization"), &(used.floor() / 100.0));
            set(&format!("{short}-reset"), &usage.reset_of(name));
            if spent.map_or(used > most, |spent| spent == name) {
                (claim, most, overall) = (name, used, status);
            }
        }
        if payer == Some(Payer::WrapUp) {
            let short = if claim == "five_hour" { "5h" } else { "7d" };
            let used = (self.meter.wrapped_up / plan.wrap_up).min(1.0);
            set(&format!("grace-{short}-utilization"), &used);
        }
        set("status", &overall);
        set("representative-claim", &claim);
        set("reset", &usage.reset_of(claim));
        set("overage-status", &if self.extra_usage { "allowed" } else { "rejected" });
        if !self.extra_usage {
            set("overage-disabled-reason", &"org_level_disabled");
        }
        if payer == Some(Payer::Credits) {
            set("overage-in-use", &true);
        }
        headers
    }

    /// The usage service's answer.
    pub(super) fn report(&self) -> Value {
        let mut report = self.usage.report();
        report["extra_usage"] = json!({
            "is_enabled": self.extra_usage,
            "monthly_limit": null, "used_credits": null, "utilization": null,
        });
        let Some(plan) = &self.plan else { return report };
        for window in ["five_hour", "seven_day"] {
            if let Some(used) = report[window]["utilization"].as_f64() {
                report[window]["utilization"] = json!(used.floor());
            }
        }
        if plan.session.is_none() {
            report["five_hour"] = Value::Null;
        } else if self.usage.five_hour_reset == 0 {
            report["five_hour"]["resets_at"] = Value::Null;
        }
        report
    }
}
