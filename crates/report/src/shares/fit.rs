//! Fitting an account's figures to its tokens.
//!
//! A request takes `size of the limit x factor of the model x weighted tokens`, and none of those
//! is published. The fit is to the figures themselves, over stretches in which nothing else moved
//! them, so that their rounding to whole points does not add up. Use on another machine only ever
//! raises a figure: where one outruns the tokens, the stretch ends and the rest went elsewhere.
//!
//! The unknowns are logarithms, which keeps each weight positive.

use serde::{Deserialize, Serialize};

use super::steps::{Load, Step};
use crate::solve::{Equations, dot, median};
use crate::store::Time;

/// Its number is that of its unknown, and of its window in a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Limit {
    FiveHour,
    Week,
}

const LIMITS: [Limit; 2] = [Limit::FiveHour, Limit::Week];

/// The unknowns begin with the limits, go on with these weights, and end with the models.
///
/// Beside an input token, what a cache write, a cache read and an output token are believed to
/// count for, and how far the logarithm of that may be out.
const WEIGHTS: [(f64, f64); 3] = [(1.5, 0.7), (0.05, 2.0), (5.0, 0.9)];
const FIRST_MODEL: usize = LIMITS.len() + WEIGHTS.len();
const MODEL_DEVIATION: f64 = 1.2;
const LIMIT_DEVIATION: f64 = 10.0;

/// The standard error of a figure that is rounded down to a whole point.
const ROUNDING: f64 = 0.29;

/// By how much a figure may outrun the tokens, in each round. The weights are a guess at first.
const TOLERANCES: [f64; 6] = [4.0, 1.5, 0.7, 0.35, 0.2, 0.15];

/// In points. What the fit has wrong adds up along a stretch.
const LONGEST_STRETCH: f64 = 20.0;

/// A limit is known once tokens have explained this many of its points, in this many steps.
const EVIDENCE: (f64, usize) = (5.0, 4);

/// Once more of the rise than this is put down to other machines, the rest may be theirs too.
const MOST_ELSEWHERE: f64 = 0.75;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Fit {
    /// The most used first.
    models: Vec<u32>,
    unknowns: Vec<f64>,
    covariances: Vec<Vec<f64>>,
    /// For each limit, whether there is enough evidence.
    is_known: [bool; 2],
}

/// How one figure rose between two marks, of which it had changed at each.
struct Rise<'a> {
    limit: Limit,
    steps: &'a [Step],
    points: f64,
    /// It does not follow on from the rise before.
    is_after_a_break: bool,
    is_from_elsewhere: bool,
}

fn rises(steps: &[Step], limit: Limit) -> Vec<Rise<'_>> {
    let (mut rises, mut from, mut is_after_a_break) = (Vec::new(), 0, true);
    for to in 1..steps.len() {
        let windows = [to - 1, to].map(|index| steps[index].windows[limit as usize]);
        let points = match windows {
            // A figure stops at 100, and whatever is sent then is not on the plan.
            _ if steps[to - 1].is_spent() => None,
            [Some(old), Some(new)] if old.goes_on_as(new) && !new.is_spent() => {
                Some(new.percent.get() - old.percent.get()).filter(|points| *points >= 0.0)
            }
            _ => None,
        };
        match points {
            None => is_after_a_break = true,
            Some(0.0) => continue,
            Some(points) => {
                let steps = &steps[from + 1..=to];
                rises.push(Rise {
                    limit,
                    steps,
                    points,
                    is_after_a_break,
                    is_from_elsewhere: false,
                });
                is_after_a_break = false;
            }
        }
        from = to;
    }
    rises
}

impl Fit {
    /// The fit, with the points of the week that went elsewhere and when, if any limit is known.
    pub(super) fn to(steps: &[Step]) -> Option<(Self, Vec<(Time, f64)>)> {
        let mut rises: Vec<_> = LIMITS.into_iter().flat_map(|limit| rises(steps, limit)).collect();
        let mut fit = Self::guess(steps, &rises);
        let beliefs = fit.unknowns.clone();
        for tolerance in TOLERANCES {
            fit.set_aside(&mut rises, tolerance);
            fit.settle(&rises, &beliefs);
        }
        fit.is_known = LIMITS.map(|limit| {
            let own = rises.iter().filter(|rise| rise.limit == limit);
            let explained = own.clone().filter(|rise| !rise.is_from_elsewhere);
            let points: f64 = explained.clone().map(|rise| rise.points).sum();
            let mixed = own.filter(|rise| rise.steps.iter().any(|step| !step.load.0.is_empty()));
            let all: f64 = mixed.map(|rise| rise.points).sum();
            points >= EVIDENCE.0.max(all * (1.0 - MOST_ELSEWHERE))
                && explained.count() >= EVIDENCE.1
        });
        let is_finite =
            fit.covariances.iter().flatten().chain(&fit.unknowns).all(|it| it.is_finite());
        if !is_finite || fit.is_known == [false; 2] {
            return None;
        }
        let elsewhere = rises.iter().filter(|it| it.limit == Limit::Week && it.is_from_elsewhere);
        let elsewhere = elsewhere.filter(|_| fit.is_known[Limit::Week as usize]);
        let elsewhere = elsewhere
            .filter_map(|rise| Some((rise.steps.last()?.at, rise.points - fit.expected(rise))));
        let elsewhere = elsewhere.collect();
        Some((fit, elsewhere))
    }

    fn guess(steps: &[Step], rises: &[Rise<'_>]) -> Self {
        let mut sizes = Vec::<(u32, f64)>::new();
        for (model, tokens) in steps.iter().flat_map(|step| &step.load.0) {
            match sizes.iter_mut().find(|(it, _)| it == model) {
                Some((_, size)) => *size += tokens.iter().sum::<f64>(),
                None => sizes.push((*model, tokens.iter().sum())),
            }
        }
        sizes.sort_by(|a, b| b.1.total_cmp(&a.1));
        let weights = WEIGHTS.map(|(weight, _)| weight.ln());
        let mut fit = Self {
            unknowns: [0.0; 2]
                .into_iter()
                .chain(weights)
                .chain(sizes.iter().map(|_| 0.0))
                .collect(),
            models: sizes.into_iter().map(|(model, _)| model).collect(),
            covariances: Vec::new(),
            is_known: [false; 2],
        };
        for limit in LIMITS {
            let own = rises.iter().filter(|rise| rise.limit == limit);
            let sizes =
                own.map(|rise| rise.points / fit.expected(rise)).filter(|it| it.is_finite());
            fit.unknowns[limit as usize] = median(sizes.collect()).map_or(0.0, f64::ln);
        }
        fit
    }

    /// Adds to `slopes` how the points of `load` change with each unknown. That of the limit is
    /// also the points themselves. Returns the points of the models that the fit has never seen.
    fn add_slopes(&self, limit: Limit, load: &Load, slopes: &mut [f64]) -> f64 {
        let mut unseen = 0.0;
        for (model, tokens) in &load.0 {
            let model = self.models.iter().position(|it| it == model).map(|it| FIRST_MODEL + it);
            let size =
                (self.unknowns[limit as usize] + model.map_or(0.0, |it| self.unknowns[it])).exp();
            let mut points = size * tokens[0];
            for (index, tokens) in (LIMITS.len()..).zip(&tokens[1..]) {
                let part = size * self.unknowns[index].exp() * tokens;
                slopes[index] += part;
                points += part;
            }
            slopes[limit as usize] += points;
            *model.map_or(&mut unseen, |it| &mut slopes[it]) += points;
        }
        unseen
    }

    fn expected(&self, rise: &Rise<'_>) -> f64 {
        let mut slopes = vec![0.0; self.unknowns.len()];
        for step in rise.steps {
            self.add_slopes(rise.limit, &step.load, &mut slopes);
        }
        slopes[rise.limit as usize]
    }

    /// Marks each series of rises that gains a whole point on its tokens, which rounding cannot do.
    fn set_aside(&self, rises: &mut [Rise<'_>], tolerance: f64) {
        let (mut lead, mut from) = (0.0, 0);
        for to in 0..rises.len() {
            if rises[to].is_after_a_break || lead <= 0.0 {
                lead = 0.0;
                from = to;
            }
            lead += rises[to].points - self.expected(&rises[to]) * (1.0 + tolerance);
            rises[to].is_from_elsewhere = false;
            if lead >= 1.0 {
                rises[from..=to].iter_mut().for_each(|rise| rise.is_from_elsewhere = true);
                lead = 0.0;
            }
        }
    }

    /// For each figure, its slopes and how far it is from the fit. Where a stretch begins within a
    /// point is unknown, so both are taken from the stretch's means. Also the degrees of freedom.
    fn misses(&self, rises: &[Rise<'_>]) -> (Vec<(Vec<f64>, f64)>, usize) {
        let origin = (vec![0.0; self.unknowns.len()], 0.0);
        let mut stretches = Vec::<Vec<(Vec<f64>, f64)>>::new();
        let (mut level, mut points) = (origin.clone(), f64::MAX);
        for rise in rises {
            if rise.is_from_elsewhere {
                points = f64::MAX;
                continue;
            }
            if rise.is_after_a_break || points >= LONGEST_STRETCH {
                stretches.push(vec![origin.clone()]);
                level = origin.clone();
                points = 0.0;
            }
            for step in rise.steps {
                self.add_slopes(rise.limit, &step.load, &mut level.0);
            }
            points += rise.points;
            level.1 = points - level.0[rise.limit as usize];
            stretches.last_mut().into_iter().for_each(|stretch| stretch.push(level.clone()));
        }
        for stretch in &mut stretches {
            let (mut mean, count) = (origin.clone(), stretch.len() as f64);
            for (slopes, miss) in stretch.iter() {
                mean.0.iter_mut().zip(slopes).for_each(|(mean, slope)| *mean += slope / count);
                mean.1 += miss / count;
            }
            for (slopes, miss) in stretch {
                slopes.iter_mut().zip(&mean.0).for_each(|(slope, mean)| *slope -= mean);
                *miss -= mean.1;
            }
        }
        let freedom = stretches.iter().map(|stretch| stretch.len() - 1).sum();
        (stretches.into_iter().flatten().collect(), freedom)
    }

    /// Gauss-Newton steps, until the unknowns stop moving.
    fn settle(&mut self, rises: &[Rise<'_>], beliefs: &[f64]) {
        const MOST_STEPS: usize = 25;
        let deviations = [LIMIT_DEVIATION; 2].into_iter().chain(WEIGHTS.map(|it| it.1));
        let deviations = deviations.chain(std::iter::repeat(MODEL_DEVIATION));
        for _ in 0..MOST_STEPS {
            let (misses, freedom) = self.misses(rises);
            let squares: f64 = misses.iter().map(|(_, miss)| miss * miss).sum();
            // A few figures can fit well by luck.
            let least_noise = if freedom < 15 { ROUNDING } else { ROUNDING / 3.0 };
            let noise = (squares / freedom.saturating_sub(2).max(1) as f64).sqrt().max(least_noise);
            let back = beliefs.iter().zip(&self.unknowns).map(|(belief, now)| belief - now);
            let mut equations = Equations::believing(back.zip(deviations.clone()));
            for (slopes, miss) in &misses {
                equations.observe(slopes, *miss, noise);
            }
            let (change, covariances) = equations.solve();
            let largest = change.iter().fold(0.0, |most, it| it.abs().max(most));
            // Far from the answer, a whole step overshoots.
            let part = (0.7 / largest).min(1.0);
            self.unknowns.iter_mut().zip(change).for_each(|(it, change)| *it += change * part);
            self.covariances = covariances;
            if largest < 0.003 {
                return;
            }
        }
    }

    pub(super) fn models(&self) -> impl Iterator<Item = u32> {
        self.models.iter().copied()
    }

    /// The points of `limit` that `load` takes, and their standard error, if the limit is known.
    pub(super) fn percent(&self, limit: Limit, load: &Load) -> Option<(f64, f64)> {
        if !self.is_known[limit as usize] || self.unknowns.len() != FIRST_MODEL + self.models.len()
        {
            return None;
        }
        let mut slopes = vec![0.0; self.unknowns.len()];
        let unseen = self.add_slopes(limit, load, &mut slopes);
        let spread: Vec<_> = self.covariances.iter().map(|row| dot(row, &slopes)).collect();
        let variance = dot(&spread, &slopes).max(0.0) + (unseen * MODEL_DEVIATION).powi(2);
        Some((slopes[limit as usize], variance.sqrt()))
    }
}
