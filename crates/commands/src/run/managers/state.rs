//! Bare `auto` and `context`: whether each manager is on, and how it is set.

use switch_machine::HandoffStatus;
use switch_protocol::LauncherRecord;

use crate::console::{BOLD, name, styled};
use crate::context::Context;
use crate::error::Result;
use crate::grammar::Launcher;
use crate::run::terminals::named_launcher;

pub(in crate::run) fn auto(context: &Context<'_>) -> Result {
    let (registry, auto) = (context.state.registry()?, context.state.config().auto);
    let manager = Manager { name: "usage", command: "auto", is_on_in: LauncherRecord::is_managed };
    let mut details = vec![format!(
        "It leaves an account at {} of its session limit, or {} of a weekly one.",
        auto.five_hour_threshold, auto.weekly_threshold
    )];
    let with_rules = registry.accounts().iter().filter(|it| !it.auto.is_default());
    details.extend(with_rules.map(|it| format!("  {}: {}", name(it), it.auto)));
    details.push(format!("{} says what it would do now.", context.spell("auto explain")));
    manager.show(context, auto.enabled, context.launcher(), &details);
    Ok(())
}

pub(in crate::run) fn context(context: &Context<'_>, launcher: Option<Launcher>) -> Result {
    let settings = context.state.config().context;
    let is_on_in = |it: &LauncherRecord| it.status.handoff != HandoffStatus::Off;
    let manager = Manager { name: "context", command: "context", is_on_in };
    let named = launcher.map(|it| named_launcher(context, it)).transpose()?;
    let terminal = named.or_else(|| context.launcher());
    let tokens = settings.mark_tokens.map(|it| format!(", or {it} tokens")).unwrap_or_default();
    let mut details =
        vec![format!("It hands a conversation off at {} of its context{tokens}.", settings.mark)];
    let used = terminal.as_ref().and_then(|it| it.report.context);
    details.extend(used.map(|used| format!("This one is at {used}.")));
    manager.show(context, settings.enabled, terminal, &details);
    Ok(())
}

struct Manager {
    name: &'static str,
    command: &'static str,
    is_on_in: fn(&LauncherRecord) -> bool,
}

impl Manager {
    /// Says how it stands in `terminal`, or else in the settings and wherever that differs.
    fn show(
        &self,
        context: &Context<'_>,
        is_enabled: bool,
        terminal: Option<LauncherRecord>,
        details: &[String],
    ) {
        let word = |is_on| if is_on { "on" } else { "off" };
        let is_on = terminal.as_ref().map_or(is_enabled, self.is_on_in);
        let place = if terminal.is_some() { " in this terminal" } else { "" };
        let mut change = format!("{} {}", self.command, word(!is_on));
        let own = context.launcher().map(|it| it.pid);
        if let Some(other) = terminal.as_ref().filter(|it| Some(it.pid) != own) {
            change += &format!(" --launcher {}", other.pid);
        }
        let change = context.spell(change);
        let state = styled(BOLD, word(is_on));
        let Self { name, .. } = self;
        let console = context.console;
        console.print(format_args!(
            "The {name} manager is {state}{place}. {change} turns it {}.",
            word(!is_on)
        ));
        if terminal.is_none() {
            let all = LauncherRecord::all(&context.state);
            for other in all.iter().filter(|it| (self.is_on_in)(it) != is_on) {
                console.print(format_args!("In terminal {} it is {}.", other.pid, word(!is_on)));
            }
        }
        console.print(details.join("\n"));
    }
}
