//! Results for people: the terminal, Markdown, CSV and the viewer.

pub mod answers;
pub mod audit;
pub mod baseline;
pub mod calibration;
pub mod charts;
pub mod comparison;
pub mod corpus;
mod corrected;
pub mod doctor;
pub mod episode;
pub mod estimate;
pub mod failures;
pub mod formats;
pub mod grading_plan;
mod jury;
mod layout;
pub mod notes;
pub mod own_scores;
mod page;
pub mod plan;
pub mod questions;
mod ranking;
pub mod replay;
pub mod review_sheet;
pub mod rows;
pub mod scoreboard;
pub mod set_check;
mod slices;
mod suspects;
pub mod trend;
pub mod viewer;
mod words;

pub use page::{Page, Style};
pub use words::{dollars, episode_name, name_of, percent};
