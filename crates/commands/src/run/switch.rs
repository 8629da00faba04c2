//! `switch`: moving running terminals. Each launcher decides what its move needs.

use jiff::Timestamp;
use switch_accounts::identity;
use switch_machine::target::{self as rule, Question};
use switch_protocol::{LauncherRecord, Order, Refusal, Reply, Request, Switch};
use switch_registry::{Account, Registry, Standing};
use switch_types::describe;
use switch_types::text::count;

use super::terminals::{accepted, ask, job_launcher, named_launcher, only_launcher};
use crate::console::name;
use crate::context::{Context, Place};
use crate::error::{Error, NEEDS_YES, Result};
use crate::grammar;

pub(super) fn run(context: &Context<'_>, options: &grammar::Switch) -> Result {
    context.refuse_under_tool_call("switch accounts")?;
    let registry = context.state.registry()?;
    let target = options.name.as_deref().map(|name| registry.named(name)).transpose()?;
    let switch = Switch {
        to: target.map(|it| it.id.clone()),
        picked: options.picked,
        confirmed: options.yes || matches!(context.place, Place::Claude { yes: true, .. }),
        now: options.now,
        sign_in: None,
    };
    let mut mover = Mover { context, switch, answers: Vec::new(), unanswered: Vec::new() };
    if let Some(target) = target.filter(|_| options.all) {
        return move_all(mover, &registry, target);
    }
    let pid = match options.launcher {
        None if let Some(id) = &options.job => Some(job_launcher(context, &registry, id)?.pid),
        None if context.is_in_claude() => None,
        None => {
            let hint = "name one with `--launcher PID`, or move them all with `--all`";
            Some(only_launcher(context, hint)?.pid)
        }
        Some(pid) => Some(named_launcher(context, pid)?.pid),
    };
    let terminal = || {
        pid.map_or_else(|| context.launcher(), |pid| LauncherRecord::of_pid(&context.state, pid))
    };
    if options.cancel {
        return cancel(context, terminal());
    }
    if options.best {
        // With no launcher there is nothing to choose for, and the guard says why.
        if let Some(terminal) = terminal() {
            let Some(best) = super::best::for_terminal(context, &registry, &terminal)? else {
                context.console.print("already on the best account of its pool");
                return Ok(());
            };
            mover.switch.to = Some(best.id);
        }
    }
    match mover.move_one(pid)? {
        Moved::Accepted(text) => context.console.print(text),
        Moved::ByTheGuard | Moved::Unanswered => {}
        Moved::Declined => {
            context.console.say("Nothing has changed.");
            return Err(Error::silent(1));
        }
    }
    mover.report_questions()
}

fn cancel(context: &Context<'_>, terminal: Option<LauncherRecord>) -> Result {
    let reply = match terminal {
        Some(it) => {
            ask(context, it.pid, |origin| Request::Control { origin, control: Order::Cancel })?
        }
        None => Reply::Refused(switch_protocol::words::refusal(&Refusal::NothingToCancel)),
    };
    context.console.print(accepted(reply)?);
    Ok(())
}

/// How a request to move went, unless it was refused.
enum Moved {
    /// With what the launcher said.
    Accepted(String),
    /// The guard asks for the Claude that this was typed in, since that Claude may be ended only
    /// once its hook has answered.
    ByTheGuard,
    /// The user said no.
    Declined,
    /// It needs a yes, and nobody could be asked.
    Unanswered,
}

/// Asks launchers for one move, and puts each of their questions to the user once.
struct Mover<'a> {
    context: &'a Context<'a>,
    switch: Switch,
    answers: Vec<(Question, bool)>,
    unanswered: Vec<Question>,
}

impl Mover<'_> {
    fn move_one(&mut self, pid: Option<u32>) -> Result<Moved> {
        let context = self.context;
        let Some(pid) = pid.filter(|&pid| context.launcher().is_none_or(|own| own.pid != pid))
        else {
            let _ = context.switch.set(self.switch.clone());
            return Ok(Moved::ByTheGuard);
        };
        let request = |switch| ask(context, pid, |origin| Request::Switch { origin, switch });
        let question = match request(self.switch.clone())? {
            Reply::NeedsYes(question) => question,
            reply => return accepted(reply).map(Moved::Accepted),
        };
        match self.answer(&question)? {
            None => Ok(Moved::Unanswered),
            Some(false) => Ok(Moved::Declined),
            Some(true) => {
                // The yes is for the account that was asked about, which the launcher may have chosen.
                let to = Some(context.state.registry()?.named(question.to.as_str())?.id.clone());
                let switch = Switch { to, confirmed: true, ..self.switch.clone() };
                accepted(request(switch)?).map(Moved::Accepted)
            }
        }
    }

    fn answer(&mut self, question: &Question) -> Result<Option<bool>> {
        if let Some((_, answer)) = self.answers.iter().find(|(asked, _)| asked == question) {
            return Ok(Some(*answer));
        }
        let text =
            format!("{}\nMove to {}?", switch_protocol::words::question(question), question.to);
        // A menu asks in its own way.
        let answer = if self.switch.picked { None } else { self.context.console.ask(&text)? };
        match answer {
            Some(answer) => self.answers.push((question.clone(), answer)),
            None if self.unanswered.contains(question) => {}
            None => self.unanswered.push(question.clone()),
        }
        Ok(answer)
    }

    /// Fails with the questions that nobody could be asked, if there are any.
    fn report_questions(&self) -> Result {
        if self.unanswered.is_empty() {
            return Ok(());
        }
        let questions =
            Vec::from_iter(self.unanswered.iter().map(switch_protocol::words::question));
        let questions = questions.join("\n");
        match &self.context.place {
            Place::Claude { line, .. } => {
                let again = self.context.spell(format_args!("{line} yes"));
                Err(Error::new(questions, format_args!("to go ahead, type {again}")))
            }
            Place::Shell if self.switch.picked => {
                self.context.console.say(questions);
                Err(Error::silent(NEEDS_YES))
            }
            Place::Shell => Err(Error::new(questions, "add `--yes` to go ahead")),
        }
    }
}

fn move_all(mut mover: Mover<'_>, registry: &Registry, target: &Account) -> Result {
    let context = mover.context;
    let Context { state, env, console, .. } = context;
    let (now, launchers) = (Timestamp::now(), LauncherRecord::all(state));
    match target.standing(Some(&identity::current(state, env, target, now)?), now) {
        Standing::SignedIn => {}
        Standing::SignedOut | Standing::Expired => {
            let refusal =
                switch_protocol::words::refusal(&Refusal::SignInFirst(target.name.clone()));
            return Err(Error { code: 1, text: Some(refusal) });
        }
        _ => {
            return Err(Error::new(
                format_args!("{} is not signed in as its owner, so nothing was moved", target.name),
                format_args!("run {}", context.spell(format_args!("login {}", target.name))),
            ));
        }
    }
    // Until Claude has been asked about a login, its pool is a guess.
    let in_use = registry
        .accounts()
        .iter()
        .filter(|it| launchers.iter().any(|launcher| launcher.account == it.id));
    let doubts: Vec<_> = identity::update_all(state, env, in_use, now)
        .into_iter()
        .filter_map(|(account, login)| match login {
            Ok(login) if account.standing(Some(&login), now) != Standing::Changed => None,
            Ok(_) => Some((&account.id, "its login is now somebody else's".to_owned())),
            Err(error) => Some((&account.id, describe(&error))),
        })
        .collect();
    let registry = state.registry()?;
    let target = registry.named(target.name.as_str())?;

    let mut failures = 0;
    for launcher in &launchers {
        let Some(account) = registry.get(&launcher.account) else { continue };
        let left = |why: &str| {
            format!("left on {}: {}", name(account), why.lines().next().unwrap_or_default())
        };
        let line = if account.id == target.id {
            format!("already on {}", name(target))
        } else if !rule::is_same_pool(account, target) {
            left(&format!("it is in the pool {}", account.pool()))
        } else if let Some((_, doubt)) = doubts.iter().find(|(id, _)| **id == account.id) {
            left(doubt)
        } else if launcher.is_suspended() {
            failures += 1;
            left("it is suspended")
        } else {
            match mover.move_one(Some(launcher.pid)) {
                Ok(Moved::Accepted(text)) => text,
                Ok(Moved::ByTheGuard) => "this terminal".to_owned(),
                Ok(Moved::Declined) => left("you said no"),
                Ok(Moved::Unanswered) => left("it needs a yes"),
                Err(error) => {
                    failures += 1;
                    left(&error.text.unwrap_or_default())
                }
            }
        };
        let label = launcher.job.as_deref().map(switch_protocol::words::job::label);
        console.print(format_args!("{}  {line}", label.unwrap_or(launcher.pid.to_string())));
    }
    mover.report_questions()?;
    if mover.answers.iter().any(|(_, said_yes)| !said_yes) {
        return Err(Error::silent(1));
    }
    if switch_select::remember::chosen(state, &target.id, None)? {
        let (name, pool) = (name(target), target.pool());
        console.say(format_args!("{name} is now the last used account of the pool {pool}."));
    }
    match failures {
        0 => Ok(()),
        _ if context.is_in_claude() => Ok(()),
        _ => Err(Error::new(
            format_args!("{} refused to move", count(failures, "terminal")),
            "type `/switch NAME` there",
        )),
    }
}
