//! A real NATS server on loopback.

use std::process::{Command, Stdio};

use super::{Running, free_port, until};

pub struct Nats {
    pub port: u16,
    pub folder: tempfile::TempDir,
    pub process: Option<Running>,
}

impl Nats {
    pub fn start(options: &[&str]) -> Self {
        let mut nats = Self {
            port: free_port(),
            folder: tempfile::tempdir().unwrap(),
            process: None,
        };
        nats.restart(options);
        nats
    }

    pub fn restart(&mut self, options: &[&str]) {
        self.process = None;
        let mut server = Command::new("nats-server");
        server
            .args([
                "-js",
                "-a",
                "127.0.0.1",
                "-p",
                &self.port.to_string(),
                "-sd",
            ])
            .arg(self.folder.path())
            .args(options);
        self.process = Some(Running(Some(
            server
                .stderr(Stdio::null())
                .spawn()
                .expect("install nats-server"),
        )));
        until(|| std::net::TcpStream::connect(("127.0.0.1", self.port)).is_ok());
    }

    pub fn flag(&self) -> String {
        format!("--cluster nats://127.0.0.1:{}", self.port)
    }
}
