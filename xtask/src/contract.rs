//! `cargo xtask contract`

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::workspace::{Run, cargo};
use crate::{tools, vscode};

/// It lists the control requests of the Claude Code that it was released with.
const SDK_PACKAGE: &str = "@anthropic-ai/claude-agent-sdk";

/// The names of tests, by the test binary that they are in.
type Tests = BTreeMap<String, BTreeSet<String>>;

pub(crate) fn run(args: &[String]) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "the real Claude Code is tested on Linux only");
    let (wanted, filters) = args.split_first().context("name a version, or `latest`")?;
    let version = resolve(wanted)?;
    tools::fetch_claude_version(&version)?;
    tools::fetch_clients()?;
    let sdk = tools::fetch_client("npm", SDK_PACKAGE, &sdk_version(&version)?)?;
    vscode::fetch_tools()?;
    let test = || {
        let mut test = cargo("test");
        test.args(["--locked", "--package=switchctl", "--no-fail-fast"]);
        test.env("SWITCHCTL_TOOLS", tools::dir()).env("SWITCHCTL_CLAUDE_VERSION", &version);
        test.env("SWITCHCTL_SDK", &sdk);
        test
    };
    test().args(["--test=*", "--no-run"]).run()?;
    let tests = real_tests(test(), filters)?;
    let total: usize = tests.values().map(BTreeSet::len).sum();
    ensure!(total > 0, "no such test runs the real Claude Code");

    let mut broken = Vec::new();
    for (area, names) in &tests {
        let passed =
            passed(test().arg(format!("--test={area}")).args(["--", "--exact"]).args(names))?;
        broken.extend(names.difference(&passed).map(|name| format!("{area} {name}")));
    }
    println!("Claude Code {version} passes {} of {total} tests.", total - broken.len());
    broken.iter().for_each(|test| println!("broken: {test}"));
    ensure!(broken.is_empty(), "Claude Code {version} does not do all that switchctl assumes");
    Ok(())
}

/// The version that npm has under a number, or a tag such as `latest`.
fn resolve(wanted: &str) -> Result<String> {
    let package = format!("{}@{wanted}", tools::CLAUDE_PACKAGE);
    let version =
        Command::new("npm").args(["view", "--loglevel=error", &package, "version"]).read()?;
    ensure!(version.split_whitespace().count() == 1, "{package} is not one version");
    Ok(version)
}

/// The version of the Agent SDK that was released with this Claude Code.
fn sdk_version(claude: &str) -> Result<String> {
    let view = ["view", "--loglevel=error", &format!("{SDK_PACKAGE}@>=0.3"), "claudeCodeVersion"];
    let releases = Command::new("npm").args(view).read()?;
    let release = releases.lines().find_map(|line| line.strip_suffix(&format!(" '{claude}'")));
    let version = release.and_then(|it| it.rsplit('@').next());
    Ok(version.with_context(|| format!("no {SDK_PACKAGE} is for Claude Code {claude}"))?.to_owned())
}

/// The tests that run the real Claude Code, which the test kit lists while it cuts every test short.
fn real_tests(mut test: Command, filters: &[String]) -> Result<Tests> {
    let list = tempfile::NamedTempFile::new()?;
    test.args(["--test=*", "--"]).args(filters).env("SWITCHCTL_LIST_REAL", list.path());
    // Being cut short counts as failing, so the outcome says nothing.
    test.stdout(Stdio::null()).stderr(Stdio::null()).status()?;
    let mut tests = Tests::new();
    for line in fs_err::read_to_string(list.path())?.lines() {
        let (area, name) = line.split_once(' ').context("the list of tests is damaged")?;
        tests.entry(area.to_owned()).or_default().insert(name.to_owned());
    }
    Ok(tests)
}

/// Runs `test` with its output shown, and returns the names of the tests that passed.
fn passed(test: &mut Command) -> Result<BTreeSet<String>> {
    let mut child =
        test.args(["--format=pretty", "--color=never"]).stdout(Stdio::piped()).spawn()?;
    let mut passed = BTreeSet::new();
    for line in BufReader::new(child.stdout.take().context("no output")?).lines() {
        let line = line?;
        println!("{line}");
        let name = line.strip_prefix("test ").and_then(|rest| rest.strip_suffix(" ... ok"));
        passed.extend(name.map(str::to_owned));
    }
    child.wait()?;
    Ok(passed)
}
