//! Puts the forwarder where a program will load it, and tells it what to do.

use super::wire::variable;
use crate::opencl::driver::{self, LIBRARY_PATH};
use crate::plan::{Capture, Intercept, OpenCl, Profiling};
use crate::project::home::Home;
use crate::support::elf::Abi;
use crate::support::error::{At, Error, Result};
use crate::support::files;
use crate::support::values::Variables;
use indexmap::IndexSet;
use std::fs;
use std::path::{Path, PathBuf};

/// The forwarder for armbench's own ABI. Empty in a static musl build.
pub(crate) const EMBEDDED: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/forwarder.so"));

const FILE: &str = "libarmbench-forwarder.so";
const OPENCL_NAMES: [&str; 2] = ["libOpenCL.so.1", "libOpenCL.so"];
/// The names of Mali's driver. It also serves EGL and GLES, which the forwarder does not, so the
/// forwarder stands in for these names only when asked to.
const MALI_NAMES: [&str; 3] = ["libGLES_mali.so", "libmali.so", "libmali.so.1"];

/// The forwarders that are ready for a run. The dynamic loader passes over those that do not fit a
/// program.
pub(crate) struct Forwarders<'a> {
    profiling: &'a Profiling,
    /// Never empty. One that the user named comes first.
    installed: Vec<InstalledForwarder>,
}

/// A folder with one forwarder, and links to it under the names that programs load.
struct InstalledForwarder {
    abi: Abi,
    folder: PathBuf,
}

impl<'a> Forwarders<'a> {
    pub(crate) fn install(profiling: &'a Profiling, home: &Home) -> Result<Self> {
        let named = profiling.forwarder.as_deref().map(read_named).transpose()?;
        let mut installed = Vec::new();
        for library in named.as_deref().into_iter().chain([EMBEDDED]) {
            if let Some(abi) = Abi::of(library) {
                let folder = install_library(library, profiling.intercept, home)?;
                installed.push(InstalledForwarder { abi, folder });
            }
        }
        if installed.is_empty() {
            return Err(
                Error::usage("this static build of armbench carries no profiler")
                    .help("name a dynamic build of armbench for this system with --forwarder PATH"),
            );
        }
        Ok(Self {
            profiling,
            installed,
        })
    }

    /// Refuses an executable that no forwarder fits. A script has no ABI of its own, and passes.
    pub(crate) fn check(&self, executable: &Path) -> Result<()> {
        let Some(abi) = Abi::of_file(executable) else {
            return Ok(());
        };
        if self.installed.iter().any(|forwarder| forwarder.abi == abi) {
            return Ok(());
        }
        let problem = format!(
            "{} is a {abi} program, and the profiler's forwarder is {}",
            executable.display(),
            self.installed[0].abi
        );
        Err(Error::usage(problem).help(format!(
            "in armbench's source, run `cargo install --path . --target {} --root DIR`, \
             then add --forwarder DIR/bin/armbench",
            abi.rust_target()
        )))
    }

    /// `env`, with what makes a program log its OpenCL calls in the folder `logs`, and put any
    /// captures in the folder `captures`.
    pub(crate) fn environment(
        &self,
        env: &Variables,
        opencl: Option<&OpenCl>,
        capture: Option<&Capture>,
        logs: &Path,
        captures: &Path,
    ) -> Variables {
        let mut env = env.clone();
        self.make_loader_use_forwarder(&mut env);

        let profiling = self.profiling;
        let sizes: Vec<String> = profiling
            .local_sizes
            .iter()
            .map(ToString::to_string)
            .collect();
        env.insert(variable::LIBRARY.into(), real_library(opencl));
        env.insert(variable::FOLDER.into(), logs.to_string_lossy().into());
        env.insert(variable::LOCAL_SIZES.into(), sizes.join(" "));
        if let Some(capture) = capture {
            env.insert(variable::CAPTURE.into(), capture_request(capture, captures));
        }
        if profiling.details {
            env.insert(variable::DETAILS.into(), "1".into());
        }
        env
    }

    fn make_loader_use_forwarder(&self, env: &mut Variables) {
        let folders: Vec<PathBuf> = self
            .installed
            .iter()
            .map(|forwarder| forwarder.folder.clone())
            .collect();
        let intercept = self.profiling.intercept;
        if intercept == Intercept::Layer {
            put_first(env, "OPENCL_LAYERS", &[folders[0].join(FILE)]);
        } else {
            put_first(env, LIBRARY_PATH, &folders);
        }
        if intercept == Intercept::Preload {
            // A bare name, because this list also splits at spaces.
            put_first(env, "LD_PRELOAD", &[FILE.into()]);
        }
    }
}

/// Writes `library` and its links unless they are there, and returns their folder.
fn install_library(library: &[u8], intercept: Intercept, home: &Home) -> Result<PathBuf> {
    let extra_names: &[&str] = if intercept == Intercept::Mali {
        &MALI_NAMES
    } else {
        &[]
    };
    // Runs with and without the extra names must not share a folder.
    let folder_name = format!("{}-{}", files::short_hash(library), extra_names.len());
    let folder = home.data.join("forwarders").join(folder_name);
    fs::create_dir_all(&folder).at("create", &folder)?;

    let file = folder.join(FILE);
    if !fs::read(&file).is_ok_and(|present| present == library) {
        files::write_atomically(&file, library).at("write", &file)?;
    }
    for name in OPENCL_NAMES.iter().chain(extra_names) {
        files::link_once(Path::new(FILE), &folder.join(name))
            .at("link the forwarder in", &folder)?;
    }
    driver::check_searchable(&folder)?;
    Ok(folder)
}

fn put_first(env: &mut Variables, list: &str, paths: &[PathBuf]) {
    let value = driver::prepend(paths, list, env.get(list));
    env.insert(list.into(), value);
}

/// The value of [`variable::LIBRARY`]: the driver's path, or else every name that it may have.
fn real_library(opencl: Option<&OpenCl>) -> String {
    let mut names: IndexSet<&str> = IndexSet::new();
    if let Some(opencl) = opencl {
        if let Some(driver) = &opencl.driver {
            return driver.to_string_lossy().into();
        }
        names.extend(opencl.names.iter().map(String::as_str));
    }
    names.extend(OPENCL_NAMES);
    names.extend(MALI_NAMES);
    Vec::from_iter(names).join(":")
}

/// The value of [`variable::CAPTURE`].
fn capture_request(capture: &Capture, folder: &Path) -> String {
    let selection = match &capture.kernels {
        Some(choice) => format!("{} {}", choice.dispatch, choice.pattern),
        // Dispatch 0 stands for every dispatch, and `*` for every kernel.
        None => "0 *".into(),
    };
    format!("{} {selection} {}", capture.limit, folder.display())
}

/// The forwarder that `--forwarder` names: the library itself, or an armbench that carries one.
fn read_named(path: &Path) -> Result<Vec<u8>> {
    let file = fs::read(path).at("read", path)?;
    check_has_forwarder(&file, path)?;
    if path.extension().is_some_and(|extension| extension == "so") {
        return Ok(file);
    }

    let output = duct::cmd!(path, "opencl-forwarder")
        .stdin_null()
        .stdout_capture()
        .stderr_null()
        .run()
        .at("run", path)?;
    check_has_forwarder(&output.stdout, path)?;
    Ok(output.stdout)
}

/// A forwarder, or a binary that carries one, is an ELF file that names the forwarder's variables.
fn check_has_forwarder(bytes: &[u8], path: &Path) -> Result<()> {
    let marker = variable::FOLDER.as_bytes();
    if Abi::of(bytes).is_some() && memchr::memmem::find(bytes, marker).is_some() {
        return Ok(());
    }
    Err(Error::usage(format!(
        "{} is neither a dynamic build of armbench nor its {FILE}",
        path.display()
    )))
}
