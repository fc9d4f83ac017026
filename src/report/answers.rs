//! The answers of a small run that is not graded, which was made for them.

use crate::base::text::printable;
use crate::grading::Results;

const MOST_EPISODES: usize = 5;

/// Text to follow the scoreboard, which is empty for any other run.
pub fn write(results: &Results) -> String {
    let mut text = String::new();
    if results.grading.is_some() || results.episodes.len() > MOST_EPISODES {
        return text;
    }
    for episode in &results.episodes {
        if let Some(answer) = episode.summary.answer() {
            let model = &results.run.agent(episode.id).name;
            let question = &results.run.question(episode.id).id;
            text += &printable(&format!("\n\n{model} on {question}:\n{answer}"));
        }
    }
    text
}
