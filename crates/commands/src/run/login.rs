//! `login` and `logout`.

use switch_accounts::environment::Environment;
use switch_accounts::login::{self, Options, SignedIn};
use switch_claude::process::enclosing_claude;
use switch_protocol::{LauncherRecord, SignIn, Switch};
use switch_registry::Account;
use switch_select::billed::own_credential;
use switch_types::text::count;

use super::review;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::grammar::Login;

/// What becomes of the conversation in which a sign-in was asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Then {
    Stay,
    Move,
}

pub(super) fn run(context: &Context<'_>, options: Login) -> Result {
    let account = context.state.registry()?.named(&options.name)?.clone();
    if options.accept {
        context.refuse_under_tool_call("accept a login")?;
        accept(context, &account)
    } else {
        sign_in(context, &account, options, Then::Stay)
    }
}

/// Under Claude the keyboard is Claude's, so nobody could paste a code.
pub(super) fn has_the_terminal(context: &Context<'_>) -> bool {
    !context.is_in_claude() && enclosing_claude(&context.env).is_none()
}

/// Signs `account` in here, or after `/switch` has the launcher do so between two Claudes.
pub(super) fn sign_in(
    context: &Context<'_>,
    account: &Account,
    flags: Login,
    then: Then,
) -> Result {
    let Context { state, env, console, .. } = context;
    let name = &account.name;
    // It signs the browser out, and replaces a login that may be good.
    context.refuse_under_tool_call("sign an account in")?;
    if own_credential(state, account).is_some() {
        conclude(context, account, &login::sign_in(state, env, account, &Options::default())?)?;
        if then == Then::Move && context.launcher().is_some() && context.is_in_claude() {
            let _ =
                context.switch.set(Switch { to: Some(account.id.clone()), ..Switch::default() });
        }
        return Ok(());
    }
    if context.is_in_claude() {
        context.launcher().ok_or_else(|| {
            Error::new(
                "signing in needs the terminal, and switchctl did not start this Claude",
                format_args!("run `switchctl login {name}` in a shell"),
            )
        })?;
        let switches = [("--sso", flags.sso), ("--keep-browser", flags.keep_browser)];
        let switches = switches.into_iter().filter(|&(_, on)| on).map(|(flag, _)| flag.to_owned());
        let flags = switches.chain(flags.email.map(|email| format!("--email={email}"))).collect();
        let sign_in = Some(SignIn { flags, stay: then == Then::Stay });
        let _ = context.switch.set(Switch {
            to: Some(account.id.clone()),
            sign_in,
            ..Switch::default()
        });
        return Ok(());
    }

    let mut options = Options::default();
    options.email = flags.email;
    options.sso = flags.sso;
    // The Console's page has no way round by a sign-out.
    options.stand_in =
        (!flags.keep_browser && !account.billed).then(std::env::current_exe).transpose()?;
    if let Some(notice) = Environment::of(state, env, &state.registry()?, account).notice() {
        console.say(notice);
    }
    let about_the_browser = if options.signs_browser_out(env) {
        "\nThis signs your browser out of claude.ai first, unless you pass `--keep-browser`."
    } else if flags.keep_browser {
        ""
    } else {
        "\nIf your browser is signed in as someone else, open the address in a private window."
    };
    console.say(format_args!("Signing in `{name}`.{about_the_browser}"));
    console.stop_ticking();
    conclude(context, account, &login::sign_in(state, env, account, &options)?)
}

pub(super) fn accept(context: &Context<'_>, account: &Account) -> Result {
    conclude(context, account, &login::accept(&context.state, &context.env, account)?)
}

fn conclude(context: &Context<'_>, account: &Account, signed_in: &SignedIn) -> Result {
    context.console.print(&signed_in.summary);
    context.console.remark(&[], &signed_in.warnings);
    let reviewed = review::after_sign_in(context, account);
    switch_protocol::refresh_all(&context.state);
    reviewed
}

pub(super) fn logout(context: &Context<'_>, name: &str) -> Result {
    let Context { state, env, console, .. } = context;
    context.refuse_under_tool_call("sign an account out")?;
    let account = state.registry()?.named(name)?.clone();
    login::sign_out(state, env, &account)?;
    let name = &account.name;
    if let Some(own) = own_credential(state, &account) {
        let setting = own.name;
        console
            .print(format_args!("`{name}` has no stored login, and goes on with its `{setting}`"));
        switch_protocol::refresh_all(state);
        return Ok(());
    }
    console.print(format_args!("`{name}` is signed out"));
    let terminals = LauncherRecord::all(state).iter().filter(|it| it.account == account.id).count();
    if terminals > 0 {
        console.warn(format_args!(
            "it is open in {}; sign in with {}, or `/switch` away",
            count(terminals, "terminal"),
            context.spell(format_args!("login {name}")),
        ));
    }
    switch_protocol::refresh_all(state);
    Ok(())
}
