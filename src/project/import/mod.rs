//! Turns a Collective Knowledge (CK) program into a manifest, and says what it could not carry
//! over.

mod command;
mod convert;
mod omissions;
mod recipe;
mod shapes;
mod shell_line;
mod values;
mod variables;

use crate::project::manifest::Program;
use crate::support::error::{At, Error, Result};
use crate::support::limits;
use crate::support::values::TomlFile;
use serde_json::{Map, Value};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

const META_FILE: &str = "meta.json";

/// Where CK keeps a program's `meta.json`.
const META_FOLDER: &str = ".cm";

/// What is not copied from the top of a program's folder: CK's files, git's, and the last output.
const NOT_COPIED: [&str; 3] = [META_FOLDER, ".git", "tmp"];

/// A CK program: its `meta.json`, and the folder that has its files.
pub(crate) struct CkProgram {
    pub name: String,
    /// Unknown for a `meta.json` that lies by itself.
    folder: Option<PathBuf>,
    meta_file: PathBuf,
    /// A JSON object.
    meta: Value,
}

/// What a CK program became.
pub(crate) struct ConvertedProgram {
    /// The text of its `program.toml`.
    pub manifest: String,
    /// A line for each thing that was not carried over.
    pub omissions: Vec<String>,
}

impl CkProgram {
    /// `path` is a program's folder, or its `meta.json` under any name.
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let path = fs::canonicalize(path).at("find", path)?;
        let meta_file = find_meta_file(&path)?;
        let text = limits::JSON_FILE.read(&meta_file)?;
        let meta: Map<String, Value> =
            serde_json::from_str(&text).at("read a CK program from", &meta_file)?;

        let folder = program_folder(&path, &meta_file);
        Ok(Self {
            name: program_name(folder, &meta_file),
            folder: folder.map(PathBuf::from),
            meta_file,
            meta: Value::Object(meta),
        })
    }

    /// Makes the manifest, and checks that it loads.
    pub(crate) fn convert(&self) -> Result<ConvertedProgram> {
        let imported = convert::convert(self)?;

        if let Err(error) = self.load(&imported.manifest) {
            let source = self.meta_file.display();
            let message = format!("the manifest made from {source} would not load: {error}");
            let help = "change that part of the file, and import it again";
            return Err(Error::usage(message).help(help));
        }
        Ok(imported)
    }

    fn load(&self, manifest: &str) -> Result<Program> {
        let file = TomlFile::generated("program.toml", manifest);
        let no_parent = |_: &str| Ok(None);
        let no_libraries = BTreeSet::new();
        Program::parse(&self.name, Path::new(""), &file, &no_parent, &no_libraries)
    }

    /// Copies the program's own files, if its folder is known.
    pub(crate) fn copy_files(&self, destination: &Path) -> Result<()> {
        let Some(folder) = &self.folder else {
            return Ok(());
        };

        let walk = WalkDir::new(folder).follow_links(true).into_iter();
        for entry in walk.filter_entry(|entry| is_copied(entry, destination)) {
            let entry = entry.at("read", folder)?;
            let relative = entry.path().strip_prefix(folder).at("read", folder)?;
            let copy = destination.join(relative);
            if entry.file_type().is_file() {
                fs::copy(entry.path(), &copy).at("write", &copy)?;
            } else {
                fs::create_dir_all(&copy).at("write", &copy)?;
            }
        }
        Ok(())
    }
}

fn find_meta_file(path: &Path) -> Result<PathBuf> {
    let candidates = [
        path.join(META_FOLDER).join(META_FILE),
        path.join(META_FILE),
        path.to_owned(),
    ];
    let found = candidates.into_iter().find(|file| file.is_file());
    found.ok_or_else(|| {
        Error::usage(format!("{} has no .cm/meta.json", path.display()))
            .help("name a CK program's folder, or its meta.json")
    })
}

/// The folder that holds `.cm/meta.json`, or else the folder that the user gave.
fn program_folder<'a>(given: &'a Path, meta_file: &'a Path) -> Option<&'a Path> {
    if meta_file.ends_with(Path::new(META_FOLDER).join(META_FILE)) {
        meta_file.parent()?.parent()
    } else if given.is_dir() {
        Some(given)
    } else {
        None
    }
}

fn program_name(folder: Option<&Path>, meta_file: &Path) -> String {
    let name = match folder {
        Some(folder) => folder.file_name(),
        // Every program's file is called `meta.json`, so the folder that it lies in says more.
        None if meta_file.ends_with(META_FILE) => meta_file.parent().and_then(Path::file_name),
        None => meta_file.file_stem(),
    };
    name.unwrap_or_default().to_string_lossy().into()
}

fn is_copied(entry: &DirEntry, destination: &Path) -> bool {
    let is_program_folder = entry.depth() == 0;
    if is_program_folder {
        return true;
    }
    // The copy may lie inside the program's folder, and must not be copied into itself.
    let leads_to_copy = destination.starts_with(entry.path());
    let is_excluded =
        entry.depth() == 1 && NOT_COPIED.iter().any(|name| entry.file_name() == *name);
    !leads_to_copy && !is_excluded
}
