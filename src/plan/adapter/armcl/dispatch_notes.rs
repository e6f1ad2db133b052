//! What a shim notes of each dispatch, since ArmCL does not print it: its layer, and its key in a
//! tuner file.

use super::options;
use crate::plan::adapter::LaunchContext;
use crate::plan::{Launch, Shim};
use crate::record::{Measurement, RunFolder, repetition_folder};
use crate::support::limits;
use crate::support::values::Variables;
use std::collections::HashMap;
use std::path::Path;

pub(in crate::plan::adapter) const NOTES_FILE: &str = "dispatches.tsv";

/// Has the launch write the notes, if the instance allows that.
pub(super) fn ask_for(launch: &mut Launch, context: &LaunchContext<'_>) {
    let (tree, options) = (context.tree, context.options);
    let is_standalone =
        options.contains_key("standalone") && !options::is_off(options, "standalone");
    let is_linked_dynamically = options.get("os").is_some_and(|os| os == "linux") && !is_standalone;
    if !is_linked_dynamically || tree.has_feature("dispatch-notes") != Some(true) {
        return;
    }
    launch.add_shim(Shim {
        name: "dispatch_notes".into(),
        env: Variables::from([("ARMBENCH_DISPATCH_NOTES".into(), NOTES_FILE.into())]),
        notes_file: Some(NOTES_FILE.into()),
    });
}

/// The notes of one start, in the order of its dispatches.
#[derive(Default)]
pub(crate) struct DispatchNotes(Vec<Note>);

/// An empty text means that there is none.
pub(crate) struct Note {
    kernel: String,
    pub tuner_key: String,
    pub layer: String,
}

impl DispatchNotes {
    /// Those of the repetition `number`. They are empty if it has none.
    pub(crate) fn of_repetition(folder: &RunFolder, number: usize) -> Self {
        Self::read(
            &folder
                .path()
                .join(repetition_folder(number))
                .join(NOTES_FILE),
        )
    }

    pub(crate) fn read(path: &Path) -> Self {
        Self::parse(&limits::DISPATCH_NOTES.read(path).unwrap_or_default())
    }

    fn parse(text: &str) -> Self {
        let note = |line: &str| {
            let mut fields = line.splitn(3, '\t').map(String::from);
            Some(Note {
                kernel: fields.next()?,
                tuner_key: fields.next()?,
                layer: fields.next()?,
            })
        };
        Self(text.lines().map_while(note).collect())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// By the kernel's name and the dispatch's number among its own, from 1.
    pub(crate) fn by_dispatch(&self) -> HashMap<(&str, u64), &Note> {
        let mut counts: HashMap<&str, u64> = HashMap::new();
        let mut notes = HashMap::new();
        for note in &self.0 {
            let number = counts.entry(&note.kernel).or_default();
            *number += 1;
            notes.insert((note.kernel.as_str(), *number), note);
        }
        notes
    }

    /// Gives their layers to the dispatches that ArmCL's timer has measured. Those are the last
    /// iteration's, and get none unless all their names agree with the notes.
    pub(crate) fn name_layers(&self, measurements: &mut [Measurement]) {
        let kernels = measurements
            .iter_mut()
            .filter_map(|measurement| measurement.kernel.as_mut());
        let placed =
            kernels.filter_map(|kernel| Some((usize::try_from(kernel.dispatch?).ok()?, kernel)));
        let mut timed: Vec<_> = placed.collect();
        let last = timed.iter().map(|(place, _)| *place).max().unwrap_or(0);
        let Some(first) = self.0.len().checked_sub(last.saturating_add(1)) else {
            return;
        };
        let notes = &self.0[first..];
        if timed
            .iter()
            .all(|(place, kernel)| notes[*place].kernel == kernel.name)
        {
            for (place, kernel) in timed
                .iter_mut()
                .filter(|(place, _)| !notes[*place].layer.is_empty())
            {
                kernel
                    .node
                    .get_or_insert_with(|| notes[*place].layer.clone());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::Kernel;

    const NOTES: &str = "gemm\tk0\t\ngemm\tk1\tconv 1\nfill\t\tconv 2\n";

    fn layers(kernels: [&str; 2]) -> Vec<Option<String>> {
        let timed = (0..).zip(kernels).map(|(place, name)| Measurement {
            kernel: Some(Kernel {
                dispatch: Some(place),
                ..Kernel::named(name)
            }),
            ..Measurement::default()
        });
        let mut timed: Vec<Measurement> = timed.collect();
        DispatchNotes::parse(NOTES).name_layers(&mut timed);
        timed
            .into_iter()
            .map(|one| one.kernel.unwrap().node)
            .collect()
    }

    #[test]
    fn only_dispatches_that_agree_with_the_last_notes_get_layers() {
        assert_eq!(
            layers(["gemm", "fill"]),
            [Some("conv 1".into()), Some("conv 2".into())]
        );
        assert_eq!(layers(["gemm", "gemm"]), [None, None]);
    }

    #[test]
    fn a_note_is_found_by_the_number_among_its_kernels_dispatches() {
        assert_eq!(
            DispatchNotes::parse(NOTES).by_dispatch()[&("gemm", 2)].tuner_key,
            "k1"
        );
    }
}
