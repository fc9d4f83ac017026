//! MCP: our tools for any client and for outside agents under test, and users' own tool servers.

mod call_journal;
mod documents;
mod episode_host;
#[cfg_attr(not(unix), path = "keeper_elsewhere.rs")]
mod keeper;
mod outside;
mod process;
mod program;
mod scrub;
mod server;
mod service;
mod sessions;
mod shortage;
mod tail;
mod tool_server;
mod toolkit;
mod usage;

pub use outside::{Asker, Outside, Terms};
pub use program::Program;
pub use scrub::scrub_json;
pub use server::{serve_http, serve_stdio};
pub use service::Service;
pub use tool_server::{RemoteTool, ToolServer};
pub use toolkit::Toolkit;

/// Whether what a user gave after `NAME=` is an address, and not a command.
pub fn is_url(target: &str) -> bool {
    crate::base::text::pattern!(r"^\s*[A-Za-z][A-Za-z0-9+.-]*://").is_match(target)
}

/// 128 random bits, for an address or a handle that nobody else can guess.
pub fn secret() -> String {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the system's random numbers");
    format!("{:032x}", u128::from_le_bytes(bytes))
}
