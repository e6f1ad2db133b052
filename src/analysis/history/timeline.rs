//! One workload's runs in a row, with the course of each metric through them.

use super::conditions::ConditionChange;
use super::output_steps::{self, OutputStep};
use super::sides::Sides;
use super::steps::{self, Level, Reading};
use super::workload::{FollowedMetric, HistoryRun, WorkloadName};
use crate::analysis::compare::Verdict;
use crate::record::{Alarm, MetricName, abbreviate};
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet};

/// Runs of one workload that passed, in order.
pub(crate) struct Timeline {
    pub workload: WorkloadName,
    /// Never empty. A run's index is its slot.
    pub runs: Vec<HistoryRun>,
    /// By the first slot after each: the changes of the surroundings.
    pub breaks: BTreeMap<usize, Vec<ConditionChange>>,
    pub tracks: Vec<Track>,
    pub output_steps: Vec<OutputStep>,
    /// Why an output could not be checked.
    pub unchecked_outputs: Vec<output_steps::UncheckedOutput>,
    /// By their slots: the runs around steps, as far as they have been asked for.
    pub(super) sides: RefCell<HashMap<[usize; 2], Option<Sides>>>,
    newest: usize,
}

/// The course of one metric.
pub(crate) struct Track {
    pub metric: FollowedMetric,
    pub readings: Vec<Reading>,
    pub levels: Vec<Level>,
    pub steps: Vec<Step>,
}

/// A change from one level to the next that is beyond the threshold.
#[derive(Debug, Clone)]
pub(crate) struct Step {
    pub from: Level,
    pub to: Level,
    pub verdict: Verdict,
    /// Whether it is a slowdown of the code that lasts, and that no gate has failed on before.
    pub is_new: bool,
}

/// What is no news any more.
pub(crate) struct Memory<'a> {
    pub alarms: &'a [Alarm],
    /// A step is old if it shows without so many of its timeline's newest runs.
    pub recent_runs: usize,
}

impl Timeline {
    pub(crate) fn is_newest_output_unchecked(&self) -> bool {
        let last = self.unchecked_outputs.last();
        last.is_some_and(|output| output.slot + 1 == self.runs.len())
    }

    pub(super) fn of(
        workload: WorkloadName,
        mut runs: Vec<HistoryRun>,
        metrics: &[FollowedMetric],
        memory: &Memory<'_>,
    ) -> Self {
        let mut readings: BTreeMap<usize, Vec<Reading>> = BTreeMap::new();
        for (slot, run) in runs.iter_mut().enumerate() {
            for (metric, figure) in std::mem::take(&mut run.figures) {
                readings
                    .entry(metric)
                    .or_default()
                    .push(Reading { slot, figure });
            }
        }
        let changes = runs
            .windows(2)
            .map(|two| two[0].conditions.changed_surroundings(&two[1].conditions));
        let breaks = (1..)
            .zip(changes)
            .filter(|(_, changes)| !changes.is_empty())
            .collect();

        let (output_steps, unchecked_outputs) = output_steps::find(&runs);

        let mut timeline = Self {
            output_steps,
            unchecked_outputs,
            workload,
            newest: (0..runs.len())
                .max_by_key(|slot| &runs[*slot].id)
                .unwrap_or(0),
            runs,
            breaks,
            tracks: Vec::new(),
            sides: RefCell::default(),
        };
        timeline.mark_new_outputs(memory);
        for (metric, readings) in readings {
            let mut track = timeline.track(&metrics[metric], readings);
            timeline.mark_news(&mut track, memory);
            timeline.discount_wrong_outputs(&mut track);
            timeline.tracks.push(track);
        }
        timeline
    }

    fn mark_new_outputs(&mut self, memory: &Memory<'_>) {
        let mut steps = std::mem::take(&mut self.output_steps);
        for step in &mut steps {
            let [before, after] = step.slots;
            let alarm = self.output_alarm(step);
            let later_runs = self.runs.iter().filter(|run| run.id > alarm.after).count();
            let has_failed_gate = memory.alarms.iter().any(|known| {
                known.metric == alarm.metric
                    && known.after == alarm.after
                    && known.newest != alarm.newest
            });
            step.is_new = step.mended_at.is_none()
                && self.breaks_between(before, after).next().is_none()
                && later_runs < memory.recent_runs
                && !has_failed_gate;
        }
        self.output_steps = steps;
    }

    pub(crate) fn output_alarm(&self, step: &OutputStep) -> Alarm {
        let output = MetricName {
            test: None,
            name: format!("output {}", step.check.file),
        };
        Alarm::new(output, &self.runs[step.slots[1]].id, &self.newest().id)
    }

    /// The command that finds the commit, if the step lies between two.
    pub(crate) fn bisect_line_for(&self, step: &OutputStep) -> Option<String> {
        let [good, bad] = step.slots.map(|slot| &self.runs[slot]);
        let ends = [good.revision.as_deref()?, bad.revision.as_deref()?];
        let run = bad.folder.load().ok().filter(|_| ends[0] != ends[1])?;
        run.bisect_line(ends.map(abbreviate), None)
    }

    /// A gain that came with a wrong output is none, and losing it with the mend is no news.
    fn discount_wrong_outputs(&self, track: &mut Track) {
        for step in &mut track.steps {
            let [before, after] = step.bracket();
            let is_inside = |slot: usize| before < slot && slot <= after;
            for output in &self.output_steps {
                if is_inside(output.slots[1]) && step.verdict == Verdict::Faster {
                    step.verdict = Verdict::Wrong;
                }
                step.is_new &= !output.mended_at.is_some_and(is_inside);
            }
        }
    }

    /// The changes of the surroundings from one slot to a later one.
    pub(crate) fn breaks_between(
        &self,
        earlier: usize,
        later: usize,
    ) -> impl Iterator<Item = &ConditionChange> {
        self.breaks
            .range(earlier + 1..=later)
            .flat_map(|(_, changes)| changes)
    }

    /// What changed in the surroundings at `step`. Empty if it is the code's.
    pub(crate) fn causes(&self, step: &Step) -> Vec<&ConditionChange> {
        self.breaks_between(step.before(), step.after()).collect()
    }

    /// The run that was made last.
    pub(crate) fn newest(&self) -> &HistoryRun {
        &self.runs[self.newest]
    }

    fn track(&self, metric: &FollowedMetric, readings: Vec<Reading>) -> Track {
        let stretches =
            readings.chunk_by(|a, b| self.breaks_between(a.slot, b.slot).next().is_none());
        let levels: Vec<Level> = stretches
            .flat_map(|stretch| steps::levels_of(stretch, metric.threshold))
            .collect();
        let step = |two: &[Level]| Step {
            verdict: steps::verdict(&two[0], &two[1], metric),
            from: two[0].clone(),
            to: two[1].clone(),
            is_new: false,
        };
        Track {
            metric: metric.clone(),
            steps: levels
                .windows(2)
                .map(step)
                .filter(|step| step.verdict.is_change())
                .collect(),
            readings,
            levels,
        }
    }

    fn mark_news(&self, track: &mut Track, memory: &Memory<'_>) {
        let lasting: Vec<bool> = track
            .steps
            .iter()
            .map(|step| self.is_lasting_slowdown(step, track))
            .collect();
        if !lasting.contains(&true) {
            return;
        }
        let known = self.known_slowdowns(track, memory);
        for (step, is_lasting) in track.steps.iter_mut().zip(lasting) {
            let [before, after] = step.bracket();
            let is_known = known
                .iter()
                .any(|[its_before, its_after]| *its_before < after && before < *its_after);
            step.is_new = is_lasting && !is_known;
        }
    }

    /// Whether the code made it slower, and the last level in the same surroundings is still slower.
    fn is_lasting_slowdown(&self, step: &Step, track: &Track) -> bool {
        if !step.is_slowdown() || !self.causes(step).is_empty() {
            return false;
        }
        let next_break = self.breaks.range(step.after()..).next();
        let end = next_break.map_or(usize::MAX, |(slot, _)| *slot);
        let before_end = track
            .levels
            .partition_point(|level| *level.slots.start() < end);
        steps::verdict(&step.from, &track.levels[before_end - 1], &track.metric) == Verdict::Slower
    }

    /// The brackets of the steps that showed before the recent runs, or failed a gate before the newest.
    fn known_slowdowns(&self, track: &Track, memory: &Memory<'_>) -> Vec<[usize; 2]> {
        let mut older = track.readings.clone();
        older.sort_by_key(|reading| &self.runs[reading.slot].id);
        older.truncate(older.len().saturating_sub(memory.recent_runs));
        older.sort_by_key(|reading| reading.slot);
        let old_steps = self.track(&track.metric, older).steps.into_iter();
        let slowdowns = old_steps.filter(Step::is_slowdown);

        let newest = &self.newest().id;
        let is_earlier =
            |alarm: &&Alarm| alarm.metric == track.metric.name && alarm.newest != *newest;
        let alarmed: HashSet<&String> = memory
            .alarms
            .iter()
            .filter(is_earlier)
            .map(|alarm| &alarm.after)
            .collect();
        let slots = (1..self.runs.len()).filter(|slot| alarmed.contains(&self.runs[*slot].id));
        slowdowns
            .map(|step| step.bracket())
            .chain(slots.map(|slot| [slot - 1, slot]))
            .collect()
    }
}

impl Step {
    /// The slot of the last run of the old level.
    pub(crate) fn before(&self) -> usize {
        *self.from.slots.end()
    }

    /// The slot of the first run of the new level.
    pub(crate) fn after(&self) -> usize {
        *self.to.slots.start()
    }

    /// The slots between which it surely lies. Noise may put them further apart than those two.
    pub(crate) fn bracket(&self) -> [usize; 2] {
        self.to.bracket.unwrap_or([self.before(), self.after()])
    }

    pub(crate) fn is_slowdown(&self) -> bool {
        self.verdict == Verdict::Slower
    }

    pub(crate) fn ratio(&self) -> Option<f64> {
        steps::ratio(&self.from, &self.to)
    }
}
