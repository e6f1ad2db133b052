//! The flags that choose clocks.

use crate::board::{Choice, ClockRequest};
use clap::{Args, Subcommand};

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

#[derive(Debug, Args)]
#[command(next_help_heading = "Clocks")]
pub(crate) struct Frequencies {
    /// max, min, keep or a step such as 1.8GHz; per cluster: big=max,policy0=600MHz [default: max]
    #[arg(long, value_name = "F")]
    pub cpu_freq: Option<Choice>,
    /// max, min, keep or a step such as 600MHz [default: max]
    #[arg(long, value_name = "F")]
    pub gpu_freq: Option<Choice>,
    /// The same for the memory controller [default: keep]
    #[arg(long, value_name = "F")]
    pub mem_freq: Option<Choice>,
}

impl Frequencies {
    pub(crate) fn request(self, required: bool) -> ClockRequest {
        ClockRequest {
            cpu: self.cpu_freq,
            gpu: self.gpu_freq,
            memory: self.mem_freq,
            required,
        }
    }
}
