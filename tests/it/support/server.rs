//! An HTTP server small enough to misbehave on request: it can reset a connection, cut a body short or go silent.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::Value;

#[derive(Debug, Clone)]
pub struct Request {
    /// With its query.
    pub path: String,
    pub headers: HashMap<String, String>,
    pub body: Value,
    /// The body as it was sent.
    pub text: String,
}

pub enum Response {
    Whole(u16, Vec<(&'static str, String)>, Vec<u8>),
    Reset,
    /// Nothing, until the client gives up.
    Silence,
    /// A stream of comment lines, for as long.
    Comments,
    /// A body that repeats this text, for as long.
    Drip(String),
    /// A body in these parts, a tenth of a second apart.
    Slow(Vec<Vec<u8>>),
}

pub struct Server {
    pub url: String,
    /// As `host:port`.
    pub address: String,
    seen: Arc<Mutex<Vec<Request>>>,
}

impl Request {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    pub fn query(&self, name: &str) -> String {
        let pairs = url::form_urlencoded::parse(
            self.path
                .split_once('?')
                .map_or("", |(_, query)| query)
                .as_bytes(),
        );
        pairs
            .filter(|(key, _)| key == name)
            .map(|(_, value)| value)
            .collect()
    }
}

impl Response {
    pub fn status(status: u16, body: impl AsRef<[u8]>) -> Self {
        Self::Whole(status, Vec::new(), body.as_ref().to_vec())
    }

    pub fn ok(body: impl AsRef<[u8]>) -> Self {
        Self::status(200, body)
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self::status(status, body.to_string()).header("content-type", "application/json")
    }

    pub fn events(events: impl IntoIterator<Item = impl std::fmt::Display>) -> Self {
        Self::ok(
            events
                .into_iter()
                .map(|event| format!("data: {event}\r\n\r\n"))
                .collect::<String>(),
        )
        .header("content-type", "text/event-stream")
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        if let Self::Whole(_, headers, _) = &mut self {
            headers.push((name, value.to_owned()));
        }
        self
    }

    /// The same body, after `part` has been sent slowly so many times.
    pub fn after(self, part: &str, times: usize) -> Self {
        let mut parts = vec![part.as_bytes().to_vec(); times];
        if let Self::Whole(.., body) = self {
            parts.push(body);
        }
        Self::Slow(parts)
    }

    /// A stream that stops after its first event.
    pub fn cut(mut self) -> Self {
        if let Self::Whole(.., body) = &mut self {
            body.truncate(body.iter().position(|byte| *byte == b'\n').unwrap() + 3);
        }
        self
    }
}

impl Server {
    pub fn start(respond: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let seen = Arc::<Mutex<Vec<Request>>>::default();
        let respond = Arc::new(respond);
        let log = seen.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let log = log.clone();
                let respond = respond.clone();
                std::thread::spawn(move || serve(stream, &log, &*respond));
            }
        });
        Self {
            url: format!("http://{address}"),
            address,
            seen,
        }
    }

    pub fn requests(&self) -> Vec<Request> {
        self.seen.lock().unwrap().clone()
    }

    pub fn count(&self) -> usize {
        self.seen.lock().unwrap().len()
    }
}

fn drip(mut stream: TcpStream, text: &str) -> Option<()> {
    stream.write_all(b"HTTP/1.1 200 X\r\n\r\n").ok()?;
    loop {
        stream.write_all(text.as_bytes()).ok()?;
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
}

fn serve(
    mut stream: TcpStream,
    log: &Mutex<Vec<Request>>,
    respond: &dyn Fn(&Request) -> Response,
) -> Option<()> {
    let mut reader = BufReader::new(stream.try_clone().ok()?);
    loop {
        let head: Vec<String> = (&mut reader)
            .lines()
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty())
            .collect();
        let headers: HashMap<_, _> = head
            .iter()
            .filter_map(|line| line.split_once(": "))
            .map(|(name, value)| (name.to_lowercase(), value.to_owned()))
            .collect();
        let mut body = vec![
            0;
            headers
                .get("content-length")
                .map_or(0, |length| length.parse().unwrap())
        ];
        reader.read_exact(&mut body).ok()?;
        let request = Request {
            path: head.first()?.split(' ').nth(1)?.to_owned(),
            headers,
            body: serde_json::from_slice(&body).unwrap_or_default(),
            text: String::from_utf8_lossy(&body).into_owned(),
        };
        log.lock().unwrap().push(request.clone());
        let (status, headers, body) = match respond(&request) {
            Response::Whole(status, headers, body) => (status, headers, body),
            Response::Reset => return None,
            Response::Comments => return drip(stream, ": PROCESSING\n\n"),
            Response::Drip(text) => return drip(stream, &text),
            Response::Slow(parts) => {
                stream.write_all(b"HTTP/1.1 200 X\r\n\r\n").ok()?;
                for part in parts {
                    stream.write_all(&part).ok()?;
                    std::thread::sleep(std::time::Duration::from_millis(100));
                }
                return None;
            }
            Response::Silence => return reader.read(&mut [0]).ok().map(drop),
        };
        let headers: String = headers
            .iter()
            .map(|(name, value)| format!("{name}: {value}\r\n"))
            .collect();
        stream
            .write_all(
                &[
                    format!(
                        "HTTP/1.1 {status} X\r\n{headers}content-length: {}\r\n\r\n",
                        body.len()
                    )
                    .as_bytes(),
                    &body,
                ]
                .concat(),
            )
            .ok()?;
    }
}
