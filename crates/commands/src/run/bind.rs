//! `bind`, `unbind` and `which`.

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use serde_json::{Value, json};
use switch_accounts::choose::{self, Choice, Rule};
use switch_accounts::{identity, manage};
use switch_registry::Registry;

use super::manage::{apply, apply_choice};
use crate::console::name;
use crate::context::Context;
use crate::error::Result;
use crate::table;

pub(super) fn bind(context: &Context<'_>, name: &str, dir: Option<Utf8PathBuf>) -> Result {
    let dir = dir.unwrap_or_default();
    apply_choice(context, manage::bind(&context.state, name, &dir, &context.cwd()?)?)
}

pub(super) fn show(context: &Context<'_>) -> Result {
    let registry = context.state.registry()?;
    print_bindings(context, &registry);
    let here = context.cwd().ok().and_then(|cwd| choose::binding(&registry, &cwd));
    context.console.print(match here.and_then(|it| registry.get(&it.account)) {
        Some(account) => format!("This folder is bound to {}.", name(account)),
        None => format!("This folder is not bound. {} binds it.", context.spell("bind NAME")),
    });
    Ok(())
}

fn print_bindings(context: &Context<'_>, registry: &Registry) {
    let row = |binding: &switch_registry::Binding| {
        let account = registry.get(&binding.account).map_or_else(|| "?".to_owned(), name);
        vec![format!("  {}", context.short_path(&binding.dir)), account]
    };
    let rows: Vec<_> = registry.bindings().iter().map(row).collect();
    if !rows.is_empty() {
        context.console.print(format_args!("Bound folders:\n{}", table::align(&rows).join("\n")));
    }
}

pub(super) fn unbind(context: &Context<'_>, dir: Option<Utf8PathBuf>) -> Result {
    apply(context, manage::unbind(&context.state, &dir.unwrap_or_default(), &context.cwd()?)?)
}

pub(super) fn which(context: &Context<'_>, best: bool, json: bool) -> Result {
    let Context { state, console, .. } = context;
    let registry = state.registry()?;
    let mut choice = context.choice(&registry)?;
    if best {
        let account = super::best::here(context, &registry, false)?;
        (choice.dir, choice.rule, choice.overruled) =
            (account.config_dir.clone(), Rule::Best, None);
        choice.account = Some(account);
    }
    let dir = choice.dir.path(state.home());
    if json {
        console.json(&to_json(&registry, &choice, &dir));
        return Ok(());
    }
    let chosen = match &choice.account {
        Some(account) => name(account),
        None => format!("{} (no account)", context.short_path(&dir)),
    };
    console.print(format_args!("{chosen}, because {}", choice.rule));
    if let Some((dir, bound)) = &choice.overruled {
        let dir = context.short_path(dir);
        console.print(format_args!("That outranks the binding of {dir} to `{bound}`."));
    }
    print_bindings(context, &registry);
    if let Some(account) = &choice.account {
        let now = Timestamp::now();
        let standing = account.standing(identity::cached(state, account, now).as_ref(), now);
        identity::trouble(account, standing).into_iter().for_each(|it| console.warn(it));
    }
    Ok(())
}

fn to_json(registry: &Registry, choice: &Choice, dir: &Utf8Path) -> Value {
    let account = choice.account.as_ref();
    let bindings = registry.bindings().iter();
    let bindings = bindings
        .map(|it| json!({"dir": it.dir, "name": registry.get(&it.account).map(|it| &it.name)}));
    json!({
        "version": 1,
        "id": account.map(|it| &it.id),
        "name": account.map(|it| &it.name),
        "dir": dir,
        "config_dir": choice.dir,
        "rule": choice.rule.key(),
        "bound_dir": if let Rule::Bound(dir) = &choice.rule { Some(dir) } else { None },
        "overruled": choice.overruled.as_ref().map(|(dir, name)| json!({"dir": dir, "name": name})),
        "bindings": bindings.collect::<Vec<_>>(),
    })
}
