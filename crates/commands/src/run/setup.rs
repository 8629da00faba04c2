//! `setup` and `migrate`.

use camino::Utf8PathBuf;
use switch_accounts::{migrate, setup};

use crate::consent::Offered;
use crate::context::Context;
use crate::error::Result;
use crate::grammar::{Consent, Setup};

pub(super) fn run(context: &Context<'_>, options: Setup) -> Result {
    let Context { state, env, console, .. } = context;
    let mut request = setup::Request::new(context.programs()?, context.cwd()?);
    request.name = options.new.map(|name| name.parse()).transpose()?;
    for (name, dir) in options.accounts {
        request.accounts.push((name.parse()?, dir));
    }
    request.profiles = options.profiles;
    request.no_settings = options.no_settings;

    if options.uninstall {
        match context.offer(setup::uninstall(state, env, &request)?, options.consent)? {
            Offered::Empty => console.say("Nothing of ours is installed."),
            Offered::Applied => console.say("Uninstalled. Your accounts and logins are kept."),
            Offered::Shown => {}
        }
        return Ok(());
    }
    match context.offer(setup::plan(state, env, request)?, options.consent)? {
        Offered::Empty => console.say("Everything is set up already."),
        Offered::Applied if state.registry()?.accounts().len() == 1 => {
            console.say("Set up. Open a new shell, and add an account with `switchctl add NAME`.");
        }
        Offered::Applied => console.say("Set up. In a new shell, `claude` can switch."),
        Offered::Shown => {}
    }
    Ok(())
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
