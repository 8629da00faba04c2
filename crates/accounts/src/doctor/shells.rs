//! Whether typing `claude` reaches our launcher.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use camino::Utf8Path;
use switch_install::manifest::InstallManifest;
use switch_plan::PlanBuilder;
use switch_profile::Shell;
use switch_profile::internal::{blocking_policies, claude_alias, cmd_path};
use switch_types::{Env, vars};

use super::Finding;

pub(super) fn check(builder: &PlanBuilder, env: &Env, found: &mut Vec<Finding>) {
    let Ok(Some(manifest)) = InstallManifest::of(builder) else { return };
    let (profiles, bin) = (manifest.profiles(), builder.state().bin());
    let of = |shell| profiles.iter().filter(move |it| it.shell == shell).map(|it| it.path.clone());

    found.extend(profiles.iter().filter_map(|profile| later_alias(builder, &profile.path)));
    if of(Shell::PowerShell).next().is_some() {
        for (program, policy) in blocking_policies(env) {
            let problem =
                format!("{program} has the {policy} policy, so it does not load its profile");
            let hint =
                format!("in {program}, run `Set-ExecutionPolicy -Scope CurrentUser RemoteSigned`");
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
    // Under a launcher the question has been answered, whatever PATH says.
    if !cfg!(windows)
        && bin.join("claude").exists()
        && env.get(vars::CLAUDE_SWITCH_LAUNCHER).is_none()
    {
        let first = first_on(env.get(vars::PATH).unwrap_or_default(), &["claude"]);
        if !first.as_ref().is_some_and(|first| is_in(first, bin.as_ref())) {
            let hint = format!(
                "open a new terminal; if that is not enough, PATH is changed after switchctl's \
                 block, as by `~/.profile`: end that file with a line that puts {bin} first"
            );
            found.push(Finding::warning(bypassed("on this PATH", first), hint));
        }
    }
}

/// An alias that follows our block and runs another program. One that runs `claude` reaches ours.
fn later_alias(builder: &PlanBuilder, profile: &Utf8Path) -> Option<Finding> {
    let alias = claude_alias(&builder.read(profile).ok()??).filter(|it| it.follows_block)?;
    alias.command.filter(|it| !it.split_whitespace().any(|word| word == "claude"))?;
    Some(Finding::warning(
        format!("line {} of {profile} makes `claude` an alias that cannot switch", alias.number),
        "delete that line; the setting `launcher.command` can hold its path and flags",
    ))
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
