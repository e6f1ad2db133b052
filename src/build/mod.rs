//! Runs a native build when, and only when, it is stale.
//!
//! Beside a build folder `F` lie its stamp `F.json`, the record of its last attempt `F.attempt`, its
//! log `F.log` and its lock `F.lock`.

mod attempt;
mod by_products;
mod doubts;
mod identity;
pub(crate) mod instances;
mod jobs;
mod log;
mod needs;
mod outputs;
mod reason;
mod rebuild;
mod reuse;
mod sample;
mod sources;
mod spec;
mod stamp;
mod steps;
mod surroundings;
mod tool;

pub(crate) use identity::identity;
pub(crate) use jobs::{free_memory, jobs_for, jobs_for_this_machine};
pub(crate) use sample::SampleProgram;
pub(crate) use sources::{is_never_source, non_sources};
pub(crate) use spec::Build;
pub(crate) use tool::BuildTool;

use crate::event::Events;
use crate::process::lock::{Access, Lock, WhenBusy};
use crate::project::manifest::Roots;
use crate::record::Provenance;
use crate::support::error::{Error, ErrorKind, Result};
use reason::BuildReason;
use rebuild::Rebuild;
use serde::{Deserialize, Serialize};
use sources::Sources;
use stamp::Stamp;
use std::path::{Path, PathBuf};
use steps::{Remake, StepsReport};

/// The extensions of the files that lie beside a build folder.
const SIDE_FILES: [&str; 4] = ["json", "attempt", "log", "lock"];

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
    if let FolderState::UpToDate(stamp) = inspect_folder(build, roots, &Sources::of(build, roots)) {
        return Ok(BuildReport::up_to_date(build, &folder, *stamp));
    }

    needs::check(build, roots)?;
    let _board_lock = lock_board(events)?;
    let _folder_lock = lock_folder(&folder, &build.name, Access::Exclusive, when_busy, events)?;

    // Look again, since another process may have built it while we waited for the locks.
    let sources = Sources::of(build, roots);
    match inspect_folder(build, roots, &sources) {
        FolderState::UpToDate(stamp) => Ok(BuildReport::up_to_date(build, &folder, *stamp)),
        FolderState::Stale(reason) => {
            let rebuild = Rebuild::new(build, roots, sources, &reason);
            let stamp = rebuild
                .run(events)
                .map_err(|error| error.with_kind(ErrorKind::Build))?;
            Ok(BuildReport {
                reason: Some(reason.to_string()),
                ..BuildReport::up_to_date(build, &folder, stamp)
            })
        }
    }
}

/// Runs a build whose tool keeps all the records that are needed, and stamps nothing.
pub(crate) fn run_unstamped(
    build: &Build,
    reason: &str,
    log: &Path,
    events: Events<'_>,
) -> Result<()> {
    let roots = Roots::new();
    needs::check(build, &roots)?;
    let mut report = StepsReport::new(None);
    steps::announce_and_run(
        build,
        &roots,
        Remake::WhatIsStale,
        reason,
        log,
        &mut report,
        events,
    )
}

/// Whether a build folder holds all that a build asks for.
enum FolderState {
    UpToDate(Box<Stamp>),
    Stale(BuildReason),
}

fn inspect_folder(build: &Build, roots: &Roots, sources: &Sources) -> FolderState {
    if build.clean {
        return FolderState::Stale(BuildReason::Clean);
    }
    let folder = build.folder.path(roots);
    match Stamp::read(&folder) {
        Some(stamp) => match stamp.reason_to_rebuild(build, roots, sources) {
            Some(reason) => FolderState::Stale(reason),
            None => FolderState::UpToDate(Box::new(stamp)),
        },
        None if folder.exists() => FolderState::Stale(BuildReason::Unfinished),
        None => FolderState::Stale(BuildReason::First),
    }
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

    let staleness = stamp.reason_to_rebuild(build, roots, &Sources::of(build, roots));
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
        // With no target, what runs is in the source, where every build of it writes.
        Some(stamp) if build.targets.is_empty() && stamp.has_lost_a_by_product() => {
            let name = &build.name;
            let message =
                format!("the files that the build of `{name}` left in its source changed");
            Err(Error::build(message).help("have the recipe build in ${BUILD_DIR}"))
        }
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
