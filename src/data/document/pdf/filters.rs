//! Decodes a PDF's stream within a limit. The PDF library has none, so it is handed one filter at a
//! time, and only when the result is known to fit.

use std::borrow::Cow;
use std::io::Read;

use hayro_interpret::hayro_syntax::object::{Dict, FromBytes, Name, Object, Stream};

use crate::data::document::{ReadError, limits};

/// The most bytes that one byte can decode to.
const FLATE_RATIO: usize = 1_032;
const LZW_RATIO: usize = 2_800;
/// How much may be decoded before its size is known.
pub const UNMEASURED_BYTES: usize = 64 << 20;
/// A predictor takes room for a whole row, however short the stream is.
const MOST_COLUMNS: usize = 1_000_000;

/// What the library would decode `stream` to. An image, or a stream too damaged to read, is empty.
pub fn decode<'a>(stream: &Stream<'a>) -> Result<Cow<'a, [u8]>, ReadError> {
    let mut data = stream.raw_data();
    let parameters = listed(stream.dict(), "DP", "DecodeParms");
    for (index, filter) in listed(stream.dict(), "F", "Filter").iter().enumerate() {
        let Object::Name(name) = filter else { continue };
        let settings = match parameters.get(index) {
            Some(Object::Dict(parameters)) => settings(parameters)?,
            _ => String::new(),
        };
        data = Cow::Owned(match &**name {
            b"FlateDecode" | b"Fl" => flate(&data, &settings)?,
            b"LZWDecode" | b"LZW" => in_steps("LZW", LZW_RATIO, &data, &settings)?,
            b"RunLengthDecode" | b"RL" => {
                limits::check_size(run_length_size(&data))?;
                apply("RL", &data, "")
            }
            b"ASCII85Decode" | b"A85" => {
                // A `z` stands for four bytes.
                limits::check_size(data.len() + 3 * memchr::memchr_iter(b'z', &data).count())?;
                apply("A85", &data, "")
            }
            b"ASCIIHexDecode" | b"AHx" => apply("AHx", &data, ""),
            b"DCTDecode" | b"DCT" | b"JPXDecode" | b"JBIG2Decode" | b"CCITTFaxDecode" | b"CCF" => {
                return Ok(Cow::default());
            }
            _ => continue,
        });
    }
    Ok(data)
}

/// The most that `stream` can decode to, if it is of the usual kind, for which that is known.
pub fn largest_size(stream: &Stream) -> Option<usize> {
    let dict = stream.dict();
    let is_usual = dict.get::<Name>("Filter").as_deref() == Some(b"FlateDecode")
        && !["F", "DP", "DecodeParms"]
            .iter()
            .any(|key| dict.contains_key(key));
    is_usual.then(|| stream.raw_data().len().saturating_mul(FLATE_RATIO))
}

/// An entry that is one value or a list of them, under its short key or its long one.
fn listed<'a>(dict: &Dict<'a>, short: &str, long: &str) -> Vec<Object<'a>> {
    for key in [short, long] {
        match dict.get::<Object>(key) {
            Some(Object::Array(list)) => return list.iter().take(limits::PARTS).collect(),
            Some(one @ (Object::Name(_) | Object::Dict(_))) => return vec![one],
            _ => {}
        }
    }
    Vec::new()
}

/// A filter's parameters, written out without references to other objects.
fn settings(parameters: &Dict) -> Result<String, ReadError> {
    let columns = parameters.get("Columns").unwrap_or(1);
    limits::check(columns, MOST_COLUMNS, "columns in a compressed stream")?;
    let mut settings = String::new();
    for key in [
        "Predictor",
        "Colors",
        "BitsPerComponent",
        "Columns",
        "EarlyChange",
    ] {
        if let Some(value) = parameters.get::<usize>(key) {
            settings.push_str(&format!("/{key} {value}"));
        }
    }
    Ok(settings)
}

fn flate(data: &[u8], settings: &str) -> Result<Vec<u8>, ReadError> {
    let mut plain = Vec::new();
    let mut decoder = flate2::bufread::ZlibDecoder::new(data).take(limits::BYTES as u64);
    let is_sound = decoder.read_to_end(&mut plain).is_ok();
    // Reading a byte more into `plain` would double its room.
    let excess = decoder.into_inner().read(&mut [0]).unwrap_or(0);
    limits::check_size(plain.len() + excess)?;
    match (is_sound, settings) {
        (true, "") => Ok(plain),
        (true, _) => Ok(apply("Fl", data, settings)),
        // The library reads on past damage, in a way that only it can measure.
        (false, _) => in_steps("Fl", FLATE_RATIO, data, settings),
    }
}

/// Decodes ever longer beginnings of `data`, so that no try can pass the limit by much.
fn in_steps(filter: &str, ratio: usize, data: &[u8], settings: &str) -> Result<Vec<u8>, ReadError> {
    let mut end = 0;
    let mut size = 0;
    loop {
        end += (limits::BYTES - size).max(UNMEASURED_BYTES) / ratio;
        let plain = apply(filter, &data[..end.min(data.len())], settings);
        size = plain.len();
        limits::check_size(size)?;
        if end >= data.len() {
            return Ok(plain);
        }
    }
}

fn run_length_size(data: &[u8]) -> usize {
    let mut size = 0;
    let mut at = 0;
    while let Some(code) = data.get(at).map(|code| usize::from(*code)) {
        match code {
            128 => break,
            0..128 => {
                size += code + 1;
                at += code + 2;
            }
            _ => {
                size += 257 - code;
                at += 2;
            }
        }
    }
    size
}

/// Has the library apply one filter.
fn apply(filter: &str, data: &[u8], settings: &str) -> Vec<u8> {
    let length = data.len();
    let head = format!("<</Length {length}/Filter/{filter}/DecodeParms<<{settings}>>>>stream\n");
    let object = [head.as_bytes(), data, b"\nendstream"].concat();
    let decoded = Stream::from_bytes(&object).and_then(|stream| stream.decoded_data().ok());
    decoded.unwrap_or_default().into_owned()
}
