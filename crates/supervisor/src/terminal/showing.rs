//! Telling the user: the bell, the title, and a line in the conversation.

use jiff::Timestamp;
use switch_claude::claude_mod::Order;
use switch_claude::hook::Answer;
use switch_machine::{AutoStatus, Notice, Obstacle};
use switch_protocol::{Reply, words};

use super::{Services, TerminalHost};
use crate::jobs::evaluate;

impl TerminalHost {
    pub(super) fn show_notice(&mut self, notice: &Notice, line: &str, services: &mut Services) {
        if words::is_alert(notice) {
            self.terminal.notify(&format!("switchctl: {line}"));
        }
        let can_cancel = services.outlook.status.switch_can_be_cancelled;
        let to = services.switch_to.clone();
        // Claude's menu has nothing to offer at a cap of ours.
        let is_at_limit = matches!(notice, Notice::Paused { .. })
            && !evaluate::is_capped(&services.context.state, &services.account);
        self.route(services, |route, step| {
            let Some(with_mod) = route.with_mod_mut() else { return };
            match notice {
                Notice::SwitchWaiting { obstacle: Obstacle::Draft, .. }
                | Notice::HandoffWaiting { obstacle: Obstacle::Draft } => with_mod.read(step),
                _ => {}
            }
            // A held request shows only Claude's spinner, and no statusline is drawn meanwhile.
            match notice {
                Notice::SwitchWaiting {
                    obstacle: it @ (Obstacle::Tool | Obstacle::ShellLine),
                    ..
                } => {
                    let tools = with_mod.running_tools();
                    with_mod
                        .show(words::waiting_for_work(to.as_ref(), *it, &tools, can_cancel), step);
                }
                _ if is_at_limit => with_mod.place(&words::with_limit_menu(line), step),
                Notice::Paused { .. } => with_mod.place(line, step),
                Notice::SwitchCancelled
                | Notice::BudgetSpent
                | Notice::SwitchWaiting { stuck: true, .. }
                | Notice::SwitchRefused { unattended: true, .. } => {
                    with_mod.show(line.into(), step)
                }
                _ => {}
            }
        });
    }

    /// Shows `text` as one message, if there is a mod to do that. Returns whether there is.
    pub(super) fn place(&mut self, text: &str, services: &mut Services) -> bool {
        self.route(services, |route, step| route.with_mod_mut().map(|it| it.place(text, step)))
            .is_some()
    }

    /// The reply to a hook that is to show `text`. Claude puts the hook's name in front of that, so
    /// the mod shows it if it can.
    pub(super) fn show_from_hook(&mut self, text: String, services: &mut Services) -> Reply {
        if self.place(&text, services) { Reply::Done } else { Reply::Answer(Answer::Show(text)) }
    }

    /// Tells the user now if a Claude is up, and else when the next one is.
    pub(super) fn warn(&mut self, text: String, services: &mut Services) {
        if !self.claude.is_up() {
            return self.between.for_the_user.push(text);
        }
        services.log(&text);
        services.notify(&text);
        self.terminal.notify(&format!("switchctl: {text}"));
        self.route(services, |route, step| route.show(text, step));
    }

    /// On a PTY this goes in front of Claude's own title. Elsewhere it is the whole title.
    ///
    /// It has what cannot wait for Claude to run the statusline again.
    pub(super) fn title(&self, services: &Services) -> String {
        let (name, status) = (&services.account.name, services.outlook.status);
        let text = match (status.auto, status.switch_waiting_for) {
            (_, Some(obstacle)) if obstacle != Obstacle::Turn => {
                format!("{name} (switch {})", words::waiting_for(obstacle))
            }
            (AutoStatus::Paused(until), _) => {
                format!("{name} ({})", words::pause(until, Timestamp::now()))
            }
            _ => name.to_string(),
        };
        if self.has_pty() { format!("{text}: ") } else { format!("claude: {text}") }
    }

    pub(super) fn retitle(&mut self, services: &Services) {
        let title = self.title(services);
        if let Some(shown) = self.claude.title.as_mut().filter(|shown| **shown != title) {
            self.terminal.set_title_prefix(&title);
            *shown = title;
        }
    }

    /// Has the statusline drawn again when its marks change, which Claude does only after a reply.
    pub(super) fn update_statusline(&mut self, services: &mut Services) {
        let Services { outlook, switch_to, spending, .. } = &*services;
        let mut marks = words::marks(&outlook.status, switch_to.as_ref(), Timestamp::now());
        marks.extend(spending.budget().map(words::budget_mark));
        if self.claude.marks.replace(marks.clone()).is_some_and(|shown| shown != marks) {
            self.route(services, |route, step| {
                route.with_mod_mut().map(|it| it.order(Order::RedrawStatusline, step))
            });
        }
    }
}
