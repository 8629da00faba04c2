//! As much HTTP and TLS as the mock needs: one request per connection.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::time::Duration;

use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

use super::{Gate, Request};
use crate::Must;

const HOSTS: [&str; 4] = ["api.anthropic.com", "platform.claude.com", "claude.ai", "claude.com"];

/// A throw-away certificate for Claude's fixed hosts.
pub(super) struct Tls {
    pub(super) pem: String,
    config: Arc<ServerConfig>,
}

impl Tls {
    pub(super) fn new() -> Self {
        let made = rcgen::generate_simple_self_signed(HOSTS.map(String::from)).must();
        let key = PrivatePkcs8KeyDer::from(made.signing_key.serialize_der());
        #[expect(deprecated, reason = "loopback needs no post-quantum keys, and ring cross-builds")]
        let provider = rustls::crypto::ring::default_provider();
        let config = ServerConfig::builder_with_provider(provider.into());
        let config = config.with_safe_default_protocol_versions().must().with_no_client_auth();
        let config = config.with_single_cert(vec![made.cert.der().clone()], key.into()).must();
        Self { pem: made.cert.pem(), config: Arc::new(config) }
    }

    pub(super) fn covers(host: &str) -> bool {
        HOSTS.contains(&host)
    }

    /// Accepts a CONNECT, and is itself the other end of the tunnel.
    pub(super) fn tunnel(
        &self,
        mut stream: TcpStream,
        answer: impl FnOnce(Request) -> Response,
    ) -> io::Result<()> {
        stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        let connection =
            ServerConnection::new(Arc::clone(&self.config)).map_err(io::Error::other)?;
        let mut stream = StreamOwned::new(connection, stream);
        answer(read(&mut stream)?).send(&mut stream)?;
        stream.conn.send_close_notify();
        stream.flush()
    }
}

pub(super) fn read(stream: &mut impl Read) -> io::Result<Request> {
    let mut stream = BufReader::new(stream);
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        if stream.read_until(b'\n', &mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    let mut slots = [httparse::EMPTY_HEADER; 100];
    let mut parsed = httparse::Request::new(&mut slots);
    parsed.parse(&head).map_err(io::Error::other)?;
    let headers: BTreeMap<String, String> = (parsed.headers.iter())
        .map(|header| (header.name.to_lowercase(), String::from_utf8_lossy(header.value).into()))
        .collect();
    let header = |name| headers.get(name).map(String::as_str);
    let mut body = vec![0; header("content-length").and_then(|n| n.parse().ok()).unwrap_or(0)];
    stream.read_exact(&mut body)?;
    let before = |text: Option<&str>, mark| {
        text.and_then(|text| text.split(mark).next()).unwrap_or_default().to_owned()
    };
    let token = header("authorization").or(header("x-api-key")).unwrap_or_default();
    Ok(Request {
        method: parsed.method.unwrap_or_default().into(),
        host: before(header("host"), ':'),
        path: before(parsed.path, '?'),
        account: token.trim_start_matches("Bearer ").trim_start_matches("tok-").into(),
        body: Arc::new(serde_json::from_slice(&body).unwrap_or_default()),
        status: 0,
        headers,
    })
}

pub(super) struct Response {
    pub(super) status: u16,
    pub(super) headers: BTreeMap<String, String>,
    pub(super) body: Body,
}

pub(super) enum Body {
    Json(String),
    /// What the server has decided on, and sends once the gate is open.
    Held(Gate, Box<Response>),
    /// Events in parts with a time between them, and the last, which wait for the gate.
    Events(Vec<String>, Duration, Option<Gate>, String),
}

fn encode(events: &[Value]) -> String {
    let kind = |event: &Value| event["type"].as_str().unwrap_or_default().to_owned();
    events.iter().map(|event| format!("event: {}\ndata: {event}\n\n", kind(event))).collect()
}

impl Response {
    pub(super) fn json(status: u16, body: &Value) -> Self {
        Self { status, headers: BTreeMap::new(), body: Body::Json(body.to_string()) }
    }

    pub(super) fn held_by(self, gate: Option<Gate>) -> Self {
        let Some(gate) = gate else { return self };
        Self { status: self.status, headers: BTreeMap::new(), body: Body::Held(gate, self.into()) }
    }

    pub(super) fn error(status: u16) -> Self {
        let kind = match status {
            400 => "invalid_request_error",
            401 => "authentication_error",
            403 => "permission_error",
            404 => "not_found_error",
            429 => "rate_limit_error",
            529 => "overloaded_error",
            _ => "api_error",
        };
        let error = json!({"type": kind, "message": format!("mock {status}")});
        Self::json(status, &json!({"type": "error", "error": error}))
    }

    pub(super) fn events(
        first: &[Value],
        pace: Duration,
        gate: Option<Gate>,
        last: &[Value],
    ) -> Self {
        let in_a_part = if pace.is_zero() { first.len() } else { 1 };
        let parts = first.chunks(in_a_part).map(encode).collect();
        let body = Body::Events(parts, pace, gate, encode(last));
        Self { status: 200, headers: BTreeMap::new(), body }
    }

    pub(super) fn send(self, stream: &mut impl Write) -> io::Result<()> {
        let mut head = format!("HTTP/1.1 {} Mock\r\nconnection: close\r\n", self.status);
        head += &format!("request-id: req_{:016x}\r\n", fastrand::u64(..));
        head.extend(self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
        let mut send =
            |text: String| stream.write_all(text.as_bytes()).and_then(|()| stream.flush());
        match self.body {
            Body::Json(body) => {
                let length = body.len();
                send(format!(
                    "{head}content-type: application/json\r\ncontent-length: {length}\r\n\r\n{body}"
                ))
            }
            Body::Held(gate, response) => {
                gate.opens_within(Duration::MAX);
                response.send(stream)
            }
            Body::Events(parts, pace, gate, last) => {
                send(format!("{head}content-type: text/event-stream\r\n\r\n"))?;
                for part in parts {
                    send(part)?;
                    std::thread::sleep(pace);
                }
                // Pings keep Claude from giving up, and show when it has gone.
                while gate.as_ref().is_some_and(|gate| !gate.opens_within(Duration::from_secs(1))) {
                    send(encode(&[json!({"type": "ping"})]))?;
                }
                send(last)
            }
        }
    }
}
