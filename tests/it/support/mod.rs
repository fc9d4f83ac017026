//! A folder to run the command in, and the servers that it talks to.

pub mod chat;
pub mod mcp;
pub mod nats;
mod server;
pub mod vendors;

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

pub use serde_json::{Value, json};
pub use server::{Request, Response, Server};

/// An empty working folder and cache, and an environment in which no service has its real address.
pub struct Sandbox {
    folder: tempfile::TempDir,
    variables: Vec<(String, String)>,
    _nowhere: Server,
}

pub struct Output {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Sandbox {
    pub fn new() -> Self {
        let nowhere = Server::start(|_| Response::status(404, "nothing here"));
        let services = [
            "SEC",
            "SEC_API",
            "TAVILY",
            "BRAVE",
            "TIINGO",
            "YAHOO",
            "FRED",
            "GITHUB_RAW",
        ]
        .map(|name| format!("{name}_BASE_URL"));
        let variables = services
            .into_iter()
            .chain(["HF_ENDPOINT".into()])
            .map(|name| (name, nowhere.url.clone()))
            .collect();
        Self {
            folder: tempfile::tempdir().unwrap(),
            variables,
            _nowhere: nowhere,
        }
    }

    /// `vllm/` models are served by `server`.
    pub fn with(server: &Server) -> Self {
        Self::new().env("VLLM_BASE_URL", &server.url)
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// `set.toml`, with a question for each text and one check that the scripted judges pass.
    pub fn questions<T: AsRef<str>>(&self, texts: impl IntoIterator<Item = T>) -> &Self {
        let entries = texts.into_iter().map(|text| {
            format!(
                "[[question]]\nquestion = {:?}\nchecks = [\"Is right\"]\n",
                text.as_ref()
            )
        });
        self.write("set.toml", entries.collect::<String>())
    }

    /// Grades a file of answers to `set`, a sheet whose questions have default ids and the answer $5.
    /// Each of `models` has a name, a trial, and `R` or `W` for each question that it answers.
    pub fn graded(&self, out: &str, set: &str, models: &[(&str, u32, &str)]) -> Output {
        let mut answers = String::from("model,trial,id,answer\n");
        for (model, trial, marks) in models {
            for (number, mark) in (1..).zip(marks.chars()) {
                let answer = if mark == 'R' { "$5" } else { "$9" };
                answers += &format!("{model},{trial},q{number:03},It is {answer}\n");
            }
        }
        self.write("set.csv", set)
            .write("answers.csv", answers)
            .run(&format!(
                "grade --questions set.csv --answers answers.csv --judge builtin/numeric --out {out}"
            ))
    }

    /// Any program, in this sandbox.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.folder.path())
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", self.folder.path());
        command
            .env("TICKMARK_CACHE_DIR", self.path("cache"))
            .env("TICKMARK", binary())
            .envs(self.variables.iter().cloned())
            .stdin(Stdio::null());
        command
    }

    /// `line` is split as a shell would.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(binary());
        command.args(shlex::split(line).unwrap());
        command
    }

    pub fn run(&self, line: &str) -> Output {
        Output::of(&mut self.command(line))
    }

    pub fn spawn(&self, line: &str) -> Running {
        Running(Some(
            self.command(line)
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap(),
        ))
    }

    /// Runs one of `tests/python`'s scripts, which must succeed.
    pub fn python(&self, script: &str, arguments: &[&str]) -> Output {
        Output::of(
            self.program(python())
                .arg(project("tests/python").join(script))
                .args(arguments),
        )
        .exits(0)
    }

    pub fn tool(&self, name: &str, arguments: Value, options: &str) -> Output {
        self.run(&format!(
            "tool {name} {} {options}",
            shlex::try_quote(&arguments.to_string()).unwrap()
        ))
    }

    /// The first model's part of a run's report.
    pub fn model(&self, run: &str) -> Value {
        self.run(&format!("report {run} --json")).json()["models"][0].take()
    }

    /// Every file under `folder`, in order.
    pub fn files(&self, folder: &str) -> Vec<PathBuf> {
        let mut files = Vec::new();
        let mut folders = vec![self.path(folder)];
        while let Some(folder) = folders.pop() {
            for path in folder
                .read_dir()
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.path())
            {
                if path.is_dir() {
                    folders.push(path)
                } else {
                    files.push(path)
                }
            }
        }
        files.sort();
        files
    }

    #[track_caller]
    pub fn assert_stores_none(&self, folder: &str, secrets: &[&str]) {
        for file in self.files(folder) {
            let bytes = std::fs::read(&file).unwrap();
            let unpacked = bytes
                .windows(4)
                .position(|magic| magic == [0x28, 0xb5, 0x2f, 0xfd])
                .map(|at| zstd::decode_all(&bytes[at..]).unwrap());
            let bytes = [bytes, unpacked.unwrap_or_default()].concat();
            let text = String::from_utf8_lossy(&bytes);
            let leaked = secrets.iter().find(|secret| text.contains(*secret));
            assert_eq!(leaked, None, "{}", file.display());
        }
    }

    pub fn edit_json(&self, name: &str, edit: impl FnOnce(&mut Value)) {
        let mut value = serde_json::from_str(&self.read(name)).unwrap();
        edit(&mut value);
        self.write(name, format!("{value:#}\n"));
    }

    /// Rewrites each event of each of a run's journals.
    pub fn edit_events(&self, run: &str, edit: impl Fn(&mut Value)) {
        for journal in self.files(&format!("{run}/episodes")) {
            let mut edited = String::new();
            for line in std::fs::read_to_string(&journal).unwrap().lines() {
                let mut event = serde_json::from_str(line).unwrap();
                edit(&mut event);
                edited += &format!("{event}\n");
            }
            std::fs::write(journal, edited).unwrap();
        }
    }

    /// The whole lines of all of a run's journals.
    pub fn events(&self, run: &str) -> Vec<Value> {
        let journals = self
            .files(&format!("{run}/episodes"))
            .into_iter()
            .map(|file| String::from_utf8_lossy(&std::fs::read(file).unwrap()).into_owned());
        journals
            .flat_map(|text| {
                text.lines()
                    .filter_map(|line| serde_json::from_str(line).ok())
                    .collect::<Vec<_>>()
            })
            .collect()
    }
}

/// The command under test: Cargo's build, unless an installed one is named.
fn binary() -> String {
    std::env::var("TICKMARK_TEST_BINARY").unwrap_or(env!("CARGO_BIN_EXE_tickmark").into())
}

pub const JURY: &str = "--judge vllm/judge0 --judge vllm/judge1 --judge vllm/judge2";

impl Output {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\n{}\n{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        // A report continues a long line on an indented one.
        let unwrapped = self.out.replace("\n  ", " ");
        assert!(
            self.out.contains(words) || unwrapped.contains(words) || self.err.contains(words),
            "no {words:?} in:\n{}\n{}",
            self.out,
            self.err
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out)
            .unwrap_or_else(|error| panic!("{error}:\n{}\n{}", self.out, self.err))
    }
}

impl From<std::process::Output> for Output {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code().unwrap_or(-1),
            out: text(&output.stdout),
            err: text(&output.stderr),
        }
    }
}

/// A process that is killed when it is dropped.
pub struct Running(pub Option<Child>);

impl Running {
    pub fn child(&mut self) -> &mut Child {
        self.0.as_mut().unwrap()
    }

    pub fn signal(&mut self, signal: rustix::process::Signal) {
        rustix::process::kill_process(rustix::process::Pid::from_child(self.child()), signal)
            .unwrap();
    }

    pub fn first_line(&mut self) -> String {
        let mut line = String::new();
        std::io::BufRead::read_line(
            &mut std::io::BufReader::new(self.child().stdout.as_mut().unwrap()),
            &mut line,
        )
        .unwrap();
        line.trim().to_owned()
    }

    pub fn has_ended(&mut self) -> bool {
        self.child().try_wait().unwrap().is_some()
    }

    pub fn wait(mut self) -> Output {
        self.0.take().unwrap().wait_with_output().unwrap().into()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(mut child) = self.0.take() {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

#[track_caller]
pub fn until(mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(
            started.elapsed() < Duration::from_secs(600),
            "it never happened"
        );
        std::thread::sleep(Duration::from_millis(2));
    }
}

pub fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port()
}

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A path under `../shared`, which must exist.
pub fn shared(path: &str) -> String {
    project("../shared")
        .join(path)
        .canonicalize()
        .unwrap_or_else(|_| panic!("../shared/{path} is missing"))
        .display()
        .to_string()
}

pub fn python() -> String {
    std::env::var("TICKMARK_TEST_PYTHON")
        .expect("set TICKMARK_TEST_PYTHON to a Python with tests/python/requirements.txt")
}

/// One field of each item of a list.
pub fn each(list: &Value, field: &str) -> Value {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item[field].clone())
        .collect()
}

#[track_caller]
pub fn assert_close(value: &Value, expected: f64) {
    assert!(
        value
            .as_f64()
            .is_some_and(|value| (value - expected).abs() < 1e-9),
        "{value} is not {expected}"
    );
}

/// The small local model, and its address.
pub fn local_model() -> (Running, String) {
    // Its default attention is several times slower on a CPU.
    let port = free_port();
    let faster = "-np 1 -fa off -ctk f32 -ctv f32";
    let mut server = Running(Some(
        Command::new(shared("tools/local-model/serve"))
            .arg(port.to_string())
            .args(faster.split(' '))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap(),
    ));
    until(|| {
        assert!(!server.has_ended(), "the local model did not start");
        get(&format!("127.0.0.1:{port}"), "/health", "localhost").starts_with("HTTP/1.1 200")
    });
    (server, format!("http://127.0.0.1:{port}"))
}

/// A whole HTTP response; empty if nothing listens.
pub fn get(address: &str, path: &str, host: &str) -> String {
    use std::io::{Read, Write};
    let mut response = String::new();
    if let Ok(mut stream) = std::net::TcpStream::connect(address) {
        let _ = write!(
            stream,
            "GET {path} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n"
        )
        .and_then(|()| stream.read_to_string(&mut response));
    }
    response
}
