//! Where a rerun gets the files that the run was built from.

use crate::experiment::lab::Lab;
use crate::project::instance::replicate;
use crate::record::{KeptFile, Run, Source, SourceKind, abbreviate};
use crate::support::error::{Error, Result};
use crate::support::files;
use crate::support::text::pattern;
use std::path::{Path, PathBuf};

/// One repository to clone.
pub(crate) struct Fetch {
    pub of: SourceKind,
    /// An address, or a folder.
    pub url: String,
    pub commit: String,
    pub diff: Option<KeptFile>,
    subfolder: PathBuf,
}

/// Which sources must come from a repository.
#[derive(Clone, Copy)]
pub(super) struct Needs {
    pub instance: bool,
    pub program: bool,
}

/// The user's `substitute` is for the instance, or else for the program.
pub(super) fn fetches(
    run: &Run,
    kept: &[KeptFile],
    needs: Needs,
    mut substitute: Option<&str>,
    caveats: &mut Vec<String>,
) -> Result<Vec<Fetch>> {
    let recorded = |kind| run.sources.iter().find(|source| source.of == kind);
    let mut fetches = Vec::new();
    if needs.instance {
        let fetch = match recorded(SourceKind::Instance) {
            Some(source) => Fetch::of(source, substitute.take(), kept, caveats)?,
            None => Fetch::by_build(run, substitute.take(), caveats)?,
        };
        fetches.push(fetch);
    }
    if let Some(source) = recorded(SourceKind::Program).filter(|_| needs.program) {
        // A manifest may be all there is to a program.
        let is_out_of_reach = substitute.is_none() && place_of(source).is_none();
        if is_out_of_reach {
            caveats.push("of the program, only the manifest is to be had".into());
        } else {
            fetches.push(Fetch::of(source, substitute.take(), kept, caveats)?);
        }
    }

    if substitute.is_some() {
        return Err(Error::usage(
            "this rerun clones nothing, so it takes no --source",
        ));
    }
    fetches.iter().try_for_each(Fetch::check)?;
    Ok(fetches)
}

/// Its remote, or else its own folder if this machine has that.
fn place_of(source: &Source) -> Option<String> {
    let folder = source
        .repository
        .is_dir()
        .then(|| source.repository.display().to_string());
    source.url.clone().or(folder)
}

impl Fetch {
    fn of(
        source: &Source,
        substitute: Option<&str>,
        kept: &[KeptFile],
        caveats: &mut Vec<String>,
    ) -> Result<Self> {
        let whose = source.of.word();
        let diff = kept
            .iter()
            .find(|file| file.path == source.of.diff_file())
            .cloned();
        if source.dirty && diff.is_none() {
            caveats.push(format!("the {whose} had edits that the run does not keep"));
        }
        let url = substitute.map(String::from).or_else(|| place_of(source));
        Ok(Self {
            of: source.of,
            url: url.ok_or_else(|| {
                no_source(&format!("{} had no remote", source.repository.display()))
            })?,
            commit: source.commit.revision.clone(),
            subfolder: source.subfolder.clone(),
            diff,
        })
    }

    /// For a run that names its instance's commit, and no repository.
    fn by_build(run: &Run, substitute: Option<&str>, caveats: &mut Vec<String>) -> Result<Self> {
        let build = run
            .instance
            .known
            .as_ref()
            .map(|instance| &instance.provenance);
        let commit = build.and_then(|build| build.revision.clone());
        if substitute.is_some() && commit.is_none() {
            let error = Error::usage("the run records no commit of its instance");
            return Err(error.help("name an instance of your own with --instance"));
        }
        let (Some(url), Some(commit)) = (substitute, commit) else {
            return Err(no_source(
                "it was prebuilt or not in git, or an earlier release made the run",
            ));
        };
        if build.is_some_and(|build| build.dirty == Some(true)) {
            caveats.push("the instance had edits that the run does not keep".into());
        }
        Ok(Self {
            of: SourceKind::Instance,
            url: url.into(),
            commit,
            diff: None,
            subfolder: PathBuf::new(),
        })
    }

    /// These words go to git, and into a path.
    fn check(&self) -> Result<()> {
        let subfolder = self.subfolder.to_string_lossy();
        let is_sound = pattern!("^[0-9a-f]{7,64}$").is_match(&self.commit)
            && (subfolder.is_empty() || files::stays_inside(&subfolder));
        if !is_sound {
            return Err(Error::usage(format!(
                "the run's commit or folder of its {} is damaged",
                self.of.word()
            )));
        }
        Ok(())
    }

    /// Returns the source's folder, which is below `parent`.
    pub(super) fn carry_out(&self, lab: &Lab<'_>, parent: &Path) -> Result<PathBuf> {
        lab.note(&format!(
            "getting {} from {}",
            abbreviate(&self.commit),
            self.url
        ));
        let top = parent.join(format!("{}-source", self.of.word()));
        let diff = self.diff.as_ref().map(|file| &*file.content);
        replicate(&self.url, &self.commit, diff, &top).map_err(|error| {
            if error.is_signal() {
                return error;
            }
            error.help("have that commit pushed, or name a repository that has it with --source")
        })?;
        Ok(top.join(&self.subfolder).components().collect())
    }
}

fn no_source(cause: &str) -> Error {
    Error::usage(format!(
        "the run does not say where its source is to be had: {cause}"
    ))
    .help("name a repository with --source, or an instance of your own with --instance")
}
