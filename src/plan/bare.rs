//! A plan for a command line that has no manifest.

use super::{Launch, OpenCl, Plan, RunSettings, Start};
use crate::parse::Symptoms;
use crate::project::manifest::{Expect, Rooted};
use crate::support::error::{At, Result};
use std::path::{Path, PathBuf};

/// The command line is `settings.request.args`. It starts in `folder`, as it would from the user's shell.
pub(crate) fn bare(
    settings: RunSettings,
    driver: Option<PathBuf>,
    folder: &Path,
    reads_stdin: bool,
) -> Result<Plan> {
    let (executable, args) = settings
        .request
        .args
        .split_first()
        .map_or(("", &[][..]), |(first, rest)| (first, rest));
    let name = executable.rsplit('/').next().unwrap_or_default();
    let is_users = executable.contains('/') && Path::new(executable).is_relative();
    let executable = match executable.contains('/') {
        true => crate::support::files::utf8(
            &std::path::absolute(folder.join(executable)).at("resolve", executable)?,
        )?
        .into(),
        false => executable.to_owned(),
    };
    let launch = Launch {
        user_files: is_users
            .then(|| executable.clone().into())
            .into_iter()
            .collect(),
        executable: Rooted::literal(&executable),
        args: args.iter().map(|arg| Rooted::literal(arg)).collect(),
        env: settings
            .request
            .env
            .iter()
            .map(|(name, value)| (name.clone(), Rooted::literal(value)))
            .collect(),
        opencl: Some(OpenCl::any(driver.map(|driver| folder.join(driver)))),
        start: Some(Start {
            folder: folder.into(),
            reads_stdin,
        }),
        timeout: settings.timeout,
        idle_timeout: settings.idle_timeout,
        expect: Expect::ExitCode,
        symptoms: Symptoms::common()?,
        ..Launch::default()
    };
    Ok(Plan {
        program: name.into(),
        ..Plan::new(launch, settings)
    })
}
