//! `bisect`: finds the commit that changed a figure, or broke a test.

mod builder;
mod folder;
mod measuring;
mod progress;

pub(crate) use folder::Invocation;

use super::lab::Lab;
use super::range::RangeSpec;
use super::setting::Setting;
use super::site::Site;
use super::spec::RunSpec;
use super::variants::{Experiment, Versioned};
use crate::analysis::bisection::{self, Conclusion, Prober};
use crate::parse::Format;
use crate::plan::{Repetitions, RunSettings};
use crate::process::signals;
use crate::project::instance::CommitRange;
use crate::project::manifest::Expect;
use crate::record::bisection::{Bisection, Ending, Outcome, Probe, Purpose};
use crate::support::error::{At, Error, Result};
use crate::support::files;
use crate::support::units::Percent;
use builder::Builder;
use folder::{BisectionFolder, disk_usage};
use measuring::Measurer;
use progress::Progress;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::path::PathBuf;

/// The subject and the date are looked up for so many candidates.
const CANDIDATES_DESCRIBED: usize = 20;

/// What the user asked of `bisect`.
pub(crate) struct BisectSpec {
    pub run: RunSpec,
    pub search: SearchSpec,
}

/// What to look for, and where.
pub(crate) struct SearchSpec {
    pub range: RangeSpec,
    /// Whether the metric of the runs is a kernel.
    pub is_of_kernel: bool,
    pub threshold: Option<Percent>,
    pub resumes: bool,
    /// armbench's own command line.
    pub words: Vec<String>,
}

/// What came of `bisect`.
pub(crate) struct BisectResult {
    /// The error is what stopped the search before its end.
    pub conclusion: Result<Conclusion>,
    pub disk: DiskUse,
}

/// What became of a bisection's builds.
pub(crate) struct DiskUse {
    pub bytes: u64,
    /// `None` if they were given back.
    pub kept_in: Option<PathBuf>,
}

pub(crate) fn bisect(
    lab: &Lab<'_>,
    BisectSpec { run, search }: BisectSpec,
) -> Result<BisectResult> {
    let build_options: Vec<String> = run.axes.iter().flatten().map(Setting::label).collect();
    let experiment = Experiment::resolve(lab, run)?;
    let versioned = experiment.versioned(lab);
    let repository = versioned.repository()?;
    let (range, commits) =
        search
            .range
            .resolve(versioned, &repository, &lab.workspace.current_folder)?;
    lab.store.check_writable()?;
    let site = Site::open(lab, experiment.targets.only(lab)?)?;
    signals::catch()?;

    let subject = subject_of(&experiment, versioned);
    let question = format!(
        "{subject} {range:?} {build_options:?} {}",
        measured_by(&experiment, &search)
    );
    let mut bisection = take_up(lab, files::short_hash(question), search.resumes);
    bisection.name.clone_from(&experiment.settings.name);
    bisection.good.clone_from(&range.older);
    bisection.bad.clone_from(&range.newer);
    bisection.range = commits.len();

    let folder = BisectionFolder::for_subject(lab.home(), &subject)?;
    folder.hand_to(&invocation(lab, &experiment, &search, &bisection)?)?;
    let measurer = Measurer {
        builder: Builder {
            lab,
            site: &site,
            experiment: &experiment,
            repository: &repository,
            folder: &folder,
            needs_kernels: search.is_of_kernel,
            has_told_size: Cell::new(false),
        },
        settings: settings_of_every_run(&experiment, &bisection),
        threshold: search.threshold,
    };
    let bases = repository.merge_bases(&range);
    let conclusion = Progress::new(bisection, measurer, &range)
        .and_then(|progress| conclude(lab, progress, &range, &bases, search.threshold))
        // Ctrl-C also ends a git or a program, whose failure is then no news.
        .map_err(|error| signals::check().err().unwrap_or(error));
    let disk = settle_disk(folder, conclusion.as_ref().ok())?;
    Ok(BisectResult { conclusion, disk })
}

/// What the builds are of, and for.
fn subject_of(experiment: &Experiment, versioned: Versioned<'_>) -> String {
    let instance = match versioned {
        Versioned::Instance(instance) => instance.name.as_str(),
        _ => "",
    };
    format!(
        "{instance} {} {:?}",
        versioned.folder().display(),
        experiment.targets.names
    )
}

/// All else that a stored trial's outcome depends on. How long a trial may take is no part of that.
fn measured_by(experiment: &Experiment, search: &SearchSpec) -> String {
    let command = experiment
        .command()
        .map(|(program, key)| (&program.folder, key));
    let settings = &experiment.settings;
    let env: BTreeMap<_, _> = settings.request.env.iter().collect();
    let clocks = settings
        .benchmark
        .as_ref()
        .map(|benchmark| benchmark.clocks.flags().collect::<Vec<_>>());
    let cpus = settings.cpus.as_ref().map(ToString::to_string);
    let (metric, threshold) = (&settings.request.metric, search.threshold);
    serde_json::json!([command, env, clocks, cpus, metric, threshold]).to_string()
}

/// The newest stored bisection of this `question` if one is to be resumed, or else a new one.
fn take_up(lab: &Lab<'_>, question: String, resumes: bool) -> Bisection {
    let mut stored = lab
        .store
        .bisections()
        .filter_map(|stored| stored.inspect_err(|error| lab.warn(&error.message)).ok());
    let earlier = stored.find(|earlier| earlier.question == question);
    match earlier {
        Some(earlier) if resumes => return without_unsettled_trials(earlier),
        Some(earlier) if earlier.finding.is_none() && !earlier.trials.is_empty() => {
            lab.note("this starts anew; --resume would have gone on with the last search");
        }
        None if resumes => {
            lab.note("this search has not run here before, so it starts from the beginning");
        }
        _ => {}
    }
    Bisection {
        question,
        ..lab.store.new_bisection()
    }
}

/// A search that ended for want of time goes on from its first trial without a verdict.
fn without_unsettled_trials(mut bisection: Bisection) -> Bisection {
    let ending = bisection.finding.as_ref().map(|finding| finding.ending);
    let first_unclear = bisection
        .trials
        .iter()
        .position(|trial| trial.outcome == Outcome::Unclear);
    if let (Some(Ending::EndsUnclear | Ending::Unconfirmed), Some(index)) = (ending, first_unclear)
    {
        bisection.trials.truncate(index);
        bisection.finding = None;
    }
    bisection
}

fn invocation(
    lab: &Lab<'_>,
    experiment: &Experiment,
    search: &SearchSpec,
    bisection: &Bisection,
) -> Result<Invocation> {
    let results = &lab.store.folder;
    Ok(Invocation {
        words: search.words.clone(),
        current_folder: lab.workspace.current_folder.clone(),
        results_folder: results.canonicalize().at("find", results)?,
        program: experiment
            .command()
            .map(|(program, _)| program.name.clone())
            .unwrap_or_default(),
        id: bisection.id.clone(),
        ends: [bisection.good.clone(), bisection.bad.clone()],
    })
}

fn settings_of_every_run(experiment: &Experiment, bisection: &Bisection) -> RunSettings {
    let mut settings = experiment.settings.clone();
    settings.name = None;
    settings.tags.push(bisection.tag());

    // A suite is judged by its tests, unless a metric is named.
    let command = experiment
        .command()
        .map(|(program, key)| &program.commands[key]);
    let is_suite = command.is_some_and(|command| {
        let is_example =
            command.parser.is_some_and(Format::has_examples) && command.filter_variable.is_none();
        command.expect() == Expect::Tests && !is_example
    });
    if let Some(benchmark) = &mut settings.benchmark
        && is_suite
        && settings.request.metric.is_none()
    {
        benchmark.repetitions = Repetitions::Exactly(1);
    }
    settings
}

fn conclude(
    lab: &Lab<'_>,
    mut progress: Progress<'_>,
    range: &CommitRange,
    bases: &[String],
    threshold: Option<Percent>,
) -> Result<Conclusion> {
    let ends = [range.older.as_str(), &range.newer];
    progress.save_with(&ends)?;
    let mut finding = bisection::search(ends, bases, &mut progress)?;
    progress.sort(&mut finding.candidates);

    progress.bisection.finding = Some(finding.clone());
    for probe in follow_ups(&Conclusion::of(
        progress.bisection.clone(),
        threshold,
        lab.store,
    )) {
        progress.probe(probe)?;
    }
    // A new trial has cleared it.
    progress.bisection.finding = Some(finding.clone());
    let described = finding.candidates.iter().take(CANDIDATES_DESCRIBED);
    progress.save_with(&described.map(String::as_str).collect::<Vec<_>>())?;
    Ok(Conclusion::of(progress.bisection, threshold, lab.store))
}

/// The trials that say where the rest of the change lies, and which kernels made it. They need no
/// further build.
fn follow_ups(conclusion: &Conclusion) -> Vec<Probe> {
    let bisection = &conclusion.bisection;
    let (Some(sought), Some(trial)) = (bisection.sought_change(), conclusion.confirming_trial())
    else {
        return Vec::new();
    };
    let Probe {
        older, revision, ..
    } = &trial.probe;

    let mut probes = Vec::new();
    let run = conclusion
        .confirmation
        .as_ref()
        .map(|pair| &pair.runs[1].run);
    let uses_opencl = run
        .and_then(|run| run.machine.known.as_ref())
        .is_some_and(|machine| machine.opencl.is_some());
    let has_kernels =
        run.is_some_and(|run| run.metrics.iter().any(|metric| metric.kernel.is_some()));
    if uses_opencl && !has_kernels {
        probes.push(Probe::pair(Purpose::Explanation, older, revision));
    }

    let unexplained = (1.0 - conclusion.share().unwrap_or(1.0)) * sought.ratio.ln().abs();
    if unexplained > sought.threshold.ln_1p() {
        let sides = [(&bisection.good, older), (revision, &bisection.bad)];
        let ranges = sides.into_iter().filter(|(from, to)| from != to);
        probes.extend(ranges.map(|(from, to)| Probe::pair(Purpose::Rest, from, to)));
    }
    probes
}

/// The builds stay for as long as the same question may be asked again: with `--resume`, or with a
/// larger budget.
fn settle_disk(folder: BisectionFolder, conclusion: Option<&Conclusion>) -> Result<DiskUse> {
    let finding = conclusion.and_then(|conclusion| conclusion.bisection.finding.as_ref());
    match finding.map(|finding| finding.ending) {
        None | Some(Ending::EndsUnclear | Ending::Unconfirmed) => Ok(DiskUse {
            bytes: disk_usage(&folder.path),
            kept_in: Some(folder.path),
        }),
        Some(_) => Ok(DiskUse {
            bytes: folder.give_back()?,
            kept_in: None,
        }),
    }
}

/// The command of the newest bisection that has not ended, of those with these results.
pub(crate) fn last_unfinished(lab: &Lab<'_>, program: Option<&str>) -> Result<Invocation> {
    let results = lab.store.folder.canonicalize().ok();
    let all = unfinished(lab, program)?
        .into_iter()
        .map(|(_, invocation)| invocation);
    let here = all.filter(|invocation| Some(&invocation.results_folder) == results.as_ref());
    here.max_by(|a, b| a.id.cmp(&b.id)).ok_or_else(|| {
        let message = format!(
            "no bisection in {} is unfinished",
            files::shown(&lab.store.folder)
        );
        Error::usage(message)
            .help("start one with --good and --bad; `armbench report bisect` shows the last")
    })
}

/// Deletes the builds of the unfinished bisections, and returns how many bytes that gave back.
pub(crate) fn abandon(lab: &Lab<'_>, program: Option<&str>) -> Result<u64> {
    let folders = unfinished(lab, program)?.into_iter();
    folders
        .map(|(path, _)| BisectionFolder::lock(path)?.give_back())
        .sum()
}

fn unfinished(lab: &Lab<'_>, program: Option<&str>) -> Result<Vec<(PathBuf, Invocation)>> {
    let mut all = BisectionFolder::unfinished(lab.home());
    if program.is_some() {
        let name = lab.workspace.program(program)?.name;
        all.retain(|(_, invocation)| invocation.program == name);
    }
    Ok(all)
}
