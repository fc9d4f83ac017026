//! Decides which paragraphs are headings, by what stands around them.

use super::entry::{Entry, title_in};
use super::is_discussion;
use super::label::{Label, split_label};
use super::line::{
    Headings, Kind, could_be_plain, could_be_title, ends_with_page, is_capitals, split_run_in,
};
use super::statements::{ends_in_linking_word, find_word};
use crate::data::document::block::{BULLETS, Block, Paragraph};
use crate::data::document::running_lines::{MARGIN, Running, is_break, running_lines};

/// How many blocks away a title's table, or the next line of a list of titles, may be.
const NEAR: usize = 4;

/// The blocks without running headers and footers, and with every heading as a [`Block::Heading`].
pub fn mark_headings(blocks: Vec<Block>) -> impl Iterator<Item = Block> {
    let mut entries = entries(blocks);
    find_candidates(&mut entries);
    unmark_contents(&mut entries);
    unmark_repeats(&mut entries);
    unmark_mentioned_statements(&mut entries);
    join_titles(&mut entries);
    mark_plain(&mut entries);
    entries
        .into_iter()
        .filter(|entry| !entry.is_left_out)
        .flat_map(Entry::into_blocks)
        .flatten()
}

fn entries(blocks: Vec<Block>) -> Vec<Entry> {
    let running = running_lines(&blocks);
    let mut entries = Vec::with_capacity(blocks.len());
    let mut top_end = 0;
    for (index, mut block) in blocks.into_iter().enumerate() {
        if is_break(&block) {
            top_end = index + 1 + MARGIN;
        }
        let entry = |block| Entry {
            block,
            kind: None,
            is_at_top: index < top_end,
            is_running: running[index] == Running::First,
            is_left_out: false,
        };
        if running[index] == Running::Repeat {
            continue;
        }
        if let Block::Paragraph(paragraph) = &mut block
            && let Some((heading, rest)) = split_run_in(&paragraph.text)
        {
            entries.push(entry(Block::Paragraph(Paragraph {
                text: heading.to_owned(),
                strong: true,
            })));
            paragraph.text = rest.to_owned();
        }
        entries.push(entry(block));
    }
    entries
}

fn find_candidates(entries: &mut [Entry]) {
    let mut headings = Headings::default();
    for index in 0..entries.len() {
        let entry = &entries[index];
        let kind = match &entry.block {
            Block::Table(table) => title_in(table).map(|_| Kind::Statement),
            _ if is_in_sentence(entries, index) => None,
            _ => headings.kind(entry.text(), entry.is_strong()),
        };
        entries[index].kind = kind.filter(|kind| *kind != Kind::Minor || !entry.is_running);
    }
}

/// A reference to a note or an Item may happen to start a printed line.
fn is_in_sentence(entries: &[Entry], index: usize) -> bool {
    let entry = &entries[index];
    let Some(before) = entries[..index]
        .last()
        .filter(|before| before.kind.is_none())
    else {
        return false;
    };
    let goes_on = || {
        let after = entries.get(index + 1).map_or("", Entry::text);
        after.starts_with(char::is_lowercase) && !is_capitals(entry.text())
    };
    !entry.is_strong()
        && (ends_in_linking_word(before.text()) || (before.breaks_off() && goes_on()))
}

/// A line of the contents looks like a heading where it has lost its page number, or has none.
fn unmark_contents(entries: &mut [Entry]) {
    for index in 0..entries.len() {
        let Some(Kind::Labelled(label)) = entries[index].kind else {
            continue;
        };
        let is_note = |label| matches!(label, Label::Note(..));
        let is_alike = |text: &str| {
            split_label(text).is_some_and(|(other, _)| is_note(other) == is_note(label))
        };
        let is_listed_row = |row: &Vec<String>| {
            let mut cells = row.iter().filter(|cell| !cell.is_empty());
            cells.next().is_some_and(|first| is_alike(first))
                && cells
                    .next_back()
                    .is_some_and(|last| last.parse::<u8>().is_ok())
        };
        let is_bare = entries[index].is_bare_label() && !entries[index].is_strong();
        let lists = |entry: &Entry| match &entry.block {
            Block::Table(table) => table.rows.iter().any(is_listed_row),
            _ => {
                entry.kind.is_none()
                    && (is_bare || is_alike(entry.text()))
                    && ends_with_page(entry.text())
            }
        };
        let mut after = entries[index + 1..]
            .iter()
            .take(NEAR)
            .take_while(|entry| !entry.is_prose());
        if after.any(lists) {
            entries[index].kind = None;
        }
    }
}

/// A heading of the section that is already open is a running header, however short the section.
fn unmark_repeats(entries: &mut [Entry]) {
    // For Parts, Items, notes and the rest, the index of the last heading.
    let mut open: [Option<usize>; 4] = [None; 4];
    let mut page_start = 0;
    for index in 0..entries.len() {
        let slot = match entries[index].kind {
            Some(Kind::Labelled(Label::Part(_))) => 0,
            Some(Kind::Labelled(Label::Item(..))) => 1,
            Some(Kind::Notes) => 2,
            Some(Kind::Labelled(Label::Note(..)) | Kind::Statement) => 3,
            _ if is_break(&entries[index].block) => {
                page_start = index;
                continue;
            }
            _ => continue,
        };
        match open[slot].filter(|last| entries[index].repeats(&entries[*last])) {
            // A page's header may name a section that starts only further down.
            Some(last)
                if slot == 1
                    && entries[last].is_at_top
                    && !entries[index].is_bare_label()
                    && (last > page_start || entries[last].is_bare_label()) =>
            {
                entries[last].unmark();
            }
            Some(_) => {
                entries[index].unmark();
                continue;
            }
            None => open[slot..].fill(None),
        }
        open[slot] = Some(index);
    }
}

/// A statement's name also stands in lists, and heads remarks on it in a note or in MD&A.
fn unmark_mentioned_statements(entries: &mut [Entry]) {
    let majors: Vec<usize> = (0..entries.len())
        .filter(|index| entries[*index].is_major())
        .collect();
    let is_statement = |index: &usize| entries[*index].kind == Some(Kind::Statement);
    let mut mentions = Vec::new();
    let mut section: Option<&Entry> = None;
    let mut rest = &majors[..];
    while let Some(&first) = rest.first() {
        let (run, after) =
            rest.split_at(rest.iter().take_while(|index| is_statement(index)).count());
        let Some(&last) = run.last() else {
            section = Some(&entries[first]);
            rest = &rest[1..];
            continue;
        };
        let next = after.first().copied();
        if is_inside(section, next.and_then(|next| entries[next].kind)) {
            mentions.extend(run);
        } else {
            if !holds_statements(section, next.and_then(|next| entries[next].kind)) {
                mentions.extend(run.iter().filter(|index| entries[**index].is_table()));
            }
            let ends = rest[1..].iter();
            let listed = run
                .iter()
                .zip(ends)
                .filter(|(start, end)| run.len() > 1 && is_list(&entries[**start..**end]));
            mentions.extend(listed.map(|(start, _)| *start));
            if mentions.last() == Some(&last) {
                mentions.extend(next.filter(|next| entries[*next].kind == Some(Kind::Notes)));
            }
        }
        rest = after;
    }
    for index in mentions {
        let entry = &mut entries[index];
        entry.kind = entry.is_strong().then_some(Kind::Minor);
    }
}

/// Whether what stands between `section`'s heading and the next is still a note, or MD&A.
fn is_inside(section: Option<&Entry>, next: Option<Kind>) -> bool {
    match (section.and_then(|section| section.kind), next) {
        (_, Some(Kind::Notes | Kind::Labelled(Label::Note(1, _)))) => false,
        (Some(Kind::Labelled(Label::Note(..))), Some(Kind::Labelled(Label::Note(..)))) => true,
        (_, Some(Kind::Labelled(_))) => {
            section.is_some_and(|section| is_discussion(section.text()))
        }
        _ => false,
    }
}

/// Whether the statements themselves are to be expected there, and not extracts from them.
fn holds_statements(section: Option<&Entry>, next: Option<Kind>) -> bool {
    matches!(next, Some(Kind::Notes | Kind::Labelled(Label::Note(1, _))))
        || section.is_none_or(|section| match section.kind {
            Some(Kind::Labelled(Label::Item(..))) => {
                find_word(section.text(), "statements").is_some()
            }
            kind => kind == Some(Kind::Report),
        })
}

/// Whether a statement's section is too short and bare to be more than a line of a list.
fn is_list(section: &[Entry]) -> bool {
    section.len() < NEAR
        && !section
            .iter()
            .any(|entry| entry.is_table() || entry.is_prose())
}

/// Joins a label that stands alone, such as "NOTE 3", with the title below it.
fn join_titles(entries: &mut [Entry]) {
    for index in 1..entries.len() {
        let [label, title] = &mut entries[index - 1..=index] else {
            continue;
        };
        if matches!(
            label.kind,
            Some(Kind::Labelled(Label::Item(..) | Label::Note(..)))
        ) && label.is_bare_label()
            && could_be_title(title.text(), title.is_strong())
            && let Block::Paragraph(Paragraph { text, .. }) | Block::Heading(_, text) =
                &mut label.block
        {
            text.extend([" ", title.text()]);
            title.is_left_out = true;
        }
    }
}

/// Marks the titles that only their wording and the text below set apart, as in most PDFs. Outside
/// the sections of a filing, such a line is as likely to be a name or an address.
fn mark_plain(entries: &mut [Entry]) {
    let mut is_in_section = false;
    for index in 1..entries.len() {
        match entries[index - 1].kind {
            Some(Kind::Labelled(Label::Item(..)) | Kind::Notes) => is_in_section = true,
            Some(Kind::Signatures) => is_in_section = false,
            _ => {}
        }
        let is_title = |entry: &Entry| {
            entry.kind.is_none() && !entry.is_running && could_be_plain(entry.text())
        };
        if !is_in_section || !is_title(&entries[index]) || entries[index - 1].breaks_off() {
            continue;
        }
        let below = entries[index + 1..]
            .iter()
            .take(NEAR)
            .find(|entry| !is_title(entry));
        if below.is_some_and(|below| {
            below.is_prose()
                && !below
                    .text()
                    .starts_with(|c: char| c.is_lowercase() || BULLETS.contains(&c))
        }) {
            entries[index].kind = Some(Kind::Plain);
        }
    }
}
