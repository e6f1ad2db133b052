//! A plan's launch, with this machine's folders filled in.

use crate::board::Board;
use crate::error::{At, Error, Result};
use crate::manifest::Variables;
use crate::opencl::{self, LIBRARY_PATH};
use crate::plan::Plan;
use crate::process::Watchdog;
use crate::record::OpenClDevice;
use std::fs::File;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

pub type Device = std::result::Result<OpenClDevice, String>;

pub struct Command<'a> {
    pub plan: &'a Plan,
    pub argv: Vec<String>,
    /// The manifest's variables, which the result records.
    pub variables: Variables,
    /// Those, and the search path for libraries.
    pub env: Variables,
    pub cpus: Option<Vec<usize>>,
}

impl<'a> Command<'a> {
    pub fn resolve(plan: &'a Plan, board: &Board) -> Result<Self> {
        let (launch, roots) = (&plan.launch, &plan.roots);
        let variables: Variables = launch.env.iter().map(|(name, value)| (name.clone(), value.text(roots))).collect();
        let mut env = variables.clone();
        let own = launch.library_path.iter().map(|folder| folder.path(roots)).collect();
        let folders = opencl::library_path(launch.opencl.as_ref(), own, &board.home)?;
        if let Some(folder) = folders.iter().find(|folder| folder.to_string_lossy().contains([':', ';'])) {
            return Err(Error::usage(format!("{} cannot go on {LIBRARY_PATH}", folder.display()))
                .help("use a path without : and ;"));
        }
        if !folders.is_empty() {
            env.insert(LIBRARY_PATH.into(), opencl::search_path(&folders, variables.get(LIBRARY_PATH)));
        }
        let argv = [&launch.executable].into_iter().chain(&launch.args).map(|word| word.text(roots)).collect();
        let cpus = plan.cpus.as_ref().map(|choice| choice.affinity(board)).transpose()?;
        Ok(Self { plan, argv, variables, env, cpus })
    }

    /// Whether the executable is there and can run on this machine.
    pub fn check(&self) -> Result<()> {
        let name = &self.argv[0];
        let path = if name.contains('/') { PathBuf::from(name) } else { self.find_on_path(name)? };
        let metadata = path.metadata().at("find the executable", &path).map_err(|error| match &self.plan.instance {
            Some(instance) if path.starts_with(&instance.path) => error.help(format!(
                "the prebuilt instance `{}` lacks it: build it there, or add the tree with --source",
                instance.name
            )),
            _ => error.help("build it first, or correct `executable` in the manifest"),
        })?;
        if !metadata.is_file() || metadata.permissions().mode() & 0o111 == 0 {
            return Err(
                Error::usage(format!("{} is not executable", path.display())).help("give it the right with `chmod +x`")
            );
        }
        match self.plan.launch.word_size.zip(word_size(&path)).filter(|(wanted, found)| wanted != found) {
            Some((wanted, found)) => {
                let error = Error::usage(format!(
                    "{} is a {found}-bit program, and {} is for {wanted}-bit builds",
                    path.display(),
                    self.plan.program
                ));
                Err(error.help(format!("choose a {wanted}-bit instance with --instance")))
            }
            None => Ok(()),
        }
    }

    fn find_on_path(&self, name: &str) -> Result<PathBuf> {
        let path = self.env.get("PATH").map(Into::into).or_else(|| std::env::var_os("PATH"));
        which::which_in(name, path, "/").map_err(|_| {
            Error::usage(format!("`{name}` is not on PATH"))
                .help("install it, or give the executable's path: \"${PROGRAM_DIR}/NAME\"")
        })
    }

    pub fn opencl_device(&self, watchdog: &Watchdog) -> Option<Device> {
        let opencl = self.plan.launch.opencl.as_ref().filter(|opencl| opencl.is_used && opencl.takes_first_device)?;
        Some(opencl::probe(&opencl.names, &self.env, watchdog))
    }

    /// Worth hearing before a long build. The run itself has the last word.
    pub fn driver_warning(&self, device: Option<&Device>) -> Option<String> {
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

fn word_size(path: &Path) -> Option<u8> {
    let mut header = [0; 5];
    File::open(path).ok()?.read_exact(&mut header).ok()?;
    match header.strip_prefix(b"\x7fELF")? {
        [1] => Some(32),
        [2] => Some(64),
        _ => None,
    }
}
