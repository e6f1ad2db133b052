//! Runs a native build when, and only when, it is stale.
//!
//! Beside a build folder `F` lie its stamp `F.json`, its log `F.log` and its lock `F.lock`.

mod fingerprint;
mod identity;
pub(crate) mod instances;
mod jobs;
mod log;
mod reason;
mod spec;
mod stamp;
mod steps;
mod tools;

pub(crate) use fingerprint::{is_never_source, non_sources};
pub(crate) use identity::identity;
pub(crate) use jobs::{free_memory, jobs_for, jobs_for_this_machine};
pub(crate) use spec::Build;

use crate::event::{Event, Events};
use crate::process::lock::{Access, Lock, WhenBusy};
use crate::project::instance::git::{self, Revision};
use crate::project::manifest::Roots;
use crate::record::Provenance;
use crate::support::error::{At, Error, ErrorKind, Result};
use crate::support::files;
use reason::BuildReason;
use serde::{Deserialize, Serialize};
use stamp::Stamp;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

/// What `compile` tells of a build that has just been made, or was up to date.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct BuildReport {
    pub name: String,
    pub folder: PathBuf,
    pub targets: Vec<String>,
    /// Why it was built; `None` when it was up to date.
    pub reason: Option<String>,
    pub log: PathBuf,
    #[serde(flatten)]
    pub provenance: Provenance,
}

impl BuildReport {
    fn up_to_date(build: &Build, folder: &Path, stamp: Stamp) -> Self {
        Self {
            name: build.name.clone(),
            folder: folder.into(),
            targets: build.targets.clone(),
            reason: None,
            log: log_file(folder),
            provenance: stamp.provenance,
        }
    }
}

/// Makes `build` unless it is up to date. `lock_board` is called only if there is work to do.
pub(crate) fn ensure(
    build: &Build,
    roots: &Roots,
    lock_board: &dyn Fn(Events<'_>) -> Result<Lock>,
    when_busy: WhenBusy,
    events: Events<'_>,
) -> Result<BuildReport> {
    let folder = build.folder.path(roots);
    let source_fingerprint = fingerprint::of_sources(build, roots);
    if let FolderState::UpToDate(stamp) = inspect_folder(build, &folder, &source_fingerprint) {
        return Ok(BuildReport::up_to_date(build, &folder, *stamp));
    }

    tools::check(build, roots)?;
    let _board_lock = lock_board(events)?;
    let _folder_lock = lock_folder(&folder, &build.name, Access::Exclusive, when_busy, events)?;

    // Look again, since another process may have built it while we waited for the locks.
    // The fingerprint is taken before the build, so that an edit made meanwhile leaves it stale.
    let source_fingerprint = fingerprint::of_sources(build, roots);
    match inspect_folder(build, &folder, &source_fingerprint) {
        FolderState::UpToDate(stamp) => Ok(BuildReport::up_to_date(build, &folder, *stamp)),
        FolderState::Stale(reason) => {
            let stamp = rebuild(build, roots, source_fingerprint, &reason, events)?;
            Ok(BuildReport {
                reason: Some(reason.to_string()),
                ..BuildReport::up_to_date(build, &folder, stamp)
            })
        }
    }
}

/// Whether a build folder holds all that a build asks for.
enum FolderState {
    UpToDate(Box<Stamp>),
    Stale(BuildReason),
}

fn inspect_folder(build: &Build, folder: &Path, source_fingerprint: &str) -> FolderState {
    if build.clean {
        return FolderState::Stale(BuildReason::Clean);
    }
    match Stamp::read(folder) {
        Some(stamp) => match stamp.reason_to_rebuild(build, source_fingerprint, folder) {
            Some(reason) => FolderState::Stale(reason),
            None => FolderState::UpToDate(Box::new(stamp)),
        },
        None if folder.exists() => FolderState::Stale(BuildReason::Unfinished),
        None => FolderState::Stale(BuildReason::First),
    }
}

/// Runs the build and stamps its folder, whose lock the caller holds.
fn rebuild(
    build: &Build,
    roots: &Roots,
    source_fingerprint: String,
    reason: &BuildReason,
    events: Events<'_>,
) -> Result<Stamp> {
    let folder = build.folder.path(roots);
    let previous_stamp = if build.clean {
        None
    } else {
        Stamp::read(&folder)
    };
    let revision = git::revision(&build.working_folder(roots));
    prepare_folder(build, &folder)?;

    let compiler = run_steps(build, roots, reason, events)?;

    let provenance = provenance_of(build, revision, &source_fingerprint);
    let stamp = Stamp::new(
        build,
        source_fingerprint,
        &folder,
        provenance,
        compiler,
        previous_stamp,
    );
    stamp.write(&folder).map_err(as_build_error)?;
    Ok(stamp)
}

/// Makes the folder, empty for a clean build. Its stamp is removed first, so that a build that is
/// cut short is never taken for a whole one.
fn prepare_folder(build: &Build, folder: &Path) -> Result<()> {
    Stamp::remove(folder)?;
    if build.clean && folder.exists() {
        fs::remove_dir_all(folder).at("remove", folder)?;
    }
    fs::create_dir_all(folder).at("create", folder)
}

/// Runs the build's commands, and announces their start and end. Returns the compiler's command, if
/// the log or the environment names it.
fn run_steps(
    build: &Build,
    roots: &Roots,
    reason: &BuildReason,
    events: Events<'_>,
) -> Result<Option<String>> {
    let log = log_file(&build.folder.path(roots));
    events(Event::BuildStarted {
        name: &build.name,
        reason: &reason.to_string(),
        jobs: build.jobs,
        log: &log,
    });

    let started = Instant::now();
    let compiler = steps::run(build, roots, &log, events);
    events(Event::BuildEnded {
        seconds: started.elapsed().as_secs_f64(),
        succeeded: compiler.is_ok(),
    });
    compiler.map_err(as_build_error)
}

/// What the build was made from. The compiler is left for [`Stamp::new`] to fill in.
fn provenance_of(build: &Build, revision: Revision, source_fingerprint: &str) -> Provenance {
    let fingerprint = files::short_hash(format!("{source_fingerprint}{}", build.identity));
    Provenance {
        version: build.version.clone(),
        revision: revision.commit,
        dirty: revision.is_dirty,
        options: build.options.clone(),
        compiler: None,
        fingerprint: Some(fingerprint),
    }
}

fn as_build_error(error: Error) -> Error {
    error.with_kind(ErrorKind::Build)
}

fn log_file(folder: &Path) -> PathBuf {
    folder.with_added_extension("log")
}

/// For a plan that may not build: gives `build` the identity and options of what was built last.
/// Returns a warning if that is stale.
pub(crate) fn adopt_last_build(build: &mut Build, roots: &Roots) -> Result<Option<String>> {
    let folder = build.folder.path(roots);
    let Some(stamp) = Stamp::read_if_complete(build, &folder) else {
        return Err(not_built_error(build, &folder));
    };

    let source_fingerprint = fingerprint::of_sources(build, roots);
    let staleness = stamp.reason_to_rebuild(build, &source_fingerprint, &folder);
    build.identity = stamp.identity;
    build.options = stamp.provenance.options;

    Ok(staleness.map(|reason| {
        format!(
            "this is the last build of `{}` as it stands, although {reason}; to rebuild: {}",
            build.name, build.compile_command
        )
    }))
}

fn not_built_error(build: &Build, folder: &Path) -> Error {
    let first_target = build.targets.first();
    let file = first_target
        .and_then(|target| target.rsplit('/').next())
        .unwrap_or("the program");
    let state = if folder.exists() {
        "was not part of the last whole build of"
    } else {
        "is not built for"
    };
    Error::usage(format!("{file} {state} `{}`", build.name))
        .help(format!("build it: {}", build.compile_command))
}

/// Keeps other builds out of the folder while the lock lives, and says what the folder holds.
pub(crate) fn hold(
    build: &Build,
    roots: &Roots,
    when_busy: WhenBusy,
    events: Events<'_>,
) -> Result<(Lock, Provenance)> {
    let folder = build.folder.path(roots);
    let lock = lock_folder(&folder, &build.name, Access::Shared, when_busy, events)?;

    match Stamp::read_if_complete(build, &folder) {
        Some(stamp) if stamp.identity == build.identity => Ok((lock, stamp.provenance)),
        _ => {
            let message = format!("another build of `{}` came in between", build.name);
            Err(Error::build(message).help("run the command again"))
        }
    }
}

/// Locks a build folder, which need not exist. Messages call the build `name`.
pub(crate) fn lock_folder(
    folder: &Path,
    name: &str,
    access: Access,
    when_busy: WhenBusy,
    events: Events<'_>,
) -> Result<Lock> {
    let lock_file = folder.with_added_extension("lock");
    let description = format!("the build of `{name}`");
    Lock::acquire(&lock_file, access, &description, when_busy, events)
}

/// What a folder's last whole build made, and from what.
#[derive(Debug, Default)]
pub(crate) struct LastBuild {
    pub provenance: Provenance,
    pub targets: Vec<String>,
}

/// What the stamp of `folder` says. `None` if nothing was built there, or its last build did not
/// finish.
pub(crate) fn last_build(folder: &Path) -> Option<LastBuild> {
    let stamp = Stamp::read(folder)?;
    Some(LastBuild {
        provenance: stamp.provenance,
        targets: stamp.targets.into_iter().collect(),
    })
}
