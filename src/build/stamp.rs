//! What a build folder holds. A stamp exists only while the folder's last build is whole.

use super::Build;
use super::by_products::is_compiler_output;
use super::reason::BuildReason;
use super::sources::{FileStates, Sources};
use super::surroundings::{self, Surroundings};
use crate::project::manifest::Roots;
use crate::record::Provenance;
use crate::support::error::{At, Result};
use crate::support::files;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// The JSON file beside a build folder. Later releases must be able to read it.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Stamp {
    pub identity: String,
    #[serde(rename = "source")]
    source_fingerprint: String,
    /// The files that were built with this identity, source and compiler.
    pub targets: BTreeSet<String>,
    /// The shared libraries that the targets load.
    libraries: Vec<String>,
    compiler: Option<CompilerStamp>,
    pub provenance: Provenance,
    /// `None` in the stamp of a release that did not look at them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    surroundings: Option<Surroundings>,
    /// The files that the build wrote into its source, as it left them.
    #[serde(default, skip_serializing_if = "FileStates::is_empty")]
    by_products: FileStates,
}

/// What a build that has just ended saw of the world.
pub(super) struct MadeFrom {
    pub source_fingerprint: String,
    /// Of the contents of each source folder.
    pub source_digests: Vec<String>,
    pub surroundings: Surroundings,
    /// The compiler's command, if the log or the environment names it.
    pub compiler: Option<String>,
    pub by_products: FileStates,
}

impl Stamp {
    /// The stamp of a build that has just ended. `previous` is that of the files which it found in
    /// the folder.
    pub(super) fn new(
        build: &Build,
        folder: &Path,
        made_from: MadeFrom,
        mut provenance: Provenance,
        previous: Option<Self>,
    ) -> Self {
        let MadeFrom {
            source_fingerprint,
            source_digests,
            surroundings,
            mut compiler,
            by_products,
        } = made_from;
        let mut targets: BTreeSet<String> = build.targets.iter().cloned().collect();

        if let Some(previous) = previous {
            let change = previous.changed_input(build, &source_fingerprint, &surroundings);
            // A build with nothing to compile does not show its compiler.
            if previous.identity == build.identity {
                compiler = compiler.or(previous.compiler.map(|compiler| compiler.command));
            }
            // Earlier targets stay valid only if nothing that they were built from has changed.
            if change.is_none() {
                targets.extend(previous.targets);
            }
        }

        provenance.compiler = compiler.as_deref().map(compiler_version);
        let ingredients = [
            source_digests.concat(),
            build.identity.clone(),
            provenance.compiler.clone().unwrap_or_default(),
            surroundings.digest(),
        ];
        provenance.fingerprint = Some(files::short_hash(ingredients.join("\0")));
        Self {
            identity: build.identity.clone(),
            source_fingerprint,
            targets,
            libraries: shared_libraries_in(folder),
            compiler: compiler.and_then(CompilerStamp::of),
            provenance,
            surroundings: Some(surroundings),
            by_products,
        }
    }

    /// The stamp beside `folder`. One that cannot be read counts as none.
    pub(super) fn read(folder: &Path) -> Option<Self> {
        let json = fs::read(stamp_file(folder)).ok()?;
        serde_json::from_slice(&json).ok()
    }

    /// The stamp, if the folder has every file that `build` needs. They may be stale.
    pub(super) fn read_if_complete(build: &Build, folder: &Path) -> Option<Self> {
        Self::read(folder).filter(|stamp| stamp.missing_file(build, folder).is_none())
    }

    pub(super) fn write(&self, folder: &Path) -> Result<()> {
        let file = stamp_file(folder);
        files::write_json(&file, self).at("write", &file)
    }

    pub(super) fn remove(folder: &Path) -> Result<()> {
        let file = stamp_file(folder);
        if file.exists() {
            fs::remove_file(&file).at("remove", &file)?;
        }
        Ok(())
    }

    /// Why `build` must run again, or `None` if the folder is up to date for it.
    pub(super) fn reason_to_rebuild(
        &self,
        build: &Build,
        roots: &Roots,
        sources: &Sources,
    ) -> Option<BuildReason> {
        let surroundings = Surroundings::of(build, roots);
        if let Some(change) = self.changed_input(build, &sources.fingerprint, &surroundings) {
            return Some(change);
        }
        let missing = self.missing_file(build, &build.folder.path(roots))?;
        Some(BuildReason::FileMissing(missing.clone()))
    }

    /// Whether something else has replaced a program or an object that the build left in its source.
    pub(super) fn has_lost_a_by_product(&self) -> bool {
        self.by_products.iter().any(|(path, signature)| {
            is_compiler_output(path) && surroundings::signature_of(path).as_ref() != Some(signature)
        })
    }

    /// Which of the settings, the source and the compiler is no longer what this was built with.
    fn changed_input(
        &self,
        build: &Build,
        source_fingerprint: &str,
        surroundings: &Surroundings,
    ) -> Option<BuildReason> {
        if self.identity != build.identity {
            let old_options = &self.provenance.options;
            return Some(BuildReason::of_new_identity(old_options, &build.options));
        }
        if self.source_fingerprint != source_fingerprint {
            return Some(BuildReason::SourceChanged);
        }
        if self
            .compiler
            .as_ref()
            .is_some_and(CompilerStamp::has_changed)
        {
            return Some(BuildReason::CompilerChanged);
        }
        surroundings.change_since(self.surroundings.as_ref()?)
    }

    /// A file that `build` needs, and that was never built or has been deleted.
    fn missing_file<'a>(&'a self, build: &'a Build, folder: &Path) -> Option<&'a String> {
        let never_built = build
            .targets
            .iter()
            .find(|target| !self.targets.contains(*target));
        let mut needed = build.targets.iter().chain(&self.libraries);
        never_built.or_else(|| needed.find(|name| !folder.join(name).exists()))
    }
}

/// The compiler that a build used. It is stored as the array `[command, fingerprint]`.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(from = "[String; 2]", into = "[String; 2]")]
struct CompilerStamp {
    command: String,
    /// Of the compiler's own file, to notice an upgrade.
    fingerprint: String,
}

impl CompilerStamp {
    /// The compiler as it is installed now, if `command` can be found.
    fn of(command: String) -> Option<Self> {
        let fingerprint = surroundings::signature_of(&command)?;
        Some(Self {
            command,
            fingerprint,
        })
    }

    /// Whether the compiler's file has been replaced. One that has gone is no reason to rebuild.
    fn has_changed(&self) -> bool {
        surroundings::signature_of(&self.command).is_some_and(|current| current != self.fingerprint)
    }
}

impl From<[String; 2]> for CompilerStamp {
    fn from([command, fingerprint]: [String; 2]) -> Self {
        Self {
            command,
            fingerprint,
        }
    }
}

impl From<CompilerStamp> for [String; 2] {
    fn from(compiler: CompilerStamp) -> Self {
        [compiler.command, compiler.fingerprint]
    }
}

fn stamp_file(folder: &Path) -> PathBuf {
    folder.with_added_extension("json")
}

fn shared_libraries_in(folder: &Path) -> Vec<String> {
    let stems = files::names_in(folder, ".so");
    stems.into_iter().map(|stem| stem + ".so").collect()
}

/// The first line that `--version` prints; failing that, the command itself.
fn compiler_version(command: &str) -> String {
    let output = duct::cmd!(command, "--version")
        .stdin_null()
        .stderr_null()
        .read()
        .unwrap_or_default();
    output.lines().next().unwrap_or(command).into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_released_stamp_is_read_and_written_alike() {
        let released = json!({
            "identity": "0123abcd",
            "source": "4567",
            "targets": ["main"],
            "libraries": ["libarm_compute.so"],
            "compiler": ["g++", "10 1.2 3.4"],
            "provenance": Provenance::default(),
        });
        let stamp: Stamp = serde_json::from_value(released.clone()).unwrap();
        assert_eq!(stamp.compiler.as_ref().unwrap().command, "g++");
        assert_eq!(serde_json::to_string(&stamp).unwrap(), released.to_string());
    }
}
