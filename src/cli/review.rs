//! `tickmark review`: has people check the jury, in a browser or in a spreadsheet.

use std::path::{Path, PathBuf};

use super::Done;
use super::options::count;
use super::output::{print, quoted, say};
use super::signals::interruption;
use super::view::listen_for_browser;
use crate::base::error::{InputError, bad_input};
use crate::base::text::{counted, printable};
use crate::grading::Results;
use crate::grading::review::{reviewer_name, sample};
use crate::report::review_sheet;
use crate::report::viewer::ReviewServer;
use crate::store::files::{Keep, write_whole};
use crate::store::{Draw, RunFolder};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
        tickmark review runs/first --sample 30\n  \
        tickmark review runs/first --sample 30 --sheet review.xlsx\n  \
        tickmark review runs/first --from review.xlsx --by Ana")]
pub struct Args {
    /// The run's folder
    run: PathBuf,
    /// Draw this many episodes at random for each model [default: the latest sample]
    #[arg(long, value_name = "N", value_parser = count::<usize>)]
    sample: Option<usize>,
    /// The sample's seed
    #[arg(long, value_name = "S", default_value_t = 0, requires = "sample")]
    seed: u64,
    /// Write the sample to an .xlsx or .csv file, for use offline
    #[arg(long, value_name = "FILE", conflicts_with = "port")]
    sheet: Option<PathBuf>,
    /// Read back a sheet's verdicts
    #[arg(long, value_name = "FILE", requires = "by", conflicts_with_all = ["sample", "sheet", "port"])]
    from: Option<PathBuf>,
    /// Who rules [default: the page asks]
    #[arg(long, value_name = "NAME", value_parser = reviewer_name)]
    by: Option<String>,
    /// The port; 0 for any free one [default: 7575, or a free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
}

impl Args {
    pub async fn run(self) -> Done {
        let results = Results::open(&self.run, None)?;
        sample::check_reviewable(&results)?;
        match (&self.from, &self.by, &self.sheet) {
            (Some(file), Some(reviewer), _) => self.read_sheet(&results, file, reviewer)?,
            (_, _, Some(file)) => self.write_sheet(&results, file)?,
            _ => self.serve(results).await?,
        }
        Ok(true)
    }

    /// The sample that was asked for, or else the latest, drawn from the run as it is now.
    fn draw(&self, results: &Results) -> anyhow::Result<Option<Draw>> {
        let asked = self.sample.map(|size| (size, self.seed));
        let latest = results.draws.last().map(|draw| (draw.size, draw.seed));
        let Some((size, seed)) = asked.or(latest) else {
            return Ok(None);
        };
        let draw = sample::draw(results, size, seed)?;
        let drawn = || draw.models.values().map(|model| model.episodes.len());
        if drawn().any(|episodes| episodes < size) {
            say(format!(
                "A model with fewer than {size} answers has all of them drawn."
            ));
        }
        if !results.episodes.iter().all(|it| it.summary.is_final()) {
            say("The run is unfinished. Once it has more answers, the sample must be drawn again.");
        }
        say(format!(
            "The sample has {}.",
            counted(drawn().sum(), "episode")
        ));
        Ok(Some(draw))
    }

    fn write_sheet(&self, results: &Results, file: &Path) -> anyhow::Result<()> {
        let format = review_sheet::format_for(file)?;
        let Some(draw) = self.draw(results)? else {
            bad_input!("no sample has been drawn. Add --sample N");
        };
        let items = sample::queue(results, &draw).concat();
        write_whole(
            file,
            &[&review_sheet::write(&items, format)?],
            Keep::Loosely,
        )
        .map_err(|error| InputError::in_file(file, format!("cannot be written: {error}")))?;
        say(format!(
            "Wrote {} to {}. Once its verdicts say pass or fail, run:\n  \
             tickmark review {} --from {} --by NAME",
            counted(items.len(), "check"),
            file.display(),
            quoted(&self.run),
            quoted(file)
        ));
        Ok(())
    }

    fn read_sheet(&self, results: &Results, file: &Path, reviewer: &str) -> anyhow::Result<()> {
        let returned = review_sheet::read(file, results, reviewer)?;
        if !returned.new_labels.is_empty() {
            RunFolder::open_to_write(&self.run)?.add_labels(&returned.new_labels)?;
        }
        print(printable(&format!(
            "Read {} by {reviewer}: {} new or changed. {} left without one.",
            counted(returned.verdicts, "verdict"),
            returned.new_labels.len(),
            counted(returned.blank, "row")
        )))
    }

    async fn serve(&self, results: Results) -> anyhow::Result<()> {
        let listener = listen_for_browser(self.port).await?;
        let draw = self.draw(&results)?;
        if draw.is_none() {
            say("No sample has been drawn, so there are only disputes. --sample N draws one.");
        }
        let server = ReviewServer::new(results, draw, self.by.clone());
        let interruption = interruption();
        print(server.address(listener.local_addr()?))?;
        tokio::select! {
            served = server.serve(listener) => served?,
            () = interruption => {}
        }
        Ok(())
    }
}
