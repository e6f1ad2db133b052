//! The flags of `history`.

use super::common::Labels;
use super::filters::Period;
use super::launch::SelectionArgs;
use super::measuring::MeasuringArgs;
use crate::experiment::RangeSpec;
use crate::experiment::history::FillingSpec;
use crate::plan::Repetitions;
use crate::record::RunFilter;
use crate::support::error::Result;
use crate::support::units::Percent;
use clap::builder::RangedU64ValueParser;
use clap::{Arg, Args};

/// The headings of the flags that say how to make runs.
const MEASURING_HEADINGS: [&str; 2] = ["Measuring", "Clocks"];

// Which runs, what counts in them, and which commits to measure first.
#[derive(Debug, Args)]
#[command(mut_args = needing_revs)]
#[command(mut_arg("program", |arg| arg.help("A name or a folder [default: every program that has runs]")))]
#[command(mut_arg("instance", |arg| arg.help("Only the runs on this instance")))]
#[command(mut_arg("env", |arg| arg.help("Only the runs with this variable; --revs sets it")))]
#[command(mut_arg("target", |arg| arg.help("Only the runs on this target or host; --revs runs there")))]
pub(crate) struct HistoryArgs {
    #[command(flatten)]
    pub period: Period,
    /// Only the runs that have this tag; --revs gives it
    #[arg(long = "tag", value_name = "TAG")]
    pub tags: Vec<String>,
    /// Follow this metric or kernel [default: the primary ones]
    #[arg(long, alias = "kernel", value_name = "NAME")]
    pub metric: Option<String>,
    /// The smallest step that counts [default: the manifest's, else 2%]
    #[arg(long, value_name = "PERCENT")]
    pub threshold: Option<Percent>,
    /// Exit with 5 if the code has a new step that made it slower
    #[arg(long)]
    pub fail_on_regression: bool,
    /// First benchmark the commits after A, up to B, that have no run yet
    #[arg(long, value_name = "A..B", value_parser = range)]
    pub revs: Option<[String; 2]>,
    /// Only every Nth of them, counted back from B
    #[arg(long, value_name = "N", requires = "revs", value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    pub every: Option<usize>,
    /// Only those that are first parents
    #[arg(long, requires = "revs")]
    pub first_parent: bool,
    #[command(flatten)]
    pub selection: SelectionArgs,
    #[command(flatten)]
    pub measuring: MeasuringArgs,
}

impl HistoryArgs {
    pub(crate) fn filter(&self) -> Result<RunFilter> {
        Ok(RunFilter {
            program: self.selection.program.clone(),
            command: self.selection.cmd_key.clone(),
            instance: self.selection.only_instance()?.cloned(),
            tags: self.tags.clone(),
            targets: self.selection.target.target.clone(),
            ..self.period.filter()
        })
    }

    /// `None` without `--revs`.
    pub(crate) fn into_filling(self) -> Result<Option<FillingSpec>> {
        let Some([older, newer]) = self.revs else {
            return Ok(None);
        };
        let labels = Labels {
            name: None,
            tags: self.tags,
        };
        let mut run = self
            .measuring
            .into_spec(self.selection, labels, Repetitions::default())?;
        run.settings.request.metric = self.metric;
        Ok(Some(FillingSpec {
            run,
            range: RangeSpec {
                older,
                newer,
                follows_first_parents: self.first_parent,
                paths: Vec::new(),
            },
            every: self.every.unwrap_or(1),
        }))
    }
}

fn needing_revs(arg: Arg) -> Arg {
    match arg.get_help_heading() {
        Some(heading) if MEASURING_HEADINGS.contains(&heading) => arg.requires("revs"),
        _ => arg,
    }
}

/// As in git, a range with no end goes up to `HEAD`.
fn range(text: &str) -> std::result::Result<[String; 2], String> {
    match text.split_once("..") {
        Some((older, "")) if !older.is_empty() => Ok([older.into(), "HEAD".into()]),
        Some((older, newer)) if !older.is_empty() && !newer.starts_with('.') => {
            Ok([older.into(), newer.into()])
        }
        _ => Err("write it like v1.2..main, with two dots".into()),
    }
}
