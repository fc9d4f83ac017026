//! `tickmark replay`, as text.

use super::{Page, Style, episode_name};
use crate::base::text::counted;
use crate::run::replay::{Divergence, Replayed};
use crate::store::RunFolder;

const EPISODES_SHOWN: usize = 20;

pub fn write(
    run: &RunFolder,
    replayed: &Replayed,
    were_tools_rerun: bool,
    note: Option<String>,
) -> String {
    let mut page = Page::new(Style::Terminal);
    for (id, divergences) in replayed.diverged.iter().take(EPISODES_SHOWN) {
        page.heading(&format!("{} diverged", episode_name(run, *id)));
        // With recorded tools, all that follows the first difference comes of it.
        let shown = if were_tools_rerun {
            &divergences[..]
        } else {
            &divergences[..1]
        };
        for divergence in shown {
            write_divergence(&mut page, divergence);
        }
    }
    let mut closing = vec![verdict(replayed)];
    closing.extend(note);
    page.paragraphs(&closing);
    page.finish()
}

fn write_divergence(page: &mut Page, divergence: &Divergence) {
    let Divergence {
        seq,
        turn,
        event,
        recorded,
        replayed,
        ..
    } = divergence;
    let place = seq.map_or("a new event".into(), |seq| format!("event {seq}"));
    page.indented(1, format!("{place}, turn {turn}: {event}"));
    page.indented(2, format!("recorded: {recorded:?}\nnow:      {replayed:?}"));
}

fn verdict(replayed: &Replayed) -> String {
    let result = match replayed.diverged.len() {
        0 => "all are the same as recorded, and so are their scores".to_owned(),
        count => format!("{count} diverged"),
    };
    let mut verdict = format!(
        "Replayed {}: {result}.",
        counted(replayed.driven, "episode")
    );
    if replayed.copied > 0 {
        verdict += &format!(
            " {} of other programs cannot be replayed, only copied.",
            counted(replayed.copied, "episode")
        );
    }
    verdict
}
