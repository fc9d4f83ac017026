//! The starter set, which is part of the binary.

use std::path::Path;

use super::{QuestionSet, own};
use crate::base::error::InputError;

pub const STARTER: &str = "starter";

/// Whether `set` is the starter set or part of it, which runs on the sample corpus.
pub fn is_starter(set: &QuestionSet) -> bool {
    if set.name != STARTER {
        return false;
    }
    let Ok(starter) = starter() else {
        return false;
    };
    let is_in_starter = |text: &str| starter.questions.iter().any(|known| known.question == text);
    set.questions
        .iter()
        .all(|question| is_in_starter(&question.question))
}

pub fn starter() -> Result<QuestionSet, InputError> {
    let path = Path::new("questions/starter/questions.toml");
    let text = include_str!("../../questions/starter/questions.toml");
    let rubrics = |_: &Path| Ok(include_str!("../../rubrics/starter.toml").to_owned());
    QuestionSet::completed(STARTER, path, own::read(STARTER, path, text, &rubrics)?)
}
