//! Server-sent events, read in time that is linear in their length.

use bytes::Bytes;
use futures::{Stream, StreamExt, stream};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The data of each event in `chunks`. Comments and other fields are passed over.
pub fn events(
    chunks: impl Stream<Item = Result<Bytes, String>>,
) -> impl Stream<Item = Result<String, String>> {
    // Some servers leave out the blank line after their last event.
    let blank_line = stream::iter([Ok(Bytes::from_static(b"\n\n\n"))]);
    let mut parser = Parser::default();
    chunks.chain(blank_line).flat_map(move |chunk| {
        stream::iter(match chunk {
            Ok(chunk) => parser.read(&chunk),
            Err(cause) => vec![Err(cause)],
        })
    })
}

#[derive(Default)]
struct Parser {
    /// The line that has not ended yet.
    line: Vec<u8>,
    /// The event's data so far, with a line feed after each line.
    data: Vec<u8>,
    /// The last byte was a carriage return, so a line feed belongs to it.
    after_return: bool,
}

impl Parser {
    /// The events that `chunk` completes.
    fn read(&mut self, mut chunk: &[u8]) -> Vec<Result<String, String>> {
        let mut events = Vec::new();
        while let Some(end) = memchr::memchr2(b'\n', b'\r', chunk) {
            let completes_return = self.after_return && chunk[0] == b'\n';
            if !completes_return {
                self.line.extend_from_slice(&chunk[..end]);
                events.extend(self.end_line());
            }
            self.after_return = chunk[end] == b'\r';
            chunk = &chunk[end + 1..];
        }
        self.after_return &= chunk.is_empty();
        self.line.extend_from_slice(chunk);
        events
    }

    fn end_line(&mut self) -> Option<Result<String, String>> {
        let line = std::mem::take(&mut self.line);
        let line = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&line);
        if let Some(value) = line.strip_prefix(b"data:") {
            self.data
                .extend_from_slice(value.strip_prefix(b" ").unwrap_or(value));
            self.data.push(b'\n');
        }
        if !line.is_empty() {
            return None;
        }
        self.data.pop()?;
        let data = String::from_utf8(std::mem::take(&mut self.data));
        Some(data.map_err(|_| "the stream is garbled".to_owned()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn events_are_the_same_however_the_stream_is_cut() {
        let text = "\u{feff}data: é\r\n\r\n: comment\n\nevent: ping\n\nid: 1\rdata:a\r\ndata:  b\r\r\
                    data:\n\ndata: last\r";
        for size in 1..=text.len() {
            let chunks = text.as_bytes().chunks(size);
            let chunks = stream::iter(chunks.map(|chunk| Ok(Bytes::from_static(chunk))));
            let read: Vec<String> = events(chunks).map(Result::unwrap).collect().await;
            assert_eq!(read, ["é", "a\n b", "", "last"], "{size}");
        }
    }
}
