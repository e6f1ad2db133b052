//! What was asked for, so that a run can be resumed or repeated.

use super::Run;
use crate::support::text;
use crate::support::values::Variables;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Request {
    /// A name, or a folder.
    pub program: String,
    pub env: Variables,
    pub args: Vec<String>,
    /// The other flags that shape the numbers, such as the clocks and the repetitions.
    #[serde(default)]
    pub flags: Vec<String>,
    pub shard: Option<String>,
    /// The ids of the shards that this run gathers.
    #[serde(default)]
    pub shards: Vec<String>,
    pub known_failures: Option<PathBuf>,
    /// The id of the run that this one continues.
    pub resumes: Option<String>,
    /// The id of the run whose failures this one repeats.
    pub reruns: Option<String>,
}

/// How a run took turns with others under one pin.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Interleaving {
    pub seed: u64,
    /// The ids of them all, in the order of their instances.
    pub runs: Vec<String>,
}

/// Why `--repetitions auto` stopped.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Stopping {
    pub reason: StopReason,
    /// Half the width of the interval that was wanted, as a fraction of the mean.
    pub precision: f64,
    /// The widest among the primary metrics.
    pub reached: Option<f64>,
    pub budget_s: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum StopReason {
    Precision,
    Budget,
    Throttling,
}

impl Run {
    /// The command line that makes such a run again, under `name`.
    pub(crate) fn command_line(&self, name: Option<&str>) -> Option<String> {
        let request = self.request.as_ref()?;
        let shard = request.shard.iter().map(|shard| format!("--shard={shard}"));
        let known = request
            .known_failures
            .iter()
            .map(|file| format!("--known-failures={}", file.display()));
        self.command_line_with(
            &self.mode,
            &request.env,
            request
                .flags
                .iter()
                .cloned()
                .chain(shard)
                .chain(known)
                .chain(name.map(|name| format!("--name={name}")))
                .collect(),
        )
    }

    pub(crate) fn command_line_with(
        &self,
        verb: &str,
        env: &Variables,
        flags: Vec<String>,
    ) -> Option<String> {
        let (request, mut words) = (self.request.as_ref()?, vec!["armbench".into(), verb.into()]);
        words.extend(
            self.command
                .iter()
                .flat_map(|command| [request.program.clone(), format!("--cmd-key={command}")]),
        );
        words.extend(
            self.instance
                .known
                .iter()
                .map(|instance| format!("--instance={}", instance.name)),
        );
        words.extend(
            env.iter()
                .flat_map(|(name, value)| ["--env".into(), format!("{name}={value}")]),
        );
        words.extend(flags);
        words.extend(
            (!request.args.is_empty())
                .then(|| "--".into())
                .into_iter()
                .chain(request.args.clone()),
        );
        Some(text::command_line(words))
    }
}
