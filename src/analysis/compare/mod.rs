//! Whether run B, the candidate, is slower than run A, the baseline, and where.

mod change;
mod conditions;
mod evidence;
mod judge;
mod kernels;
mod method;
mod metrics;
mod moves;
mod paired;
#[cfg(test)]
mod paired_trials;
mod pairing;
mod renamed;
mod test_changes;
#[cfg(test)]
mod trials;

pub(crate) use change::{MetricChange, MetricKind, Presence};
pub(crate) use evidence::Evidence;
pub(crate) use judge::{ChangeJudgement, Verdict};
pub(crate) use method::{DEFAULT_THRESHOLD, Method, Question, own_threshold};
pub(crate) use moves::BackendChange;
pub(crate) use paired::{Blocks, is_final};
pub(crate) use test_changes::{ChangedTests, TestChanges};

use crate::analysis::circumstances::{instance_name, seconds_per_block, variant_title};
use crate::analysis::outputs::{KeptOutputs, OutputChanges};
use crate::analysis::series::deciding;
use crate::analysis::series::kernels::kind_of_kernels;
use crate::record::{
    CPU_TIME, Code, KernelKind, PEAK_MEMORY, Run, Status, StoredRun, WALL_TIME, metric_title,
};
use crate::support::error::{Error, Result};
use crate::support::stats::Sampling;
use change::Doubt;
use method::Criteria;
use serde::Serialize;

/// All that changed from run A to run B, as `compare --json` prints it.
#[derive(Debug, Serialize)]
#[expect(
    clippy::struct_excessive_bools,
    reason = "they are independent findings, not states"
)]
pub(crate) struct Comparison {
    pub a: ComparedRun,
    pub b: ComparedRun,
    /// The smallest change that counts, as a fraction.
    pub threshold: f64,
    pub method: Method,
    /// For paired runs: how many blocks count.
    pub blocks: Option<usize>,
    /// From the outputs if one is wrong, and else from the primary metrics alone.
    pub verdict: Verdict,
    /// For paired runs without a verdict: about how much longer they would have had to go on.
    pub more_seconds: Option<f64>,
    /// How long paired runs took turns.
    #[serde(skip)]
    pub spent_seconds: Option<f64>,
    /// Whether B is wrong or slower, has new failures, or broke off.
    pub regression: bool,
    /// Whether B did not pass, for a reason other than failing tests.
    #[serde(skip)]
    pub has_broken_off: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub backend_changes: Vec<BackendChange>,
    /// What the rows of the kind `kernel` are.
    #[serde(skip)]
    pub kernel_kind: KernelKind,
    /// The primary metrics, the kernels by the size of their change, then the other metrics.
    #[serde(rename = "comparisons")]
    changes: Vec<MetricChange>,
    #[serde(flatten)]
    pub tests: TestChanges,
    #[serde(flatten)]
    pub outputs: OutputChanges,
    pub warnings: Vec<String>,
    /// The one of those that says that both sides are one commit.
    #[serde(skip)]
    pub same_commit_warning: Option<String>,
    /// Whether both runs are test suites: each ran several tests, and only its wall time decides.
    #[serde(skip)]
    pub is_of_suites: bool,
    /// How many fewer tests B ran than A.
    #[serde(skip)]
    pub tests_lost: u64,
    /// Whether a repetition of B gave a value such as NaN in place of a deciding figure.
    #[serde(skip)]
    pub has_lost_figure: bool,
    /// Whether a change of the machine's own speed could explain the verdict.
    #[serde(skip)]
    pub may_have_drifted: bool,
}

/// One of the two runs of a comparison.
#[derive(Debug, Serialize)]
pub(crate) struct ComparedRun {
    pub id: String,
    /// The shortest thing that tells it from the other.
    pub label: String,
    pub status: Status,
}

impl Comparison {
    /// Compares the candidate `stored_b` with the baseline `stored_a`. Fails if the runs have
    /// nothing in common to compare.
    pub(crate) fn of(
        stored_a: &StoredRun,
        stored_b: &StoredRun,
        question: Question<'_>,
    ) -> Result<Self> {
        let a = &stored_a.run;
        let b = &stored_b.run;
        let [label_a, label_b] = labels(a, b);

        let criteria = Criteria::for_runs(a, b, question);
        let method = criteria.method;
        for run in [a, b] {
            deciding::check(run, question.metric)?;
        }

        let mut warnings = conditions::warnings(a, b, [&label_a, &label_b]);
        let mut changes = metrics::changes(a, b, criteria, &mut warnings);
        for stored in [stored_a, stored_b] {
            warnings.extend(stored.lost_verdicts()?);
        }
        let tests = TestChanges::between(stored_a, stored_b);

        let [of_a, of_b] = [stored_a, stored_b].map(|one| KeptOutputs::of(&one.run, &one.folder));
        let outputs = of_b.against(&of_a);
        warnings.extend(outputs.warnings.iter().chain(&outputs.unchecked).cloned());

        let verdict = if outputs.is_wrong() {
            disown_figures(&mut changes);
            Verdict::Wrong
        } else {
            overall_verdict(&changes)
        };
        let has_broken_off = has_broken_off(a, b);
        let regression =
            verdict >= Verdict::Slower || tests.new_failures.count > 0 || has_broken_off;

        let share_a_metric = changes
            .iter()
            .any(|change| change.presence == Presence::Both && !is_incidental(change));
        let both_ran_tests = a.counts.ran() > 0 && b.counts.ran() > 0;
        if !(share_a_metric || both_ran_tests || regression) {
            return Err(nothing_to_compare(a, b));
        }

        let block_seconds = seconds_per_block(b).filter(|_| method != Method::Unpaired);
        let in_seconds = |blocks: usize| Some(blocks as f64 * block_seconds?);
        let more_blocks = changes.iter().filter_map(|change| change.more_repetitions);
        let more_blocks = more_blocks
            .max()
            .filter(|_| verdict == Verdict::Inconclusive);
        let lost_in_b = metrics::LostFigures::of(b);
        let has_lost_figure = changes
            .iter()
            .any(|change| change.kind == MetricKind::Primary && lost_in_b.include(change));
        let is_of_suites =
            is_unmeasured_suite(a) && is_unmeasured_suite(b) && !changes.iter().any(is_asked_for);
        Ok(Self {
            a: ComparedRun::new(a, label_a),
            b: ComparedRun::new(b, label_b),
            threshold: criteria.threshold,
            more_seconds: more_blocks.and_then(in_seconds),
            spent_seconds: in_seconds(b.repetitions.len()),
            method,
            blocks: method.blocks(a, b),
            verdict,
            regression,
            has_broken_off,
            backend_changes: moves::between(a, b),
            kernel_kind: kind_of_kernels(b),
            changes,
            tests,
            outputs,
            warnings,
            same_commit_warning: conditions::same_commit_warning(a, b),
            is_of_suites,
            tests_lost: a.counts.ran().saturating_sub(b.counts.ran()),
            has_lost_figure,
            may_have_drifted: conditions::may_have_drifted(a, b),
        })
    }

    pub(crate) fn changes(&self, kind: MetricKind) -> impl Iterator<Item = &MetricChange> {
        self.changes
            .iter()
            .filter(move |change| change.kind == kind)
    }

    /// The threshold of the deciding metrics, unless they have different ones.
    pub(crate) fn common_threshold(&self) -> Option<f64> {
        let mut all = self
            .changes(MetricKind::Primary)
            .map(|change| change.threshold);
        let first = all.next().unwrap_or(self.threshold);
        all.all(|other| other.total_cmp(&first).is_eq())
            .then_some(first)
    }

    /// Two suites are judged by their tests, so their times need no verdict, but their tests must run.
    pub(crate) fn lacks_verdict(&self) -> bool {
        if self.is_of_suites {
            self.tests_lost > 0
        } else {
            self.verdict == Verdict::Inconclusive
        }
    }

    /// Whether there are primary metrics, and none can have worsened by more than the threshold.
    pub(crate) fn rules_out_slowdown(&self) -> bool {
        let mut primary = self.changes(MetricKind::Primary).peekable();
        primary.peek().is_some() && primary.all(MetricChange::rules_out_slowdown)
    }
}

/// For two runs that are taking turns: the deciding metrics that more blocks could give a verdict.
pub(crate) fn unsettled(a: &Run, b: &Run, question: Question<'_>) -> Vec<MetricChange> {
    let criteria = Criteria {
        method: Method::Paired(Sampling::Sequential),
        ..Criteria::for_runs(a, b, question)
    };
    let mut changes = metrics::primary_changes(a, b, criteria);
    changes.retain(|change| {
        // One that has lost a figure may still turn out slower.
        let is_hopeless = change.doubt == Some(Doubt::ImpossibleGain);
        change.presence == Presence::Both && !change.is_final && !is_hopeless
    });
    changes
}

/// Whether every run has this metric, so that it does not show two runs to be of one kind.
fn is_incidental(change: &MetricChange) -> bool {
    change.kind == MetricKind::Other && [CPU_TIME, PEAK_MEMORY].contains(&change.name.as_str())
}

impl ComparedRun {
    fn new(run: &Run, label: String) -> Self {
        Self {
            id: run.id.clone(),
            label,
            status: run.status.clone(),
        }
    }
}

/// What tells the runs apart: their names, else their variants, else their instances, else a name or
/// an id for each.
fn labels(a: &Run, b: &Run) -> [String; 2] {
    let names = [a, b].map(|run| run.name.clone());
    let variants = [a, b].map(variant_title);
    let instances = [a, b].map(|run| instance_name(run).map(String::from));
    for candidates in [names, variants, instances] {
        if let [Some(of_a), Some(of_b)] = candidates
            && of_a != of_b
        {
            return [of_a, of_b];
        }
    }

    if a.name == b.name {
        return [a, b].map(|run| run.id.clone());
    }
    [a, b].map(|run| run.name.as_ref().unwrap_or(&run.id).clone())
}

/// The greatest verdict on A's primary metrics, in the order of [`Verdict`].
/// A metric that B lacks counts as inconclusive.
fn overall_verdict(changes: &[MetricChange]) -> Verdict {
    changes
        .iter()
        .filter(|change| change.kind == MetricKind::Primary)
        .filter(|change| change.presence != Presence::Appeared)
        .map(|change| change.verdict)
        .max()
        .unwrap_or(Verdict::Inconclusive)
}

/// With a wrong output, no figure decides and none is a gain.
fn disown_figures(changes: &mut [MetricChange]) {
    for change in changes {
        if change.kind == MetricKind::Primary || change.verdict == Verdict::Faster {
            change.verdict = Verdict::Wrong;
            change.more_repetitions = None;
        }
    }
}

fn has_broken_off(a: &Run, b: &Run) -> bool {
    b.status != Status::Passed && !only_tests_fail(a, b)
}

/// Whether B's failing tests are all that is wrong with it.
fn only_tests_fail(a: &Run, b: &Run) -> bool {
    // Failing tests may also get a more specific diagnosis, from a message that armbench knows.
    // Such a diagnosis is no news if A has it too, and B ran at least as many tests as A.
    let got_as_far = b.counts.ran() >= a.counts.ran();
    let is_in_a = |code: &Code| a.diagnoses.iter().any(|diagnosis| diagnosis.code == *code);
    let is_no_news = |code: &Code| *code == Code::TestsFailed || (got_as_far && is_in_a(code));

    b.status == Status::Failed
        && (b.counts.failed > 0 || b.counts.crashed > 0)
        && unnamed_failures(b) <= unnamed_failures(a)
        && b.diagnoses
            .iter()
            .all(|diagnosis| is_no_news(&diagnosis.code))
}

/// The failures that only a harness's total tells of. No list of new failures can show them.
fn unnamed_failures(run: &Run) -> u64 {
    let counted = run.counts.failed.saturating_add(run.counts.crashed);
    counted.saturating_sub(run.named_failures())
}

/// Whether it decides by someone's choice. The wall time does so for want of another figure.
fn is_asked_for(change: &MetricChange) -> bool {
    change.kind == MetricKind::Primary && change.name != WALL_TIME
}

fn is_unmeasured_suite(run: &Run) -> bool {
    run.counts.ran() > 1 && run.metrics.iter().all(|metric| metric.test.is_none())
}

fn nothing_to_compare(a: &Run, b: &Run) -> Error {
    let [label_a, label_b] = labels(a, b);
    Error::usage(format!(
        "there is nothing to compare: {label_a} has {}, and {label_b} has {}",
        first_metric_in_words(a),
        first_metric_in_words(b)
    ))
    .help("compare two runs of one command; `armbench results list` shows them")
}

fn first_metric_in_words(run: &Run) -> String {
    let Some(metric) = run.primary_metrics().next() else {
        return format!("no figure ({})", run.status.word());
    };

    let unit = if metric.unit.is_empty() {
        "no unit"
    } else {
        &metric.unit
    };
    let title = metric_title(&metric.name, metric.test.as_deref());
    format!("{title} in {unit}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(id: &str, name: Option<&str>) -> Run {
        Run {
            id: id.into(),
            name: name.map(String::from),
            ..Run::default()
        }
    }

    #[test]
    fn a_name_is_a_label_only_if_it_tells_the_runs_apart() {
        let old = run("1", Some("old"));

        assert_eq!(labels(&old, &run("2", Some("new"))), ["old", "new"]);
        assert_eq!(labels(&old, &run("2", None)), ["old", "2"]);
        assert_eq!(labels(&old, &run("2", Some("old"))), ["1", "2"]);
    }
}
