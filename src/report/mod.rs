//! Results for people: the terminal, Markdown, CSV and the viewer.

pub mod csv;
pub mod episode;
pub mod findings;
pub mod formats;
pub mod notes;
mod page;
pub mod plan;
pub mod scoreboard;
mod sheets;
pub mod viewer;
mod words;

pub use page::{Page, Style};
pub use sheets::{Curve, Series, Sheet, Sheets};
pub use words::{dollars, name_of, or_dash, percent};
