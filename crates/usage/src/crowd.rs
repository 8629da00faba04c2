//! Where conversations are, and where they are about to be.

use std::collections::BTreeMap;
use std::time::Duration;

use camino::Utf8PathBuf;
use jiff::Timestamp;
use switch_files::Lock;
use switch_registry::{AccountId, StateDir};

use crate::Situation;

/// Longer than it takes from choosing an account to being seen on it, in seconds.
const CLAIM_LASTS: u64 = 60;

/// A holder needs the lock for a millisecond, unless it was suspended with its terminal.
const PATIENCE: Duration = Duration::from_secs(1);

/// The account that each process has chosen, and when.
type Claims = BTreeMap<u32, (AccountId, Timestamp)>;

/// The conversations on each account, known by the pids of their launchers.
///
/// Whoever is about to move takes it with [`Crowd::lock`], decides, and calls [`Crowd::claim`], so
/// that moves which are decided at the same moment see each other.
#[derive(Debug)]
pub struct Crowd {
    running: BTreeMap<u32, AccountId>,
    claims: Claims,
    path: Utf8PathBuf,
    lock: Option<Lock>,
}

impl Crowd {
    /// The `running` conversations and the claims, for a choice that nobody will act on.
    pub fn look(state: &StateDir, running: Vec<(u32, AccountId)>, now: Timestamp) -> Self {
        let path = state.usage().join("moves.json");
        let bytes = switch_files::read_optional(&path).ok().flatten().unwrap_or_default();
        let mut claims: Claims = serde_json::from_slice(&bytes).unwrap_or_default();
        claims.retain(|_, (_, at)| now.duration_since(*at).as_secs().unsigned_abs() < CLAIM_LASTS);
        claims.retain(|&pid, _| switch_process::start_time(pid).is_some());
        Self { running: running.into_iter().collect(), claims, path, lock: None }
    }

    /// The same, with others kept waiting until it is dropped. If the lock cannot be had, a claim
    /// goes unrecorded.
    pub fn lock(state: &StateDir, running: Vec<(u32, AccountId)>, now: Timestamp) -> Self {
        let lock = Lock::acquire_within(&state.usage().join("moves.lock"), PATIENCE).ok();
        Self { lock, ..Self::look(state, running, now) }
    }

    /// Tells `situation` how many conversations each account has, other than that of `pid`.
    pub fn count(&self, situation: &mut Situation, pid: u32) {
        let staying = self.running.iter().filter(|(pid, _)| !self.claims.contains_key(pid));
        let all = staying.chain(self.claims.iter().map(|(pid, (account, _))| (pid, account)));
        for candidate in situation.others.iter_mut().chain([&mut situation.current]) {
            let here = all.clone().filter(|it| *it.0 != pid && *it.1 == candidate.account.id);
            candidate.conversations = here.count();
        }
    }

    /// Says that the conversation of `pid` is going to `account`, or with none that it stays.
    pub fn claim(mut self, pid: u32, account: Option<&AccountId>, now: Timestamp) {
        let before = match account {
            Some(account) => self.claims.insert(pid, (account.clone(), now)),
            None => self.claims.remove(&pid),
        };
        if let Some(lock) = self.lock.as_ref().filter(|_| account.is_some() || before.is_some())
            && let Ok(json) = serde_json::to_vec(&self.claims)
        {
            // Without it the load is spread less well, and nothing worse.
            let _ = switch_files::write_locked_cache(lock, &self.path, &json);
        }
    }
}

#[test]
fn a_claim_outranks_where_its_conversation_runs_until_it_is_old_or_its_process_has_ended() {
    use switch_registry::{ConfigDir, Env, Registry, Standing};

    let home = tempfile::tempdir().unwrap();
    let state =
        StateDir::locate(&Env::default().with(switch_types::vars::HOME, home.path())).unwrap();
    let [a, b] = ["a", "b"].map(|name| {
        let account =
            Registry::default().add(name.parse().unwrap(), ConfigDir::Default).unwrap().clone();
        crate::Candidate::new(account, Standing::SignedIn, crate::Usage::default())
    });
    let (pid, ended, now) = (std::process::id(), i32::MAX as u32, Timestamp::UNIX_EPOCH);
    let counts = |asker, seconds| {
        let mut situation = Situation::new(a.clone(), vec![b.clone()]);
        let later = Timestamp::from_second(seconds).unwrap();
        Crowd::look(&state, vec![(pid, a.account.id.clone())], later).count(&mut situation, asker);
        [situation.current.conversations, situation.others[0].conversations]
    };
    for pid in [pid, ended] {
        Crowd::lock(&state, Vec::new(), now).claim(pid, Some(&b.account.id), now);
    }
    assert_eq!([counts(0, 59), counts(0, 60), counts(pid, 0)], [[0, 1], [1, 0], [0, 0]]);
    Crowd::lock(&state, Vec::new(), now).claim(pid, None, now);
    assert_eq!(counts(0, 0), [1, 0]);
}
