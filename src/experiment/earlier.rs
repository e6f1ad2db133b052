//! `--resume` and `--rerun-failed`: an earlier run says what to run.

use super::lab::Lab;
use super::planning;
use super::spec::{Continuation, RunSpec};
use crate::plan::EarlierRun;
use crate::record::{Code, Diagnosis, Request, Run, RunFinder, Status, StoredRun};
use crate::support::error::{Error, Result};

/// Fills in `spec` from the run that it continues, if any, and returns what a plan needs of it.
pub(super) fn inherit(lab: &Lab<'_>, spec: &mut RunSpec) -> Result<Option<EarlierRun>> {
    match spec.continuation.clone() {
        Some(Continuation::Resume(name)) => resume(lab, &open(lab, &name)?, spec).map(Some),
        Some(Continuation::RerunFailed(name)) => {
            rerun_failed(lab, &open(lab, &name)?, spec).map(Some)
        }
        None => Ok(None),
    }
}

fn open(lab: &Lab<'_>, name: &str) -> Result<StoredRun> {
    let found = RunFinder::new(lab.store).find(name)?;
    if let Some(doubt) = found.doubt {
        return Err(doubt);
    }
    found.folder.check_has_ended()?;
    found.folder.open()
}

/// Fills in `spec` to go on with `earlier`. A resumed run is the same run, so it keeps every
/// setting and label.
fn resume(lab: &Lab<'_>, earlier: &StoredRun, spec: &mut RunSpec) -> Result<EarlierRun> {
    let run = &earlier.run;
    let request = request_of(run)?;
    check_resumable(run, request, spec)?;

    spec.program = Some(request.program.clone());
    let settings = &mut spec.settings;
    settings.selection.shard = request.shard.as_ref().and_then(|shard| shard.parse().ok());
    settings.name = settings.name.take().or(run.name.clone());
    settings.tags.extend_from_slice(&run.tags);
    fill_gaps(spec, run, request);
    spec.settings.request.resumes = Some(run.id.clone());

    let instance = run.instance.known.as_ref();
    let build = instance.map(|instance| instance.provenance.clone());
    let chain = resumed_chain(lab, earlier);
    Ok(EarlierRun {
        id: run.id.clone(),
        verdicts: furthest(&chain).unwrap_or(earlier).folder.verdicts_file(),
        resumes_build: Some(build.unwrap_or_default()),
        fingerprint: run.fingerprint.clone(),
        faults: lasting_faults(&chain),
    })
}

/// `last` and the runs that it resumed, one after another, as far as they are stored. Oldest first.
fn resumed_chain(lab: &Lab<'_>, last: &StoredRun) -> Vec<StoredRun> {
    let finder = RunFinder::new(lab.store);
    let open_resumed = |later: &StoredRun| {
        let id = later.run.request.as_ref()?.resumes.as_ref()?;
        finder.find(id).ok()?.folder.open().ok()
    };

    let mut chain = vec![last.clone()];
    while let Some(resumed) = open_resumed(&chain[0])
        && chain.iter().all(|known| known.run.id != resumed.run.id)
    {
        chain.insert(0, resumed);
    }
    chain
}

/// The run with the most verdicts. One that was killed early has not yet copied those before it.
fn furthest(chain: &[StoredRun]) -> Option<&StoredRun> {
    if let [only] = chain {
        return Some(only);
    }
    chain
        .iter()
        .max_by_key(|stored| stored.folder.verdict_count())
}

/// The faults that running the other tests cannot make good.
fn lasting_faults(chain: &[StoredRun]) -> Vec<Diagnosis> {
    let mut faults = Vec::new();
    // A run in which no test ran leaves nothing behind.
    for StoredRun { run, .. } in chain.iter().filter(|stored| stored.run.counts.total() > 0) {
        for diagnosis in &run.diagnoses {
            if is_lasting(diagnosis, run) && !faults.contains(diagnosis) {
                faults.push(diagnosis.clone());
            }
        }
    }
    faults
}

fn is_lasting(diagnosis: &Diagnosis, run: &Run) -> bool {
    match diagnosis.code {
        Code::Crashed | Code::Killed | Code::HungAtExit | Code::ExitCode | Code::MixedBuilds => {
            true
        }
        // A resumed run finds the first three again in what it takes over. The others say why the
        // run was cut short, or what became of the board afterwards.
        Code::TestsFailed
        | Code::TestsNotRun
        | Code::UnconfirmedCrash
        | Code::Interrupted
        | Code::TimedOut
        | Code::CannotRun
        | Code::ShardLost
        | Code::NoSummary
        | Code::ClocksNotRestored => false,
        // Any other lasts if it is what failed the run.
        _ => matches!(run.status, Status::Failed | Status::Crashed),
    }
}

/// Fills in `spec` to run the failed tests of `earlier` again. What the user gave wins over that
/// run's settings, since they may want to try another instance.
fn rerun_failed(lab: &Lab<'_>, earlier: &StoredRun, spec: &mut RunSpec) -> Result<EarlierRun> {
    let run = &earlier.run;
    let request = request_of(run)?;
    earlier.check_verdicts()?;
    if !earlier.folder.has_failures() {
        return Err(refusal(run, "has no failed test").help("there is nothing to run again"));
    }
    let was_cut_short = matches!(
        run.status,
        Status::Incomplete | Status::Interrupted | Status::TimedOut
    );
    if was_cut_short {
        lab.warn(&format!(
            "{} did not run to its end, and tests without a verdict are not run again; \
             --resume runs those",
            run.id
        ));
    }

    fill_gaps(spec, run, request);
    spec.settings.request.reruns = Some(run.id.clone());
    Ok(EarlierRun {
        id: run.id.clone(),
        verdicts: earlier.folder.verdicts_file(),
        resumes_build: None,
        fingerprint: None,
        faults: Vec::new(),
    })
}

fn request_of(run: &Run) -> Result<&Request> {
    run.request.as_ref().ok_or_else(|| {
        refusal(run, "is a parsed log, so it does not say what to run")
            .help("run the suite with a FILTER")
    })
}

fn check_resumable(run: &Run, request: &Request, spec: &RunSpec) -> Result<()> {
    if spec.settings.benchmark.is_some() {
        let reason = "cannot be resumed as a benchmark: a part of a suite has no time of its own";
        return Err(refusal(run, reason).help("use `armbench run --resume`"));
    }
    if matches!(run.status, Status::Passed | Status::NoTests) {
        let reason = "ran to its end, so there is nothing to resume";
        return Err(refusal(run, reason).help("`armbench results show` has its result"));
    }
    if request.reruns.is_some() {
        let reason = "ran only earlier failures, and cannot be resumed";
        return Err(refusal(run, reason).help("run --rerun-failed again"));
    }
    if changes_settings(spec, run) {
        let reason = "had other settings, and a resumed run keeps them";
        return Err(refusal(run, reason).help("give only --resume RUN"));
    }
    Ok(())
}

fn refusal(run: &Run, reason: &str) -> Error {
    Error::usage(format!("{} {reason}", run.id))
}

/// Whether `spec` gives further arguments, or a variable, command or instance other than the run's.
fn changes_settings(spec: &RunSpec, run: &Run) -> bool {
    let changes_variable = |(name, value): &(String, String)| {
        run.env.get(name) != Some(&planning::intended_value(name, value))
    };
    let instance = run.instance.known.as_ref().map(|instance| &instance.name);

    spec.env.iter().any(changes_variable)
        || !spec.args.is_empty()
        || names_another(spec.command.as_ref(), run.command.as_ref())
        || names_another(spec.instances.first(), instance)
}

/// Whether the user gave a name that is not the stored one. CK's spelling of a name, with
/// `program:` or underscores, is the same name.
fn names_another(given: Option<&String>, stored: Option<&String>) -> bool {
    match (given, stored) {
        (None, _) => false,
        (Some(_), None) => true,
        (Some(given), Some(stored)) => {
            given.trim_start_matches("program:").replace('_', "-") != stored.replace('_', "-")
        }
    }
}

/// Takes from the earlier run all that the user did not give.
fn fill_gaps(spec: &mut RunSpec, run: &Run, request: &Request) {
    if spec.targets.names.is_empty()
        && let Some(target) = &run.target
    {
        spec.targets.names.push(target.name.clone());
    }
    if spec.instances.is_empty()
        && let Some(instance) = &run.instance.known
    {
        spec.instances.push(instance.name.clone());
    }
    spec.program.get_or_insert_with(|| request.program.clone());
    if spec.command.is_none() {
        spec.command.clone_from(&run.command);
    }
    if spec.known_failures.is_none() {
        spec.known_failures.clone_from(&request.known_failures);
    }

    // The earlier run's variables and arguments go first, so that the user's override them.
    spec.env.splice(..0, request.env.clone());
    spec.args.splice(..0, request.args.clone());
}
