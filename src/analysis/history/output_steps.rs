//! Where the checked outputs of a timeline stopped matching those before them.

use super::workload::HistoryRun;
use crate::analysis::outputs::KeptOutputs;
use crate::record::OutputCheck;

/// A run whose output is not that of the runs before it.
#[derive(Debug)]
pub(crate) struct OutputStep {
    /// The slots of the last run with the old output, and the first with the new.
    pub slots: [usize; 2],
    pub check: OutputCheck,
    /// The slot from which the old output is back.
    pub mended_at: Option<usize>,
    /// Whether the code made it, it lasts, and no gate has failed on it before.
    pub is_new: bool,
}

/// A run whose output has changed, and could not be checked.
#[derive(Debug)]
pub(crate) struct UncheckedOutput {
    pub slot: usize,
    pub warning: String,
}

/// The steps in `runs`, and why any output could not be checked.
///
/// Each run is checked against the first that came after the last step, so that small errors cannot
/// add up unseen. After a step the new output counts, since the change may be meant.
pub(super) fn find(runs: &[HistoryRun]) -> (Vec<OutputStep>, Vec<UncheckedOutput>) {
    let mut steps: Vec<OutputStep> = Vec::new();
    let mut unchecked = Vec::new();
    let mut with_outputs = (0..)
        .zip(runs)
        .filter_map(|(slot, run)| Some((slot, run.outputs.as_deref()?)));
    let Some(mut previous) = with_outputs.next() else {
        return (steps, unchecked);
    };
    let mut reference = previous.1;
    // What counted before the last step, until that is mended.
    let mut former: Option<&KeptOutputs> = None;

    for (slot, own) in with_outputs {
        let (last_slot, last) = std::mem::replace(&mut previous, (slot, own));
        if own.equal(last) {
            continue;
        }
        let changes = own.against(reference);
        let Some(check) = changes.wrong().next() else {
            if !own.has_files_of(reference) {
                (reference, former) = (own, None);
            } else if let Some(reason) = changes.unchecked.first() {
                let warning = format!("in the run {}, {reason}", runs[slot].id);
                unchecked.push(UncheckedOutput { slot, warning });
                reference = own;
            }
            continue;
        };

        if let Some(old) = former.filter(|old| is_right(own, old)) {
            if let Some(step) = steps.last_mut() {
                step.mended_at = Some(slot);
            }
            (reference, former) = (old, None);
        } else {
            steps.push(OutputStep {
                slots: [last_slot, slot],
                check: check.clone(),
                mended_at: None,
                is_new: false,
            });
            (reference, former) = (own, Some(reference));
        }
    }
    (steps, unchecked)
}

fn is_right(own: &KeptOutputs, wanted: &KeptOutputs) -> bool {
    let changes = own.against(wanted);
    !changes.is_wrong() && changes.unchecked.is_empty()
}
