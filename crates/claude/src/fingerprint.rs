//! Telling that a stored login has changed, without opening it.

use std::io::{Read, Seek, SeekFrom};
use std::time::UNIX_EPOCH;
use std::{fmt, fs};

use camino::Utf8Path;
use serde_json::{Map, Value};
use switch_types::ConfigDir;

use crate::layout;
use crate::state_file::StateFile;

const KEY: &[u8] = br#""oauthAccount""#;
const CHUNK: u64 = 64 << 10;

/// Marks of which at least one changes whenever a config dir's login does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fingerprint {
    /// The time and size of `.credentials.json`.
    file: Option<(u128, u64)>,
    /// A hash of `oauthAccount` in `.claude.json`, which Claude writes anew at each sign-in.
    profile: Option<u64>,
    /// The time and size of `settings.json`, where that can hold the login.
    settings: Option<(u128, u64)>,
}

impl Fingerprint {
    /// The marks of `dir` as they are now.
    pub fn of(dir: &ConfigDir, home: &Utf8Path) -> Self {
        let file = time_and_size(&dir.path(home).join(".credentials.json"));
        let profile = profile(StateFile::of(dir, home).path()).map(switch_files::stable_hash);
        Self { file, profile, settings: None }
    }

    /// The marks of the `dir` of a billed account, whose login may be in its settings.
    pub fn of_billed(dir: &ConfigDir, home: &Utf8Path) -> Self {
        let settings = time_and_size(&dir.path(home).join(layout::SETTINGS));
        Self { settings, ..Self::of(dir, home) }
    }

    /// Whether Claude seems to have a login stored.
    pub fn shows_a_login(self) -> bool {
        self.file.is_some() || self.profile.is_some()
    }

    /// Whether it covers the login itself. It does not where that is in the Keychain.
    pub fn covers_the_login(self) -> bool {
        self.file.is_some()
    }

    /// Whether both describe the same sign-in, whose token may have been refreshed in between.
    pub fn is_same_sign_in(self, other: Self) -> bool {
        self.profile == other.profile && self.settings == other.settings
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (time, size) = self.file.unwrap_or_default();
        write!(f, "{time}-{size}-{:x}", self.profile.unwrap_or_default())?;
        match self.settings {
            Some((time, size)) => write!(f, "-{time}-{size}"),
            None => Ok(()),
        }
    }
}

fn time_and_size(path: &Utf8Path) -> Option<(u128, u64)> {
    let file = fs_err::metadata(path).ok()?;
    Some((file.modified().ok()?.duration_since(UNIX_EPOCH).ok()?.as_nanos(), file.len()))
}

/// The email address and the organisation's id that Claude last saw signed in to `dir`.
pub fn seat(dir: &ConfigDir, home: &Utf8Path) -> Option<[Option<String>; 2]> {
    let profile = profile(StateFile::of(dir, home).path())?;
    let text = |key| Some(profile.get(key)?.as_str()?.to_owned());
    Some([text("emailAddress"), text("organizationUuid")])
}

/// How many times a Pro plan's limits the login of `dir` has, where the name of its tier says so,
/// as `default_claude_max_20x` does. A seat's own tier outranks its organisation's.
pub fn plan_size(dir: &ConfigDir, home: &Utf8Path) -> Option<u8> {
    let profile = profile(StateFile::of(dir, home).path())?;
    ["userRateLimitTier", "organizationRateLimitTier"].into_iter().find_map(|key| {
        profile.get(key)?.as_str()?.strip_suffix('x')?.rsplit_once('_')?.1.parse().ok()
    })
}

/// `oauthAccount`. The file can be tens of megabytes, nearly all under the one key `projects`, so
/// it is searched from both ends and never parsed whole.
fn profile(path: &Utf8Path) -> Option<Map<String, Value>> {
    let size = fs_err::metadata(path).ok().filter(fs::Metadata::is_file)?.len();
    let file = &fs_err::File::open(path).ok()?.into_file();
    let from = |offset| {
        let mut file = file;
        file.seek(SeekFrom::Start(offset)).ok().map(|_| file)
    };
    let value_at = |offset| {
        let mut rest = std::io::BufReader::new(from(offset)?.take(CHUNK));
        let next = rest.by_ref().bytes().map_while(Result::ok).find(|it| !it.is_ascii_whitespace());
        next.filter(|&it| it == b':')?;
        serde_json::Deserializer::from_reader(rest).into_iter().next()?.ok()
    };
    let (chunks, overlap) = (size.div_ceil(CHUNK), KEY.len() as u64);
    let mut bytes = Vec::with_capacity((CHUNK + overlap).min(size) as usize + 1);
    (0..chunks).find_map(|nth| {
        let start = CHUNK * if nth % 2 == 0 { nth / 2 } else { chunks - 1 - nth / 2 };
        bytes.clear();
        from(start)?.take(CHUNK + overlap).read_to_end(&mut bytes).ok()?;
        memchr::memmem::find_iter(&bytes, KEY).find_map(|at| value_at(start + at as u64 + overlap))
    })
}

#[test]
fn the_profile_is_found_wherever_it_is_and_not_in_a_quotation() {
    let scratch = tempfile::tempdir().unwrap();
    let path = Utf8Path::from_path(scratch.path()).unwrap().join("state");
    let quoted = r#""note": "\"oauthAccount\": {}", "name": "oauthAccount""#;
    let chunk = CHUNK as usize;
    for (before, after) in [(0, 0), (chunk - 75, 0), (3 * chunk, 0), (2 * chunk, 2 * chunk)] {
        let [before, after] = [before, after].map(|size| "x".repeat(size));
        let json = format!(
            "{{{quoted}, \"a\": \"{before}\",\"oauthAccount\" :\r\n{{\"id\": 1}}, \"b\": \"{after}\"}}"
        );
        fs_err::write(&path, json).unwrap();
        assert_eq!(profile(&path).unwrap()["id"], 1);
    }
}
