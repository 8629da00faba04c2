//! `setup` and `migrate`.

use camino::Utf8PathBuf;
use switch_accounts::plan::Plan;
use switch_accounts::{migrate, setup};

use crate::consent::{Listing, Offered};
use crate::console::{BOLD, name, styled};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::grammar::{Consent, Setup};
use crate::summary::summary;

pub(super) fn run(context: &Context<'_>, options: Setup) -> Result {
    let Context { state, env, console, .. } = context;
    let is_editor =
        |name: &&String| options.vscode == Some(None) && setup::EDITORS.contains(&name.as_str());
    if let Some(name) = options.new.as_ref().filter(is_editor) {
        return Err(Error::usage(
            format_args!("`{name}` would become the name of an account"),
            format_args!("to name the editor, write `--vscode={name}`"),
        ));
    }
    let mut request = setup::Request::new(context.programs()?, context.cwd()?);
    request.name = options.new.map(|name| name.parse()).transpose()?;
    for (name, dir) in options.accounts {
        request.accounts.push((name.parse()?, dir));
    }
    request.profiles = options.profiles;
    request.no_settings = options.no_settings;
    request.defaults = options.defaults;
    (request.vscode, request.editor) = (options.vscode.is_some(), options.vscode.flatten());

    let listing = Listing::every_path_if(options.verbose || options.consent.dry_run);
    if options.uninstall {
        let plan = setup::uninstall(state, env, &request)?;
        let summary = announcement(context, &plan, "Your accounts and logins stay.");
        match context.offer_as(plan, options.consent, listing, Some(summary))? {
            Offered::Empty => console.say("Nothing of ours is installed."),
            Offered::Applied => console.say("Uninstalled. Your accounts and logins are kept."),
            Offered::Shown => {}
        }
        return Ok(());
    }
    let adds_only_the_extension = request.vscode && !state.readable_registry().setup.is_null();
    let plan = setup::plan(state, env, request)?;
    let next = match plan.registry().accounts() {
        _ if adds_only_the_extension => "look for your account in VS Code's status bar.",
        [_] => "open a new shell, and add an account with `switchctl add NAME`.",
        _ => "open a new shell, where `claude` can switch.",
    };
    let summary = announcement(context, &plan, &format!("After that, {next}"));
    match context.offer_as(plan, options.consent, listing, Some(summary))? {
        Offered::Empty => console.say("Everything is set up already."),
        Offered::Applied => console.say(format_args!("Set up. Now {next}")),
        Offered::Shown => {}
    }
    Ok(())
}

/// Which accounts `plan` registers, what it changes, and what comes `after`.
fn announcement(context: &Context<'_>, plan: &Plan, after: &str) -> String {
    let (state, known) = (&context.state, context.state.readable_registry());
    let new = plan.registry().accounts().iter().filter(|it| known.get(&it.id).is_none());
    let registered = new.map(|it| {
        let dir = context.short_path(&it.config_dir.path(state.home()));
        format!("register {dir} as the account {}", name(it))
    });
    let root = switch_files::resolve(state.root()).unwrap_or_else(|_| state.root().to_owned());
    let lines = registered.chain(summary(&Vec::from_iter(plan.changes()), state.home(), &root));
    let lines = Vec::from_iter(lines).join("\n  ");
    format!("Setup will:\n  {lines}\n{}", styled(BOLD, after))
}

pub(super) fn migrate(context: &Context<'_>, consent: Consent) -> Result {
    let plan = migrate::plan(&context.state, &context.env, &context.programs()?)?;
    if context.offer(plan, consent)? == Offered::Empty {
        context.console.say("There is nothing to import.");
    }
    Ok(())
}

/// Shells and Claude run setup's copies, so an upgrade has no effect until they are replaced.
pub(super) fn mention_old_copies(context: &Context<'_>) {
    let running = std::env::current_exe().ok().and_then(|path| Utf8PathBuf::try_from(path).ok());
    if running.is_some_and(|running| setup::is_outdated(&context.state, &running)) {
        context.console.warn(
            "the installed copies are older than this switchctl; run `switchctl doctor --fix`",
        );
    }
}
