//! The loop: keys to the model, its intents to the host, and the view to the screen.

use std::io::{self, Stdout};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use signal_hook::consts::SIGTERM;
use switch_types::AccountName;

use crate::model::{Key, Model, Row};
use crate::screen::Screen;
use crate::view::View;
use crate::{Foreground, Host, Intent, Outcome, Response, Snapshot};

const LOOK_EVERY: Duration = Duration::from_secs(1);
const POLL_EVERY: Duration = Duration::from_secs(60);
/// One step of the spinner, and so the longest that finished work goes unseen.
const FRAME: Duration = Duration::from_millis(80);

/// The panel, which keeps its place while [`Foreground`] work has the terminal.
#[derive(Debug)]
pub struct Panel<H> {
    host: Arc<H>,
    model: Model,
    view: View,
    work: Vec<(Intent, JoinHandle<Response>)>,
    /// While this is set, SIGTERM ends the process at once.
    away: Arc<AtomicBool>,
    terminated: Arc<AtomicBool>,
}

impl<H: Host> Panel<H> {
    /// A panel that begins with `snapshot`.
    pub fn new(host: H, snapshot: Snapshot, colour: bool) -> io::Result<Self> {
        let (away, terminated) = (Arc::new(AtomicBool::new(true)), Arc::default());
        signal_hook::flag::register_conditional_default(SIGTERM, Arc::clone(&away))?;
        signal_hook::flag::register(SIGTERM, Arc::clone(&terminated))?;
        let (host, model, view) = (Arc::new(host), Model::new(snapshot), View::new(colour));
        Ok(Self { host, model, view, work: Vec::new(), away, terminated })
    }

    /// Takes the terminal that `output` leads to, and gives it back as it was when the user wants it
    /// for something else.
    pub fn show(&mut self, output: &Arc<Stdout>) -> io::Result<Foreground> {
        self.away.store(false, Ordering::SeqCst);
        let foreground = Screen::take(output).and_then(|mut screen| self.drive(&mut screen));
        // A sign-in makes the terminal raw too, and at SIGTERM must be allowed to restore it.
        let signs_in = matches!(foreground, Ok(Foreground::SignIn(_) | Foreground::Add(_)));
        self.away.store(!signs_in, Ordering::SeqCst);
        if self.terminated.load(Ordering::SeqCst) {
            signal_hook::low_level::emulate_default_handler(SIGTERM)?;
        }
        foreground
    }

    /// Gives the panel a message to show, such as how foreground work went.
    pub fn say(&mut self, outcome: Outcome) {
        self.model.say(outcome);
    }

    /// Puts the cursor on an account, which may be newer than the last snapshot.
    pub fn point_at(&mut self, name: AccountName) {
        self.model.cursor = Row::Account(name);
    }

    fn drive(&mut self, screen: &mut Screen<'_>) -> io::Result<Foreground> {
        let began = Instant::now();
        let (mut next_look, mut next_poll) = (began, began);
        loop {
            let now = Instant::now();
            if self.collect() || now >= next_look {
                self.model.see(self.host.look());
                next_look = now + LOOK_EVERY;
            }
            if now >= next_poll {
                self.model.ask(Intent::Poll);
                self.model.outdate_page();
                next_poll = now + POLL_EVERY;
            }
            if self.terminated.load(Ordering::SeqCst) {
                self.model.press(Key::Interrupt);
            }
            if let Some(foreground) = self.model.take_foreground() {
                return Ok(foreground);
            }
            self.view.tick = (began.elapsed().as_millis() / FRAME.as_millis()) as usize;
            screen.draw(|frame| self.view.draw(frame, &mut self.model))?;
            for intent in self.model.take_intents() {
                let (host, own) = (Arc::clone(&self.host), intent.clone());
                self.work.push((intent, thread::spawn(move || host.carry_out(&own))));
            }
            let patience = if self.work.is_empty() { next_look - now } else { FRAME };
            if let Some(key) = screen.key(patience)? {
                self.model.press(key);
            }
        }
    }

    /// Tells the model of the work that has ended. Returns true if there was any.
    fn collect(&mut self) -> bool {
        let ended: Vec<_> = self.work.extract_if(.., |(_, thread)| thread.is_finished()).collect();
        let any = !ended.is_empty();
        for (intent, thread) in ended {
            match thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
                Response::Done(outcome) => self.model.hear(&intent, outcome),
                Response::Page(page) => self.model.hear_page(&intent, page),
                Response::NeedsYes(question) => self.model.hear_question(&intent, question),
            }
        }
        any
    }
}
