//! Plain types and helpers that every other folder uses. They do no I/O beyond reading a named file.

pub mod blob;
pub mod chat;
pub mod config;
pub mod env;
pub mod error;
pub mod figures;
pub mod inference;
pub mod meter;
pub mod pulse;
pub mod records;
pub mod stats;
#[cfg(test)]
pub mod testing;
pub mod text;
