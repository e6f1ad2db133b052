//! Sets up the dynamic loader's search so that a program finds its OpenCL driver.

use super::loader_cache::LoaderCache;
use super::places;
use crate::plan::OpenCl;
use crate::project::home::Home;
use crate::support::elf::Abi;
use crate::support::error::{At, Error, Result};
use crate::support::files;
use std::fs;
use std::path::{Path, PathBuf};

pub(crate) const LIBRARY_PATH: &str = "LD_LIBRARY_PATH";

/// Where the dynamic loader looks last.
const SYSTEM_FOLDERS: [&str; 4] = ["/lib64", "/usr/lib64", "/lib", "/usr/lib"];

/// The folders to search for libraries: one with a link to the driver, then the program's
/// `own_folders`, then the driver's own folder. The link comes first because an ICD loader with the
/// same name often lies beside the driver.
pub(crate) fn library_path(
    opencl: Option<&OpenCl>,
    own_folders: Vec<PathBuf>,
    home: &Home,
) -> Result<Vec<PathBuf>> {
    let driver = opencl.and_then(|opencl| opencl.driver.as_ref());
    let name = opencl.and_then(|opencl| opencl.names.first());
    let (Some(driver), Some(name)) = (driver, name) else {
        let unsearched = opencl.map(|_| unsearched_driver_folders());
        return Ok([own_folders, unsearched.unwrap_or_default()].concat());
    };

    let mut folders = vec![link_driver(driver, name, home)?];
    folders.extend(own_folders);
    folders.extend(driver.parent().map(PathBuf::from));
    Ok(folders)
}

/// The folders that have a driver, and that Android's loader does not look in.
fn unsearched_driver_folders() -> Vec<PathBuf> {
    let folders = places::android_folders().into_iter().map(PathBuf::from);
    folders
        .filter(|folder| folder.ends_with("egl"))
        .filter(|folder| places::driver_names().any(|name| folder.join(name).exists()))
        .collect()
}

/// The file that a program of this `abi` would get for one of `names`. It is not known which it will
/// ask for, so any in its own `folders` comes before those of the system.
pub(crate) fn find_library(names: &[&str], folders: &[PathBuf], abi: Abi) -> Option<PathBuf> {
    let cache = LoaderCache::read();
    let android = places::android_folders();
    let system = SYSTEM_FOLDERS
        .into_iter()
        .chain(android.iter().map(String::as_str));

    let mut paths = Vec::new();
    for name in names {
        paths.extend(folders.iter().map(|folder| folder.join(name)));
    }
    for name in names {
        paths.extend(cache.paths_of(name).into_iter().map(PathBuf::from));
        paths.extend(system.clone().map(|folder| Path::new(folder).join(name)));
    }
    paths
        .into_iter()
        .find(|path| Abi::of_file(path) == Some(abi))
}

/// Returns a folder in which `name` is a link to `driver`.
fn link_driver(driver: &Path, name: &str, home: &Home) -> Result<PathBuf> {
    const HELP: &str = "put it back, or give another --opencl-library; \
        for an instance, add it again with --replace";
    fs::metadata(driver)
        .at("find the OpenCL library", driver)
        .map_err(|error| error.help(HELP))?;

    let hash = files::short_hash(driver.as_os_str().as_encoded_bytes());
    let folder = home.data.join("drivers").join(hash);
    fs::create_dir_all(&folder).at("create", &folder)?;
    files::link_once(driver, &folder.join(name)).at("link the OpenCL library in", &folder)?;
    Ok(folder)
}

/// Refuses a folder whose name the dynamic loader would split.
pub(crate) fn check_searchable(folder: &Path) -> Result<()> {
    if files::utf8(folder)?.contains([':', ';']) {
        let problem = format!("{} cannot go on {LIBRARY_PATH}", folder.display());
        return Err(Error::usage(problem).help("use a path without : and ;"));
    }
    Ok(())
}

/// A new value for a list of paths such as `LD_LIBRARY_PATH`, with `paths` in front. The old value
/// is `declared`, or else what `variable` is in armbench's own environment.
pub(crate) fn prepend(paths: &[PathBuf], variable: &str, declared: Option<&String>) -> String {
    let mut list: Vec<String> = paths
        .iter()
        .map(|path| path.to_string_lossy().into())
        .collect();
    let inherited = match declared {
        Some(declared) => declared.clone(),
        None => std::env::var(variable).unwrap_or_default(),
    };
    if !inherited.is_empty() {
        list.push(inherited);
    }
    list.join(":")
}
