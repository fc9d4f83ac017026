//! Charts as SVG files, for slides. A chart in which nothing is known is not drawn.

mod canvas;
mod plot;
pub mod scoreboard;
pub mod trend;

pub struct Chart {
    pub file_name: &'static str,
    pub svg: String,
}

/// The charts that were drawn, each with its file's name.
fn drawn(charts: impl IntoIterator<Item = (&'static str, Option<String>)>) -> Vec<Chart> {
    charts
        .into_iter()
        .filter_map(|(file_name, svg)| {
            Some(Chart {
                file_name,
                svg: svg?,
            })
        })
        .collect()
}
