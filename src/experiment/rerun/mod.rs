//! `rerun`: makes a stored run again, from its folder alone.
//!
//! The folder may be a stranger's. So [`Rerun::read`] only reads and parses, and what the user is then
//! shown comes from the manifests and words that will be used, never from what the result claims.

mod sources;
mod words;

pub(crate) use sources::Fetch;

use super::lab::Lab;
use super::run::{self, BenchmarkOptions, RunResult};
use super::spec::RunSpec;
use crate::execute::RunOutcome;
use crate::process::lock::Lock;
use crate::project::instance::{InstanceOrigin, Instances, NewInstance};
use crate::project::manifest::{Library, Program};
use crate::project::workspace::Workspace;
use crate::record::{KeptFile, SourceKind, StoredRun};
use crate::support::error::{At, Error, ErrorKind, Result};
use crate::support::values::Variables;
use crate::support::{files, text};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

/// What the user puts in the place of the run's own sources.
pub(crate) struct Substitutes {
    /// An instance of the user's, as it is.
    pub instance: Option<String>,
    /// A repository that has the run's commit.
    pub source: Option<String>,
}

/// A run that is ready to be made again.
pub(crate) struct Rerun {
    pub original: StoredRun,
    /// `None` for a `--command`.
    pub program: Option<Program>,
    pub library: Option<Library>,
    pub fetches: Vec<Fetch>,
    /// armbench's own command line for it, from the verb on.
    pub words: Vec<String>,
    /// The options of the instance that is made for it.
    pub options: Variables,
    /// What cannot be as it was.
    pub caveats: Vec<String>,
    /// Holds its clones and builds.
    pub folder: PathBuf,
    /// The program's files that the run keeps, other than manifests.
    pub kept_files: Vec<String>,
    workspace: Workspace,
    new_instance: Option<String>,
    _lock: Lock,
}

impl Rerun {
    pub(crate) fn read(
        users: &Workspace,
        original: StoredRun,
        substitutes: &Substitutes,
    ) -> Result<Self> {
        let run = &original.run;
        words::check_can_be_repeated(run)?;
        let folder = users
            .home
            .data
            .join("reruns")
            .join(files::short_hash(&run.id));
        let lock_file = folder.with_extension("lock");
        let lock = Lock::take_if_free(&lock_file, "the folder of this rerun");
        let lock = lock.map_err(|error| match error.kind {
            ErrorKind::Board => error.help("wait until the other rerun has ended"),
            _ => error,
        })?;

        let kept = original.folder.kept_files()?;
        let mut caveats = Vec::new();
        let mut workspace = lay_out(users, &folder, &kept)?;
        let program = match run.command.as_ref().and(run.program.as_deref()) {
            Some(name) => Some(find_program(name, users, &mut workspace, &mut caveats)?),
            None => None,
        };
        let library = program
            .as_ref()
            .and_then(|program| program.library.as_ref());
        let library = library.map(|name| workspace.library(name)).transpose()?;

        let is_own_instance = substitutes.instance.is_some();
        let instance = run
            .instance
            .known
            .as_ref()
            .filter(|_| library.is_some() && !is_own_instance);
        if let Some(name) = &substitutes.instance {
            Instances::of(&users.home).get(name)?;
        } else {
            workspace.home.instances_in.clone_from(&folder);
        }
        let kept_files: Vec<String> = kept
            .iter()
            .filter(|file| is_of_program(file) && !is_manifest(file))
            .map(|file| file.path.clone())
            .collect();
        let has_own_files = workspace.root != users.root
            && program
                .as_ref()
                .is_some_and(|program| program.files_of.is_some());
        let is_source_for_program = instance.is_none() && substitutes.source.is_some();
        let needs = sources::Needs {
            instance: instance.is_some(),
            program: has_own_files && (kept_files.is_empty() || is_source_for_program),
        };
        let fetches = sources::fetches(
            run,
            &kept,
            needs,
            substitutes.source.as_deref(),
            &mut caveats,
        )?;

        let new_instance = instance.map(|instance| instance.name.clone());
        let instance_name = substitutes.instance.as_ref().or(new_instance.as_ref());
        let recipes = [
            library.as_ref().and_then(|library| library.build.as_ref()),
            program.as_ref().and_then(|program| program.build.as_ref()),
        ];
        Ok(Self {
            words: words::of(run, instance_name, recipes, &mut caveats),
            options: instance
                .map(|instance| instance.set.clone())
                .unwrap_or_default(),
            original,
            program,
            library,
            fetches,
            caveats,
            folder,
            kept_files,
            workspace,
            new_instance,
            _lock: lock,
        })
    }

    /// Fetches, builds and runs. `spec` is what [`Self::words`] ask for.
    pub(crate) fn carry_out(&self, users_lab: &Lab<'_>, mut spec: RunSpec) -> Result<RunOutcome> {
        let lab = Lab::new(&self.workspace, users_lab.store, users_lab.frontend);
        lab.store.check_writable()?;
        for fetch in &self.fetches {
            let source = fetch.carry_out(&lab, &self.folder)?;
            match fetch.of {
                SourceKind::Instance => self.add_instance(&lab, source)?,
                SourceKind::Program => self.link_program(&source)?,
            }
        }

        let uses_users_instance = self.library.is_some() && self.new_instance.is_none();
        if !uses_users_instance {
            spec.build.parent_folder = Some(self.folder.join("builds"));
        }
        spec.settings.request.repeats = Some(self.original.run.id.clone());
        if spec.settings.benchmark.is_some() {
            let options = BenchmarkOptions {
                is_output_live: false,
                threshold: None,
            };
            return Ok(run::benchmark(&lab, spec, options)?.runs.outcomes.remove(0));
        }
        Ok(match run::run(&lab, spec, None)? {
            RunResult::Whole(mut runs) => runs.outcomes.remove(0),
            RunResult::Sharded(sharded) => sharded.whole,
        })
    }

    fn add_instance(&self, lab: &Lab<'_>, source: PathBuf) -> Result<()> {
        let instance = NewInstance {
            origin: InstanceOrigin::Source(source),
            name: self.new_instance.clone(),
            options: self.options.clone(),
            opencl_library: None,
            replace: true,
        };
        if let Some(library) = &self.library {
            instance.add(lab.home(), library, &mut lab.events())?;
        }
        Ok(())
    }

    /// Makes `source` the program's folder. The manifest that the user was shown stays.
    fn link_program(&self, source: &Path) -> Result<()> {
        let Some(folder) = self.program.as_ref().map(|program| &program.files) else {
            return Ok(());
        };
        let manifest = folder.join(MANIFEST);
        KeptFile::plain(MANIFEST.into(), &fs::read(&manifest).at("read", &manifest)?)
            .write_in(source)?;
        files::remove_tree(folder).at("remove", folder)?;
        symlink(source, folder).at("create", folder)
    }
}

const MANIFEST: &str = "program.toml";

fn is_of_program(file: &KeptFile) -> bool {
    file.path.starts_with("programs/")
}

fn is_manifest(file: &KeptFile) -> bool {
    Path::new(&file.path).ends_with(MANIFEST)
}

/// A new workspace in `folder`, with the run's programs and libraries. Its board profiles are the
/// user's: a profile says what root writes to sysfs, so it never comes from a run.
fn lay_out(users: &Workspace, folder: &Path, kept: &[KeptFile]) -> Result<Workspace> {
    let root = folder.join("workspace");
    let _ = files::remove_tree(&root);
    fs::create_dir_all(root.join("meta")).at("create", &root)?;
    for file in kept {
        if is_of_program(file) || file.path.starts_with("meta/libraries/") {
            file.write_in(&root)?;
        }
    }
    symlink(users.root.join("meta/boards"), root.join("meta/boards")).at("write in", &root)?;
    Ok(users.moved_to(root, users.home.clone()))
}

/// The run's own program, or a bundled one. For a run that keeps no manifest, `workspace` becomes the
/// user's.
fn find_program(
    name: &str,
    users: &Workspace,
    workspace: &mut Workspace,
    caveats: &mut Vec<String>,
) -> Result<Program> {
    if !workspace.program_names().contains(name) {
        if !users.program_names().contains(name) {
            let error = Error::usage(format!(
                "the run keeps no manifest of {}",
                text::quote(name)
            ));
            return Err(error.help("rerun it in a workspace that has that program"));
        }
        caveats.push(format!(
            "the run keeps no manifest, so this workspace's {name} is used"
        ));
        *workspace = users.moved_to(users.root.clone(), users.home.clone());
    }
    workspace.program(Some(name))
}
