//! `remove`.

use switch_accounts::remove::{self, Dir};

use crate::consent::Offered;
use crate::context::Context;
use crate::error::Result;
use crate::grammar::{Consent, Remove};

pub(super) fn run(context: &Context<'_>, options: Remove) -> Result {
    let Remove { name, delete_dir, consent } = options;
    if !consent.dry_run {
        context.refuse_under_tool_call("remove an account")?;
    }
    let dir = if delete_dir { Dir::Delete } else { Dir::Keep };
    let plan = remove::plan(&context.state, &context.env, &name, dir)?;
    // While the dir stays, `add` brings the account back, so there is nothing to ask.
    let consent = Consent { yes: consent.yes || !delete_dir, ..consent };
    if context.offer(plan, consent)? == Offered::Applied {
        context.console.say(format_args!("Removed `{}`.", name.to_lowercase()));
        switch_protocol::refresh_all(&context.state);
    }
    Ok(())
}
