//! Telling, in a few system calls, that an account's links may have fallen behind its source.
//!
//! A review reads the whole configuration, and leaves a stamp: the names and files that mattered,
//! and a hash of how it found them. A start hashes them again.

use std::hash::{Hash, Hasher};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use switch_claude::state_file::StateFile;
use switch_registry::Account;

use super::Shares;

/// How many files a start looks at.
const MOST_WATCHED: usize = 48;

/// A change in any other file is found once the stamp is this old.
const GOOD_FOR: Duration = Duration::from_secs(86_400);

impl<'a> Shares<'a> {
    /// Whether anything that the links and copies of `account` follow has changed since its stamp.
    pub fn may_be_behind(self, account: &'a Account) -> bool {
        let path = self.state.stamp(&account.id);
        let is_current = || {
            let age = path.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default();
            let text = String::from_utf8(switch_files::read_optional(&path).ok()??).ok()?;
            let mut lines = text.lines();
            let (hash, names) = (lines.next()?, lines.next()?.split('/').collect::<Vec<_>>());
            Some(age < GOOD_FOR && hash == self.hash(account, &names, lines.map(Utf8Path::new)))
        };
        // Where no stamp can be left, no link can be made either.
        self.source(account).is_some()
            && is_current() != Some(true)
            && switch_files::is_writable(&path)
    }

    /// The stamp for `account` as it is now. `names` are those that it would link, in lower case,
    /// and `read` the files that they were found in.
    pub fn stamp<'n>(
        self,
        account: &'a Account,
        names: impl Iterator<Item = &'n str>,
        read: &[Utf8PathBuf],
    ) -> String {
        let mut names: Vec<_> = names.filter(|it| !it.contains(['/', '\n', '\r'])).collect();
        names.sort_unstable();
        let watched = read.iter().filter(|it| !it.as_str().contains(['\n', '\r']));
        let watched: Vec<_> = watched.take(MOST_WATCHED).map(|it| it.as_str()).collect();
        let hash = self.hash(account, &names, watched.iter().map(Utf8Path::new));
        [hash.as_str(), &names.join("/")].into_iter().chain(watched).collect::<Vec<_>>().join("\n")
    }

    fn hash<'p>(
        self,
        account: &'a Account,
        names: &[&str],
        watched: impl Iterator<Item = &'p Utf8Path>,
    ) -> String {
        let mut hasher = switch_files::stable_hasher();
        let sharing = account.sharing.as_ref().map(|it| (it.level as u8, &it.own));
        (env!("CARGO_PKG_VERSION"), sharing, self.may_link_more(account)).hash(&mut hasher);
        for path in watched {
            path.metadata().ok().map(|it| (it.modified().ok(), it.len())).hash(&mut hasher);
        }
        let own = self.dir(account);
        let mut givers: Vec<_> =
            self.source(account).into_iter().chain(self.holders(account)).collect();
        givers.dedup_by_key(|it| &it.id);
        for giver in givers {
            let entries = self.dir(giver).read_dir_utf8().into_iter().flatten().flatten();
            let mut entries: Vec<_> = entries
                .filter(|it| names.binary_search(&it.file_name().to_lowercase().as_str()).is_ok())
                .map(|it| {
                    let own = own.join(it.file_name());
                    let is_shared = switch_linker::is_same(&own, it.path());
                    let is_link = it.file_type().is_ok_and(|it| it.is_symlink());
                    (it.into_path(), is_link, is_shared, is_shared || own.exists())
                })
                .collect();
            entries.sort_unstable();
            entries.hash(&mut hasher);
            StateFile::of(&giver.config_dir, self.state.home()).glance().hash(&mut hasher);
        }
        format!("{:016x}", hasher.finish())
    }
}
