//! The documents of `tickmark mcp`'s clients, compressed in memory and held within limits.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use bytes::Bytes;

use crate::store::Stored;

/// How many of a client's dropped documents are remembered by key.
const MOST_DROPPED: usize = 100;
/// What a document's record takes, beside its text and its address.
const RECORD_BYTES: usize = 1024;

pub struct Limits {
    pub documents_each: usize,
    /// One query may open all of a client's documents at once.
    pub characters_each: usize,
    pub bytes_in_all: usize,
    pub clients: usize,
    pub idle: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            documents_each: 500,
            characters_each: 64_000_000,
            bytes_in_all: 256 << 20,
            clients: 1024,
            idle: Duration::from_secs(2 * 3600),
        }
    }
}

#[derive(Clone)]
pub struct Kept {
    pub stored: Stored,
    /// Its text, compressed.
    pub packed: Bytes,
}

impl Kept {
    fn bytes(&self) -> usize {
        self.packed.len() + self.stored.url.len() + RECORD_BYTES
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Reason {
    ClientFull,
    ServerFull,
    Idle,
}

impl Reason {
    const ALL: [Self; 3] = [Self::ClientFull, Self::ServerFull, Self::Idle];

    fn words(self) -> &'static str {
        match self {
            Self::ClientFull => "to make room for your newer documents",
            Self::ServerFull => "because the server was full",
            Self::Idle => "after a long time without a call",
        }
    }
}

struct Dropped {
    key: String,
    reason: Reason,
    is_told: bool,
}

struct ClientDocuments {
    /// The least recently used comes first.
    kept: VecDeque<Kept>,
    dropped: VecDeque<Dropped>,
    last_call: Instant,
}

impl ClientDocuments {
    fn drop_oldest(&mut self, reason: Reason) {
        let Some(oldest) = self.kept.pop_front() else {
            return;
        };
        if self.dropped.len() == MOST_DROPPED {
            self.dropped.pop_front();
        }
        self.dropped.push_back(Dropped {
            key: oldest.stored.key,
            reason,
            is_told: false,
        });
    }

    fn drop_all(&mut self, reason: Reason) {
        while !self.kept.is_empty() {
            self.drop_oldest(reason);
        }
        self.kept.shrink_to_fit();
    }

    fn is_over(&self, limits: &Limits) -> bool {
        let characters: usize = self.kept.iter().map(|kept| kept.stored.characters).sum();
        self.kept.len() > limits.documents_each || characters > limits.characters_each
    }
}

#[derive(Default)]
pub struct Documents {
    limits: Limits,
    clients: HashMap<String, ClientDocuments>,
}

impl Documents {
    /// Notes that the client has made a call, which names the documents `keys`.
    pub fn touch(&mut self, client: &str, keys: &[&str]) {
        if let Some(own) = self.clients.get_mut(client) {
            own.last_call = Instant::now();
            let is_named = |kept: &Kept| keys.contains(&kept.stored.key.as_str());
            own.kept.make_contiguous().sort_by_key(is_named);
        }
    }

    pub fn of(&self, client: &str) -> Vec<Kept> {
        match self.clients.get(client) {
            Some(own) => own.kept.iter().cloned().collect(),
            None => Vec::new(),
        }
    }

    /// Keeps `document` in place of any with its key, and drops others to make room.
    pub fn keep(&mut self, client: &str, document: Kept) {
        let entry = self.clients.entry(client.to_owned());
        let own = entry.or_insert_with(|| ClientDocuments {
            kept: VecDeque::new(),
            dropped: VecDeque::new(),
            last_call: Instant::now(),
        });
        own.last_call = Instant::now();
        let key = &document.stored.key;
        own.kept.retain(|kept| kept.stored.key != *key);
        own.dropped.retain(|dropped| dropped.key != *key);
        own.kept.push_back(document);
        while own.kept.len() > 1 && own.is_over(&self.limits) {
            own.drop_oldest(Reason::ClientFull);
        }
        self.limit_clients();
        self.limit_bytes();
    }

    /// As many clients again are remembered without documents, so that they can be told.
    fn limit_clients(&mut self) {
        let holders = self.clients.values().filter(|own| !own.kept.is_empty());
        if holders.count() > self.limits.clients
            && let Some(own) = self.quietest_holder()
        {
            own.drop_all(Reason::ServerFull);
        }
        if self.clients.len() > 2 * self.limits.clients {
            let emptied = self.clients.iter().filter(|(_, own)| own.kept.is_empty());
            if let Some((client, _)) = emptied.min_by_key(|(_, own)| own.last_call) {
                self.forget(&client.clone());
            }
        }
    }

    fn limit_bytes(&mut self) {
        let all = self.clients.values().flat_map(|own| &own.kept);
        let mut bytes: usize = all.map(Kept::bytes).sum();
        while bytes > self.limits.bytes_in_all
            && let Some(own) = self.quietest_holder()
        {
            bytes -= own.kept[0].bytes();
            own.drop_oldest(Reason::ServerFull);
        }
    }

    /// Of the clients that have documents, the one whose last call is the oldest.
    fn quietest_holder(&mut self) -> Option<&mut ClientDocuments> {
        let holders = self.clients.values_mut().filter(|own| !own.kept.is_empty());
        holders.min_by_key(|own| own.last_call)
    }

    pub fn drop_idle(&mut self, now: Instant) {
        for own in self.clients.values_mut() {
            if now.saturating_duration_since(own.last_call) > self.limits.idle {
                own.drop_all(Reason::Idle);
            }
        }
    }

    pub fn forget(&mut self, client: &str) {
        self.clients.remove(client);
    }

    /// Lines on the dropped documents that the client has not heard of yet, or names in `keys`.
    pub fn notice(&mut self, client: &str, keys: &[&str]) -> String {
        let mut notice = String::new();
        let Some(own) = self.clients.get_mut(client) else {
            return notice;
        };
        for reason in Reason::ALL {
            let mut gone = Vec::new();
            for dropped in &mut own.dropped {
                let is_due = !dropped.is_told || keys.contains(&dropped.key.as_str());
                if dropped.reason == reason && is_due {
                    dropped.is_told = true;
                    gone.push(dropped.key.as_str());
                }
            }
            if gone.len() == MOST_DROPPED {
                gone.push("and any older ones");
            }
            if !gone.is_empty() {
                notice += &format!(
                    "\nDropped {}: {}. To read a dropped document, store it again with \
                     parse_html_page.",
                    reason.words(),
                    gone.join(", ")
                );
            }
        }
        notice
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn within(limits: Limits) -> Documents {
        Documents {
            limits,
            ..Documents::default()
        }
    }

    fn document(key: &str, size: usize) -> Kept {
        let stored = Stored {
            key: key.into(),
            url: String::new(),
            title: None,
            date: None,
            characters: size,
            text: String::new(),
            bytes: String::new(),
        };
        let packed = vec![0; size].into();
        Kept { stored, packed }
    }

    fn keys(documents: &Documents, client: &str) -> Vec<String> {
        let kept = documents.of(client).into_iter();
        kept.map(|kept| kept.stored.key).collect()
    }

    #[test]
    fn a_full_client_loses_what_it_used_longest_ago() {
        let mut documents = within(Limits {
            characters_each: 25,
            ..Limits::default()
        });
        for key in ["a", "b", "b", "b"] {
            documents.keep("one", document(key, 10));
        }
        documents.touch("one", &["a"]);
        documents.keep("one", document("c", 10));
        assert_eq!(keys(&documents, "one"), ["a", "c"]);
        assert!(documents.notice("one", &[]).contains("newer documents: b."));
        assert_eq!(documents.notice("one", &["a"]), "");
        assert!(documents.notice("one", &["b"]).contains(": b."));
        documents.keep("one", document("huge", 99));
        assert_eq!(keys(&documents, "one"), ["huge"]);
    }

    #[test]
    fn a_full_server_takes_from_the_quietest_client() {
        let mut documents = within(Limits {
            bytes_in_all: 25_000,
            clients: 3,
            ..Limits::default()
        });
        documents.keep("one", document("a", 10_000));
        documents.keep("two", document("b", 10_000));
        documents.touch("one", &[]);
        documents.keep("three", document("c", 10_000));
        assert_eq!(keys(&documents, "one"), ["a"]);
        assert!(documents.notice("two", &[]).contains("was full: b."));
        for client in 0..20 {
            documents.keep(&client.to_string(), document("d", 1));
        }
        assert_eq!(documents.clients.len(), 6);
        assert_eq!(keys(&documents, "17"), ["d"]);
        assert!(documents.notice("16", &[]).contains("was full: d."));
    }

    #[test]
    fn an_idle_client_is_told_what_it_lost() {
        let mut documents = Documents::default();
        documents.keep("one", document("a", 1));
        documents.drop_idle(Instant::now() + Duration::from_secs(3600));
        assert_eq!(keys(&documents, "one"), ["a"]);
        documents.drop_idle(Instant::now() + Duration::from_secs(3 * 3600));
        assert!(documents.of("one").is_empty());
        assert!(documents.notice("one", &[]).contains("without a call: a."));
    }
}
