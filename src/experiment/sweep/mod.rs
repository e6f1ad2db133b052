//! A sweep: a benchmark at every combination of the settings in a file. Each combination is a
//! point, and each setting that varies is an axis.

mod axes;
mod file;
mod keys;
mod plans;
mod points;
mod programs;
mod resume;
mod revisions;
mod runner;

#[cfg(any(test, fuzzing))]
pub(crate) use axes::ClockSteps;
pub(crate) use file::SweepFile;

use super::farm;
use super::lab::Lab;
use super::site::Site;
use super::targets::TargetChoice;
use crate::analysis::ranking::Ranking;
use crate::plan::{Aim, BuildSettings, Repetitions, RunSettings, VerdictAim};
use crate::process::lock::{Lock, WhenBusy};
use crate::record::{Point, Sweep};
use crate::support::error::{At, Error, Result};
use crate::support::files;
use crate::support::units::Percent;
use plans::PointPlans;
use programs::Programs;
use revisions::Revisions;
use runner::PointTasks;
use std::path::PathBuf;

/// What the user asked of `sweep`.
pub(crate) struct SweepSpec {
    pub file: PathBuf,
    /// Whether only to list the points.
    pub is_dry_run: bool,
    /// Whether to go on with the file's latest sweep.
    pub resumes: bool,
    /// Whether its comparisons decide the exit code.
    pub is_gate: bool,
    pub threshold: Option<Percent>,
    pub tags: Vec<String>,
    /// What to do if the board is in use.
    pub when_busy: WhenBusy,
    pub build: BuildSettings,
    pub targets: TargetChoice,
}

/// What came of `sweep`.
pub(crate) enum SweepResult {
    /// A dry run's points that are still to run. One that cannot be planned has its `error`.
    Listed(Vec<Point>),
    Ran {
        ranking: Box<Ranking>,
        /// Why some points were never started.
        stopped_by: Option<Error>,
    },
}

/// Plans every point, runs those that have no run yet, and ranks them all.
pub(crate) fn sweep(lab: &Lab<'_>, spec: &SweepSpec) -> Result<SweepResult> {
    let file = SweepFile::read(&spec.file)?;
    let path = std::fs::canonicalize(&spec.file).at("find", &spec.file)?;
    let programs = Programs::of(lab, &file)?;
    let seeks_verdicts = spec.is_gate || file.revisions().len() > 1;
    let usual = if seeks_verdicts {
        Repetitions::DEFAULT_AUTO
    } else {
        Repetitions::default()
    };
    let settings = file.settings(usual)?;
    let common = resume::common_settings(&programs, &settings);
    // The points are filled in below, since they may depend on the clocks of a site.
    let mut sweep = Sweep::new(file.name.clone(), path, common, file.metric(), Vec::new());
    sweep.threshold = spec.threshold.or(file.threshold()?);
    sweep.workload = file.workload()?;

    let _sweep_lock = lock_unless_dry(lab, &sweep, spec)?;
    sweep.id = lab.store.next_sweep_id();
    let earlier = if spec.resumes {
        resume::latest(lab, &sweep)?
    } else {
        None
    };
    // Taken before the sites are opened, so that these jobs are not reported as forgotten.
    let tickets = resume::take_tickets(lab, earlier.as_ref());
    sweep.targets = target_names(spec, earlier.as_ref(), &file);
    let sites = open_sites(lab, &sweep, spec)?;
    let first_site = &sites[0];

    sweep.points = points::settle(lab, &file, &programs, first_site)?;
    let revisions = Revisions::check_out(lab, &file, &programs, &sweep.points)?;
    sweep.common.extend(revisions.commits());
    if let Some(earlier) = earlier {
        resume::check_same_settings(&sweep, &earlier)?;
        resume::take_over(lab, &mut sweep, earlier, seeks_verdicts);
    }
    let mut settings = settings_of_every_run(settings, spec, &sweep);
    if seeks_verdicts && !file.wants_precision() {
        aim_at_verdicts(&mut settings, &sweep);
    }
    let mut plans = PointPlans::new(
        lab,
        &programs,
        &revisions,
        settings,
        spec.build.clone(),
        &sweep,
    );
    plans.check_any_can_run(first_site)?;
    if spec.is_gate && sweep.comparisons() == 0 && !plans.may_check_outputs(first_site) {
        let error = Error::usage("a gate needs something to compare, and each point stands alone");
        return Err(error.help("list two `revs` or two `instances` in the file"));
    }
    if spec.is_dry_run {
        return Ok(SweepResult::Listed(plans.listing(first_site)));
    }

    lab.store.save_sweep(&sweep)?;
    let mut groups = plans.groups(first_site);
    let unfetched = resume::match_tickets(&sweep, tickets, &mut groups);
    let mut tasks = PointTasks::new(lab, &mut sweep, plans);
    let stopped_by = farm::spread(lab, &sites, &mut tasks, groups, unfetched).err();
    // Each point is stored already, so it is no loss if the disk has no room to join them.
    let _ = lab.store.save_sweep(&sweep);
    Ok(SweepResult::Ran {
        ranking: Box::new(Ranking::of(sweep, lab.store)),
        stopped_by,
    })
}

/// Takes the lock of the sweep's file, which a dry run does not need. Without it, two commands that
/// ran the same file at once would both run its missing points.
fn lock_unless_dry(lab: &Lab<'_>, sweep: &Sweep, spec: &SweepSpec) -> Result<Option<Lock>> {
    if spec.is_dry_run {
        return Ok(None);
    }
    lab.store.check_writable()?;
    let file_hash = files::short_hash(sweep.file.as_os_str().as_encoded_bytes());
    let path = lab.store.sweeps_folder().join(format!(".{file_hash}.lock"));
    Lock::take_if_free(&path, "this sweep").map(Some)
}

/// The targets of the command line, else those of the sweep that is resumed, else the file's.
fn target_names(spec: &SweepSpec, earlier: Option<&Sweep>, file: &SweepFile) -> Vec<String> {
    if !spec.targets.names.is_empty() {
        return spec.targets.names.clone();
    }
    match earlier {
        Some(earlier) if !earlier.targets.is_empty() => earlier.targets.clone(),
        _ => file.targets(),
    }
}

fn open_sites(lab: &Lab<'_>, sweep: &Sweep, spec: &SweepSpec) -> Result<Vec<Site>> {
    let choice = TargetChoice {
        names: sweep.targets.clone(),
        ..spec.targets.clone()
    };
    Site::open_all(lab, choice.all(lab)?)
}

/// The file's settings, with the command line's and the tag that ties a run to its sweep.
fn settings_of_every_run(
    mut settings: RunSettings,
    spec: &SweepSpec,
    sweep: &Sweep,
) -> RunSettings {
    settings.when_busy = spec.when_busy;
    settings.tags.extend_from_slice(&spec.tags);
    settings.tags.push(sweep.tag());
    settings
}

/// Each group then stops on the terms on which the ranking will judge it.
fn aim_at_verdicts(settings: &mut RunSettings, sweep: &Sweep) {
    settings.request.metric.clone_from(&sweep.metric);
    if let Some(benchmark) = &mut settings.benchmark {
        benchmark.min_blocks = Repetitions::DEFAULT_COUNT;
        benchmark.aim = Aim::Verdict(VerdictAim {
            threshold: sweep.threshold,
            comparisons: sweep.comparisons(),
            only: None,
        });
    }
}
