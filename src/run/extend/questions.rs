//! The questions of a set that a run lacks, fitted to stand beside the run's own.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::base::env::Env;
use crate::base::error::{InputError, bad_input};
use crate::base::text::{counted, folded};
use crate::questions::{Question, QuestionSet, default_id};
use crate::run::question_files::{Staged, stage};
use crate::run::twins::twins;
use crate::store::{Grading, QuestionFiles, RunFolder, Settings};

pub struct NewQuestions {
    pub questions: Vec<Question>,
    /// By the ids that the questions have in the run.
    pub files: BTreeMap<String, QuestionFiles>,
    pub staged: Option<Staged>,
    /// Of the run's set once it has them.
    pub set_name: String,
}

impl NewQuestions {
    pub fn find(
        run: &RunFolder,
        mut set: QuestionSet,
        env: &Env,
        notes: &mut Vec<String>,
    ) -> Result<Self, InputError> {
        let old = &run.set.questions;
        let mut settings = Settings {
            files: BTreeMap::new(),
            ..run.manifest.settings.clone()
        };
        let staged = stage(&mut set.questions, &mut settings, env, notes)?;
        let twins = twins(&set.questions, old, |ours, theirs| {
            given_with(&set.questions[ours], &settings)
                == given_with(&old[theirs], &run.manifest.settings)
        });
        let gradings = run.gradings()?;
        let mut questions = Vec::new();
        for (question, twin) in set.questions.into_iter().zip(&twins) {
            match twin {
                Some(twin) => check_rubric(&question, *twin, &gradings)?,
                None => questions.push(question),
            }
        }

        let only_in_run = old.len() - twins.iter().flatten().count();
        if only_in_run > 0 {
            let kept = counted(only_in_run, "question");
            notes.push(format!("The run keeps its {kept} that {} lacks.", set.name));
        }
        let renamed = make_ids_distinct(&mut questions, old)?;
        notes.extend(renaming_note(&questions, &renamed));
        let mut files = BTreeMap::new();
        for question in &questions {
            let given_id = renamed.get(&question.id).unwrap_or(&question.id);
            if let Some(own) = settings.files.remove(given_id) {
                files.insert(question.id.clone(), own);
            }
        }
        respell_categories(&mut questions, old);
        let is_whole_set = only_in_run == 0 || set.name == run.set.name;
        Ok(Self {
            questions,
            files,
            staged,
            set_name: if is_whole_set {
                set.name
            } else {
                format!("{}+{}", run.set.name, set.name)
            },
        })
    }
}

/// All that an agent gets with a question's words: its date, and its files' names and bytes.
fn given_with<'a>(
    question: &Question,
    settings: &'a Settings,
) -> (chrono::NaiveDate, Vec<(&'a String, &'a String)>) {
    let files = settings.files.get(&question.id);
    let documents = files.into_iter().flat_map(|files| &files.documents);
    let named = documents.map(|document| (&document.key, &document.bytes));
    (settings.as_of(question), named.collect())
}

/// Refuses a rubric that the run has never had for its question at `position`, since the scores
/// would not be those that the set asks for.
fn check_rubric(
    question: &Question,
    position: usize,
    gradings: &[Grading],
) -> Result<(), InputError> {
    let has_it = |grading: &Grading| grading.rubrics[position] == question.rubric();
    if question.checks.is_empty() || gradings.is_empty() || gradings.iter().any(has_it) {
        return Ok(());
    }
    bad_input!(
        "the run has the question \"{}\" with another rubric. Take up the new rubrics first with \
         `tickmark grade RUN --questions SET`, or give only the new questions",
        question.id
    )
}

/// Numbers on from the run's questions those whose default ids it has. Returns the former id of
/// each, by its new one.
fn make_ids_distinct(
    new: &mut [Question],
    old: &[Question],
) -> Result<HashMap<String, String>, InputError> {
    let in_run: HashSet<&String> = old.iter().map(|question| &question.id).collect();
    let is_sheet_without_ids = new.iter().all(Question::has_default_id);
    let has_clash = new.iter().any(|question| in_run.contains(&question.id));
    let mut kept = HashSet::new();
    let mut to_number = Vec::new();
    for question in new {
        let clashes = in_run.contains(&question.id);
        if clashes && !question.has_default_id() {
            bad_input!(
                "the run already has a question with the id \"{}\", and its words, date or files \
                 differ. Give the new one another id, or start a new run",
                question.id
            );
        }
        // A whole sheet is numbered on, so that its ids stay in its order.
        if clashes || (has_clash && is_sheet_without_ids) {
            to_number.push(question);
        } else {
            kept.insert(question.id.clone());
        }
    }
    let free_ids = (old.len()..)
        .map(default_id)
        .filter(|id| !in_run.contains(id) && !kept.contains(id));
    let mut renamed = HashMap::new();
    for (question, id) in to_number.into_iter().zip(free_ids) {
        renamed.insert(id.clone(), std::mem::replace(&mut question.id, id));
    }
    Ok(renamed)
}

fn renaming_note(questions: &[Question], renamed: &HashMap<String, String>) -> Option<String> {
    let mut ids = questions.iter().map(|question| &question.id);
    let first = ids.find(|id| renamed.contains_key(*id))?;
    Some(format!(
        "The new questions are numbered on from the run's: {} is {first} in the run.",
        renamed[first]
    ))
}

/// "Ratios" and "ratios" must not be scored as two categories.
fn respell_categories(new: &mut [Question], old: &[Question]) {
    let known = old.iter().filter_map(|question| question.category.as_ref());
    let spellings: HashMap<_, _> = known.map(|name| (folded(name), name)).collect();
    for category in new
        .iter_mut()
        .filter_map(|question| question.category.as_mut())
    {
        if let Some(spelling) = spellings.get(&folded(category)) {
            category.clone_from(spelling);
        }
    }
}
