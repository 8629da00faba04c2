//! What a model's tokens cost, learnt from Claude's own totals.

use switch_claude::records::Tokens;

use crate::solve::{Equations, dot, median};

const KINDS: usize = 6;

/// What each kind usually costs beside an input token. It only shares a run's dollars among its
/// requests, until the totals of a few runs have shown better.
const USUAL: [f64; KINDS] = [1.0, 5.0, 0.1, 1.25, 2.0, 2500.0];

/// Prices change, so only this many of the latest runs count.
const MOST_RUNS: usize = 100;

fn kinds(tokens: Tokens) -> [f64; KINDS] {
    let for_an_hour = tokens.cache_write_1h.min(tokens.cache_write);
    let Tokens { input, output, cache_read, cache_write, searches, .. } = tokens;
    [input, output, cache_read, cache_write - for_an_hour, for_an_hour, searches]
        .map(|it| it as f64)
}

/// Dollars for one token of each kind.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Prices([f64; KINDS]);

impl Prices {
    /// The prices that best explain these runs, of which the latest is first.
    pub(crate) fn learn(runs: impl Iterator<Item = (Tokens, f64)>) -> Option<Self> {
        let runs = runs.map(|(tokens, dollars)| (kinds(tokens), dollars));
        let runs: Vec<_> =
            runs.filter(|(kinds, _)| dot(kinds, &USUAL) > 0.0).take(MOST_RUNS).collect();
        let level = |(kinds, dollars): &([f64; KINDS], f64)| dollars / dot(kinds, &USUAL);
        let usual_level = median(runs.iter().map(level).collect())?;
        let expected = USUAL.map(|usual| usual * usual_level);
        let mut equations = Equations::believing([(1.0, 0.3); KINDS]);
        // Fast mode costs several times as much.
        for (kinds, dollars) in
            runs.iter().filter(|run| (0.5..2.0).contains(&(level(run) / usual_level)))
        {
            let shares: [_; KINDS] =
                std::array::from_fn(|kind| kinds[kind] * expected[kind] / dollars);
            equations.observe(&shares, 1.0, 0.003);
        }
        let (factors, _) = equations.solve();
        Some(Self(std::array::from_fn(|kind| expected[kind] * factors[kind].clamp(0.05, 10.0))))
    }

    pub(crate) fn of(&self, tokens: Tokens) -> f64 {
        dot(&kinds(tokens), &self.0)
    }
}

#[test]
fn prices_in_unusual_proportions_are_learnt_from_a_few_runs_and_a_fast_one_is_left_out() {
    let truth = Prices([4e-6, 24e-6, 0.2e-6, 5e-6, 8e-6, 0.01]);
    let mut random = fastrand::Rng::with_seed(1);
    let mut tokens = || {
        let [input, output, cache_write] = [(); 3].map(|()| random.u64(..50_000));
        Tokens {
            input,
            output,
            cache_read: random.u64(..2_000_000),
            cache_write,
            ..Tokens::default()
        }
    };
    let runs = [1.0, 6.0, 1.0, 1.0, 1.0, 1.0, 1.0].map(|dearer| (tokens(), dearer));
    let learnt =
        Prices::learn(runs.into_iter().map(|(it, dearer)| (it, truth.of(it) * dearer))).unwrap();
    let other = tokens();
    assert!((learnt.of(other) / truth.of(other) - 1.0).abs() < 0.01, "{learnt:?}");
}
