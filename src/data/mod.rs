//! The network, documents and the sources behind the tools. Nothing here returns data from after the as-of date.

pub mod document;
pub mod facts;
pub mod net;
pub mod sources;
