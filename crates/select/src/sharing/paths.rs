//! The settings that make Claude treat linked files as it does on the account that holds them.
//!
//! Claude lets itself into its memory and its saved tool results by path, and matches the user's
//! rules by path too. A link changes the path.

use camino::{Utf8Path, Utf8PathBuf};
use switch_claude::args::Args;
use switch_claude::config_dir::AGENT_MEMORY;
use switch_claude::settings::{Respelling, Settings};
use switch_claude::state_file::StateFile;
use switch_claude::stream::SPARE;
use switch_claude::{layout, project, transcript};
use switch_registry::{Account, ShareLevel};

use super::Shares;

/// One start of Claude.
#[derive(Clone, Copy, Debug)]
pub struct Start<'a> {
    /// The folder that it starts in.
    pub cwd: &'a Utf8Path,
    /// Its arguments.
    pub args: &'a Args,
    /// Whether its conversation may have been on another account.
    pub may_have_moved: bool,
}

impl<'a> Shares<'a> {
    /// The settings that the user `passed`, with all that sharing needs for a start on `account`.
    pub fn settings(self, account: &'a Account, start: Start<'_>, passed: &Settings) -> Settings {
        let (dir, root) = (self.dir(account), project::root(start.cwd));
        let mut settings = passed.clone();
        let is_linked = dir.join(layout::PROJECTS).is_symlink();
        if let Some(history) = transcript::history(&dir) {
            if is_linked || start.may_have_moved {
                self.open_saved_files(&history, &mut settings);
            }
            // A folder whose name is not UTF-8 has no path here, and so no name for its memory.
            // A spare has yet to be told its folder.
            if is_linked && root.is_absolute() && !start.args.has(SPARE) {
                let mut all = Settings::loaded(&dir, Some(start.cwd), |it| start.args.loads(it));
                all.overlay(passed.clone());
                if !all.names_memory() {
                    settings.keep_memory_in(&project::memory(&history, &root));
                }
                if let Some(holder) = self.agent_memory_holder(account, &[start.cwd, &root]) {
                    settings.keep_agent_memory_in(&holder);
                }
            }
        }
        let mut holders: Vec<_> = self.holders(account).map(|it| self.dir(it)).collect();
        holders.dedup();
        for from in holders.iter().filter(|_| account.share_level() > ShareLevel::None) {
            let dirs = Respelling { home: self.state.home(), from, to: &dir };
            let is_trusted = || self.trusts(account, &root);
            settings.overlay(dirs.rules(start.cwd, start.args, passed, is_trusted));
        }
        self.memory_dir(account, &root).iter().for_each(|dir| settings.keep_memory_in(dir));
        self.retention(account).into_iter().for_each(|days| settings.keep_history_for(days));
        settings
    }

    /// Lets Claude read the files that it has saved in `history` under each account's spelling of it.
    fn open_saved_files(self, history: &Utf8Path, settings: &mut Settings) {
        let dirs = self.registry.accounts().iter().map(|it| self.dir(it));
        let sharers = dirs.filter(|dir| transcript::history(dir).is_some_and(|it| it == history));
        let mut spellings: Vec<_> =
            sharers.map(|dir| dir.join(layout::PROJECTS)).chain([history.to_owned()]).collect();
        spellings.sort_unstable();
        spellings.dedup();
        if spellings.len() > 1 {
            spellings.iter().for_each(|it| settings.allow_saved_files_in(it));
        }
    }

    /// The dir that really holds the agents' memory of `account`, if Claude is to be sent there.
    ///
    /// That also moves the memory that agents keep in a project, so it is done only where they have
    /// some for all projects and none in these `folders`.
    fn agent_memory_holder(
        self,
        account: &'a Account,
        folders: &[&Utf8Path],
    ) -> Option<Utf8PathBuf> {
        let link = Some(self.dir(account).join(AGENT_MEMORY)).filter(|it| it.is_symlink())?;
        link.read_dir_utf8().ok()?.next()?.ok()?;
        let has_local = folders.iter().any(|it| it.join(".claude/agent-memory-local").exists());
        let holder = self.history_holder(account).map(|it| self.dir(it));
        holder.filter(|dir| {
            !has_local
                && switch_linker::is_same(&link, &dir.join(AGENT_MEMORY))
                && !self.keeps_memory_apart(account)
        })
    }

    fn trusts(self, account: &Account, root: &Utf8Path) -> bool {
        let file = StateFile::of(&account.config_dir, self.state.home());
        let answer = file.get(&["projects", &project::key(root), "hasTrustDialogAccepted"]);
        answer.is_ok_and(|it| it.is_some_and(|it| it == true))
    }
}
