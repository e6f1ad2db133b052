//! What a list shows of a run. It stands at the start of `result.json`, so a list need not read the rest.

use super::{OrEmpty, Run, RunFolder, SCHEMA, Status};
use crate::support::error::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::os::unix::fs::FileExt;

/// The first field of a result that an entry does not need.
const REST: &[u8] = b",\n  \"argv\":";

#[derive(Debug, Clone, Deserialize)]
pub(crate) struct Entry {
    schema: u32,
    pub id: String,
    pub name: Option<String>,
    pub started: String,
    pub program: Option<String>,
    pub command: Option<String>,
    pub tags: Vec<String>,
    pub status: Status,
    pub format: Option<String>,
    pub headline: Option<Headline>,
    instance: OrEmpty<Named>,
}

#[derive(Debug, Clone, Deserialize)]
struct Named {
    name: String,
}

/// The first primary metric's figure.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Headline {
    pub name: String,
    pub mean: f64,
    pub unit: String,
}

impl Run {
    pub(crate) fn find_headline(&self) -> Option<Headline> {
        let metric = self.primary_metrics().next()?;
        Some(Headline {
            name: metric.name.clone(),
            mean: metric.mean?,
            unit: metric.unit.clone(),
        })
    }
}

impl Entry {
    pub(crate) fn instance(&self) -> Option<&str> {
        self.instance
            .known
            .as_ref()
            .map(|instance| instance.name.as_str())
    }
}

impl RunFolder {
    pub(crate) fn entry(&self) -> Result<Entry> {
        if let Some(entry) = self
            .entry_from_start()
            .filter(|entry| entry.schema <= SCHEMA)
        {
            return Ok(entry);
        }
        let run = self.load()?;
        let headline = run.find_headline();
        let Run {
            schema,
            id,
            name,
            started,
            program,
            command,
            tags,
            status,
            format,
            instance,
            ..
        } = run;
        let instance = OrEmpty {
            known: instance.known.map(|instance| Named {
                name: instance.name,
            }),
        };
        Ok(Entry {
            schema,
            id,
            name,
            started,
            program,
            command,
            tags,
            status,
            format,
            headline,
            instance,
        })
    }

    /// `None` for a file that is cut short, or that is not laid out as armbench writes it.
    fn entry_from_start(&self) -> Option<Entry> {
        let (file, mut start, mut end) = (
            crate::support::limits::RESULT
                .open(&self.result_file())
                .ok()?,
            [0; 4096],
            [0; 3],
        );
        file.read_exact_at(&mut end, file.metadata().ok()?.len().checked_sub(3)?)
            .ok()?;
        let length = file
            .read_at(&mut start, 0)
            .ok()
            .filter(|_| end == *b"\n}\n")?;
        let rest = memchr::memmem::find(&start[..length], REST)?;
        start[rest] = b'}';
        serde_json::from_slice(&start[..=rest]).ok()
    }
}
