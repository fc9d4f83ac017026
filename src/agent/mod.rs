//! The agent: its loop, the models and tools that the loop joins, and agents that run outside.
//!
//! Nothing here sees a rubric.

mod agent_loop;
mod episode;
mod headers;
pub mod mcp;
pub mod model;
mod rules;
mod time_limit;
pub mod tools;

pub use agent_loop::Loop;
pub use episode::{Episode, Player};
pub use rules::{Answering, out_of_turns, shipped_prompts, system_prompt};
