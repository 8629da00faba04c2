//! Requests on the socket, and the machine's answers to them.

use switch_machine::{Answer, Observation, Order, Refusal, RequestId, RuleInput};
use switch_protocol::{Call, Reply, Request, words};
use switch_usage::Budget;

use super::Launcher;
use crate::context::LaunchContext;
use crate::host::{Host, News};
use crate::jobs::evaluate::{self, Question};

impl<H: Host> Launcher<'_, H> {
    pub(super) fn on_call(&mut self, call: Call) {
        let request = call.request.clone();
        let origin = request.origin();
        if let Some(reason) = origin.and_then(|origin| self.host.objection(origin, &request)) {
            return call.reply(Reply::Refused(reason.to_owned()));
        }
        let services = &mut self.services;
        match request {
            Request::Switch { switch, .. } => {
                let id = services.park(call);
                services.observe(Observation::Requested { id, switch, inside: origin.is_some() });
            }
            Request::Control { control: order, .. } => {
                if order == Order::Refresh
                    && let Some(account) = services.context.registry().get(&services.account.id)
                {
                    services.account.name = account.name.clone();
                    services.account.auto = account.auto.clone();
                }
                let id = services.park(call);
                services.observe(Observation::Ordered { id, order });
            }
            Request::Budget { order, .. } => call.reply(self.obey_budget_order(order)),
            Request::Link { origin } => {
                let tell = services.news();
                let link = call.into_link(move |message| tell(News::Mod(message)));
                self.host.on_link(origin.claude_pid, link, services);
            }
            Request::Report(_) => {
                self.statuslines.push(call);
                self.host.on_request(services.ids.next(), request, services);
            }
            Request::Hook { .. } | Request::BriefPart { .. } | Request::Show { .. } => {
                self.host.on_request(services.park(call), request, services);
            }
        }
    }

    pub(super) fn answer(&mut self, id: RequestId, answer: Answer) {
        let Some(call) = self.services.unpark(id) else { return };
        match answer {
            Answer::Switching { planned, waiting_for } => {
                let text = self.host.announce(&planned, waiting_for, &self.services);
                let tell = self.services.news();
                call.reply_then(Reply::Accepted(text), move |heard| {
                    tell(News::Observed(Observation::HungUp { id, heard }));
                });
            }
            Answer::Explain { input, waiting_for } => {
                let question = Question { claims: false, ..self.question(input) };
                let budget = self.services.spending.budget().copied();
                self.services.job(move |context| {
                    call.reply(explanation(context, &question, waiting_for, budget));
                    None
                });
            }
            Answer::Done => call.reply(Reply::Done),
            Answer::Refused(Refusal::NeedsYes(question)) => call.reply(Reply::NeedsYes(question)),
            Answer::Refused(why) => call.reply(Reply::Refused(words::refusal(&why))),
            Answer::Obeyed(obeyed) => call.reply(Reply::Accepted(words::obeyed(obeyed))),
        }
    }

    pub(super) fn question(&self, input: RuleInput) -> Question {
        Question {
            billing_is_barred: self.why_not_billed(&input),
            input,
            account: self.services.account.id.clone(),
            is_chosen: self.services.is_on_chosen_account,
            model: self.host.model().map(str::to_owned),
            agents_models: self.host.agents_models(),
            sets_fast_mode: self.host.sets_fast_mode(),
            auto: self.services.config.auto.clone(),
            resend: self.host.resend(),
            claims: true,
        }
    }
}

/// What the rule makes of `question`. Asking it takes time.
fn explanation(
    context: &LaunchContext,
    question: &Question,
    waiting_for: Option<switch_machine::Obstacle>,
    budget: Option<Budget>,
) -> Reply {
    let Some(decision) = evaluate::decide(context, question) else {
        return Reply::Refused(words::refusal(&Refusal::Unregistered));
    };
    let mut lines = vec![decision.to_string()];
    lines.extend(waiting_for.map(|it| format!("a switch would be {}", words::waiting_for(it))));
    lines.push(words::order(&decision.order));
    lines.extend(budget.map(|it| format!("{}; work stops there", words::budget(Some(&it)))));
    Reply::Accepted(lines.join("\n"))
}
