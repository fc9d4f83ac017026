//! The sets that have a name: the starter set in the binary, and published ones at a pinned commit.

use std::path::Path;

use sha2::{Digest, Sha256};

use super::{QuestionSet, own};
use crate::base::error::{InputError, bad_input};

pub const STARTER: &str = "starter";

pub struct Published {
    pub name: &'static str,
    /// On GitHub.
    pub repository: &'static str,
    commit: &'static str,
    file: &'static str,
    pub sha256: &'static str,
}

pub const PUBLISHED: [Published; 3] = [
    Published {
        name: "finance-agent-v2",
        repository: "vals-ai/finance-agent-v2",
        commit: "bb460b524472",
        file: "data/public.csv",
        sha256: "27b48c08a6099bc076b4194cac7cefe295082b9aedcbc67f4fedfa70468b427e",
    },
    Published {
        name: "finance-agent-v1",
        repository: "vals-ai/finance-agent",
        commit: "82337852884d19017154f21bf8d7a4ae09e9896b",
        file: "data/public.csv",
        sha256: "901e8cff562819007d43ff0c10b43b2e386481eb40f2157ba18da8fbbe05bff5",
    },
    Published {
        name: "financebench",
        repository: "patronus-ai/financebench",
        commit: "cc39aeb4afdf33909ee1412188bf89035950c2eb",
        file: "data/financebench_open_source.jsonl",
        sha256: "a5a2aa673e573e55675fc3c0f9aa38c1cf59d2abc91edb077534f71f10a71877",
    },
];

impl Published {
    /// Its path on GitHub's server of raw files.
    pub fn path(&self) -> String {
        format!("{}/{}/{}", self.repository, self.commit, self.file)
    }

    pub fn parse(&self, bytes: &[u8]) -> Result<QuestionSet, InputError> {
        let found: String = Sha256::digest(bytes)
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect();
        if found != self.sha256 {
            bad_input!(
                "the download of {} has the SHA-256 {found}, not {}. A proxy may have changed it: download {} yourself and pass the file",
                self.name,
                self.sha256,
                self.path()
            );
        }
        QuestionSet::parse(self.name, Path::new(self.file), bytes)
    }
}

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
