//! The starter set, which is part of the binary.

use std::path::Path;

use super::{QuestionSet, own};
use crate::base::error::InputError;

pub const STARTER: &str = "starter";

/// Whether `set` is the starter set or part of it, which runs on the sample corpus.
pub fn is_starter(set: &QuestionSet) -> bool {
    set.name == STARTER
        && starter().is_ok_and(|starter| {
            set.questions.iter().all(|own| {
                starter
                    .questions
                    .iter()
                    .any(|it| it.question == own.question)
            })
        })
}

pub fn starter() -> Result<QuestionSet, InputError> {
    let path = Path::new("questions/starter/questions.toml");
    let rubrics = |_: &Path| Ok(include_str!("../../rubrics/starter.toml").to_owned());
    QuestionSet::new(
        STARTER,
        path,
        own::read(
            STARTER,
            path,
            include_str!("../../questions/starter/questions.toml"),
            &rubrics,
        )?,
    )
}
