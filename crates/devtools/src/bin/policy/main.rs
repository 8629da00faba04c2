//! `policy [tuning]`: runs the usage manager's rule and its rivals through simulated weeks.

#![expect(clippy::print_stdout, reason = "a command-line tool")]

mod account;
mod forecasts;
mod policies;
mod workload;
mod world;

use self::forecasts::Forecasts;
use self::policies::{Order, Part, Policy};
use self::workload::{Habit, Reads, Week};
use self::world::{Outcome, World};

const RULE: Policy = Policy::Rule(None);

const ROWS: [(&str, Policy); 12] = [
    ("Never switching", Policy::Never),
    ("The next account, at a hard limit", Policy::Next),
    ("Most headroom", Policy::Headroom),
    ("Headroom / (sessions + 1)", Policy::Divided),
    ("The rule of 0.1.0", Policy::Release),
    ("**The rule**", RULE),
    ("without choosing at the start", Policy::Rule(Some(Part::Start))),
    ("without counting conversations", Policy::Rule(Some(Part::Counts))),
    ("without plan sizes", Policy::Rule(Some(Part::Sizes))),
    ("without the price of a move", Policy::Rule(Some(Part::Price))),
    ("without early moves", Policy::Rule(Some(Part::Early))),
    ("without staying for a near reset", Policy::Rule(Some(Part::NearReset))),
];

const WITH_HANDOFFS: [(&str, Policy); 3] = [
    ("The rule of 0.1.0", Policy::Release),
    ("**The rule**", RULE),
    ("without handing off first", Policy::Rule(Some(Part::Handoff))),
];

fn main() -> Result<(), &'static str> {
    use Habit::*;
    let args: Vec<_> = std::env::args().skip(1).collect();
    // Change the rule by what `tuning` shows. The other seeds and habits are only for the verdict.
    let (seeds, habits) = match &args[..] {
        [] => (1000..1100, &[Office, Office, Bursts, Overnight, Marathon, Batch][..]),
        [word] if word == "tuning" => (0..60, &[Office, Office, Bursts, Overnight][..]),
        _ => return Err("run this as `cargo xtask bench policy [tuning]`"),
    };
    println!("Seeds {seeds:?}, with terminals drawn from {habits:?}. All figures are simulated.");
    let with = |reads| Vec::from_iter(seeds.clone().map(|seed| Week::new(seed, habits, reads)));
    let (weeks, cheap) = (with(Reads::AsPriced), with(Reads::Cheap));
    table("Policy", &weeks, &ROWS, false);
    table("With cheap cache reads", &cheap, &ROWS, false);
    table("With the context manager on", &weeks, &WITH_HANDOFFS, true);
    table("With both", &cheap, &WITH_HANDOFFS, true);

    println!("\n| Limit | Forecasts | Alarms that came true | Run-outs foreseen | Median error |");
    println!("|---|---|---|---|---|");
    for (name, policy) in [("never switching", Policy::Never), ("under the rule", RULE)] {
        let mut forecasts = Forecasts::default();
        for week in &weeks {
            World::run(week, policy, false, Some(&mut forecasts));
        }
        print!("{}", forecasts.rows(name));
    }
    Ok(())
}

fn table(title: &str, weeks: &[Week], rows: &[(&str, Policy)], hands_off: bool) {
    let run = |week, policy| World::run(week, policy, hands_off, None);
    let all = |policy| Vec::from_iter(weeks.iter().map(|week| run(week, policy)));
    let sum = |all: &[Outcome], of: fn(&Outcome) -> f64| all.iter().map(of).sum::<f64>();
    let orders = [Order::WeeklyReset, Order::SessionReset, Order::Pressure];
    let best =
        |week| orders.map(|it| run(week, Policy::Free(it)).work).into_iter().fold(0.0, f64::max);
    let (bound, release) = (Vec::from_iter(weeks.iter().map(best)), all(Policy::Release));

    println!(
        "\n| {title} | Work | Worst week | Re-sent by moves | Re-sent in all | Moves a week |"
    );
    println!("|---|---|---|---|---|---|");
    for &(name, policy) in rows {
        let outcomes = all(policy);
        let shares = outcomes.iter().zip(&bound).map(|(it, bound)| it.work / bound);
        let of_release = |of| 100.0 * sum(&outcomes, of) / sum(&release, of);
        println!(
            "| {name} | {:.1}% | {:.0}% | {:.0}% | {:.0}% | {:.0} |",
            100.0 * sum(&outcomes, |it| it.work) / bound.iter().sum::<f64>(),
            100.0 * shares.fold(1.0, f64::min),
            of_release(|it| it.resent),
            of_release(|it| it.uncached),
            sum(&outcomes, |it| it.moves) / weeks.len() as f64,
        );
    }
}
