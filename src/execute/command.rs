//! A plan's launch, with this machine's folders filled in.

use crate::board::Board;
use crate::opencl::driver::{self, LIBRARY_PATH};
use crate::opencl::profiler::Forwarders;
use crate::plan::Plan;
use crate::process::Watchdog;
use crate::record::OpenClDevice;
use crate::support::elf::Abi;
use crate::support::error::{At, Error, Result};
use crate::support::values::Variables;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

pub(crate) type Device = std::result::Result<OpenClDevice, String>;

pub(crate) struct Command<'a> {
    pub plan: &'a Plan,
    pub argv: Vec<String>,
    /// The manifest's variables, which the result records.
    pub variables: Variables,
    /// Those, and the search path for libraries.
    pub env: Variables,
    pub cpus: Option<Vec<usize>>,
    pub forwarders: Option<Forwarders<'a>>,
}

impl<'a> Command<'a> {
    pub(crate) fn resolve(plan: &'a Plan, board: &Board) -> Result<Self> {
        let (launch, roots) = (&plan.launch, &plan.roots);
        let variables: Variables = launch
            .env
            .iter()
            .map(|(name, value)| (name.clone(), value.text(roots)))
            .collect();
        let mut env = variables.clone();
        let own = launch
            .library_path
            .iter()
            .map(|folder| folder.path(roots))
            .collect();
        let folders = driver::library_path(launch.opencl.as_ref(), own, &board.home)?;
        folders
            .iter()
            .try_for_each(|folder| driver::check_searchable(folder))?;
        if !folders.is_empty() {
            env.insert(
                LIBRARY_PATH.into(),
                driver::prepend(&folders, LIBRARY_PATH, variables.get(LIBRARY_PATH)),
            );
        }
        let mut argv: Vec<String> = [&launch.executable]
            .into_iter()
            .chain(&launch.args)
            .map(|word| word.text(roots))
            .collect();
        // On a target, armbench is not on PATH.
        if argv[0] == "armbench" {
            argv[0] = crate::process::own_binary().to_string_lossy().into();
        }
        let cpus = plan
            .cpus
            .as_ref()
            .map(|choice| choice.affinity(board))
            .transpose()?;
        let forwarders = plan
            .profiling
            .as_ref()
            .map(|asked| Forwarders::install(asked, &board.home))
            .transpose()?;
        Ok(Self {
            plan,
            argv,
            variables,
            env,
            cpus,
            forwarders,
        })
    }

    /// Whether the executable is there and can run on this machine.
    pub(crate) fn check(&self) -> Result<()> {
        let name = &self.argv[0];
        let path = if name.contains('/') {
            PathBuf::from(name)
        } else {
            self.find_on_path(name)?
        };
        let metadata = path.metadata().at("find the executable", &path).map_err(|error| match &self.plan.instance {
            Some(instance) if path.starts_with(&instance.path) => error.help(format!(
                "the prebuilt instance `{}` lacks it: build it there, or add the tree with --source",
                instance.name
            )),
            _ if self.plan.command.is_none() => error,
            _ => error.help("build it first, or correct `executable` in the manifest"),
        })?;
        if !metadata.is_file() || metadata.permissions().mode() & 0o111 == 0 {
            return Err(
                Error::usage(format!("{} is not executable", path.display()))
                    .help("give it the right with `chmod +x`"),
            );
        }
        match self
            .plan
            .launch
            .word_size
            .zip(Abi::of_file(&path).map(|abi| abi.bits))
            .filter(|(wanted, found)| wanted != found)
        {
            Some((wanted, found)) => {
                let error = Error::usage(format!(
                    "{} is a {found}-bit program, and {} is for {wanted}-bit builds",
                    path.display(),
                    self.plan.program
                ));
                Err(error.help(format!("choose a {wanted}-bit instance with --instance")))
            }
            None => self
                .forwarders
                .as_ref()
                .map_or(Ok(()), |forwarders| forwarders.check(&path)),
        }
    }

    fn find_on_path(&self, name: &str) -> Result<PathBuf> {
        let path = self
            .env
            .get("PATH")
            .map(Into::into)
            .or_else(|| std::env::var_os("PATH"));
        which::which_in(name, path, "/").map_err(|_| {
            let path = if self.plan.command.is_some() {
                "\"${PROGRAM_DIR}/NAME\"".into()
            } else {
                format!("./{name}")
            };
            Error::usage(format!("`{name}` is not on PATH"))
                .help(format!("install it, or give the executable's path: {path}"))
        })
    }

    pub(crate) fn opencl_device(&self, watchdog: &Watchdog) -> Option<Device> {
        let opencl = self
            .plan
            .launch
            .opencl
            .as_ref()
            .filter(|opencl| opencl.is_used && opencl.takes_first_device && driver::CAN_LOAD)?;
        Some(driver::probe(&opencl.names, &self.env, watchdog))
    }

    /// Worth hearing before a long build. The run itself has the last word.
    pub(crate) fn driver_warning(&self, device: Option<&Device>) -> Option<String> {
        let problem = match device? {
            Err(problem) => problem.clone(),
            Ok(device) if !device.non_uniform_work_groups && self.plan.launch.checks.is_some() => {
                format!("{} lacks non-uniform work-groups", device.platform)
            }
            Ok(_) => return None,
        };
        Some(format!(
            "OpenCL is unlikely to work after this build: {problem}. Name a driver with `instance add --opencl-library PATH`"
        ))
    }
}
