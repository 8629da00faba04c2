//! `rename`, `share`, `theme`, `colour`, `pool` and `default`.

use switch_accounts::choose::Rule;
use switch_accounts::plan::Plan;
use switch_accounts::{manage, share};
use switch_registry::ShareLevel;
use switch_types::Colour;

use crate::consent::Offered;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::grammar::Share;

/// Applies `plan`, and has the running terminals show the result.
pub(super) fn apply(context: &Context<'_>, plan: Plan) -> Result {
    context.carry_out(plan)?;
    switch_protocol::refresh_all(&context.state);
    Ok(())
}

/// A value, or `-` for none.
fn unless_dash(typed: &str) -> Option<&str> {
    (typed != "-").then_some(typed)
}

pub(super) fn rename(context: &Context<'_>, old: &str, new: &str) -> Result {
    apply(context, manage::rename(&context.state, old, new.parse()?)?)
}

pub(super) fn share(context: &Context<'_>, options: &Share) -> Result {
    let Share { name, level, from, merge, consent } = options;
    let plan = match (merge, level) {
        (false, _) => share::plan(&context.state, name, *level, from.as_deref())?,
        (true, ShareLevel::All) => share::merge(&context.state, name, from.as_deref())?,
        (true, _) => {
            return Err(Error::usage(
                "`--merge` joins two histories, and only the level `all` shares one",
                format_args!("run {}", context.spell(format_args!("share {name} all --merge"))),
            ));
        }
    };
    if !merge && !consent.dry_run {
        return apply(context, plan);
    }
    if context.offer(plan, *consent)? == Offered::Applied {
        switch_protocol::refresh_all(&context.state);
    }
    Ok(())
}

pub(super) fn theme(context: &Context<'_>, name: &str, theme: &str) -> Result {
    apply(context, manage::theme(&context.state, name, unless_dash(theme))?)
}

pub(super) fn colour(context: &Context<'_>, name: &str, colour: Colour) -> Result {
    apply(context, manage::colour(&context.state, name, colour)?)
}

pub(super) fn pool(context: &Context<'_>, name: &str, pool: &str) -> Result {
    apply(context, manage::pool(&context.state, name, unless_dash(pool))?)
}

pub(super) fn show_default(context: &Context<'_>) -> Result {
    let text = match context.state.registry()?.default_account() {
        Some(account) => format!(
            "The default is {}: plain `claude` starts on it, outside bound folders.\n{} clears it.",
            crate::console::name(account),
            context.spell("default -")
        ),
        None => format!(
            "There is no default: plain `claude` starts on the account used last.\n{} sets one.",
            context.spell("default NAME")
        ),
    };
    context.console.print(text);
    Ok(())
}

pub(super) fn default(context: &Context<'_>, name: &str) -> Result {
    apply_choice(context, manage::default(&context.state, unless_dash(name))?)
}

/// Applies a plan about where plain `claude` starts, and says if that is overruled.
pub(super) fn apply_choice(context: &Context<'_>, plan: Plan) -> Result {
    apply(context, plan)?;
    if context.choice(&context.state.registry()?).is_ok_and(|it| it.rule == Rule::Exported) {
        context.console.warn(
            "this shell exports CLAUDE_CONFIG_DIR, which outranks that; \
             unset it, and take it out of your profile",
        );
    }
    Ok(())
}
