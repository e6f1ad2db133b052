//! Makes a program find its OpenCL driver, and asks that driver what it is.

use crate::event::Stream;
use crate::plan::OpenCl;
use crate::process::{self, Child, Watchdog};
use crate::project::home::Home;
use crate::record::OpenClDevice;
use crate::support::error::{At, Error, Result};
use crate::support::files;
use crate::support::values::Variables;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The folders to search for libraries: a link to the driver, then `own`, then the driver's neighbours.
/// The link comes first because a loader with the same name often lies beside the driver.
pub(crate) fn library_path(
    opencl: Option<&OpenCl>,
    own: Vec<PathBuf>,
    home: &Home,
) -> Result<Vec<PathBuf>> {
    let Some((driver, name)) =
        opencl.and_then(|opencl| opencl.driver.as_ref().zip(opencl.names.first()))
    else {
        return Ok(own);
    };
    fs::metadata(driver).at("find the OpenCL library", driver).map_err(|error| {
        error.help("put it back, or give another --opencl-library; for an instance, add it again with --replace")
    })?;
    let links = home
        .data
        .join("drivers")
        .join(files::short_hash(driver.as_os_str().as_encoded_bytes()));
    fs::create_dir_all(&links).at("create", &links)?;
    files::link_once(driver, &links.join(name)).at("link the OpenCL library in", &links)?;
    Ok([links]
        .into_iter()
        .chain(own)
        .chain(driver.parent().map(Into::into))
        .collect())
}

pub(crate) const LIBRARY_PATH: &str = "LD_LIBRARY_PATH";

pub(crate) fn check_searchable(folder: &Path) -> Result<()> {
    if files::utf8(folder)?.contains([':', ';']) {
        return Err(
            Error::usage(format!("{} cannot go on {LIBRARY_PATH}", folder.display()))
                .help("use a path without : and ;"),
        );
    }
    Ok(())
}

/// A value for the list `variable`: `folders`, then what `declared` or else the user's environment has.
pub(crate) fn prepend(folders: &[PathBuf], variable: &str, declared: Option<&String>) -> String {
    let inherited = declared
        .cloned()
        .or_else(|| std::env::var(variable).ok())
        .filter(|path| !path.is_empty());
    let all: Vec<String> = folders
        .iter()
        .map(|folder| folder.to_string_lossy().into())
        .chain(inherited)
        .collect();
    all.join(":")
}

/// The device that a program with this environment would get, or why there is none.
pub(crate) fn probe(
    names: &[String],
    env: &Variables,
    watchdog: &Watchdog,
) -> std::result::Result<OpenClDevice, String> {
    if !super::CAN_LOAD {
        return Err(
            "this static build of armbench cannot load a driver to ask it; programs still can"
                .into(),
        );
    }
    let argv: Vec<String> = [
        process::own_binary().to_string_lossy().into(),
        "opencl-device".into(),
    ]
    .into_iter()
    .chain(names.to_vec())
    .collect();
    let mut output = Vec::new();
    let child = Child {
        timeout: Some(Duration::from_secs(30)),
        ..Child::new(&argv, env, Path::new("/"))
    };
    let keep = |stream: Stream, bytes: &[u8]| {
        output.extend(if stream == Stream::Stdout { bytes } else { &[] });
        output.len() < 1 << 20
    };
    child
        .run(watchdog, keep)
        .map_err(|error| error.to_string())?;
    // A driver may print lines of its own.
    let answer = String::from_utf8_lossy(&output)
        .lines()
        .find_map(|line| serde_json::from_str(line).ok());
    answer.unwrap_or_else(|| {
        Err("the OpenCL driver crashed or hung when asked for its device".into())
    })
}
