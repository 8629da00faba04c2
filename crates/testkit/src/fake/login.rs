//! Made-up logins, and the files in which Claude Code keeps them.

use std::hash::{Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{epoch, uuid};

/// A made-up subscription. A bare name converts into one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Login {
    /// What replies and the mock call it. Its access token is `tok-NAME`.
    pub name: String,
    /// `NAME@example.com` unless set. It decides the account's UUID.
    pub email: String,
    /// `NAME org` unless set. It decides the organisation's UUID.
    pub org: String,
    /// `max` unless set; also `pro`, `team` or `enterprise`.
    pub plan: String,
    /// The access token ran out an hour ago, so Claude refreshes it on first use.
    pub expired: bool,
}

impl Login {
    /// A Max subscriber in an organisation of their own.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.into(),
            email: format!("{name}@example.com"),
            org: format!("{name} org"),
            plan: "max".into(),
            expired: false,
        }
    }

    /// Sets the email.
    pub fn email(self, email: &str) -> Self {
        Self { email: email.into(), ..self }
    }

    /// Sets the organisation's name.
    pub fn org(self, org: &str) -> Self {
        Self { org: org.into(), ..self }
    }

    /// Sets the plan.
    pub fn plan(self, plan: &str) -> Self {
        Self { plan: plan.into(), ..self }
    }

    /// Lets the access token run out.
    pub fn expired(self) -> Self {
        Self { expired: true, ..self }
    }

    /// What to paste into `claude auth login`, fake or real, to become this user.
    pub fn code(&self) -> String {
        format!("{}:{}:{}:{}#state", self.name, self.email, self.org.replace(' ', "+"), self.plan)
    }

    /// Reads [`code`](Self::code), or a bare name.
    pub fn from_code(code: &str) -> Option<Self> {
        match code.split('#').next()?.split(':').collect::<Vec<_>>()[..] {
            [name] if !name.is_empty() => Some(Self::new(name)),
            [name, email, org, plan] => {
                Some(Self::new(name).email(email).org(&org.replace('+', " ")).plan(plan))
            }
            _ => None,
        }
    }

    /// The `accountUuid` that Claude reports.
    pub fn account_id(&self) -> String {
        stable_uuid(&self.email)
    }

    /// The `orgId` that Claude reports.
    pub fn org_id(&self) -> String {
        stable_uuid(&self.org)
    }
}

impl From<&str> for Login {
    fn from(name: &str) -> Self {
        Self::new(name)
    }
}

fn stable_uuid(of: &str) -> String {
    let mut hasher = siphasher::sip::SipHasher13::new();
    of.hash(&mut hasher);
    uuid(&mut fastrand::Rng::with_seed(hasher.finish()))
}

/// A config dir and its state file.
#[derive(Clone, Debug)]
pub struct Config {
    /// The dir.
    pub dir: PathBuf,
    /// Its `.claude.json`.
    pub state: PathBuf,
}

impl Config {
    /// What Claude uses in `home` when `CLAUDE_CONFIG_DIR` is `explicit`.
    pub fn new(home: &Path, explicit: Option<PathBuf>) -> Self {
        let state = explicit.as_deref().unwrap_or(home).join(".claude.json");
        Self { dir: explicit.unwrap_or_else(|| home.join(".claude")), state }
    }

    fn credentials(&self) -> PathBuf {
        self.dir.join(".credentials.json")
    }

    /// Stores `login` as `claude auth login` would.
    pub fn sign_in(&self, login: &Login) -> io::Result<()> {
        let lifetime = if login.expired { -3600 } else { 365 * 86_400 };
        edit_json(&self.credentials(), |file| {
            file["claudeAiOauth"] = json!({
                "accessToken": format!("tok-{}", login.name),
                "refreshToken": format!("refresh-{}", login.name),
                "expiresAt": (epoch() + lifetime) * 1000,
                "scopes": ["user:inference", "user:profile"],
                "subscriptionType": login.plan,
            });
        })?;
        edit_json(&self.state, |state| {
            state["oauthAccount"] = json!({
                "accountUuid": login.account_id(),
                "emailAddress": login.email,
                "organizationUuid": login.org_id(),
                "organizationName": login.org,
            });
        })
    }

    /// Forgets the login, if there is one.
    pub fn sign_out(&self) -> io::Result<()> {
        if self.credentials().exists() {
            fs_err::remove_file(self.credentials())?;
        }
        edit_json(&self.state, |state| {
            state.as_object_mut().map(|keys| keys.remove("oauthAccount"));
        })
    }

    /// The stored login.
    pub fn login(&self) -> Option<Login> {
        let oauth = &read_json(&self.credentials())["claudeAiOauth"];
        let account = &read_json(&self.state)["oauthAccount"];
        Some(Login {
            name: oauth["accessToken"].as_str()?.strip_prefix("tok-")?.into(),
            email: account["emailAddress"].as_str()?.into(),
            org: account["organizationName"].as_str()?.into(),
            plan: oauth["subscriptionType"].as_str()?.into(),
            expired: oauth["expiresAt"].as_i64()? < epoch() * 1000,
        })
    }
}

/// The JSON in `path`, or null when it is missing or is not JSON.
pub fn read_json(path: &Path) -> Value {
    let text = fs_err::read_to_string(path).unwrap_or_default();
    serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default()
}

/// Changes the object in `path`. The new file is private, and a reader sees it whole or not at all.
pub fn edit_json(path: &Path, change: impl FnOnce(&mut Value)) -> io::Result<()> {
    let mut value = Some(read_json(path)).filter(Value::is_object).unwrap_or_else(|| json!({}));
    change(&mut value);
    if let Some(dir) = path.parent() {
        fs_err::create_dir_all(dir)?;
    }
    let draft = path.with_added_extension(format!("{:x}.tmp", fastrand::u32(..)));
    let mut options = fs_err::OpenOptions::new();
    #[cfg(unix)]
    fs_err::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let text = format!("{value:#}\n");
    options.write(true).create_new(true).open(&draft)?.write_all(text.as_bytes())?;
    let mut outcome = Ok(());
    // Wine, and at times Windows, replaces no file that another process is reading.
    crate::eventually("the file is free", || {
        outcome = fs_err::rename(&draft, path);
        !(cfg!(windows)
            && outcome.as_ref().is_err_and(|it| it.kind() == io::ErrorKind::PermissionDenied))
    });
    outcome
}
