//! Runs a native build when, and only when, it is stale.

mod fingerprint;
mod jobs;
mod log;
mod spec;
mod stamp;
mod steps;

pub(crate) use fingerprint::{is_never_source, non_sources};
pub(crate) use jobs::{free_memory, jobs_for, jobs_for_this_machine};
pub(crate) use spec::Build;

use crate::event::{Event, Events};
use crate::process::lock::{self, Access, Lock};
use crate::project::instance::git;
use crate::project::manifest::Roots;
use crate::record::Provenance;
use crate::support::error::{At, Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};
use stamp::Stamp;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Built {
    pub name: String,
    pub folder: PathBuf,
    pub targets: Vec<String>,
    /// Why it was built; `None` when it was up to date.
    pub reason: Option<String>,
    pub log: PathBuf,
    #[serde(flatten)]
    pub provenance: Provenance,
}

/// Builds it unless it is up to date. `enter` is called first when there is work to do.
pub(crate) fn ensure(
    build: &Build,
    roots: &Roots,
    enter: &dyn Fn(Events<'_>) -> Result<Lock>,
    waits: bool,
    events: Events<'_>,
) -> Result<Built> {
    let folder = build.folder.path(roots);
    let log = folder.with_added_extension("log");
    let built = |reason, provenance| Built {
        name: build.name.clone(),
        folder: folder.clone(),
        targets: build.targets.clone(),
        reason,
        log: log.clone(),
        provenance,
    };
    let current = |source: &str| {
        Stamp::read(&folder)
            .filter(|stamp| !build.clean && stamp.staleness(build, source, &folder).is_none())
    };
    if let Some(stamp) = current(&fingerprint::of(build, roots)) {
        return Ok(built(None, stamp.provenance));
    }
    check_tools(build, roots)?;
    let _board = enter(events)?;
    let _folder = lock_folder(&folder, &build.name, Access::Exclusive, waits, events)?;

    // Taken before the build, so that an edit made meanwhile leaves it stale.
    let source = fingerprint::of(build, roots);
    let earlier = Stamp::read(&folder);
    let reason = match &earlier {
        _ if build.clean => "--clean".into(),
        Some(stamp) => match stamp.staleness(build, &source, &folder) {
            Some(reason) => reason,
            None => return Ok(built(None, stamp.provenance.clone())),
        },
        None if folder.exists() => "the last build did not finish".into(),
        None => "first build".into(),
    };
    let (revision, dirty) = git::revision(&build.sources[0].path(roots));
    Stamp::remove(&folder)?;
    if build.clean && folder.exists() {
        fs::remove_dir_all(&folder).at("remove", &folder)?;
    }
    fs::create_dir_all(&folder).at("create", &folder)?;

    events(Event::BuildStarted {
        name: &build.name,
        reason: &reason,
        jobs: build.jobs,
        log: &log,
    });
    let start = Instant::now();
    let outcome = steps::run(build, roots, &log, events);
    events(Event::BuildEnded {
        seconds: start.elapsed().as_secs_f64(),
        succeeded: outcome.is_ok(),
    });
    let compiler = outcome.map_err(|error| error.with_kind(ErrorKind::Build))?;
    let provenance = Provenance {
        version: build.version.clone(),
        revision,
        dirty,
        options: build.options.clone(),
        compiler: None,
        fingerprint: Some(crate::support::files::short_hash(format!(
            "{source}{}",
            build.identity
        ))),
    };
    let stamp = Stamp::new(
        build,
        source,
        &folder,
        provenance,
        compiler,
        earlier.filter(|_| !build.clean),
    );
    stamp
        .write(&folder)
        .map_err(|error| error.with_kind(ErrorKind::Build))?;
    Ok(built(Some(reason), stamp.provenance))
}

/// For a plan that may not build: takes on the last build's options, and says if it is stale.
pub(crate) fn use_last(build: &mut Build, roots: &Roots) -> Result<Option<String>> {
    let folder = build.folder.path(roots);
    let stamp = Stamp::read(&folder);
    let Some(stamp) = stamp.filter(|stamp| stamp.lacks(build, &folder).is_none()) else {
        let file = build
            .targets
            .first()
            .and_then(|target| target.rsplit('/').next())
            .unwrap_or("the program");
        let state = if folder.exists() {
            "was not part of the last whole build of"
        } else {
            "is not built for"
        };
        return Err(Error::usage(format!("{file} {state} `{}`", build.name))
            .help(format!("build it: {}", build.how)));
    };
    let stale = stamp.staleness(build, &fingerprint::of(build, roots), &folder);
    (build.identity, build.options) = (stamp.identity, stamp.provenance.options);
    Ok(stale.map(|reason| {
        format!(
            "this is the last build of `{}` as it stands, although {reason}; to rebuild: {}",
            build.name, build.how
        )
    }))
}

/// Keeps other builds out of the folder, and says what is in it.
pub(crate) fn hold(
    build: &Build,
    roots: &Roots,
    waits: bool,
    events: Events<'_>,
) -> Result<(Lock, Provenance)> {
    let folder = build.folder.path(roots);
    let lock = lock_folder(&folder, &build.name, Access::Shared, waits, events)?;
    let stamp = Stamp::read(&folder)
        .filter(|stamp| stamp.identity == build.identity && stamp.lacks(build, &folder).is_none());
    let changed = || {
        Error::build(format!("another build of `{}` came in between", build.name))
            .help("run the command again")
    };
    Ok((lock, stamp.ok_or_else(changed)?.provenance))
}

pub(crate) fn lock_folder(
    folder: &Path,
    name: &str,
    access: Access,
    waits: bool,
    events: Events<'_>,
) -> Result<Lock> {
    lock::acquire(
        &folder.with_added_extension("lock"),
        access,
        &format!("the build of `{name}`"),
        waits,
        events,
    )
}

/// What was last built in `folder`: its provenance and targets.
pub(crate) fn last(folder: &Path) -> Option<(Provenance, Vec<String>)> {
    Stamp::read(folder).map(|stamp| (stamp.provenance, stamp.targets.into_iter().collect()))
}

fn check_tools(build: &Build, roots: &Roots) -> Result<()> {
    let firsts = build
        .commands
        .iter()
        .filter_map(|words| words.first())
        .map(|word| word.text(roots))
        .filter(|word| !word.contains('/'));
    let Some(missing) = build
        .needs
        .keys()
        .cloned()
        .chain(firsts)
        .find(|tool| which::which(tool).is_err())
    else {
        return Ok(());
    };
    let help = build.needs.get(&missing).cloned().unwrap_or_else(|| {
        "install it; on Debian, `sudo apt install build-essential` brings the compilers".into()
    });
    Err(Error::build(format!(
        "the build of `{}` needs `{missing}`, which is not on PATH",
        build.name
    ))
    .help(help))
}
