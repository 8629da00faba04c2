//! What crosses from one Claude to the next, beside the transcript.

mod draft;

use std::collections::VecDeque;
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use switch_claude::args::Mode;
use switch_claude::module::{ToMod, Wakeup};
use switch_claude::queue::{self, By, LINE_JOINS, Unsent};
use switch_claude::transcript;
use switch_machine::{Activity, Move, Resume};
use switch_protocol::Route;
use switch_registry::Account;
use switch_terminal::Key;
use switch_types::AccountId;
use switch_types::text::{printable, short_path};

use self::draft::CarriedDraft;
use super::conversation::OnDisk;
use super::{Driver, jobs};

/// What a subagent is told.
const GO_ON: &str = "The conversation has moved to another account. Carry on with your task.";

/// How long Claude has to show the chips of what we pasted.
const CHIPS_FOLLOW: Duration = Duration::from_secs(5);

/// How many saved drafts are kept.
const KEPT: usize = 100;

/// What the next Claude has yet to be given.
#[derive(Debug, Default)]
pub(super) struct Carried {
    draft: Option<CarriedDraft>,
    /// Lines that the user entered and that are in no Claude's queue, in order.
    queued: VecDeque<String>,
    agents: Vec<String>,
    wakeup: Option<Wakeup>,
    pub(super) shell_folder: Option<Utf8PathBuf>,
    /// What to tell the user wherever the conversation next comes up.
    pub(super) pending_notices: Vec<String>,
    /// What to tell the model there.
    pub(super) for_the_model: Vec<String>,
    /// The account whose sign-in has run since the last Claude.
    pub(super) signed_in: Option<AccountId>,
    /// The first prompt that any Claude of this launcher was given.
    pub(super) first_prompt: Option<String>,
}

impl Carried {
    pub(super) fn note_prompt(&mut self, prompt: &str) {
        self.first_prompt.get_or_insert_with(|| prompt.to_owned());
    }

    /// Keeps a prompt that nobody typed, and that was turned away, for the model to read later.
    pub(super) fn hold_back(&mut self, prompt: &str) {
        self.for_the_model
            .push(format!("This arrived while the conversation was paused:\n{prompt}"));
    }

    pub(super) fn has_draft(&self) -> bool {
        self.draft.is_some()
    }

    fn has_anything_for_the_mod(&self) -> bool {
        self.draft.is_some()
            || !self.queued.is_empty()
            || !self.agents.is_empty()
            || self.wakeup.is_some()
    }
}

impl Driver<'_> {
    /// Takes all that the Claude which was ended for `planned` still held.
    pub(super) fn pack(&mut self, planned: &Move) {
        self.confirm_joining();
        let waiting = self.waiting_prompts();
        let claude = &mut self.claude;
        let offset = claude.conversation.size_at_opening();
        let entered = std::mem::take(&mut claude.module.contents.entered);
        let unsent =
            planned.resume.as_ref().map(|it| queue::unsent(&it.transcript, offset, entered));
        let Unsent { lines: mut queued, has_gap } = unsent.and_then(Result::ok).unwrap_or_default();
        if has_gap {
            let notice = "a command that you had queued was not run; Up brings it back";
            self.carried.pending_notices.push(notice.to_owned());
        }
        // A queued prompt runs its hook too.
        queued.retain(|text| !waiting.contains(text) && !text.starts_with("/switch"));
        let not_yet_given = std::mem::take(&mut self.carried.queued);
        self.carried.queued.extend(waiting.into_iter().chain(queued).chain(not_yet_given));
        let is_elsewhere =
            |dir: &&Utf8Path| planned.folder.as_deref() != Some(*dir) && dir.is_dir();
        if let Some(dir) = claude.conversation.shell_folder() {
            self.carried.shell_folder = Some(dir).filter(is_elsewhere).map(Utf8Path::to_owned);
        }

        let Some(session) = claude.module.session.take() else {
            // No hook tells of Shift+Tab or `/plan`, but the transcript has the mode.
            let may_have_changed = claude.typed.has(&Key::BackTab)
                || (claude.typed.has(&Key::Enter)
                    && claude.conversation.on_disk() != OnDisk::Nothing);
            if may_have_changed {
                claude.conversation.set_mode(Mode::Changed);
            }
            return self.save_typed();
        };
        if let Some(mode) = &session.mode {
            claude.conversation.set_mode(Mode::Reported(mode.clone()));
        }
        if let Some(draft) = CarriedDraft::of(&claude.module.contents, &session) {
            let lost = draft
                .lost()
                .map(|label| format!("{label} in your draft could not be read, so paste it again"));
            self.carried.pending_notices.extend(lost);
            self.carried.draft = Some(draft);
        }
        self.carried.agents.clone_from(&session.agents);
        let is_ahead = |it: &Wakeup| it.at > Timestamp::now().as_millisecond();
        self.carried.wakeup = claude.module.wakeup.take().filter(is_ahead);
        self.context = self.context.granting(&session).into();
    }

    /// Gives the account `to` a copy of the plan that the conversation has on `from`.
    pub(super) fn copy_plan(&mut self, planned: &Move, to: &Account) {
        let Some(plan) =
            planned.resume.as_ref().and_then(|it| transcript::plan_path(&it.transcript))
        else {
            return;
        };
        let [old, new] = [&planned.from, to].map(|account| self.context.dir(account).join(&plan));
        let Some(text) = fs_err::read(&old).ok().filter(|_| old != new) else { return };
        match switch_files::write_cache(&new, &text) {
            Ok(()) => self.carried.for_the_model.push(format!("The plan file is now {new}.")),
            Err(cause) => self
                .carried
                .pending_notices
                .push(format!("the plan stays in {old}: {}", printable(&cause.to_string()))),
        }
    }

    /// Whether the user's keys must wait, because what was typed before them is not back yet.
    pub(super) fn is_unpacking(&self) -> bool {
        let claude = &self.claude;
        let is_up = claude.conversation.current().is_some() && claude.leaving.is_none();
        is_up && self.carried.has_anything_for_the_mod() && claude.activity() != Activity::Asking
    }

    /// Gives the running Claude what was carried to it, once it is able to take that.
    pub(super) fn unpack(&mut self) {
        let (now, is_up) = (self.now(), self.claude.conversation.current().is_some());
        if !is_up || self.claude.leaving.is_some() || !self.carried.has_anything_for_the_mod() {
            return;
        }
        match self.claude.module.route(now) {
            Route::Mod => {}
            Route::Starting | Route::Pipes => return,
            Route::ModTurnedOff | Route::ModNotLoaded => {
                let saved = self.save_carried();
                return saved.iter().for_each(|text| self.alert(text));
            }
        }
        // Claude takes no draft under a dialog, nor before it has drawn its prompt.
        let is_ready = !matches!(self.claude.activity(), Activity::Starting | Activity::Asking);
        if !(is_ready && self.unpack_draft(now) && self.unpack_queue(now)) {
            return self.claude.module.keep_reading(now);
        }
        let (module, carried) = (&self.claude.module, &mut self.carried);
        for agent in carried.agents.drain(..) {
            module.send(ToMod::Resume { agent, text: GO_ON.to_owned() });
        }
        carried.wakeup.take().into_iter().for_each(|wakeup| module.send(ToMod::Wake(wakeup)));
    }

    /// Gives Claude the next queued line. Returns true once it has them all.
    ///
    /// A command would overtake a prompt, so each waits until the one before shows in the transcript.
    fn unpack_queue(&mut self, now: Duration) -> bool {
        self.confirm_joining();
        let (claude, queued) = (&mut self.claude, &mut self.carried.queued);
        if claude.module.joining.take_if(|&mut (_, due)| now >= due).is_some() {
            queued.pop_front();
        }
        if let (Some(line), None) = (queued.front(), claude.module.joining) {
            let offset = claude.conversation.size().unwrap_or_default();
            claude.module.joining = Some((offset, now + LINE_JOINS));
            claude.module.send(ToMod::entering(line));
            claude.module.contents.note_entered(line.clone(), By::Mod);
        }
        queued.is_empty()
    }

    /// Lets go of the line that is on its way, if it has reached Claude's queue.
    fn confirm_joining(&mut self) {
        let Some(Resume { transcript, .. }) = self.claude.conversation.current() else { return };
        let has_joined =
            |&mut (offset, _): &mut _| queue::was_joined(transcript, offset).unwrap_or(false);
        if self.claude.module.joining.take_if(has_joined).is_some() {
            self.carried.queued.pop_front();
        }
    }

    /// Takes the next step of putting the draft back. Returns true once that is done.
    fn unpack_draft(&mut self, now: Duration) -> bool {
        let has_pty = self.has_pty();
        let Some(draft) = &mut self.carried.draft else { return true };
        let module = &mut self.claude.module;
        let is_late = module.deadline.is_some_and(|at| now >= at) && draft.has_begun();
        match draft.next_step(&mut module.contents, has_pty, is_late) {
            draft::Step::Wait => {}
            draft::Step::Paste(bytes) => {
                module.deadline = Some(now + CHIPS_FOLLOW);
                self.type_bytes(&bytes);
            }
            draft::Step::Fill(text) => {
                module.deadline = Some(now + CHIPS_FOLLOW);
                module.send(ToMod::Fill(text));
            }
            draft::Step::Done => self.carried.draft = None,
            draft::Step::GiveUp => {
                let saved = self.save_carried();
                saved.iter().for_each(|text| self.alert(text));
            }
        }
        self.carried.draft.is_none()
    }

    /// Saves the keys that went to a Claude with no mod, which took them with it.
    pub(super) fn save_typed(&mut self) {
        if let Some(text) = self.claude.typed.transcribe().filter(|it| !it.trim().is_empty()) {
            let notice = self.save_text(&text);
            self.carried.pending_notices.push(notice);
        }
    }

    /// Saves the user's text that no Claude is going to take. Returns the line that says where.
    pub(super) fn save_carried(&mut self) -> Option<String> {
        let carried = &mut self.carried;
        (carried.agents, carried.wakeup) = (Vec::new(), None);
        let draft = carried.draft.take().map(|draft| draft.as_text().text);
        let texts: Vec<_> = carried.queued.drain(..).chain(draft).collect();
        (!texts.is_empty()).then(|| self.save_text(&texts.join("\n")))
    }

    /// Unlike the launcher's other files, a saved draft outlives it.
    fn save_text(&self, text: &str) -> String {
        let (state, time) = (&self.context.state, Timestamp::now().as_millisecond());
        let path = self.context.file(&format!("{time}.{}.draft.md", self.account.id));
        if switch_files::write(&path, text.as_bytes()).is_err() {
            return format!("you had typed: {}", printable(text));
        }
        jobs::keep_newest(&state.requests(), ".draft.md", KEPT);
        format!("what you had typed is saved in {}", short_path(&path, state.home()))
    }
}
