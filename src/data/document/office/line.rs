//! Joins runs of text into a line, so that raised or struck text never fuses with a figure.

use crate::data::document::block::{push_clean, raised};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Effect {
    #[default]
    None,
    Raised,
    Struck,
}

#[derive(Default)]
pub struct Line {
    text: String,
    /// The last runs, which share `effect`. Editors split runs anywhere, even within `(1)`.
    pending: String,
    effect: Effect,
}

impl Line {
    pub fn push(&mut self, text: &str, effect: Effect) {
        if effect != self.effect {
            self.flush();
            self.effect = effect;
        }
        self.pending.push_str(text);
    }

    pub fn finish(mut self) -> String {
        self.flush();
        self.text.truncate(self.text.trim_end().len());
        self.text
    }

    fn flush(&mut self) {
        let pending = std::mem::take(&mut self.pending);
        let written = match self.effect {
            Effect::Raised => raised(&pending),
            Effect::Struck if !pending.trim().is_empty() => format!(" ~~{}~~ ", pending.trim()),
            _ => pending,
        };
        push_clean(&mut self.text, &written);
    }
}

/// `text` on one line, without invisible characters.
pub fn clean(text: &str) -> String {
    let mut line = Line::default();
    line.push(text, Effect::None);
    line.finish()
}
