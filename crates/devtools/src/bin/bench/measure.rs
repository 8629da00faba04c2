//! Taking samples in turns, and printing the rows.

use std::time::Duration;

use crate::Result;

/// Takes one sample. It is told the round.
pub(crate) type Sampler<'a> = Box<dyn FnMut(usize) -> Result<Duration> + 'a>;

pub(crate) fn median(mut samples: Vec<Duration>) -> f64 {
    samples.sort();
    samples[samples.len() / 2].as_secs_f64() * 1000.0
}

/// Each sampler's median in milliseconds, over `rounds` in which they all run in a new order.
pub(crate) fn in_turns<const N: usize>(
    rounds: usize,
    mut samplers: [Sampler<'_>; N],
) -> Result<[f64; N]> {
    let mut samples = [const { Vec::new() }; N];
    let mut order: [usize; N] = std::array::from_fn(|index| index);
    for round in 0..rounds {
        fastrand::shuffle(&mut order);
        for index in order {
            samples[index].push(samplers[index](round)?);
        }
    }
    Ok(samples.map(median))
}

#[derive(Clone, Copy)]
pub(crate) enum Target {
    AtMost(f64),
    AtLeast(f64),
    None,
}

/// Prints one row. `result` is what the target is about, in `unit`.
pub(crate) fn row(what: &str, [ours, beside]: [&str; 2], result: f64, unit: &str, target: Target) {
    let verdict = |met| if met { "met" } else { "**missed**" };
    let target = match target {
        Target::AtMost(most) => format!("at most {most}{unit}: {}", verdict(result <= most)),
        Target::AtLeast(least) => format!("at least {least}{unit}: {}", verdict(result >= least)),
        Target::None => String::new(),
    };
    let digits = if unit.is_empty() { 0 } else { 2 };
    println!("| {what} | {ours} | {beside} | {result:.digits$}{unit} | {target} |");
}

/// A row that compares two times.
pub(crate) fn ratio(what: &str, ours: f64, (name, theirs): (&str, f64), target: Target) {
    let times = [format!("{ours:.3} ms"), format!("`{name}` {theirs:.3} ms")];
    row(what, [&times[0], &times[1]], ours / theirs, " x", target);
}

/// The sum of the numbers in a `/proc` file whose names end in `key`, less those of swap.
pub(crate) fn sum(text: &str, key: &str) -> f64 {
    let number = |line: &str| {
        let mut words = line.split_whitespace();
        words.next().filter(|name| name.ends_with(key) && !name.starts_with("Swap"))?;
        words.next()?.parse::<f64>().ok()
    };
    text.lines().filter_map(number).sum()
}
