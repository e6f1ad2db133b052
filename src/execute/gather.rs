//! One result from the shards of a suite.

use super::suite::DEATHS;
use crate::record::{Code, Diagnosis, Repetition, Request, Run, Status, Store, Stored};
use crate::support::error::{At, Result};
use crate::support::limits;
use std::fs::File;
use std::io::{self, BufWriter, Write};

/// `parts` has each shard's run, or why it has none. `None` if none has.
pub(crate) fn gather(
    parts: &[std::result::Result<Stored, String>],
    name: Option<String>,
    store: &Store,
) -> Result<Option<Stored>> {
    let runs = || parts.iter().flatten().map(|stored| &stored.run);
    let Some(first) = runs().next() else {
        return Ok(None);
    };
    let request = first.request.clone().map(|request| Request {
        shard: None,
        shards: runs().map(|run| run.id.clone()).collect(),
        ..request
    });
    let Run {
        program,
        command,
        tags,
        format,
        instance,
        argv,
        env,
        machine,
        build,
        reported,
        inputs,
        ..
    } = first.clone();
    let mut whole = Run {
        name,
        program,
        command,
        tags,
        format,
        instance,
        argv,
        env,
        request,
        machine,
        build,
        reported,
        inputs,
        ..Run::new("run")
    };
    whole.target = first
        .target
        .clone()
        .map(|target| crate::record::TargetRecord {
            node: None,
            ..target
        });
    for run in runs() {
        whole.counts.add(run.counts);
        whole.failures.extend(run.failures.iter().cloned());
        whole.failures_omitted = whole.failures_omitted.saturating_add(run.failures_omitted);
        whole
            .unexpected_passes
            .extend(run.unexpected_passes.iter().cloned());
        whole.warnings.extend(
            run.warnings
                .iter()
                .filter(|warning| !whole.warnings.contains(warning))
                .cloned()
                .collect::<Vec<_>>(),
        );
        for group in &run.failure_groups {
            match whole
                .failure_groups
                .iter_mut()
                .find(|known| known.message == group.message)
            {
                Some(known) => {
                    known.count = known.count.saturating_add(group.count);
                    known.tests.extend(
                        group
                            .tests
                            .iter()
                            .take(3usize.saturating_sub(known.tests.len()))
                            .cloned()
                            .collect::<Vec<_>>(),
                    );
                }
                None => whole.failure_groups.push(group.clone()),
            }
        }
    }
    whole.failures_omitted = whole
        .failures_omitted
        .saturating_add(whole.failures.len().saturating_sub(limits::FAILURES) as u64);
    whole.failures.truncate(limits::FAILURES);
    whole
        .failure_groups
        .sort_by_key(|group| std::cmp::Reverse(group.count));
    let folder = store.create(&mut whole)?;
    judge(&mut whole, parts);
    for name in ["tests.jsonl", DEATHS] {
        join_lines(parts, name, &folder.0.join(name)).at("write", folder.0.join(name))?;
    }
    folder.save(&whole)?;
    Ok(Some(Stored { run: whole, folder }))
}

/// A shard of a short list may have no test, which is no fault.
fn judge(whole: &mut Run, parts: &[std::result::Result<Stored, String>]) {
    let resume = format!(
        "run the tests that have no verdict with: armbench run --resume {}",
        whole.id
    );
    whole.status = if whole.counts.ran() == 0 {
        Status::NoTests
    } else {
        Status::Passed
    };
    for (part, number) in parts.iter().zip(1..) {
        let (status, diagnoses) = match part {
            Ok(Stored { run, .. }) if run.status == Status::NoTests && whole.counts.ran() > 0 => {
                continue;
            }
            Ok(Stored { run, .. }) => (run.status.clone(), run.diagnoses.clone()),
            Err(why) => (
                Status::Incomplete,
                vec![Diagnosis::new(Code::ShardLost, why, &resume)],
            ),
        };
        whole
            .diagnoses
            .extend(diagnoses.into_iter().map(|one| Diagnosis {
                cause: format!("shard {number}: {}", one.cause),
                ..one
            }));
        if status != Status::Passed
            && matches!(
                whole.status,
                Status::Passed | Status::NoTests | Status::Failed
            )
        {
            whole.status = status;
        }
    }
    whole.repetitions = vec![Repetition {
        status: whole.status.clone(),
        ..Repetition::default()
    }];
}

fn join_lines(
    parts: &[std::result::Result<Stored, String>],
    name: &str,
    to: &std::path::Path,
) -> io::Result<()> {
    let files: Vec<File> = parts
        .iter()
        .flatten()
        .filter_map(|stored| File::open(stored.folder.0.join(name)).ok())
        .collect();
    if files.is_empty() {
        return Ok(());
    }
    let mut out = BufWriter::new(File::create(to)?);
    for line in files.into_iter().flat_map(limits::lines) {
        out.write_all(&[&line?[..], b"\n"].concat())?;
    }
    out.flush()
}
