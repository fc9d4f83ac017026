//! The end of what a process writes to a pipe, in bounded memory.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::task::JoinSet;

use crate::base::env::Env;
use crate::base::meter::lock;

/// The cut may fall inside a key, whose rest would not be recognised. So this many more bytes are
/// kept, and dropped once the whole keys are hidden.
const MARGIN: usize = 4096;
const CHUNK: usize = 64 << 10;
/// It has no figure, which a judge might take for part of the answer.
const CUT_NOTICE: &str = "[Earlier output was dropped.]";

pub struct Tail {
    kept: Arc<Mutex<Kept>>,
    /// Dropping it stops the reading.
    reader: JoinSet<()>,
}

struct Kept {
    bytes: VecDeque<u8>,
    most: usize,
}

impl Tail {
    /// Reads `pipe` from now on, so that its writer never waits, and keeps its last `most` bytes.
    pub fn of(mut pipe: impl AsyncRead + Unpin + Send + 'static, most: usize) -> Self {
        let kept = Arc::new(Mutex::new(Kept {
            bytes: VecDeque::new(),
            most: most + MARGIN,
        }));
        let shared = kept.clone();
        let mut reader = JoinSet::new();
        reader.spawn(async move {
            let mut chunk = vec![0; CHUNK];
            while let Ok(length @ 1..) = pipe.read(&mut chunk).await {
                lock(&shared).add(&chunk[..length]);
            }
        });
        Self { kept, reader }
    }

    /// Returns once every writer has closed the pipe, and all is read.
    pub async fn closed(&mut self) {
        self.reader.join_next().await;
    }

    /// What is kept, without keys.
    pub fn text(&self, env: &Env) -> String {
        let mut kept = lock(&self.kept);
        let is_whole = kept.bytes.len() < kept.most;
        let text = String::from_utf8_lossy(kept.bytes.make_contiguous());
        let text = env.scrub(&text);
        if is_whole {
            return text.trim().to_owned();
        }
        let mut rest = &text[text.ceil_char_boundary(MARGIN)..];
        // Half a figure would read as another figure.
        if let Some(space) = rest.find(char::is_whitespace)
            && space < MARGIN.min(rest.len() / 2)
        {
            rest = &rest[space..];
        }
        format!("{CUT_NOTICE}\n{}", rest.trim())
    }
}

impl Kept {
    fn add(&mut self, chunk: &[u8]) {
        let chunk = &chunk[chunk.len().saturating_sub(self.most)..];
        let excess = (self.bytes.len() + chunk.len()).saturating_sub(self.most);
        self.bytes.drain(..excess);
        // Left to itself, it would double past the limit.
        if self.bytes.len() + chunk.len() > self.most / 2 {
            self.bytes.reserve_exact(self.most - self.bytes.len());
        }
        self.bytes.extend(chunk);
    }
}
