//! Whether launchers see Claude through the mod. Either way works, so none of this is a finding.

use camino::Utf8Path;
use switch_claude::args::Args;
use switch_claude::claude_mod;
use switch_claude::sources::Sources;
use switch_protocol::{LauncherRecord, Route};
use switch_registry::StateDir;

/// Lines that say which accounts do not get the mod in `cwd` and why, and which running
/// launchers have to do without it. They are safe to print.
pub fn routes(state: &StateDir, cwd: Option<&Utf8Path>) -> Vec<String> {
    let (registry, is_on) = (state.readable_registry(), state.config().launcher.r#mod);
    let mut groups: Vec<(String, Vec<&str>)> = Vec::new();
    for account in registry.accounts() {
        let obstacle = match is_on {
            true => obstacle(&account.config_dir.path(state.home()), cwd),
            false => Some("`launcher.mod` is false".to_owned()),
        };
        let Some(obstacle) = obstacle else { continue };
        match groups.iter_mut().find(|(known, _)| *known == obstacle) {
            Some((_, names)) => names.push(account.name.as_str()),
            None => groups.push((obstacle, vec![account.name.as_str()])),
        }
    }
    let of_group = |(why, names): (String, Vec<&str>)| {
        format!("the picker and moves in mid-turn are off on {}, because {why}", names.join(", "))
    };
    let launchers = LauncherRecord::all(state).into_iter();
    let without = launchers.filter(|it| it.route == Route::ModNotLoaded).map(|launcher| {
        let name = registry.get(&launcher.account).map_or("?", |it| it.name.as_str());
        format!(
            "the picker is off in terminal {}, on {name}, because Claude did not load the mod",
            launcher.pid
        )
    });
    groups.into_iter().map(of_group).chain(without).collect()
}

/// What keeps the mod from a Claude on the config dir `dir`.
fn obstacle(dir: &Utf8Path, cwd: Option<&Utf8Path>) -> Option<String> {
    let sources = Sources::read(dir, cwd, &Args::default());
    if let Some(cause) = sources.mods_forbidden().or_else(|| sources.hooks_off()) {
        return Some(cause.to_string());
    }
    let cause = sources.plugin_dirs_forbidden().filter(|_| !claude_mod::is_installed(dir))?;
    Some(format!("it is not installed there and {cause}"))
}
