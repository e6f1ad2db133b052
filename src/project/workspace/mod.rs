//! The workspace, and how its programs and libraries add to and override the bundled ones.

mod trust;

pub(crate) use trust::TrustedFolders;

use crate::project::bundle;
use crate::project::home::Home;
use crate::project::manifest::{Library, Program};
use crate::record::KeptFile;
use crate::support::error::{At, Error, Result};
use crate::support::values::TomlFile;
use crate::support::{files, limits, text};
use serde::Deserialize;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

const SETTINGS_FILE: &str = "armbench.toml";
const MANIFEST: &str = "program.toml";
const DEFAULT_PROGRAM: &str = "test-armcl-opencl";
const DEFAULT_RESULTS_FOLDER: &str = "results";

/// The folder that the user works in, with its own `programs/`, `meta/` and `results/`.
#[derive(Debug)]
pub(crate) struct Workspace {
    pub root: PathBuf,
    /// Where armbench was started.
    pub current_folder: PathBuf,
    pub home: Home,
    settings: WorkspaceSettings,
}

/// The keys of `armbench.toml`.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct WorkspaceSettings {
    default_program: Option<String>,
    results_dir: Option<PathBuf>,
}

impl Workspace {
    /// The root is the nearest folder upward with `armbench.toml`, else the one above the
    /// `programs/` that we stand in, else the current one. Fails if it holds another user's files,
    /// and is not trusted.
    pub(crate) fn find() -> Result<Self> {
        let current_folder = std::env::current_dir().at("read", "the current folder")?;
        let marked_root = current_folder
            .ancestors()
            .find(|folder| folder.join(SETTINGS_FILE).is_file());
        let root = marked_root
            .or_else(|| folder_above_programs(&current_folder))
            .unwrap_or(&current_folder)
            .to_owned();
        let is_marked = marked_root.is_some();

        let mut workspace = Self {
            root,
            current_folder,
            home: Home::from_environment()?,
            settings: WorkspaceSettings::default(),
        };
        if is_marked {
            let file = workspace.root.join(SETTINGS_FILE);
            workspace.check_owner(&file)?;
            workspace.settings = TomlFile::read(&file)?.parse()?;
        }
        // Checked at once, so that no bundled file takes the place of one of them in silence.
        for file in workspace.overriding_files() {
            workspace.check_owner(&file)?;
        }
        Ok(workspace)
    }

    /// One in a folder of armbench's own. The user still stands where they stood.
    pub(crate) fn moved_to(&self, root: PathBuf, home: Home) -> Self {
        Self {
            root,
            current_folder: self.current_folder.clone(),
            home,
            settings: WorkspaceSettings::default(),
        }
    }

    /// The workspace's own manifests, libraries and board profiles.
    fn overriding_files(&self) -> Vec<PathBuf> {
        let programs = self.root.join("programs");
        let mut found: Vec<PathBuf> = programs_in(&programs)
            .map(|name| programs.join(name).join(MANIFEST))
            .collect();
        for folder in ["meta/libraries", "meta/boards"] {
            let paths = files::entries_in(&self.root.join(folder)).map(|entry| entry.path());
            found.extend(paths.filter(|path| path.extension() == Some("toml".as_ref())));
        }
        found
    }

    /// Fails if `file`, which lies in the workspace, is another user's and is not trusted. It is
    /// asked again whenever a file is used, since that may have appeared after the start.
    fn check_owner(&self, file: &Path) -> Result<()> {
        TrustedFolders::of(&self.home).check(&self.root, file)
    }

    pub(crate) fn results_folder(&self) -> PathBuf {
        let configured = self.settings.results_dir.as_deref();
        let folder = configured.unwrap_or(Path::new(DEFAULT_RESULTS_FOLDER));

        // Each release unpacks the bundled programs to a new folder, so results that were kept
        // beside them would be left behind.
        if self.is_in_unpacked_bundle() {
            self.home.data.join(folder)
        } else {
            self.root.join(folder)
        }
    }

    /// Fails if another user was first to take the default name for results, in a folder such as
    /// `/tmp`. Programs would start in a folder of theirs, and their results would pass for ours.
    pub(crate) fn check_results_folder(&self) -> Result<()> {
        if self.settings.results_dir.is_none() && files::is_open_to_all(&self.root) {
            self.check_owner(&self.root.join(DEFAULT_RESULTS_FOLDER))?;
        }
        Ok(())
    }

    fn is_in_unpacked_bundle(&self) -> bool {
        fs::canonicalize(self.home.unpacked()).is_ok_and(|unpacked| self.root.starts_with(unpacked))
    }

    /// The workspace's own libraries and the bundled ones.
    pub(crate) fn library_names(&self) -> BTreeSet<String> {
        let own = files::names_in(&self.root.join("meta/libraries"), ".toml");
        let bundled = bundle::files_between("meta/libraries/", ".toml");
        bundled.map(|(name, _)| name.into()).chain(own).collect()
    }

    /// The workspace's own library of that name, or else the bundled one.
    pub(crate) fn library(&self, name: &str) -> Result<Library> {
        let relative = format!("meta/libraries/{name}.toml");

        let own = self.root.join(&relative);
        if text::is_plain_name(name) && own.is_file() {
            self.check_owner(&own)?;
            let file = TomlFile::read(&own)?;
            return Ok(Library {
                manifest: Some(KeptFile::plain(relative, file.text().as_bytes())),
                ..Library::parse(name, &file)?
            });
        }
        if let Some(text) = bundle::file(&relative) {
            return Library::parse(name, &TomlFile::bundled(&relative, text));
        }

        let hint = text::suggest(name, self.library_names().iter().map(String::as_str));
        Err(Error::usage(format!("there is no library `{name}`")).help(hint))
    }

    /// The workspace's own programs and the bundled ones.
    pub(crate) fn program_names(&self) -> BTreeSet<String> {
        let own = programs_in(&self.root.join("programs"));
        let bundled = bundle::files_between("programs/", "/program.toml");
        bundled.map(|(name, _)| name.into()).chain(own).collect()
    }

    /// What a user may mean who names no program and has no default: the workspace's own programs,
    /// and then the usual one. Empty if that is the only one.
    pub(crate) fn programs_to_offer(&self) -> Vec<String> {
        if self.locate_current().is_some() || self.settings.default_program.is_some() {
            return Vec::new();
        }
        let mut names: Vec<String> = programs_in(&self.root.join("programs")).collect();
        names.retain(|name| self.locate_bundled(name).is_none());
        names.sort();
        if !names.is_empty() {
            names.push(DEFAULT_PROGRAM.into());
        }
        names
    }

    /// Loads the program `wanted`: a name, `program:NAME` or a folder. Without `wanted`, it is the
    /// program whose folder we stand in, or else the default.
    pub(crate) fn program(&self, wanted: Option<&str>) -> Result<Program> {
        let extends_depth = 0;
        self.load(&self.locate(wanted)?, extends_depth)
    }

    /// The folder of [`Self::program`]. This works for a program whose manifest is broken, too.
    pub(crate) fn program_folder(&self, wanted: Option<&str>) -> Result<PathBuf> {
        let location = self.locate(wanted)?;
        if location.is_bundled() {
            bundle::unpack(&self.home)?;
        }
        Ok(location.folder)
    }

    /// What to type for `program`: its name if that leads to it, or else its folder.
    pub(crate) fn program_argument(&self, program: &Program) -> String {
        match self.locate_by_name(&program.name) {
            Some(location) if location.folder == program.folder => program.name.clone(),
            _ => program.folder.display().to_string(),
        }
    }

    fn locate(&self, wanted: Option<&str>) -> Result<ProgramLocation> {
        if let Some(wanted) = wanted {
            return self.locate_by_name_or_path(wanted);
        }
        if let Some(location) = self.locate_current() {
            self.check_owner_of_current(&location)?;
            return Ok(location);
        }
        let default = self.settings.default_program.as_deref();
        self.locate_by_name_or_path(default.unwrap_or(DEFAULT_PROGRAM))
    }

    /// The program whose folder we stand in. Its `tmp/` counts too, since users of Collective
    /// Knowledge (CK) are used to working there.
    fn locate_current(&self) -> Option<ProgramLocation> {
        let location = ProgramLocation::in_folder(&self.current_folder);
        if location.is_none() && self.current_folder.ends_with("tmp") {
            return ProgramLocation::in_folder(self.current_folder.parent()?);
        }
        location
    }

    /// Trust in the workspace covers a program inside it. One elsewhere needs its own.
    fn check_owner_of_current(&self, location: &ProgramLocation) -> Result<()> {
        let manifest = location.folder.join(MANIFEST);
        if manifest.starts_with(&self.root) {
            return self.check_owner(&manifest);
        }
        TrustedFolders::of(&self.home).check(&location.folder, &manifest)
    }

    fn locate_by_name_or_path(&self, wanted: &str) -> Result<ProgramLocation> {
        let name = wanted.strip_prefix("program:").unwrap_or(wanted);
        if let Some(location) = self.locate_by_name(name) {
            return Ok(location);
        }

        let mut folder = self.current_folder.join(wanted);
        if folder.ends_with(MANIFEST) {
            folder.pop();
        }
        if let Some(location) = ProgramLocation::in_folder(&folder) {
            return Ok(location);
        }

        if folder.is_dir() {
            let error = Error::usage(format!("there is no {MANIFEST} in {wanted}"));
            return Err(error.help("`armbench list` shows the programs"));
        }
        let hint = text::suggest(name, self.program_names().iter().map(String::as_str));
        Err(Error::usage(format!("there is no program `{name}`")).help(hint))
    }

    fn locate_by_name(&self, name: &str) -> Option<ProgramLocation> {
        self.locate_own(name).or_else(|| self.locate_bundled(name))
    }

    fn locate_own(&self, name: &str) -> Option<ProgramLocation> {
        let is_path = name.contains('/') || name.starts_with('.');
        if is_path {
            return None;
        }
        let folder = self.root.join("programs").join(name);
        let location = ProgramLocation::in_folder(&folder)?;
        self.check_owner(&folder.join(MANIFEST)).ok()?;
        // A link in `programs/` gives its own name to the folder that it leads to.
        Some(ProgramLocation {
            name: name.into(),
            ..location
        })
    }

    fn locate_bundled(&self, name: &str) -> Option<ProgramLocation> {
        let manifest = bundle::file(&bundled_manifest_path(name))?;
        Some(ProgramLocation {
            name: name.into(),
            folder: bundle::programs_folder(&self.home).join(name),
            bundled_manifest: Some(manifest),
        })
    }

    /// `depth` is the number of `extends` keys that led to this program.
    fn load(&self, location: &ProgramLocation, depth: usize) -> Result<Program> {
        let manifest = location.read_manifest()?;
        let mut program = Program::parse(
            &location.name,
            &location.folder,
            &manifest,
            &|parent_name| self.load_parent(location, parent_name, depth),
            &self.library_names(),
        )?;
        program.is_bundled = location.is_bundled();
        if program.is_bundled {
            program.files_of = None;
            program.manifests.clear();
        }
        Ok(program)
    }

    /// The program that `child` extends. `None` if there is none called `name`.
    fn load_parent(
        &self,
        child: &ProgramLocation,
        name: &str,
        depth: usize,
    ) -> Result<Option<Program>> {
        if depth >= limits::EXTENDS_DEPTH {
            return Err(Error::usage(format!(
                "`{}` extends itself, through `{name}`, or more than {depth} others",
                child.name
            )));
        }

        // A program may extend the bundled one that it overrides.
        let own = self.locate_own(name).filter(|own| own != child);
        let Some(parent) = own.or_else(|| self.locate_bundled(name)) else {
            return Ok(None);
        };
        self.load(&parent, depth + 1).map(Some)
    }
}

/// Where a program is, before its manifest is read.
#[derive(Debug, PartialEq)]
struct ProgramLocation {
    name: String,
    /// A bundled program's folder exists only once it is unpacked.
    folder: PathBuf,
    /// The manifest's text, if the binary carries it.
    bundled_manifest: Option<&'static str>,
}

impl ProgramLocation {
    /// `None` unless `folder` has a manifest.
    fn in_folder(folder: &Path) -> Option<Self> {
        let folder = fs::canonicalize(folder).ok()?;
        if !has_manifest(&folder) {
            return None;
        }
        Some(Self {
            name: folder.file_name()?.to_string_lossy().into(),
            folder,
            bundled_manifest: None,
        })
    }

    fn is_bundled(&self) -> bool {
        self.bundled_manifest.is_some()
    }

    fn read_manifest(&self) -> Result<TomlFile> {
        match self.bundled_manifest {
            Some(text) => Ok(TomlFile::bundled(&bundled_manifest_path(&self.name), text)),
            None => TomlFile::read(&self.folder.join(MANIFEST)),
        }
    }
}

fn bundled_manifest_path(program: &str) -> String {
    format!("programs/{program}/{MANIFEST}")
}

/// The parent of the `programs/` that `start` lies in.
fn folder_above_programs(start: &Path) -> Option<&Path> {
    // A `programs` folder that has nothing to do with us does not make a workspace.
    let programs = start
        .ancestors()
        .find(|folder| folder.ends_with("programs") && programs_in(folder).next().is_some())?;
    programs.parent()
}

/// The names of the subfolders that have a manifest.
fn programs_in(folder: &Path) -> impl Iterator<Item = String> + use<> {
    let readable_entries = fs::read_dir(folder).into_iter().flatten().flatten();
    readable_entries
        .filter(|entry| has_manifest(&entry.path()))
        .filter_map(|entry| entry.file_name().into_string().ok())
}

fn has_manifest(folder: &Path) -> bool {
    folder.join(MANIFEST).is_file()
}
