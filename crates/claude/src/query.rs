//! Asking the `claude` binary, which alone may touch a login, about it.

mod credential;
mod turn;

use std::io::{Read, Seek, Write};
use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

use camino::Utf8Path;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use switch_types::{Env, vars};

use self::turn::Turn;
use crate::lenient::{Fields, take};
use crate::sources::Sources;
use crate::statusline::kind_of;
use crate::transcript::LimitKind;
use crate::{Cause, Claude, Error, Version, overrides, platform};

/// A query may be refreshing a token, and ending it then would lose the login.
const PATIENCE: Duration = Duration::from_secs(60);

/// The arguments with which Claude takes control requests, and calls no model unasked.
const CONTROL: &str = "-p --input-format stream-json --output-format stream-json --verbose \
    --no-session-persistence --safe-mode";

const INITIALIZE: &str = r#"{"subtype":"initialize"}"#;
const CREDENTIAL_ID: &str = "credential";
const QUESTION_ID: &str = "1";

/// What `claude auth status` says.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AuthStatus {
    /// Whether there is a login.
    pub logged_in: bool,
    /// The person.
    pub email: Option<String>,
    /// The organisation's id.
    pub org_id: Option<String>,
    /// The organisation's name.
    pub org_name: Option<String>,
    /// The plan.
    pub subscription_type: Option<String>,
    #[serde(default)]
    auth_method: Value,
    #[serde(default)]
    login_expires_at: Value,
}

impl AuthStatus {
    /// Whether the login is the key that a Console sign-in stores, and no subscription.
    pub fn is_console(&self) -> bool {
        self.auth_method == "api_key"
    }

    /// When the login runs out. Only null has been seen here, so both likely forms are read.
    pub fn expires_at(&self) -> Option<Timestamp> {
        match &self.login_expires_at {
            Value::String(text) => text.parse().ok(),
            number => Timestamp::from_millisecond(number.as_i64()?).ok(),
        }
    }
}

/// What Claude's `get_usage` request answers. The figures are as Claude gave them.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "Fields")]
pub struct UsageReport {
    /// The session limit.
    pub five_hour: Option<UsageWindow>,
    /// The weekly limit.
    pub seven_day: Option<UsageWindow>,
    /// The weekly limits of single models.
    pub model_scoped: Vec<UsageWindow>,
    rest: Fields,
}

impl From<Fields> for UsageReport {
    fn from(mut rest: Fields) -> Self {
        Self {
            five_hour: take(&mut rest, "five_hour"),
            seven_day: take(&mut rest, "seven_day"),
            model_scoped: take(&mut rest, "model_scoped"),
            rest,
        }
    }
}

/// What the report calls usage credits.
const CREDITS: &str = "extra_usage";

impl UsageReport {
    /// Every limit that it gives a figure for.
    pub fn windows(&self) -> Vec<(LimitKind, UsageWindow)> {
        let mut windows = Vec::new();
        windows.extend(self.five_hour.clone().map(|window| (LimitKind::FiveHour, window)));
        windows.extend(self.seven_day.clone().map(|window| (LimitKind::SevenDay, window)));
        for window in &self.model_scoped {
            let name = window.display_name.clone();
            windows.extend(name.map(|name| (LimitKind::Model(name), window.clone())));
        }
        // Some models have keys of their own, and the service adds keys as plans change.
        for (key, value) in self.rest.iter().filter(|(key, _)| *key != CREDITS) {
            let kind = kind_of(key);
            let Ok(window) = UsageWindow::deserialize(value) else { continue };
            // What never resets is a balance, such as a promotion's, and stops no work.
            if window.resets_at.is_some() || matches!(kind, LimitKind::Model(_)) {
                windows.push((kind, window));
            }
        }
        windows.retain(|(_, window)| window.utilization.is_some());
        windows
    }

    /// Whether usage credits pay for what the plan does not, if it says.
    pub fn has_credits(&self) -> Option<bool> {
        self.rest.get(CREDITS)?["is_enabled"].as_bool()
    }
}

/// One limit in a [`UsageReport`].
#[derive(Clone, Debug, Deserialize)]
pub struct UsageWindow {
    /// The model, for a model's limit.
    pub display_name: Option<String>,
    /// The percentage used.
    pub utilization: Option<f64>,
    /// When it resets.
    pub resets_at: Option<Timestamp>,
}

/// Asks questions about one account.
#[derive(Clone, Copy, Debug)]
pub struct Query<'a> {
    /// Who is asked.
    pub claude: &'a Claude,
    /// The account's environment.
    pub env: &'a Env,
    /// The account's lock file, so that no two queries refresh its token at once. Claude runs in
    /// that file's folder, where no project has settings.
    pub lock: &'a Utf8Path,
}

impl Query<'_> {
    /// Claude Code's version.
    pub fn version(self) -> Result<Version, Error> {
        let question = "--version";
        let answer = self.ask(question, "", None)?;
        Version::parse(&answer).ok_or(Error::Unreadable { question, cause: "no version".into() })
    }

    /// Whose login is stored. It fails if Claude would use another credential.
    ///
    /// This is not read-only: Claude refreshes a token that has run out.
    pub fn auth_status(self) -> Result<AuthStatus, Error> {
        let question = "auth status --json";
        let answer = self.ask(question, "", self.settings_to_skip()?.as_ref())?;
        // A wrapper script may print something of its own first.
        let json = &answer[answer.find('{').unwrap_or_default()..];
        let unreadable =
            |why: serde_json::Error| Error::Unreadable { question, cause: why.to_string() };
        let status: Value = serde_json::from_str(json).map_err(unreadable)?;
        refuse_another(credential::in_status(&status))?;
        AuthStatus::deserialize(status).map_err(unreadable)
    }

    /// Signs the account out.
    pub fn logout(self) -> Result<(), Error> {
        // The stored login can be removed whatever outranks it.
        let skipped = self.settings_to_skip().unwrap_or_default();
        self.ask("auth logout", "", skipped.as_ref()).map(drop)
    }

    /// The account's usage. It makes no model call.
    pub fn usage(self) -> Result<UsageReport, Error> {
        let switched_off = vars::CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC;
        if self.env.get(switched_off).is_some() {
            return Err(Error::NoUsage {
                cause: format!("{switched_off} switches the request off"),
            });
        }
        // Without `skip_behaviors` Claude reads a week of transcripts to answer.
        let usage = r#"{"subtype":"get_usage","skip_behaviors":true}"#;
        let answers = self.control(&[(CREDENTIAL_ID, INITIALIZE), (QUESTION_ID, usage)])?;
        let (about_credential, rest): (Vec<_>, _) =
            responses(&answers).partition(|it| it["request_id"] == CREDENTIAL_ID);
        // With another credential, the figures would be somebody else's.
        let account = about_credential.first().map(|it| &it["response"]["account"]);
        refuse_another(account.and_then(credential::in_account))?;
        usage_in(rest.first())
    }

    /// Has Claude fetch the policy of the account's organisation, as it does whenever it starts.
    pub fn fetch_policy(self) -> Result<(), Error> {
        self.control(&[(QUESTION_ID, INITIALIZE)]).map(drop)
    }

    /// Sends control requests, each with its id.
    fn control(self, requests: &[(&str, &str)]) -> Result<String, Error> {
        let line = |(id, request): &(&str, &str)| {
            format!(r#"{{"type":"control_request","request_id":"{id}","request":{request}}}"#)
                + "\n"
        };
        let input: String = requests.iter().map(line).collect();
        self.ask(CONTROL, &input, self.settings_to_skip()?.as_ref())
    }

    /// The user's settings, if they hold another credential or address and so must not be loaded.
    /// It fails if the login would be outranked even without them.
    fn settings_to_skip(self) -> Result<Option<Sources>, Error> {
        let sources = Sources::of_env(self.env, None);
        if let Some(cause) = sources.without_own().overrides(self.env).pop() {
            return Err(Error::Overridden { cause });
        }
        let is_in_the_way = !sources.overrides(self.env).is_empty()
            || sources.address().is_some_and(|cause| !cause.is_policy);
        Ok(is_in_the_way.then_some(sources))
    }

    /// Its input and output are files, so that it can finish even if we do not. Of `skipped`
    /// settings only the other variables apply, such as those of a network proxy.
    fn ask(
        self,
        question: &'static str,
        input: &str,
        skipped: Option<&Sources>,
    ) -> Result<String, Error> {
        let folder = self.lock.parent().unwrap_or(self.lock);
        switch_files::create_private_dir(folder)?;
        let (mut stdin, mut stdout) =
            (tempfile::tempfile_in(folder)?, tempfile::tempfile_in(folder)?);
        stdin.write_all(input.as_bytes())?;
        stdin.rewind()?;

        let mut env = skipped.map_or_else(|| self.env.clone(), |it| it.applied_to(self.env));
        // No query needs a model, so none has a reason to bring the login to another address.
        let session = vars::CLAUDE_SESSION.iter().copied().chain([vars::CLAUDE_SWITCH_LAUNCHER]);
        session.chain(overrides::names()).for_each(|name| env.remove(name));
        let mut command = self.claude.command(&env);
        command.args(skipped.map(|_| "--setting-sources="));
        command.args(question.split(' ')).current_dir(folder);
        command.stdin(stdin).stdout(stdout.try_clone()?).stderr(Stdio::null());
        platform::detach(&mut command);
        let (_turn, mut child) = Turn::spawn(self.lock, &mut command, PATIENCE)?;

        let (pid, (done, finished)) = (child.id(), mpsc::channel());
        std::thread::spawn(move || done.send(child.wait()));
        // If we were suspended, the time is up before the other thread has seen Claude's end.
        let outcome = finished.recv_timeout(PATIENCE);
        let outcome = outcome.or_else(|_| finished.recv_timeout(Duration::from_secs(1)));
        if outcome.is_err() {
            switch_process::kill(pid);
        }
        outcome.map_err(|_| Error::Timeout { question })??;

        let mut answer = Vec::new();
        stdout.rewind()?;
        stdout.take(16 << 20).read_to_end(&mut answer)?;
        Ok(String::from_utf8_lossy(&answer).into_owned())
    }
}

fn refuse_another(credential: Option<&str>) -> Result<(), Error> {
    match credential {
        Some(name) => Err(Error::Overridden { cause: Cause::reported(name.to_owned()) }),
        None => Ok(()),
    }
}

fn responses(stream: &str) -> impl Iterator<Item = Value> {
    let lines = stream.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    lines.filter(|line| line["type"] == "control_response").map(|mut line| line["response"].take())
}

fn usage_in(response: Option<&Value>) -> Result<UsageReport, Error> {
    let changed =
        |cause: &str| Error::Unreadable { question: "get_usage", cause: cause.to_owned() };
    let outcome = response.ok_or_else(|| changed("no response"))?;
    let body = &outcome["response"];
    let cause = match &body["rate_limits"] {
        _ if outcome["subtype"] != "success" => {
            outcome["error"].as_str().unwrap_or("it refused the request")
        }
        _ if body["rate_limits_available"] == false => "this login has no subscription limits",
        Value::Null => "it could not reach the usage service",
        limits => {
            let report = UsageReport::deserialize(limits).unwrap_or_default();
            // With only new keys, it is more likely that the answer has changed than the plan.
            let empty =
                report.windows().iter().all(|(kind, _)| matches!(kind, LimitKind::Other(_)));
            return if empty { Err(changed("it names no limit that we know")) } else { Ok(report) };
        }
    };
    Err(Error::NoUsage { cause: cause.to_owned() })
}
