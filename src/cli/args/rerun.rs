//! The flags of `rerun`.

use super::clocks::Frequencies;
use crate::experiment::rerun::Substitutes;
use clap::Args;

// Which run, and what this machine needs otherwise.
#[derive(Debug, Args)]
pub(crate) struct RerunArgs {
    /// A run's folder, or latest, an id or its start, or a name
    pub run: String,
    /// Do not ask first
    #[arg(short, long)]
    pub yes: bool,
    /// Only show what it would run
    #[arg(long)]
    pub dry_run: bool,
    /// Take the commit from this repository, in place of the run's
    #[arg(long, value_name = "DIR|URL")]
    pub source: Option<String>,
    /// Use this instance of yours as it is, and clone none
    #[arg(long, value_name = "NAME")]
    pub instance: Option<String>,
    /// Run on this target [default: this machine]
    #[arg(long, value_name = "TARGET")]
    pub target: Option<String>,
    /// Further flags of `run` or `benchmark`, which win over the run's
    #[arg(last = true, value_name = "FLAGS")]
    pub flags: Vec<String>,
    #[command(flatten)]
    pub frequencies: Frequencies,
}

impl RerunArgs {
    pub(crate) fn substitutes(&self) -> Substitutes {
        Substitutes {
            instance: self.instance.clone(),
            source: self.source.clone(),
        }
    }

    /// The run's `words`, with the user's flags after the run's own.
    pub(crate) fn added_to(&self, words: &[String]) -> Vec<String> {
        let end_of_flags = words
            .iter()
            .position(|word| word == "--")
            .unwrap_or(words.len());
        let mut all = words[..end_of_flags].to_vec();
        all.extend(
            self.target
                .iter()
                .map(|target| format!("--target={target}")),
        );
        // `run` leaves the clocks alone.
        if words[0] == "benchmark" {
            all.extend(self.frequencies.request().flags());
        }
        all.extend_from_slice(&self.flags);
        all.extend_from_slice(&words[end_of_flags..]);
        all
    }
}
