//! Carrying out the machine's actions.

use std::process::{Command, Stdio};

use jiff::Timestamp;
use switch_claude::{process, transcript};
use switch_protocol::Reply;
use switch_types::describe;
use switch_types::text::{printable, short_path};
use switch_usage::{Decision, Verdict};

use super::{Driver, Message, check, jobs, note};
use crate::machine::{Action, Case, Cause, Event, Order};

impl Driver {
    pub(super) fn carry_out(&mut self, action: Action) {
        match action {
            Action::Reply(reply) => {
                self.call.take().into_iter().for_each(|call| call.reply(reply.clone()))
            }
            Action::ReplyToSwitch(reply) => self.reply_to_switch(reply),
            Action::Claim if self.terminal.hold_keys() == self.keys_seen => {
                self.consequences.push_back(Event::Claimed)
            }
            // A key is on its way to the machine, which will think again.
            Action::Claim | Action::Release => self.terminal.release_keys(),
            Action::Hold => drop(self.terminal.hold_keys()),
            Action::Type(line) => self
                .run
                .child
                .iter()
                .for_each(|child| child.write(format!("\x1b[200~{line}\x1b[201~\r").as_bytes())),
            Action::Terminate => self.run.child.iter().for_each(|child| child.terminate()),
            Action::Kill => {
                self.run.child.iter().for_each(|child| child.kill_tree(process::is_daemon))
            }
            Action::Start(start) => self.start(&start),
            Action::SignIn { account, flags } => self.sign_in(&account, &flags),
            Action::Arrived { by_hand } => self.arrived(by_hand),
            Action::Check(order) => self.check(order),
            Action::Judge(case) => self.judge(case),
            Action::Explain { case, waiting_for } => self.explain(case, waiting_for),
            Action::FindLimit { transcript, began } => {
                let account = self.account.id.clone();
                self.job(move |context| {
                    Some(Event::Failed(jobs::find_limit(
                        &context.state,
                        &account,
                        &transcript,
                        began,
                    )))
                });
            }
            Action::FindSpent { model, patiently } => {
                let account = self.account.id.clone();
                self.job(move |context| {
                    let spent =
                        || jobs::is_spent(&context.state, &account, model.as_deref()).then_some(());
                    let found = if patiently { jobs::await_write(spent) } else { spent() };
                    Some(Event::Spent(found.is_some()))
                });
            }
            Action::SaveBrief { text, conversation, transcript } => self.job(move |context| {
                let saved = jobs::save_brief(&context.state, text, &conversation, &transcript);
                Some(Event::Saved(saved.map_err(|cause| cause.to_string())))
            }),
            Action::AwaitColour { colour, transcript } => self.job(move |_| {
                jobs::await_write(|| {
                    (transcript::colour(&transcript)? == colour).then_some(Event::Coloured)
                })
            }),
            Action::SaveDraft(text) => {
                self.untold.push(match jobs::save_draft(&self.context, &text) {
                    Ok(path) => {
                        format!(
                            "what you had typed is saved in {}",
                            short_path(&path, self.context.state.home())
                        )
                    }
                    Err(_) => format!("you had typed: {}", printable(&text)),
                })
            }
            Action::WriteNote(of) => self.chore(move |context| note::write(context, &of)),
            Action::Notify(text) => self.notify(&text),
            Action::Log(line) => self.log(&line),
            Action::Strand { resume, code } => {
                self.outcome = Some(Err(self.stranded(resume.as_ref(), code)))
            }
            Action::Exit(code) => self.outcome = Some(Ok(code)),
        }
    }

    pub(super) fn log(&self, line: &str) {
        self.context.state.log(Timestamp::now(), &format!("{}: {line}", self.account.name));
    }

    fn reply_to_switch(&mut self, reply: Reply) {
        let Some(call) = self.switch_call.take() else { return };
        if let Reply::Refused(reason) = &reply {
            self.log(&format!("no switch: {}", reason.lines().next().unwrap_or_default()));
            return call.reply(reply);
        }
        let (sender, run) = (self.sender.clone(), self.run.number);
        call.reply_then(reply, move |heard| {
            drop(sender.send(Message::Job { run, event: Event::HungUp { heard } }))
        });
    }

    fn check(&mut self, order: Order) {
        let cause = order.cause;
        if matches!(cause, Cause::Asked | Cause::Ordered) {
            self.switch_call = self.call.take();
        }
        let (from, claude_pid) = (self.account.id.clone(), self.run.claude_pid.unwrap_or_default());
        self.job(move |context| {
            let outcome = check::check(context, &from, claude_pid, order)
                .map_err(|refusal| describe(&refusal));
            Some(Event::Checked { cause, outcome })
        });
    }

    fn judge(&mut self, case: Case) {
        // The user's choice stands only until the window that it was made in has reset.
        self.chosen_over_threshold = self.chosen_over_threshold
            && jobs::is_over_threshold(&self.context, &self.config, &self.account.id);
        let (config, account, chosen) =
            (self.config.clone(), self.account.id.clone(), self.chosen_over_threshold);
        self.job(move |context| {
            Some(match jobs::judge(context, &config, &account, &case, chosen) {
                Some(Decision { verdict, reason, standing, losers, .. }) => {
                    let losers =
                        losers.iter().map(|(name, why)| format!("not {name}: {why}")).collect();
                    Event::Judged { verdict, reason, standing, losers }
                }
                None => Event::Judged {
                    verdict: Verdict::Stay,
                    reason: String::new(),
                    standing: String::new(),
                    losers: Vec::new(),
                },
            })
        });
    }

    fn explain(&mut self, case: Case, waiting_for: Option<&'static str>) {
        let Some(call) = self.call.take() else { return };
        let (config, account, chosen) =
            (self.config.clone(), self.account.id.clone(), self.chosen_over_threshold);
        self.job(move |context| {
            call.reply(
                match (jobs::judge(context, &config, &account, &case, chosen), waiting_for) {
                    (None, _) => {
                        Reply::Refused("this terminal's account is no longer registered".to_owned())
                    }
                    (Some(decision), None) => Reply::Accepted(decision.to_string()),
                    (Some(decision), Some(it)) => {
                        Reply::Accepted(format!("{decision}\na switch would wait for {it}"))
                    }
                },
            );
            None
        });
    }

    pub(super) fn notify(&self, text: &str) {
        self.log(text);
        let text = format!("switchctl: {text}");
        self.terminal.notify(&text);
        let Some((program, args)) = self.config.notify.command.split_first() else { return };
        let mut command = Command::new(program);
        command.args(args).arg(text).env_clear().envs(self.context.env.iter());
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        self.job(move |context| {
            if let Err(cause) = command.status() {
                context
                    .state
                    .log(Timestamp::now(), &format!("notify.command could not be run: {cause}"));
            }
            None
        });
    }
}
