//! What a build folder holds. A stamp exists only while the folder's last build is whole.

use super::{Build, fingerprint};
use crate::record::Provenance;
use crate::support::error::{At, Result};
use crate::support::files;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub identity: String,
    source: String,
    pub targets: BTreeSet<String>,
    /// The shared libraries that the targets load.
    libraries: Vec<String>,
    /// The compiler's command, and its file's fingerprint.
    compiler: Option<(String, String)>,
    pub provenance: Provenance,
}

fn file(folder: &Path) -> PathBuf {
    folder.with_added_extension("json")
}

impl Stamp {
    /// Earlier targets stay valid only if nothing that they were built from has changed.
    pub(crate) fn new(
        build: &Build,
        source: String,
        folder: &Path,
        mut provenance: Provenance,
        compiler: Option<String>,
        earlier: Option<Self>,
    ) -> Self {
        let earlier = earlier.filter(|earlier| {
            earlier.identity == build.identity
                && earlier.source == source
                && earlier.has_same_compiler()
        });
        let compiler = compiler.or_else(|| Some(earlier.as_ref()?.compiler.clone()?.0));
        provenance.compiler = compiler.as_deref().map(describe_compiler);
        Self {
            identity: build.identity.clone(),
            source,
            targets: earlier
                .into_iter()
                .flat_map(|earlier| earlier.targets)
                .chain(build.targets.clone())
                .collect(),
            libraries: files::names_in(folder, ".so")
                .into_iter()
                .map(|name| name + ".so")
                .collect(),
            compiler: compiler
                .and_then(|command| Some((command.clone(), fingerprint::of_tool(&command)?))),
            provenance,
        }
    }

    pub(crate) fn read(folder: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(file(folder)).ok()?).ok()
    }

    pub(crate) fn write(&self, folder: &Path) -> Result<()> {
        files::write_json(&file(folder), self).at("write", file(folder))
    }

    pub(crate) fn remove(folder: &Path) -> Result<()> {
        if file(folder).exists() {
            fs::remove_file(file(folder)).at("remove", file(folder))
        } else {
            Ok(())
        }
    }

    /// A file that `build` needs and the folder does not hold.
    pub(crate) fn lacks<'a>(&'a self, build: &'a Build, folder: &Path) -> Option<&'a String> {
        let unbuilt = build
            .targets
            .iter()
            .find(|target| !self.targets.contains(*target));
        unbuilt.or_else(|| {
            build
                .targets
                .iter()
                .chain(&self.libraries)
                .find(|name| !folder.join(name).exists())
        })
    }

    pub(crate) fn staleness(&self, build: &Build, source: &str, folder: &Path) -> Option<String> {
        if self.identity != build.identity {
            let (old, new) = (&self.provenance.options, &build.options);
            let changed: BTreeSet<&String> = old
                .keys()
                .chain(new.keys())
                .filter(|key| old.get(*key) != new.get(*key))
                .collect();
            let show = |value: Option<&String>| value.cloned().unwrap_or_else(|| "unset".into());
            let changes: Vec<String> = changed
                .into_iter()
                .map(|key| format!("{key}: {} to {}", show(old.get(key)), show(new.get(key))))
                .collect();
            Some(if changes.is_empty() {
                "the build's settings changed".into()
            } else {
                format!("options changed ({})", changes.join(", "))
            })
        } else if self.source != source {
            Some("the source changed".into())
        } else if !self.has_same_compiler() {
            Some("the compiler changed".into())
        } else {
            self.lacks(build, folder)
                .map(|name| format!("{name} is not built yet"))
        }
    }

    fn has_same_compiler(&self) -> bool {
        self.compiler.as_ref().is_none_or(|(command, known)| {
            fingerprint::of_tool(command).is_none_or(|now| now == *known)
        })
    }
}

fn describe_compiler(command: &str) -> String {
    let version = duct::cmd!(command, "--version")
        .stdin_null()
        .stderr_null()
        .read()
        .ok();
    version
        .and_then(|text| text.lines().next().map(Into::into))
        .unwrap_or_else(|| command.into())
}
