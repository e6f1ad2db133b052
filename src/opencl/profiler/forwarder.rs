//! Puts the forwarder where a program will load it.

use super::wire;
use crate::opencl::driver::{self, LIBRARY_PATH};
use crate::plan::{Intercept, OpenCl, Profiling};
use crate::project::home::Home;
use crate::support::elf::Abi;
use crate::support::error::{At, Error, Result};
use crate::support::files;
use crate::support::values::Variables;
use std::fs;
use std::path::{Path, PathBuf};

/// Empty in a static musl build.
pub(crate) const EMBEDDED: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/forwarder.so"));

const FILE: &str = "libarmbench-forwarder.so";
const NAMES: [&str; 2] = ["libOpenCL.so.1", "libOpenCL.so"];
/// These also serve EGL and GLES, which the forwarder does not.
const MALI_NAMES: [&str; 3] = ["libGLES_mali.so", "libmali.so", "libmali.so.1"];

/// A folder for each ABI. The dynamic loader passes over those that do not fit a program.
pub(crate) struct Forwarders<'a> {
    profiling: &'a Profiling,
    folders: Vec<(Abi, PathBuf)>,
}

impl<'a> Forwarders<'a> {
    pub(crate) fn install(profiling: &'a Profiling, home: &Home) -> Result<Self> {
        let named = profiling.forwarder.as_deref().map(read_named).transpose()?;
        let mut folders = Vec::new();
        for (abi, library) in named
            .as_deref()
            .into_iter()
            .chain([EMBEDDED])
            .filter_map(|bytes| Some((Abi::of(bytes)?, bytes)))
        {
            let mali = if profiling.intercept == Intercept::Mali {
                &MALI_NAMES[..]
            } else {
                &[]
            };
            let folder = home.data.join("forwarders").join(format!(
                "{}-{}",
                files::short_hash(library),
                mali.len()
            ));
            fs::create_dir_all(&folder).at("create", &folder)?;
            let file = folder.join(FILE);
            if !fs::read(&file).is_ok_and(|there| there == library) {
                files::write_atomically(&file, library).at("write", &file)?;
            }
            for name in NAMES.iter().chain(mali) {
                files::link_once(Path::new(FILE), &folder.join(name))
                    .at("link the forwarder in", &folder)?;
            }
            driver::check_searchable(&folder)?;
            folders.push((abi, folder));
        }
        if folders.is_empty() {
            return Err(
                Error::usage("this static build of armbench carries no profiler")
                    .help("name a dynamic build of armbench for this system with --forwarder PATH"),
            );
        }
        Ok(Self { profiling, folders })
    }

    /// A script has no ABI of its own, and passes.
    pub(crate) fn check(&self, executable: &Path) -> Result<()> {
        let Some(abi) =
            Abi::of_file(executable).filter(|abi| self.folders.iter().all(|(fits, _)| fits != abi))
        else {
            return Ok(());
        };
        let error = Error::usage(format!(
            "{} is a {abi} program, and the profiler's forwarder is {}",
            executable.display(),
            self.folders[0].0
        ));
        Err(error.help(format!(
            "in armbench's source, run `cargo install --path . --target {} --root DIR`, then add --forwarder DIR/bin/armbench",
            abi.rust_target()
        )))
    }

    /// `env` with what makes a program log its OpenCL calls in the folder `logs`.
    pub(crate) fn environment(
        &self,
        env: &Variables,
        opencl: Option<&OpenCl>,
        logs: &Path,
        captures: &Path,
    ) -> Variables {
        let mut env = env.clone();
        let mut put_first = |name: &str, paths: &[PathBuf]| {
            env.insert(name.into(), driver::prepend(paths, name, env.get(name)));
        };
        let folders: Vec<PathBuf> = self
            .folders
            .iter()
            .map(|(_, folder)| folder.clone())
            .collect();
        match self.profiling.intercept {
            Intercept::Layer => put_first("OPENCL_LAYERS", &[folders[0].join(FILE)]),
            _ => put_first(LIBRARY_PATH, &folders),
        }
        if self.profiling.intercept == Intercept::Preload {
            // A bare name, because this list also splits at spaces.
            put_first("LD_PRELOAD", &[FILE.into()]);
        }
        let own_names = opencl
            .iter()
            .flat_map(|opencl| &opencl.names)
            .map(String::as_str);
        let library = match opencl.and_then(|opencl| opencl.driver.as_ref()) {
            Some(driver) => driver.to_string_lossy().into(),
            None => Vec::from_iter(
                own_names
                    .chain(NAMES)
                    .chain(MALI_NAMES)
                    .collect::<indexmap::IndexSet<_>>(),
            )
            .join(":"),
        };
        let sizes = self.profiling.local_sizes.iter().map(ToString::to_string);
        env.insert(wire::LIBRARY.into(), library);
        env.insert(wire::FOLDER.into(), logs.to_string_lossy().into());
        env.insert(
            wire::LOCAL_SIZES.into(),
            sizes.collect::<Vec<_>>().join(" "),
        );
        if let Some(capture) = &self.profiling.capture {
            let (pattern, number) = capture.kernels.clone().unwrap_or(("*".into(), 0));
            env.insert(
                wire::CAPTURE_REQUEST.into(),
                format!(
                    "{} {number} {pattern} {}",
                    capture.limit,
                    captures.display()
                ),
            );
        }
        env.extend(
            self.profiling
                .details
                .then(|| (wire::DETAILS.into(), "1".into())),
        );
        env
    }
}

/// A forwarder itself, or an armbench that carries one.
fn read_named(path: &Path) -> Result<Vec<u8>> {
    let is_forwarder = |bytes: &Vec<u8>| {
        Abi::of(bytes).is_some() && memchr::memmem::find(bytes, wire::FOLDER.as_bytes()).is_some()
    };
    let wrong = || {
        Error::usage(format!(
            "{} is neither a dynamic build of armbench nor its {FILE}",
            path.display()
        ))
    };
    let bytes = Some(fs::read(path).at("read", path)?)
        .filter(is_forwarder)
        .ok_or_else(wrong)?;
    if path.extension().is_some_and(|extension| extension == "so") {
        return Ok(bytes);
    }
    let asked = duct::cmd!(path, "opencl-forwarder")
        .stdin_null()
        .stdout_capture()
        .stderr_null()
        .run();
    Some(asked.at("run", path)?.stdout)
        .filter(is_forwarder)
        .ok_or_else(wrong)
}
