//! Turns a Collective Knowledge program into a manifest, and says what it could not carry over.

mod convert;
mod shell_line;

use crate::project::manifest::Program;
use crate::support::error::{At, Error, Result};
use crate::support::limits;
use crate::support::values::TomlFile;
use serde_json::{Map, Value};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

pub(crate) struct CkProgram {
    pub name: String,
    /// Unknown for a `meta.json` that lies by itself.
    folder: Option<PathBuf>,
    file: PathBuf,
    meta: Map<String, Value>,
}

pub(crate) struct Imported {
    pub manifest: String,
    pub left: Vec<String>,
}

impl CkProgram {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let path = fs::canonicalize(path).at("find", path)?;
        let file = [
            path.join(".cm/meta.json"),
            path.join("meta.json"),
            path.clone(),
        ]
        .into_iter()
        .find(|file| file.is_file());
        let file = file.ok_or_else(|| {
            Error::usage(format!("{} has no .cm/meta.json", path.display()))
                .help("name a CK program's folder, or its meta.json")
        })?;
        let meta = serde_json::from_str(&limits::JSON_FILE.read(&file)?)
            .at("read a CK program from", &file)?;
        let parent = file.parent().filter(|_| file.ends_with("meta.json"));
        let folder = parent.and_then(|parent| {
            if parent.file_name() == Some(".cm".as_ref()) {
                parent.parent()
            } else {
                path.is_dir().then_some(parent)
            }
        });
        let name = folder
            .or(parent)
            .map_or(file.file_stem(), Path::file_name)
            .unwrap_or_default()
            .to_string_lossy()
            .into();
        Ok(Self {
            name,
            folder: folder.map(Into::into),
            file,
            meta,
        })
    }

    pub(crate) fn convert(&self) -> Result<Imported> {
        let imported = convert::convert(self)?;
        let file = TomlFile::generated("program.toml", &imported.manifest);
        Program::parse(
            &self.name,
            Path::new(""),
            &file,
            &|_| Ok(None),
            &BTreeSet::new(),
        )
        .map_err(|error| {
            let message = format!(
                "the manifest made from {} would not load: {}",
                self.file.display(),
                error.message
            );
            Error::usage(message).help("change that part of the file, and import it again")
        })?;
        Ok(imported)
    }

    /// Copies the program's own files, without CK's and without its last output.
    pub(crate) fn copy_files(&self, destination: &Path) -> Result<()> {
        let Some(folder) = &self.folder else {
            return Ok(());
        };
        let is_own = |entry: &walkdir::DirEntry| {
            let leads_to_copy = entry.depth() > 0 && destination.starts_with(entry.path());
            !leads_to_copy
                && (entry.depth() != 1
                    || ![".cm", ".git", "tmp"]
                        .iter()
                        .any(|name| entry.file_name() == *name))
        };
        for entry in walkdir::WalkDir::new(folder)
            .follow_links(true)
            .into_iter()
            .filter_entry(is_own)
        {
            let entry = entry.at("read", folder)?;
            let copy = destination.join(entry.path().strip_prefix(folder).at("read", folder)?);
            if entry.file_type().is_file() {
                fs::copy(entry.path(), &copy).map(drop)
            } else {
                fs::create_dir_all(&copy)
            }
            .at("write", &copy)?;
        }
        Ok(())
    }
}
