//! `status`: the statusline, outside Claude's.

use jiff::Timestamp;
use serde::Serialize;
use switch_accounts::choose::{Choice, Rule};
use switch_claude::sources::override_in_use;
use switch_hooks::statusline::{Icons, Line, Status, misspelled_placeholders};
use switch_select::billed::own_credential;
use switch_types::{AccountName, Colour, Percent};
use switch_usage::Usage;

use super::list::UsageJson;
use crate::context::Context;
use crate::error::{Error, Result};

#[derive(Serialize)]
struct StatusJson<'a> {
    version: u32,
    account: &'a AccountName,
    colour: Colour,
    email: Option<String>,
    plan: Option<String>,
    usage: UsageJson,
    context: Option<Percent>,
    best: Option<&'a AccountName>,
    auto: Option<&'a str>,
    text: String,
}

pub(super) fn run(context: &Context<'_>, format: Option<String>, json: bool) -> Result {
    let Context { state, console, .. } = context;
    let registry = state.registry()?;
    let choice = context.choice(&registry)?;
    let Some(account) = &choice.account else {
        let dir = context.short_path(&choice.dir.path(state.home()));
        let hint = if registry.accounts().is_empty() {
            "setup".into()
        } else {
            format!("add NAME --dir {dir}")
        };
        return Err(Error::new(
            format_args!("{dir} is not one of the accounts"),
            format_args!("run {}", context.spell(hint)),
        ));
    };
    if let Some(credential) = credential_in_use(context, &choice) {
        return Err(Error::new(
            format_args!("Claude runs on {credential} here, not on an account's login"),
            format_args!("run {}", context.spell("doctor")),
        ));
    }
    let mut settings = state.config().statusline;
    if let Some(format) = format {
        warn_of_misspellings(context, &format);
        settings.format = Some(format);
    }

    let launcher = context.launcher();
    let status = Status {
        state,
        registry: &registry,
        account,
        usage: Usage::load(state, &account.id),
        model: launcher.as_ref().and_then(|it| it.report.model.as_deref()),
        context: launcher.as_ref().and_then(|it| it.report.context),
        marks: launcher.as_ref().map(|it| it.marks()).unwrap_or_default(),
        now: Timestamp::now(),
    };
    let lines = status.lines(&settings, Icons::Text);
    if !json {
        console.print(Line::fitting(lines, console.width().filter(|&it| it > 0)).paint(true));
        return Ok(());
    }
    let (email, plan) = status.login().map(|it| (it.email, it.plan)).unwrap_or_default();
    console.json(&StatusJson {
        version: 1,
        account: &account.name,
        colour: account.colour,
        email,
        plan,
        usage: UsageJson::of(&status.usage, status.now),
        context: status.context,
        best: status.best().map(|room| &room.account.name),
        auto: Some(status.marks.as_str()).filter(|marks| !marks.is_empty()),
        text: Line::fitting(lines, None).paint(false),
    });
    Ok(())
}

/// What outranks the login of the Claude that this runs inside, as part of its statusline.
fn credential_in_use(context: &Context<'_>, choice: &Choice) -> Option<String> {
    let account = choice.account.as_ref().filter(|_| choice.rule == Rule::Enclosing)?;
    override_in_use(&context.env, own_credential(&context.state, account))
}

pub(super) fn warn_of_misspellings(context: &Context<'_>, format: &str) {
    for (typed, meant) in misspelled_placeholders(format) {
        context
            .console
            .warn(format_args!("`{{{typed}}}` is no placeholder; did you mean `{{{meant}}}`?"));
    }
}
