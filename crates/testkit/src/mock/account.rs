//! What the mock knows of one login.

use std::collections::BTreeMap;

use serde_json::Value;

use super::Gate;
use super::plan::Meter;
use super::{Charge, Payer, Plan, Request};
use crate::{Login, Usage};

/// The server's side of one login. Change it through [`Mock::account`](super::Mock::account).
#[derive(Clone, Debug)]
pub struct Account {
    /// Who the profile call says that it is.
    pub login: Login,
    /// What is spent, and which limit rejects.
    pub usage: Usage,
    /// It has usage credits, so a window at 100 is reported as spent while turns still succeed.
    pub extra_usage: bool,
    /// An error for every model call, without limit headers: 401, 500, 529, or a temporary 429.
    /// With 401 its token cannot be refreshed either, which makes it a dead login.
    pub status: Option<u16>,
    /// More headers for the answers to model calls.
    pub headers: BTreeMap<String, String>,
    /// A status and body by path, in place of the usual answer. Not for model calls.
    pub routes: BTreeMap<String, (u16, Value)>,
    /// Holds back the answer to a refresh of its token, which has been used up by then.
    pub refresh_gate: Option<Gate>,
    /// Its plan, if it has [subscribed](Self::subscribe). Without one the figures stay as set.
    pub plan: Option<Plan>,
    /// Every model call that it has answered on a plan, oldest first.
    pub charges: Vec<Charge>,
    pub(super) meter: Meter,
    /// The refresh tokens that have been used.
    pub(super) used_tokens: Vec<String>,
}

impl Account {
    pub(super) fn new(name: &str) -> Self {
        Self {
            login: Login::new(name),
            usage: Usage::default(),
            extra_usage: false,
            status: None,
            headers: BTreeMap::new(),
            routes: BTreeMap::new(),
            refresh_gate: None,
            plan: None,
            charges: Vec::new(),
            meter: Meter::default(),
            used_tokens: Vec::new(),
        }
    }

    /// Fails every turn with the limit `claim`: `five_hour`, `seven_day`, `seven_day_opus`...
    pub fn reject(&mut self, claim: &str) {
        self.usage.reject = Some(claim.into());
    }

    /// Makes the usage service fail, or answer in another shape.
    pub fn answer_usage_with(&mut self, status: u16, body: Value) {
        self.routes.insert(super::oauth::USAGE.into(), (status, body));
    }

    /// The headers of the answer to `request`. With no `payer` it was refused.
    pub(super) fn limit_headers(
        &self,
        request: &Request,
        payer: Option<Payer>,
    ) -> BTreeMap<String, String> {
        let limits = match &self.plan {
            Some(plan) if self.usage.reject.is_none() => self.plan_headers(plan, request, payer),
            _ => self.set_headers(),
        };
        let named = |(name, value)| (format!("anthropic-ratelimit-unified-{name}"), value);
        let mut headers: BTreeMap<_, _> = limits.into_iter().map(named).collect();
        headers.insert("anthropic-organization-id".into(), self.login.org_id());
        headers.extend(self.headers.clone());
        headers
    }

    /// The limit headers for figures that a test has set, less their common prefix.
    fn set_headers(&self) -> BTreeMap<String, String> {
        let mut headers = BTreeMap::new();
        let mut set = |name: &str, value: &dyn ToString| {
            headers.insert(name.to_owned(), value.to_string());
        };
        let status = |spent| if spent { "rejected" } else { "allowed" };
        let mut spent = self.usage.reject.as_deref();
        for (window, percent, reset) in self.usage.windows() {
            if self.extra_usage && percent >= 100.0 {
                spent.get_or_insert(window);
            }
            let short = if window == "five_hour" { "5h" } else { "7d" };
            set(&format!("{short}-status"), &status(spent == Some(window)));
            set(&format!("{short}-utilization"), &(percent / 100.0));
            set(&format!("{short}-reset"), &reset);
        }
        let claim = spent.unwrap_or("five_hour");
        set("status", &status(spent.is_some()));
        set("representative-claim", &claim);
        set("reset", &self.usage.reset_of(claim));
        set("overage-status", &status(!self.extra_usage || self.usage.reject.is_some()));
        if !self.extra_usage {
            set("overage-disabled-reason", &"org_level_disabled");
        }
        headers
    }
}
