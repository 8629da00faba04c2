//! The launcher's end.

use std::io::{self, BufReader, Read};
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{fmt, thread};

use interprocess::local_socket::traits::Listener as _;
use interprocess::local_socket::{Listener, ListenerOptions, Stream};
use switch_claude::claude_mod::{FromMod, ToMod};
use switch_files::Lock;
use switch_registry::StateDir;

use crate::{
    LauncherRecord, Link, Reply, Request, address, launcher_file, leftovers, link, message,
};

/// How long a client may take to ask, and to hang up.
const PATIENCE: Duration = Duration::from_secs(5);

/// One request, waiting for its reply. Dropping it answers [`Reply::Done`].
#[derive(Debug)]
pub struct Call {
    /// What is asked.
    pub request: Request,
    reply: mpsc::SyncSender<(Reply, Afterwards)>,
}

/// What becomes of a connection once it has been answered.
enum Afterwards {
    Nothing,
    ReportHangUp(Box<dyn FnOnce(bool) + Send>),
    StayOpen(mpsc::Receiver<ToMod>, Box<dyn Fn(Option<FromMod>) + Send>),
}

impl Call {
    /// Answers. This does not wait for the client.
    pub fn reply(self, reply: Reply) {
        let _ = self.reply.send((reply, Afterwards::Nothing));
    }

    /// Answers, and runs `afterwards` on another thread once the client has hung up. It is told
    /// whether the client was still there to be answered.
    pub fn reply_then(self, reply: Reply, afterwards: impl FnOnce(bool) + Send + 'static) {
        let _ = self.reply.send((reply, Afterwards::ReportHangUp(Box::new(afterwards))));
    }

    /// Accepts a [`Request::Link`]. `on_message` gets each message on another thread, and `None`
    /// when the mod has gone.
    pub fn into_link(self, on_message: impl Fn(Option<FromMod>) + Send + 'static) -> Link {
        let (link, outgoing) = Link::new();
        let _ =
            self.reply.send((Reply::Done, Afterwards::StayOpen(outgoing, Box::new(on_message))));
        link
    }
}

/// This process's presence as a launcher. Dropping it removes all of its files.
#[derive(Debug)]
pub struct Server {
    state: StateDir,
    handler: Handler,
    published: Option<LauncherRecord>,
    lock: Option<Lock>,
}

#[derive(Clone)]
struct Handler(Arc<dyn Fn(Call) + Send + Sync>);

impl fmt::Debug for Handler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Handler")
    }
}

impl Server {
    /// Starts listening. Each client gets a thread, so a stalled one holds up nobody.
    pub fn start(
        state: &StateDir,
        on_call: impl Fn(Call) + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let handler = Handler(Arc::new(on_call));
        let mut server = Self { state: state.clone(), handler, published: None, lock: None };
        server.listen()?;
        Ok(server)
    }

    fn listen(&mut self) -> io::Result<()> {
        let (state, handler, pid) = (&self.state, self.handler.clone(), std::process::id());
        (self.lock, self.published) = (None, None);
        let lock = Lock::acquire(&launcher_file(state, pid, "lock"))?;
        // An earlier process with this pid may have left them.
        for kind in ["json", "leaving", "sock", "statusline"] {
            let _ = fs_err::remove_file(launcher_file(state, pid, kind));
        }
        let listener = address::with_name(state, pid, |name| {
            ListenerOptions::new().name(name).reclaim_name(false).create_sync()
        })?;
        #[cfg(unix)]
        fs_err::set_permissions(
            launcher_file(state, pid, "sock"),
            std::os::unix::fs::PermissionsExt::from_mode(0o600),
        )?;
        thread::Builder::new().spawn(move || accept(&listener, &handler))?;
        self.lock = Some(lock);
        Ok(())
    }

    /// Makes `record` what others see. It is written only if it changed.
    ///
    /// If our socket has been deleted this listens again, unless the whole state dir is gone.
    pub fn publish(&mut self, record: &LauncherRecord) -> io::Result<()> {
        if cfg!(unix) && !launcher_file(&self.state, record.pid, "sock").exists() {
            fs_err::metadata(self.state.root())?;
            self.listen()?;
        }
        if self.published.as_ref() != Some(record) {
            let path = launcher_file(&self.state, record.pid, "json");
            switch_files::write_cache(&path, &serde_json::to_vec(record)?)?;
            self.published = Some(record.clone());
        }
        Ok(())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Without the lock our files are leftovers too, and go with those of any killed launcher.
        self.lock = None;
        for path in leftovers(&self.state) {
            let _ = fs_err::remove_file(&path).or_else(|_| fs_err::remove_dir_all(&path));
        }
    }
}

fn accept(listener: &Listener, handler: &Handler) {
    loop {
        let Handler(on_call) = handler.clone();
        let served = listener.accept().and_then(|stream| {
            thread::Builder::new().spawn(move || serve(&Arc::new(stream), &*on_call))
        });
        if served.is_err() {
            // Out of descriptors or threads. Stalled clients time out and free theirs.
            thread::sleep(Duration::from_millis(100));
        }
    }
}

fn serve(stream: &Arc<Stream>, on_call: &dyn Fn(Call)) {
    address::set_patience(stream, Some(PATIENCE));
    let mut lines = BufReader::new(&**stream);
    let (reply, afterwards) = match message::receive(&mut lines) {
        Ok(request) => {
            let (reply, replied) = mpsc::sync_channel(1);
            on_call(Call { request, reply });
            replied.recv().unwrap_or((Reply::Done, Afterwards::Nothing))
        }
        Err(_) => {
            let reason = "this terminal's launcher is of another switchctl release and does not \
                know that request\nhint: leave Claude and start it again";
            (Reply::Refused(reason.to_owned()), Afterwards::Nothing)
        }
    };
    let delivered = message::send(&**stream, &reply).is_ok();
    if let Afterwards::StayOpen(outgoing, on_message) = afterwards {
        address::set_patience(stream, None);
        return link::run(stream, lines, outgoing, on_message);
    }
    // Any outcome will do: the client has hung up, has said too much, or has had long enough.
    let _ = lines.read(&mut [0]);
    if let Afterwards::ReportHangUp(report) = afterwards {
        report(delivered);
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use interprocess::local_socket::traits::Stream as _;
    use switch_types::{AccountId, Env, vars};

    use super::*;
    use crate::{Order, Report, Route, ask};

    /// One test, because on Windows a process has one pipe name.
    #[test]
    fn a_launcher_under_a_long_path_serves_everyone_and_leaves_nothing() {
        let dir = tempfile::tempdir().unwrap();
        let home = dir.path().join("long".repeat(30));
        let state = StateDir::locate(&Env::default().with(vars::HOME, home)).unwrap();
        let (pid, (hung_up, hang_ups)) = (std::process::id(), mpsc::channel());
        let mut server = Server::start(&state, move |call| {
            let hung_up = hung_up.clone();
            call.reply_then(Reply::Accepted("yes".into()), move |heard| {
                hung_up.send(heard).unwrap()
            });
        })
        .unwrap();

        let connect = || address::with_name(&state, pid, Stream::connect).unwrap();
        let (_stalled, mut garbage) = (connect(), connect());
        garbage.write_all(b"\xff{\n").unwrap();
        assert!(matches!(message::receive(BufReader::new(&garbage)), Ok(Reply::Refused(_))));

        let request = Request::Control { origin: None, control: Order::Explain };
        let connection = ask(&state, pid, &request).unwrap();
        assert_eq!(connection.reply, Reply::Accepted("yes".into()));
        assert!(hang_ups.try_recv().is_err());
        drop(connection);
        assert!(hang_ups.recv().unwrap());

        let record = LauncherRecord {
            budget: None,
            fallback_model: None,
            pid,
            account: AccountId::random(),
            dir: "dir".into(),
            cwd: None,
            added_dirs: Vec::new(),
            claude_pid: None,
            conversation: None,
            status: Default::default(),
            switch_to: None,
            route: Route::Starting,
            job: None,
            pane: None,
            report: Report::default(),
        };
        server.publish(&record).unwrap();
        // Pid 1 is running, but it is no launcher.
        fs_err::copy(launcher_file(&state, pid, "json"), launcher_file(&state, 1, "json")).unwrap();
        assert_eq!(LauncherRecord::all(&state), [record]);
        assert_eq!(leftovers(&state), [launcher_file(&state, 1, "json")]);
        drop(server);
        assert_eq!(fs_err::read_dir(state.requests()).unwrap().count(), 0);
    }
}
