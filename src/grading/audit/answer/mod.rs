//! What an answer claims.

pub mod claim;
mod exempt;
pub mod read;
mod scope;
