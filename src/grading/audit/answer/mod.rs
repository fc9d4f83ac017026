//! What an answer claims.

pub mod claim;
pub mod read;
mod scope;
