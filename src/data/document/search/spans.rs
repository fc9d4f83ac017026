//! Finds the words of a text: its runs of letters and digits.

use std::ops::Range;

/// Runs of letters and digits with this many bytes are no words, and are not indexed.
pub const WORD_LIMIT: usize = 40;
/// How many bytes are looked at together, one to each bit of a `u64`.
const BLOCK: usize = 64;

/// Where each word of a text is.
pub struct Spans<'a> {
    text: &'a str,
    /// Where the block of bytes after the present one starts.
    next_block: usize,
    /// A bit for each byte of the present block at which a word starts or ends, and that is not
    /// yet passed.
    edges: u64,
    /// The last byte of the present block is in a word.
    ends_in_word: bool,
}

impl<'a> Spans<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            next_block: 0,
            edges: 0,
            ends_in_word: false,
        }
    }

    #[inline(always)]
    fn next_edge(&mut self) -> Option<usize> {
        while self.edges == 0 {
            if self.next_block > self.text.len() {
                return None;
            }
            let in_word = word_bytes(self.text, self.next_block);
            self.edges = in_word ^ (in_word << 1 | u64::from(self.ends_in_word));
            self.ends_in_word = in_word >> (BLOCK - 1) == 1;
            self.next_block += BLOCK;
        }
        let edge = self.next_block - BLOCK + self.edges.trailing_zeros() as usize;
        self.edges &= self.edges - 1;
        Some(edge)
    }
}

impl Iterator for Spans<'_> {
    type Item = Range<usize>;

    #[inline(always)]
    fn next(&mut self) -> Option<Range<usize>> {
        loop {
            let span = self.next_edge()?..self.next_edge()?;
            if span.len() < WORD_LIMIT {
                return Some(span);
            }
        }
    }
}

/// A bit for each byte of the block at `start` that is part of a letter or a digit.
fn word_bytes(text: &str, start: usize) -> u64 {
    let end = text.len().min(start + BLOCK);
    let mut block = [0_u8; BLOCK];
    block[..end - start].copy_from_slice(&text.as_bytes()[start..end]);
    let mut in_word = bits(&block, |byte| byte.is_ascii_alphanumeric());
    let mut others = bits(&block, |byte| !byte.is_ascii());
    while others != 0 {
        let at = others.trailing_zeros();
        let character = &text[text.floor_char_boundary(start + at as usize)..];
        in_word |= u64::from(character.starts_with(char::is_alphanumeric)) << at;
        others &= others - 1;
    }
    in_word
}

/// A bit for each byte that passes `test`. It has no branches, since it sees all of a filing.
#[inline(always)]
fn bits(block: &[u8; BLOCK], test: impl Fn(u8) -> bool) -> u64 {
    /// Multiplying by this gathers the lowest bits of eight bytes in the highest byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let mut passes = [0_u8; BLOCK];
    for (passed, byte) in passes.iter_mut().zip(block) {
        *passed = test(*byte).into();
    }
    let mut bits = [0_u8; BLOCK / 8];
    for (bits, eight) in bits.iter_mut().zip(passes.as_chunks().0) {
        *bits = (u64::from_le_bytes(*eight).wrapping_mul(GATHER) >> 56) as u8;
    }
    u64::from_le_bytes(bits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_found_alike_at_every_place_in_a_block() {
        let sample = format!("Société—1,204 a’b 東京 {} end", "x".repeat(WORD_LIMIT));
        for place in 0..2 * BLOCK {
            let text = " ".repeat(place) + &sample;
            let words: Vec<_> = Spans::new(&text).map(|span| &text[span]).collect();
            assert_eq!(words, ["Société", "1", "204", "a", "b", "東京", "end"]);
        }
        assert_eq!(Spans::new("").next(), None);
    }
}
