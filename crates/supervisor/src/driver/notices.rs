//! Making things known: the log, the bell, the title and `watch`.

use jiff::Timestamp;
use switch_claude::module::ToMod;
use switch_machine::{AutoStatus, Notice, Obstacle};

use super::Driver;
use crate::host::notices;

impl Driver<'_> {
    pub(super) fn make_known(&mut self, notice: &Notice) {
        (self.on_notice)(notice);
        let line = notices::publish(&self.context, notice);
        if switch_words::is_alert(notice) {
            self.alert(&line)
        } else {
            self.log(&line)
        }
        // The report of an edit can come after that of the Enter which emptied the box.
        if let Notice::SwitchWaiting { obstacle: Obstacle::Draft, .. }
        | Notice::HandoffWaiting { obstacle: Obstacle::Draft } = notice
        {
            self.claude.module.send(ToMod::Read);
        }
        // A held request shows only Claude's spinner, and no statusline is drawn meanwhile.
        if let Notice::Paused { .. }
        | Notice::SwitchWaiting { stuck: true, .. }
        | Notice::SwitchRefused { unattended: true, .. } = notice
        {
            self.claude.module.send(ToMod::Show { text: line });
        }
    }

    pub(super) fn log(&self, line: &str) {
        notices::log(&self.context, &self.account, line);
    }

    /// Logs `text`, rings the terminal and runs `notify.command`.
    pub(super) fn alert(&self, text: &str) {
        self.log(text);
        let text = format!("switchctl: {text}");
        self.terminal.notify(&text);
        notices::notify(&self.context, &self.config, &text);
    }

    /// On a PTY this goes in front of Claude's own title. Elsewhere it is the whole title.
    ///
    /// It has what cannot wait for Claude to run the statusline again.
    pub(super) fn title(&self) -> String {
        let name = &self.account.name;
        let text = match (self.status.auto, self.status.switch_waiting_for) {
            (_, Some(obstacle)) if obstacle != Obstacle::Turn => {
                format!("{name} (switch {})", switch_words::waiting_for(obstacle))
            }
            (AutoStatus::Paused(until), _) => {
                format!("{name} ({})", switch_words::pause(until, Timestamp::now()))
            }
            _ => name.to_string(),
        };
        if self.has_pty() { format!("{text}: ") } else { format!("claude: {text}") }
    }

    pub(super) fn retitle(&mut self) {
        let title = self.title();
        if let Some(shown) = self.claude.title.as_mut().filter(|shown| **shown != title) {
            self.terminal.set_title_prefix(&title);
            *shown = title;
        }
    }
}
