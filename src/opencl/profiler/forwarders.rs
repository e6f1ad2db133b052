//! Puts the forwarder where a program will load it, and tells it what to do.

use super::fitting;
use super::wire::variable;
use crate::opencl::driver::places::{self, MALI_NAMES, OPENCL_NAMES};
use crate::opencl::driver::{self, DYNAMIC_BUILD_ADVICE, LIBRARY_PATH};
use crate::plan::{Capture, Intercept, OpenCl, Profiling};
use crate::project::home::Home;
use crate::support::elf::{Abi, DynamicSection};
use crate::support::error::{At, Error, Result};
use crate::support::files;
use crate::support::values::Variables;
use indexmap::IndexSet;
use std::fs;
use std::path::{Path, PathBuf};

/// The forwarder for armbench's own ABI. Empty in a static musl build.
pub(crate) const EMBEDDED: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/forwarder.so"));

const FILE: &str = "libarmbench-forwarder.so";

/// The forwarders that are ready for a run. The dynamic loader passes over those that do not fit a
/// program.
pub(crate) struct Forwarders {
    profiling: Profiling,
    /// Never empty. One that the user named comes first.
    installed: Vec<InstalledForwarder>,
    /// The value of [`variable::LIBRARY`].
    real_library: String,
}

/// What decides which OpenCL library a program loads.
pub(crate) struct ProfiledProgram<'a> {
    pub executable: &'a Path,
    pub env: &'a Variables,
    pub opencl: Option<&'a OpenCl>,
}

/// A folder with one forwarder, and links to it under the names that programs load.
struct InstalledForwarder {
    abi: Abi,
    folder: PathBuf,
    /// The library that it was fitted to.
    driver: Option<PathBuf>,
}

impl Forwarders {
    pub(crate) fn check_available(profiling: &Profiling) -> Result<()> {
        libraries(profiling).map(drop)
    }

    pub(crate) fn install(
        profiling: &Profiling,
        program: &ProfiledProgram<'_>,
        home: &Home,
    ) -> Result<Self> {
        let intercept = profiling.intercept;
        let mut installed = Vec::new();
        for (abi, library) in libraries(profiling)? {
            let driver = program.driver(intercept, abi);
            let fitted = fitting::fitted(&library, driver.as_deref());
            let folder = install_library(&fitted, intercept, home)?;
            installed.push(InstalledForwarder {
                abi,
                folder,
                driver,
            });
        }

        let real_library = match &installed[0].driver {
            // An ICD loader would lead back to the forwarder, which has taken Mali's names.
            Some(mali) if intercept == Intercept::Mali => mali.to_string_lossy().into(),
            _ => program.real_library(),
        };
        Ok(Self {
            profiling: profiling.clone(),
            installed,
            real_library,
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
            "run `armbench target build-agent {}`, and give the path that it prints to --forwarder",
            abi.rust_target()
        )))
    }

    /// `env`, with what makes a program log its OpenCL calls in the folder `logs`, and put any
    /// captures in the folder `captures`.
    pub(crate) fn environment(
        &self,
        env: &Variables,
        capture: Option<&Capture>,
        logs: &Path,
        captures: &Path,
    ) -> Variables {
        let mut env = env.clone();
        self.make_loader_use_forwarder(&mut env);

        let profiling = &self.profiling;
        let sizes: Vec<String> = profiling
            .local_sizes
            .iter()
            .map(ToString::to_string)
            .collect();
        env.insert(variable::LIBRARY.into(), self.real_library.clone());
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

/// The forwarder that the user named, and armbench's own. There is at least one.
fn libraries(profiling: &Profiling) -> Result<Vec<(Abi, Vec<u8>)>> {
    let named = profiling.forwarder.as_deref().map(read_named).transpose()?;
    let libraries = named.into_iter().chain([EMBEDDED.to_vec()]);
    let libraries: Vec<_> = libraries
        .filter_map(|library| Some((Abi::of(&library)?, library)))
        .collect();
    if libraries.is_empty() {
        let error = Error::usage("this static build of armbench carries no profiler");
        return Err(error.help(format!(
            "{DYNAMIC_BUILD_ADVICE}; or name a dynamic build with --forwarder PATH"
        )));
    }
    Ok(libraries)
}

/// Writes `library` and its links unless they are there, and returns their folder.
fn install_library(library: &[u8], intercept: Intercept, home: &Home) -> Result<PathBuf> {
    // Mali's driver also serves EGL and GLES, so the forwarder takes its names only when asked to.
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

impl ProfiledProgram<'_> {
    /// The driver's path, or else every name that it may have.
    fn real_library(&self) -> String {
        match self.named_driver() {
            Some(driver) => driver.to_string_lossy().into(),
            None => self.driver_names().join(":"),
        }
    }

    fn named_driver(&self) -> Option<&PathBuf> {
        self.opencl?.driver.as_ref()
    }

    fn driver_names(&self) -> Vec<&str> {
        let mut names: IndexSet<&str> = IndexSet::new();
        if let Some(opencl) = self.opencl {
            names.extend(opencl.names.iter().map(String::as_str));
        }
        for name in places::driver_names() {
            names.insert(name);
        }
        Vec::from_iter(names)
    }

    /// The library that the forwarder will pass calls to, as far as can be told beforehand.
    fn driver(&self, intercept: Intercept, abi: Abi) -> Option<PathBuf> {
        let section = DynamicSection::of_file(self.executable);
        let is_linked = |name: &&str| {
            section
                .as_ref()
                .is_some_and(|section| section.mentions(name))
        };
        let names = match intercept {
            // The program opens the real library itself.
            Intercept::Layer => return None,
            Intercept::Mali => MALI_NAMES.into(),
            Intercept::Path | Intercept::Preload => match places::driver_names().find(is_linked) {
                Some(name) => vec![name],
                None => self.driver_names(),
            },
        };
        let found = match self.named_driver() {
            Some(driver) => Some(driver.clone()).filter(|path| Abi::of_file(path) == Some(abi)),
            None => driver::find_library(&names, &self.library_folders(), abi),
        };
        std::path::absolute(found?).ok()
    }

    fn library_folders(&self) -> Vec<PathBuf> {
        let search_path = driver::prepend(&[], LIBRARY_PATH, self.env.get(LIBRARY_PATH));
        let mut folders: Vec<PathBuf> = std::env::split_paths(&search_path).collect();
        if let Some((section, origin)) =
            DynamicSection::of_file(self.executable).zip(self.executable.parent())
        {
            folders.extend(section.run_path_folders(origin));
        }
        folders.retain(|folder| folder.is_absolute());
        folders
    }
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
