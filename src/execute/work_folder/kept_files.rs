//! Moves the files that a program made from its working folder into the run's.
//!
//! One name may lie inside another, or lead to it through a link, so all are kept together.

use crate::support::error::{At, Result};
use crate::support::files::{self, Scratch};
use indexmap::IndexSet;
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};
use walkdir::WalkDir;

/// A file or folder of the program's that is now in the run's folder.
pub(in crate::execute) struct KeptFile {
    /// As the manifest spells it.
    declared_name: String,
    /// Relative to the run's folder, as the result records it.
    pub name: String,
    pub path: PathBuf,
}

/// All that was kept of one repetition.
#[derive(Default)]
pub(in crate::execute) struct KeptFiles {
    list: Vec<KeptFile>,
    /// The names of those that `parse_file` matches.
    pub to_parse: Vec<String>,
}

impl KeptFiles {
    /// Keeps those of `names` that exist in `work`, below the folder `subfolder` of `run_folder`.
    pub(super) fn keep(
        names: &[&str],
        work: &Path,
        run_folder: &Path,
        subfolder: &str,
    ) -> Result<Self> {
        let mut kept = Self::default();
        if names.is_empty() {
            return Ok(kept);
        }
        // A folder can be moved only if it and its parent can be written.
        files::make_folders_writable(work);

        let mut made = Vec::new();
        for declared_name in names {
            let Some(file) = MadeFile::find(work, declared_name) else {
                continue;
            };
            let name = format!("{subfolder}/{}", declared_name.trim_start_matches("./"));
            kept.list.push(KeptFile {
                declared_name: (*declared_name).into(),
                name,
                path: run_folder.join(subfolder).join(&file.name),
            });
            made.push(file);
        }
        transfer(made, work, &run_folder.join(subfolder))?;
        Ok(kept)
    }

    /// `None` if the program made no such file.
    pub(in crate::execute) fn get(&self, declared_name: &str) -> Option<&KeptFile> {
        self.list
            .iter()
            .find(|file| file.declared_name == declared_name)
    }

    /// Their names in the run's folder, each once.
    pub(in crate::execute) fn names(&self) -> Vec<String> {
        let names: IndexSet<_> = self.list.iter().map(|file| &file.name).collect();
        names.into_iter().cloned().collect()
    }
}

/// A file or folder in the working folder. Both paths are relative to that.
struct MadeFile {
    name: PathBuf,
    /// It differs from `name` if that goes through a link.
    real: PathBuf,
}

impl MadeFile {
    /// A link that leads out of the folder is not the program's output.
    fn find(work: &Path, name: &str) -> Option<Self> {
        let file = fs::canonicalize(work.join(name)).ok()?;
        let real = file.strip_prefix(fs::canonicalize(work).ok()?).ok()?;
        let parts = Path::new(name).components();
        (!real.as_os_str().is_empty()).then(|| Self {
            name: parts.filter(|part| *part != Component::CurDir).collect(),
            real: real.into(),
        })
    }
}

/// Puts each file under its name in `destination`.
fn transfer(mut made: Vec<MadeFile>, work: &Path, destination: &Path) -> Result<()> {
    // A folder sorts before all that it holds.
    made.sort_by(|a, b| a.name.cmp(&b.name));

    // What a link leads to may belong under another name as well, so it is copied, and that before
    // anything moves.
    let mut copies = Vec::new();
    let mut moves = Vec::new();
    for file in &made {
        let mut source = work.join(&file.real);
        if file.name != file.real {
            let scratch = Scratch::within(work)?;
            let copy = scratch.path().join("copy");
            copy_tree(&source, &copy).at("keep", &source)?;
            source = copy;
            copies.push(scratch);
        }
        moves.push((source, &file.name));
    }

    for (source, name) in moves {
        let path = destination.join(name);
        make_way(destination, name).at("keep", &path)?;
        let came_with_its_folder = path.exists();
        if !came_with_its_folder {
            fs::rename(source, &path).at("keep", &path)?;
        }
    }
    Ok(())
}

/// Makes the folders above `name` in `destination`. Links on the way to it, which came with a
/// folder that was moved, give way, so that nothing is written through them.
fn make_way(destination: &Path, name: &Path) -> io::Result<()> {
    let mut path = destination.to_owned();
    for part in name {
        fs::create_dir_all(&path)?;
        path.push(part);
        if path.is_symlink() {
            fs::remove_file(&path)?;
        }
    }
    Ok(())
}

/// Copies a file, or a folder with its files, folders and links.
fn copy_tree(from: &Path, to: &Path) -> io::Result<()> {
    for entry in WalkDir::new(from) {
        let entry = entry?;
        let below = entry.path().components().skip(from.components().count());
        let copy: PathBuf = to.components().chain(below).collect();
        let kind = entry.file_type();
        if kind.is_dir() {
            fs::create_dir(&copy)?;
        } else if kind.is_symlink() {
            symlink(fs::read_link(entry.path())?, &copy)?;
        } else if kind.is_file() {
            fs::copy(entry.path(), &copy)?;
        }
    }
    Ok(())
}
