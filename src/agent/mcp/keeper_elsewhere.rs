//! What stands in for the keeper where there is no Unix shell. It ends only the agent itself.

use std::io;
use std::path::Path;

use tokio::process::{Child, Command};

pub struct Keeper {
    pub child: Child,
}

impl Keeper {
    pub fn command(words: &[String], folder: &Path) -> io::Result<Command> {
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).kill_on_drop(true);
        command.stdin(std::fs::File::open(folder.join("in"))?);
        Ok(command)
    }

    pub fn start(mut command: Command) -> io::Result<Self> {
        let child = command.spawn()?;
        Ok(Self { child })
    }

    pub async fn exited(&mut self) -> Option<i32> {
        self.child.wait().await.ok()?.code()
    }

    pub async fn end(mut self) {
        let _ = self.child.kill().await;
    }

    pub fn could_not_start(_: i32, _: &str) -> bool {
        false
    }
}
