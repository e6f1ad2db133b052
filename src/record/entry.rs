//! What a list shows of a run.
//!
//! A result can take megabytes, and a list may show thousands. So the fields that a list needs come
//! first in [`Run`], and only the start of each `result.json` is read. The tests hold that order.

use super::{
    Commit, Headline, InstanceRecord, Machine, OrEmpty, Provenance, Run, RunFolder, SCHEMA, Source,
    Status, TargetRecord, Variant, origin,
};
use crate::support::error::Result;
use serde::Deserialize;
use std::fs::File;
use std::os::unix::fs::FileExt;

/// How much of a result is read in the hope that it holds the whole entry.
const START_BYTES: usize = 8192;
/// The comma after the last field that an entry needs, and the key that follows it.
const END_OF_ENTRY: &[u8] = b",\n  \"argv\":";
/// How a result begins that armbench wrote.
const START_OF_RESULT: &[u8] = b"{\n  \"schema\": ";
/// How a result ends that armbench wrote in full.
const END_OF_RESULT: [u8; 3] = *b"\n}\n";

/// The first fields of a [`Run`].
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub(crate) struct RunEntry {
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
    instance: OrEmpty<InstanceRecord>,
    pub variant: Option<Variant>,
    #[serde(default)]
    sources: Vec<Source>,
    build: Option<Provenance>,
    #[serde(default)]
    pub build_failed: bool,
    /// The first release has this further down, so its results are read whole.
    pub machine: OrEmpty<Machine>,
    pub target: Option<TargetRecord>,
}

impl RunEntry {
    pub(crate) fn instance(&self) -> Option<&str> {
        let instance = self.instance.known.as_ref()?;
        Some(&instance.name)
    }

    pub(crate) fn commit(&self) -> Option<Commit<'_>> {
        let of_instance = self.instance.known.as_ref().map(|known| &known.provenance);
        let builds = [of_instance, self.build.as_ref()];
        Commit::measured(self.variant.as_ref(), &self.sources, builds)
    }

    pub(crate) fn board_title(&self) -> String {
        origin::board_title(self.target.as_ref(), self.machine.known.as_ref())
    }

    fn of(run: Run) -> Self {
        let headline = run.find_headline();
        Self {
            schema: run.schema,
            id: run.id,
            name: run.name,
            started: run.started,
            program: run.program,
            command: run.command,
            tags: run.tags,
            status: run.status,
            format: run.format,
            headline,
            instance: run.instance,
            variant: run.variant,
            sources: run.sources,
            build: run.build,
            build_failed: run.build_failed,
            machine: run.machine,
            target: run.target,
        }
    }
}

impl RunFolder {
    /// What a list shows of this run. The whole result is read only if its start will not do.
    pub(crate) fn entry(&self) -> Result<RunEntry> {
        match self.entry_from_start() {
            Some(entry) if entry.schema <= SCHEMA => Ok(entry),
            _ => self.load().map(RunEntry::of),
        }
    }

    /// Whether the result begins and ends as those do that armbench writes.
    pub(super) fn is_laid_out_as_ours(&self) -> bool {
        let Some(file) = self.open_if_whole() else {
            return false;
        };
        let mut start = [0; START_OF_RESULT.len()];
        file.read_exact_at(&mut start, 0).is_ok() && start == START_OF_RESULT
    }

    fn open_if_whole(&self) -> Option<File> {
        let path = self.result_file();
        // Opening a pipe would wait for a writer.
        let file = path.is_file().then(|| File::open(&path))?.ok()?;
        (last_bytes(&file)? == END_OF_RESULT).then_some(file)
    }

    /// Reads the entry from the first bytes of `result.json`. Returns `None` for a file that is cut
    /// short, or that is not laid out as armbench writes it.
    fn entry_from_start(&self) -> Option<RunEntry> {
        let file = self.open_if_whole()?;
        let mut start = [0; START_BYTES];
        let length = file.read_at(&mut start, 0).ok()?;
        let comma = memchr::memmem::find(&start[..length], END_OF_ENTRY)?;

        // With a brace for that comma, the start is a JSON document of its own.
        start[comma] = b'}';
        serde_json::from_slice(&start[..=comma]).ok()
    }
}

fn last_bytes<const COUNT: usize>(file: &File) -> Option<[u8; COUNT]> {
    let offset = file.metadata().ok()?.len().checked_sub(COUNT as u64)?;
    let mut bytes = [0; COUNT];
    file.read_exact_at(&mut bytes, offset).ok()?;
    Some(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::{Better, Measurement, MetricTable, Trust};
    use std::fs;

    /// No field of its entry has the value that a missing field would get.
    fn run_with_full_entry() -> Run {
        let time = Measurement {
            primary: true,
            ..Measurement::single("time", 1.5, "ms", Better::Lower)
        };
        let mut table = MetricTable::default();
        table.add_repetition(vec![time], Trust::Clean);
        let instance = InstanceRecord {
            name: "v24".into(),
            library: "armcl".into(),
            kind: "source".into(),
            path: "/armcl".into(),
            opencl_library: None,
            set: [("debug".into(), "1".into())].into(),
            provenance: Provenance::default(),
        };

        let mut run = Run {
            name: Some("baseline".into()),
            program: Some("armcl-benchmark".into()),
            command: Some("default".into()),
            tags: vec!["nightly".into()],
            status: Status::Passed,
            format: Some("armcl".into()),
            instance: OrEmpty {
                known: Some(instance),
            },
            variant: Some(Variant::default()),
            metrics: table.metrics(),
            ..Run::new("run")
        };
        run.headline = run.find_headline();
        run
    }

    #[test]
    fn the_start_of_a_result_holds_its_whole_entry() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = RunFolder::new(scratch.path().into());
        let run = run_with_full_entry();
        folder.save(&run).unwrap();

        assert_eq!(folder.entry_from_start(), Some(RunEntry::of(run)));
    }

    /// A large field among these would make every list slow, with no other sign.
    #[test]
    fn only_small_fields_stand_before_the_end_of_the_entry() {
        let result = serde_json::to_value(Run::default()).unwrap();
        let keys = result.as_object().unwrap().keys().map(String::as_str);
        let first_keys: Vec<&str> = keys.take_while(|key| *key != "argv").collect();

        assert_eq!(
            first_keys.join(" "),
            "schema id name started mode program command tags status format headline instance build machine target"
        );
    }

    #[test]
    fn a_result_that_is_cut_short_has_no_entry() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = RunFolder::new(scratch.path().into());
        folder.save(&run_with_full_entry()).unwrap();
        let whole = fs::read(folder.result_file()).unwrap();
        fs::write(folder.result_file(), &whole[..whole.len() - 10]).unwrap();

        assert!(folder.entry().is_err());
    }
}
