//! `add`.

use jiff::Timestamp;
use switch_accounts::{add, identity};
use switch_protocol::Switch;
use switch_registry::{Account, ShareLevel, Standing};

use super::login;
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
    let name = request.name.clone();
    let plan = add::plan(state, env, request)?;
    let has_warnings = !plan.warnings().is_empty();
    context.carry_out(plan)?;
    switch_protocol::refresh_all(state);

    let account = state.registry()?.named(name.as_str())?.clone();
    let launcher = context.launcher().filter(|_| context.is_in_claude());
    if options.no_login || (launcher.is_none() && !login::has_the_terminal(context)) {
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
        let _ = context.switch.set(Switch { to: Some(account.id), sign_in: None, confirmed: false });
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
