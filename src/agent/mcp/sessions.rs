//! The HTTP sessions of the earlier protocols, which a client may open and never close.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rmcp::transport::streamable_http_server::session::SessionManager;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;

use crate::base::meter::lock;

/// An agent may think for a long while between calls.
const KEEP_ALIVE: Duration = Duration::from_secs(24 * 3600);
const MOST_SESSIONS: usize = 1024;

pub struct Sessions {
    pub manager: Arc<LocalSessionManager>,
    last_used: Mutex<HashMap<String, Instant>>,
}

impl Sessions {
    pub fn new() -> Self {
        let mut manager = LocalSessionManager::default();
        manager.session_config.keep_alive = Some(KEEP_ALIVE);
        Self {
            manager: Arc::new(manager),
            last_used: Mutex::default(),
        }
    }

    /// Notes a new session. If there are now too many, closes the quietest and returns its id.
    pub async fn opened(&self, id: &str) -> Option<String> {
        let quietest = {
            let mut last_used = lock(&self.last_used);
            last_used.insert(id.to_owned(), Instant::now());
            if last_used.len() <= MOST_SESSIONS {
                return None;
            }
            let quietest = last_used.iter().min_by_key(|(_, at)| **at)?.0.clone();
            last_used.remove(&quietest);
            quietest
        };
        let _ = self.manager.close_session(&quietest.as_str().into()).await;
        Some(quietest)
    }

    pub fn used(&self, id: &str) {
        if let Some(at) = lock(&self.last_used).get_mut(id) {
            *at = Instant::now();
        }
    }

    pub fn closed(&self, id: &str) {
        lock(&self.last_used).remove(id);
    }
}
