//! `bench BIN_DIR PEER [PART...]`: measures the binaries in scratch homes.
//!
//! Each figure is taken in turns with its baseline, so that a busy machine slows both alike.

#![cfg_attr(unix, expect(clippy::print_stdout, reason = "a command-line tool"))]

#[cfg(unix)]
mod claude;
#[cfg(unix)]
mod commands;
#[cfg(unix)]
mod launcher;
#[cfg(unix)]
mod measure;
#[cfg(unix)]
mod pipes;
#[cfg(unix)]
mod pty;
#[cfg(unix)]
mod scale;
#[cfg(unix)]
mod scene;
#[cfg(unix)]
mod wear;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

#[cfg(unix)]
fn main() -> Result {
    use scene::{LARGE, Scene, USUAL};

    type Part = fn(&Scene) -> Result;
    const PARTS: [(&str, Part); 7] = [
        ("hooks", commands::hooks),
        ("list", commands::list),
        ("shell", commands::shell),
        ("idle", launcher::idle),
        ("switch", launcher::switch),
        ("start", launcher::start),
        ("pty", pty::compare),
    ];
    type RealPart = fn(&std::path::Path) -> Result;
    const REAL: [(&str, RealPart); 3] =
        [("floor", claude::beside_the_floor), ("claude", claude::run), ("pipes", pipes::run)];
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [bins, peer, words @ ..] = &args[..] else {
        return Err("run this as `cargo xtask bench`".into());
    };
    match &Vec::from_iter(words.iter().map(String::as_str))[..] {
        ["scale"] => return scale::run(bins.as_ref(), false),
        ["scale", "cpu"] => return scale::run(bins.as_ref(), true),
        ["scale", ..] => return Err("`scale` takes only `cpu`".into()),
        _ => {}
    }
    let (parts, sizes) = (PARTS.map(|part| part.0), [USUAL.name, LARGE.name]);
    let real = REAL.map(|part| part.0);
    let known = [&parts[..], &sizes, &real].concat();
    if let Some(word) = words.iter().find(|word| !known.contains(&word.as_str())) {
        return Err(format!("`{word}` is none of: {}", known.join(", ")).into());
    }
    let named = |name: &str| words.iter().any(|word| word == name);
    let wanted = |name, among: &[&str]| named(name) || !among.iter().any(|name| named(name));

    let heading = |title: &dyn std::fmt::Display| {
        println!(
            "\n## {title}\n\n| What | Median | Beside | Result | Target |\n|---|---|---|---|---|"
        );
    };
    if words.is_empty() || real.iter().any(|name| named(name)) {
        heading(&"The real Claude Code");
        for (_, part) in REAL.iter().filter(|part| wanted(part.0, &real)) {
            part(bins.as_ref())?;
        }
    }
    let only_real = !words.is_empty() && words.iter().all(|word| real.contains(&word.as_str()));
    for size in [USUAL, LARGE].into_iter().filter(|size| wanted(size.name, &sizes) && !only_real) {
        heading(&size);
        let scene = Scene::new(bins.as_ref(), peer.into(), size)?;
        for (_, part) in PARTS.iter().filter(|part| wanted(part.0, &parts)) {
            part(&scene)?;
        }
        let load = fs_err::read_to_string("/proc/loadavg")?;
        println!("\nLoad average: {}", load.split(' ').next().unwrap_or_default());
    }
    Ok(())
}

#[cfg(not(unix))]
fn main() -> Result {
    Err("the benchmarks run on Linux only".into())
}
