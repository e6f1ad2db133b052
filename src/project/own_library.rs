//! `new --library`: the manifests and the instance for a project with a build of its own.

use super::authoring;
use super::instance::{InstanceOrigin, NewInstance};
use super::native::{BuildSystem, Executable};
use super::workspace::Workspace;
use crate::event::{Event, Events};
use crate::support::error::{At, Error, Result};
use crate::support::files::{self, Scratch};
use crate::support::text::{self, pattern};
use crate::support::values::Variables;
use indexmap::IndexMap;
use std::fs;
use std::path::{Path, PathBuf};

const MAX_COMMANDS: usize = 100;
const HOW_TO_READ_FIGURES: &str = r#"
# A command is timed as a whole. To take a figure that it prints instead:
# [[commands.NAME.metrics]]
# name = "latency"
# regex = 'took ${NUMBER} ms'
# unit = "ms"
"#;

/// What was written for a project.
pub(crate) struct OwnLibrary {
    /// That of the library, the instance and the program alike.
    pub name: String,
    pub source: PathBuf,
    pub system: BuildSystem,
    pub library_file: PathBuf,
    pub program_folder: PathBuf,
    pub commands: Vec<String>,
    pub default_command: Option<String>,
}

/// Writes all three, or none.
pub(crate) fn write(
    workspace: &Workspace,
    folder: &Path,
    name: Option<String>,
    events: Events<'_>,
) -> Result<OwnLibrary> {
    let source = fs::canonicalize(folder).at("open the folder", folder)?;
    let (marker, system) = BuildSystem::of(&source)?;
    let name = name.unwrap_or_else(|| plain_name(&source));
    let library_file = workspace.root.join(format!("meta/libraries/{name}.toml"));
    authoring::check_name(workspace, &name)?;
    if workspace.library_names().contains(&name) {
        return Err(Error::usage(format!("there is a library `{name}` already"))
            .help("give another name: armbench new NAME --library DIR"));
    }

    events(Event::Note(&format!(
        "asking {} what the project builds",
        system.name()
    )));
    let scratch = Scratch::within(&workspace.home.data)?;
    let build = fs::canonicalize(scratch.path()).at("find", scratch.path())?;
    let commands = commands_for(system.executables(&source, &build)?, events);
    let default_command = default_of(&commands);

    let parent = library_file.parent().unwrap_or(&workspace.root);
    fs::create_dir_all(parent).at("create", parent)?;
    fs::write(
        &library_file,
        library_manifest(marker, system, commands[0].is_in_source),
    )
    .at("write", &library_file)?;
    let manifest = program_manifest(&name, &commands, default_command.as_deref());
    let program_folder = add_program_and_instance(workspace, &name, &source, &manifest, events)
        .inspect_err(|_| {
            let _ = fs::remove_file(&library_file);
        })?;
    Ok(OwnLibrary {
        name,
        source,
        system,
        library_file,
        program_folder,
        commands: commands.into_keys().collect(),
        default_command,
    })
}

fn add_program_and_instance(
    workspace: &Workspace,
    name: &str,
    source: &Path,
    manifest: &str,
    events: Events<'_>,
) -> Result<PathBuf> {
    let library = workspace.library(name)?;
    let write_manifest =
        |folder: &Path| fs::write(folder.join("program.toml"), manifest).at("write in", folder);
    let folder = authoring::create(workspace, name, events, write_manifest)?;
    let instance = NewInstance {
        origin: InstanceOrigin::Source(source.into()),
        name: Some(name.into()),
        options: Variables::new(),
        opencl_library: None,
        replace: false,
    };
    if let Err(error) = instance.add(&workspace.home, &library, events) {
        let _ = files::remove_tree(&folder);
        return Err(error.help("give another name: armbench new NAME --library DIR"));
    }
    Ok(folder)
}

/// The last part of `path`, with a hyphen for what a name cannot have.
fn plain_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = pattern!(r"[^\p{Alphabetic}\d_.+-]+").replace_all(&name, "-");
    name.trim_matches(|c: char| !c.is_alphanumeric()).into()
}

/// By their names. Without any executable there is one, for the user to fill in.
fn commands_for(
    mut executables: Vec<Executable>,
    events: Events<'_>,
) -> IndexMap<String, Executable> {
    if executables.is_empty() {
        events(Event::Warning(
            "its build makes no executable that could be found; name yours in program.toml",
        ));
        executables.push(Executable {
            path: "benchmark".into(),
            is_in_source: false,
            parser: None,
        });
    }
    if executables.len() > MAX_COMMANDS {
        let count = text::count(executables.len(), "executable");
        events(Event::Warning(&format!(
            "of its {count}, {MAX_COMMANDS} get a command"
        )));
    }

    executables.sort_by_key(|executable| !is_benchmark(executable));
    // A recipe finds them all in the source, or all in the build folder.
    let is_in_source = executables[0].is_in_source;
    executables.retain(|executable| executable.is_in_source == is_in_source);

    let mut commands = IndexMap::new();
    for executable in executables.into_iter().take(MAX_COMMANDS) {
        let mut name = plain_name(&executable.path);
        if name.is_empty() || commands.contains_key(&name) {
            name += &(commands.len() + 1).to_string();
        }
        commands.insert(name, executable);
    }
    commands
}

fn is_benchmark(executable: &Executable) -> bool {
    executable.parser == Some("google-benchmark")
        || pattern!("(?i)bench|perf|speed").is_match(&executable.path.to_string_lossy())
}

/// The only command, or the first that seems to be a benchmark.
fn default_of(commands: &IndexMap<String, Executable>) -> Option<String> {
    let (name, first) = commands.first()?;
    (commands.len() == 1 || is_benchmark(first)).then(|| name.clone())
}

fn library_manifest(marker: &str, system: BuildSystem, is_in_source: bool) -> String {
    let mut manifest = format!(
        "markers = [\"{marker}\"]\n\n[build]\nrecipe = \"{}\"\n",
        system.name()
    );
    if is_in_source {
        manifest += "in_source = true\n";
    }
    manifest + "# options = { NAME = \"VALUE\" }\n"
}

fn program_manifest(
    library: &str,
    commands: &IndexMap<String, Executable>,
    default: Option<&str>,
) -> String {
    let quoted = |text: &str| toml::Value::from(text).to_string();
    let mut manifest =
        format!("description = \"The executables of {library}\"\nlibrary = \"{library}\"\n");
    if let Some(name) = default {
        manifest += &format!("default_command = {}\n", quoted(name));
    }
    for (name, executable) in commands {
        let key = if pattern!("^[A-Za-z0-9_-]+$").is_match(name) {
            name.clone()
        } else {
            quoted(name)
        };
        let path = executable.path.to_string_lossy().replace('$', "$$");
        manifest += &format!(
            "\n[commands.{key}]\nexecutable = {}\n",
            quoted(&format!("${{BUILD_DIR}}/{path}"))
        );
        manifest += match executable.parser {
            Some("google-benchmark") => "args = [\"--benchmark_format=json\"]\n",
            _ => "args = []\n",
        };
        if let Some(parser) = executable.parser {
            manifest += &format!("parser = \"{parser}\"\n");
        }
    }
    manifest + HOW_TO_READ_FIGURES
}
