//! A stand-in on loopback for the servers that Claude Code talks to.

mod account;
mod http;
mod oauth;
mod plan;
mod reply;
mod request;
mod tokens;

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::{fmt, io, thread};

use serde_json::json;

pub use self::account::Account;
use self::http::{Response, Tls};
pub use self::plan::{Charge, Payer, Plan};
pub use self::reply::{Gate, Reply};
pub use self::request::Request;
pub use self::tokens::{Tokens, Weights};
use crate::wait::Watched;
use crate::{DEADLINE, Must};

type Script = Box<dyn FnMut(&Request, &mut Account) -> Option<Reply> + Send>;

/// The Messages API, and an HTTPS proxy that answers usage, profile and token calls itself. It has
/// no code that connects anywhere else, so nothing that Claude sends gets past it.
///
/// A turn is answered with `[NAME] heard: PROMPT`, cut to 200 characters, and a tool's result with
/// `[NAME] tool finished`, unless a [`script`](Self::script) or the prompt says otherwise:
///
/// | In the prompt | Reply |
/// |---|---|
/// | `@tool Bash {"command": "ls"}` | That tool call |
/// | `@think` | Starts with a signed thinking block |
/// | `@hold` | Stays unfinished until [`release`](Self::release) |
pub struct Mock {
    address: SocketAddr,
    server: Arc<Server>,
}

struct Server {
    state: Watched<State>,
    script: Watched<Option<Script>>,
    side_script: Watched<Option<Script>>,
    tls: Tls,
}

#[derive(Default)]
struct State {
    accounts: BTreeMap<String, Account>,
    requests: Vec<Request>,
    /// Holds the replies to `@hold`.
    gate: Gate,
    stopped: bool,
}

impl State {
    fn account(&mut self, name: &str) -> &mut Account {
        let account = self.accounts.entry(name.into()).or_insert_with(|| Account::new(name));
        account.end_windows();
        account
    }
}

impl Mock {
    /// Starts on a free port.
    pub fn start() -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).must();
        let server = Server {
            state: Watched::default(),
            script: Watched::default(),
            side_script: Watched::default(),
            tls: Tls::new(),
        };
        let mock = Self { address: listener.local_addr().must(), server: Arc::new(server) };
        let server = Arc::clone(&mock.server);
        thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !server.state.get().stopped)
            {
                let server = Arc::clone(&server);
                // An error only means that Claude hung up.
                thread::spawn(move || server.serve(stream));
            }
        });
        mock
    }

    /// Its address, both as a base URL and as a proxy.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The certificate, in PEM, that a client of the proxy must trust.
    pub fn certificate(&self) -> &str {
        &self.server.tls.pem
    }

    /// Reads or changes the state of the login called `name`.
    pub fn account<T>(&self, name: &str, change: impl FnOnce(&mut Account) -> T) -> T {
        change(self.server.state.get().account(name))
    }

    /// Lets `script` answer each [turn](Request::is_turn), in place of any earlier script.
    ///
    /// It may change the account that asks. With `None` the usual answer follows, which is a
    /// failure if the account is now at a limit. A reply that it gives is sent even at a limit.
    pub fn script(
        &self,
        script: impl FnMut(&Request, &mut Account) -> Option<Reply> + Send + 'static,
    ) {
        *self.server.script.get() = Some(Box::new(script));
    }

    /// The same for requests that offer the model no tools, such as a title's or a hook's.
    pub fn side_script(
        &self,
        script: impl FnMut(&Request, &mut Account) -> Option<Reply> + Send + 'static,
    ) {
        *self.server.side_script.get() = Some(Box::new(script));
    }

    /// Lets every `@hold` that has [arrived](Self::wait_for_request) finish.
    pub fn release(&self) {
        std::mem::take(&mut self.server.state.get().gate).open();
    }

    /// Every request so far, oldest first.
    pub fn requests(&self) -> Vec<Request> {
        self.server.state.get().requests.clone()
    }

    /// The requests that are [turns](Request::is_turn).
    pub fn turns(&self) -> Vec<Request> {
        self.requests().into_iter().filter(Request::is_turn).collect()
    }

    /// Every call that was paid for with usage credits, on any account that has a plan.
    pub fn billed(&self) -> Vec<Charge> {
        let state = self.server.state.get();
        let charges = state.accounts.values().flat_map(|account| &account.charges);
        charges.filter(|charge| charge.payer == Payer::Credits).cloned().collect()
    }

    /// The first request that `matches`, which may have come already.
    #[track_caller]
    pub fn wait_for_request(&self, mut matches: impl FnMut(&Request) -> bool) -> Request {
        let found = self.server.state.wait(DEADLINE, |state| {
            state.requests.iter().find(|request| matches(request)).cloned()
        });
        found
            .ok_or_else(|| format!("gave up waiting for a request; got {:#?}", self.requests()))
            .must()
    }
}

impl fmt::Debug for Mock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Mock({})", self.address)
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.server.state.get().stopped = true;
        self.release();
        // Wakes the listener, so that it sees the flag.
        _ = TcpStream::connect(self.address);
    }
}

impl Server {
    fn serve(&self, mut stream: TcpStream) -> io::Result<()> {
        stream.set_nodelay(true)?;
        let request = http::read(&mut stream)?;
        if request.method != "CONNECT" {
            return self.answer(request).send(&mut stream);
        }
        if !Tls::covers(&request.host) {
            return self.record(request, Response::error(403)).send(&mut stream);
        }
        self.tls.tunnel(stream, |request| self.answer(request))
    }

    fn record(&self, request: Request, response: Response) -> Response {
        let request = Request { status: response.status, ..request };
        self.state.change(|state| state.requests.push(request));
        response
    }

    fn answer(&self, request: Request) -> Response {
        let scripted = self.run_script(&request);
        // One lock from here to the record, so that `release` cannot come between the two.
        self.state.change(|state| {
            let response = respond(state, &request, scripted);
            state.requests.push(Request { status: response.status, ..request });
            response
        })
    }

    fn run_script(&self, request: &Request) -> Option<Reply> {
        let mut script = if request.is_turn() { self.script.get() } else { self.side_script.get() };
        let script = script.as_mut().filter(|_| request.path == "/v1/messages")?;
        script(request, self.state.get().account(&request.account))
    }
}

fn respond(state: &mut State, request: &Request, scripted: Option<Reply>) -> Response {
    if !request.path.starts_with("/v1/messages") {
        return oauth::respond(state, request);
    }
    let gate = state.gate.clone();
    let account = state.account(&request.account);
    let is_another_models =
        |claim: &mut String| claim == "seven_day_opus" && !request.model().contains("opus");
    let not_in_the_way = account.usage.reject.take_if(is_another_models);
    let response = match (scripted, account.status) {
        (Some(reply), _) => reply.into_response(request, account),
        (None, Some(status)) => Response::error(status),
        (None, None) if account.usage.reject.is_some() || account.payer(request).is_none() => {
            Response { headers: account.limit_headers(request, None), ..Response::error(429) }
        }
        (None, None) if request.path.ends_with("/count_tokens") => {
            Response::json(200, &json!({"input_tokens": account.usage.input_tokens}))
        }
        (None, None) => Reply::usual(request, &gate).into_response(request, account),
    };
    account.usage.reject = account.usage.reject.take().or(not_in_the_way);
    response
}
