//! From a manifest's command to a launch.

use super::{Input, Launch, OpenCl, Output, Planner, RunSettings};
use crate::event::Events;
use crate::parse::Symptoms;
use crate::plan::adapter::Setting;
use crate::project::manifest::{BUILD_DIR, Command, LIBRARY_BUILD_DIR, PROGRAM_DIR, Rooted};
use crate::support::error::{At, Error, Result};
use crate::support::files::stays_inside;
use crate::support::values::Variables;
use indexmap::IndexMap;
use std::path::Path;

type Values = IndexMap<String, Rooted>;

impl Planner<'_> {
    /// Fails if the instance cannot have this executable.
    pub(super) fn executable(&self, command: &Command, values: &Values) -> Result<Rooted> {
        let filled = Rooted::fill(command.executable.get_ref(), |name| {
            values.get(name).cloned()
        })
        .filter(|path| !path.0.is_empty());
        let executable = filled.ok_or_else(|| {
            Error::usage(format!(
                "the executable `{}` is empty",
                command.executable.get_ref()
            ))
        })?;
        let text = executable.text(&self.roots);
        if text.contains('/') && Path::new(&text).is_relative() {
            return Ok(Rooted::root(PROGRAM_DIR).join(text.trim_start_matches("./")));
        }
        if let Some((name, tree)) = self
            .library_target(&executable)
            .zip(self.tree.filter(|tree| tree.library.searches_executables))
        {
            return Ok(Rooted::root(LIBRARY_BUILD_DIR).join(&tree.search_executable(&name)?));
        }
        match self.library_target(&executable).zip(
            self.tree
                .and_then(|tree| Some((tree.library.adapter?, tree))),
        ) {
            Some((target, (adapter, tree))) => {
                Ok(Rooted::root(LIBRARY_BUILD_DIR).join(&adapter.target(tree, &target)?))
            }
            None => Ok(executable),
        }
    }

    /// The file of the library's build that `path` names.
    pub(super) fn library_target(&self, path: &Rooted) -> Option<String> {
        path.under(LIBRARY_BUILD_DIR).or_else(|| {
            path.under(BUILD_DIR)
                .filter(|_| self.program.build.is_none())
        })
    }

    pub(super) fn launch(
        &self,
        command: &Command,
        executable: Rooted,
        values: Values,
        options: &Variables,
        settings: &RunSettings,
        events: Events<'_>,
    ) -> Result<Launch> {
        let fill = |text: &toml::Spanned<String>| {
            Rooted::fill(text.get_ref(), |name| values.get(name).cloned())
        };
        let mut inputs = Vec::new();
        for input in command.inputs.iter().filter_map(fill) {
            inputs.extend(self.input_files(&input)?);
        }
        let outputs = command
            .outputs
            .iter()
            .filter_map(fill)
            .map(|output| output.text(&self.roots));
        let outputs: Vec<Output> = outputs
            .map(|name| Output {
                name,
                copy_to: None,
            })
            .collect();
        if let Some(output) = outputs.iter().find(|output| !stays_inside(&output.name)) {
            return Err(Error::usage(format!(
                "the output `{}` is not inside the working folder",
                output.name
            )));
        }
        let of_library = self
            .tree
            .iter()
            .flat_map(|tree| tree.library.symptoms.iter().cloned());
        let args = command
            .args
            .iter()
            .flat_map(|arg| Rooted::fill_argument(arg.get_ref(), |name| values.get(name).cloned()));
        let text_of = |text: &Option<toml::Spanned<String>>| {
            text.as_ref()
                .and_then(fill)
                .map(|text| text.text(&self.roots))
        };
        let (parse_file, only) = (text_of(&command.parse_file), text_of(&command.only));
        if let Some(name) = parse_file.as_ref().filter(|name| !stays_inside(name)) {
            return Err(Error::usage(format!(
                "the file to parse, `{name}`, is not inside the working folder"
            )));
        }
        let driver = self
            .tree
            .and_then(|tree| tree.instance.opencl_library.clone());
        let mut launch = Launch {
            parse_file,
            only: only
                .map(|only| {
                    only.parse()
                        .map_err(|cause| Error::usage(format!("the filter `{only}` is a {cause}")))
                })
                .transpose()?,
            filter_variable: command
                .filter_variable
                .clone()
                .map(toml::Spanned::into_inner),
            suite: None,
            lists: command.lists,
            args: args
                .chain(settings.request.args.iter().map(|arg| Rooted::literal(arg)))
                .collect(),
            library_path: self
                .tree
                .map(|_| Rooted::root(LIBRARY_BUILD_DIR))
                .into_iter()
                .collect(),
            opencl: (command.opencl || settings.profiling.is_some()).then(|| OpenCl::any(driver)),
            start: None,
            user_files: Vec::new(),
            word_size: self.program.word_size,
            inputs,
            links: IndexMap::new(),
            outputs,
            timeout: settings.timeout.or(command.timeout),
            idle_timeout: settings.idle_timeout.or(command.idle_timeout),
            terminal: command.terminal,
            parser: command.parser,
            expect: command.expect(),
            metrics: command
                .metrics
                .iter()
                .map(|rule| rule.get_ref().clone())
                .collect(),
            samples: None,
            listing: None,
            symptoms: of_library.chain(Symptoms::common()?).collect(),
            checks: None,
            executable,
            env: values,
        };
        // A program that is only built from the tree's source does not run the library.
        let runs_library = self
            .program
            .build
            .as_ref()
            .is_none_or(|recipe| !recipe.library_files.is_empty())
            || self.library_target(&launch.executable).is_some();
        if let Some((adapter, tree)) = self
            .tree
            .filter(|_| runs_library)
            .and_then(|tree| Some((tree.library.adapter?, tree)))
        {
            let (given, user_folder) = (&self.overrides.variables, &self.workspace.current_folder);
            let target = self.library_target(&launch.executable);
            adapter.adapt(
                &mut launch,
                &Setting {
                    tree,
                    target,
                    options,
                    given,
                    roots: &self.roots,
                    user_folder,
                },
                events,
            )?;
        }
        Ok(launch)
    }

    /// A relative input keeps its path in the working folder; any other keeps its last name.
    fn input_files(&self, input: &Rooted) -> Result<Vec<Input>> {
        let text = input.text(&self.roots);
        let source = if Path::new(&text).is_relative() {
            Rooted::root(PROGRAM_DIR).join(&text)
        } else {
            input.clone()
        };
        let last_name = Path::new(&text)
            .file_name()
            .map(|name| name.to_string_lossy().into_owned());
        let name = Some(text.clone())
            .filter(|text| stays_inside(text))
            .or(last_name);
        let name = name.ok_or_else(|| Error::usage(format!("the input `{text}` names no file")))?;
        if source
            .under(BUILD_DIR)
            .or_else(|| source.under(LIBRARY_BUILD_DIR))
            .is_some()
        {
            return Ok(vec![Input { source, name }]);
        }
        let (top, mut files) = (source.path(&self.roots), Vec::new());
        std::fs::metadata(&top).at("read the input", &top)?;
        for entry in walkdir::WalkDir::new(&top)
            .follow_links(true)
            .sort_by_file_name()
        {
            let entry = entry.at("read the input", &top)?;
            match entry.path().strip_prefix(&top).ok().and_then(Path::to_str) {
                _ if entry.file_type().is_dir() => {}
                Some("") if entry.file_type().is_file() => files.push(Input {
                    source: source.clone(),
                    name: name.clone(),
                }),
                Some(below) if entry.file_type().is_file() => files.push(Input {
                    source: source.join(below),
                    name: format!("{name}/{below}"),
                }),
                _ => {
                    return Err(Error::usage(format!(
                        "the input {} is not a plain file with a UTF-8 name",
                        entry.path().display()
                    )));
                }
            }
        }
        Ok(files)
    }
}
