//! Having `switchctl` put an account's sharing right before Claude runs on it.
//!
//! That takes plans and questions, which a launcher has no other use for, and it is seldom due.

use std::process::{Child, Command, Stdio};

use switch_registry::{Account, Registry, StateDir};
use switch_select::sharing::Shares;
use switch_types::{Env, vars};

use crate::Error;
use crate::context::program;

/// Who is there to see the review.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Audience {
    /// A person at the terminal, who can be asked.
    Person,
    /// Whoever reads standard error.
    Log,
    /// Nobody, since Claude has the terminal or the stream.
    Nobody,
}

/// Runs the review of `account`, if one is due. If it ran, returns the warnings that nobody has seen.
pub(crate) fn run_if_due(
    state: &StateDir,
    env: &Env,
    registry: &Registry,
    account: &Account,
    audience: Audience,
) -> Result<Option<Vec<String>>, Error> {
    let shares = Shares::new(state, registry);
    if !shares.is_review_due(account, audience == Audience::Person) {
        return Ok(None);
    }
    let mut command = Command::new(program(state, "switchctl"));
    command.env_clear().envs(env.iter()).args(["review", account.name.as_str()]);
    match audience {
        Audience::Person => command.arg("--attended"),
        Audience::Log => command.stdin(Stdio::null()).stdout(Stdio::null()),
        Audience::Nobody => command
            .env(vars::NO_COLOR, "1")
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::piped()),
    };
    let output = command.spawn().and_then(Child::wait_with_output).ok();
    // A review that could not run stops Claude only where another pool's files may be linked.
    if !output.as_ref().is_some_and(|it| it.status.success()) && shares.must_review_prompt(account)
    {
        return Err(Error::SharesAcrossPools { account: account.name.clone() });
    }
    let said = output.map(|it| it.stderr).unwrap_or_default();
    let said = String::from_utf8_lossy(&said);
    Ok(Some(said.lines().filter_map(|line| Some(line.strip_prefix("warning: ")?.into())).collect()))
}
