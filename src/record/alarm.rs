//! The steps that `history --fail-on-regression` has failed on, so that each fails it for one night.

use super::{MetricName, SCHEMA, Store};
use crate::support::error::{At, Result};
use crate::support::{files, limits};
use serde::{Deserialize, Serialize};
use std::fs;
use std::path::PathBuf;

/// One such step. Each has a file of its own, so that results folders can be copied together.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Alarm {
    schema: u32,
    #[serde(flatten)]
    pub metric: MetricName,
    /// The id of the first run after the step.
    pub after: String,
    /// The id of the series' newest run at that time.
    pub newest: String,
}

impl Alarm {
    pub(crate) fn new(metric: MetricName, after: &str, newest: &str) -> Self {
        Self {
            schema: SCHEMA,
            metric,
            after: after.into(),
            newest: newest.into(),
        }
    }
}

impl Store {
    fn alarms_folder(&self) -> PathBuf {
        self.folder.join("alarms")
    }

    pub(crate) fn save_alarm(&self, alarm: &Alarm) -> Result<()> {
        let name = files::short_hash(format!("{:?} {}", alarm.metric, alarm.after));
        let path = self.alarms_folder().join(format!("{name}.json"));
        fs::create_dir_all(self.alarms_folder()).at("write", &path)?;
        files::write_json(&path, alarm).at("write", &path)
    }

    /// A damaged one is left out, which at worst raises its alarm again.
    pub(crate) fn alarms(&self) -> Vec<Alarm> {
        let texts = files::entries_in(&self.alarms_folder())
            .filter_map(|entry| limits::RESULT.read(&entry.path()).ok());
        texts
            .filter_map(|text| serde_json::from_str(&text).ok())
            .collect()
    }
}
