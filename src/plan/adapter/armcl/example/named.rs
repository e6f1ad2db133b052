//! A graph's arguments since v18.08: `--option=value`.

use super::paths;
use super::request::{GraphRequest, GraphTarget};
use crate::plan::adapter::LaunchContext;
use crate::plan::adapter::armcl::checks::ArmclChecks;
use crate::plan::{InputFile, Launch, OutputFile};
use crate::support::error::{Error, Result};
use crate::support::text;
use std::mem;
use std::path::{Path, PathBuf};

/// The options whose values are files or folders that the graph reads.
const PATH_OPTIONS: [&str; 6] = [
    "data",
    "image",
    "labels",
    "mlgo-file",
    "validation-file",
    "validation-path",
];

/// Options, each with its label in the parameter block that the graph prints.
const PRINTED_OPTIONS: [(&str, &str); 2] = [("type", "Data type"), ("layout", "Data layout")];

/// MobileNet's first positional argument, and the only one that is no path.
const MODEL_ID: &str = "model-id";

const TUNER_FILE_OPTION: &str = "tuner-file";
/// The tuner file's name in the working folder, unless the user's file has a plain name.
const DEFAULT_TUNER_FILE: &str = "tuner.csv";

/// Spells `request` as named options. The files that the arguments name are added to `launch`, and
/// what the graph must print to `checks`.
pub(super) fn spell(
    mut request: GraphRequest,
    executable: &str,
    launch: &mut Launch,
    context: &LaunchContext<'_>,
    checks: &mut ArmclChecks,
) -> Result<Vec<String>> {
    name_positional_values(&mut request, executable, context.user_folder)?;
    place_tuner_file(&mut request, launch, context)?;

    for (key, value) in &mut request.named {
        if PATH_OPTIONS.contains(&key.as_str())
            && let Some(path) = value
        {
            *path = paths::absolute(path, context.user_folder);
            launch.user_files.push(PathBuf::from(&*path));
        }
    }
    for (key, label) in PRINTED_OPTIONS {
        if let Some(Some(value)) = request.named.get(key) {
            checks.printed.insert(label.into(), value.clone());
        }
    }
    Ok(to_args(&request))
}

/// Gives each positional value the name that its place had in the old dialect.
fn name_positional_values(
    request: &mut GraphRequest,
    executable: &str,
    user_folder: &Path,
) -> Result<()> {
    let keys: &[&str] = if executable.ends_with("graph_mobilenet") {
        &[MODEL_ID, "data", "image", "labels"]
    } else {
        &["data", "image", "labels"]
    };
    for (place, value) in mem::take(&mut request.positional).into_iter().enumerate() {
        let Some(&key) = keys.get(place) else {
            let error = Error::usage(format!(
                "`{value}` has no place among the arguments of {executable}"
            ));
            return Err(error.help("name it: --option=value"));
        };
        if key != MODEL_ID && !user_folder.join(&value).exists() {
            return Err(Error::usage(format!(
                "in ARGS, `{value}` stands where {executable} takes its {key} path, and does not exist"
            )));
        }
        request.named.insert(key.into(), Some(value));
    }
    Ok(())
}

/// Points `--tuner-file` at a file in the working folder, and makes that an input or an output of
/// the launch. ArmCL rewrites its tuner file, so each repetition gets its own copy and none learns
/// from the last.
fn place_tuner_file(
    request: &mut GraphRequest,
    launch: &mut Launch,
    context: &LaunchContext<'_>,
) -> Result<()> {
    let given = request.named.shift_remove(TUNER_FILE_OPTION).flatten();
    let users_file = given
        .filter(|path| !path.is_empty())
        .map(|path| paths::absolute(&path, context.user_folder));
    let name = tuner_file_name(users_file.as_deref());

    let mut copy_to = None;
    match users_file {
        Some(path) if Path::new(&path).is_file() => {
            let source = paths::rooted(&path, context.roots);
            launch.inputs.push(InputFile::new(source, name.clone()));
            launch.tuner_file = (!request.tunes).then(|| name.clone());
        }
        Some(path) if request.tunes && can_be_created(Path::new(&path)) => {
            copy_to = Some(path.into());
        }
        Some(path) => {
            let error = Error::usage(format!("there is no tuner file {path}"));
            let switch = if launch.env.contains_key("TUNER") {
                "TUNER=1"
            } else {
                "ARGS=2"
            };
            return Err(error.help(format!(
                "make one in an existing folder with the tuner on: --env {switch}"
            )));
        }
        // With no file of the user's, the tuner starts afresh and its file is only an output.
        None if request.tunes => {}
        None => return Ok(()),
    }

    if request.tunes {
        launch.outputs.push(OutputFile {
            copy_to,
            ..OutputFile::kept(name.clone())
        });
    }
    request.named.insert(TUNER_FILE_OPTION.into(), Some(name));
    Ok(())
}

fn tuner_file_name(users_file: Option<&str>) -> String {
    users_file
        .and_then(|path| path.rsplit('/').next())
        .filter(|name| text::is_plain_name(name))
        .unwrap_or(DEFAULT_TUNER_FILE)
        .into()
}

fn can_be_created(file: &Path) -> bool {
    !file.exists() && file.parent().is_some_and(Path::is_dir)
}

fn to_args(request: &GraphRequest) -> Vec<String> {
    let mut args = Vec::new();
    if let Some(target) = request.target {
        args.push(format!("--target={}", target_word(target)));
    }
    if request.tunes {
        args.push("--enable-tuner".into());
    }
    for (key, value) in &request.named {
        args.push(match value {
            Some(value) => format!("--{key}={value}"),
            None => format!("--{key}"),
        });
    }
    args
}

fn target_word(target: GraphTarget) -> &'static str {
    match target {
        GraphTarget::Neon => "NEON",
        GraphTarget::OpenCl => "CL",
        GraphTarget::Clvk => "CLVK",
    }
}
