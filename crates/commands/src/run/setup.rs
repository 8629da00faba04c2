//! `setup` and `migrate`.

use camino::Utf8PathBuf;
use switch_accounts::plan::Plan;
use switch_accounts::{migrate, setup};

use crate::consent::{Listing, Offered};
use crate::console::{BOLD, name, styled};
use crate::context::Context;
use crate::error::Result;
use crate::grammar::{Consent, Setup};
use crate::summary::summary;

pub(super) fn run(context: &Context<'_>, options: Setup) -> Result {
    let Context { state, env, console, .. } = context;
    let mut request = setup::Request::new(context.programs()?, context.cwd()?);
    request.name = options.new.map(|name| name.parse()).transpose()?;
    for (name, dir) in options.accounts {
        request.accounts.push((name.parse()?, dir));
    }
    request.profiles = options.profiles;
    request.no_settings = options.no_settings;
    request.defaults = options.defaults;
    (request.vscode, request.editor) = (options.vscode.is_some(), options.vscode.flatten());

    if options.uninstall {
        match context.offer(setup::uninstall(state, env, &request)?, options.consent)? {
            Offered::Empty => console.say("Nothing of ours is installed."),
            Offered::Applied => console.say("Uninstalled. Your accounts and logins are kept."),
            Offered::Shown => {}
        }
        return Ok(());
    }
    let plan = setup::plan(state, env, request)?;
    let next = match plan.registry().accounts() {
        [_] => "Open a new shell, and add an account with `switchctl add NAME`.",
        _ => "In a new shell, `claude` can switch.",
    };
    if !plan.is_empty() {
        console.print(format_args!("Setup will:\n  {}", intentions(context, &plan).join("\n  ")));
        console.print(format_args!("{} {next}\n", styled(BOLD, "Next:")));
    }
    let listing = Listing::every_path_if(options.verbose || options.consent.dry_run);
    match context.offer_as(plan, options.consent, listing)? {
        Offered::Empty => console.say("Everything is set up already."),
        Offered::Applied => console.say(format_args!("Set up. {next}")),
        Offered::Shown => {}
    }
    Ok(())
}

/// The accounts that `plan` registers, and what it changes.
fn intentions(context: &Context<'_>, plan: &Plan) -> Vec<String> {
    let (state, known) = (&context.state, context.state.readable_registry());
    let new = plan.registry().accounts().iter().filter(|it| known.get(&it.id).is_none());
    let registered = new.map(|it| {
        let dir = context.short_path(&it.config_dir.path(state.home()));
        format!("register {dir} as the account {}", name(it))
    });
    let root = switch_files::resolve(state.root()).unwrap_or_else(|_| state.root().to_owned());
    registered.chain(summary(&Vec::from_iter(plan.changes()), state.home(), &root)).collect()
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
