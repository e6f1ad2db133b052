//! A plan for a command line that has no manifest.

use super::launch::{CommandLine, ShellStart};
use super::{InputFile, Launch, OpenCl, Plan, RunSettings};
use crate::parse::Symptom;
use crate::project::manifest::{Expect, Rooted, Roots};
use crate::support::error::Result;
use crate::support::files;
use indexmap::IndexSet;
use std::path::{Path, PathBuf};

/// Plans the command line in `settings.request.args`. It starts in `folder`, as it would from the
/// user's shell.
pub(crate) fn bare(
    settings: RunSettings,
    driver: Option<PathBuf>,
    folder: &Path,
    reads_stdin: bool,
) -> Result<Plan> {
    let request = &settings.request;
    let line = CommandLine::of(&request.args, folder)?;

    let launch = Launch {
        executable: line.executable,
        args: line.args,
        env: request
            .env
            .iter()
            .map(|(name, value)| (name.clone(), Rooted::literal(value)))
            .collect(),
        user_files: line.user_files,
        opencl: Some(OpenCl {
            is_used: settings.profiling.is_some(),
            ..OpenCl::generic(driver.map(|driver| folder.join(driver)))
        }),
        start: Some(ShellStart {
            folder: folder.into(),
            reads_stdin,
        }),
        timeout: settings.timeout,
        idle_timeout: settings.idle_timeout,
        expect: Expect::ExitCode,
        symptoms: Symptom::common()?,
        ..Launch::default()
    };
    let typed_executable = request.args.first().map_or("", String::as_str);
    let program = program_name(typed_executable).to_owned();
    Ok(Plan {
        program,
        ..Plan::new(launch, settings)
    })
}

/// The files in `folder` that the launch's arguments or hooks name by a relative path. On a target,
/// where the command starts in a clean folder, they must be put there.
pub(crate) fn files_named_by(launch: &Launch, folder: &Path) -> Vec<InputFile> {
    const MARKS_AROUND_A_PATH: &str = " =,;&|<>()'\"";
    let mut names = IndexSet::new();
    for word in launch.args.iter().chain(launch.hooks.words()) {
        let text = word.text(&Roots::new());
        let parts = text.split(|mark| MARKS_AROUND_A_PATH.contains(mark));
        for part in parts.chain([text.as_str()]) {
            names.insert(part.trim_start_matches("./").to_owned());
        }
    }
    names.retain(|name| files::stays_inside(name) && folder.join(name).is_file());

    let as_input = |name: String| {
        let source = Rooted::literal(&folder.join(&name).to_string_lossy());
        InputFile::new(source, name)
    };
    names.into_iter().map(as_input).collect()
}

fn program_name(executable: &str) -> &str {
    executable.rsplit('/').next().unwrap_or_default()
}
