//! A conversation that an SDK resumes from its session store.
//!
//! The SDK puts it in a config dir of its own making, with the login that the SDK itself would use.
//! That need not be the conversation's account, nor in its pool.

use std::ffi::OsString;

use switch_claude::args::Args;
use switch_claude::overrides::LOGIN_DIR;
use switch_claude::stream;
use switch_registry::StateDir;
use switch_types::{ConfigDir, Env, vars};

use super::Launch;

impl Launch {
    /// The environment that the SDK had before it made that dir, so that the usual rules choose the
    /// account, and the arguments with which Claude goes on writing to the SDK's transcript.
    pub(super) fn past_scratch_dir(
        &self,
        state: &StateDir,
        env: &Env,
    ) -> Option<(Env, Vec<OsString>)> {
        let args = Args::parse(self.args.iter().cloned());
        let transcript =
            stream::taken_from_store(env.text(vars::CLAUDE_CONFIG_DIR)?.into(), &args)?;
        let (_, sdks_dir) = env.iter().find(|(name, _)| *name == LOGIN_DIR)?;
        let mut env = env.clone();
        env.remove(LOGIN_DIR);
        let dir = if sdks_dir.is_empty() {
            env.remove(vars::CLAUDE_CONFIG_DIR);
            ConfigDir::Default
        } else {
            env.set(vars::CLAUDE_CONFIG_DIR, sdks_dir);
            ConfigDir::Explicit(sdks_dir.to_str()?.into())
        };
        let is_ours = self.account.is_some()
            || dir == ConfigDir::Default
            || state.readable_registry().at(&dir, state.home()).is_some();
        is_ours.then(|| (env, args.resuming(transcript.as_os_str()).words()))
    }
}
