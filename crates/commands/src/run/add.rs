//! `add`.

use jiff::Timestamp;
use switch_accounts::{add, identity, share};
use switch_protocol::Switch;
use switch_registry::{Account, ShareLevel, Standing};
use switch_select::billed::own_credential;

use super::{login, review};
use crate::consent::Listing;
use crate::context::Context;
use crate::error::Result;
use crate::grammar::{Add, Login};

pub(super) fn run(context: &Context<'_>, options: Add) -> Result {
    let Context { state, env, console, .. } = context;
    let mut request = add::Request::new(options.new.parse()?, context.cwd()?);
    request.dir = options.dir;
    request.from = options.from;
    request.level = options.share.or(options.isolated.then_some(ShareLevel::None));
    request.pool = options.pool;
    request.billed = options.billed;
    let name = request.name.clone();
    let registry = state.registry()?;
    let is_new = registry.named(name.as_str()).is_err();
    if is_new && request.from.is_none() && request.level != Some(ShareLevel::None) {
        // A request that is refused anyway should not start Claude.
        add::plan(state, env, request.clone())?;
        // An account that Claude does not answer about is in no known pool, and is passed over.
        share::learn_logins(state, env, &registry);
    }
    let plan = add::plan(state, env, request)?;
    let has_warnings = !plan.warnings().is_empty();
    let launcher = context.launcher().filter(|_| context.is_in_claude());
    let signs_in = !options.no_login && (launcher.is_some() || login::has_the_terminal(context));
    let account = plan.registry().named(name.as_str())?;
    let has_credential = own_credential(state, account).is_some();
    if is_new {
        let dir = context.short_path(&account.config_dir.path(state.home()));
        let next = if has_credential {
            "Its settings have its credential."
        } else if signs_in {
            "Its sign-in comes next."
        } else {
            "It will need a sign-in."
        };
        console.print(format_args!("Adding {} in {dir}. {next}", crate::console::name(account)));
    }
    context.carry_out_as(plan, Listing::every_path_if(options.verbose || !is_new))?;
    switch_protocol::refresh_all(state);

    let account = state.registry()?.named(name.as_str())?.clone();
    if is_new {
        review::offer_more(context, &account)?;
    }
    if !signs_in && has_credential {
        // Only a person may accept a changed credential, so this takes just the first.
        identity::current(state, env, &account, Timestamp::now())?;
        if let Some(warning) = identity::stray_subscription(state, env, &account) {
            console.warn(warning);
        }
        console.say(format_args!("Start it with `claude-{name}`."));
        return Ok(());
    }
    if !signs_in {
        let login = format!("`switchctl login {name}`");
        console.say(format_args!("Sign it in with {login}, and start it with `claude-{name}`."));
        return Ok(());
    }
    // A move would take the warnings off the screen, and one of them may be about losing history.
    if has_warnings && launcher.is_some() {
        console.say(format_args!("To sign in and move there, type `/switch {name}`."));
        return Ok(());
    }
    if !is_signed_in(context, &account)? {
        let Add { email, keep_browser, .. } = options;
        let flags = Login { name: options.new, email, keep_browser, sso: false, accept: false };
        login::sign_in(context, &account, flags, login::Then::Move)?;
    } else if launcher.is_some() {
        review::after_sign_in(context, &account)?;
        let _ = context.switch.set(Switch { to: Some(account.id), ..Switch::default() });
    } else {
        login::accept(context, &account)?;
    }
    if launcher.is_none() {
        console.say(format_args!(
            "Start it with `claude-{name}`, or type `/switch {name}` in Claude."
        ));
    }
    Ok(())
}

/// A dir that was there before, or an `add` that is run again, may have its login already.
fn is_signed_in(context: &Context<'_>, account: &Account) -> Result<bool> {
    let now = Timestamp::now();
    let identity = identity::current(&context.state, &context.env, account, now)?;
    Ok(account.standing(Some(&identity), now) == Standing::SignedIn)
}
