//! Refuses the small things in a PDF for which the library would take vast memory or stack.

use hayro_interpret::hayro_syntax::content::UntypedIter;
use hayro_interpret::hayro_syntax::object::{Array, Dict, Name, Object, Stream};

use super::filters;
use crate::data::document::{ReadError, limits};

/// Fewer bytes of instructions than this cannot pass the limits on them.
const SHORT_INSTRUCTIONS: usize = 1 << 20;
/// Of one colour space or function, with all that it refers to.
const MOST_COLOUR_DEPTH: usize = 32;
const MOST_COLOUR_PARTS: usize = 10_000;
const MOST_FUNCTION_BYTES: usize = 8 << 20;

/// The library gathers a whole string or path before it shows any of it.
pub fn check_instructions(content: &[u8]) -> Result<(), ReadError> {
    if content.len() < SHORT_INSTRUCTIONS {
        return Ok(());
    }
    let mut instructions = UntypedIter::new(content);
    let mut segments = 0;
    while let Some(instruction) = instructions.next() {
        let operator: &[u8] = instruction.operator;
        match operator {
            b"m" | b"l" | b"c" | b"v" | b"y" | b"h" | b"re" => segments += 1,
            b"n" | b"f" | b"F" | b"f*" | b"S" | b"s" | b"B" | b"B*" | b"b" | b"b*" => segments = 0,
            b"Tj" | b"TJ" | b"'" | b"\"" => {
                let length = instruction.operands().map(text_length).sum();
                limits::check(length, limits::PDF_PAGE_GLYPHS, "characters on a page")?;
            }
            _ => {}
        }
        limits::check(segments, limits::PDF_POINTS, "points in a drawing")?;
    }
    Ok(())
}

fn text_length(operand: &Object) -> usize {
    match operand {
        Object::String(text) => text.as_bytes().len(),
        Object::Array(parts) => parts.data().len(),
        _ => 0,
    }
}

/// A shading's mesh may pack a point into two bits.
pub fn check_mesh(dict: &Dict, bytes: usize) -> Result<(), ReadError> {
    match dict.get::<usize>("BitsPerCoordinate") {
        Some(bits) => limits::check(
            bytes * 4 / bits.max(1),
            limits::PDF_POINTS,
            "points in a drawing",
        ),
        None => Ok(()),
    }
}

/// About how many widths a font lists. The library stores one for each code of a range.
pub fn width_count(font: &Dict) -> usize {
    let mut count = 0_usize;
    for (key, numbers_in_range) in [("W", 3), ("W2", 5)] {
        let Some(widths) = font.get::<Array>(key) else {
            continue;
        };
        let mut range = Vec::new();
        for entry in widths.iter::<Object>() {
            match entry {
                Object::Number(number) => range.push(number.as_f64()),
                Object::Array(listed) => {
                    count = count.saturating_add(listed.data().len() / 2);
                    range.clear();
                }
                _ => break,
            }
            if range.len() == numbers_in_range {
                count = count.saturating_add((range[1] - range[0]) as usize);
                range.clear();
            }
        }
    }
    count
}

/// The library builds a colour space or a function by recursion, anew for each mention of a part.
pub fn check_colours(object: &Object) -> Result<(), ReadError> {
    let is_recursive = match object {
        Object::Array(array) => matches!(
            array.iter::<Name>().next().as_deref(),
            Some(b"ICCBased" | b"Indexed" | b"I" | b"Separation" | b"DeviceN" | b"Pattern")
        ),
        Object::Dict(dict) => dict.contains_key("FunctionType"),
        Object::Stream(stream) => stream.dict().contains_key("FunctionType"),
        _ => false,
    };
    if is_recursive {
        Colours::default().add(object, 0)?;
    }
    Ok(())
}

#[derive(Default)]
struct Colours {
    parts: usize,
    function_bytes: usize,
}

impl Colours {
    fn add(&mut self, object: &Object, depth: usize) -> Result<(), ReadError> {
        self.parts += 1;
        limits::check(
            depth,
            MOST_COLOUR_DEPTH,
            "colour definitions inside one another",
        )?;
        limits::check(
            self.parts,
            MOST_COLOUR_PARTS,
            "parts in a colour definition",
        )?;
        let dict = match object {
            Object::Array(array) => {
                for part in array.iter::<Object>() {
                    self.add(&part, depth + 1)?;
                }
                return Ok(());
            }
            Object::Dict(dict) => dict,
            Object::Stream(stream) => {
                self.add_function(stream)?;
                stream.dict()
            }
            _ => return Ok(()),
        };
        for key in ["Alternate", "Functions"] {
            if let Some(part) = dict.get::<Object>(key) {
                self.add(&part, depth + 1)?;
            }
        }
        Ok(())
    }

    fn add_function(&mut self, stream: &Stream) -> Result<(), ReadError> {
        const PROGRAM: u8 = 4;
        let Some(kind) = stream.dict().get::<u8>("FunctionType") else {
            return Ok(());
        };
        let decoded = filters::decode(stream)?;
        self.function_bytes += decoded.len();
        if kind == PROGRAM {
            self.parts += memchr::memchr_iter(b'{', &decoded).count();
        }
        limits::check(
            self.parts,
            MOST_COLOUR_PARTS,
            "parts in a colour definition",
        )?;
        limits::check(
            self.function_bytes,
            MOST_FUNCTION_BYTES,
            "bytes in a colour definition",
        )
    }
}
