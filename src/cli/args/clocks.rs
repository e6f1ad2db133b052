//! The flags that choose clocks.

use crate::board::{ClockRequest, FrequencyChoice};
use clap::{Args, Subcommand};

// The subcommands of `clocks`.
#[derive(Debug, Subcommand)]
pub(crate) enum ClocksAction {
    /// Show each clock with its steps, limits and governor, and the temperatures
    #[command(after_help = "Example: armbench clocks show --target rock")]
    Show,
    /// Pin the clocks until `clocks restore`; benchmarks return to this pin
    #[command(after_help = "Example: armbench clocks pin --cpu-freq big=1.8GHz,little=min")]
    Pin {
        /// Exit with 4 instead of waiting when the board is in use
        #[arg(long)]
        no_wait: bool,
        #[command(flatten)]
        frequencies: Frequencies,
    },
    /// Undo `clocks pin`, and whatever a killed run left
    #[command(after_help = "Example: armbench clocks restore")]
    Restore {
        /// Exit with 4 instead of waiting when the board is in use
        #[arg(long)]
        no_wait: bool,
    },
}

impl ClocksAction {
    /// The command line that asks the same of a target.
    pub(crate) fn words(&self) -> Vec<String> {
        let (verb, no_wait) = match self {
            Self::Show => ("show", false),
            Self::Pin { no_wait, .. } => ("pin", *no_wait),
            Self::Restore { no_wait } => ("restore", *no_wait),
        };
        let mut words = vec!["clocks".into(), verb.into()];
        if no_wait {
            words.push("--no-wait".into());
        }
        if let Self::Pin { frequencies, .. } = self {
            words.extend(frequencies.request().flags());
        }
        words
    }
}

// The step to pin each kind of clock at.
#[derive(Debug, Args)]
#[command(next_help_heading = "Clocks")]
#[expect(clippy::struct_field_names, reason = "the fields are the flags")]
pub(crate) struct Frequencies {
    /// max, min, keep, uncapped (above the power mode) or a step such as 1.8GHz; per cluster: big=max,policy0=600MHz [default: max]
    #[arg(long, value_name = "F")]
    pub cpu_freq: Option<FrequencyChoice>,
    /// max, min, keep, uncapped or a step such as 600MHz [default: max]
    #[arg(long, value_name = "F")]
    pub gpu_freq: Option<FrequencyChoice>,
    /// The same for the memory controller [default: keep]
    #[arg(long, value_name = "F")]
    pub mem_freq: Option<FrequencyChoice>,
}

impl Frequencies {
    pub(crate) fn request(&self) -> ClockRequest {
        ClockRequest {
            cpu: self.cpu_freq.clone(),
            gpu: self.gpu_freq.clone(),
            memory: self.mem_freq.clone(),
            required: false,
        }
    }
}
