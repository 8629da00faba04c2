//! The options with which a background session is resumed on an account.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use camino::{Utf8Path, Utf8PathBuf};
use switch_claude::args::{Args, Changes};
use switch_claude::job::Job;
use switch_claude::{claude_mod, screen, settings};
use switch_machine::{GoOn, Start};
use switch_registry::Account;

use super::arguments::{MERGED, PASSED};
use super::{LaunchContext, handed, program};

const PLUGIN_DIR: &str = "--plugin-dir";

/// Beside the settings of a job that has been moved: what they are once it has arrived.
const AFTERWARDS: &str = "afterwards.json";

/// A file of settings that has Claude go on with an interrupted turn.
///
/// Claude reads it again whenever it wakes the job, and a turn that the user has stopped must stay so.
pub(crate) struct ResumingSettings {
    path: Utf8PathBuf,
    afterwards: String,
}

impl Drop for ResumingSettings {
    fn drop(&mut self) {
        let _ = switch_files::write_cache(&self.path, self.afterwards.as_bytes());
    }
}

impl LaunchContext {
    /// The options of `job` for `start` on `account`. A job gets the daemon's environment, so our
    /// variables go in the settings.
    pub(crate) fn job_options(
        &self,
        job: &Job,
        account: &Account,
        start: &Start,
    ) -> io::Result<(Vec<OsString>, Option<ResumingSettings>)> {
        let mut settings = self.settings(&self.registry(), account);
        if self.state.config().launcher.r#mod {
            let guard = program(&self.state, "cc-guard");
            settings.set_variable(claude_mod::RELAY_VARIABLE, guard.as_str());
        }
        let afterwards = settings.to_json();
        let resumes_turn = start.go_on == Some(GoOn::ResumeTurn);
        if resumes_turn {
            settings.set_variable(screen::RESUME_TURN_VARIABLE, "1");
        }
        let (merged, passed) = (settings.to_json(), self.passed_settings.to_json());
        // With its id among them, the files are this job's alone.
        let files =
            [(MERGED, &merged), (PASSED, &passed), (AFTERWARDS, &afterwards), ("job", &job.id)];
        let folder = handed::keep(&self.state, &files.map(|(name, it)| (name, it.as_bytes())))?;
        let path = folder.join(MERGED);

        let mut words = Vec::from_iter(job.name.iter().map(|it| format!("--name={it}").into()));
        if let Some(plugin) = self.plugin(account, true)? {
            words.extend([PLUGIN_DIR.into(), plugin.into()]);
        }
        let changes = Changes { named_model: start.model.clone(), ..Changes::default() };
        words.extend(self.users_options(job).for_resume(&changes, None, path.as_os_str()));
        Ok((words, resumes_turn.then(|| ResumingSettings { path, afterwards })))
    }

    /// The settings that an earlier launcher has moved this job with, if one has.
    pub(crate) fn settings_of_last_move(&self) -> Option<ResumingSettings> {
        let path = Utf8Path::new(self.args.value(settings::OPTION)?.to_str()?);
        if !handed::holds(&self.state, path) {
            return None;
        }
        let afterwards = fs_err::read_to_string(path.with_file_name(AFTERWARDS)).ok()?;
        Some(ResumingSettings { path: path.to_owned(), afterwards })
    }

    /// The options that Claude has for `job`, less the plugin that we gave it for another account.
    fn users_options(&self, job: &Job) -> Args {
        let mut words = job.options().unwrap_or_default().words();
        let is_ours = |pair: &[OsString]| {
            pair[0] == PLUGIN_DIR && Path::new(&pair[1]).starts_with(self.state.handed())
        };
        while let Some(at) = words.windows(2).position(is_ours) {
            words.drain(at..at + 2);
        }
        let args = Args::parse(words);
        match &job.cwd {
            Some(cwd) if job.cwd != self.cwd => args.away_from(cwd.as_ref()),
            _ => args,
        }
    }
}
