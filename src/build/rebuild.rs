//! Runs a stale build, in a folder that holds nothing which its tool would wrongly trust.

use super::attempt::{Attempt, BuildEnding};
use super::by_products::{self, SourceWrites};
use super::reason::BuildReason;
use super::reuse::{self, Reuse};
use super::sources::{FileStates, Sources};
use super::stamp::{MadeFrom, Stamp};
use super::steps::{self, Remake, StepsReport};
use super::surroundings::{self, Surroundings};
use super::tool::BuildTool;
use super::{Build, doubts, outputs};
use crate::event::Events;
use crate::project::instance::git::{self, Revision};
use crate::project::manifest::{Notices, Roots};
use crate::record::Provenance;
use crate::support::error::{At, Result};
use crate::support::files;
use crate::support::text::pattern;
use crate::support::values::Variables;
use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

/// One build of a folder, whose lock the caller holds.
pub(super) struct Rebuild<'a> {
    build: &'a Build,
    roots: &'a Roots,
    folder: PathBuf,
    reason: &'a BuildReason,
    /// As they were before the build, like `contents` and `revision`.
    sources: Sources,
    contents: FileStates,
    revision: Revision,
    /// `None` for a new folder, and for one that a release without these records built.
    last: Option<Attempt>,
    attempt: Attempt,
}

/// What came of running the commands to their end.
struct Built {
    report: StepsReport,
    /// The source as the build left it.
    sources: Sources,
    writes: SourceWrites,
}

impl<'a> Rebuild<'a> {
    pub(super) fn new(
        build: &'a Build,
        roots: &'a Roots,
        sources: Sources,
        reason: &'a BuildReason,
    ) -> Self {
        let folder = build.folder.path(roots);
        let last = Attempt::read(&folder);
        let mut attempt = Attempt {
            identity: build.identity.clone(),
            surroundings: Surroundings::of(build, roots),
            source_folders: sources.folders.clone(),
            source_files: files_to_remember(build, &sources),
            by_products: BTreeSet::new(),
            unused_options: Vec::new(),
            ending: BuildEnding::CutOff,
            written: None,
        };
        if let Some(last) = &last {
            attempt.by_products.clone_from(&last.by_products);
            attempt.unused_options.clone_from(&last.unused_options);
        }

        Self {
            build,
            roots,
            folder,
            reason,
            contents: sources.contents(),
            revision: git::revision(&build.working_folder(roots)),
            sources,
            last,
            attempt,
        }
    }

    /// Runs the build, and stamps its folder.
    pub(super) fn run(mut self, events: Events<'_>) -> Result<Stamp> {
        let mut reuse = self.reuse();
        let mut previous_stamp = Stamp::read(&self.folder);
        // Without its stamp, a build that is cut short is never taken for a whole one.
        Stamp::remove(&self.folder)?;

        let remake = self.remake(reuse);
        let reason = self.reason.to_string();
        let mut built = self.run_commands(reuse, remake, &reason, events)?;
        if remake == Remake::WhatIsStale && self.make_missed_the_change(reuse, &built) {
            reuse = Reuse::Nothing;
            let reason = "make found nothing to do";
            built = self.run_commands(reuse, Remake::Everything, reason, events)?;
        }

        if reuse == Reuse::Nothing {
            previous_stamp = None;
        }
        self.stamp(built, previous_stamp)
    }

    fn reuse(&self) -> Reuse {
        let notices = self.build.noticed_changes();
        match (&self.last, self.reason) {
            (_, BuildReason::Clean | BuildReason::First) => Reuse::Nothing,
            (_, BuildReason::FileMissing(_)) => Reuse::All,
            (Some(last), _) => reuse::decide(notices, last, &self.attempt),
            (None, _) if notices == Notices::Everything => Reuse::All,
            (None, _) => Reuse::Nothing,
        }
    }

    /// An empty folder does not help where Make keeps its files in the source.
    fn remake(&self, reuse: Reuse) -> Remake {
        let has_objects = self.sources.has(by_products::is_intermediate);
        let builds_in_source = has_objects
            || !self.attempt.by_products.is_empty()
            || !self.build.tells_tool_of_folder();
        if reuse == Reuse::Nothing && builds_in_source && self.may_force_make() {
            Remake::Everything
        } else {
            Remake::WhatIsStale
        }
    }

    fn may_force_make(&self) -> bool {
        // Automake's files would remake themselves too, with tools that few boards have.
        let uses_automake = self.sources.has(|path| path.ends_with("/Makefile.am"));
        self.build.tool() == Some(BuildTool::Make)
            && self.build.noticed_changes() != Notices::Everything
            && !uses_automake
    }

    /// Whether Make wrote no file at all, although something that it may depend on had changed.
    fn make_missed_the_change(&self, reuse: Reuse, built: &Built) -> bool {
        let expects_work = match &self.last {
            Some(last) if reuse == Reuse::All => {
                let is_guess = self.build.noticed_changes() == Notices::CompiledFiles;
                is_guess && reuse::has_edits(last, &self.attempt)
            }
            _ => reuse == Reuse::Nothing,
        };
        let wrote_in_folder = |start| outputs::any_written_since(&self.folder, start);
        expects_work
            && self.may_force_make()
            && built.writes.by_products.is_empty()
            && !built.report.started.is_some_and(wrote_in_folder)
    }

    /// Prepares the folder and runs the commands. The attempt is on record before and after.
    fn run_commands(
        &mut self,
        reuse: Reuse,
        remake: Remake,
        reason: &str,
        events: Events<'_>,
    ) -> Result<Built> {
        self.attempt.ending = BuildEnding::CutOff;
        if reuse == Reuse::Nothing {
            self.attempt.unused_options.clear();
        }
        self.prepare_folder(reuse)?;
        self.attempt.write(&self.folder)?;

        let mut report = StepsReport::new(self.attempt.written);
        let log = super::log_file(&self.folder);
        let outcome = steps::announce_and_run(
            self.build,
            self.roots,
            remake,
            reason,
            &log,
            &mut report,
            events,
        );
        let sources = Sources::of(self.build, self.roots);
        let writes = SourceWrites::between(&self.sources, &sources, &self.attempt.by_products);
        let built = Built {
            report,
            sources,
            writes,
        };

        let recorded = self.record_end(&built);
        outcome.and(recorded)?;
        Ok(built)
    }

    fn prepare_folder(&mut self, reuse: Reuse) -> Result<()> {
        let folder = &self.folder;
        match reuse {
            Reuse::OlderThan(moment) => outputs::remove_written_since(folder, moment)?,
            Reuse::Nothing if folder.exists() => {
                // Should the removal be cut short, the next build must not trust what is left.
                self.attempt.write(folder)?;
                files::remove_tree(folder).at("remove", folder)?;
            }
            Reuse::Nothing | Reuse::All => {}
        }
        fs::create_dir_all(folder).at("create", folder)
    }

    fn record_end(&mut self, built: &Built) -> Result<()> {
        // The record of a build that was cut off keeps the date of its start.
        if built.report.ending == BuildEnding::CutOff {
            return Ok(());
        }
        let attempt = &mut self.attempt;
        attempt.ending = built.report.ending;
        attempt.by_products.extend(built.writes.by_products.clone());
        attempt
            .by_products
            .retain(|path| built.sources.files.contains_key(path));
        attempt
            .unused_options
            .extend_from_slice(&built.report.unused_options);
        if built.writes.edits.is_empty() {
            attempt.source_files = files_to_remember(self.build, &built.sources);
        }
        attempt.write(&self.folder)
    }

    fn stamp(self, built: Built, previous: Option<Stamp>) -> Result<Stamp> {
        let executables = outputs::executables(&self.folder);
        outputs::sync(&executables)?;
        let source_digests = self.source_digests(&built);
        let provenance = Provenance {
            source_digest: source_digests.first().cloned(),
            executables_digest: outputs::digest(&executables),
            ..self.provenance(&built)
        };
        let compiler = built.report.compiler.or_else(|| self.compiler_in_env());

        let mut by_products = built.sources.files;
        by_products.retain(|path, _| self.attempt.by_products.contains(path));
        let made_from = MadeFrom {
            // An edit that was made during the build must leave it stale.
            source_fingerprint: if built.writes.edits.is_empty() {
                built.sources.fingerprint
            } else {
                self.sources.fingerprint
            },
            surroundings: self.attempt.surroundings,
            source_digests,
            compiler,
            by_products,
        };
        let stamp = Stamp::new(self.build, &self.folder, made_from, provenance, previous);
        stamp.write(&self.folder)?;
        Ok(stamp)
    }

    fn source_digests(&self, built: &Built) -> Vec<String> {
        let by_products = &self.attempt.by_products;
        let mut digests = self.sources.digests(&self.contents, by_products);
        if !built.writes.edits.is_empty() {
            // Such a build is of neither state of the source.
            for digest in &mut digests {
                *digest = files::short_hash(format!("{digest}{}", built.sources.fingerprint));
            }
        }
        digests
    }

    /// The compiler that the environment names for the source's language.
    fn compiler_in_env(&self) -> Option<String> {
        let has_cpp = self
            .sources
            .has(|path| pattern!(r"\.(?:cc|cpp|cxx)$").is_match(path));
        let variables = if has_cpp {
            ["CXX", "CC"]
        } else {
            ["CC", "CXX"]
        };
        let environment = self.environment();
        let command = variables.iter().find_map(|name| environment.get(*name))?;
        // The last, because a compiler cache may stand before the compiler.
        surroundings::programs_in(command).pop()
    }

    /// What the build was made from. The digests, the compiler and the fingerprint are left open.
    fn provenance(&self, built: &Built) -> Provenance {
        let was_edited = !built.writes.edits.is_empty();
        Provenance {
            version: self.build.version.clone(),
            revision: self.revision.commit.clone(),
            dirty: self.revision.is_dirty.map(|dirty| dirty || was_edited),
            options: self.build.options.clone(),
            environment: self.environment(),
            warnings: self.doubts(&built.writes),
            ..Provenance::default()
        }
    }

    fn environment(&self) -> Variables {
        let mut environment = self.attempt.surroundings.inherited.clone();
        for (name, value) in &self.build.env {
            environment.insert(name.clone(), value.text(self.roots));
        }
        environment
    }

    fn doubts(&self, writes: &SourceWrites) -> Vec<String> {
        let (build, sources) = (self.build, &self.sources);
        let mut warnings = Vec::new();
        for option in doubts::unused_options(build, sources, &self.attempt.unused_options) {
            warnings.push(doubts::about_unused_option(build, &option));
        }
        warnings.extend(doubts::about_edits(build, sources, writes));

        if let Some(last) = &self.last
            && !self.attempt.has_settings_of(last)
            && build.noticed_changes() != Notices::Everything
        {
            let earlier = &last.by_products;
            warnings.extend(doubts::about_leftovers(build, sources, earlier, writes));
        }
        warnings
    }
}

fn files_to_remember(build: &Build, sources: &Sources) -> FileStates {
    if build.noticed_changes() == Notices::Everything {
        return FileStates::new();
    }
    sources.files.clone()
}
