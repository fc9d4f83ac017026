//! Chooses the headings for an outline that has no room for all of them.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::headings::{MINOR, STATEMENT, find_word, is_capitals, is_discussion, is_statement};

/// How many times its length a subsection of MD&A counts for, since most questions lead there.
const DISCUSSION_WEIGHT: usize = 4;
/// The subjects that the SEC requires of MD&A.
const DISCUSSION_SUBJECTS: [&str; 3] =
    ["results of operations", "liquidity", "critical accounting"];
/// A minor heading that stands this often, such as "Revenues", says little about where one is.
const OFTEN: usize = 3;

pub struct Heading<'a> {
    pub byte: usize,
    pub level: usize,
    pub title: &'a str,
}

impl Heading<'_> {
    /// Its level, where a minor heading in capitals stands above one that is not.
    fn depth(&self) -> usize {
        2 * self.level + usize::from(self.level >= MINOR && !is_capitals(self.title))
    }
}

/// From the least important to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    Repeated,
    Minor,
    DiscussionSubject,
    Major,
    Statement,
}

/// At most `most` of the headings of a text of `length` bytes, in their order.
pub fn most_important<'a>(
    headings: &'a [Heading],
    length: usize,
    most: usize,
) -> Vec<&'a Heading<'a>> {
    let mut counts: HashMap<&str, usize> = HashMap::default();
    for heading in headings {
        *counts.entry(heading.title).or_default() += 1;
    }
    let mut ranked = Vec::new();
    let mut is_in_discussion = false;
    for (index, (heading, size)) in headings.iter().zip(sizes(headings, length)).enumerate() {
        if heading.level < MINOR {
            is_in_discussion = is_discussion(heading.title);
        }
        let class = class(heading, counts[heading.title], is_in_discussion);
        let weight = if is_in_discussion {
            DISCUSSION_WEIGHT
        } else {
            1
        };
        // Among sections of about one size, every second or fourth is kept, so that no part of the
        // document goes without.
        let rough_size = ((size * weight) as u128).pow(2).checked_ilog2();
        ranked.push((Reverse((class, rough_size)), index.reverse_bits(), index));
    }
    ranked.sort_unstable();
    ranked.truncate(most);
    ranked.sort_unstable_by_key(|(_, _, index)| *index);
    ranked
        .iter()
        .map(|(_, _, index)| &headings[*index])
        .collect()
}

fn class(heading: &Heading, count: usize, is_in_discussion: bool) -> Class {
    let is_subject = |subject: &&str| find_word(heading.title, subject).is_some();
    if heading.level == STATEMENT && is_statement(heading.title) {
        Class::Statement
    } else if heading.level < MINOR {
        Class::Major
    } else if count >= OFTEN {
        Class::Repeated
    } else if is_in_discussion && DISCUSSION_SUBJECTS.iter().any(is_subject) {
        Class::DiscussionSubject
    } else {
        Class::Minor
    }
}

/// The bytes in each heading's section, with its subsections.
fn sizes(headings: &[Heading], length: usize) -> Vec<usize> {
    let mut sizes = vec![0; headings.len()];
    // The depths and indices of the later headings that could end a section, nearest last.
    let mut later: Vec<(usize, usize)> = Vec::new();
    for (index, heading) in headings.iter().enumerate().rev() {
        let depth = heading.depth();
        while later.pop_if(|(other, _)| *other > depth).is_some() {}
        let next = later.last().copied();
        sizes[index] = next.map_or(length, |(_, next)| headings[next].byte) - heading.byte;
        // A heading straight above another in the same type is that of a larger section.
        let line = heading.level + heading.title.len() + " \n\n".len();
        if sizes[index] == line && next == Some((depth, index + 1)) && heading.level >= MINOR {
            sizes[index] = (2 * sizes[index + 1]).min(length);
        }
        later.push((depth, index));
    }
    sizes
}
