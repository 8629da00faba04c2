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
    /// What pays for each request on a billed account: [`Login::CONSOLE`], or the name of a setting
    /// such as `apiKeyHelper`. It is never the key itself. A subscription has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub credential: Option<String>,
    #[serde(flatten)]
    unknown: UnknownKeys,
}

impl Login {
    /// The [`credential`](Self::credential) of a Console login.
    pub const CONSOLE: &str = "console";

    /// A login with these fields, as `claude auth status` reports them.
    pub fn new(
        email: Option<String>,
        org_id: Option<String>,
        org_name: Option<String>,
        plan: Option<String>,
    ) -> Self {
        Self { email, org_id, org_name, plan, credential: None, unknown: UnknownKeys::new() }
    }

    /// The login of a billed account whose own settings have the setting `name`.
    pub fn by_setting(name: String) -> Self {
        Self { credential: Some(name), ..Self::new(None, None, None, None) }
    }

    /// The name of the setting that stands in for a stored login, if one does.
    pub fn setting(&self) -> Option<&str> {
        self.credential.as_deref().filter(|name| *name != Self::CONSOLE)
    }

    /// Whether both are the same person in the same organisation. One email can hold two seats.
    pub fn is_same_seat(&self, other: &Self) -> bool {
        self.email == other.email
            && self.org_id == other.org_id
            && self.credential == other.credential
    }

    /// Whether this is a Team or Enterprise seat.
    pub fn is_organisational(&self) -> bool {
        matches!(self.plan.as_deref(), Some("team" | "enterprise"))
    }
}
