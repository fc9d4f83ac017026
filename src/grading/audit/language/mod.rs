//! The words round a figure, in an answer or in a document.

pub mod operators;
pub mod period;
pub mod sentence;
pub mod wording;
