//! The numbers of list items and notes.

/// The levels that a list may have.
pub const LEVELS: usize = 9;
/// Larger numbers are written in digits.
const MOST_IN_LETTERS: u32 = 3_999;

/// `number` in a style as Word or PowerPoint names it, such as `lowerRoman` or `alphaUcPeriod`.
pub fn numeral(number: u32, style: &str) -> String {
    let is = |names: [&str; 2]| {
        (1..=MOST_IN_LETTERS).contains(&number) && names.iter().any(|name| style.contains(name))
    };
    let text = if is(["Roman", "roman"]) {
        roman(number)
    } else if is(["Letter", "alpha"]) {
        let letter = char::from(b'a' + ((number - 1) % 26) as u8);
        letter.to_string().repeat(number.div_ceil(26) as usize)
    } else if style == "decimalZero" {
        format!("{number:02}")
    } else {
        number.to_string()
    };
    if style.starts_with("upper") || style.contains("Uc") {
        text.to_uppercase()
    } else {
        text
    }
}

fn roman(mut number: u32) -> String {
    let values = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1];
    let signs = "m cm d cd c xc l xl x ix v iv i".split(' ');
    let mut text = String::new();
    for (value, sign) in values.into_iter().zip(signs) {
        text.push_str(&sign.repeat((number / value) as usize));
        number %= value;
    }
    text
}

/// The last number at each level of one list.
#[derive(Default)]
pub struct Counters(pub [Option<u32>; LEVELS]);

impl Counters {
    /// Counts an item, after which the deeper levels start again.
    pub fn next(&mut self, level: usize, start: u32) -> u32 {
        let number = self.0[level].map_or(start, |last| last.saturating_add(1));
        self.restart(level);
        self.0[level] = Some(number);
        number
    }

    pub fn restart(&mut self, level: usize) {
        self.0[level..].fill(None);
    }
}
