//! Opens a PDF, after measuring the streams that the library decodes to do so: those that list the
//! file's objects, and those that hold them.

use hayro_interpret::hayro_syntax::object::{Dict, FromBytes, Name, Object, Stream};
use hayro_interpret::hayro_syntax::reader::{Reader, ReaderExt};
use hayro_interpret::hayro_syntax::{LoadPdfError, Pdf};
use memchr::memmem;

use super::filters;
use crate::data::document::{ReadError, limits};

const OBJECT_STREAM: &[u8] = b"/ObjStm";

/// The file, and how many bytes its index decodes to.
pub fn open(bytes: &[u8]) -> Result<(Pdf, usize), ReadError> {
    let mut trailers: Vec<Dict> = after("trailer", bytes)
        .filter_map(Dict::from_bytes)
        .collect();
    let mut streams: Vec<Stream> = after("obj", bytes)
        .filter_map(Stream::from_bytes)
        .filter(is_index)
        .take(limits::PDF_OBJECTS)
        .collect();
    trailers.extend(streams.iter().map(|stream| stream.dict().clone()));
    let encrypted = trailers
        .iter()
        .rfind(|trailer| trailer.contains_key("Encrypt"));
    let mut size = Size::default();
    size.add_dictionaries(bytes)?;
    if streams
        .iter()
        .any(|stream| encrypted.is_some() || has_references(stream))
    {
        let copy = load(without_index(bytes, encrypted))?;
        for object in copy.objects() {
            if let Object::Stream(stream) = object
                && is_index(&stream)
            {
                size.add(&stream)?;
            }
        }
        // A list of objects is never encrypted, and the copy holds only the last of each number.
        streams.retain(|stream| encrypted.is_none() || stream.dict().contains_key("W"));
    }
    for stream in &streams {
        size.add(stream)?;
    }
    Ok((load(bytes.to_vec())?, size.bytes))
}

fn load(bytes: Vec<u8>) -> Result<Pdf, ReadError> {
    Pdf::new(bytes).map_err(|error| match error {
        LoadPdfError::Decryption(_) => {
            ReadError("the PDF needs a password; use a copy without one".into())
        }
        LoadPdfError::Invalid => ReadError("the PDF is damaged or incomplete".into()),
    })
}

/// The rest of the file from each dictionary that follows `keyword`.
fn after<'a>(keyword: &'static str, bytes: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
    memmem::find_iter(bytes, keyword).filter_map(move |at| {
        let mut reader = Reader::new_with(bytes, at + keyword.len());
        reader.skip_white_spaces_and_comments();
        reader.tail().filter(|rest| rest.starts_with(b"<<"))
    })
}

fn is_index(stream: &Stream) -> bool {
    let dict = stream.dict();
    dict.contains_key("First")
        || (dict.contains_key("W") && dict.contains_key("Size"))
        || dict.get::<Name>("Type").as_deref() == Some(b"ObjStm")
}

/// Whether a stream of objects cannot be decoded without other objects.
fn has_references(stream: &Stream) -> bool {
    let dict = stream.dict();
    !dict.contains_key("W")
        && dict
            .data()
            .windows(2)
            .any(|pair| pair[0].is_ascii_whitespace() && pair[1] == b'R')
}

/// A copy that the library opens by scanning it, and so can decrypt without decoding anything. It
/// has a catalogue of its own, and no stream in it is marked as holding objects.
fn without_index(bytes: &[u8], encrypted: Option<&Dict>) -> Vec<u8> {
    let mut copy = bytes.to_vec();
    for at in memmem::find_iter(bytes, OBJECT_STREAM) {
        copy[at + 1] = b'_';
    }
    copy.extend(
        b"\n99999998 0 obj <</Type/Catalog/Pages 99999999 0 R>> endobj\n\
        99999999 0 obj <</Type/Pages/Kids[<</Type/Page>>]>> endobj\ntrailer\n",
    );
    let entries = encrypted.and_then(|trailer| trailer.data().strip_suffix(b">>"));
    copy.extend(entries.unwrap_or(b"<<"));
    copy.extend(b"\n/Root 99999998 0 R>>\nstartxref\nnone");
    copy
}

#[derive(Default)]
struct Size {
    bytes: usize,
    listed_objects: usize,
    dictionaries: usize,
}

impl Size {
    fn add(&mut self, stream: &Stream) -> Result<(), ReadError> {
        let decoded = filters::decode(stream)?;
        self.bytes += decoded.len();
        limits::check_size(self.bytes)?;
        if let Some([kind, place, version]) = stream.dict().get::<[u8; 3]>("W") {
            let entry_bytes = usize::from(kind.min(1)) + usize::from(place) + usize::from(version);
            self.listed_objects += decoded.len() / entry_bytes.max(1);
        }
        limits::check(self.listed_objects, limits::PDF_OBJECTS, "objects")?;
        limits::check(
            stream.dict().get("N").unwrap_or(0),
            limits::PDF_OBJECTS,
            "objects",
        )?;
        self.add_dictionaries(&decoded)
    }

    /// Each may be a page, and the library takes room for all pages before they can be counted.
    fn add_dictionaries(&mut self, bytes: &[u8]) -> Result<(), ReadError> {
        self.dictionaries += memmem::find_iter(bytes, "<<").count();
        limits::check(self.dictionaries, limits::PDF_OBJECTS, "objects")
    }
}
