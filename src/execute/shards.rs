//! Makes one result from the shards of a suite.

use super::failure_groups;
use super::suite::UNCONFIRMED_CRASHES_FILE;
use crate::record::{
    Code, Diagnosis, Repetition, Request, Run, RunFolder, Status, Store, StoredRun, TargetRecord,
};
use crate::support::error::{At, Result};
use crate::support::limits;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

/// A shard's stored run, or why it has none.
type ShardResult = std::result::Result<StoredRun, String>;

/// Stores the run of the whole suite under `name`. `None` if no shard has a run.
pub(crate) fn merge_shards(
    shards: &[ShardResult],
    name: Option<String>,
    store: &Store,
) -> Result<Option<StoredRun>> {
    let runs: Vec<&Run> = shards.iter().flatten().map(|stored| &stored.run).collect();
    let Some(first) = runs.first() else {
        return Ok(None);
    };
    let mut whole = describe_whole(first, &runs, name);
    add_tests(&runs, &mut whole);
    add_warnings(&runs, &mut whole);

    // The folder settles the run's id, which a diagnosis may name.
    let folder = store.create(&mut whole)?;
    judge(shards, &mut whole);
    check_one_build(&runs, &mut whole);
    join_files(shards, &folder, RunFolder::verdicts_file)?;
    join_files(shards, &folder, |folder| {
        folder.path().join(UNCONFIRMED_CRASHES_FILE)
    })?;
    let folder = folder.finish(&mut whole)?;
    Ok(Some(StoredRun { run: whole, folder }))
}

/// A run without results. The first shard says what ran where, as all ran the same.
fn describe_whole(first: &Run, runs: &[&Run], name: Option<String>) -> Run {
    let request = first.request.clone().map(|request| Request {
        shard: None,
        shards: runs.iter().map(|run| run.id.clone()).collect(),
        ..request
    });
    let target = first.target.clone().map(|target| TargetRecord {
        node: None,
        ..target
    });
    Run {
        name,
        request,
        target,
        program: first.program.clone(),
        command: first.command.clone(),
        tags: first.tags.clone(),
        format: first.format.clone(),
        instance: first.instance.clone(),
        argv: first.argv.clone(),
        env: first.env.clone(),
        machine: first.machine.clone(),
        build: first.build.clone(),
        reported: first.reported.clone(),
        inputs: first.inputs.clone(),
        files: first.files.clone(),
        fingerprint: first.fingerprint.clone(),
        ..Run::new("run")
    }
}

fn add_tests(runs: &[&Run], whole: &mut Run) {
    for run in runs {
        whole.counts.add(run.counts);
        whole.failures.extend_from_slice(&run.failures);
        whole.failures_omitted = whole.failures_omitted.saturating_add(run.failures_omitted);
        whole
            .unexpected_passes
            .extend_from_slice(&run.unexpected_passes);
    }
    whole.failure_groups = failure_groups::merge(runs.iter().flat_map(|run| &run.failure_groups));

    let excess = whole.failures.len().saturating_sub(limits::FAILURES);
    whole.failures_omitted = whole.failures_omitted.saturating_add(excess as u64);
    whole.failures.truncate(limits::FAILURES);
}

fn add_warnings(runs: &[&Run], whole: &mut Run) {
    for warning in runs.iter().flat_map(|run| &run.warnings) {
        if !whole.warnings.contains(warning) {
            whole.warnings.push(warning.clone());
        }
    }
}

/// Gives the whole its status, and each shard's diagnoses under that shard's number.
fn judge(shards: &[ShardResult], whole: &mut Run) {
    let has_tests = whole.counts.ran() > 0;
    whole.status = if has_tests {
        Status::Passed
    } else {
        Status::NoTests
    };

    for (number, shard) in (1..).zip(shards) {
        match shard {
            // A shard of a short list may have no test, which is no fault.
            Ok(StoredRun { run, .. }) if run.status == Status::NoTests && has_tests => {}
            Ok(StoredRun { run, .. }) => add_judgement(number, &run.status, &run.diagnoses, whole),
            Err(why) => {
                let lost = lost_shard(why, &whole.id);
                add_judgement(number, &Status::Incomplete, &[lost], whole);
            }
        }
    }
    whole.repetitions = vec![Repetition {
        status: whole.status.clone(),
        ..Repetition::default()
    }];
}

/// Fails the whole if the build or an input changed between two shards.
fn check_one_build(runs: &[&Run], whole: &mut Run) {
    let Some(odd) = runs.iter().find(|run| subject_of(run) != subject_of(whole)) else {
        return;
    };
    let cause = format!(
        "the shard {} ran another build or other inputs than the first",
        odd.id
    );
    let cure = "run the suite again, and change nothing until it ends";
    whole
        .diagnoses
        .push(Diagnosis::new(Code::MixedBuilds, cause, cure));
    if whole.status == Status::Passed {
        whole.status = Status::Failed;
        whole.repetitions[0].status = Status::Failed;
    }
}

/// What the shards of a suite must have in common. Boards that build for themselves may have other
/// compilers, so a build counts by its source, where that is known.
fn subject_of(run: &Run) -> Vec<Option<&String>> {
    let builds = run.builds();
    let sources = builds.map(|build| build.source_digest.as_ref().or(build.fingerprint.as_ref()));
    let inputs = run.inputs.iter().filter(|input| input.source.is_some());
    sources
        .chain(inputs.map(|input| Some(&input.sha256)))
        .collect()
}

fn lost_shard(why: &str, run_id: &str) -> Diagnosis {
    let cure = format!("run the tests that have no verdict with: armbench run --resume {run_id}");
    Diagnosis::new(Code::ShardLost, why, cure)
}

fn add_judgement(shard: usize, status: &Status, diagnoses: &[Diagnosis], whole: &mut Run) {
    for diagnosis in diagnoses {
        whole.diagnoses.push(Diagnosis {
            cause: format!("shard {shard}: {}", diagnosis.cause),
            ..diagnosis.clone()
        });
    }
    // A shard that did not pass gives its status to the whole. But once that status says that a
    // shard was cut short, as by a crash or a timeout, no later shard replaces it.
    let has_ended_normally = matches!(
        whole.status,
        Status::Passed | Status::NoTests | Status::Failed
    );
    if has_ended_normally && !matches!(status, Status::Passed | Status::NoTests) {
        whole.status = status.clone();
    }
}

/// Joins one file of every shard that has it into the same file of the whole.
fn join_files(
    shards: &[ShardResult],
    whole: &RunFolder,
    file_in: impl Fn(&RunFolder) -> PathBuf,
) -> Result<()> {
    let parts: Vec<File> = shards
        .iter()
        .flatten()
        .filter_map(|stored| File::open(file_in(&stored.folder)).ok())
        .collect();
    if parts.is_empty() {
        return Ok(());
    }
    let joined = file_in(whole);
    copy_lines(parts, &joined).at("write", &joined)
}

/// Joins `parts` line by line, so that the unfinished last line of a killed shard does not run into
/// the next shard's first.
fn copy_lines(parts: Vec<File>, destination: &Path) -> io::Result<()> {
    let mut writer = BufWriter::new(File::create(destination)?);
    for line in parts.into_iter().flat_map(limits::lines) {
        writer.write_all(&line?)?;
        writer.write_all(b"\n")?;
    }
    writer.flush()
}
