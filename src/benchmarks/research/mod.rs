//! Research sets: an agent works with the tools and submits an answer, and the jury grades it.

use std::sync::Arc;

use async_trait::async_trait;

use super::benchmark::{Benchmark, Generate};
use super::published::{self, Host, Published};
use crate::agent::{Answering, shipped_prompts};
use crate::base::env::Env;
use crate::base::error::InputError;
use crate::questions::QuestionSet;
use crate::questions::builtin::{self, STARTER};
use crate::run::Rules;

const PUBLISHED: [Published; 3] = [
    Published {
        name: "finance-agent-v2",
        host: Host::GitHub,
        repository: "vals-ai/finance-agent-v2",
        commit: "bb460b524472",
        file: "data/public.csv",
        sha256: "27b48c08a6099bc076b4194cac7cefe295082b9aedcbc67f4fedfa70468b427e",
    },
    Published {
        name: "finance-agent-v1",
        host: Host::GitHub,
        repository: "vals-ai/finance-agent",
        commit: "82337852884d19017154f21bf8d7a4ae09e9896b",
        file: "data/public.csv",
        sha256: "901e8cff562819007d43ff0c10b43b2e386481eb40f2157ba18da8fbbe05bff5",
    },
    Published {
        name: "financebench",
        host: Host::GitHub,
        repository: "patronus-ai/financebench",
        commit: "cc39aeb4afdf33909ee1412188bf89035950c2eb",
        file: "data/financebench_open_source.jsonl",
        sha256: "a5a2aa673e573e55675fc3c0f9aa38c1cf59d2abc91edb077534f71f10a71877",
    },
];

pub struct Research;

#[async_trait]
impl Benchmark for Research {
    fn kind(&self) -> &'static str {
        "research"
    }

    fn title(&self) -> &'static str {
        "research"
    }

    fn set_names(&self) -> Vec<&'static str> {
        let mut names = vec![STARTER];
        names.extend(PUBLISHED.iter().map(|set| set.name));
        names
    }

    async fn questions(
        &self,
        name: &str,
        _: Generate,
        env: &Env,
    ) -> Result<QuestionSet, InputError> {
        match PUBLISHED.iter().find(|set| set.name == name) {
            Some(set) => published::download(set, env).await,
            None => builtin::starter(),
        }
    }

    fn rules(&self) -> Rules {
        Rules {
            prompts: shipped_prompts(),
            offers_tools: true,
            is_audited: true,
            make_player: Arc::new(|services, manifest, agent| {
                services.player(manifest, agent, Answering::Submitted)
            }),
        }
    }
}
