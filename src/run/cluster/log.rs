//! A subject that only whoever has read its last message can add to.

use std::sync::Arc;

use async_nats::jetstream::context::PublishErrorKind;
use async_nats::jetstream::message::{PublishMessage, StreamMessage};
use async_nats::jetstream::stream::{LastRawMessageErrorKind, Stream};
use bytes::Bytes;

use super::bus::{Bus, with_retries};
use crate::base::error::Fault;
use crate::store::Event;

pub async fn last(stream: &Stream, subject: &str) -> Result<Option<StreamMessage>, Fault> {
    let get = || async {
        match stream.get_last_raw_message_by_subject(subject).await {
            Err(error) if error.kind() == LastRawMessageErrorKind::NoMessageFound => Ok(None),
            found => found.map(Some),
        }
    };
    with_retries(get).await
}

/// Publishes after the message numbered `after` (0 for none), and gives the new number. `None` if
/// another came first.
pub async fn append(
    bus: &Bus,
    stream: &Stream,
    subject: &str,
    after: u64,
    payload: Bytes,
) -> Result<Option<u64>, Fault> {
    let publish = || async {
        let message = PublishMessage::build()
            .payload(payload.clone())
            .expected_last_subject_sequence(after);
        match bus
            .jetstream
            .send_publish(subject.to_owned(), message)
            .await?
            .await
        {
            Err(error) if error.kind() == PublishErrorKind::WrongLastSequence => Ok(None),
            stored => stored.map(|stored| Some(stored.sequence)),
        }
    };
    match with_retries(publish).await? {
        // An earlier attempt may have been stored, with only its acknowledgement lost.
        None => Ok(last(stream, subject)
            .await?
            .filter(|message| message.payload == payload)
            .map(|message| message.sequence)),
        stored => Ok(stored),
    }
}

/// An episode's events.
pub struct Log {
    pub bus: Arc<Bus>,
    pub run: String,
    pub subject: String,
    /// The stream's number for the last message read or written.
    position: u64,
}

impl Log {
    pub fn new(bus: Arc<Bus>, run: String, id: crate::store::EpisodeId) -> Self {
        Self {
            subject: super::subject("events", &run, id),
            bus,
            run,
            position: 0,
        }
    }

    /// The events since the last call.
    pub async fn read(&mut self) -> Result<Vec<Event>, Fault> {
        let latest = last(&self.bus.events, &self.subject).await?;
        let end = latest.map_or(0, |message| message.sequence);
        let mut events = Vec::new();
        while self.position < end {
            let message = with_retries(|| {
                self.bus
                    .events
                    .get_first_raw_message_by_subject(&self.subject, self.position + 1)
            })
            .await?;
            events.push(self.bus.unpack(&self.run, &message.payload).await?);
            self.position = message.sequence;
        }
        Ok(events)
    }

    /// False if somebody else has written since we read: the episode is theirs now.
    pub async fn write(&mut self, event: &Event) -> Result<bool, Fault> {
        let bus = &self.bus;
        let payload = bus.pack(&self.run, event).await?;
        let stored = append(bus, &bus.events, &self.subject, self.position, payload).await?;
        if let Some(position) = stored {
            self.position = position;
        }
        Ok(stored.is_some())
    }

    pub async fn clear(&mut self) -> Result<(), Fault> {
        self.position = 0;
        with_retries(|| self.bus.events.purge().filter(&self.subject).into_future())
            .await
            .map(drop)
    }
}
