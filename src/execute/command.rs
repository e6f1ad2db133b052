//! A plan's launch with this machine's folders filled in, and whether it can start here.

use super::counting::Counters;
use crate::board::Board;
use crate::opencl::driver::{self, LIBRARY_PATH};
use crate::opencl::profiler::{Forwarders, ProfiledProgram};
use crate::plan::{Capture, Plan, Profiling};
use crate::process::{self, Watchdog};
use crate::project::instance::InstanceKind;
use crate::record::OpenClDevice;
use crate::support::elf::Abi;
use crate::support::error::{At, Error, Result};
use crate::support::values::Variables;
use std::cell::OnceCell;
use std::iter;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// The execute bits of a file's owner, its group and others.
const EXECUTE_BITS: u32 = 0o111;

/// The device that an OpenCL driver offers, or why it offers none.
type DriverAnswer = std::result::Result<OpenClDevice, String>;

/// A plan's command line and environment, as they are on this machine.
pub(super) struct LocalCommand<'a> {
    pub plan: &'a Plan,
    /// The executable and its arguments, so never empty.
    pub argv: Vec<String>,
    /// The manifest's variables, which the result records.
    pub variables: Variables,
    /// Those variables, and the search path for libraries.
    pub env: Variables,
    pub cpus: Option<Vec<usize>>,
    pub counters: Counters,
    pub board: &'a Board,
    /// What `--capture slowest` has turned out to mean.
    pub slowest: OnceCell<Capture>,
    forwarders: OnceCell<Forwarders>,
    input_hashes: OnceCell<Vec<String>>,
    /// Asking starts a process, so it is done once, and as late as possible.
    driver_answer: OnceCell<DriverAnswer>,
}

impl<'a> LocalCommand<'a> {
    pub(super) fn resolve(plan: &'a Plan, board: &'a Board) -> Result<Self> {
        let variables: Variables = plan
            .launch
            .env
            .iter()
            .map(|(name, value)| (name.clone(), value.text(&plan.roots)))
            .collect();
        let env = with_library_path(&variables, plan, board)?;
        let cpus = plan
            .cpus
            .as_ref()
            .map(|choice| choice.affinity(board))
            .transpose()?;
        if let Some(profiling) = &plan.profiling {
            Forwarders::check_available(profiling)?;
        }

        Ok(Self {
            plan,
            argv: argv(plan),
            variables,
            env,
            cpus,
            forwarders: OnceCell::new(),
            counters: Counters::for_plan(plan, board)?,
            board,
            slowest: OnceCell::new(),
            input_hashes: OnceCell::new(),
            driver_answer: OnceCell::new(),
        })
    }

    /// They are fitted to the driver, which a build may make, so the builds must be done.
    pub(super) fn forwarders(&self, profiling: &Profiling) -> Result<&Forwarders> {
        if let Some(forwarders) = self.forwarders.get() {
            return Ok(forwarders);
        }
        let program = ProfiledProgram {
            executable: &self.plan.launch.executable.path(&self.plan.roots),
            env: &self.env,
            opencl: self.plan.launch.opencl.as_ref(),
        };
        let forwarders = Forwarders::install(profiling, &program, &self.board.home)?;
        Ok(self.forwarders.get_or_init(|| forwarders))
    }

    /// One for each of the launch's inputs. They are taken once, so the builds must be done.
    pub(super) fn input_hashes(&self) -> Result<&[String]> {
        let inputs = &self.plan.launch.inputs;
        if inputs.is_empty() {
            return Ok(&[]);
        }
        if let Some(hashes) = self.input_hashes.get() {
            return Ok(hashes);
        }

        let mut cache = self.board.home.hash_cache();
        let hashes = inputs.iter().map(|input| match &input.sha256 {
            Some(known) => Ok(known.clone()),
            None => cache.sha256(&input.source.path(&self.plan.roots)),
        });
        let hashes = hashes.collect::<Result<Vec<_>>>()?;
        Ok(self.input_hashes.get_or_init(|| hashes))
    }

    /// What to capture, with the dispatch's number known.
    pub(super) fn capture(&self) -> Option<&Capture> {
        let asked = self.plan.profiling.as_ref()?.capture.as_ref();
        self.slowest.get().or(asked)
    }

    pub(super) fn executable(&self) -> &str {
        &self.argv[0]
    }

    /// Fails unless the executable is there and can run on this machine.
    pub(super) fn check_executable(&self) -> Result<()> {
        let path = self.locate_executable()?;
        let metadata = path
            .metadata()
            .at("find the executable", &path)
            .map_err(|error| self.explain_missing(error, &path))?;
        if !metadata.is_file() || metadata.permissions().mode() & EXECUTE_BITS == 0 {
            let error = Error::usage(format!("{} is not executable", path.display()));
            return Err(error.help("give it the right with `chmod +x`"));
        }

        self.check_word_size(&path)?;
        if let Some(profiling) = &self.plan.profiling {
            self.forwarders(profiling)?.check(&path)?;
        }
        Ok(())
    }

    pub(super) fn locate_executable(&self) -> Result<PathBuf> {
        let name = self.executable();
        if name.contains('/') {
            return Ok(name.into());
        }

        let search_path = match self.env.get("PATH") {
            Some(path) => Some(path.into()),
            None => std::env::var_os("PATH"),
        };
        which::which_in(name, search_path, "/").map_err(|_| self.not_on_path(name))
    }

    fn not_on_path(&self, name: &str) -> Error {
        let instance = self.plan.instance.as_ref();
        if instance.is_some_and(|instance| instance.kind == InstanceKind::Installed.word()) {
            let help = "install it, name its folder with `instance add --prebuilt`, or choose another --cmd-key";
            return Error::usage(format!("`{name}` is not on PATH")).help(help);
        }
        let example = if self.plan.has_manifest() {
            "\"${PROGRAM_DIR}/NAME\"".into()
        } else {
            format!("./{name}")
        };
        Error::usage(format!("`{name}` is not on PATH")).help(format!(
            "install it, or give the executable's path: {example}"
        ))
    }

    fn explain_missing(&self, error: Error, executable: &Path) -> Error {
        if let Some(instance) = &self.plan.instance
            && executable.starts_with(&instance.path)
        {
            error.help(format!(
                "the prebuilt instance `{}` lacks it: build it there, or add the tree with --source",
                instance.name
            ))
        } else if self.plan.has_manifest() {
            error.help("build it first, or correct `executable` in the manifest")
        } else if self.plan.is_of_profile() {
            error
        } else {
            error.help(
                "--setup builds it first, as in --setup make; a revision has only the files in git",
            )
        }
    }

    /// Fails if the executable is 32-bit where the launch wants 64, or the reverse. A script has no
    /// word size, and passes.
    fn check_word_size(&self, executable: &Path) -> Result<()> {
        let Some(wanted) = self.plan.launch.word_size else {
            return Ok(());
        };
        match Abi::of_file(executable).map(|abi| abi.bits) {
            Some(found) if found != wanted => {
                let error = Error::usage(format!(
                    "{} is a {found}-bit program, and {} is for {wanted}-bit builds",
                    executable.display(),
                    self.plan.program
                ));
                Err(error.help(format!("choose a {wanted}-bit instance with --instance")))
            }
            _ => Ok(()),
        }
    }

    /// The OpenCL device that the program will use, if that can be known beforehand.
    pub(super) fn opencl_device(&self, watchdog: &Watchdog) -> Option<&OpenClDevice> {
        self.ask_driver(watchdog)?.as_ref().ok()
    }

    /// A warning if OpenCL is unlikely to work, which is worth hearing before a long build. It is
    /// no error, because only the run can tell for sure.
    pub(super) fn driver_warning(&self, watchdog: &Watchdog) -> Option<String> {
        let problem = match self.ask_driver(watchdog)? {
            Err(problem) => problem.clone(),
            Ok(device) => {
                let adapter = self.plan.launch.checks.as_ref()?.adapter();
                let feature = adapter.missing_opencl_feature(device)?;
                format!("{} lacks {feature}", device.platform)
            }
        };
        Some(format!(
            "OpenCL is unlikely to work after this build: {problem}. Name a driver with `instance add --opencl-library PATH`"
        ))
    }

    /// A warning if the instance names a driver that offers no device.
    pub(super) fn named_driver_warning(&self, watchdog: &Watchdog) -> Option<String> {
        let driver = self.plan.launch.opencl.as_ref()?.driver.as_ref()?;
        let problem = self.ask_driver(watchdog)?.as_ref().err()?;
        Some(format!(
            "the instance's OpenCL library {} does not work: {problem}",
            driver.display()
        ))
    }

    /// Asks the OpenCL driver for its device, and remembers the answer. `None` if the driver cannot
    /// be asked, or its answer would say nothing about this program.
    fn ask_driver(&self, watchdog: &Watchdog) -> Option<&DriverAnswer> {
        let opencl = self.plan.launch.opencl.as_ref()?;
        if !(opencl.is_used && opencl.takes_first_device && driver::CAN_LOAD) {
            return None;
        }
        let probe = || driver::query_device(&opencl.names, &self.env, watchdog);
        Some(self.driver_answer.get_or_init(probe))
    }
}

fn argv(plan: &Plan) -> Vec<String> {
    let mut executable = plan.launch.executable.text(&plan.roots);
    // On a target, armbench is not on PATH.
    if executable == "armbench" {
        executable = process::own_binary().to_string_lossy().into();
    }
    let args = plan.launch.args.iter().map(|arg| arg.text(&plan.roots));
    iter::once(executable).chain(args).collect()
}

/// `variables`, with the plan's libraries and OpenCL driver first on the loader's search path.
fn with_library_path(variables: &Variables, plan: &Plan, board: &Board) -> Result<Variables> {
    let launch = &plan.launch;
    let own_folders = launch
        .library_path
        .iter()
        .map(|folder| folder.path(&plan.roots))
        .collect();
    let folders = driver::library_path(launch.opencl.as_ref(), own_folders, &board.home)?;
    for folder in &folders {
        driver::check_searchable(folder)?;
    }

    let mut env = variables.clone();
    if !folders.is_empty() {
        let search_path = driver::prepend(&folders, LIBRARY_PATH, variables.get(LIBRARY_PATH));
        env.insert(LIBRARY_PATH.into(), search_path);
    }
    Ok(env)
}
