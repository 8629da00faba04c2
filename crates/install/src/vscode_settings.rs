//! The setting by which Claude's panel in VS Code starts our wrapper.

use camino::{Utf8Path, Utf8PathBuf};
use switch_files::JsonText;
use switch_plan::{PlanBuilder, PlanError};
use switch_types::{Env, vars};

use crate::programs::WRAPPER;

/// Its name.
pub const SETTING: &str = "claudeCode.claudeProcessWrapper";

/// Takes the setting out wherever it names our wrapper, without which the panel would not start.
/// Returns whether it was anywhere.
pub fn forget_wrapper(builder: &mut PlanBuilder, env: &Env) -> Result<bool, PlanError> {
    let (wrapper, pointer) = (builder.state().binary(WRAPPER), format!("/{SETTING}"));
    let mut was_set = false;
    for path in files(builder.state().home(), env) {
        // Another program's file that we cannot read is no reason to stop.
        let Ok(Some(bytes)) = builder.read(&path) else { continue };
        let Ok(text) = String::from_utf8(bytes) else { continue };
        let mut settings = JsonText::new(text);
        let value = settings.get(&pointer);
        let is_ours = |it: &str| wrapper == it || builder.lead_to_one(it.into(), &wrapper);
        if !value.as_str().is_some_and(is_ours) {
            continue;
        }
        was_set = true;
        if switch_files::is_writable(&builder.resolve(&path)?) {
            settings.remove(&pointer);
            builder.write(&path, settings.as_str())?;
        } else {
            builder.warn(format!(
                "{path} is read-only; take `{SETTING}` out at its source, or Claude's panel will not start"
            ));
        }
    }
    Ok(was_set)
}

/// The settings files of VS Code and of every editor that is made from it, which all lay out their
/// data alike.
fn files(home: &Utf8Path, env: &Env) -> Vec<Utf8PathBuf> {
    let named = [vars::XDG_CONFIG_HOME, "XDG_DATA_HOME", "APPDATA"];
    let mut holders: Vec<_> =
        named.iter().filter_map(|it| Some(home.join(env.text(it)?))).collect();
    holders
        .extend([".config", ".local/share", "Library/Application Support"].map(|it| home.join(it)));
    holders.extend(children(&home.join(".var/app")).map(|flatpak| flatpak.join("config")));
    let servers =
        children(home).filter(|it| it.file_name().is_some_and(|it| it.contains("-server")));

    let mut files = Vec::new();
    for data in holders.iter().flat_map(|it| children(it)).chain(servers.map(|it| it.join("data")))
    {
        let dirs = [data.join("User"), data.join("Machine")].into_iter();
        let dirs = dirs.chain(children(&data.join("User/profiles")));
        files.extend(dirs.map(|dir| dir.join("settings.json")).filter(|it| it.is_file()));
    }
    files.sort_unstable();
    files
}

fn children(dir: &Utf8Path) -> impl Iterator<Item = Utf8PathBuf> + use<> {
    dir.read_dir_utf8().into_iter().flatten().flatten().map(camino::Utf8DirEntry::into_path)
}
