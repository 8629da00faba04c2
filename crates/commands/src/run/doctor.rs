//! `doctor`.

use jiff::Timestamp;
use switch_accounts::doctor::{self, Finding, Severity};
use switch_types::text::count;

use crate::console::{BAD, GOOD, WARNING, styled};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::grammar::Consent;

pub(super) fn run(context: &Context<'_>, fix: bool) -> Result {
    let Context { state, env, console, .. } = context;
    let (programs, cwd) = (context.programs()?, context.cwd().ok());
    if fix {
        let plan = doctor::repair(state, &programs)?;
        // What it cannot fix is a finding below, and would be said twice.
        if !plan.is_empty() {
            context.offer(plan, Consent { yes: true, dry_run: false })?;
        }
    }
    console.progress("Asking Claude about each login...");
    let found = doctor::examine(state, env, &programs, cwd.as_deref(), Timestamp::now());
    console.progress("");

    for route in doctor::routes(state, cwd.as_deref()) {
        console.print(format_args!("note: {route}"));
    }
    for finding in &found {
        let label = match finding.severity {
            Severity::Problem => styled(BAD.bold(), "problem:"),
            _ => styled(WARNING.bold(), "warning:"),
        };
        console.print(format_args!("{label} {}\n   hint: {}", finding.problem, finding.hint));
    }
    let problems = found.iter().filter(|it| it.severity == Severity::Problem).count();
    console.print(summary(context, &found, problems));
    if problems == 0 { Ok(()) } else { Err(Error::silent(1)) }
}

fn summary(context: &Context<'_>, found: &[Finding], problems: usize) -> String {
    if found.is_empty() {
        return styled(GOOD, "Nothing is wrong.");
    }
    let counts =
        format!("{}, {}.", count(problems, "problem"), count(found.len() - problems, "warning"));
    match found.iter().filter(|finding| finding.fixable).count() {
        0 => counts,
        fixable => format!("{counts} {} fixes {fixable}.", context.spell("doctor --fix")),
    }
}
