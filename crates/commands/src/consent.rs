//! Show, then write.

use std::collections::HashSet;

use switch_accounts::plan::{Applied, Change, Plan, PlanError};
use switch_types::text::printable;
use switch_types::vars;

use crate::console::{BAD, BOLD, DIM, GOOD, styled};
use crate::context::{Context, Place};
use crate::error::{Error, Result};
use crate::grammar::Consent;

/// What came of offering a plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Offered {
    /// It changes nothing.
    Empty,
    /// It was only shown.
    Shown,
    Applied,
}

/// When the changed paths are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Listing {
    EveryPath,
    /// The caller has summed them up, so only a job that stops half way says how far it got.
    OnFailure,
}

impl Listing {
    pub(crate) fn every_path_if(is_wanted: bool) -> Self {
        if is_wanted { Self::EveryPath } else { Self::OnFailure }
    }
}

impl Context<'_> {
    /// Shows `plan` in full, and applies it if the user agrees.
    pub(crate) fn offer(&self, plan: Plan, consent: Consent) -> Result<Offered> {
        self.offer_as(plan, consent, Listing::EveryPath, None)
    }

    /// As [`Context::offer`]. The diff of the user's own files is always shown. A `summary`
    /// comes first, or last before a question, where a long diff cannot push it off the screen.
    pub(crate) fn offer_as(
        &self,
        plan: Plan,
        consent: Consent,
        listing: Listing,
        summary: Option<String>,
    ) -> Result<Offered> {
        if plan.is_empty() {
            self.console.remark(plan.notes(), plan.warnings());
            return Ok(Offered::Empty);
        }
        let will_ask = !consent.yes && !consent.dry_run;
        if let Some(summary) = summary.as_ref().filter(|_| !will_ask) {
            self.console.print(format_args!("{summary}\n"));
        }
        if consent.yes && !consent.dry_run {
            // The list of changes follows as each is made.
            self.show(&plan.diff());
            return self.carry_out_as(plan, listing).map(|()| Offered::Applied);
        }
        let show = || {
            self.show(&if listing == Listing::EveryPath { plan.preview() } else { plan.diff() });
            self.console.remark(plan.notes(), plan.warnings());
            if let Some(summary) = summary.as_ref().filter(|_| will_ask) {
                self.console.print(format_args!("\n{summary}\n"));
            }
        };
        if !self.agrees(consent, &plan.fingerprint(), show)? {
            return Ok(Offered::Shown);
        }
        let known: HashSet<_> = plan.notes().iter().chain(plan.warnings()).cloned().collect();
        let mut applied = self.reporting(listing, |report| plan.apply(report))?;
        applied.notes.retain(|note| !known.contains(note));
        applied.warnings.retain(|warning| !known.contains(warning));
        self.conclude(&applied);
        Ok(Offered::Applied)
    }

    /// Applies a plan that needs no consent, and prints each path that it changes.
    pub(crate) fn carry_out(&self, plan: Plan) -> Result {
        self.carry_out_as(plan, Listing::EveryPath)
    }

    pub(crate) fn carry_out_as(&self, plan: Plan, listing: Listing) -> Result {
        self.conclude(&self.reporting(listing, |report| plan.apply_latest(report))?);
        Ok(())
    }

    fn reporting(
        &self,
        listing: Listing,
        apply: impl FnOnce(&mut dyn FnMut(&Change)) -> std::result::Result<Applied, PlanError>,
    ) -> Result<Applied> {
        let mut unsaid = Vec::new();
        let outcome = apply(&mut |change| match listing {
            Listing::EveryPath => self.console.print(change),
            Listing::OnFailure => unsaid.push(change.clone()),
        });
        Ok(outcome.inspect_err(|_| unsaid.iter().for_each(|change| self.console.print(change)))?)
    }

    /// Whether to go ahead with the work that `show` describes and `fingerprint` stands for.
    /// A refusal is an error; a dry run, or a question left open in Claude, is not.
    pub(crate) fn agrees(
        &self,
        consent: Consent,
        fingerprint: &str,
        show: impl FnOnce(),
    ) -> Result<bool> {
        let ticket = self.ticket(fingerprint);
        let confirmed = matches!(self.place, Place::Claude { yes: true, .. });
        if confirmed && !consent.dry_run && self.shown_plans().contains(&ticket) {
            return Ok(true);
        }
        show();
        if consent.dry_run || consent.yes {
            return Ok(!consent.dry_run);
        }
        if let Place::Claude { line, .. } = &self.place {
            self.remember_shown(ticket)?;
            let why = if confirmed { "You had not seen this plan, so nothing" } else { "Nothing" };
            let again = self.spell(format_args!("{} yes", printable(line)));
            self.console.say(format_args!("{why} has changed yet. To go ahead, type {again}"));
            return Ok(false);
        }
        match self.console.ask("Go ahead?")? {
            Some(true) => Ok(true),
            Some(false) => {
                self.console.say("Nothing has changed.");
                Err(Error::silent(1))
            }
            None => Err(Error::new(
                "there is no terminal to ask on, so nothing has changed",
                "add `--yes` to go ahead",
            )),
        }
    }

    /// The token which records that this plan was shown in this conversation.
    fn ticket(&self, fingerprint: &str) -> String {
        let conversation = self.env.get(vars::CLAUDE_CODE_SESSION_ID);
        format!("{:016x}", switch_files::stable_hash((fingerprint, conversation)))
    }

    fn shown_plans(&self) -> Vec<String> {
        let text = fs_err::read_to_string(self.state.requests().join(SHOWN)).unwrap_or_default();
        text.lines().map(str::to_owned).collect()
    }

    fn remember_shown(&self, ticket: String) -> Result {
        let tickets: Vec<_> = [ticket].into_iter().chain(self.shown_plans()).take(32).collect();
        let path = self.state.requests().join(SHOWN);
        Ok(switch_files::write_cache(&path, tickets.join("\n").as_bytes())?)
    }

    fn show(&self, preview: &str) {
        let coloured = preview.lines().map(|line| match line.as_bytes() {
            [b'+', b'+', b'+', ..] | [b'-', b'-', b'-', ..] => styled(BOLD, line),
            [b'+', ..] => styled(GOOD, line),
            [b'-', ..] => styled(BAD, line),
            [b'@', ..] => styled(DIM, line),
            _ => line.to_owned(),
        });
        if !preview.is_empty() {
            self.console.print(Vec::from_iter(coloured).join("\n"));
        }
    }

    pub(crate) fn conclude(&self, applied: &Applied) {
        if let Some(backup) = &applied.backup {
            let backup = self.short_path(backup);
            self.console.say(format_args!("Your files as they were are in {backup}"));
        }
        self.console.remark(&applied.notes, &applied.warnings);
    }
}

/// The file of plans that were shown in Claude and await a `yes`.
const SHOWN: &str = "shown-plans";
