//! Who an account is signed in as.

use serde::{Deserialize, Serialize};

use crate::UnknownKeys;

/// Who is signed in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Login {
    /// The person's email address.
    pub email: Option<String>,
    /// The organisation's id. An individual plan has one too.
    pub org_id: Option<String>,
    /// The organisation's name.
    pub org_name: Option<String>,
    /// `pro`, `max`, `team`, `enterprise`, or whatever else Claude reports.
    pub plan: Option<String>,
    #[serde(flatten)]
    unknown: UnknownKeys,
}

impl Login {
    /// A login with these fields, as `claude auth status` reports them.
    pub fn new(
        email: Option<String>,
        org_id: Option<String>,
        org_name: Option<String>,
        plan: Option<String>,
    ) -> Self {
        Self { email, org_id, org_name, plan, unknown: UnknownKeys::new() }
    }

    /// Whether both are the same person in the same organisation. One email can hold two seats.
    pub fn is_same_seat(&self, other: &Self) -> bool {
        self.email == other.email && self.org_id == other.org_id
    }

    /// Whether this is a Team or Enterprise seat.
    pub fn is_organisational(&self) -> bool {
        matches!(self.plan.as_deref(), Some("team" | "enterprise"))
    }
}
