//! How often to start a program, and under which conditions.

use super::Plan;
use crate::board::ClockRequest;
use crate::support::units::Percent;
use crate::support::values::Span;
use serde::{Deserialize, Serialize};
use std::str::FromStr;
use std::time::Duration;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Benchmark {
    pub repetitions: Repetitions,
    /// How many throttled repetitions are made up for.
    pub retries: usize,
    pub clocks: ClockRequest,
    pub cooldown: Option<Cooldown>,
    pub sleep: Option<Span>,
    /// Decides the order of interleaved plans.
    pub seed: u64,
}

impl Benchmark {
    pub(crate) const RETRIES: usize = 3;

    pub(crate) fn new(repetitions: Repetitions, clocks: ClockRequest) -> Self {
        // Small enough for any JSON reader, and to type.
        let seed = fastrand::u64(..1_000_000);
        Self {
            repetitions,
            retries: Self::RETRIES,
            clocks,
            cooldown: None,
            sleep: None,
            seed,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Repetitions {
    Exactly(usize),
    /// Until each primary metric's interval is within `precision` of its mean, or `budget` has passed.
    Auto {
        precision: Percent,
        budget: Span,
    },
}

impl Repetitions {
    pub(crate) const MOST: usize = 1_000_000;

    /// `None` if a setting of `auto` is given for a fixed number.
    pub(crate) fn tuned(self, wanted: Option<Percent>, limit: Option<Span>) -> Option<Self> {
        match self {
            Self::Auto { precision, budget } => Some(Self::Auto {
                precision: wanted.unwrap_or(precision),
                budget: limit.unwrap_or(budget),
            }),
            exactly => (wanted.is_none() && limit.is_none()).then_some(exactly),
        }
    }
}

impl Default for Repetitions {
    fn default() -> Self {
        Self::Exactly(5)
    }
}

impl FromStr for Repetitions {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.parse() {
            Ok(count @ 1..=Self::MOST) => Ok(Self::Exactly(count)),
            _ if text == "auto" => Ok(Self::Auto {
                precision: Percent(0.01),
                budget: Span(Duration::from_secs(600)),
            }),
            _ => Err(format!("give a number from 1 to {}, or auto", Self::MOST)),
        }
    }
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Cooldown {
    pub celsius: f64,
    pub limit: Span,
}

impl Cooldown {
    pub(crate) const LIMIT: Span = Span(Duration::from_secs(300));

    pub(crate) fn celsius(text: &str) -> Result<f64, String> {
        let degrees = text.trim_end_matches(['C', 'c', '°', ' ']).parse().ok();
        degrees
            .filter(|degrees| (0.0..=150.0).contains(degrees))
            .ok_or_else(|| "write a temperature from 0C to 150C, such as 50C".into())
    }
}

impl Plan {
    /// The flags that would ask for this plan's conditions again.
    pub(crate) fn flags(&self) -> Vec<String> {
        let mut flags = Vec::new();
        if let Some(Benchmark {
            repetitions,
            clocks,
            cooldown,
            sleep,
            ..
        }) = &self.benchmark
        {
            match repetitions {
                Repetitions::Exactly(count) => flags.push(format!("--repetitions={count}")),
                Repetitions::Auto { precision, budget } => flags.extend([
                    "--repetitions=auto".into(),
                    format!("--precision={precision}"),
                    format!("--budget={budget}"),
                ]),
            }
            flags.extend(clocks.flags());
            flags.extend(cooldown.map(|cooldown| format!("--cooldown={}C", cooldown.celsius)));
            flags.extend(sleep.map(|pause| format!("--sleep={pause}")));
        }
        flags.extend(
            self.target
                .as_ref()
                .map(|target| format!("--target={}", target.name)),
        );
        flags.extend(self.cpus.as_ref().map(|cpus| format!("--cpus={cpus}")));
        if let Some(profiling) = &self.profiling {
            flags.extend(self.command.as_ref().map(|_| "--profile".into()));
            flags.extend(
                (profiling.intercept != Default::default())
                    .then(|| format!("--intercept={}", profiling.intercept.word())),
            );
            flags.extend(
                profiling
                    .local_sizes
                    .iter()
                    .map(|size| format!("--lws={size}")),
            );
            flags.extend(
                profiling
                    .capture
                    .iter()
                    .map(|capture| format!("--capture={capture}")),
            );
            flags.extend(profiling.details.then(|| "--dvdt-prof".into()));
            flags.extend(
                profiling
                    .forwarder
                    .iter()
                    .map(|path| format!("--forwarder={}", path.display())),
            );
        }
        let driver = self
            .launch
            .opencl
            .as_ref()
            .and_then(|opencl| opencl.driver.as_ref())
            .filter(|_| self.command.is_none());
        flags.extend(driver.map(|path| format!("--opencl-library={}", path.display())));
        flags
    }
}
