//! Copying answers into a config dir's `.claude.json`, and taking exactly those back.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use switch_types::{AccountId, ConfigDir};

use super::StateFile;
use super::answer::{self, Answer, Kind};
use crate::Error;

/// The digests of the answers that came from each account.
type Record = BTreeMap<AccountId, BTreeSet<String>>;

/// What other accounts have given to one config dir.
#[derive(Clone, Debug)]
pub struct Copies {
    file: StateFile,
    dir: Utf8PathBuf,
}

impl Copies {
    /// Those in `dir`, for a user whose home is `home`.
    pub fn of(dir: &ConfigDir, home: &Utf8Path) -> Self {
        Self { file: StateFile::of(dir, home), dir: dir.path(home) }
    }

    /// The file that they are in.
    pub fn file(&self) -> &StateFile {
        &self.file
    }

    /// The file that says where each came from.
    pub fn record_path(&self) -> Utf8PathBuf {
        self.dir.join("switchctl-copies.json")
    }

    /// Whether an answer of this kind is taken back. What is off stays off.
    pub fn is_recorded(kind: Kind) -> bool {
        matches!(kind, Kind::Trust | Kind::Approval | Kind::Server)
    }

    fn record(&self) -> Result<Record, Error> {
        let path = self.record_path();
        let Some(bytes) = switch_files::read_optional(&path)? else { return Ok(Record::new()) };
        serde_json::from_slice(crate::lenient::without_bom(&bytes))
            .map_err(|why| Error::Invalid { path, cause: why.to_string() })
    }

    fn change_record(&self, change: impl FnOnce(&mut Record)) -> Result<(), Error> {
        let (old, path) = (self.record()?, self.record_path());
        let mut new = old.clone();
        change(&mut new);
        new.retain(|_, digests| !digests.is_empty());
        if new == old {
            return Ok(());
        }
        let json = serde_json::to_vec(&new).map_err(std::io::Error::from)?;
        Ok(switch_files::write(&path, &json)?)
    }

    /// The [digests](Answer::digest) of what came from `giver`, or with none from anybody.
    pub fn received(&self, giver: Option<&AccountId>) -> Result<BTreeSet<String>, Error> {
        let given = self.record()?.into_iter().filter(|(id, _)| giver.is_none_or(|it| it == id));
        Ok(given.flat_map(|(_, digests)| digests).collect())
    }

    /// Those of `offered` that [`Copies::give`] would write.
    pub fn lacking<'a>(&self, offered: &'a [Answer]) -> Result<Vec<&'a Answer>, Error> {
        let projects: BTreeSet<_> = offered.iter().filter_map(Answer::project).collect();
        Ok(answer::lacking(&self.file.answers(|key| projects.contains(key))?, offered))
    }

    /// Writes those of `giver`'s answers that the file lacks. Lists are joined, a server of the same
    /// name stays as it is, and what the giver has switched off is switched off.
    pub fn give(&self, giver: &AccountId, offered: &[Answer]) -> Result<(), Error> {
        self.file.edit(|present| {
            let new = answer::lacking(present, offered);
            // The record is written first, so that no crash leaves a copy that looks like its own.
            let digests = new.iter().filter(|it| Self::is_recorded(it.kind)).map(|it| it.digest());
            self.change_record(|record| record.entry(giver.clone()).or_default().extend(digests))?;
            Ok(answer::patch(&present.iter().collect::<Vec<_>>(), &[], &new))
        })
    }

    /// Takes out the answers with these `digests`, from Claude's backups of the file too.
    pub fn take_back(&self, digests: &BTreeSet<String>) -> Result<(), Error> {
        let without = |present: &[Answer]| {
            let (gone, kept): (Vec<_>, Vec<_>) =
                present.iter().partition(|it| digests.contains(&it.digest()));
            Ok(answer::patch(&kept, &gone, &[]))
        };
        let backups = self.dir.join("backups").read_dir_utf8().into_iter().flatten().flatten();
        for backup in backups.filter(|it| it.file_name().starts_with(".claude.json.backup")) {
            let is_file = backup.file_type().is_ok_and(|it| it.is_file());
            let backup = StateFile(backup.into_path());
            // One that is damaged cannot be restored from either.
            if is_file && backup.answers(|_| false).is_ok() {
                backup.edit(without)?;
            }
        }
        self.file.edit(without)?;
        self.file.edit(|_| {
            self.change_record(|record| {
                record.values_mut().for_each(|given| given.retain(|it| !digests.contains(it)));
            })?;
            Ok(serde_json::json!({}))
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn what_was_given_is_taken_back_and_what_is_off_stays_off() {
        let scratch = tempfile::tempdir().unwrap();
        let home = Utf8Path::from_path(scratch.path()).unwrap();
        let [giver, taker] = ["a", "b"].map(|name| {
            fs_err::create_dir(home.join(name)).unwrap();
            Copies::of(&ConfigDir::Explicit(home.join(name)), home)
        });
        let write = |it: &Copies, json: Value| fs_err::write(it.file.path(), json.to_string());
        let read = || serde_json::from_slice::<Value>(&fs_err::read(taker.file.path()).unwrap());
        let (db, own_db) = (json!({"command": "db"}), json!({"url": "u"}));
        let project = json!({"allowedTools": ["x", "y"], "disabledMcpServers": ["db"]});
        write(&giver, json!({"mcpServers": {"db": db, "new": db}, "projects": {"/p": project}}))
            .unwrap();
        let project = json!({"allowedTools": ["y"], "disabledMcpServers": ["own"]});
        write(&taker, json!({"mcpServers": {"db": own_db}, "projects": {"/p": project}})).unwrap();

        let offered = giver.file.answers(|_| true).unwrap();
        taker.give(&AccountId::random(), &offered).unwrap();
        assert!(taker.lacking(&offered).unwrap().is_empty());
        assert_eq!(read().unwrap()["mcpServers"], json!({"db": own_db, "new": db}));
        assert_eq!(read().unwrap()["projects"]["/p"]["allowedTools"], json!(["y", "x"]));

        taker.take_back(&taker.received(None).unwrap()).unwrap();
        let project = json!({"allowedTools": ["y"], "disabledMcpServers": ["own", "db"]});
        assert_eq!(
            read().unwrap(),
            json!({"mcpServers": {"db": own_db}, "projects": {"/p": project}})
        );
        assert!(taker.received(None).unwrap().is_empty());

        write(&taker, json!("hunter2")).unwrap();
        let error = taker.give(&AccountId::random(), &offered).unwrap_err().to_string();
        assert!(error.contains("line 1") && !error.contains("hunter2"), "{error}");
    }
}
