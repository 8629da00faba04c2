//! A seeded week: the accounts, and what each terminal would do if nothing stopped it.

use fastrand::Rng;

pub(crate) const DAY: i64 = 24 * 60;
pub(crate) const WEEK: i64 = 7 * DAY;

// In Pros: what a plan's tier says, its five-hour limit and its week.
const PRO: (f64, f64, f64) = (1.0, 1.0, 1.0);
const MAX: (f64, f64, f64) = (5.0, 5.0, 5.0);
const ULTRA: (f64, f64, f64) = (20.0, f64::INFINITY, 10.0);

/// What reading the cache counts for against a limit. Estimates differ.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Reads {
    /// A tenth of input, as the API prices it.
    AsPriced,
    /// Next to nothing.
    Cheap,
}

/// How a terminal is used.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Habit {
    /// Short turns and pauses, in office hours.
    Office,
    /// An hour or two of long turns, at any time of day.
    Bursts,
    /// One turn that runs through the night.
    Overnight,
    /// One conversation in a large window, with long breaks.
    Marathon,
    /// Many short conversations, around the clock.
    Batch,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Turn {
    /// Minutes of work.
    pub(crate) length: u32,
    /// Minutes until the next prompt.
    pub(crate) pause: i64,
    /// The user types `/clear` after it.
    pub(crate) clears: bool,
}

/// One run of `claude`. What is not done by its end is lost.
#[derive(Debug)]
pub(crate) struct Shift {
    pub(crate) start: i64,
    pub(crate) end: i64,
    pub(crate) turns: Vec<Turn>,
}

#[derive(Debug)]
pub(crate) struct Script {
    pub(crate) shifts: Vec<Shift>,
    /// Claude compacts at this many tokens.
    pub(crate) window: f64,
    /// How many agents work at once. Each costs what the main one does, and none is moved.
    pub(crate) agents: f64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
    /// Times a Pro plan, as its tier says and for its week.
    pub(crate) size: f64,
    pub(crate) week_size: f64,
    /// The five-hour and weekly limits, in input tokens. One that it lacks is infinite.
    pub(crate) limits: [f64; 2],
    pub(crate) weekly_reset: i64,
    /// The share of the week that is gone at the start.
    pub(crate) used: f64,
}

#[derive(Debug)]
pub(crate) struct Week {
    /// The first is the default account, and the largest.
    pub(crate) plans: Vec<Plan>,
    pub(crate) scripts: Vec<Script>,
    /// What a token that is read from the cache counts for.
    pub(crate) cache_read: f64,
}

impl Week {
    pub(crate) fn new(seed: u64, habits: &[Habit], reads: Reads) -> Self {
        let rng = &mut Rng::with_seed(seed);
        // The rule is not told these, and its own estimates are far off.
        // Where reads are cheap the limits are smaller, so that about as much work fits in them.
        let (cache_read, usual_session) = match reads {
            Reads::AsPriced => (0.1, 2_500_000.0),
            Reads::Cheap => (0.01, 900_000.0),
        };
        let session = usual_session * (0.6 + rng.f64());
        let week = session * (7.0 + 6.0 * rng.f64());
        let mut plans: Vec<_> = (0..rng.usize(2..=6))
            .map(|_| {
                let (size, sessions, week_size) = [PRO, PRO, MAX, MAX, ULTRA][rng.usize(..5)];
                let weekly_reset = rng.i64(1..=WEEK / 60) * 60;
                let used = rng.f64() * (1.0 - weekly_reset as f64 / WEEK as f64);
                let limits = [session * sessions, week * week_size];
                Plan { size, week_size, limits, weekly_reset, used }
            })
            .collect();
        plans.sort_by(|one, other| other.size.total_cmp(&one.size));
        let scripts = (0..rng.usize(1..=8)).map(|_| script(habits[rng.usize(..habits.len())], rng));
        Self { plans, scripts: scripts.collect(), cache_read }
    }
}

fn script(habit: Habit, rng: &mut Rng) -> Script {
    let mut shifts = Vec::new();
    for day in 0..7 {
        // The odds of a shift that day, its first hour, and its hours.
        let (odds, hour, hours) = match habit {
            Habit::Office => (if day < 5 { 0.9 } else { 0.1 }, 8..=10, 7..=9),
            Habit::Bursts => (0.8, 7..=21, 1..=3),
            Habit::Overnight => (0.5, 19..=22, 5..=9),
            Habit::Marathon => (0.7, 7..=11, 9..=12),
            Habit::Batch => (0.6, 0..=12, 4..=10),
        };
        if rng.f64() < odds {
            let start = day * DAY + rng.i64(hour) * 60 + rng.i64(0..60);
            let end = start + rng.i64(hours) * 60;
            let (mut turns, mut at) = (Vec::new(), start);
            while at < end {
                let turn = turn(habit, rng);
                at += i64::from(turn.length) + turn.pause;
                turns.push(turn);
            }
            shifts.push(Shift { start, end, turns });
        }
    }
    let window = if matches!(habit, Habit::Marathon) { 400_000.0 } else { 170_000.0 };
    Script { shifts, window, agents: f64::from(rng.u8(1..=4)) }
}

fn turn(habit: Habit, rng: &mut Rng) -> Turn {
    // Its minutes, the pause after it, and the odds of a long break and of `/clear`.
    let (length, pause, rests, clears) = match habit {
        Habit::Office => (1..=8, 1..=10, 0.04, 0.1),
        Habit::Bursts => (4..=20, 0..=2, 0.0, 0.15),
        Habit::Overnight => (600..=600, 0..=0, 0.0, 0.0),
        Habit::Marathon => (2..=15, 1..=12, 0.1, 0.0),
        Habit::Batch => (5..=30, 0..=15, 0.0, 0.8),
    };
    let pause = if rng.f64() < rests { rng.i64(30..=150) } else { rng.i64(pause) };
    Turn { length: rng.u32(length), pause, clears: rng.f64() < clears }
}
