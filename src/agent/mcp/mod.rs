//! The tools over MCP: for any client, and for outside agents under test.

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
mod sessions;
mod shortage;
mod tail;
mod toolkit;
mod usage;

pub use outside::{Outside, Terms};
pub use program::Program;
pub use server::{serve_http, serve_stdio};
pub use toolkit::Toolkit;

/// 128 random bits, for an address or a handle that nobody else can guess.
pub fn secret() -> String {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the system's random numbers");
    format!("{:032x}", u128::from_le_bytes(bytes))
}
