//! `bench-report BIN_DIR CCUSAGE [GB]... [SHAPE]...`: measures `report` beside ccusage, and `find`
//! beside ripgrep, on the same files in a scratch home.

#![expect(clippy::print_stdout, reason = "a command-line tool")]

use std::path::Path;
use std::time::Instant;

use serde_json::Value;
use switch_testkit::{Home, Place};

use switch_devtools::history::{RARE_WORD, SHAPES, Shape, Writer};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const HEAD: &str = "\
| History | First report | ccusage | At least 2 x | Later report | At least 30 x | Peak, under 64 MB | `find` | `rg` | At most 1 x |
|---|---|---|---|---|---|---|---|---|---|";

fn main() -> Result {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [bins, ccusage, words @ ..] = &args[..] else {
        return Err("run this as `cargo xtask bench report`".into());
    };
    let (sizes, names): (Vec<_>, Vec<_>) =
        words.iter().partition(|word| word.parse::<f64>().is_ok());
    let known = SHAPES.map(|shape| shape.name);
    if let Some(name) = names.iter().find(|name| !known.contains(&name.as_str())) {
        return Err(
            format!("`{name}` is neither a size in GB nor one of: {}", known.join(", ")).into()
        );
    }
    let sizes: Vec<f64> = if sizes.is_empty() {
        vec![1.0, 10.0]
    } else {
        sizes.iter().flat_map(|it| it.parse()).collect()
    };
    println!("Times are medians, with the CPU time in brackets.\n\n{HEAD}");
    for size in sizes {
        for shape in
            SHAPES.iter().filter(|it| names.is_empty() || names.iter().any(|name| *name == it.name))
        {
            compare(bins.as_ref(), ccusage, shape, size)?;
        }
    }
    let load = fs_err::read_to_string("/proc/loadavg")?;
    println!("\nLoad average: {}", load.split(' ').next().unwrap_or_default());
    Ok(())
}

/// One run: seconds on the clock and on the processors, and the peak memory in MB.
#[derive(Clone, Copy)]
struct Sample {
    wall: f64,
    cpu: f64,
    peak: f64,
}

impl std::fmt::Display for Sample {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:.3} s ({:.2})", self.wall, self.cpu)
    }
}

fn run(home: &Home, words: &[&str]) -> Result<(Sample, String)> {
    let figures = home.root().join("time");
    let mut command = home
        .command("/usr/bin/time")
        .args(["-f", "%U %S %M", "-o", figures.as_str()])
        .args(words)
        .into_std();
    let began = Instant::now();
    let output = command.output()?;
    let wall = began.elapsed().as_secs_f64();
    if !output.status.success() {
        return Err(
            format!("{} failed: {}", words[0], String::from_utf8_lossy(&output.stderr)).into()
        );
    }
    let figures: Vec<f64> = home.read(figures).split_whitespace().flat_map(str::parse).collect();
    let [user, system, kilobytes] = figures[..] else {
        return Err("GNU time gave no figures".into());
    };
    Ok((
        Sample { wall, cpu: user + system, peak: kilobytes / 1000.0 },
        String::from_utf8(output.stdout)?,
    ))
}

/// The median times, and the highest peak.
fn summary(samples: Vec<Sample>) -> Sample {
    let sorted = |of: fn(&Sample) -> f64| {
        let mut values = Vec::from_iter(samples.iter().map(of));
        values.sort_by(f64::total_cmp);
        values
    };
    let (middle, last) = (samples.len() / 2, samples.len() - 1);
    Sample {
        wall: sorted(|it| it.wall)[middle],
        cpu: sorted(|it| it.cpu)[middle],
        peak: sorted(|it| it.peak)[last],
    }
}

fn check_totals(who: &str, totals: &Value, keys: [&str; 4], written: [u64; 4]) -> Result {
    let counted = keys.map(|key| totals[key].as_u64().unwrap_or(0));
    if counted == written {
        Ok(())
    } else {
        Err(format!("{who} counted {counted:?} of {written:?}").into())
    }
}

fn compare(bins: &Path, ccusage: &str, shape: &Shape, gigabytes: f64) -> Result {
    const OURS: [&str; 4] =
        ["input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens"];
    const THEIRS: [&str; 4] =
        ["inputTokens", "outputTokens", "cacheReadTokens", "cacheCreationTokens"];
    let home = Home::new(Some(bins), Place::Plain).set_up(&["personal"]);
    let (projects, mut writer) = (home.join(".claude/projects"), Writer::new(shape));
    let mut last = writer.fill(&projects, (gigabytes * 1e9) as u64)?;
    // Or the first report would wait for all of that to be written out.
    run(&home, &["sync", "--file-system", projects.as_str()])?;

    let report = |written| -> Result<Sample> {
        let (sample, json) =
            run(&home, &["switchctl", "report", "--since=all", "--by=day", "--json"])?;
        check_totals("switchctl", &serde_json::from_str::<Value>(&json)?["total"], OURS, written)?;
        Ok(sample)
    };
    // Whoever came first after the system had dropped some pages would pay for the disk.
    let warm = || run(&home, &["rg", "--count", RARE_WORD, projects.as_str()]);
    let [mut first, mut theirs, mut later, mut find, mut rg] = [const { Vec::new() }; 5];
    for _ in 0..if gigabytes < 5.0 { 3 } else { 1 } {
        if home.exists(".claude-switch/ledger") {
            fs_err::remove_dir_all(home.join(".claude-switch/ledger"))?;
        }
        warm()?;
        first.push(report(writer.tokens)?);
        let (sample, json) = run(&home, &[ccusage, "claude", "daily", "--offline", "--json"])?;
        check_totals(
            "ccusage",
            &serde_json::from_str::<Value>(&json)?["totals"],
            THEIRS,
            writer.tokens,
        )?;
        theirs.push(sample);
        for _ in 0..3 {
            writer.grow(&mut last, 100_000)?;
            later.push(report(writer.tokens)?);
        }
        warm()?;
        find.push(run(&home, &["switchctl", "find", RARE_WORD])?.0);
        // It is spared the subagents' files, as `find` is.
        rg.push(
            run(&home, &["rg", "--ignore-case", "--max-depth=2", RARE_WORD, projects.as_str()])?.0,
        );
    }
    let screen = run(&home, &["switchctl", "report", "--since=all"])?.0;
    let [first, theirs, later, find, rg] = [first, theirs, later, find, rg].map(summary);
    let peak = [first, later, find, screen].into_iter().map(|it| it.peak).fold(0.0, f64::max);
    let verdict = |text: String, is_met| if is_met { text } else { format!("**{text}, missed**") };
    let times =
        |a: Sample, b: Sample| format!("{:.2} x ({:.2})", a.wall / b.wall, a.cpu / b.cpu.max(0.01));
    println!(
        "| {gigabytes} GB, {}: {} files, {} requests | {first} | {theirs}, {:.0} MB | {} | {later} | {} | {} | {find} | {rg} | {} |",
        shape.name,
        writer.files,
        writer.requests,
        theirs.peak,
        verdict(times(theirs, first), theirs.wall >= 2.0 * first.wall),
        verdict(times(theirs, later), theirs.wall >= 30.0 * later.wall),
        verdict(format!("{peak:.0} MB"), peak < 64.0),
        verdict(times(find, rg), find.wall <= rg.wall),
    );
    Ok(())
}
