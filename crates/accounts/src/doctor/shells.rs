//! Whether typing `claude` reaches our launcher.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use camino::Utf8Path;
use switch_install::manifest::InstallManifest;
use switch_install::profiles::layout;
use switch_install::survey::{DEFINITION_HINT, Reply, Survey};
use switch_install::wrapper::Wrapper;
use switch_plan::PlanBuilder;
use switch_profile::ask::Mode;
use switch_profile::powershell::{ALLOW_PROFILES, blocking_policies, cmd_path};
use switch_profile::{Shell, mise_path};
use switch_types::{Env, vars};

use super::Finding;

pub(super) fn check(
    builder: &PlanBuilder,
    env: &Env,
    cwd: Option<&Utf8Path>,
    found: &mut Vec<Finding>,
) {
    let Ok(Some(manifest)) = InstallManifest::of(builder) else { return };
    let (profiles, bin) = (manifest.profiles(), builder.state().bin());
    let of = |shell| profiles.iter().filter(move |it| it.shell == shell).map(|it| it.path.clone());

    let survey = Survey::take(&profiles, env);
    check_definitions(&survey, found);
    if of(Shell::PowerShell).next().is_some() {
        for (program, policy) in blocking_policies(env) {
            let problem =
                format!("{program} has the {policy} policy, so it does not load its profile");
            let hint = format!("in {program}, run `{ALLOW_PROFILES}`");
            found.push(Finding::problem(problem, hint));
        }
    }
    if cfg!(windows) || of(Shell::Cmd).next().is_some() {
        let ours: Vec<_> = of(Shell::Cmd).chain([bin.clone()]).collect();
        let names = ["claude.com", "claude.exe", "claude.bat", "claude.cmd"];
        let first = first_on(&cmd_path(env), &names);
        if !first.as_ref().is_some_and(|first| ours.iter().any(|dir| is_in(first, dir.as_ref()))) {
            let hint = format!("put {} first on PATH, in Windows' environment variables", ours[0]);
            found.push(Finding::warning(bypassed("in cmd", first), hint));
        }
    }
    if !cfg!(windows) && bin.join("claude").exists() {
        check_path(builder, env, &survey, found);
        found.extend(check_mise(builder, env, cwd));
    }
}

/// The user's own aliases and functions. One that calls `claude` reaches ours, and is fine.
fn check_definitions(survey: &Survey, found: &mut Vec<Finding>) {
    for (shell, definition) in survey.definitions("claude").filter(|(_, it)| !it.calls_claude()) {
        let problem =
            format!("in {shell}, `claude` is your own {}, which cannot switch", definition.kind);
        found.push(Finding::warning(problem, DEFINITION_HINT));
    }
}

/// Whether a script finds our `claude`, here and in each login shell.
fn check_path(builder: &PlanBuilder, env: &Env, survey: &Survey, found: &mut Vec<Finding>) {
    let state = builder.state();
    if let Ok(Some(Wrapper { path, .. })) = Wrapper::recorded(builder) {
        let problem = format!("`claude` is your own {path}, which cannot switch");
        let hint =
            "start with `claude-NAME`, or rename that script and run `switchctl doctor --fix`";
        return found.push(Finding::warning(problem, hint));
    }
    if let Some(Wrapper { path, chooses_account: true }) = survey.wrapper(state) {
        let problem = format!(
            "plain `claude` starts through {path}, which overrules the account that is shown"
        );
        found.push(Finding::problem(
            problem,
            "run `switchctl setup`, which leaves it only plain `claude`",
        ));
    }
    let ours = [state.bin(), layout(state).front()];
    let is_ours = |first: &PathBuf| ours.iter().any(|dir| is_in(first, dir));
    let first = first_on(env.get(vars::PATH).unwrap_or_default(), &["claude"]);
    // Under a launcher ours was reached, whatever PATH says.
    if !first.as_ref().is_some_and(is_ours) && env.get(vars::CLAUDE_SWITCH_LAUNCHER).is_none() {
        let hint = "open a new terminal; if that is not enough, move switchctl's block below the lines that change PATH";
        found.push(Finding::warning(bypassed("on this PATH", first), hint));
    }
    for Reply { profile, mode, answer } in survey.replies() {
        let (Mode::Login | Mode::LoginScript, Ok(answer)) = (mode, answer) else { continue };
        let first = first_on(&std::env::join_paths(&answer.path).unwrap_or_default(), &["claude"]);
        // While something is missing from the installation, that is the likelier cause.
        if first.as_ref().is_some_and(|it| !is_ours(it)) && !found.iter().any(|it| it.fixable) {
            let hint = "in the file that it reads last, move switchctl's block below the lines that change PATH, and above any that exits";
            found.push(Finding::warning(
                bypassed(&format!("in a login {}", profile.shell), first),
                hint,
            ));
        }
    }
}

/// Whether mise has a `claude` of its own, here or in a bound folder, which its tasks find first.
fn check_mise(builder: &PlanBuilder, env: &Env, cwd: Option<&Utf8Path>) -> Option<Finding> {
    let state = builder.state();
    let usual = first_on(env.get(vars::PATH)?, &["claude"]);
    let front = layout(state).front();
    let is_ours = |first: &PathBuf| is_in(first, &state.bin()) || is_in(first, &front);
    let bound = builder.registry().bindings().iter().map(|it| it.dir.as_path());
    cwd.into_iter().chain(bound).find_map(|folder| {
        let first = first_on(mise_path(env, folder)?.as_ref(), &["claude"])?;
        if is_ours(&first) || usual.as_ref() == Some(&first) {
            return None;
        }
        let problem = bypassed(&format!("under `mise run` in {folder}"), Some(first));
        let hint = format!(
            "add `_.path = [{:?}]` under `[env]` in ~/.config/mise/config.toml",
            state.bin().as_str()
        );
        Some(Finding::warning(format!("{problem} and ignores bindings"), hint))
    })
}

fn first_on(path: &OsStr, names: &[&str]) -> Option<PathBuf> {
    let in_dir = |dir: PathBuf| names.iter().map(|name| dir.join(name)).find(|it| it.is_file());
    std::env::split_paths(path).find_map(in_dir)
}

fn is_in(program: &Path, dir: &Utf8Path) -> bool {
    let parent = program.parent().and_then(Utf8Path::from_path);
    parent.is_some_and(|parent| switch_linker::is_same(parent, dir))
}

fn bypassed(place: &str, first: Option<PathBuf>) -> String {
    match first {
        Some(first) => format!("{place}, `claude` is {}, which cannot switch", first.display()),
        None => format!("{place}, switchctl's `claude` is not found"),
    }
}
